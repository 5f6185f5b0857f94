//! Sentences and phrases that come again.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use inkloop_core::text;

use super::Penalty;
use super::lexicon::Tokens;
use super::prose::{Prose, Sentence};
use super::tally::{Hit, Rule, ramp};
use super::wishes::Wishes;

const fn rule(points: f64, most: f64, advice: &'static str) -> Rule {
    Rule::new("structure", points, most, advice)
}
const REPEAT: Rule = rule(14.0, 70.0, "Say each thing once; cut what repeats an earlier sentence.");
const REFRAIN: Rule = rule(3.0, 25.0, "Do not use the same phrase again and again.").allowing(0.3);

const SHORTEST_REPEAT: f64 = 5.0;
const FEWEST_SHARED_PAIRS: usize = 4;
const PHRASE_WORDS: usize = 5;
const PHRASE_CHARACTERS: usize = 9;
/// A phrase is a refrain when it comes three times within this many words or characters.
const REFRAIN_REACH: usize = 600;

pub fn check(prose: &Prose, wishes: &Wishes) -> Vec<Penalty> {
    let sentences: Vec<_> = prose.statements().collect();
    let likeness = likeness(&sentences);
    let judged = || sentences.iter().copied().zip(likeness.iter().copied());
    let repeats = judged().map(|(sentence, likeness)| Hit::on(sentence, likeness));
    let fresh = judged().filter(|(_, likeness)| *likeness == 0.0).map(|(sentence, _)| sentence);
    [REPEAT.charge(prose, repeats), REFRAIN.charge(prose, refrains(fresh, wishes))].concat()
}

/// For each sentence, from 0 to 1, how nearly it repeats an earlier one. Each pair of neighbouring
/// terms votes for the last sentence that had it, so that no two sentences are ever compared.
fn likeness(sentences: &[&Sentence]) -> Vec<f64> {
    let mut said = HashSet::default();
    let mut last_with = HashMap::default();
    let mut found = Vec::new();
    for (number, sentence) in sentences.iter().enumerate() {
        let pairs: HashSet<_> = sentence.terms.windows(2).collect();
        let mut votes = BTreeMap::<usize, usize>::new();
        let mut has_new_figure = false;
        for &pair in &pairs {
            match last_with.insert(pair, number) {
                Some(earlier) => *votes.entry(earlier).or_default() += 1,
                None => {
                    has_new_figure |=
                        pair.iter().any(|term| term.starts_with(|c: char| c.is_ascii_digit()))
                }
            }
        }
        let shared = votes.into_values().max().unwrap_or(0);
        let is_exact = !said.insert(sentence.tokens.words().collect::<Vec<_>>());
        found.push(match () {
            _ if sentence.size < SHORTEST_REPEAT => 0.0,
            _ if is_exact => 1.0,
            // The same wording around another figure is how results are reported.
            _ if has_new_figure || shared < FEWEST_SHARED_PAIRS => 0.0,
            _ => ramp(shared as f64 / pairs.len() as f64, 0.5, 0.9),
        });
    }
    found
}

/// At most one for each sentence. A phrase from the brief, such as a long name, may come often.
fn refrains<'a>(sentences: impl Iterator<Item = &'a Sentence>, wishes: &Wishes) -> Vec<Hit<'a>> {
    let folded =
        |tokens: &'a Tokens| Vec::from_iter(tokens.list.iter().map(|token| token.folded.as_str()));
    let sentences: Vec<_> =
        sentences.map(|sentence| (sentence, folded(&sentence.tokens))).collect();
    let given: Vec<_> = wishes.given.list.iter().map(|token| token.folded.as_str()).collect();
    let given: HashSet<_> =
        given.windows(PHRASE_WORDS).chain(given.windows(PHRASE_CHARACTERS)).collect();
    let mut places = HashMap::<&[&str], [Option<usize>; 2]>::default();
    let (mut hits, mut offset) = (Vec::new(), 0);
    for (Sentence { section, tokens, .. }, folded) in &sentences {
        let mut first = None;
        for (at, word) in folded.iter().enumerate() {
            let length =
                if word.starts_with(text::is_ideograph) { PHRASE_CHARACTERS } else { PHRASE_WORDS };
            let is_wording = |phrase: &&[&str]| {
                phrase.iter().all(|word| word.starts_with(char::is_alphabetic))
                    && !given.contains(phrase)
            };
            let Some(phrase) = folded.get(at..at + length).filter(is_wording) else { continue };
            let place = places.entry(phrase).or_default();
            if place[0].is_some_and(|before_last| offset + at - before_last <= REFRAIN_REACH) {
                first.get_or_insert(at..at + length);
            }
            *place = [place[1], Some(offset + at)];
        }
        hits.extend(first.map(|phrase| Hit {
            section: *section,
            quote: tokens.spelled(&phrase),
            weight: 1.0,
        }));
        offset += folded.len();
    }
    hits
}
