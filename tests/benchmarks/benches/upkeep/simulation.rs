//! Jobs that each state one lesson, and the store that they fill.

use inkloop_memory::lessons::{
    Authority, Decision, Inference, Neighbour, Relation, Standing, inferences, nominate, settle,
};

use crate::data::Set;

const JOBS: usize = 2000;
/// So the run lasts 100 days, and no record leaves merely by growing stale.
const JOBS_A_DAY: usize = 20;
/// Jobs that finish together do not see each other's lessons.
const WORKERS: usize = 4;
const JUNK_SHARE: f64 = 0.15;
const EDITOR_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// All 30 lessons are for the same jobs, so cosine has to choose among them.
    pub is_one_kind: bool,
    /// How often a twin, a reversal or junk is missed. A tenth as often, two lessons are confused.
    pub errors: f64,
}

#[derive(Clone, Copy)]
struct Stored {
    /// The job that wrote it.
    id: i64,
    sentence: usize,
    kind: usize,
    authority: Authority,
    last_seen: usize,
    /// It has been compared with all that were there before it.
    is_settled: bool,
}

pub struct Outcome {
    pub live: usize,
    /// Pairs of live records of which one reverses the other.
    pub contradictions: usize,
    /// True lessons with no live record.
    pub lost: usize,
    pub junk: usize,
}

pub struct Simulation<'a> {
    set: &'a Set,
    case: Case,
    random: fastrand::Rng,
    live: Vec<Stored>,
}

impl<'a> Simulation<'a> {
    pub fn run(set: &'a Set, case: Case, seed: u64) -> Outcome {
        let mut random = fastrand::Rng::with_seed(seed);
        let turns: Vec<_> =
            set.lessons.iter().map(|_| random.usize(JOBS / 4..JOBS * 3 / 4)).collect();
        let mut simulation = Self { set, case, random, live: Vec::new() };
        for first in (0..JOBS).step_by(WORKERS) {
            let drawn = (first..first + WORKERS).filter_map(|job| {
                let new = simulation.draw(job, &turns)?;
                Some((new, simulation.decide(&new, job)))
            });
            for (new, decision) in Vec::from_iter(drawn) {
                let is_settled = simulation.live.iter().all(|it| it.id < first as i64);
                simulation.live.push(Stored { is_settled, ..new });
                simulation.apply(new, &decision);
            }
            if (first + WORKERS).is_multiple_of(JOBS_A_DAY) {
                simulation.consolidate(first + WORKERS);
            }
        }
        simulation.outcome()
    }

    /// Nothing if it is junk, and is seen to be.
    fn draw(&mut self, job: usize, turns: &[usize]) -> Option<Stored> {
        let (set, random) = (self.set, &mut self.random);
        let lesson = random.usize(..set.lessons.len());
        let wordings = |is_reversal| {
            let all = 0..set.wordings.len();
            Vec::from_iter(all.filter(|&at| set.truth(at) == Some((lesson, is_reversal))))
        };
        let mut sentence =
            random.choice(wordings(job >= turns[lesson])).or(random.choice(wordings(false)))?;
        let is_editors = random.f64() < EDITOR_SHARE;
        if !is_editors && random.f64() < JUNK_SHARE {
            (random.f64() < self.case.errors).then_some(())?;
            sentence = set.wordings.len() + random.usize(..set.junk.len());
        }
        Some(Stored {
            id: job as i64,
            sentence,
            kind: if self.case.is_one_kind { 0 } else { set.lessons[lesson].kind },
            authority: if is_editors { Authority::Editor } else { Authority::Model },
            last_seen: job,
            is_settled: true,
        })
    }

    fn relate(&mut self, a: usize, b: usize) -> Relation {
        let chance = self.random.f64();
        match self.set.truth(a).zip(self.set.truth(b)).filter(|(a, b)| a.0 == b.0) {
            _ if a == b => Relation::Same,
            Some(_) if chance < self.case.errors => Relation::Different,
            Some((a, b)) if a == b => Relation::Same,
            Some(_) => Relation::Opposite,
            None if chance < self.case.errors / 10.0 => Relation::Same,
            None => Relation::Different,
        }
    }

    fn decide(&mut self, new: &Stored, now: usize) -> Decision {
        let standing = |it: &Stored| Standing {
            authority: it.authority,
            age_days: (now - it.last_seen) as f64 / JOBS_A_DAY as f64,
        };
        let neighbour = |old: &Stored| Neighbour {
            id: old.id,
            standing: standing(old),
            cosine: self.set.cosine(new.sentence, old.sentence),
            covers: old.kind == new.kind,
            is_covered: old.kind == new.kind,
            relation: None,
        };
        let mut neighbours: Vec<_> =
            self.live.iter().filter(|it| it.id != new.id).map(neighbour).collect();
        nominate(&mut neighbours);
        for it in &mut neighbours {
            let old = self.find(it.id).map(|old| old.sentence);
            it.relation = old.map(|old| self.relate(new.sentence, old));
        }
        for inference in inferences(standing(new), &neighbours) {
            let Inference { stays, goes, relation } = inference;
            let [a, b] = [stays, goes].map(|id| Some(self.find(id)?.sentence));
            let holds = a.zip(b).is_some_and(|(a, b)| self.relate(a, b) == relation);
            if inference.conclude(holds, &mut neighbours) {
                self.live.retain(|it| it.id != goes);
            }
        }
        settle(standing(new), &neighbours)
    }

    fn find(&mut self, id: i64) -> Option<&mut Stored> {
        self.live.iter_mut().find(|it| it.id == id)
    }

    fn apply(&mut self, new: Stored, decision: &Decision) {
        let mut gone = [&decision.merges[..], &decision.supersedes].concat();
        if let Some(other) = decision.outranked_by.or(decision.twin).and_then(|id| self.find(id)) {
            let is_fresh = new.authority > Authority::Model || other.authority == Authority::Model;
            if decision.twin.is_some() && is_fresh {
                other.last_seen = other.last_seen.max(new.last_seen);
            }
            gone.push(new.id);
        }
        self.live.retain(|it| !gone.contains(&it.id));
    }

    fn consolidate(&mut self, now: usize) {
        let unsettled = Vec::from_iter(self.live.iter().rev().filter(|it| !it.is_settled).copied());
        let decided = Vec::from_iter(unsettled.into_iter().map(|it| (it, self.decide(&it, now))));
        for (record, decision) in decided {
            if let Some(stored) = self.find(record.id) {
                stored.is_settled = true;
                self.apply(record, &decision);
            }
        }
    }

    fn outcome(self) -> Outcome {
        let truths: Vec<_> = self.live.iter().map(|it| self.set.truth(it.sentence)).collect();
        let count = |form| truths.iter().filter(|&&it| it == form).count();
        let forms = || {
            let lessons = 0..self.set.lessons.len();
            lessons
                .map(|lesson| [false, true].map(|is_reversal| count(Some((lesson, is_reversal)))))
        };
        Outcome {
            live: truths.len(),
            contradictions: forms().map(|[stated, reversed]| stated * reversed).sum(),
            lost: forms().filter(|&counts| counts == [0, 0]).count(),
            junk: count(None),
        }
    }
}
