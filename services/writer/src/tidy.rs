//! Takes a model's packaging off its text.

use std::sync::LazyLock;

use inkloop_core::{article::marks, pattern, text};
use regex::Regex;

use crate::echoes;

/// A first line that speaks to whoever asked, not to the reader.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:(?:sure|certainly|of course|absolutely|okay)(?: thing)?[!.]$",
        r"|(?:sure|certainly|of course|absolutely|okay)[,!.].{0,40}\b(?:here(?: is| it is|[’']s| are| you go)|below is|I[’']ll|I will|I can)\b.{0,200}$",
        r"|(?:here is|here[’']s|below is) .{0,80}\b(?:article|post|section|draft|version|text|piece|report|answer|essay|rewrite|continuation)\b.{0,120}:$",
        r"|(?:好的|当然|当然可以|没问题)[！。!]$",
        r"|(?:好的|当然|没问题).{0,20}(?:以下|下面|这是|为[您你]|我来|我将).{0,80}$",
        r"|(?:以下|下面|这)是.{0,60}(?:文章|正文|文案|版本|内容|报告|章节|推文|稿).{0,20}[:：]$",
        r"|[-*_]{3,}$)",
    ))
});
/// A last line that does.
static CLOSER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^[(（*_]*(?:I hope this (?:helps[.!]|(?:\w+ )?(?:meets|is what|works for))",
        r"|(?:let me know if|would you like|do you want|feel free to).{0,80}\b(?:adjust|revis|tweak|rewrit|shorten|expand|any changes|another version)",
        r"|word count\b|(?:about |approx\w*\.? )?[0-9,]+ words[)*_.]*$",
        r"|希望(?:这|以上).{0,20}(?:符合|满足)[您你]的",
        r"|(?:如果?[您你]?需要?|需要我).{0,30}(?:修改|调整|润色|扩写)",
        r"|(?:全文|字数|正文)?[:：共约 ]*[0-9]+ ?字[)）*_。]*$|字数[:：]|[-*_]{3,}$)",
    ))
});

const QUOTES: [char; 3] = ['"', '“', '”'];
const TITLE_LABELS: [&str; 3] = ["Title:", "标题：", "标题:"];
const LONGEST_TITLE_CHARACTERS: usize = 150;

/// A title or heading as one plain line.
pub fn heading(line: &str) -> String {
    let line = line.trim_start_matches(['#', ' ']);
    let plain = text::plain(bracketed(line).unwrap_or(line));
    let unlabelled =
        TITLE_LABELS.iter().find_map(|label| plain.strip_prefix(label)).unwrap_or(&plain).trim();
    text::one_line(quoted(unlabelled).unwrap_or(unlabelled), LONGEST_TITLE_CHARACTERS)
}

