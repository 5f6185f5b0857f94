//! Counts what a way of scoring recalls.

use crate::set::Item;

const TOP: usize = 5;
pub const REFERENCE: f64 = 0.65;
pub const CONSTRAINT: f64 = 0.85;

pub const HEADER: &str = "| Applying lessons recalled | Across languages | As constraints | Constraints that apply | Across languages | All recalled that apply | Traps recalled |";

/// Of a brief and a lesson.
pub type Score<'a> = &'a dyn Fn(&Item, &Item) -> f64;

#[derive(Default)]
pub struct Share {
    hits: usize,
    all: usize,
}

impl Share {
    pub fn add(&mut self, hit: bool) {
        self.hits += usize::from(hit);
        self.all += 1;
    }

    fn add_if(&mut self, counts: bool, hit: bool) {
        if counts {
            self.add(hit);
        }
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { hits, all } = *self;
        match all {
            0 => write!(f, "none"),
            _ => write!(f, "{:.1}% ({hits}/{all})", 100.0 * hits as f64 / all as f64),
        }
    }
}

/// Each lesson with its similarity, or with 0 when it is not recalled.
pub fn recall<'a>(brief: &Item, lessons: &[&'a Item], score: Score) -> Vec<(&'a Item, f64)> {
    let mut scored: Vec<_> = lessons.iter().map(|&lesson| (lesson, score(brief, lesson))).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (rank, (_, similarity)) in scored.iter_mut().enumerate() {
        if rank >= TOP || *similarity < REFERENCE {
            *similarity = 0.0;
        }
    }
    scored
}

/// The cells under `HEADER`.
pub fn row(briefs: &[&Item], lessons: &[&Item], score: Score) -> String {
    let mut shares = <[Share; 7]>::default();
    for brief in briefs {
        for (lesson, similarity) in recall(brief, lessons, score) {
            let (applies, across) = (lesson.applies_to(brief), lesson.chinese != brief.chinese);
            let (recalled, binds) = (similarity > 0.0, similarity > CONSTRAINT);
            let cells = [
                (applies, recalled),
                (applies && across, recalled),
                (applies, binds),
                (binds, applies),
                (binds && across, applies),
                (recalled, applies),
                (lesson.is_trap_for(brief), recalled),
            ];
            shares
                .iter_mut()
                .zip(cells)
                .for_each(|(share, (counts, hit))| share.add_if(counts, hit));
        }
    }
    format!("| {} |", shares.map(|share| share.to_string()).join(" | "))
}
