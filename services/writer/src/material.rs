//! What a prompt is shown of a job, each part within its share of the room.

use inkloop_bus::calls::passages_within;
use inkloop_core::{
    article::{Materials, marks},
    text,
};
use inkloop_documents::KeywordIndex;
use inkloop_proto::{Draft, JobState};
use serde_json::Value;

const PASSAGES_PER_SECTION: usize = 8;
const GIST_TOKENS: u32 = 40;
const HEADINGS_EACH_WAY: usize = 3;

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

/// The rolling summary: how each earlier section opens, the nearest first to be kept. It is drawn
/// from stored text alone, so a job resumed later sees the same.
pub fn summary(materials: &Materials, draft: &Draft, index: usize, mut room: u32) -> String {
    let gist = |section: &inkloop_proto::Section| {
        let plain = text::plain(text::head(materials.text(&section.blob), GIST_TOKENS * 2));
        let first = text::sentences(&plain).first().map_or("", |range| &plain[range.clone()]);
        format!(
            "- {}",
            text::head(
                format!("{}: {first}", section.heading).trim_start_matches([':', ' ']),
                GIST_TOKENS
            )
        )
    };
    let fits = |line: &String| {
        room.checked_sub(text::estimate_tokens(line)).map(|rest| room = rest).is_some()
    };
    let mut lines: Vec<_> =
        draft.sections[..index].iter().rev().map(gist).take_while(fits).collect();
    lines.reverse();
    lines.join("\n")
}

pub fn headings_around(draft: &Draft, index: usize) -> Vec<&str> {
    let near = draft
        .sections
        .iter()
        .take(index + HEADINGS_EACH_WAY + 1)
        .skip(index.saturating_sub(HEADINGS_EACH_WAY));
    near.map(|section| section.heading.as_str()).filter(|heading| !heading.is_empty()).collect()
}
