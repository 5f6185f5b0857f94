//! Whether two lessons say the same, the opposite, or different things. Opposites embed as close
//! as paraphrases do, so the cosine only nominates. In doubt, lessons are unrelated: both are kept.

use std::collections::BTreeMap;

use super::{
    figures,
    lexicon::Sense,
    reading::{Reading, Stance},
};

/// Under this cosine, two lessons are never related. It is enough when the rules know every word.
pub const NOMINATED: f32 = 0.1;
/// The cosine needed when both name one subject, and only one has words that the other lacks.
const ONE_SIDED: f32 = 0.35;
/// When both name one subject, and each has such words.
const TWO_SIDED: f32 = 0.62;
/// When the rules recognise no common subject.
const UNAIDED: f32 = 0.65;
/// Opposite advice on one subject embeds this much further apart than the same advice.
/// Twice as much is allowed when the rules know the subject.
const OPPOSITION: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Same,
    Contradicts,
    Unrelated,
}

/// `cosine` is between the two lessons, on the built-in embedder's scale.
pub fn relate(a: &str, b: &str, cosine: f32) -> Relation {
    compare(&Reading::of(a), &Reading::of(b), cosine)
}

pub(super) fn compare(a: &Reading, b: &Reading, cosine: f32) -> Relation {
    if a.spelling == b.spelling {
        return Relation::Same;
    }
    if inkloop_style::Check::any_oppose(&a.checks, &b.checks) {
        return Relation::Contradicts;
    }
    let check_apart = !a.checks.is_empty()
        && !b.checks.is_empty()
        && a.checks.iter().all(|it| !b.checks.contains(it));
    if cosine < NOMINATED || check_apart || apply_apart(a, b) {
        return Relation::Unrelated;
    }
    let needed = needed_cosine(a, b);
    match by_stance(a, b) {
        Relation::Contradicts if share_subject(a, b) || is_swap(a, b) => {
            // "No emoji" contradicts any advice to use them, whatever else that says.
            let is_blanket = a.words.is_empty() || b.words.is_empty();
            when(is_blanket || cosine >= needed - 2.0 * OPPOSITION, Relation::Contradicts)
        }
        _ if is_substitution(a, b) => Relation::Unrelated,
        Relation::Contradicts => when(cosine >= needed - OPPOSITION, Relation::Contradicts),
        relation => when(cosine >= needed, relation),
    }
}

fn when(is_close: bool, relation: Relation) -> Relation {
    if is_close { relation } else { Relation::Unrelated }
}

/// "X, not Y" against "Y, not X".
fn is_swap(a: &Reading, b: &Reading) -> bool {
    let demotes = |a: &Reading, b: &Reading| {
        let mut stances = shared(&a.words, &b.words).chain(shared(&a.things, &b.things));
        stances.any(|pair| matches!(pair, (Stance::Against | Stance::Behind, Stance::For)))
    };
    demotes(a, b) && demotes(b, a)
}

fn share_subject(a: &Reading, b: &Reading) -> bool {
    shared(&a.things, &b.things).next().is_some()
        || shared(&a.poles, &b.poles).next().is_some()
        || (!a.figures.is_empty() && !b.figures.is_empty())
}

/// The less the rules can account for, the closer the embedder must find the two.
fn needed_cosine(a: &Reading, b: &Reading) -> f32 {
    let has_own = |a: &Reading, b: &Reading| {
        a.words.keys().any(|word| !b.words.contains_key(word))
            || a.poles.keys().any(|scale| !b.poles.contains_key(scale))
    };
    let covers = |a: &Reading, b: &Reading| b.outline.iter().all(|sense| a.outline.contains(sense));
    match (share_subject(a, b), has_own(a, b), has_own(b, a)) {
        _ if !a.outline.is_empty() && covers(a, b) && covers(b, a) => NOMINATED,
        (true, false, false) => NOMINATED,
        (true, true, true) => TWO_SIDED,
        (true, ..) => ONE_SIDED,
        (false, ..) => UNAIDED,
    }
}

