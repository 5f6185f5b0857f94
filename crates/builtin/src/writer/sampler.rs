//! Chooses the next token from the model's logits.

use std::collections::{BinaryHeap, HashSet};

use super::vocabulary::Vocabulary;

const DEFAULT_TEMPERATURE: f32 = 0.6;
/// A token must be at least this likely, relative to the likeliest.
const MIN_P: f32 = 0.05;
const MAX_CANDIDATES: usize = 40;
const RECENT_TOKENS: usize = 64;
const RECENT_PENALTY: f32 = 0.5;
/// How many tokens may repeat unhindered, and how many if they are copied from the prompt.
const FREE_RUN: usize = 5;
const FREE_COPIED_RUN: usize = 14;
/// Multiplies the penalty for each further token of a repeated run.
const LOOP_GROWTH: f32 = 1.7;
const MAX_RUN: usize = 48;

pub struct Sampler<'a> {
    vocabulary: &'a Vocabulary,
    prompt: &'a [u32],
    temperature: f32,
    rng: fastrand::Rng,
}

impl<'a> Sampler<'a> {
    pub fn new(
        vocabulary: &'a Vocabulary,
        prompt: &'a [u32],
        temperature: Option<f32>,
        rng: fastrand::Rng,
    ) -> Self {
        let temperature = temperature.filter(|value| value.is_finite());
        let temperature = temperature.unwrap_or(DEFAULT_TEMPERATURE).max(0.0);
        Self { vocabulary, prompt, temperature, rng }
    }

    /// Lowers the tokens that would repeat `written`, sparing names and figures from the prompt.
    pub fn discourage_repeats(&self, logits: &mut [f32], written: &[u32]) {
        let Some(&last) = written.last() else { return };
        // Temperature 0 asks for the likeliest text, so only loops are resisted.
        if self.temperature > 0.0 {
            let mut recent: HashSet<_> = written.iter().rev().take(RECENT_TOKENS).collect();
            for pair in self.prompt.windows(2).filter(|pair| pair[0] == last) {
                recent.remove(&pair[1]);
            }
            let is_word =
                |token: u32| self.vocabulary.bytes(token).iter().any(u8::is_ascii_alphabetic);
            for &token in recent.into_iter().filter(|token| is_word(**token)) {
                logits[token as usize] -= RECENT_PENALTY;
            }
        }
        let mut runs: Vec<(usize, u32)> = (1..written.len())
            .map(|end| (shared_ending(&written[..end], written), written[end]))
            .filter(|(run, _)| *run >= FREE_RUN)
            .collect();
        runs.sort_unstable();
        let mut penalised = HashSet::new();
        for (run, token) in runs.into_iter().rev().filter(|(_, token)| penalised.insert(*token)) {
            let free = if self.copies_prompt(written, token) { FREE_COPIED_RUN } else { FREE_RUN };
            if let Some(excess) = run.checked_sub(free) {
                logits[token as usize] -= LOOP_GROWTH.powi(excess as i32);
            }
        }
    }

    fn copies_prompt(&self, written: &[u32], next: u32) -> bool {
        let before = &written[written.len() - 2..];
        self.prompt.windows(3).any(|run| run[2] == next && run[..2] == *before)
    }

    /// `allowed` is asked about the likeliest tokens first, and no further than needed.
    pub fn sample(&mut self, logits: &[f32], mut allowed: impl FnMut(u32) -> bool) -> Option<u32> {
        let finite = logits.iter().zip(0u32..).filter(|(logit, _)| logit.is_finite());
        let mut ranked: BinaryHeap<_> =
            finite.map(|(logit, token)| (rank(*logit), token)).collect();
        let mut in_order = std::iter::from_fn(|| ranked.pop()).map(|(_, token)| token);
        let best = in_order.find(|token| allowed(*token))?;
        if self.temperature == 0.0 {
            return Some(best);
        }
        let gap = |token: u32| logits[token as usize] - logits[best as usize];
        let others = in_order.take_while(|token| gap(*token) >= MIN_P.ln());
        let candidates = [best].into_iter().chain(others.filter(|token| allowed(*token)));
        let weighted = candidates.map(|token| (token, (gap(token) / self.temperature).exp()));
        let weighted: Vec<_> = weighted.take(MAX_CANDIDATES).collect();
        let mut left = self.rng.f32() * weighted.iter().map(|(_, weight)| weight).sum::<f32>();
        let drawn = weighted.into_iter().find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        Some(drawn.map_or(best, |(token, _)| token))
    }
}

fn shared_ending(a: &[u32], b: &[u32]) -> usize {
    a.iter().rev().zip(b.iter().rev()).take(MAX_RUN).take_while(|(a, b)| a == b).count()
}

/// An integer that orders as the float does.
fn rank(value: f32) -> i32 {
    let magnitude = value.abs().to_bits().cast_signed();
    if value < 0.0 { -magnitude } else { magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::writer::scripted::vocabulary;

    fn penalty(prompt: &str, written: &str, next: u8) -> f32 {
        let vocabulary = vocabulary(&[]);
        let [prompt, written] =
            [prompt, written].map(|text| vocabulary.spell(text.as_bytes()).unwrap());
        let mut logits = [0.0; 257];
        Sampler::new(&vocabulary, &prompt, None, fastrand::Rng::with_seed(1))
            .discourage_repeats(&mut logits, &written);
        -logits[usize::from(next)]
    }

    #[test]
    fn loops_are_resisted_but_names_and_figures_are_not() {
        assert_eq!(penalty("", "a b ", b'a'), RECENT_PENALTY);
        assert_eq!(penalty("", "100 or 10", b'0'), 0.0);
        assert_eq!(penalty("The AeroGlide", "AeroGlide or AeroGlid", b'e'), 0.0);
        assert_eq!(penalty("costs $1,249.99", "$1,249.99 or $1,249.9", b'9'), 0.0);
        for prompt in ["", "so good so good"] {
            assert!(penalty(prompt, &"so good ".repeat(4), b's') > 20.0);
        }
    }

    #[test]
    fn draws_follow_the_logits_among_likely_allowed_tokens() {
        let vocabulary = vocabulary(&[]);
        let logits = [9.0, -1.0, -1.0 - 3f32.ln(), -5.0, f32::NAN];
        for (temperature, expected) in [(0.0, 1000..1001), (1.0, 710..790)] {
            let rng = fastrand::Rng::with_seed(1);
            let mut sampler = Sampler::new(&vocabulary, &[], Some(temperature), rng);
            let mut counts = [0; 5];
            for _ in 0..1000 {
                counts[sampler.sample(&logits, |token| token != 0).unwrap() as usize] += 1;
            }
            assert!(expected.contains(&counts[1]) && counts[1] + counts[2] == 1000, "{counts:?}");
        }
    }
}
