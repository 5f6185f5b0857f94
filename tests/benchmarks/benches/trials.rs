//! The trial's test and the watch on made-up scores: a simulation, with 1,000 seeded runs of each case.
//!
//! Paired differences have a standard deviation of 10, so single jobs have 10 / √2.

use std::f64::consts::{SQRT_2, TAU};

use inkloop_evolution::statistics::{
    BASELINE_JOBS, Pair, SCORES, Verdict, WATCHED_JOBS, fall, judge,
};

const RUNS: u64 = 1000;
const DEVIATION: f64 = 10.0;

fn normal(random: &mut fastrand::Rng, mean: f64, deviation: f64) -> f64 {
    mean + deviation * (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}

fn percent(count: usize) -> f64 {
    100.0 * count as f64 / RUNS as f64
}

/// Whether it was promoted, and after how many pairs it ended.
fn trial(seed: u64, worth: f64) -> (bool, usize) {
    let (random, mut pairs) = (&mut fastrand::Rng::with_seed(seed), Vec::new());
    loop {
        match judge(&pairs, false) {
            Verdict::Undecided(look) => pairs.resize_with(look, || Pair {
                gain: normal(random, worth, DEVIATION),
                ..Pair::default()
            }),
            verdict => return (verdict == Verdict::Better, pairs.len()),
        }
    }
}

/// The jobs after which it was rolled back.
fn watch(seed: u64, worth: f64, earlier_jobs: usize) -> Option<usize> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let mut scores = |count, mean| {
        (0..count).map(|_| normal(random, mean, DEVIATION / SQRT_2)).collect::<Vec<_>>()
    };
    fall(&scores(earlier_jobs, 80.0), &scores(WATCHED_JOBS, 80.0 + worth), SCORES)
        .map(|fall| fall.jobs)
}

fn main() {
    for worth in [-5.0, 0.0, 2.0, 5.0, 10.0] {
        let trials: Vec<_> = (0..RUNS).map(|seed| trial(seed, worth)).collect();
        let promoted = percent(trials.iter().filter(|trial| trial.0).count());
        let pairs = trials.iter().map(|trial| trial.1).sum::<usize>() as f64 / RUNS as f64;
        println!(
            "a change worth {worth:+}: promoted {promoted:.1}%, after {pairs:.0} pairs on average"
        );
    }
    for (earlier_jobs, worth) in [BASELINE_JOBS, 10]
        .into_iter()
        .flat_map(|jobs| [0.0, -5.0, -10.0, -20.0].map(|worth| (jobs, worth)))
    {
        let mut jobs: Vec<_> =
            (0..RUNS).filter_map(|seed| watch(seed, worth, earlier_jobs)).collect();
        jobs.sort_unstable();
        println!(
            "a change worth {worth:+} after {earlier_jobs} jobs: rolled back within 20 jobs {:.1}%, at all {:.1}%, median after {}",
            percent(jobs.iter().filter(|&&jobs| jobs <= 20).count()),
            percent(jobs.len()),
            jobs.get(jobs.len() / 2).unwrap_or(&0)
        );
    }
}
