//! The tests of a trial and of a change in force, on made-up pairs: a simulation, with 1,000 seeded
//! runs of each case. One pair in five is a tie.

use inkloop_evolution::statistics::{Pair, Verdict, does_harm, judge};

const RUNS: u64 = 1000;

/// How often a text fails a gate, whichever version wrote it.
const GATE_FAILURES: [f64; 2] = [0.0, 0.1];

/// `share` is of the pairs that the judge decides, which the candidate wins. A gate outranks it.
fn pair(random: &mut fastrand::Rng, share: f64, gates: f64) -> Pair {
    let judged = if random.u8(..5) == 0 { 0 } else { 2 * i8::from(random.f64() < share) - 1 };
    let [failed, fails] = [(); 2].map(|()| i8::from(random.f64() < gates));
    let outcome = if failed == fails { judged } else { failed - fails };
    Pair { outcome, more_failed_gates: (fails - failed).into(), ..Pair::default() }
}

fn is_promoted(pairs: &[Pair]) -> Option<bool> {
    match judge(pairs, false) {
        Verdict::Undecided(_) => None,
        verdict => Some(verdict == Verdict::Better),
    }
}

/// How often the test says yes, in percent, and after how many pairs it ends on average.
fn measure(share: f64, gates: f64, test: fn(&[Pair]) -> Option<bool>) -> (f64, f64) {
    let (mut yes, mut count) = (0, 0);
    for seed in 0..RUNS {
        let (random, mut pairs) = (&mut fastrand::Rng::with_seed(seed), Vec::new());
        let answer = loop {
            match test(&pairs) {
                Some(answer) => break answer,
                None => pairs.push(pair(random, share, gates)),
            }
        };
        (yes, count) = (yes + u32::from(answer), count + pairs.len());
    }
    (100.0 * f64::from(yes) / RUNS as f64, count as f64 / RUNS as f64)
}

fn main() {
    for gates in GATE_FAILURES {
        println!("with {gates} of texts failing a gate");
        for share in [0.3, 0.5, 0.6, 0.7, 0.8, 0.9] {
            let (promoted, pairs) = measure(share, gates, is_promoted);
            println!("a change that wins {share}: promoted {promoted:.1}%, after {pairs:.0} pairs");
        }
        for share in [0.6, 0.5, 0.4, 0.35, 0.31, 0.2] {
            let (undone, pairs) = measure(1.0 - share, gates, does_harm);
            println!(
                "a change that wins {share}: rolled back {undone:.1}%, after {pairs:.0} pairs"
            );
        }
    }
}