/// Whether they are about different places, cases or treatments.
fn apply_apart(a: &Reading, b: &Reading) -> bool {
    let lacks_name = |a: &Reading, b: &Reading| a.names.iter().any(|n| !b.words.contains_key(n));
    let is_narrower =
        |a: &Reading, b: &Reading| a.conditions.iter().any(|c| !b.words.contains_key(c));
    let has_size = |r: &Reading| r.poles.contains_key("length") || !r.figures.is_empty();
    // To lead with one thing and not another is to put it first, wherever that is.
    let ranks = |r: &Reading| r.leaning.is_none() && r.things.len() > 1;
    let mut other_parts = a.parts.symmetric_difference(&b.parts);
    other_parts.any(|part| !(*part == "opening" && ranks(a) && ranks(b)))
        || (has_size(a) && has_size(b) && a.units != b.units)
        || (!a.things.is_empty() && !b.things.is_empty() && a.verbs != b.verbs)
        || lacks_name(a, b)
        || lacks_name(b, a)
        || (a.is_chinese == b.is_chinese && is_narrower(a, b) && is_narrower(b, a))
}

/// Whether one word stands in another's place, as in "the return policy" and "the shipping policy".
fn is_substitution(a: &Reading, b: &Reading) -> bool {
    let (one, other) = (&a.outline, &b.outline);
    let start = one.iter().zip(other).take_while(|(x, y)| x == y).count();
    let (one, other) = (&one[start..], &other[start..]);
    let end = one.iter().rev().zip(other.iter().rev()).take_while(|(x, y)| x == y).count();
    let is_new_term = |senses: &[Sense]| {
        let term = &senses[..senses.len() - end];
        (1..=if a.is_chinese { 4 } else { 2 }).contains(&term.len())
            && term.iter().all(|sense| matches!(sense, Sense::Word(_)))
    };
    let is_reordered = a.words.keys().eq(b.words.keys());
    a.is_chinese == b.is_chinese && !is_reordered && is_new_term(one) && is_new_term(other)
}

fn shared<'a, K: Ord, V: Copy>(
    a: &'a BTreeMap<K, V>,
    b: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (V, V)> + 'a {
    a.iter().filter_map(|(key, one)| Some((*one, *b.get(key)?)))
}

fn by_stance(a: &Reading, b: &Reading) -> Relation {
    use Stance::{Against, For};

    let covers =
        |a: &Reading, b: &Reading| b.things.keys().all(|thing| a.things.contains_key(thing));
    let same_things = covers(a, b) && covers(b, a);
    let comparable =
        same_things || (a.is_compound && covers(a, b)) || (b.is_compound && covers(b, a));
    if !comparable {
        return Relation::Unrelated;
    }

    let things: Vec<_> = shared(&a.things, &b.things).collect();
    let stances: Vec<_> = shared(&a.words, &b.words).chain(things.iter().copied()).collect();
    let is_opposed = |pair: &(Stance, Stance)| matches!(pair, (For, Against) | (Against, For));
    let poles: Vec<_> = shared(&a.poles, &b.poles).collect();
    if is_swap(a, b) || things.iter().any(is_opposed) || poles.iter().any(|(a, b)| a != b) {
        return Relation::Contradicts;
    }
    let each_has_own_scale = poles.len() < a.poles.len().min(b.poles.len());
    if !same_things || each_has_own_scale {
        return Relation::Unrelated;
    }
    if things.is_empty() && poles.is_empty() && (a.figures.is_empty() || b.figures.is_empty()) {
        // Only unknown words are left to go by.
        match (a.leaning, b.leaning) {
            _ if a.poles.keys().chain(b.poles.keys()).any(|scale| *scale != "length") => {
                return Relation::Unrelated;
            }
            (Some(a), Some(b)) if a != b => return Relation::Contradicts,
            (Some(_), Some(_)) => {}
            _ if stances.iter().any(is_opposed) => return Relation::Contradicts,
            // Which side of "X, not Y" is which cannot be told without a word in common.
            _ if stances.is_empty() => return Relation::Unrelated,
            _ => {}
        }
    }
    figures::compare(&a.figures, &b.figures)
}
