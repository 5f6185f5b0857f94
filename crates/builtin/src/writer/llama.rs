//! The Llama forward pass, which remembers the tokens that it last read.

use rayon::prelude::*;

use super::config::Config;
use super::weights::{Layer, Weights};
use crate::failure::{Result, crashed};
use crate::kernels::{Head, add, exp};
use crate::worker::Abandoned;

/// Enough tokens to share the cost of reading the weights, and few enough to stay in cache.
const BATCH: usize = 96;

pub struct Llama {
    config: Config,
    weights: Weights,
    /// For each layer, its key heads.
    heads: Vec<Vec<Head>>,
    /// The tokens whose keys and values every layer holds.
    known: Vec<u32>,
}

impl Llama {
    pub fn new(config: Config, weights: Weights) -> Self {
        let heads = vec![vec![Head::new(config.head_width); config.key_heads]; config.layers];
        Self { config, weights, heads, known: Vec::new() }
    }

    /// The logits of the token after `tokens`. Reads only what differs from the last call's.
    pub fn predict(&mut self, tokens: &[u32], abandoned: &Abandoned) -> Result<Vec<f32>> {
        let shared = self.known.iter().zip(tokens).take_while(|(old, new)| old == new).count();
        self.known.truncate(shared.min(tokens.len().saturating_sub(1)));
        let mut states = Vec::new();
        for batch in tokens[self.known.len()..].chunks(BATCH) {
            let embed = |token: &u32| self.weights.embedding.row(*token as usize);
            states = batch.iter().flat_map(embed).collect();
            let turns = turns(&self.config, self.known.len(), batch.len());
            for (layer, heads) in self.weights.layers.iter().zip(&mut self.heads) {
                abandoned.check()?;
                let pass =
                    Pass { config: &self.config, layer, start: self.known.len(), turns: &turns };
                pass.attend(heads, &mut states).map_err(crashed)?;
                pass.feed_forward(&mut states).map_err(crashed)?;
            }
            self.known.extend(batch);
        }
        let last = &states[states.len().saturating_sub(self.config.width)..];
        let last = normalize(last, &self.weights.final_norm, self.config.epsilon);
        let output = self.weights.output.as_ref().unwrap_or(&self.weights.embedding);
        output.apply(&last).map_err(crashed)
    }
}

/// For each position, the sine and cosine of each pair of dimensions.
fn turns(config: &Config, start: usize, count: usize) -> Vec<Vec<(f32, f32)>> {
    let at = |position| config.rotations.iter().map(move |turn| (position as f32 * turn).sin_cos());
    (start..start + count).map(|position| at(position).collect()).collect()
}

/// One layer's work on one batch of tokens.
struct Pass<'a> {
    config: &'a Config,
    layer: &'a Layer,
    start: usize,
    turns: &'a [Vec<(f32, f32)>],
}

impl Pass<'_> {
    fn attend(&self, heads: &mut [Head], states: &mut [f32]) -> candle_core::Result<()> {
        let Config { head_width: width, heads: query_heads, key_heads, epsilon, .. } = *self.config;
        let (layer, count) = (self.layer, self.turns.len());
        let input = normalize(states, &layer.attention_norm, epsilon);
        let (queries, (keys, values)) = rayon::join(
            || layer.query.apply(&input),
            || rayon::join(|| layer.key.apply(&input), || layer.value.apply(&input)),
        );
        let (queries, keys, values) = (self.rotate(queries?), self.rotate(keys?), values?);

        // Going head by head keeps each one's keys in the CPU's cache.
        let group = query_heads / key_heads * width;
        let mut by_head = vec![0.0; queries.len()];
        let work = heads.par_iter_mut().zip(by_head.par_chunks_mut(count * group)).enumerate();
        work.for_each(|(index, (head, output))| {
            for (token, output) in output.chunks_mut(group).enumerate() {
                let (slot, position) = (token * key_heads + index, self.start + token);
                head.store(
                    position,
                    &keys[slot * width..][..width],
                    &values[slot * width..][..width],
                );
                let queries = queries[slot * group..][..group].chunks(width);
                for (query, output) in queries.zip(output.chunks_mut(width)) {
                    head.attend(query, position + 1, output);
                }
            }
        });
        let mut by_token = Vec::with_capacity(by_head.len());
        for token in 0..count {
            by_head.chunks(group).skip(token).step_by(count).for_each(|part| by_token.extend(part));
        }
        add(states, &layer.attended.apply(&by_token)?);
        Ok(())
    }

    fn rotate(&self, mut vectors: Vec<f32>) -> Vec<f32> {
        let token_width = vectors.len() / self.turns.len();
        for (token, turns) in vectors.chunks_mut(token_width).zip(self.turns) {
            for head in token.chunks_mut(self.config.head_width) {
                let (xs, ys) = head.split_at_mut(turns.len());
                for ((x, y), (sin, cos)) in xs.iter_mut().zip(ys).zip(turns) {
                    (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
                }
            }
        }
        vectors
    }

    fn feed_forward(&self, states: &mut [f32]) -> candle_core::Result<()> {
        let layer = self.layer;
        let input = normalize(states, &layer.feed_norm, self.config.epsilon);
        let (gates, inner) = rayon::join(|| layer.gate.apply(&input), || layer.up.apply(&input));
        let (gates, mut inner, width) = (gates?, inner?, self.config.inner_width);
        inner.par_chunks_mut(width).zip(gates.par_chunks(width)).for_each(|(inner, gates)| {
            for (value, gate) in inner.iter_mut().zip(gates) {
                *value *= gate / (1.0 + exp(-gate));
            }
        });
        add(states, &layer.down.apply(&inner)?);
        Ok(())
    }
}

fn normalize(states: &[f32], gains: &[f32], epsilon: f32) -> Vec<f32> {
    let mut output = Vec::with_capacity(states.len());
    for state in states.chunks(gains.len()) {
        let mean_square = state.iter().map(|value| value * value).sum::<f32>() / gains.len() as f32;
        let scale = (mean_square + epsilon).sqrt().recip();
        output.extend(state.iter().zip(gains).map(|(value, gain)| value * scale * gain));
    }
    output
}
