//! The evolution service: draws a lesson from each evaluated job.

mod screen;

use inkloop_bus::{
    Handler, Step,
    calls::{Form, Prompt},
};
use inkloop_core::{
    Intent, Node, Role, Service, Signal,
    flow::{self, Event, Failure},
    text,
};
use inkloop_proto::Experience;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::screen::Screen;

const FAULTS_SHOWN: usize = 4;

pub struct Evolution;

#[async_trait::async_trait]
impl Handler for Evolution {
    fn service(&self) -> Service {
        Service::Evolution
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        match node {
            Node::Reflect => reflect(step).await.map(|()| Event::Done(Signal::Ok)),
            other => Err(Failure::misrouted(other)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Reflection {
    #[schemars(length(min = 8, max = 200))]
    lesson: String,
}

/// The model sees the brief and the findings, never the draft or a source.
async fn reflect(step: &mut Step) -> Result<(), Failure> {
    let state = &step.state;
    // An outage or a spent budget teaches nothing about writing.
    let is_fair = !state.trial
        && !state.stopped
        && state.revision.is_none()
        && state.degraded.is_empty()
        && step.intent() != Intent::Answer;
    let Some(score) = state.best.as_ref().and_then(|best| best.score.clone()).filter(|_| is_fair)
    else {
        return Ok(());
    };

    let screen = Screen::new(&step.store().evidence(state).await?);
    let mut faults: Vec<_> = state
        .first_findings
        .iter()
        .map(|finding| finding.advice.clone())
        .filter(|advice| screen.admits(advice))
        .collect();
    faults.dedup();
    faults.truncate(FAULTS_SHOWN);
    let strongest = score.dimensions.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(name, _)| name);
    let prompt = Prompt {
        name: "reflect",
        values: json!({"score": score.total, "faults": faults, "strongest": strongest}),
    };
    let form = Form::<Reflection>::new(160)
        .usable_if(|reflection| text::count_words(&reflection.lesson) > 0);
    let lesson = text::one_line(&step.answer(Role::Reflect, prompt, form).await?.lesson, 300);

    let is_known = step
        .state
        .recalled
        .iter()
        .any(|recalled| text::fold(&recalled.lesson) == text::fold(&lesson));
    if is_known || !screen.admits(&lesson) {
        return Ok(());
    }
    let rewritten =
        score.findings.iter().take(step.state.first_findings.len()).ne(&step.state.first_findings);
    step.state.experience = Some(Experience {
        problem: faults.join(" "),
        handling: if rewritten { "rewritten" } else { "kept as first drafted" }.into(),
        result: format!("scored {}", score.total),
        positive: flow::passes(&score),
        lesson,
    });
    Ok(())
}
