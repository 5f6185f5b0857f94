//! The tests that guard the playbook: a trial's, and those after a change. All allow for repeated looks.

pub mod votes;

/// The pairs at which a trial is looked at, the chance of error that is spent there, and its
/// one-sided t. All looks together err 2.5% of the time at most.
pub const LOOKS: [(usize, f64, f64); 7] = [
    (6, 0.002, 5.03),
    (10, 0.002, 3.835),
    (15, 0.002, 3.438),
    (20, 0.002, 3.273),
    (30, 0.003, 2.965),
    (40, 0.004, 2.795),
    (50, 0.01, 2.405),
];
pub const FEWEST_PAIRS: usize = LOOKS[0].0;
pub const MOST_PAIRS: usize = LOOKS[6].0;
/// In percent of cost. Less is not worth a version.
const LEAST_SAVING: f64 = 1.0;
/// A lead is wins less losses, as a share of the pairs. A trial ends early once this one is out of
/// reach, and quality holds if the current version's is shown to be less.
const TELLING_LEAD: f64 = 0.3;
const HOPE_ERRORS: f64 = 2.5;
/// Pairs that happen to agree are not taken to be exact: less so to promote than to give up.
const LEAST_DEVIATION: f64 = 0.4;
const LEAST_DEVIATION_TO_HOPE: f64 = 0.3;

/// The candidate beside the current version, on one brief.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    /// 1 if the candidate won, and -1 if it lost.
    pub outcome: i8,
    /// No editor has voted, and neither gates nor editors' checks told the two apart.
    pub by_judge: bool,
    /// In percent of the tokens.
    pub saving: f64,
    pub more_failed_gates: i32,
}

