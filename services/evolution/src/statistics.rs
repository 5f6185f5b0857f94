//! The two tests that guard the playbook: a trial's, and the watch's. Both allow for repeated looks.

/// The pairs at which a trial is looked at, and the t that wins there. These are the one-sided
/// points for 0.2, 0.2, 0.2, 0.2, 0.3, 0.4 and 1%, so that all looks together err 2.5% of the time at most.
pub const LOOKS: [(usize, f64); 7] =
    [(6, 5.03), (10, 3.835), (15, 3.438), (20, 3.273), (30, 2.965), (40, 2.795), (50, 2.405)];
pub const FEWEST_PAIRS: usize = LOOKS[0].0;
pub const MOST_PAIRS: usize = LOOKS[6].0;
/// Scores that happen to agree are not taken to be exact.
const LEAST_DEVIATION: f64 = 1.0;
/// In points, and in percent of cost. Less is not worth a version.
const LEAST_GAIN: f64 = 1.0;
/// A trial ends early once a gain of this many points is out of reach.
const HOPED_GAIN: f64 = 3.0;
const HOPE_ERRORS: f64 = 2.5;
/// Quality holds if it is shown to fall by less than this.
const MARGIN: f64 = 3.0;

/// The candidate beside the current version, on one brief.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    pub gain: f64,
    /// In percent of the tokens.
    pub saving: f64,
    pub more_failed_gates: i32,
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
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        let count = values.len().max(2) as f64;
        let deviation = (squares(&values) / (count - 1.0)).sqrt().max(LEAST_DEVIATION);
        Self { mean: mean(&values), error: deviation / count.sqrt() }
    }

    fn is_above(self, bound: f64, t: f64) -> bool {
        self.mean - t * self.error > bound
    }

    fn may_reach(self, bound: f64) -> bool {
        self.mean + HOPE_ERRORS * self.error >= bound
    }
}

/// A thrifty candidate also wins if quality holds and cost falls.
pub fn judge(pairs: &[Pair], is_thrifty: bool) -> Verdict {
    let next = LOOKS
        .iter()
        .find(|&&(look, _)| look > pairs.len())
        .map(|&(look, _)| Verdict::Undecided(look));
    let Some(&(_, t)) = LOOKS.iter().find(|&&(look, _)| look == pairs.len()) else {
        return next.unwrap_or(Verdict::NoGain);
    };
    let gain = Estimate::of(pairs.iter().map(|pair| pair.gain));
    let saving = Estimate::of(pairs.iter().map(|pair| pair.saving));
    let is_better = gain.is_above(0.0, t) && gain.mean >= LEAST_GAIN;
    let is_cheaper = is_thrifty
        && gain.is_above(-MARGIN, t)
        && saving.is_above(0.0, t)
        && saving.mean >= LEAST_GAIN;
    let more_failed: i32 = pairs.iter().map(|pair| pair.more_failed_gates).sum();
    let has_hope = gain.may_reach(HOPED_GAIN)
        || (is_thrifty && gain.may_reach(0.0) && saving.may_reach(2.0 * LEAST_GAIN));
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

/// The jobs before a version that it is compared with, and those after it that are watched.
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

    fn normal(random: &mut fastrand::Rng, mean: f64, deviation: f64) -> f64 {
        mean + deviation * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0)
    }

    fn verdict(is_thrifty: bool, mut pair: impl FnMut() -> Pair) -> Verdict {
        let mut pairs = Vec::new();
        loop {
            match judge(&pairs, is_thrifty) {
                Verdict::Undecided(look) => pairs.resize_with(look, &mut pair),
                verdict => return verdict,
            }
        }
    }

    #[test]
    fn noise_is_seldom_promoted_and_five_points_mostly_are() {
        let random = &mut fastrand::Rng::with_seed(3);
        let mut promoted = |worth: f64| {
            let mut pair = || Pair { gain: normal(random, worth, 10.0), ..Pair::default() };
            (0..1000).filter(|_| verdict(false, &mut pair) == Verdict::Better).count()
        };
        assert!(promoted(0.0) <= 50 && promoted(5.0) >= 800);
    }

    #[test]
    fn no_gain_outweighs_gates_and_only_a_thrifty_change_wins_on_cost() {
        assert_eq!(
            verdict(false, || Pair { gain: 30.0, saving: 0.0, more_failed_gates: 1 }),
            Verdict::GatesWorse
        );
        let cheaper = |gain| move || Pair { gain, saving: 12.0, more_failed_gates: 0 };
        assert_eq!(verdict(true, cheaper(0.0)), Verdict::Cheaper);
        assert_eq!(verdict(false, cheaper(0.0)), Verdict::NoGain);
        assert_eq!(verdict(true, cheaper(-4.0)), Verdict::NoGain);
        assert_eq!(verdict(true, Pair::default), Verdict::NoGain);
    }

    #[test]
    fn the_watch_sees_a_fall_and_not_a_wobble() {
        assert_eq!(
            fall(&[88.0; 5], &[70.0; 9], SCORES),
            Some(Fall { before: 88.0, after: 70.0, jobs: 3 })
        );
        assert_eq!(fall(&[88.0; 50], &[86.0; 40], SCORES), None);
        assert_eq!(fall(&[88.0; 2], &[10.0; 40], SCORES), None);
        assert!(fall(&[5.0, 4.0, 5.0, 4.0], &[2.0, 1.0, 2.0], RATINGS).is_some());
    }
}
