//! The lessons in an editor's comment, in the editor's own words where they can be kept.

use std::sync::LazyLock;

use inkloop_core::{pattern, text};
use inkloop_style::{checks, is_chinese};
use regex::Regex;

const MOST_LESSONS: usize = 10;
const LESSON_CHARACTERS: usize = 300;

static FOR_ALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:anywhere|everywhere|house style|(?:in )?(?:anything|everything) (?:we|you) (?:write|publish))|所有(?:文章|内容|稿件)|任何(?:文章|内容|地方)|一律",
    )
});
/// About this text's facts or places, and of no use to another.
static ONE_OFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?-u:\b)(?:typos?|misspel\w+|incorrect|(?:is|are) wrong|this time|this one only|just this|(?:section|paragraph|line|step) [0-9]+",
        r"|(?:second|third|fourth|fifth) (?:section|paragraph|sentence))(?-u:\b)|[$€£¥][0-9]|[0-9] ?(?:%|元|月|日|年)|(?:should be|actually) [0-9]",
        r"|错别字|写错|有误|不对|这次|仅此|第[二三四五六七八九0-9]+[段节句部]",
    ))
});
static PRAISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:\W|ok|okay|good|great|nice|lovely|perfect|love|loved|it|this|one|thanks|thank you|approved|lgtm|looks?|very|really|work|job|piece|ship|to me|well done|[很挺真不错好棒赞谢可以了通过的写得发])*$",
    )
});

#[derive(Debug, PartialEq)]
pub struct Said {
    pub lesson: String,
    /// For every kind of job.
    pub is_for_all: bool,
}

pub fn lessons(comment: &str) -> Vec<Said> {
    let (mut lessons, mut rest): (Vec<String>, Vec<String>) = Default::default();
    let lines = comment.lines().map(|line| line.trim_start_matches(['-', '*', '•', ' ']));
    for sentence in
        lines.flat_map(|line| text::sentences(line).into_iter().map(|at| line[at].trim()))
    {
        match &checks(sentence)[..] {
            _ if PRAISE.is_match(sentence) => {}
            [] | [_] if ONE_OFF.is_match(sentence) => {}
            [] => match rest
                .last_mut()
                .filter(|held| held.chars().count() + sentence.chars().count() < LESSON_CHARACTERS)
            {
                Some(held) => held.extend([" ", sentence]),
                None => rest.push(text::one_line(sentence, LESSON_CHARACTERS)),
            },
            [_] if sentence.chars().count() <= LESSON_CHARACTERS => {
                lessons.push(sentence.to_owned())
            }
            // Each by itself, so that one can be reversed without the others.
            several => {
                lessons.extend(several.iter().map(|check| check.worded(is_chinese(sentence))));
                let is_more = |clause: &&str| {
                    text::words(clause).count() > 1
                        && [clause.to_string(), format!("no {clause}")]
                            .iter()
                            .all(|it| checks(it).is_empty())
                        && !clause.contains(['"', '“', '”'])
                };
                let more = sentence.split([',', ';', '，', '；']).map(str::trim).filter(is_more);
                rest.extend(
                    more.filter(|it| !PRAISE.is_match(it) && !ONE_OFF.is_match(it))
                        .map(str::to_owned),
                );
            }
        }
    }
    let is_for_all = FOR_ALL.is_match(comment);
    lessons
        .into_iter()
        .chain(rest)
        .take(MOST_LESSONS)
        .map(|lesson| Said { lesson, is_for_all })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(comment: &str) -> Vec<String> {
        lessons(comment).into_iter().map(|said| said.lesson).collect()
    }

    #[test]
    fn advice_is_kept_and_praise_and_corrections_are_not() {
        assert_eq!(
            said(
                "Great work! The price is wrong, it is $12. Never say \"delve\". Too salesy. Sound calmer."
            ),
            ["Never say \"delve\".", "Too salesy. Sound calmer."]
        );
        assert_eq!(
            said("Too stiff overall, and no emoji, hashtags or dashes"),
            [
                "Do not use emoji.",
                "Do not use dashes.",
                "Do not use hashtags.",
                "Too stiff overall"
            ]
        );
        assert_eq!(said("写得不错。第三段的日期有误。语气再克制一些。"), ["语气再克制一些。"]);
        assert_eq!(said("Change \"$10\" to \"$12\"."), [""; 0]);
        assert!(lessons("No emoji anywhere.")[0].is_for_all && !lessons("No emoji.")[0].is_for_all);
    }
}
