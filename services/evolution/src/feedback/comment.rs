//! How an editor's comment, or a revision's instruction, is understood. None of it is passed over.

use inkloop_engine::Step;
use inkloop_flow::Cause;
use inkloop_guidance::{checks_in, holds};
use inkloop_prompting::{Asking, Prompt};
use inkloop_proto::{
    Remark,
    names::{About, Reach, Role, Source},
};
use inkloop_text as text;
use serde_json::json;

use super::reading::Reading;

/// `None` while the model is down: a one-off that was kept as written meanwhile would bind.
pub async fn read(
    reader: Option<Step>,
    comment: &str,
    kind: &str,
    is_revision: bool,
) -> Option<Vec<Remark>> {
    let Some(mut step) = reader else {
        let usual = if is_revision { Reach::Similar } else { Reach::Kind };
        return Some(verified(comment, Vec::new(), usual, true));
    };
    let values = json!({"comment": comment, "kind": kind, "is_revision": is_revision});
    match step.answer(Role::Reflect, Prompt::new("comment", values), Reading::form()).await {
        Ok(reading) => {
            Some(verified(comment, reading.remarks(Source::Comment).collect(), Reach::Text, false))
        }
        // It is up, and would make no more of it another time.
        Err(failure) if failure.cause == Cause::Malformed => {
            Some(verified(comment, Vec::new(), Reach::Text, true))
        }
        Err(failure) => {
            tracing::warn!(error = failure.message, "a comment is read later");
            None
        }
    }
}

/// A remark must quote the comment. What none quotes is listed as written, with this scope.
fn verified(comment: &str, mut remarks: Vec<Remark>, scope: Reach, unread: bool) -> Vec<Remark> {
    remarks.retain(|it| !it.said.is_empty() && holds(comment, &it.said));
    remarks.iter_mut().for_each(|it| it.checks = checks_in(comment, &it.checks));
    let lines = comment.lines().map(|line| line.trim_start_matches(['-', '*', '•', ' ']));
    let sentences =
        lines.flat_map(|line| text::sentences(line).into_iter().map(|at| line[at].trim()));
    let is_covered = |sentence: &&str| {
        text::words(sentence).next().is_none()
            || remarks.iter().any(|it| {
                holds(&it.said, sentence)
                    || holds(sentence, &it.said)
                    || overlap(&it.said, sentence)
            })
    };
    let as_written = |sentence: &str| Remark {
        said: sentence.to_owned(),
        advice: sentence.to_owned(),
        about: About::Writing.to_string(),
        scope: scope.to_string(),
        source: Source::Comment.to_string(),
        unread,
        ..Remark::default()
    };
    let rest: Vec<_> = sentences.filter(|it| !is_covered(it)).map(as_written).collect();
    [remarks, rest].concat()
}

/// A quotation may run from within one sentence to within the next.
fn overlap(quoted: &str, sentence: &str) -> bool {
    text::sentences(quoted).into_iter().any(|at| holds(sentence, &quoted[at]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_model_leaves_out_is_listed_and_what_it_makes_up_is_not() {
        let understood = |quotes: &[&str]| {
            let remark = |said: &&str| Remark {
                said: said.to_string(),
                scope: "all".into(),
                ..Remark::default()
            };
            let remarks = quotes.iter().map(remark).collect();
            let all = verified(
                "Thanks! 语气再克制一些。\n- No emoji, ever.",
                remarks,
                Reach::Text,
                false,
            );
            all.into_iter().map(|it| format!("{} {}", it.scope, it.said)).collect::<Vec<_>>()
        };
        assert_eq!(
            understood(&["no emoji", "Use hashtags"]),
            ["all no emoji", "text Thanks!", "text 语气再克制一些。"]
        );
        assert_eq!(
            understood(&[]),
            ["text Thanks!", "text 语气再克制一些。", "text No emoji, ever."]
        );
    }
}
