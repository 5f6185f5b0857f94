//! The `rewrite` node for an editor's instruction. What it does not name stays as it is.

use std::{collections::BTreeMap, ops::Range};

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Role, Signal, article::Materials, flow::Failure, text};
use inkloop_proto::{Draft, Revision};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    compose::{self, Place, Written},
    length::Aim,
    material,
    target::{self, Part},
    tidy,
};

#[derive(Deserialize, JsonSchema)]
struct Chosen {
    #[schemars(length(min = 1, max = 60), inner(range(min = 1, max = 60)))]
    sections: Vec<u32>,
}

pub async fn revise(step: &mut Step, revision: &Revision) -> Result<Signal, Failure> {
    let mut draft = step.state.draft().clone();
    let mut materials = step.store().materials(&step.state).await?;
    let instruction = &*revision.instruction;
    let mut parts = match revision.section.checked_sub(1) {
        Some(number) => vec![Part::Chapter(number as usize)],
        None => target::parts(instruction, &draft),
    };
    if parts.is_empty() {
        parts = choose(step, &draft, &materials, instruction).await?;
    }
    if parts.contains(&Part::Title) {
        let values = json!({"text": draft.title, "instruction": instruction, "opening": text::head(&materials.markdown(&draft), 200)});
        let reply = step.prose_up_to(Prompt { name: "retitle", values }, 30).await?;
        draft.title = tidy::heading(reply.text.lines().last().unwrap_or_default());
    }

    let stretches = stretches(&parts, &draft, &materials);
    let words_in = |materials: &Materials, draft: &Draft, index: usize, bytes: &Range<usize>| {
        text::count_words(&materials.text(&draft.sections[index].blob)[bytes.clone()])
    };
    let before: u32 =
        stretches.iter().map(|(&index, bytes)| words_in(&materials, &draft, index, bytes)).sum();
    let after = target::resized(instruction, before).filter(|_| before > 0);
    if let Some((after, brief)) = after.zip(step.state.brief.as_mut()) {
        // The editor has changed the length that the gate holds the text to.
        let whole = text::count_words(&materials.markdown(&draft)).saturating_sub(before) + after;
        (brief.words, brief.min_words, brief.max_words) = (Some(whole), None, None);
    }
    for (index, bytes) in stretches {
        let (room, own) = (step.room(Role::Write), words_in(&materials, &draft, index, &bytes));
        let old = materials.text(&draft.sections[index].blob).to_owned();
        let values = json!({
            "heading": draft.sections[index].heading,
            "text": &old[bytes.clone()],
            "instruction": instruction,
            "passages": material::passages(&materials, &draft, index, room / 2),
        });
        let aim = after.map_or(Aim::about(own), |after| {
            let words = own * after / before;
            Aim { slack: words / 7, ..Aim::about(words) }
        });
        let new = compose::write(
            step,
            Prompt { name: "revise", values },
            &Place::of(&draft, index, &materials),
            aim,
        )
        .await?;
        let body = format!("{}{}{}", &old[..bytes.start], new.body, &old[bytes.end..]);
        Written { title: None, body, ..new }.put(step, &mut draft, index, &mut materials).await?;
    }
    step.state.draft = Some(draft);
    Ok(Signal::Ok)
}

/// The bytes to rewrite in each section. In a piece of one section, an end is one paragraph.
fn stretches(
    parts: &[Part],
    draft: &Draft,
    materials: &Materials,
) -> BTreeMap<usize, Range<usize>> {
    let (chapters, text) =
        (draft.chapters(), |index: usize| materials.text(&draft.sections[index].blob));
    let last = draft.sections.len().saturating_sub(1);
    if last == 0 && !text(0).contains("```") {
        let only = text(0);
        match parts {
            [Part::Opening] => return [(0, 0..only.find("\n\n").unwrap_or(only.len()))].into(),
            [Part::Ending] => {
                return [(0, only.rfind("\n\n").map_or(0, |at| at + 2)..only.len())].into();
            }
            _ => {}
        }
    }
    let sections = parts.iter().flat_map(|&part| match part {
        Part::Title => 0..0,
        Part::Opening => 0..1,
        Part::Ending => last..last + 1,
        Part::Chapter(number) => chapters.get(number).cloned().unwrap_or_default(),
    });
    sections.map(|index| (index, 0..text(index).len())).collect()
}

async fn choose(
    step: &mut Step,
    draft: &Draft,
    materials: &Materials,
    instruction: &str,
) -> Result<Vec<Part>, Failure> {
    let chapters = draft.chapters();
    let count = chapters.len() as u32;
    if count == 1 {
        return Ok(vec![Part::Chapter(0)]);
    }
    let share = step.room(Role::Write) / count;
    let shown = chapters.iter().map(|parts| {
        let section = &draft.sections[parts.start];
        text::one_line(
            text::head(&format!("{}: {}", section.heading, materials.text(&section.blob)), share),
            usize::MAX,
        )
    });
    let values = json!({"sections": shown.collect::<Vec<_>>(), "instruction": instruction});
    let exists = move |number: &u32| (1..=count).contains(number);
    let mut form = Form::<Chosen>::new(40 + 6 * count)
        .usable_if(move |chosen| chosen.sections.iter().any(exists));
    form.schema["properties"]["sections"]["maxItems"] = count.into();
    form.schema["properties"]["sections"]["items"]["maximum"] = count.into();
    let chosen = step.answer(Role::Write, Prompt { name: "target", values }, form).await?;
    Ok(chosen
        .sections
        .into_iter()
        .filter(exists)
        .map(|number| Part::Chapter(number as usize - 1))
        .collect())
}
