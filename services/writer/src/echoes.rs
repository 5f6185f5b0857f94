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

pub fn removed(reply: &str) -> String {
    let unfenced = marks::map_prose(reply, |prose| {
        let prose = PASSAGE.replace_all(prose, "").into_owned();
        FENCES.iter().fold(prose, |text, tag| text.replace(tag, ""))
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
    fn a_copied_passage_goes_and_a_citation_stays() {
        let reply = "[1] (Notes > Tea) Steep it.\nSteep it briefly [1] (or not) today.";
        assert_eq!(removed(reply), "Steep it briefly [1] (or not) today.");
    }
}
