//! A job's lesson. The model sees the brief and the findings, never the draft or a source.
//! Findings can retell a source, so of a job with files of its own it sees only where they lay.

use inkloop_engine::Step;
use inkloop_flow::Failure;
use inkloop_prompting::{Asking, Form, Prompt};
use inkloop_proto::{
    Reflection,
    names::{Intent, Role},
};
use inkloop_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::screen::Screen;

const FAULTS_SHOWN: usize = 4;

#[derive(Deserialize, JsonSchema)]
struct Drawn {
    #[schemars(length(max = 200))]
    lesson: String,
}

pub async fn draw(step: &mut Step) -> Result<Option<Reflection>, Failure> {
    let state = &step.state;
    let score = state.best.as_ref().and_then(|best| best.score.clone());
    let Some(score) = score.filter(|_| state.is_fair_test() && step.intent() != Intent::Answer)
    else {
        return Ok(None);
    };
    let screen = Screen::new(&step.store().evidence(state).await?, state);
    let mut faults = Vec::new();
    for finding in &state.first_findings {
        let fault = match state.may_hold_own_files() {
            true => format!("It fell short in {}.", finding.dimension),
            false => finding.advice.clone(),
        };
        if faults.len() < FAULTS_SHOWN && !faults.contains(&fault) && screen.admits(&fault) {
            faults.push(fault);
        }
    }
    let first = state.first_score.unwrap_or(score.total);
    let strongest = score.dimensions.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(name, _)| name);
    let values = json!({"score": score.total, "faults": faults, "strongest": strongest});
    let drawn: Drawn =
        step.answer(Role::Reflect, Prompt::new("reflect", values), Form::new(160)).await?;
    let lesson = text::one_line(&drawn.lesson, 300);
    let (handling, result) = match first == score.total {
        true => ("kept as first drafted", format!("scored {first}")),
        false => ("edited", format!("scored {first}, then {}", score.total)),
    };
    Ok((!lesson.is_empty() && screen.admits(&lesson)).then(|| Reflection {
        problem: faults.join(" "),
        handling: handling.into(),
        result,
        lesson,
        notes: Vec::new(),
    }))
}
