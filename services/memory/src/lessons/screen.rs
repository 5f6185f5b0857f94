//! Keeps out of memory what no later job could use.

use std::sync::LazyLock;

use inkloop_core::{pattern, text};
use regex::Regex;

use super::secrets::holds_secret;

const LONGEST_CHARS: usize = 400;
/// A Chinese character counts as a word.
const LONGEST_WORDS: usize = 120;
const MOST_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the lesson is blank; say in one sentence what to do next time")]
    Blank,
    #[error("the lesson holds a secret (a key, token, password or connection string); take it out")]
    Secret,
    #[error("the lesson is raw data, a log or a stack trace; say in one sentence what it taught")]
    Dump,
    #[error("the lesson is too long; shorten it to one sentence, or add each point by itself")]
    TooLong,
    #[error("the lesson is about one job; drop the id or the score and say what to do next time")]
    OneJob,
    #[error("an outage teaches no writing lesson; say what to write differently, if anything")]
    Outage,
    #[error("the lesson gives no advice; name what to do or avoid, such as “Open with the result”")]
    NoAdvice,
}

static DUMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xm)
        \A\s*(?: \{\s*["'}] | \[\s*[\[{"] | ``` | <[!?a-z][^>]*>\s*< )
        | "[^"\n]+"\s*:\s*[^,\n]+,\s*"[^"\n]+"\s*:
        | ^\W{0,2}[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T\ ][0-9]{2}:[0-9]{2}:[0-9]{2}
        | ^\[?(?:ERROR|WARN|INFO|DEBUG|FATAL)[\]:\ ] | level=(?:error|warn|info|debug)
        | Traceback\ \(most\ recent | panicked\ at | Exception\ in\ thread | stack\ backtrace:
        | ^\s*at\ [!-~]+\ ?\([!-~]+:[0-9]+ | File\ "[^"]+",\ line\ [0-9]
        | ^[A-Za-z.]*(?:Error|Exception):\  | ^error\[E[0-9]+\] | ^HTTP/[0-9.]+\ [0-9]{3}"#,
    )
});

static ONE_JOB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)
        [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
        | (?:(?-u:\b)job|任务)[\ _-]?(?:id|编号)?[\ :：\#]*
          (?:[0-9]{5,}|[0-9a-f]{8,})
        | job\ \#[0-9]",
    )
});

/// A report on how the job went, with nothing after it.
static OUTCOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)
        ^(?:(?:the|this|it)\ (?:[a-z]+\ ){0,2})?(?:scored|score\ (?:was|is)|passed|succeeded)
          (?-u:\b)[^,;:.]*\.?$
        | ^(?:本次|这次|这篇|本文|该|任务|文章|初稿)[^，]{0,8}(?:完成|通过|得分|评分)[^，]{0,6}
          (?:，[得评]分[^，]{0,6})?$",
    )
});

static OUTAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi)
        ^(?:the\ (?:[a-z]+\ )?)?(?:provider|model|search|service|server|request|api|call|connection)
          \ (?:timed\ out|failed|returned\ (?:an?\ |http\ )?[45][0-9]{2}
            |was\ (?:down|unavailable|unreachable|throttled|rate.limited|refused))
        | ^(?:模型|接口|搜索|服务器?|请求|网络|调用|api){1,3}(?:超时|限流|不可用|宕机|失败|中断)
          (?:了|导致|[，。]|$)",
    )
});

/// Praise, filler and "do better": a text made of these alone says nothing.
const BLAND_WORDS: &str = "a add again all an and any anything applicable are article as at be best \
    better can change changes content continue did do doing done draft else everything excellent \
    fine for found future good great here high i improve improvement improvements in is issue issues \
    it job just keep learn learned lesson lessons lgtm look looked looks made make more n na need \
    needed needs next nice nicely no none not nothing null of ok okay on output overall perfect \
    piece please problem problems quality really result same so string success successful \
    successfully task tbd text thank thanks that the there this time to todo try up very was well \
    went were work worked write writing written you your";
const BLAND_CHARACTERS: &str = "写做干得的地很非常挺真太好棒不错优秀完美漂亮继续保持加油努力暂无没有需要改进方问题经验教训文章内容质量高\
     整总体下次这本篇更了谢任务成功一切顺利提升可以再接厉";

/// Whether a text may be stored as a lesson.
pub fn screen(lesson: &str) -> Result<(), Refusal> {
    let lesson = lesson.trim();
    let words = || text::words(lesson);
    let lines = || lesson.lines().filter(|line| !line.trim().is_empty());
    let refusal = match () {
        () if words().next().is_none() => Refusal::Blank,
        () if holds_secret(lesson) => Refusal::Secret,
        () if DUMP.is_match(lesson) || lines().count() > MOST_LINES => Refusal::Dump,
        () if lesson.chars().count() > LONGEST_CHARS || words().count() > LONGEST_WORDS => {
            Refusal::TooLong
        }
        () if ONE_JOB.is_match(lesson) || OUTCOME.is_match(lesson) => Refusal::OneJob,
        () if OUTAGE.is_match(lesson) => Refusal::Outage,
        () if words().all(is_bland) => Refusal::NoAdvice,
        () => return Ok(()),
    };
    Err(refusal)
}

fn is_bland(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
        || BLAND_CHARACTERS.contains(word)
        || BLAND_WORDS.split(' ').any(|bland| bland.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::{Refusal::*, *};

    #[test]
    fn junk_is_refused_for_its_own_reason() {
        let cases: [(Refusal, &[&str]); 7] = [
            (Blank, &["", " \n", "……"]),
            (Secret, &["Log in with password: hunter2", "密码是abc12345"]),
            (
                Dump,
                &[
                    r#"{"lesson": "Be brief"}"#,
                    r#"Got "status": 500, "body": null"#,
                    "2026-03-02 10:15:04 worker stopped",
                    "TypeError: x is undefined\n    at run (app.js:3:9)",
                    "a,b\n1,2\n3,4\n5,6",
                ],
            ),
            (TooLong, &[&"Keep it short. ".repeat(40), &"句子要短".repeat(40)]),
            (
                OneJob,
                &[
                    "Redo job 0193a5c2 by hand",
                    "The draft scored 82 of 100.",
                    "任务已完成，得分78。",
                ],
            ),
            (Outage, &["The search provider timed out.", "模型请求超时，稍后重试。"]),
            (NoAdvice, &["Good job!", "N/A", "Do better next time.", "写得很好，继续保持！", "42"]),
        ];
        for (refusal, texts) in cases {
            texts.iter().for_each(|text| assert_eq!(screen(text), Err(refusal), "{text}"));
        }
    }

    #[test]
    fn advice_is_admitted_even_on_those_subjects() {
        for lesson in [
            "Be brief.",
            "少用成语",
            "Say how long the service was down.",
            "请求超时时要重试三次。",
            "Return errors as JSON, such as {\"error\": \"…\"}.",
            "Never print a password in sample code.",
            "The draft scored low on tone, so open with a question.",
            "[Brand] must come first in the title.",
            "Name the job title in the first line.",
        ] {
            assert_eq!(screen(lesson), Ok(()), "{lesson}");
        }
    }
}
