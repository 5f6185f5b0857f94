//! A blind choice between a comparison's two texts, asked in both orders.

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Outcome, Role, Signal, article, facts, flow::Failure, text};
use inkloop_proto::Brief;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, JsonSchema)]
struct Choice {
    reasons: String,
    better: Label,
}

#[derive(Deserialize, JsonSchema)]
enum Label {
    A,
    B,
}

pub async fn run(step: &mut Step) -> Result<Signal, Failure> {
    let mut comparing = step.state.comparing.clone().unwrap_or_default();
    let (store, state) = (step.store(), &step.state);
    let ours = article::unmarked(&store.message(state, &comparing.r#loop).await?);
    let theirs = article::unmarked(&store.message(state, &comparing.direct).await?);
    let sources = store.text_blob(&state.workspace, &state.job_id, &comparing.sources).await?;
    let passages = store.evidence(state).await?.passages;
    let order = Brief { words: state.brief().words, ..comparing.brief().clone() };

    let room = step.profile(Role::Judge).context_tokens / 4;
    let mut asks = Vec::new();
    for [a, b] in [[&ours, &theirs], [&theirs, &ours]] {
        let texts = [("A", a), ("B", b)].map(|(label, text)| {
            json!({"label": label, "words": text::count_words(text), "text": text::abridge(text, room)})
        });
        let values =
            json!({"sources": text::abridge(&sources, room), "order": order, "texts": texts});
        asks.push((Prompt::new("compare", values), Form::<Choice>::new(1000)));
    }
    let choices = step.answers(Role::Judge, asks).await?;

    let result = comparing.result.get_or_insert_default();
    let outcome = match [&choices[0].better, &choices[1].better] {
        [Label::A, Label::B] => Outcome::Win,
        [Label::B, Label::A] => Outcome::Loss,
        _ => Outcome::Tie,
    };
    result.outcome = outcome.to_string();
    result.reasons = choices.iter().map(|choice| text::one_line(&choice.reasons, 2000)).collect();
    let mut known = vec![&*order.text, &*sources];
    known.extend(passages.iter().map(|passage| &*passage.text));
    for (side, text) in [(&mut result.r#loop, &ours), (&mut result.direct, &theirs)] {
        let side = side.get_or_insert_default();
        side.words = text::count_words(text);
        side.length_error = order.words.map(|asked| f64::from(side.words) / f64::from(asked) - 1.0);
        side.unsupported_figures = facts::unstated(&text::plain(text), &known);
    }
    step.state.comparing = Some(comparing);
    Ok(Signal::Ok)
}
