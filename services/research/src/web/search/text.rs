//! Queries and snippets as plain text.

use scraper::Html;

/// Far more than any snippet, and it bounds the parser's work.
const MAX_HTML_CHARS: usize = 4000;

pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// The start of a one-line text, cut between words unless that would lose most of it, as it can
/// in Chinese.
pub(super) fn shorten(text: &str, max_chars: usize) -> &str {
    let start = first_chars(text, max_chars);
    if start.len() == text.len() || text[start.len()..].starts_with(' ') {
        return start;
    }
    let last_space = start.rfind(' ').filter(|end| *end > start.len() / 2);
    last_space.map_or(start, |end| &start[..end])
}

/// Removes the marks that a provider would read as commands at the start of a word.
pub(super) fn without_prefixes(text: &str, marks: &[char]) -> String {
    let words = text.split(' ').map(|word| word.trim_start_matches(marks));
    one_line(&words.collect::<Vec<_>>().join(" "))
}

pub(super) fn from_html(html: &str) -> String {
    let fragment = Html::parse_fragment(first_chars(html, MAX_HTML_CHARS));
    fragment.root_element().text().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_query_is_cut_between_words_where_it_has_them() {
        let cases = [
            ("short", "short"),
            ("one two three", "one two"),
            ("one two to three", "one two to"),
            ("AI 写作工具的市场规模与增长", "AI 写作工具的市场"),
        ];
        for (text, cut) in cases {
            assert_eq!(shorten(text, 10), cut);
        }
    }
}
