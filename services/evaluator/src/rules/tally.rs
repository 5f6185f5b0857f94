//! Turns what a rule saw into findings and points.

use std::collections::HashSet;

use super::Penalty;
use super::lexicon::{Lexicon, Tokens};
use super::prose::{Prose, Sentence};
use crate::finding;

/// Points are stated for a text of this many words, so that they follow rates and not counts.
const STANDARD_SIZE: f64 = 300.0;
/// A shorter text counts as this long: one slip does not ruin a caption.
const SMALLEST_SIZE: f64 = 150.0;
const QUOTES_PER_SECTION: usize = 3;

#[derive(Clone, Copy)]
pub struct Rule {
    pub dimension: &'static str,
    pub advice: &'static str,
    /// For each hit in a text of the standard size.
    pub points: f64,
    /// The cost nears this and never reaches it, so that fewer hits always score better.
    pub most: f64,
    /// Hits that cost nothing, in each 100 words of a section.
    pub allowed: f64,
}

pub struct Hit<'a> {
    pub section: u32,
    pub quote: &'a str,
    pub weight: f64,
}

impl<'a> Hit<'a> {
    pub fn on(sentence: &'a Sentence, weight: f64) -> Self {
        Self { section: sentence.section, quote: sentence.quote(), weight }
    }
}

impl Rule {
    /// The hits come in the order of their sections.
    pub fn charge<'a>(
        &self,
        prose: &Prose,
        hits: impl IntoIterator<Item = Hit<'a>>,
    ) -> Vec<Penalty> {
        let mut hits: Vec<_> = hits.into_iter().filter(|hit| hit.weight > 0.0).collect();
        let mut penalties = Vec::new();
        for hits in hits.chunk_by_mut(|a, b| a.section == b.section) {
            let section = hits[0].section;
            let free = self.allowed * prose.section_size(section).max(SMALLEST_SIZE) / 100.0;
            let excess = hits.iter().map(|hit| hit.weight).sum::<f64>() - free;
            if excess <= 0.0 {
                continue;
            }
            hits.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            let mut seen = HashSet::new();
            let distinct = hits.iter().filter(|hit| seen.insert(hit.quote.to_lowercase()));
            let shown: Vec<_> = distinct.take(QUOTES_PER_SECTION).collect();
            let share = excess / shown.len() as f64;
            penalties.extend(
                shown
                    .iter()
                    .map(|hit| (finding(self.dimension, section, hit.quote, self.advice), share)),
            );
        }
        let excess: f64 = penalties.iter().map(|(_, share)| share).sum();
        let uncapped = excess * self.points * STANDARD_SIZE / prose.size.max(SMALLEST_SIZE);
        let cost = self.most * uncapped / self.most.hypot(uncapped);
        penalties.into_iter().map(|(finding, share)| (finding, cost * share / excess)).collect()
    }

    /// For a fault that is as bad in a long text as in a short one. `severity` is from 0 to 1.
    pub fn flat(&self, section: u32, quote: &str, severity: f64) -> Option<Penalty> {
        let points = self.most * severity.min(1.0);
        (points > 0.0).then(|| (finding(self.dimension, section, quote, self.advice), points))
    }

    pub const fn new(
        dimension: &'static str,
        points: f64,
        most: f64,
        advice: &'static str,
    ) -> Self {
        Self { dimension, advice, points, most, allowed: 0.0 }
    }

    pub const fn allowing(self, allowed: f64) -> Self {
        Self { allowed, ..self }
    }
}

/// The listed phrases in the author's own words, but for those that the brief itself uses.
pub fn listed<'a>(prose: &'a Prose, lexicon: &Lexicon, brief: &Tokens) -> Vec<Hit<'a>> {
    let given: HashSet<_> = lexicon.find(brief).iter().map(|found| found.phrase).collect();
    let mut hits = Vec::new();
    for Sentence { section, tokens, .. } in prose.own_words() {
        let own = lexicon.find(tokens).into_iter().filter(|found| {
            !given.contains(&found.phrase) && !tokens.list[found.tokens.start].is_quoted
        });
        hits.extend(own.map(|found| Hit {
            section: *section,
            quote: tokens.spelled(&found.tokens),
            weight: 1.0,
        }));
    }
    hits
}

/// The sentences that hold such a mark outside quotations, weighed by how many.
pub fn marked(prose: &Prose, is_mark: impl Fn(char) -> bool) -> Vec<Hit<'_>> {
    let count = |sentence: &Sentence| {
        let own = sentence.tokens.list.iter().filter(|token| !token.is_quoted);
        own.filter(|token| token.folded.starts_with(&is_mark)).count() as f64
    };
    let hits = prose.own_words().map(|sentence| Hit::on(sentence, count(sentence)));
    hits.filter(|hit| hit.weight > 0.0).collect()
}

/// 0 at `fine`, 1 at `worst` and beyond, whichever is the larger.
pub fn ramp(value: f64, fine: f64, worst: f64) -> f64 {
    ((value - fine) / (worst - fine)).clamp(0.0, 1.0)
}

pub fn is_emoji(c: char) -> bool {
    matches!(c, '\u{1F300}'..='\u{1FAFF}' | '\u{2600}'..='\u{2712}' | '\u{2728}'..='\u{2764}' | '\u{2B50}')
}
