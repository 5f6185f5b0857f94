//! A blind choice between two texts for one brief, asked in both orders.

use inkloop_article::{self as article, facts};
use inkloop_engine::{Runtime, Step};
use inkloop_flow::{Failure, Node};
use inkloop_prompting::{Asking, Form, Prompt};
use inkloop_proto::{
    Brief, JudgePair, Preference,
    names::{Outcome, Role, Signal},
};
use inkloop_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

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

    let values = json!({"order": order});
    let (outcome, reasons) = choose(step, [&ours, &theirs], &sources, values).await?;

    let result = comparing.result.get_or_insert_default();
    (result.outcome, result.reasons) = (outcome.to_string(), reasons);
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

/// For a trial, or for an editor's text beside a job's own.
pub async fn on_request(runtime: Runtime, request: JudgePair) -> Result<Preference, Failure> {
    let JudgePair { job_id, first, second, wishes } = request;
    let Some(job) = runtime.bus.store().job(&job_id).await? else {
        return Ok(Preference::default());
    };
    let state = job.head.state();
    let step = &mut Step::aside(&runtime, &state.workspace, Node::Compare, Some(state)).await?;
    if !step.is_capable(Role::Judge) {
        return Ok(Preference::default());
    }
    let passages = step.store().evidence(state).await?.passages;
    let sources = Vec::from_iter(passages.iter().map(|passage| &*passage.text)).join("\n\n");
    let voice = step.store().voice(state).await?;
    let desk = json!({"wishes": wishes, "voice": voice.map(|it| json!({"guide": it.guide, "exemplars": it.exemplars}))});
    let values = json!({"order": state.brief(), "desk": desk});
    let (outcome, _) = choose(step, [&first, &second], &sources, values).await?;
    let model = step.last_model().to_owned();
    Ok(Preference { outcome: outcome.to_string(), model, tokens: step.take_usage().tokens() })
}

/// For the first text, with the reasons in each order. A split is a tie.
async fn choose(
    step: &mut Step,
    [ours, theirs]: [&str; 2],
    sources: &str,
    mut values: Value,
) -> Result<(Outcome, Vec<String>), Failure> {
    let room = step.profile(Role::Judge).context_tokens / 4;
    values["sources"] = text::abridge(sources, room).into();
    let mut asks = Vec::new();
    for [a, b] in [[ours, theirs], [theirs, ours]] {
        values["texts"] = json!([("A", a), ("B", b)].map(|(label, text)| {
            json!({"label": label, "words": text::count_words(text), "text": text::abridge(text, room)})
        }));
        asks.push((Prompt::new("compare", values.clone()), Form::<Choice>::new(1000)));
    }
    let choices = step.answers(Role::Judge, asks).await?;
    let outcome = match [&choices[0].better, &choices[1].better] {
        [Label::A, Label::B] => Outcome::Win,
        [Label::B, Label::A] => Outcome::Loss,
        _ => Outcome::Tie,
    };
    Ok((outcome, choices.iter().map(|choice| text::one_line(&choice.reasons, 2000)).collect()))
}
