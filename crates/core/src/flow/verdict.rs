//! The status that a job has earned.

use inkloop_proto::{Draft, JobState, Score};

use crate::{Intent, Status, article};

pub fn passes(score: &Score) -> bool {
    score.total >= score.pass_mark && score.gates.iter().all(|gate| gate.passed)
}

/// Gates outrank any average.
pub fn is_better(score: &Score, than: &Score) -> bool {
    let passed = |score: &Score| score.gates.iter().filter(|gate| gate.passed).count();
    (passed(score), score.total) > (passed(than), than.total)
}

pub(super) fn conclude(state: &mut JobState) {
    let drafts = article::delivered(state);
    if drafts.is_empty() {
        return end(state, Status::Failed);
    }
    let mut doubts: Vec<_> = drafts.into_iter().flat_map(doubts).collect();
    let reported = state.route().legs.iter().any(|leg| leg.intent == Intent::Report.name());
    if reported && !article::has_enough_sources(state) {
        doubts.push("there were not enough sources for a report; add some with --source or `library add`, or set up web search".into());
    }
    state.review.extend(doubts);
    end(state, if state.review.is_empty() { Status::Done } else { Status::NeedsReview });
}

pub(super) fn end(state: &mut JobState, status: Status) {
    state.ending = status.to_string();
    state.attempt = None;
}

fn doubts(draft: &Draft) -> Vec<String> {
    let Some(score) = &draft.score else { return vec!["the text has not been scored".into()] };
    let failed = score.gates.iter().filter(|gate| !gate.passed);
    let mut doubts: Vec<_> =
        failed.map(|gate| format!("the {} gate failed: {}", gate.name, gate.detail)).collect();
    if score.total < score.pass_mark {
        doubts
            .push(format!("it scored {}, under the pass mark of {}", score.total, score.pass_mark));
    }
    doubts
}
