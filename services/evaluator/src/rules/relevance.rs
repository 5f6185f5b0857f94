//! The brief's subject and keywords: present, in proportion, and without what it rules out.

use std::collections::HashSet;

use inkloop_core::text;
use inkloop_documents::terms;
use inkloop_proto::Brief;

use super::Penalty;
use super::lexicon::{Lexicon, Tokens};
use super::prose::{Block, Prose, Sentence, size};
use super::subject::Subject;
use super::tally::{Hit, Rule, is_emoji, marked, ramp};
use super::wishes::Wishes;
use crate::finding;

const fn rule(points: f64, most: f64, advice: &'static str) -> Rule {
    Rule::new("relevance", points, most, advice)
}
const OFF_TOPIC: Rule = rule(0.0, 80.0, "Write about the subject of the brief, and name it.");
const STUFFED: Rule =
    rule(4.0, 50.0, "Repeat the keyword less; use it only where the sentence needs it.");
const RULED_OUT: Rule = rule(0.0, 25.0, "Leave out what the brief asks to avoid.");

const POINTS_FOR_A_KEYWORD: f64 = 25.0;
const POINTS_FOR_ALL_KEYWORDS: f64 = 60.0;
/// Mentions in 100 words. An encyclopedia names its subject up to about this often.
const MOST_MENTIONS_OF_A_WORD: f64 = 6.0;
const MOST_MENTIONS_OF_A_PHRASE: f64 = 4.0;
const MOST_SUBJECT_PHRASES: usize = 12;

pub fn check(
    prose: &Prose,
    title: &str,
    brief: &Brief,
    wishes: &Wishes,
    subject: &Subject,
) -> Vec<Penalty> {
    let mut penalties = missing_keywords(prose, title, &brief.keywords);
    // A story can be about something without ever naming it.
    let weight = if wishes.is_story { 0.4 } else { 1.0 };
    penalties.extend(OFF_TOPIC.flat(0, "", weight * subject.absence(prose)));
    penalties.extend(stuffing(prose, brief, wishes));
    for avoided in &brief.avoid {
        let mut hits = uses(prose, avoided);
        hits.dedup_by_key(|hit| hit.section);
        let share = 1.0 / hits.len() as f64;
        penalties
            .extend(hits.iter().filter_map(|hit| RULED_OUT.flat(hit.section, hit.quote, share)));
    }
    penalties
}

/// What is missing cannot be quoted, so here alone the advice holds the specifics.
fn missing_keywords(prose: &Prose, title: &str, keywords: &[String]) -> Vec<Penalty> {
    let title = Tokens::new(title);
    let points = POINTS_FOR_A_KEYWORD.min(POINTS_FOR_ALL_KEYWORDS / keywords.len() as f64);
    let is_missing = |keyword: &&String| {
        let phrase = Lexicon::literal(keyword);
        !phrase.is_in(&title)
            && !prose.sentences.iter().any(|sentence| phrase.is_in(&sentence.tokens))
    };
    let charge = |keyword: &String| {
        let advice = format!("Use the keyword \"{keyword}\".");
        (finding("relevance", nearest_section(prose, keyword), "", &advice), points)
    };
    keywords.iter().filter(is_missing).map(charge).collect()
}

/// Where the keyword would fit best: the first section that comes closest to using it.
fn nearest_section(prose: &Prose, keyword: &str) -> u32 {
    let wanted: HashSet<_> = terms(keyword).into_iter().collect();
    let shared =
        |sentence: &&Sentence| sentence.terms.iter().filter(|term| wanted.contains(*term)).count();
    prose.sentences.iter().rev().max_by_key(shared).map_or(1, |sentence| sentence.section)
}

fn mentions<'a>(prose: &'a Prose, phrase: &str) -> Vec<Hit<'a>> {
    let phrase = Lexicon::literal(phrase);
    let in_sentence = |Sentence { section, tokens, .. }: &'a Sentence| {
        let found = phrase.find(tokens).into_iter();
        found.map(|found| Hit {
            section: *section,
            quote: tokens.spelled(&found.tokens),
            weight: 1.0,
        })
    };
    prose.sentences.iter().flat_map(in_sentence).collect()
}

/// Only the worst phrase is charged, since a keyword and the subject often overlap.
fn stuffing(prose: &Prose, brief: &Brief, wishes: &Wishes) -> Vec<Penalty> {
    let parts = wishes
        .subject
        .split("  ")
        .flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != ' '));
    let parts =
        parts.map(str::trim).filter(|part| part.chars().count() > 1).take(MOST_SUBJECT_PHRASES);
    let charge = |phrase: &str| {
        let allowed =
            if size(phrase) < 2.0 { MOST_MENTIONS_OF_A_WORD } else { MOST_MENTIONS_OF_A_PHRASE };

        let mut penalties = STUFFED.allowing(allowed).charge(prose, mentions(prose, phrase));
        penalties.extend(STUFFED.charge(prose, crowded(prose, phrase)));
        penalties
    };
    let cost = |penalties: &Vec<Penalty>| penalties.iter().map(|(_, points)| points).sum::<f64>();
    let charged = brief.keywords.iter().map(String::as_str).chain(parts).map(charge);
    charged.max_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default()
}

/// Sentences that are little more than the phrase, over and over.
fn crowded<'a>(prose: &'a Prose, phrase: &str) -> impl Iterator<Item = Hit<'a>> {
    let (lexicon, phrase_size) = (Lexicon::literal(phrase), size(phrase));
    prose.statements().map(move |sentence| {
        let count = lexicon.find(&sentence.tokens).len() as f64;
        Hit::on(sentence, (count - 2.0) * ramp(count * phrase_size / sentence.size, 0.2, 0.3))
    })
}

/// A few things to avoid are kinds of writing; the rest are looked for as they stand.
fn uses<'a>(prose: &'a Prose, avoided: &str) -> Vec<Hit<'a>> {
    match text::fold(avoided).replace(' ', "").as_str() {
        "emoji" | "emojis" | "表情" | "表情符号" | "emoji表情" => marked(prose, is_emoji),
        "exclamations" | "exclamationmarks" | "exclamationpoints" | "感叹号" => {
            marked(prose, |c| c == '!')
        }
        "dashes" | "emdashes" | "破折号" => marked(prose, |c| c == '—'),
        "lists" | "bullets" | "bulletpoints" | "列表" | "分点" => {
            let items = prose.sentences.iter().filter(|sentence| sentence.block == Block::Item);
            items.map(|item| Hit::on(item, 1.0)).collect()
        }
        _ => mentions(prose, avoided),
    }
}
