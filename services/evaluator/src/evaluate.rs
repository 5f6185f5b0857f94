//! The `evaluate` and `review` nodes: score the draft, and keep the best one.

use inkloop_bus::Step;
use inkloop_core::{
    Node, Signal,
    flow::{self, Failure},
};

use crate::{judge, originality, score::Piece};

pub async fn evaluate(step: &mut Step, node: Node) -> Result<Signal, Failure> {
    let materials = step.store().materials(&step.state).await?;
    let mut draft = step.state.draft().clone();
    let judgement = match step.is_offline() {
        true => None,
        false => Some(judge::judge(step, node, &draft, &materials).await?),
    };
    let published = originality::look_up(step, &draft, &materials).await?;
    let (guidance, directions) = &*step.guidance().await?;
    let piece = Piece {
        draft: &draft,
        materials: &materials,
        brief: step.state.brief(),
        is_sized: step.sized_brief().is_some(),
        rubric: step.state.rubric(),
        published: &published,
        voice: guidance.voice.as_ref(),
    };
    let mut score = piece.score(judgement);
    // Most jobs have no check, and need no second reading of the text.
    let read = match directions.expected.is_empty() {
        true => inkloop_style::Piece::default(),
        false => inkloop_style::Piece::read(&materials.markdown(&draft)),
    };
    let brief = step.state.brief().text.clone();
    // What an editor asks of a revision outranks what was asked before.
    if step.intent().is_published() && step.state.revision.is_none() {
        score.broken = directions.broken(&read, &brief).len() as u32;
    }

    let state = &mut step.state;
    let best = state.best.as_ref().and_then(|best| best.score.as_ref());
    // Another round is worth paying for only while rounds still help.
    let improved = best.is_none_or(|best| flow::is_better(&score, best));
    let signal = if improved && (!flow::passes(&score) || score.broken > 0) {
        Signal::Weak
    } else {
        Signal::Ok
    };
    if best.is_none() {
        (state.first_score, state.first_passed) = (Some(score.total), flow::passes(&score));
        state.first_findings = score.findings.iter().take(8).cloned().collect();
    }
    draft.score = Some(score);
    if improved {
        state.best = Some(draft);
        for recalled in &mut state.recalled {
            recalled.obeyed = directions.obeyed(&recalled.id, &read, &brief);
        }
    }
    Ok(signal)
}