impl Pair {
    /// A tie, if only the judge told the two apart.
    pub fn unjudged(self) -> Self {
        Self { outcome: if self.by_judge { 0 } else { self.outcome }, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Better,
    Cheaper,
    GatesWorse,
    NoGain,
    /// Look again at this many pairs.
    Undecided(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    pub error: f64,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

fn squares(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

impl Estimate {
    pub fn of(values: impl IntoIterator<Item = f64>, least_deviation: f64) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        let count = values.len().max(2) as f64;
        let deviation = (squares(&values) / (count - 1.0)).sqrt().max(least_deviation);
        Self { mean: mean(&values), error: deviation / count.sqrt() }
    }

    fn is_above(self, bound: f64, t: f64) -> bool {
        self.mean - t * self.error > bound
    }

    fn may_reach(self, bound: f64) -> bool {
        self.mean + HOPE_ERRORS * self.error >= bound
    }
}

fn lead(pairs: &[Pair], least_deviation: f64) -> Estimate {
    Estimate::of(pairs.iter().map(|pair| f64::from(pair.outcome)), least_deviation)
}

/// The sign test: the chance that a fair coin wins so many of the decided pairs, or more.
fn by_chance(pairs: &[Pair]) -> f64 {
    let count = |outcome| pairs.iter().filter(|pair| pair.outcome == outcome).count() as i32;
    let (losses, decided) = (count(-1), count(-1) + count(1));
    let ways = (0..=losses).scan(1.0, |ways, lost| {
        Some(std::mem::replace(ways, *ways * f64::from(decided - lost) / f64::from(lost + 1)))
    });
    ways.sum::<f64>() / 2_f64.powi(decided)
}

fn next_look(pairs: &[Pair]) -> Option<Verdict> {
    LOOKS.iter().find(|look| look.0 > pairs.len()).map(|look| Verdict::Undecided(look.0))
}

/// A thrifty candidate also wins if quality holds and cost falls.
pub fn judge(pairs: &[Pair], is_thrifty: bool) -> Verdict {
    let next = next_look(pairs);
    let Some(&(_, error, t)) = LOOKS.iter().find(|look| look.0 == pairs.len()) else {
        return next.unwrap_or(Verdict::NoGain);
    };
    let saving = Estimate::of(pairs.iter().map(|pair| pair.saving), LEAST_SAVING);
    let is_better = by_chance(pairs) <= error;
    let is_cheaper = is_thrifty
        && lead(pairs, LEAST_DEVIATION).is_above(-TELLING_LEAD, t)
        && saving.is_above(0.0, t)
        && saving.mean >= LEAST_SAVING;
    let more_failed: i32 = pairs.iter().map(|pair| pair.more_failed_gates).sum();
    let lead = lead(pairs, LEAST_DEVIATION_TO_HOPE);
    let has_hope = lead.may_reach(TELLING_LEAD)
        || (is_thrifty && lead.may_reach(0.0) && saving.may_reach(2.0 * LEAST_SAVING));
    match (
        more_failed > 0,
        next.filter(|_| has_hope && (more_failed as f64) < pairs.len() as f64 / 2.0),
    ) {
        (false, _) if is_better => Verdict::Better,
        (false, _) if is_cheaper => Verdict::Cheaper,
        (_, Some(next)) => next,
        (true, None) => Verdict::GatesWorse,
        (false, None) => Verdict::NoGain,
    }
}

/// The share of the decided pairs that the version before a harmful change wins.
const HARMFUL_SHARE: f64 = 0.66;
/// How often a harmless change may be taken for harmful, and such a harmful one missed.
const FALSE_ALARMS: f64 = 0.04;
const MISSES: f64 = 0.04;
const MOST_WATCHED_PAIRS: usize = 150;
/// From this many pairs, a change that nearly always ties is let be.
const FEWEST_TO_TIE: usize = 20;

/// Whether a change does harm, once that is known. The candidate is the playbook without it. This is
/// Wald's sequential test, on the decided pairs.
pub fn does_harm(pairs: &[Pair]) -> Option<bool> {
    let mut evidence = 0.0;
    for (at, pair) in pairs.iter().enumerate() {
        let chance = 0.5 + f64::from(pair.outcome) * (HARMFUL_SHARE - 0.5);
        evidence += (chance / 0.5).ln();
        if evidence >= ((1.0 - MISSES) / FALSE_ALARMS).ln() {
            return Some(true);
        }
        let only_ties =
            at + 1 >= FEWEST_TO_TIE && !lead(&pairs[..=at], LEAST_DEVIATION_TO_HOPE).may_reach(0.2);
        if evidence <= (MISSES / (1.0 - FALSE_ALARMS)).ln() || only_ties {
            return Some(false);
        }
    }
    (pairs.len() >= MOST_WATCHED_PAIRS).then_some(false)
}

/// The jobs before a version and after it whose ratings are compared.
pub const BASELINE_JOBS: usize = 50;
pub const WATCHED_JOBS: usize = 40;
const FEWEST_JOBS: usize = 3;

/// What is watched, with the least fall that counts and the least deviation that is assumed.
#[derive(Clone, Copy)]
pub struct Scale {
    fall: f64,
    deviation: f64,
}

pub const SCORES: Scale = Scale { fall: 3.0, deviation: 2.0 };
pub const RATINGS: Scale = Scale { fall: 0.7, deviation: 0.5 };

#[derive(Debug, PartialEq)]
pub struct Fall {
    pub before: f64,
    pub after: f64,
    pub jobs: usize,
}

/// The first point in `after` at which it lay below `before` beyond chance: a two-sample t-test
/// after each job, with a bar of three standard errors, and higher while jobs are few.
pub fn fall(before: &[f64], after: &[f64], scale: Scale) -> Option<Fall> {
    let has_fallen = |after: &&[f64]| {
        let (old, new) = (before.len() as f64, after.len() as f64);
        let freedom = old + new - 2.0;
        let deviation = ((squares(before) + squares(after)) / freedom).sqrt().max(scale.deviation);
        let error = deviation * (1.0 / old + 1.0 / new).sqrt();
        mean(before) - mean(after) >= scale.fall.max((2.8 + 12.0 / freedom) * error)
    };
    let looks = (FEWEST_JOBS..=after.len()).map(|jobs| &after[..jobs]);
    let fallen = looks.filter(|_| before.len() >= FEWEST_JOBS).find(has_fallen)?;
    Some(Fall { before: mean(before), after: mean(fallen), jobs: fallen.len() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(is_thrifty: bool, mut pair: impl FnMut() -> Pair) -> Verdict {
        let mut pairs = Vec::new();
        loop {
            match judge(&pairs, is_thrifty) {
                Verdict::Undecided(look) => pairs.resize_with(look, &mut pair),
                verdict => return verdict,
            }
        }
    }

    /// One pair in five is a tie.
    pub(super) fn winning(random: &mut fastrand::Rng, share: f64) -> Pair {
        let outcome = if random.u8(..5) == 0 { 0 } else { 2 * i8::from(random.f64() < share) - 1 };
        Pair { outcome, ..Pair::default() }
    }

    #[test]
    fn noise_is_seldom_promoted_and_a_clear_winner_mostly_is() {
        let random = &mut fastrand::Rng::with_seed(3);
        let mut promoted = |share| {
            (0..2000)
                .filter(|_| verdict(false, || winning(random, share)) == Verdict::Better)
                .count()
        };
        assert!(promoted(0.5) <= 50 && promoted(0.8) >= 1700);
    }

    #[test]
    fn a_harmful_change_is_mostly_caught_and_a_harmless_one_seldom() {
        let random = &mut fastrand::Rng::with_seed(3);
        let mut caught = |share| {
            let run = |_: &_| {
                does_harm(&Vec::from_iter((0..150).map(|_| winning(random, share)))).unwrap()
            };
            (0..500).filter(run).count()
        };
        assert!(caught(0.5) <= 25 && caught(0.7) >= 450);
        assert_eq!(
            [19, 20].map(|ties| does_harm(&vec![Pair::default(); ties])),
            [None, Some(false)]
        );
    }

    #[test]
    fn no_win_outweighs_gates_and_only_a_thrifty_change_wins_on_cost() {
        let pair = |outcome, saving, more_failed_gates| {
            move || Pair { outcome, saving, more_failed_gates, by_judge: true }
        };
        assert_eq!(verdict(false, pair(1, 0.0, 1)), Verdict::GatesWorse);
        assert_eq!(verdict(true, pair(0, 12.0, 0)), Verdict::Cheaper);
        assert_eq!(verdict(false, pair(0, 12.0, 0)), Verdict::NoGain);
        assert_eq!(verdict(true, pair(-1, 12.0, 0)), Verdict::NoGain);
        assert_eq!(verdict(true, Pair::default), Verdict::NoGain);
    }

    #[test]
    fn a_fall_is_told_from_a_wobble() {
        assert_eq!(
            fall(&[88.0; 5], &[70.0; 9], SCORES),
            Some(Fall { before: 88.0, after: 70.0, jobs: 3 })
        );
        assert_eq!(fall(&[88.0; 50], &[86.0; 40], SCORES), None);
        assert_eq!(fall(&[88.0; 2], &[10.0; 40], SCORES), None);
        assert!(fall(&[5.0, 4.0, 5.0, 4.0], &[2.0, 1.0, 2.0], RATINGS).is_some());
    }
}
