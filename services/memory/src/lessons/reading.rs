//! What a lesson is for and what it is against.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use inkloop_core::{recent::Recent, text};

use super::{
    figures::{Bound, Figure},
    lexicon::{Sense, senses},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    For,
    Against,
    /// Wanted, but after something else.
    Behind,
    /// Only what the advice is about, as "quotes" in "avoid long quotes".
    Neutral,
}

#[derive(Debug, Default)]
pub struct Reading {
    /// The text without case, spacing or its final stop.
    pub spelling: String,
    pub is_chinese: bool,
    pub checks: Vec<inkloop_style::Check>,
    pub parts: BTreeSet<&'static str>,
    /// What a length applies to.
    pub units: BTreeSet<&'static str>,
    /// The end that it asks for on each scale.
    pub poles: BTreeMap<&'static str, bool>,
    pub things: BTreeMap<&'static str, Stance>,
    /// What is to be done to the things.
    pub verbs: BTreeSet<&'static str>,
    /// The words that the lexicon lacks.
    pub words: BTreeMap<String, Stance>,
    pub names: BTreeSet<String>,
    /// The unknown words after "when", "for" or "in".
    pub conditions: BTreeSet<String>,
    pub figures: Vec<Figure>,
    /// Whether it gives several pieces of advice, as in "no emoji or hashtags".
    pub is_compound: bool,
    /// Whether it is for or against what it names, unless it is some of each.
    pub leaning: Option<Stance>,
    /// The senses that name something, in order.
    pub outline: Vec<Sense>,
}

/// A stretch of a lesson that is negated or not as a whole.
#[derive(Default)]
struct Clause {
    senses: Vec<Sense>,
    /// Set by its neighbours, as in "rather than …" or "turn … into".
    imposed: Option<Stance>,
}

impl Clause {
    fn has(&self, sense: &Sense) -> bool {
        self.senses.contains(sense)
    }

    fn is_negated(&self) -> bool {
        let nots = self.senses.iter().filter(|sense| **sense == Sense::Not).count();
        let drops = self.has(&Sense::Drop) || (self.has(&Sense::Keep) && self.has(&Sense::Out));
        ((nots % 2 == 1) != drops) || self.has(&Sense::Excess)
    }

    fn stance(&self) -> Stance {
        self.imposed.unwrap_or(if self.is_negated() { Stance::Against } else { Stance::For })
    }
}

/// The clauses that give advice, without those that give a reason for it.
fn clauses(senses: &[Sense]) -> Vec<Clause> {
    let mut done = Vec::new();
    let mut clause = Clause::default();
    let mut in_reason = false;
    for (at, sense) in senses.iter().enumerate() {
        let advice_follows = matches!(
            senses.get(at + 1),
            Some(
                Sense::Not | Sense::Drop | Sense::Do | Sense::Keep | Sense::Prefer | Sense::Change
            )
        );
        in_reason &= !matches!(sense, Sense::Stop | Sense::Comma);
        let next = match sense {
            _ if in_reason => continue,
            // In "it dragged, so cut the preamble", the advice is what follows.
            Sense::Reason if !advice_follows => {
                in_reason = true;
                continue;
            }
            Sense::Stop | Sense::Reason => None,
            Sense::Comma | Sense::And if advice_follows => None,
            Sense::Rather => Some(Stance::Against),
            Sense::To if clause.has(&Sense::Prefer) => Some(Stance::Against),
            Sense::Before if clause.stance() == Stance::For => Some(Stance::Behind),
            // "Never X without Y" asks for Y.
            Sense::Without if clause.is_negated() => {
                clause.imposed = Some(Stance::Neutral);
                Some(Stance::For)
            }
            Sense::Without => Some(Stance::Against),
            Sense::To | Sense::Into if *sense == Sense::Into || clause.has(&Sense::Change) => {
                let is_undone = clause.is_negated();
                clause.imposed = Some(if is_undone { Stance::For } else { Stance::Against });
                is_undone.then_some(Stance::Against)
            }
            Sense::Not | Sense::Drop if clause.has(&Sense::Embedded) => continue,
            Sense::Ahead => {
                let Some(place) = clause.senses.iter().rposition(|s| *s == Sense::When) else {
                    continue;
                };
                let senses = clause.senses.drain(place..).skip(1).collect();
                done.extend([
                    std::mem::take(&mut clause),
                    Clause { senses, imposed: Some(Stance::Behind) },
                ]);
                continue;
            }
            _ => {
                clause.senses.push(sense.clone());
                continue;
            }
        };
        done.push(std::mem::replace(&mut clause, Clause { senses: Vec::new(), imposed: next }));
    }
    done.push(clause);
    done
}

