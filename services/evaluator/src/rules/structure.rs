//! Paragraphing, the opening, and padding.

use std::sync::LazyLock;

use inkloop_core::text;

use super::Penalty;
use super::lexicon::{COMMON, FILLER, Lexicon, VAGUE};
use super::prose::{Block, Prose, Sentence, size, total_size};
use super::subject::Subject;
use super::tally::{Hit, Rule, listed, ramp};
use super::wishes::Wishes;

const fn rule(points: f64, most: f64, advice: &'static str) -> Rule {
    Rule::new("structure", points, most, advice)
}
const WALL: Rule = rule(12.0, 30.0, "Break long paragraphs up, with one idea in each.");
const SCRAPS: Rule = rule(0.6, 12.0, "Join one-sentence paragraphs that belong together.");
const SLOW_START: Rule = rule(0.0, 15.0, "Come to the subject in the first few sentences.");
const NO_START: Rule = rule(0.0, 6.0, "Open with a sentence that does not lean on an earlier one.");
const THROAT_CLEARING: Rule =
    rule(5.0, 30.0, "Cut filler phrases and state the point.").allowing(0.15);
const EMPTY: Rule =
    rule(7.0, 45.0, "Cut sentences that say nothing specific, or give each a fact.").allowing(0.2);

const LONG_PARAGRAPH: f64 = 250.0;
const LONGEST_RUN_OF_SCRAPS: usize = 8;
/// Shorter sentences are there for rhythm.
const SHORTEST_EMPTY_SENTENCE: f64 = 7.0;

static BACK_REFERENCES: LazyLock<Lexicon> = LazyLock::new(|| {
    Lexicon::new(
        "however; therefore; moreover; furthermore; also; thus; consequently; nevertheless; in addition
        in contrast; as a result; for example; for instance; finally; 然而; 但是; 因此; 所以; 此外; 另外; 而且; 例如; 其次",
    )
});

pub fn check(prose: &Prose, wishes: &Wishes, subject: &Subject) -> Vec<Penalty> {
    let paragraphs: Vec<_> = prose.paragraphs().collect();
    let walls = paragraphs.iter().filter(|paragraph| paragraph[0].is_statement());
    let walls = walls
        .map(|paragraph| Hit::on(&paragraph[0], (total_size(*paragraph) - LONG_PARAGRAPH) / 100.0));
    let empty = prose.statements().map(|sentence| Hit::on(sentence, emptiness(sentence)));
    let mut penalties = [
        WALL.charge(prose, walls),
        THROAT_CLEARING.charge(prose, listed(prose, &FILLER, &wishes.given)),
        EMPTY.charge(prose, empty),
    ]
    .concat();
    // Dialogue makes short paragraphs, and a story may start where it likes.
    if !wishes.is_story {
        penalties.extend(SCRAPS.charge(prose, scraps(&paragraphs)));
        penalties.extend(opening(prose, subject));
    }
    penalties
}

fn scraps<'a>(paragraphs: &[&'a [Sentence]]) -> Vec<Hit<'a>> {
    let is_scrap =
        |paragraph: &[Sentence]| matches!(paragraph, [only] if only.block == Block::Paragraph);
    let runs =
        paragraphs.chunk_by(|a, b| is_scrap(a) && is_scrap(b) && a[0].section == b[0].section);
    runs.map(|run| Hit::on(&run[0][0], run.len().saturating_sub(LONGEST_RUN_OF_SCRAPS) as f64))
        .collect()
}

fn opening(prose: &Prose, subject: &Subject) -> Vec<Penalty> {
    let Some(first) = prose.statements().next() else { return Vec::new() };
    let leans =
        BACK_REFERENCES.find(&first.tokens).first().is_some_and(|found| found.tokens.start == 0);
    let arrival = subject.arrival(prose);
    let patience = (prose.size * 0.15).clamp(60.0, 150.0);
    let delay = ramp(total_size(&prose.sentences[..arrival]), patience, patience * 3.0);
    [(NO_START, f64::from(leans)), (SLOW_START, delay)]
        .iter()
        .filter_map(|(rule, severity)| rule.flat(first.section, first.quote(), *severity))
        .collect()
}

/// By how little is left without function words and words that fit any subject.
fn emptiness(sentence: &Sentence) -> f64 {
    let is_speech = sentence.tokens.list.iter().any(|token| token.is_quoted);
    if sentence.size < SHORTEST_EMPTY_SENTENCE || is_speech || !VAGUE.is_in(&sentence.tokens) {
        return 0.0;
    }
    let rest = sentence.tokens.without(&[&COMMON, &VAGUE, &FILLER]);
    if rest.contains(|c: char| c.is_ascii_digit()) {
        return 0.0;
    }
    // Chinese has fewer function words, so more of any sentence is left.
    let fine = if sentence.tokens.text().contains(text::is_ideograph) { 0.33 } else { 0.2 };
    ramp(size(&rest) / sentence.size, fine, fine / 3.0)
}
