//! Removes the links and reference lists that a model made up.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::marks;
use crate::pattern;

static REFERENCES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^[#*_ ]*(?:references?|sources?|bibliography|works cited|citations|footnotes",
        r"|参考资料|参考文献|参考来源|资料来源|引用来源|来源)[*_ :：]*$"
    ))
});
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ {0,3}\[[^\]\n]+\]:.*\n?"));
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(!?)\[((?:[^\[\]\n]|\[[0-9]+\])*)\]\( *<?((?:[^() >\n]|\([^() \n]*\))*)>?[^()\n]*\)"#,
    )
});
static ANCHOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)</?(?:a|img)(?: [^<>\n]*)?>"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"( ?[<(（]?)((?i:https?://|ftp://|www\.)[!#-'*-;=?-Z^_a-z~]*[0-9A-Za-z/_=#-])([>)）]?)"#,
    )
});
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i) ?\[(?:n|citation needed|sources?|来源请求)\]"));

pub fn is_references_heading(line: &str) -> bool {
    REFERENCES.is_match(line.trim())
}

/// The text without a reference list of its own, and without any address that is not known.
pub fn without_invented(markdown: &str, is_known: impl Fn(&str) -> bool) -> String {
    marks::map_prose(markdown, |prose| {
        let text = without_reference_list(prose);
        let text = DEFINITION.replace_all(&text, "");
        let text = ANCHOR.replace_all(&text, "");
        let text = LINK.replace_all(&text, |link: &Captures| match (&link[1], &link[2]) {
            (_, label) if label.parse::<u32>().is_ok() => format!("[{label}]"),
            _ if is_known(&link[3]) => link[0].to_owned(),
            ("!", _) => String::new(),
            (_, label) => label.to_owned(),
        });
        let text = ADDRESS.replace_all(&text, |found: &Captures| {
            let (before, after) = (found[1].trim_start(), &found[3]);
            match is_known(&found[2]) {
                true => found[0].to_owned(),
                false if before.is_empty() != after.is_empty() => format!("{before}{after}"),
                false => String::new(),
            }
        });
        PLACEHOLDER.replace_all(&text, "").into_owned()
    })
}

fn without_reference_list(prose: &str) -> String {
    let mut in_list = false;
    let is_text = |line: &&str| {
        in_list = is_references_heading(line) || (in_list && !line.starts_with('#'));
        !in_list
    };
    prose.split_inclusive('\n').filter(is_text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_addresses_survive() {
        for (written, shipped) in [
            ("See [the study](https://made.up/a_(b)).", "See the study."),
            ("See [ours](https://known.example/a).", "See [ours](https://known.example/a)."),
            ("Up [2](https://made.up).", "Up [2]."),
            ("A chart ![chart](http://made.up/c.png)", "A chart "),
            ("Read it (https://made.up/x?y=1), or www.made.up.", "Read it, or."),
            ("详见https://made.up/x。", "详见。"),
            ("<a href=\"/x\">Here</a> [citation needed].", "Here."),
            ("[Run](javascript:alert(1)) it", "Run it"),
            (
                "Text.\n\n**References:**\n[1] Made Up, 2020\n## Next\nMore.",
                "Text.\n\n## Next\nMore.",
            ),
            ("Text [a].\n[a]: https://made.up\n", "Text [a].\n"),
            ("Call `get(\"https://api.example\")`.", "Call `get(\"https://api.example\")`."),
        ] {
            assert_eq!(without_invented(written, |url| url == "https://known.example/a"), shipped);
        }
    }
}
