use std::ops::Range;

use crate::article::marks;

const ABBREVIATIONS: [&str; 22] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "vs", "no", "inc", "ltd", "co", "approx", "jan", "feb",
    "mar", "apr", "aug", "sep", "sept", "oct", "nov", "dec",
];
const CLOSERS: [char; 9] = ['"', '\'', '”', '’', '」', ')', '）', '*', '_'];
/// A quotation mark that stays open for longer than this was a stray one.
const LONGEST_QUOTATION_BYTES: usize = 1200;

/// Where each sentence lies. None crosses a line or ends inside a quotation, and citation marks
/// after the full stop belong to the sentence before them.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let mut rest = line.trim_end();
        let line_end = offset + rest.len();
        while !rest.is_empty() {
            rest = rest.trim_start();
            let start = line_end - rest.len();
            let length = first_sentence_length(rest);
            found.push(start..start + length);
            rest = &rest[length..];
        }
        offset += line.len();
    }
    found
}

/// The text without a last sentence that breaks off.
pub fn whole_sentences(text: &str) -> &str {
    let is_whole = |range: &&Range<usize>| {
        let bare = marks::replace(&text[(*range).clone()], |_| String::new());
        bare.trim_end().trim_end_matches(CLOSERS).ends_with(is_stop)
    };
    sentences(text).iter().rfind(is_whole).map_or(text, |range| &text[..range.end])
}

fn is_stop(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '！' | '？')
}

fn first_sentence_length(line: &str) -> usize {
    let mut quoted_until = 0;
    for (at, c) in line.char_indices() {
        let after = at + c.len_utf8();
        if at >= quoted_until
            && let Some(length) = quotation_length(c, &line[after..])
        {
            quoted_until = after + length;
        }
        let closes_quotation = line[after..]
            .chars()
            .next()
            .is_some_and(|next| after + next.len_utf8() == quoted_until);
        if !is_stop(c) || (at < quoted_until && !closes_quotation) {
            continue;
        }
        let trailing = line[after..].trim_start_matches(|c| is_stop(c) || CLOSERS.contains(&c));
        let rest = marks::skip_leading(trailing);
        let goes_on = c.is_ascii()
            && !rest.is_empty()
            && !rest.starts_with(super::is_ideograph)
            && (!rest.starts_with(' ') || rest.trim_start().starts_with(char::is_lowercase));
        if !(goes_on || (c == '.' && ends_in_abbreviation(&line[..at]))) {
            return line.len() - rest.len();
        }
    }
    line.len()
}

/// How far the quotation opened by this mark runs, its closing mark included.
fn quotation_length(opener: char, rest: &str) -> Option<usize> {
    let closer = match opener {
        '"' => '"',
        '“' => '”',
        '「' => '」',
        _ => return None,
    };
    let near = &rest[..rest.floor_char_boundary(LONGEST_QUOTATION_BYTES)];
    near.find(closer).map(|at| at + closer.len_utf8())
}

fn ends_in_abbreviation(before: &str) -> bool {
    let word = before.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    let is_initial = word.len() == 1 && word.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_list_number =
        !word.is_empty() && before.len() <= 2 && before.bytes().all(|b| b.is_ascii_digit());
    is_initial
        || is_list_number
        || ABBREVIATIONS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_where_a_reader_would() {
        let cases: [(&str, &[&str]); 7] = [
            (
                "It grew 3.5% [1]. Dr. Li agreed. [2] Fine",
                &["It grew 3.5% [1].", "Dr. Li agreed. [2]", "Fine"],
            ),
            (
                "增长了12%。[1]他说：“很好。继续。”[2]完",
                &["增长了12%。[1]", "他说：“很好。继续。”[2]", "完"],
            ),
            ("She said \"Stop. Go on.\" [1] Next.", &["She said \"Stop. Go on.\" [1]", "Next."]),
            ("\"Why?\" she asked [1].", &["\"Why?\" she asked [1]."]),
            (
                "1. In the U.S. Senate.\n\n- See example.com now",
                &["1. In the U.S. Senate.", "- See example.com now"],
            ),
            ("A 5\" pipe. It fits.", &["A 5\" pipe.", "It fits."]),
            (" \n", &[]),
        ];
        for (text, expected) in cases {
            let found: Vec<_> = sentences(text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_broken_off_sentence_is_dropped() {
        assert_eq!(whole_sentences("One is whole. [1] Two is no"), "One is whole. [1]");
        assert_eq!(whole_sentences("完整。没写"), "完整。");
        assert_eq!(whole_sentences("no stop at all"), "no stop at all");
    }
}
