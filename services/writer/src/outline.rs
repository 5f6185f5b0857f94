//! The `outline` node.

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Role, Signal, article::links, flow::Failure, text};
use inkloop_proto::{Draft, Section};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{material, tidy};

const SECTION_WORDS: u32 = 350;
/// More than this in one reply, and models start to write short.
pub const LONGEST_SECTION_WORDS: u32 = 700;
const MOST_SECTIONS: u32 = 50;
const TOKENS_PER_SECTION: u32 = 140;

#[derive(Deserialize, JsonSchema)]
struct Outline {
    #[schemars(length(min = 3, max = 100))]
    title: String,
    sections: Vec<Planned>,
}

#[derive(Deserialize, JsonSchema)]
struct Planned {
    #[schemars(length(min = 2, max = 80))]
    heading: String,
    #[schemars(length(max = 160))]
    #[serde(default)]
    goal: String,
    #[schemars(length(max = 6), inner(range(min = 1, max = 999)))]
    #[serde(default)]
    passages: Vec<u32>,
}

pub async fn outline(step: &mut Step) -> Result<Signal, Failure> {
    let words = step.leg().words;
    // The outline is one reply, so a small context gets fewer sections, each written in parts.
    let fitting = step.profile(Role::Write).context_tokens / 3 / TOKENS_PER_SECTION;
    let count = words.div_ceil(SECTION_WORDS).min(fitting).clamp(2, MOST_SECTIONS);
    let materials = step.store().materials(&step.state).await?;
    let (research, room) = (step.state.research(), step.room(Role::Write));
    let mut left = room / 2;
    let fits = |note: &&inkloop_proto::Note| {
        left.checked_sub(text::estimate_tokens(&note.text)).map(|rest| left = rest).is_some()
    };
    let notes: Vec<_> = research.notes.iter().take_while(fits).collect();
    let background = material::background(&step.state, &materials, room / 2);
    let values = json!({"sections": count, "points": research.points, "notes": notes, "background": background, "faults": step.state.outline_faults});

    let mut form = Form::<Outline>::new(100 + TOKENS_PER_SECTION * count)
        .usable_if(|outline| outline.sections.iter().any(is_body));
    form.schema["properties"]["sections"]["minItems"] = count.into();
    form.schema["properties"]["sections"]["maxItems"] = count.into();
    let outline = step.answer(Role::Write, Prompt { name: "outline", values }, form).await?;

    step.state.draft = Some(Draft {
        intent: step.leg().intent,
        title: tidy::heading(&outline.title),
        sections: sections(outline.sections, count, words),
        ..Draft::default()
    });
    Ok(Signal::Ok)
}

/// The reference list comes from the stored sources, never from the model.
fn is_body(planned: &Planned) -> bool {
    !planned.heading.trim().is_empty() && !links::is_references_heading(&planned.heading)
}

/// If the model planned too few sections for the length, each is written in several parts.
fn sections(planned: Vec<Planned>, asked: u32, words: u32) -> Vec<Section> {
    let planned: Vec<_> =
        planned.into_iter().filter(is_body).take((asked * 2).min(MOST_SECTIONS) as usize).collect();
    let parts = words.div_ceil(LONGEST_SECTION_WORDS * planned.len() as u32) as usize;
    let expand = |mut planned: Planned| {
        planned.passages.truncate(12);
        let rest = Section {
            goal: text::one_line(&planned.goal, 300),
            passages: planned.passages,
            ..Section::default()
        };
        let first = Section { heading: tidy::heading(&planned.heading), ..rest.clone() };
        std::iter::once(first).chain(std::iter::repeat_n(rest, parts - 1))
    };
    planned.into_iter().flat_map(expand).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thin_outline_is_written_in_parts_and_has_no_reference_section() {
        let planned = ["## Why", "How", "References"].map(|heading| Planned {
            heading: heading.into(),
            goal: String::new(),
            passages: vec![],
        });
        let headings: Vec<_> =
            sections(planned.into(), 6, 2000).into_iter().map(|section| section.heading).collect();
        assert_eq!(headings, ["Why", "", "How", ""]);
    }
}
