//! Whether sentences on the same point stand together.
//!
//! In ordered prose, two sentences that share a rare term are neighbours far more often than two
//! taken at random. In jumbled prose they are not. Prose that repeats few terms gives no evidence
//! either way, and is left alone.

use std::collections::{BTreeMap, BTreeSet};

use super::Penalty;
use super::prose::{Block, Prose, Sentence, total_size};
use super::tally::{Hit, Rule, ramp};

const SCATTERED: Rule = Rule::new(
    "structure",
    8.0,
    25.0,
    "Put sentences on the same point together, so that each follows from the one before.",
);

/// Sentences judged together. It bounds the work, and a point may fairly return after this long.
const STRETCH: usize = 40;
const FEWEST_SENTENCES: usize = 8;
const FEWEST_PARAGRAPHS: usize = 3;
/// Nearness runs from 0, as by chance, to 1, where every shared term is between neighbours.
const ORDERED: f64 = 0.2;
const JUMBLED: f64 = -0.05;

pub fn check(prose: &Prose) -> Vec<Penalty> {
    let mut hits = Vec::new();
    for section in prose.sections() {
        let passage: Vec<_> =
            section.iter().filter(|sentence| sentence.block == Block::Paragraph).collect();
        if passage.len() >= FEWEST_SENTENCES {
            let even = passage.len().div_ceil(passage.len().div_ceil(STRETCH));
            hits.extend(passage.chunks(even).filter_map(scatter));
        }
    }
    SCATTERED.charge(prose, hits)
}

/// Quotes the sentence that is most strongly tied to distant ones.
fn scatter<'a>(stretch: &[&'a Sentence]) -> Option<Hit<'a>> {
    let nearness = |a: usize, b: usize| match stretch[a].paragraph == stretch[b].paragraph {
        true => 1.0,
        false => ramp(a.abs_diff(b) as f64, 4.0, 0.0),
    };
    let count = stretch.len();
    let pairs = (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
    let chance = pairs.map(|(a, b)| nearness(a, b)).sum::<f64>() / (count * (count - 1) / 2) as f64;

    let ties = ties(stretch);
    let evidence: f64 = ties.values().sum();
    let mut strain = vec![0.0; count];
    let mut near = 0.0;
    for (&(a, b), strength) in &ties {
        near += strength * nearness(a, b);
        for end in [a, b] {
            strain[end] += strength * (chance - nearness(a, b));
        }
    }
    let stray =
        (0..count).max_by(|&a, &b| strain[a].total_cmp(&strain[b])).filter(|_| evidence > 0.0)?;
    // Among very short or very few paragraphs, ordered prose measures much as jumbled prose does.
    let paragraphs = stretch.chunk_by(|a, b| a.paragraph == b.paragraph).count();
    let certainty = ramp(evidence, 8.0, 16.0) * ramp(count as f64 / paragraphs as f64, 2.4, 3.2);
    if paragraphs < FEWEST_PARAGRAPHS {
        return None;
    }
    let gain = (near / evidence - chance) / (1.0 - chance);
    let size = total_size(stretch.iter().copied());
    Some(Hit::on(stretch[stray], ramp(gain, ORDERED, JUMBLED) * certainty * size / 100.0))
}

/// How strongly each two sentences are tied by shared terms. The rarer the term, the more it ties.
fn ties(stretch: &[&Sentence]) -> BTreeMap<(usize, usize), f64> {
    let mut holders = BTreeMap::<&str, BTreeSet<usize>>::new();
    for (number, sentence) in stretch.iter().enumerate() {
        for term in sentence.terms.iter().filter(|term| term.chars().nth(1).is_some()) {
            holders.entry(term).or_default().insert(number);
        }
    }
    let mut ties = BTreeMap::new();
    for holders in holders.values().filter(|holders| holders.len() <= stretch.len() / 3) {
        let strength = 1.0 / (holders.len() * (holders.len() - 1) / 2).max(1) as f64;
        for &a in holders {
            for &b in holders.range(..a) {
                *ties.entry((a, b)).or_default() += strength;
            }
        }
    }
    ties
}
