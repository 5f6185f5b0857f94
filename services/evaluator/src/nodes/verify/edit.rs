//! Checks the sentences that an editor wrote into a finished job's text.

use inkloop_engine::{Runtime, Step};
use inkloop_flow::{Failure, Node};
use inkloop_prompting::Context;
use inkloop_proto::{
    CheckEdit, Cursor, JobState, Rulings,
    names::{Intent, Role},
};
use serde_json::json;

use super::verdicts;
use crate::citations::{Checker, Sentence};

pub async fn check(runtime: Runtime, request: CheckEdit) -> Result<Rulings, Failure> {
    let Some(job) = runtime.bus.store().job(&request.job_id).await? else {
        return Ok(Rulings::default());
    };
    let job = job.head.state();
    let step = &mut Step::aside(&runtime, &job.workspace, Node::Verify, Some(job)).await?;
    if !step.is_capable(Role::Judge) {
        return Ok(Rulings::default());
    }
    // The job's material, as at its own `verify`, and none of its limits.
    step.state = JobState {
        cursor: Some(Cursor {
            graph: Intent::Article.to_string(),
            node: Node::Verify.to_string(),
            ..Cursor::default()
        }),
        ending: String::new(),
        attempt: None,
        budget: None,
        usage: None,
        attended: true,
        small: step.state.small,
        playbook_version: step.state.playbook_version,
        ..job.clone()
    };
    let materials = step.materials().await?;
    let mut checker = Checker::new(&materials, &[], true);
    let read = |given: inkloop_proto::check_edit::Sentence| {
        checker.heading(0, &given.text);
        let nearest = checker.sentences.pop().and_then(|it| it.nearest);
        Sentence { text: given.text, lead: given.lead, nearest, ..Sentence::default() }
    };
    let sentences: Vec<_> = request.sentences.into_iter().map(read).collect();
    Ok(Rulings { rulings: verdicts::ask(step, &sentences, &materials, json!({})).await? })
}