/// The reply's body, and the title that it opens with if there is none yet.
pub fn section(reply: &str, title: Option<&str>, own_heading: &str) -> (Option<String>, String) {
    let mut found = None;
    let untagged = echoes::removed(reply);
    let mut body = unwrapped(&untagged);
    while let Some((line, rest)) =
        body.split_once('\n').filter(|(_, rest)| text::count_words(rest) > 0)
    {
        let repeats =
            |known: &str| !known.is_empty() && text::fold(&heading(line)) == text::fold(known);
        if title.is_none() && found.is_none() && is_title(line) {
            found = Some(heading(line));
        } else if !(repeats(title.unwrap_or_default())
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

/// Without the lines to whoever asked, and without a fence or quotation marks around the whole.
fn unwrapped(reply: &str) -> &str {
    let mut body = reply.trim();
    while let Some((_, rest)) =
        body.split_once('\n').filter(|(line, _)| PREAMBLE.is_match(line.trim()))
    {
        body = rest.trim_start();
    }
    while let Some((rest, _)) =
        body.rsplit_once('\n').filter(|(_, line)| CLOSER.is_match(line.trim()))
    {
        body = rest.trim_end();
    }
    let opened = ["```markdown\n", "```md\n", "```text\n", "```\n"]
        .iter()
        .find_map(|fence| body.strip_prefix(fence));
    let inside = opened.map(|rest| rest.strip_suffix("```").unwrap_or(rest));
    unquoted(inside.filter(|inside| !inside.contains("```")).map_or(body, str::trim))
}

/// The closing mark is often never reached. One closed paragraph may be a real quotation, and stays.
fn unquoted(body: &str) -> &str {
    let Some(opened) = body.strip_prefix(QUOTES) else { return body };
    let inside = opened.strip_suffix(QUOTES).filter(|it| it.contains("\n\n")).unwrap_or(opened);
    if inside.contains(QUOTES) { body } else { inside.trim() }
}

fn bracketed(line: &str) -> Option<&str> {
    line.trim_end().strip_prefix("<<")?.strip_suffix(">>")
}

fn quoted(line: &str) -> Option<&str> {
    line.trim_end().strip_prefix('"')?.strip_suffix('"')
}

/// Unlike speech, it ends without punctuation.
fn is_quoted_phrase(line: &str) -> bool {
    quoted(line)
        .is_some_and(|inside| !inside.contains('"') && inside.ends_with(char::is_alphanumeric))
}

fn is_title(line: &str) -> bool {
    let marked = line.starts_with('#')
        || bracketed(line).is_some()
        || (line.starts_with("**") && line.trim_end().ends_with("**"))
        || is_quoted_phrase(line)
        || TITLE_LABELS.iter().any(|label| line.starts_with(label));
    marked && line.chars().count() <= LONGEST_TITLE_CHARACTERS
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
            "\"Cold brew\"\n\nBody.",
            "<<Cold brew>>\n\nBody.",
            "<text>\n# Cold brew\nBody.\n</text>",
        ] {
            assert_eq!(
                section(reply, None, ""),
                (Some("Cold brew".into()), "Body.".into()),
                "{reply}"
            );
        }
        for untitled in ["Body.\n\nMore.", "\"Who is there?\"\n\nNobody spoke."] {
            assert_eq!(section(untitled, None, ""), (None, untitled.into()));
        }
    }

    #[test]
    fn chatter_goes_and_prose_that_resembles_it_stays() {
        for reply in [
            "Certainly! Here's a 300-word post about tea.\n\n---\n\nBody.",
            "Here is the revised section:\n```markdown\nBody.\n```\n\nLet me know if you'd like me to adjust the tone!",
            "好的，以下是为您撰写的文章。\nBody.\n\n（全文约300字）",
            "Body.\n\n---\n*Word count: 300*\n如需调整语气，请告诉我。",
        ] {
            assert_eq!(section(reply, Some("Tea"), "").1, "Body.", "{reply}");
        }
        for prose in [
            "Sure, tea is old. It is also new.\n\nLet me know if you try it.",
            "Here is what you need:\n- Tea",
            "当然，茶也有缺点。\n\n如果你需要提神，就喝一杯。",
        ] {
            assert_eq!(section(prose, Some("Tea"), "").1, prose);
        }
    }

    #[test]
    fn quotation_marks_around_the_whole_go_and_quotations_stay() {
        for reply in ["\"One.\n\nTwo.", "\"One.\n\nTwo.\"", "Sure!\n“One.\n\nTwo.”"] {
            assert_eq!(section(reply, Some("Tea"), "").1, "One.\n\nTwo.", "{reply}");
        }
        for prose in [
            "\"Tea is old.\"",
            "\"Tea?\" she asked.\n\nHe said, \"Yes.\"",
            "“茶很古老。\n\n“它也很新。”",
        ] {
            assert_eq!(section(prose, Some("Tea"), "").1, prose);
        }
    }

    #[test]
    fn a_section_loses_its_own_heading_and_keeps_its_rank() {
        let reply = "以下是正文：\n## 为什么\n\n正文。\n\n## 细节\n\n```\n# comment\n```";
        assert_eq!(
            section(reply, Some("冷萃"), "为什么").1,
            "正文。\n\n### 细节\n\n```\n# comment\n```"
        );
    }
}