impl Reading {
    /// Each new lesson is compared with hundreds of the same old ones, so readings are kept.
    pub fn of(lesson: &str) -> Arc<Self> {
        const USUAL_BYTES: usize = 3000;
        static KEPT: LazyLock<Recent<String, Arc<Reading>>> =
            LazyLock::new(|| Recent::new(8 << 20));
        KEPT.get(lesson).unwrap_or_else(|| {
            let reading = Arc::new(Self::read(lesson));
            KEPT.put(lesson.to_owned(), reading.clone(), USUAL_BYTES + lesson.len());
            reading
        })
    }

    fn read(lesson: &str) -> Self {
        /// More than any lesson that passes the screen, and a bound on the work for one that does not.
        const LONGEST_TOKENS: u32 = 500;
        let spelling = lesson.to_lowercase().replace(char::is_whitespace, "");
        let mut reading = Self {
            spelling: spelling.trim_end_matches(['.', '!', '。', '！']).into(),
            is_chinese: lesson.contains(text::is_ideograph),
            checks: inkloop_style::checks(lesson),
            ..Self::default()
        };
        let senses = senses(text::head(lesson, LONGEST_TOKENS));
        let has_thing = senses.iter().any(|sense| matches!(sense, Sense::Thing(_)));
        let mut stances = Vec::new();
        for clause in clauses(&senses) {
            let (things, named) = (reading.things.len(), reading.outline.len());
            reading.take(&clause, has_thing);
            if reading.outline.len() > named || clause.is_negated() {
                stances.push(clause.stance());
            }
            let is_list = clause.has(&Sense::And) || clause.has(&Sense::Comma);
            reading.is_compound |= reading.things.len() > things && (things > 0 || is_list);
        }
        stances.dedup();
        reading.leaning = stances.first().copied().filter(|_| stances.len() == 1);
        if !reading.poles.contains_key("length") && reading.figures.is_empty() {
            reading.units.clear();
        }
        reading
    }

    fn take(&mut self, clause: &Clause, has_thing: bool) {
        let stance = clause.stance();
        let is_bounded = self.take_figures(clause);
        let has_pole = self.take_poles(clause);
        // A negation falls on the bound or the quality, if there is one, and not on what has it.
        let is_spent = is_bounded || (has_pole && stance == Stance::Against);
        let stance = if is_spent { Stance::Neutral } else { stance };
        let mut in_condition = false;
        for sense in &clause.senses {
            if sense.is_subject() {
                self.outline.push(sense.clone());
            }
            match sense {
                Sense::Verb(verb) if has_thing => _ = self.verbs.insert(verb),
                Sense::When => in_condition = true,
                Sense::Comma => in_condition = false,
                Sense::Part(part) => _ = self.parts.insert(part),
                Sense::Unit(unit) if *unit != "word" => _ = self.units.insert(unit),
                Sense::Thing(thing) => note(self.things.entry(thing).or_insert(stance), stance),
                Sense::Word(word) | Sense::Name(word) => {
                    note(self.words.entry(word.clone()).or_insert(stance), stance);
                    self.names.extend(matches!(sense, Sense::Name(_)).then(|| word.clone()));
                    self.conditions.extend(in_condition.then(|| word.clone()));
                }
                _ => {}
            }
        }
    }

    fn take_poles(&mut self, clause: &Clause) -> bool {
        let flips = clause.stance() == Stance::Against;
        let resize = clause.senses.iter().find(|sense| matches!(sense, Sense::Resize(_)));
        let mut found = false;
        for sense in resize.into_iter().chain(&clause.senses) {
            let (scale, is_high) = match *sense {
                Sense::Resize(is_high) => ("length", is_high),
                Sense::Pole(scale, is_high) => (scale, is_high),
                _ => continue,
            };
            self.poles.entry(scale).or_insert(is_high != flips);
            found = true;
        }
        found
    }

    /// Returns whether the clause sets a bound.
    fn take_figures(&mut self, clause: &Clause) -> bool {
        let bound_in = |sense: &Sense| match (sense, clause.is_negated()) {
            (Sense::Bound(Bound::Most), false) | (Sense::Bound(Bound::Least), true) => {
                Some(Bound::Most)
            }
            (Sense::Bound(_), _) => Some(Bound::Least),
            _ => None,
        };
        let mut is_bounded = false;
        for (at, sense) in clause.senses.iter().enumerate() {
            let Sense::Number(value) = *sense else { continue };
            let (before, after) = clause.senses.split_at(at);
            let bound = before.iter().rev().chain(after).find_map(bound_in);
            let unit = match after[1..].iter().find(|sense| **sense != Sense::Filler) {
                Some(Sense::Unit(unit)) => Some(*unit),
                _ => None,
            };
            // "One" and 一 are mostly articles.
            if value != 1.0 || bound.is_some() {
                self.figures.push(Figure { value, unit, bound });
                is_bounded |= bound.is_some();
            }
        }
        is_bounded
    }
}

/// What stands on both sides, as "size" in "size in cm, not size in inches", is on neither.
fn note(held: &mut Stance, stance: Stance) {
    if *held != stance {
        *held = Stance::Neutral;
    }
}
