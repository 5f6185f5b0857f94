//! What drafting and rewriting share: choosing a section's material, and getting its whole text.

use inkloop_bus::{
    Step,
    calls::{Prompt, passages_within},
};
use inkloop_core::{
    Role,
    article::{Materials, marks},
    flow::{Cause, Failure},
    text,
};
use inkloop_documents::KeywordIndex;
use inkloop_proto::{Draft, JobState, Section};
use serde_json::{Value, json};

use crate::tidy;

const CONTINUATIONS: u32 = 2;
const PASSAGES_PER_SECTION: usize = 8;
/// A reply many times longer than asked for has run away.
const RUNAWAY_FACTOR: u32 = 4;

/// What earlier intents wrote.
pub fn background(state: &JobState, materials: &Materials, room: u32) -> String {
    let texts: Vec<_> = state.earlier.iter().map(|draft| materials.markdown(draft)).collect();
    text::abridge(&texts.join("\n\n"), room)
}

/// A section's own passages: those that it cites or was given, then the nearest by keyword.
/// A piece of one section gets them all, in the order in which they were gathered.
pub fn passages(materials: &Materials, draft: &Draft, index: usize, room: u32) -> Vec<Value> {
    let (section, all) = (&draft.sections[index], &materials.evidence.passages);
    let cited =
        marks::claims(materials.text(&section.blob)).into_iter().flat_map(|claim| claim.cites);
    let own: Vec<_> = cited.chain(section.passages.iter().copied()).collect();
    let mut others: Vec<u32> = (1..=all.len() as u32).collect();
    if draft.sections.len() > 1 {
        // With no keyword in common, as across languages, each section starts at its own share.
        others.rotate_left(all.len() * index / draft.sections.len());
        let scores = KeywordIndex::new(all.iter().map(|passage| &*passage.text))
            .scores(&format!("{} {}", section.heading, section.goal));
        others.sort_by(|&a, &b| scores[b as usize - 1].total_cmp(&scores[a as usize - 1]));
        others.retain(|number| !own.contains(number));
        others.truncate(PASSAGES_PER_SECTION.saturating_sub(section.passages.len()));
    }
    passages_within(materials, own.into_iter().chain(others), room)
}

/// Writes one section of the draft, continuing a reply that breaks off.
pub async fn write_section(
    step: &mut Step,
    draft: &mut Draft,
    index: usize,
    prompt: Prompt,
    words: u32,
) -> Result<(), Failure> {
    let passages = prompt.values["passages"].clone();
    let reply = step.prose(prompt, words).await?;
    let (mut written, mut truncated) = (reply.text, reply.truncated);
    for _ in 0..CONTINUATIONS {
        if !truncated {
            break;
        }
        written.truncate(text::whole_sentences(&written).len());
        let missing = words.saturating_sub(text::count_words(&written));
        if missing < words / 10 + 1 {
            truncated = false;
            break;
        }
        let values =
            json!({"passages": passages, "text": text::tail(&written, step.room(Role::Write) / 4)});
        let more = match step.prose(Prompt { name: "continue", values }, missing).await {
            Err(failure) if failure.cause == Cause::Budget => break,
            more => more?,
        };
        written = format!("{written}\n\n{}", more.text);
        truncated = more.truncated;
    }
    let bounded = text::head(&written, (words + 100) * RUNAWAY_FACTOR * 2);
    let whole = if truncated || bounded.len() < written.len() {
        text::whole_sentences(bounded)
    } else {
        bounded
    };

    let (title, body) = tidy::section(whole, &draft.title, &draft.sections[index].heading);
    if let Some(title) = title.filter(|_| index == 0 && draft.title.is_empty()) {
        draft.title = title;
    }
    store(step, &mut draft.sections[index], &body, truncated).await
}

pub async fn store(
    step: &Step,
    section: &mut Section,
    body: &str,
    truncated: bool,
) -> Result<(), Failure> {
    section.blob = step.put_blob(body.as_bytes()).await?;
    section.words = text::count_words(body);
    section.truncated = truncated;
    Ok(())
}

/// The words left for the sections' bodies once the title and headings are counted.
pub fn body_words(draft: &Draft, target: u32) -> u32 {
    let headings = draft.sections.iter().map(|section| &section.heading).chain([&draft.title]);
    target.saturating_sub(headings.map(|heading| text::count_words(heading)).sum()).max(target / 2)
}
