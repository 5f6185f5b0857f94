//! Jobs that each state one lesson, and the store that they fill.

use std::collections::BTreeSet;

use inkloop_memory::lessons::{
    Action, Author, Decision, Neighbour, Pair, Record, consolidate, screen, settle,
};

use crate::data::Set;

pub const JOBS: usize = 2000;
/// So the run lasts 100 days, and no record leaves merely by growing stale.
const JOBS_A_DAY: f64 = 20.0;
/// Jobs that finish together do not see each other's lessons.
const WORKERS: usize = 4;
const CONSOLIDATE_EVERY: usize = 200;
const JUNK_SHARE: f64 = 0.15;
const EDITOR_SHARE: f64 = 0.1;

#[derive(Clone, Copy)]
struct Stored {
    /// The job that wrote it.
    id: i64,
    sentence: usize,
    kind: usize,
    author: Author,
    count: u32,
    last_seen: usize,
}

#[derive(Default)]
pub struct Outcome {
    pub live: usize,
    /// Pairs of live records of which one reverses the other.
    pub contradictions: usize,
    /// True lessons with no live record.
    pub lost: usize,
    /// Reversed lessons that are live only in their old form, as when no editor has reversed them.
    pub outdated: usize,
    /// True lessons that were ever merged into, or displaced by, a different one.
    pub confused: BTreeSet<usize>,
    pub junk: usize,
}

pub struct Simulation<'a> {
    set: &'a Set,
    seed: u64,
    live: Vec<Stored>,
    confused: BTreeSet<usize>,
}

impl<'a> Simulation<'a> {
    pub fn run(set: &'a Set, seed: u64) -> Outcome {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut simulation = Self { set, seed, live: Vec::new(), confused: BTreeSet::new() };
        let turns: Vec<usize> =
            set.lessons.iter().map(|_| rng.usize(JOBS / 4..JOBS * 3 / 4)).collect();
        for first in (0..JOBS).step_by(WORKERS) {
            let jobs = (first..first + WORKERS).map(|job| simulation.draw(job, &turns, &mut rng));
            let admitted = jobs.filter(|new| screen(set.text(new.sentence)).is_ok());
            let decided: Vec<_> = admitted.map(|new| (new, simulation.decide(&new))).collect();
            decided.into_iter().for_each(|(new, decision)| simulation.apply(new, decision));
            if (first + WORKERS).is_multiple_of(CONSOLIDATE_EVERY) {
                simulation.consolidate(first + WORKERS);
            }
        }
        simulation.outcome()
    }

    fn wordings(&self, lesson: usize, is_reversal: bool) -> Vec<usize> {
        (0..self.set.wordings.len())
            .filter(|&at| self.set.truth(at) == Some((lesson, is_reversal)))
            .collect()
    }

    fn draw(&self, job: usize, turns: &[usize], rng: &mut fastrand::Rng) -> Stored {
        let lesson = rng.usize(..self.set.lessons.len());
        let mut wordings = self.wordings(lesson, job >= turns[lesson]);
        if wordings.is_empty() {
            wordings = self.wordings(lesson, false);
        }
        let sentence = match rng.f64() < JUNK_SHARE {
            true => self.set.wordings.len() + rng.usize(..self.set.junk.len()),
            false => wordings[rng.usize(..wordings.len())],
        };
        let author = if rng.f64() < EDITOR_SHARE { Author::Editor } else { Author::Model };
        let kind = self.set.lessons[lesson].kind;
        Stored { id: job as i64, sentence, kind, author, count: 1, last_seen: job }
    }

    /// Drawn, not measured: one pair in five of one kind falls under the upper band, and one in
    /// five of different kinds reaches the lower.
    fn situation(&self, a: &Stored, b: &Stored) -> f64 {
        let pair = (a.id.min(b.id) * JOBS as i64 + a.id.max(b.id)) as u64;
        let chance = fastrand::Rng::with_seed(self.seed << 32 | pair).f64();
        if a.kind == b.kind { 0.8125 + 0.1875 * chance } else { 0.25 + 0.5 * chance }
    }

