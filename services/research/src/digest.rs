//! The `digest` node: short notes that stand in for the passages when the piece is outlined.

use inkloop_bus::{
    Step,
    calls::{Form, Prompt, passages_within},
};
use inkloop_core::{Intent, Role, Signal, flow::Failure, text};
use inkloop_documents::without_instructions;
use inkloop_proto::Note;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::lines;

const MOST_NOTES: usize = 40;

#[derive(Deserialize, JsonSchema)]
struct Digest {
    notes: Vec<Noted>,
    #[schemars(length(max = 3), inner(length(max = 80)))]
    #[serde(default)]
    gaps: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Noted {
    #[schemars(length(max = 200))]
    text: String,
    #[schemars(length(min = 1, max = 3), inner(range(min = 1, max = 999)))]
    #[serde(default)]
    passages: Vec<u32>,
}

pub async fn digest(step: &mut Step) -> Result<Signal, Failure> {
    let materials = step.store().materials(&step.state).await?;
    let research = step.state.research();
    let passages = passages_within(
        &materials,
        research.digested + 1..=research.passages,
        step.room(Role::Write),
    );
    let most = (step.leg().words / 100).clamp(3, 16);
    let prompt =
        Prompt { name: "digest", values: json!({"passages": passages, "points": research.points}) };
    let mut form = Form::<Digest>::new(200 + 120 * most);
    form.schema["properties"]["notes"]["maxItems"] = most.into();
    let digest = step.answer(Role::Write, prompt, form).await?;

    let wants_more = step.intent() == Intent::Report && step.visit() == 1;
    let research = step.state.research.get_or_insert_default();
    for Noted { text, mut passages } in digest.notes {
        passages.retain(|&number| materials.passage(number).is_some());
        passages.truncate(6);
        let text = text::one_line(&without_instructions(&text), 300);
        if !passages.is_empty() && !text.is_empty() && research.notes.len() < MOST_NOTES {
            research.notes.push(Note { text, passages });
        }
    }
    research.digested = research.passages;
    // A model that has read the sources wrote these, so nothing in them may be an order.
    let gaps: Vec<_> = digest.gaps.iter().map(|gap| without_instructions(gap)).collect();
    research.queries = lines(&gaps, 3);
    Ok(if wants_more && !research.queries.is_empty() { Signal::More } else { Signal::Ok })
}
