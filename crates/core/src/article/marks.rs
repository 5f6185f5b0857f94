//! Citation marks in Markdown. Code is never mistaken for one.

use std::{ops::Range, sync::LazyLock};

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::text;

/// `[1]`, and the other ways in which models write it: `[1, 2]`, `[1-3]`, `[^1]`, `【来源1】`.
const MARK: &str =
    r" ?[\[【［]\^?(?:[Ss]ources? ?|来源|资料)?([0-9]+(?: ?[,，、;\-–] ?[0-9]+)*)[\]】］]";
static ANY: LazyLock<Regex> = LazyLock::new(|| crate::pattern(MARK));
static LEADING: LazyLock<Regex> = LazyLock::new(|| crate::pattern(&format!("^(?:{MARK})+")));
const WIDEST_RANGE: u32 = 20;

/// A sentence outside code, with the passages that it cites.
#[derive(Debug, PartialEq)]
pub struct Claim {
    pub range: Range<usize>,
    /// Without marks or a list's bullet.
    pub bare: String,
    pub cites: Vec<u32>,
}

pub fn claims(markdown: &str) -> Vec<Claim> {
    let code = code_ranges(markdown);
    let in_code =
        |range: &Range<usize>| code.iter().any(|c| c.start <= range.start && range.end <= c.end);
    let prose = text::sentences(markdown).into_iter().filter(|range| !in_code(range));
    prose
        .map(|range| {
            let sentence = &markdown[range.clone()];
            let mut cites = Vec::new();
            replace(sentence, |numbers| {
                cites.extend(numbers);
                String::new()
            });
            cites.sort_unstable();
            cites.dedup();
            Claim { bare: text::plain(sentence).trim().to_owned(), range, cites }
        })
        .collect()
}

/// Swaps each mark for what `with` makes of its numbers. The space before a mark goes with it.
pub fn replace(markdown: &str, mut with: impl FnMut(Vec<u32>) -> String) -> String {
    if !ANY.is_match(markdown) {
        return markdown.to_owned();
    }
    map_prose(markdown, |prose| {
        let swap = |found: &regex::Captures| {
            let new = with(numbers(&found[1]));
            if found[0].starts_with(' ') && !new.is_empty() { format!(" {new}") } else { new }
        };
        ANY.replace_all(prose, swap).into_owned()
    })
}

pub fn write(numbers: impl IntoIterator<Item = u32>) -> String {
    numbers.into_iter().map(|n| format!("[{n}]")).collect()
}

/// The sentence with exactly these marks, before its closing punctuation.
pub fn recite(sentence: &str, numbers: &[u32]) -> String {
    let bare = replace(sentence, |_| String::new());
    if numbers.is_empty() {
        return bare;
    }
    let body = bare.trim_end_matches(['.', '!', '?', '。', '！', '？', ':', '：', '|', ' ']);
    let space = if body.contains(text::is_ideograph) { "" } else { " " };
    format!("{body}{space}{}{}", write(numbers.iter().copied()), &bare[body.len()..])
}

/// Rewrites the claims for which `change` has a new text.
pub fn edit(markdown: &str, mut change: impl FnMut(&Claim, &str) -> Option<String>) -> String {
    let mut edited = String::new();
    let mut copied = 0;
    for claim in claims(markdown) {
        let Some(new) = change(&claim, &markdown[claim.range.clone()]) else { continue };
        edited.push_str(&markdown[copied..claim.range.start]);
        edited.push_str(&new);
        copied = claim.range.end;
        if new.is_empty() {
            copied = markdown.len() - markdown[copied..].trim_start_matches(' ').len();
        }
    }
    edited + &markdown[copied..]
}

/// Applies `change` to everything but code.
pub fn map_prose(markdown: &str, mut change: impl FnMut(&str) -> String) -> String {
    let mut mapped = String::new();
    let mut copied = 0;
    for code in code_ranges(markdown) {
        mapped.push_str(&change(&markdown[copied..code.start]));
        mapped.push_str(&markdown[code.clone()]);
        copied = code.end;
    }
    mapped + &change(&markdown[copied..])
}

pub(crate) fn skip_leading(text: &str) -> &str {
    LEADING.find(text).map_or(text, |marks| &text[marks.end()..])
}

/// Indented text is left out: models indent prose far more often than code.
fn code_ranges(markdown: &str) -> Vec<Range<usize>> {
    if !markdown.contains(['`', '~']) {
        return Vec::new();
    }
    let is_code = |event: &Event| match event {
        Event::Start(Tag::CodeBlock(kind)) => kind.is_fenced(),
        other => matches!(other, Event::Code(_)),
    };
    let events = Parser::new(markdown).into_offset_iter();
    events.filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect()
}

fn numbers(list: &str) -> Vec<u32> {
    let parse = |digits: &str| digits.trim().parse().unwrap_or(u32::MAX);
    let expand = |item: &str| match item.split_once(['-', '–']) {
        Some((from, to)) => {
            parse(from)..=parse(to).clamp(parse(from), parse(from).saturating_add(WIDEST_RANGE))
        }
        None => parse(item)..=parse(item),
    };
    list.split([',', '，', '、', ';']).flat_map(expand).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_mark_is_read() {
        let text = "A [1]. B [2, 3]. C [4-6]. D[^7]. 戊【来源8】。Use `a[9]`.\n\n```\nb[10]\n```\n";
        let cites: Vec<_> =
            claims(&text.replace(". ", "!\n")).into_iter().map(|c| c.cites).collect();
        assert_eq!(cites, [vec![1], vec![2, 3], vec![4, 5, 6], vec![7], vec![8], vec![]]);
    }

    #[test]
    fn marks_go_before_the_full_stop() {
        assert_eq!(recite("It grew. [9]", &[1, 2]), "It grew [1][2].");
        assert_eq!(recite("增长了。", &[3]), "增长了[3]。");
        assert_eq!(recite("It grew [9].", &[]), "It grew.");
    }
}
