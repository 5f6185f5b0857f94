//! One head's keys and values, and attention over them.
//!
//! They are kept as 16-bit integers with a scale for each position: half the memory of f32, and
//! laid out so that both of attention's products are a `weighted_sum`.

use super::{LANES, exp, nearest, peak, weighted_sum};

#[derive(Clone)]
pub struct Head {
    width: usize,
    /// For each run of `LANES` positions, a row for each dimension.
    keys: Vec<[i16; LANES]>,
    key_scales: Vec<f32>,
    /// For each run of `LANES` dimensions, a row for each position.
    values: Vec<Vec<[i16; LANES]>>,
    value_scales: Vec<f32>,
}

impl Head {
    pub fn new(width: usize) -> Self {
        let values = vec![Vec::new(); width.div_ceil(LANES)];
        Self { width, keys: Vec::new(), key_scales: Vec::new(), values, value_scales: Vec::new() }
    }

    /// Forgets whatever was stored at `position` and after it.
    pub fn store(&mut self, position: usize, key: &[f32], value: &[f32]) {
        let first_row = position / LANES * self.width;
        self.keys.resize(first_row + self.width, [0; LANES]);
        let (scale, inverse) = scale_of(key);
        for (row, part) in self.keys[first_row..].iter_mut().zip(key) {
            row[position % LANES] = nearest(part * inverse) as i16;
        }
        self.key_scales.truncate(position);
        self.key_scales.push(scale / (self.width as f32).sqrt());

        let (scale, inverse) = scale_of(value);
        for (rows, parts) in self.values.iter_mut().zip(value.chunks(LANES)) {
            let mut row = [0; LANES];
            row.iter_mut().zip(parts).for_each(|(to, part)| *to = nearest(part * inverse) as i16);
            rows.truncate(position);
            rows.push(row);
        }
        self.value_scales.truncate(position);
        self.value_scales.push(scale);
    }

    /// Mixes the values of the first `visible` positions by how well their keys match `query`.
    pub fn attend(&self, query: &[f32], visible: usize, output: &mut [f32]) {
        let mut weights = Vec::with_capacity(visible.next_multiple_of(LANES));
        for keys in self.keys.chunks(self.width).take(visible.div_ceil(LANES)) {
            weights.extend(weighted_sum(query, keys));
        }
        weights.truncate(visible);
        weights.iter_mut().zip(&self.key_scales).for_each(|(weight, scale)| *weight *= scale);
        let highest = weights.iter().copied().fold(f32::MIN, f32::max);
        weights.iter_mut().for_each(|weight| *weight = exp(*weight - highest));
        let share = weights.iter().sum::<f32>().recip();
        for (weight, scale) in weights.iter_mut().zip(&self.value_scales) {
            *weight *= scale * share;
        }
        for (output, values) in output.chunks_mut(LANES).zip(&self.values) {
            output.copy_from_slice(&weighted_sum(&weights, values)[..output.len()]);
        }
    }
}

fn scale_of(vector: &[f32]) -> (f32, f32) {
    let scale = peak(vector) / f32::from(i16::MAX);
    (scale, if scale.is_normal() { scale.recip() } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_values;

    #[test]
    fn attention_matches_the_plain_form() {
        let mut rng = fastrand::Rng::with_seed(3);
        for (width, stored, visible) in [(8, 1, 1), (64, 130, 130), (64, 130, 64), (96, 70, 65)] {
            let mut vectors = || (0..stored).map(|_| random_values(&mut rng, width)).collect();
            let [keys, values, stale]: [Vec<Vec<f32>>; 3] = [vectors(), vectors(), vectors()];
            let mut head = Head::new(width);
            (0..stored).for_each(|at| head.store(at, &stale[at], &stale[at]));
            (0..stored).for_each(|at| head.store(at, &keys[at], &values[at]));
            let query: Vec<f32> = stale[0].iter().map(|part| part * 8.0).collect();
            let mut actual = vec![0.0; width];
            head.attend(&query, visible, &mut actual);

            let dot = |key: &[f32]| key.iter().zip(&query).map(|(k, q)| k * q).sum::<f32>();
            let weight = |at: usize| (dot(&keys[at]) / (width as f32).sqrt()).exp();
            let total: f32 = (0..visible).map(weight).sum();
            for (part, actual) in actual.iter().enumerate() {
                let expected: f32 = (0..visible).map(|at| weight(at) * values[at][part]).sum();
                assert!((actual - expected / total).abs() < 1e-3, "width {width}");
            }
        }
    }
}
