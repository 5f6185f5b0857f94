//! Removes reasoning that a server left in the text, but not an answer's mention of its tags.

use serde::de::IgnoredAny;

const TAGS: &[(&str, &str)] =
    &[("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>")];

/// The text without reasoning, and whether it held any.
pub fn strip(text: &str) -> (String, bool) {
    let mut answer = text.to_owned();
    let mut reasoned = false;
    for (open, close) in TAGS {
        let tagged = answer.contains(open) || answer.contains(close);
        if tagged && serde_json::from_str::<IgnoredAny>(&answer).is_err() {
            answer = strip_tag(&answer, open, close, &mut reasoned);
        }
    }
    (answer, reasoned)
}

fn strip_tag(text: &str, open: &str, close: &str, reasoned: &mut bool) -> String {
    let mut answer = String::new();
    let mut place = Place::default();
    let mut opened = false;
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if !place.in_code() && rest.starts_with(open) {
            opened = true;
            if !place.mid_line {
                let inside = &rest[open.len()..];
                let (thoughts, after) = inside.split_once(close).unwrap_or((inside, ""));
                *reasoned |= !thoughts.trim().is_empty();
                rest = after.trim_start();
                continue;
            }
        }
        // The chat template opened the block, so the reply shows only its end.
        if !place.in_code() && !opened && rest.starts_with(close) {
            *reasoned |= !answer.trim().is_empty();
            (answer, place, opened) = (String::new(), Place::default(), true);
            rest = rest[close.len()..].trim_start();
            continue;
        }
        place.pass(next, rest);
        answer.push(next);
        rest = &rest[next.len_utf8()..];
    }
    answer
}

#[derive(Default)]
struct Place {
    mid_line: bool,
    in_fence: bool,
    in_span: bool,
}

impl Place {
    fn in_code(&self) -> bool {
        self.in_fence || self.in_span
    }

    fn pass(&mut self, next: char, rest: &str) {
        self.in_fence ^= !self.mid_line && rest.starts_with("```");
        self.in_span ^= next == '`';
        self.mid_line |= !next.is_whitespace();
        if next == '\n' {
            (self.mid_line, self.in_span) = (false, false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_removed() {
        for (text, answer, reasoned) in [
            ("<think>Hmm, ``` and `.</think>\n\nTea.", "Tea.", true),
            ("<think>\n\n</think>\n\nTea.", "Tea.", false),
            ("<think>One</think><think>Two</think>茶。", "茶。", true),
            ("<thinking>Hmm</thinking>Tea.", "Tea.", true),
            ("<think>Hmm, and then", "", true),
            ("Hmm, `tea`.\n</think>\nTea.", "Tea.", true),
            ("Hmm</think>{\"a\": 1}", "{\"a\": 1}", true),
            ("Tea.\n<think>Hmm</think>\nMilk.", "Tea.\nMilk.", true),
        ] {
            assert_eq!(strip(text), (answer.to_owned(), reasoned), "{text}");
        }
    }

    #[test]
    fn an_answer_about_the_tags_is_kept() {
        for text in [
            "Models reason between <think> and </think> tags.",
            "Reasoning ends at `</think>`.",
            "Like this:\n```\n<think>Hmm</think>\n```\nSee?",
            r#"{"quote": "stray </think> tag"}"#,
        ] {
            assert_eq!(strip(text), (text.to_owned(), false));
        }
    }
}
