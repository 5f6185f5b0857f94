//! Where a draft names the subject of its brief.

use std::collections::{BTreeMap, HashSet};

use inkloop_core::{brief::primary_language, text};
use inkloop_documents::terms;
use inkloop_proto::Brief;

use super::prose::{Prose, Sentence};
use super::tally::ramp;
use super::wishes::Wishes;

/// Stems that start alike are one family: geology, geologist, geological.
const FAMILY_LETTERS: usize = 6;
/// A brief says much that a good draft does not repeat; this share of its terms is enough.
const ENOUGH_COVERAGE: f64 = 0.34;
/// So is this number, however long the brief.
const ENOUGH_TERMS: f64 = 8.0;
/// A subject that comes up less often than once in this many words is only mentioned in passing.
const WORDS_PER_MENTION: f64 = 300.0;
/// The same where only part of it is named: "system" does not make a text about the immune system.
const WORDS_PER_PARTIAL_MENTION: f64 = 100.0;

#[derive(Default)]
pub struct Subject {
    terms: HashSet<String>,
    /// How many are in the draft's script. The others count if they appear, but may be translated.
    expected: usize,
}

impl Subject {
    /// Nothing is expected unless the brief and the draft are both Chinese or both English.
    pub fn of(brief: &Brief, wishes: &Wishes, prose: &Prose) -> Self {
        let in_chinese =
            is_chinese(prose.sentences.iter().flat_map(|sentence| sentence.tokens.words()));
        let is_known = matches!(primary_language(&brief.lang), "" | "en" | "zh");
        if !is_known || in_chinese != is_chinese(text::words(&brief.text)) {
            return Self::default();
        }
        let terms = terms(&wishes.subject);
        let worded = terms.iter().filter(|term| term.contains(char::is_alphabetic));
        let terms: HashSet<_> = worded.map(|term| family(term).to_owned()).collect();
        let expected =
            terms.iter().filter(|term| term.starts_with(text::is_ideograph) == in_chinese).count();
        Self { terms, expected }
    }

    /// How many sentences come before the subject. The draft's commonest term counts as its own
    /// name for it, as "plague" is for the Black Death. 0 if it never comes: see `absence`.
    pub fn arrival(&self, prose: &Prose) -> usize {
        let names = |sentence: &Sentence| self.named(sentence).next().is_some();
        let named = prose.sentences.iter().position(names).unwrap_or(0);
        let mut counts = BTreeMap::<&String, usize>::new();
        for term in prose.sentences.iter().flat_map(|sentence| &sentence.terms) {
            *counts.entry(term).or_default() += usize::from(term.chars().nth(1).is_some());
        }
        let Some((commonest, _)) = counts.into_iter().max_by_key(|(_, count)| *count) else {
            return 0;
        };
        prose.sentences[..named]
            .iter()
            .position(|sentence| sentence.terms.contains(commonest))
            .unwrap_or(named)
    }

    /// From 0, where the draft is plainly on the subject, to 1, where it never names it.
    pub fn absence(&self, prose: &Prose) -> f64 {
        if self.expected == 0 || prose.sentences.is_empty() {
            return 0.0;
        }
        let named: Vec<_> =
            prose.sentences.iter().flat_map(|sentence| self.named(sentence)).collect();
        let covered = named.iter().collect::<HashSet<_>>().len() as f64;
        let enough = (self.expected as f64 * ENOUGH_COVERAGE).min(ENOUGH_TERMS);
        let gap = if covered < self.expected as f64 {
            WORDS_PER_PARTIAL_MENTION
        } else {
            WORDS_PER_MENTION
        };
        let rarity = ramp(named.len() as f64 * gap / prose.size, 1.0, 0.0);
        ramp(covered, enough, 0.0).max(rarity / 2.0)
    }

    /// A subject of one character, such as 茶, is found inside longer words too.
    fn named<'a>(&'a self, sentence: &'a Sentence) -> impl Iterator<Item = &'a str> {
        let characters =
            sentence.tokens.words().filter(|word| word.starts_with(text::is_ideograph));
        let families = sentence.terms.iter().map(|term| family(term));
        let longer = families.filter(|term| term.chars().nth(1).is_some());
        longer.chain(characters).filter(|term| self.terms.contains(*term))
    }
}

fn family(term: &str) -> &str {
    &term[..term.char_indices().nth(FAMILY_LETTERS).map_or(term.len(), |(at, _)| at)]
}

fn is_chinese<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    words.map(|word| if word.starts_with(text::is_ideograph) { 1_i64 } else { -1 }).sum::<i64>() > 0
}
