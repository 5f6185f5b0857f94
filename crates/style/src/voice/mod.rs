//! A team's voice: learned from its articles, and held against a draft.

mod guide;
mod traits;

use std::collections::BTreeMap;

use inkloop_core::{brief, text};
use inkloop_proto::{Trait, Voice};

use crate::{Check, Feature, Piece};

/// The version of the traits' meanings. A voice with another is not scored against.
const FORMAT: u32 = 1;
pub const FEWEST_WORDS: usize = 40;
const EXEMPLARS: usize = 2;
const EXEMPLAR_TOKENS: u32 = 160;
/// One odd trait, in squared standard deviations, counts no more than this.
const FARTHEST: f64 = 16.0;
/// The mean squared deviation at which a text is half like the voice. Its own texts are near 1.
const HALF_ALIKE: f64 = 1.9;

/// From articles in one language, of which there is at least one.
pub fn learn(articles: &[Piece], channel: &str, lang: &str) -> Voice {
    let chinese = brief::counts_characters(lang);
    let readings: Vec<_> = articles.iter().map(|piece| traits::read(piece, chinese)).collect();
    let count = readings.len() as f64;
    let summary = |name: &String| {
        let all = || readings.iter().map(|reading| &reading[name]);
        let mean = all().map(|it| it.value).sum::<f64>() / count;
        let variance =
            all().map(|it| (it.value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        let noise = all().map(|it| it.noise).sum::<f64>() / count;
        // What articles differ by beyond chance, and the doubt that so few of them leave.
        (
            name.clone(),
            Trait { mean, variance: (variance - noise).max(0.0) + variance.max(noise) / count },
        )
    };
    let mut voice = Voice {
        format: FORMAT,
        channel: channel.to_owned(),
        lang: lang.to_owned(),
        articles: articles.len() as u32,
        traits: readings.iter().take(1).flat_map(|first| first.keys().map(summary)).collect(),
        guide: guide::write(articles, chinese),
        ..Voice::default()
    };
    let mut typical: Vec<_> = readings
        .into_iter()
        .map(|read| distance(&deviations(&voice, read)))
        .zip(articles)
        .collect();
    typical.sort_by(|a, b| a.0.total_cmp(&b.0));
    voice.exemplars =
        typical.iter().filter_map(|(_, piece)| opening(piece)).take(EXEMPLARS).collect();
    voice
}

fn opening(piece: &Piece) -> Option<String> {
    let paragraphs = piece.paragraphs().take(8).map(|block| text::prose(&block.markdown));
    let whole = inkloop_documents::without_instructions(&paragraphs.collect::<Vec<_>>().join("\n"));
    let opening = text::whole_sentences(text::head(&whole, EXEMPLAR_TOKENS)).trim();
    (!opening.is_empty()).then(|| opening.to_owned())
}

/// Each trait's name, deviation and weight.
fn deviations(
    voice: &Voice,
    readings: BTreeMap<String, traits::Reading>,
) -> Vec<(String, f64, f64)> {
    let deviation = |(name, reading): (String, traits::Reading)| {
        let usual = voice.traits.get(&name)?;
        Some((
            name,
            (reading.value - usual.mean) / (usual.variance + reading.noise).sqrt(),
            reading.weight,
        ))
    };
    readings.into_iter().filter_map(deviation).collect()
}

fn distance(all: &[(String, f64, f64)]) -> f64 {
    let weighted: f64 = all.iter().map(|(_, by, weight)| by.powi(2).min(FARTHEST) * weight).sum();
    weighted / all.iter().map(|(.., weight)| weight).sum::<f64>().max(1.0)
}

pub struct Likeness {
    /// From 0 to 100.
    pub score: f64,
    /// How to come closer, the largest difference first.
    pub advice: Vec<String>,
}

/// `None` if the text is too short to tell.
pub fn likeness(voice: &Voice, piece: &Piece) -> Option<Likeness> {
    if voice.format != FORMAT || piece.words() < FEWEST_WORDS {
        return None;
    }
    let mut far = deviations(voice, traits::read(piece, brief::counts_characters(&voice.lang)));
    let score = 100.0 / (1.0 + (distance(&far) / HALF_ALIKE).powi(3));
    far.retain(|(_, by, _)| by.abs() > 2.5);
    far.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    Some(Likeness {
        score,
        advice: far.iter().filter_map(|(name, by, _)| advice(name, *by > 0.0)).take(3).collect(),
    })
}

fn advice(name: &str, is_too_much: bool) -> Option<String> {
    let size = if is_too_much { "shorter" } else { "longer" };
    let what = match (name, Feature::all().find(|&feature| traits::name(feature) == name)) {
        (traits::SENTENCE, _) => format!("Write {size} sentences."),
        (traits::PARAGRAPH, _) => format!("Write {size} paragraphs."),
        (_, Some(_)) if is_too_much => format!("Do not {name} so much."),
        (_, feature) => Check::With(feature?).worded(false),
    };
    Some(format!("It is unlike the team's voice. {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chatty(thing: &str) -> Piece {
        Piece::read(&format!(
            "You'll love this {thing}! We tried it. It's great. Want one?\n\nWe think you will. Grab your \
             {thing} and go. Don't wait. You can thank us later!\n\nIt's small. It's light. We use ours daily. \
             You can too.\n\nSee you on the trail."
        ))
    }

    #[test]
    fn a_voice_is_described_and_tells_its_own_from_another() {
        let voice = learn(&["stove", "tent", "lamp", "mug"].map(chatty), "", "en");
        for line in ["Speak to the reader as you.", "Do not use emoji.", "“See you on the trail.”"]
        {
            assert!(voice.guide.contains(line), "{}", voice.guide);
        }
        assert_eq!(voice.exemplars.len(), 2);
        let stiff = Piece::read(
            "The committee, having considered the representations which were submitted by the relevant \
             authorities, determined that the apparatus in question (hereinafter the stove) satisfied the \
             requirements of the applicable regulation; consequently, the distribution of the apparatus was \
             authorised for a period of 24 months, subject to periodic inspection by the department.",
        );
        let (own, other) =
            (likeness(&voice, &chatty("map")).unwrap(), likeness(&voice, &stiff).unwrap());
        assert!(own.score > 90.0 && other.score < 30.0, "{} {}", own.score, other.score);
        assert!(own.advice.is_empty() && other.advice.concat().contains("shorter sentences"));
    }
}
