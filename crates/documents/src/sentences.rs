//! Sentence boundaries in Chinese and English.

use crate::script::is_wide;

const ABBREVIATIONS: [&str; 34] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "mt", "jr", "sr", "vs", "no", "fig", "vol", "pp",
    "approx", "ca", "cf", "al", "gen", "gov", "sen", "rev", "jan", "feb", "mar", "apr", "jun",
    "jul", "aug", "sep", "sept", "oct", "nov", "dec",
];

fn is_closer(c: char) -> bool {
    matches!(c, '"' | '\'' | '”' | '’' | ')' | ']' | '）' | '」' | '』' | '】' | '》')
}

fn is_stop(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '！' | '？' | '｡')
}

pub(crate) fn ends_sentence(text: &str) -> bool {
    text.trim_end().trim_end_matches(is_closer).ends_with(is_stop)
}

/// Splits one line into sentences, each with the spaces after it, so that they add up to the line.
pub(crate) fn sentences(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(offset) = line[at..].find(is_stop) {
        let stop = at + offset;
        let after_marks = line[stop..].trim_start_matches(|c| is_stop(c) || is_closer(c));
        let next = after_marks.trim_start();
        at = line.len() - next.len();
        if is_boundary(&line[start..stop], &line[stop..], next, next.len() < after_marks.len()) {
            found.push(&line[start..at]);
            start = at;
        }
    }
    found.extend((start < line.len()).then(|| &line[start..]));
    found
}

fn is_boundary(before: &str, stop: &str, next: &str, is_spaced: bool) -> bool {
    if !stop.starts_with(['.', '!', '?'])
        || (before.ends_with(is_wide) && next.starts_with(is_wide))
    {
        return true;
    }
    if !is_spaced || next.starts_with(char::is_lowercase) {
        return false;
    }
    if !stop.starts_with('.') {
        return true;
    }
    let word = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    let is_initial = word.len() == 1 && word.starts_with(char::is_alphabetic);
    let is_list_number = word.len() <= 2 && word.len() == before.len();
    !(is_initial
        || is_list_number
        || ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_only_at_the_ends_of_sentences() {
        for parts in [
            &[
                "Dr. Lee paid $3.50 in the U.S. on Jan. 5. ",
                "Was it fair? ",
                "“Yes.” ",
                "See example.com",
            ][..],
            &["他说：“很好。”", "增长了3.5%！", "真的吗?", "是的"],
            &["1. Rinse the filter, e.g. weekly."],
        ] {
            assert_eq!(sentences(&parts.concat()), parts);
        }
    }
}