    fn decide(&self, new: &Stored) -> Decision {
        let neighbour = |old: &Stored| Neighbour {
            id: old.id,
            lesson: self.set.text(old.sentence),
            cosine: self.set.cosine(new.sentence, old.sentence),
            situation: self.situation(new, old),
            author: old.author,
            count: old.count,
            age_days: (new.last_seen - old.last_seen) as f64 / JOBS_A_DAY,
        };
        let neighbours: Vec<_> = self.live.iter().map(neighbour).collect();
        settle(self.set.text(new.sentence), new.author, &neighbours)
    }

    fn apply(&mut self, new: Stored, decision: Decision) {
        self.live.push(new);
        match decision {
            Decision::Outranked { by, along_with } => {
                along_with.into_iter().chain([new.id]).for_each(|id| self.displace(id, by));
            }
            Decision::Insert { supersedes } => {
                supersedes.into_iter().for_each(|old| self.displace(old, new.id))
            }
            Decision::Sighting { of, absorbs, supersedes } => {
                supersedes.into_iter().for_each(|old| self.displace(old, new.id));
                absorbs.into_iter().for_each(|twin| self.merge(twin, of));
                self.merge(new.id, of);
                if let Some(kept) = self.place(of).filter(|_| new.author == Author::Editor) {
                    (self.live[kept].author, self.live[kept].sentence) = (new.author, new.sentence);
                }
            }
        }
    }

    fn consolidate(&mut self, now: usize) {
        let record = |stored: &Stored| Record {
            id: stored.id,
            lesson: self.set.text(stored.sentence),
            author: stored.author,
            count: stored.count,
            helped: 0,
            hurt: 0,
            age_days: (now - stored.last_seen) as f64 / JOBS_A_DAY,
            unused_days: None,
        };
        let records: Vec<_> = self.live.iter().map(record).collect();
        let pairs = self.pairs().map(|(a, b)| Pair {
            ids: [a.id, b.id],
            cosine: self.set.cosine(a.sentence, b.sentence),
            situation: self.situation(a, b),
        });
        for change in consolidate(&records, pairs) {
            match change.action {
                Action::Merge { into } => self.merge(change.id, into),
                Action::Supersede { by } => self.displace(change.id, by),
                Action::RetireStale | Action::RetireHarmful => {
                    self.live.retain(|r| r.id != change.id)
                }
            }
        }
    }

    fn pairs(&self) -> impl Iterator<Item = (&Stored, &Stored)> {
        self.live.iter().enumerate().flat_map(|(at, a)| self.live[..at].iter().map(move |b| (a, b)))
    }

    fn place(&self, id: i64) -> Option<usize> {
        self.live.iter().position(|stored| stored.id == id)
    }

    fn merge(&mut self, id: i64, into: i64) {
        if let Some((gone, kept)) = self.place(id).zip(self.place(into)) {
            let twin = self.live[gone];
            self.live[kept].count += twin.count;
            self.live[kept].last_seen = twin.last_seen.max(self.live[kept].last_seen);
            self.retire(gone, kept, true);
        }
    }

    fn displace(&mut self, id: i64, by: i64) {
        if let Some((gone, kept)) = self.place(id).zip(self.place(by)) {
            self.retire(gone, kept, false);
        }
    }

    fn retire(&mut self, gone: usize, kept: usize, as_same: bool) {
        let other = self.set.truth(self.live[kept].sentence);
        if let Some((lesson, is_reversal)) = self.set.truth(self.live.remove(gone).sentence)
            && other != Some((lesson, is_reversal == as_same))
        {
            self.confused.insert(lesson);
        }
    }

    fn outcome(self) -> Outcome {
        let truth = |stored: &Stored| self.set.truth(stored.sentence);
        let opposed = |(a, b): &(&Stored, &Stored)| {
            truth(a).is_some_and(|(lesson, is_reversal)| truth(b) == Some((lesson, !is_reversal)))
        };
        let is_live = |form| self.live.iter().any(|stored| truth(stored) == Some(form));
        let lessons = || (0..self.set.lessons.len()).filter(|&lesson| !is_live((lesson, true)));
        let is_reversed = |lesson| !self.wordings(lesson, true).is_empty();
        Outcome {
            live: self.live.len(),
            contradictions: self.pairs().filter(opposed).count(),
            lost: lessons().filter(|&lesson| !is_live((lesson, false))).count(),
            outdated: lessons().filter(|&at| is_reversed(at) && is_live((at, false))).count(),
            junk: self.live.iter().filter(|stored| truth(stored).is_none()).count(),
            confused: self.confused,
        }
    }
}
