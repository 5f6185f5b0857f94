//! The `draft` and `answer` nodes.

use inkloop_bus::{Step, calls::Prompt};
use inkloop_core::{Role, Signal, flow::Failure, text};
use inkloop_proto::{Draft, Section};
use serde_json::json;

use crate::{compose, outline::LONGEST_SECTION_WORDS};

/// Enough of the section before to carry on in the same voice.
const LEAD_IN_TOKENS: u32 = 120;

/// Writes one section a step, so that each is a checkpoint.
pub async fn next_section(step: &mut Step) -> Result<Signal, Failure> {
    let parts = step.leg().words.div_ceil(LONGEST_SECTION_WORDS);
    let draft = step.state.draft.clone().unwrap_or_else(|| unplanned(step, parts));
    write_next(step, draft, "draft").await
}

pub async fn answer(step: &mut Step) -> Result<Signal, Failure> {
    write_next(step, unplanned(step, 1), "answer").await
}

pub fn unplanned(step: &Step, parts: u32) -> Draft {
    Draft {
        intent: step.leg().intent,
        sections: vec![Section::default(); parts as usize],
        ..Draft::default()
    }
}

async fn write_next(
    step: &mut Step,
    mut draft: Draft,
    name: &'static str,
) -> Result<Signal, Failure> {
    if let Some(index) = draft.sections.iter().position(|section| section.blob.is_empty()) {
        let materials = step.store().materials(&step.state).await?;
        let (room, section) = (step.room(Role::Write), &draft.sections[index]);
        let before =
            index.checked_sub(1).map_or("", |before| materials.text(&draft.sections[before].blob));
        // An outline has already drawn on the background.
        let background = if draft.title.is_empty() {
            compose::background(&step.state, &materials, room / 3)
        } else {
            String::new()
        };
        let values = json!({
            "title": draft.title,
            "headings": draft.sections.iter().map(|section| &section.heading).filter(|heading| !heading.is_empty()).collect::<Vec<_>>(),
            "heading": section.heading,
            "goal": section.goal,
            "number": index + 1,
            "count": draft.sections.len(),
            "before": text::tail(before, LEAD_IN_TOKENS),
            "passages": compose::passages(&materials, &draft, index, room * 2 / 3),
            "background": background,
        });
        let words = next_budget(&draft, step.leg().words);
        compose::write_section(step, &mut draft, index, Prompt { name, values }, words).await?;
    }
    let finished = draft.written().count() == draft.sections.len();
    step.state.draft = Some(draft);
    Ok(if finished { Signal::Ok } else { Signal::More })
}

/// An even share of what is left, so that later sections make up for earlier ones, within reason.
fn next_budget(draft: &Draft, target: u32) -> u32 {
    let (total, count) = (compose::body_words(draft, target), draft.sections.len() as u32);
    let written: u32 = draft.written().map(|section| section.words).sum();
    let share = total.saturating_sub(written) / (count - draft.written().count() as u32);
    share.clamp(total / count / 2, total / count * 2).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_sections_make_up_for_earlier_ones() {
        let after = |words| {
            let first = Section { blob: "written".into(), words, ..Section::default() };
            next_budget(
                &Draft {
                    sections: vec![first, Section::default(), Section::default()],
                    ..Draft::default()
                },
                900,
            )
        };
        assert_eq!([after(300), after(100), after(500), after(5000)], [300, 400, 200, 150]);
    }
}
