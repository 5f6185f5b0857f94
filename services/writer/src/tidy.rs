//! Takes a model's packaging off its text.

use inkloop_core::{article::marks, text};

const PREAMBLES: [&str; 9] =
    ["sure", "certainly", "of course", "here is", "here's", "好的", "当然", "以下是", "下面是"];
const FENCES: [&str; 6] = ["<text>", "</text>", "<sources>", "</sources>", "<notes>", "</notes>"];
const TITLE_LABELS: [&str; 3] = ["Title:", "标题：", "标题:"];
const LONGEST_TITLE_CHARACTERS: usize = 150;

/// A title or heading as one plain line.
pub fn heading(line: &str) -> String {
    let plain = text::plain(line.trim_start_matches(['#', ' ']));
    let unlabelled =
        TITLE_LABELS.iter().find_map(|label| plain.strip_prefix(label)).unwrap_or(&plain).trim();
    let unquoted =
        unlabelled.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(unlabelled);
    text::one_line(unquoted, LONGEST_TITLE_CHARACTERS)
}

/// The title that the reply opens with, if any, and its body.
pub fn section(reply: &str, title: &str, own_heading: &str) -> (Option<String>, String) {
    let mut found = None;
    // Small models copy the tags that fence their material.
    let untagged = marks::map_prose(reply, |prose| {
        FENCES.iter().fold(prose.to_owned(), |text, tag| text.replace(tag, ""))
    });
    let mut body = untagged.trim();
    while let Some((line, rest)) =
        body.split_once('\n').filter(|(_, rest)| text::count_words(rest) > 0)
    {
        let repeats =
            |known: &str| !known.is_empty() && text::fold(&heading(line)) == text::fold(known);
        if title.is_empty() && found.is_none() && is_title(line) {
            found = Some(heading(line));
        } else if !(is_preamble(line)
            || repeats(title)
            || repeats(own_heading)
            || line.starts_with("# "))
        {
            break;
        }
        body = rest.trim_start();
    }
    let top = if own_heading.is_empty() { "## " } else { "### " };
    let demote = |line: &str| match line.strip_prefix("# ").or_else(|| line.strip_prefix("## ")) {
        Some(heading) => format!("{top}{heading}"),
        None => line.to_owned(),
    };
    (found, marks::map_prose(body, |prose| prose.split_inclusive('\n').map(demote).collect()))
}

fn is_title(line: &str) -> bool {
    let marked = line.starts_with('#')
        || (line.starts_with("**") && line.trim_end().ends_with("**"))
        || TITLE_LABELS.iter().any(|label| line.starts_with(label));
    marked && line.chars().count() <= LONGEST_TITLE_CHARACTERS
}

fn is_preamble(line: &str) -> bool {
    let line = line.trim().to_lowercase();
    line.ends_with([':', '：']) && PREAMBLES.iter().any(|opening| line.starts_with(opening))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_piece_gives_up_its_title() {
        for reply in [
            "# Cold brew\n\nBody.",
            "Sure! Here it is:\n\n**Cold brew**\nBody.",
            "Title: \"Cold brew\"\n\nBody.",
            "<text>\n# Cold brew\nBody.\n</text>",
        ] {
            assert_eq!(
                section(reply, "", ""),
                (Some("Cold brew".into()), "Body.".into()),
                "{reply}"
            );
        }
        assert_eq!(section("Body.\n\nMore.", "", ""), (None, "Body.\n\nMore.".into()));
    }

    #[test]
    fn a_section_loses_its_own_heading_and_keeps_its_rank() {
        let reply = "以下是正文：\n## 为什么\n\n正文。\n\n## 细节\n\n```\n# comment\n```";
        assert_eq!(section(reply, "冷萃", "为什么").1, "正文。\n\n### 细节\n\n```\n# comment\n```");
    }
}
