//! Removes what a model copies from the form of its prompt: tags, and the list of passages.

use std::sync::LazyLock;

use inkloop_core::{article::marks, pattern};
use regex::{Captures, Regex};

const FENCES: [&str; 6] = ["<text>", "</text>", "<sources>", "</sources>", "<notes>", "</notes>"];

/// Code is matched too, so that it is kept: Markdown finds none inside a block of tags.
static CODE_OR_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<code>```(?s:.*?)```|`[^`\n]+`)|<(?:title|h1)>(?<title>.*?)</(?:title|h1)>|</?[A-Za-z][A-Za-z0-9_-]*>",
    )
});
/// A line of the prompt's list, as in `[2] (Care guide) Descale it monthly.`
static PASSAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\[[0-9]+\] \(.+\) .+\n?"));
/// A paragraph that is a record of a source, whose fields are made up. A sentence about the tag is none.
static RECORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\A\s*<(?:source|reference|citation|footnote)s?(?: [^>\n]*)?>(?:[ \t]*(?:\n|\z)|.*</)",
    )
});

pub fn removed(reply: &str) -> String {
    let unfenced = marks::map_prose(reply, |prose| {
        let prose = PASSAGE.replace_all(prose, "").into_owned();
        let prose = FENCES.iter().fold(prose, |text, tag| text.replace(tag, ""));
        prose.split_inclusive("\n\n").filter(|paragraph| !RECORD.is_match(paragraph)).collect()
    });
    // A text about tags names them in its sentences; a text set in tags opens with one.
    let opening = CODE_OR_TAG.find(unfenced.trim_start()).filter(|found| found.start() == 0);
    if !opening.is_some_and(|found| found.as_str().starts_with('<')) {
        return unfenced;
    }
    let kept = |found: &Captures| match found.name("title") {
        Some(title) => format!("# {}\n", title.as_str()),
        None => found.name("code").map_or("", |code| code.as_str()).to_owned(),
    };
    CODE_OR_TAG.replace_all(&unfenced, kept).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_set_in_tags_loses_them() {
        let reply = "<blogpost>\n<title>Tea</title>\n<main_text>Use `<b>` for bold.</main_text>";
        assert_eq!(removed(reply).trim(), "# Tea\n\nUse `<b>` for bold.");
        assert_eq!(removed("Use <b> for bold."), "Use <b> for bold.");
    }

    #[test]
    fn made_up_records_of_sources_go() {
        for record in [
            "<source>\n<title>Tea</title>\n<pages>4-5</pages>\n</source> [1]",
            "<source lang=\"en\">\nSteep it [2].",
            "<reference>Tea, volume 1</reference>",
            "<sources>\n<source>Tea</source>\n</sources>",
            "<Citations>",
        ] {
            let left = removed(&format!("One.\n\n{record}\n\nTwo."));
            assert_eq!(Vec::from_iter(left.split_whitespace()), ["One.", "Two."], "{record}");
            assert_eq!(removed(record).trim(), "", "{record}");
        }
        for about_tags in
            ["Video.\n\n<source> names a file.", "Video.\n\n```html\n\n<source src=\"a\">\n```"]
        {
            assert_eq!(removed(about_tags), about_tags);
        }
    }

    #[test]
    fn a_copied_passage_goes_and_a_citation_stays() {
        let reply = "[1] (Notes > Tea) Steep it.\nSteep it briefly [1] (or not) today.";
        assert_eq!(removed(reply), "Steep it briefly [1] (or not) today.");
    }
}
