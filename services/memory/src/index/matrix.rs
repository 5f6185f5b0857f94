//! Vectors of one dimension at a byte for each value, side by side in memory.

use std::collections::HashMap;

const QUERY_SCALE: f32 = i16::MAX as f32;

pub struct Matrix {
    dimension: usize,
    values: Vec<i8>,
    /// For each row, its item and the inverse of its length.
    rows: Vec<(i64, f32)>,
    row_of: HashMap<i64, usize>,
}

impl Matrix {
    /// Here and below, vectors have this dimension, which is not 0, and a length of 1 or 0.
    pub fn new(dimension: usize) -> Self {
        Self { dimension, values: Vec::new(), rows: Vec::new(), row_of: HashMap::new() }
    }

    /// In bytes, of the values alone.
    pub fn size(&self) -> usize {
        self.values.len()
    }

    pub fn insert(&mut self, item: i64, vector: &[f32]) {
        self.remove(item);
        let largest = vector.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let scale = if largest > 0.0 { f32::from(i8::MAX) / largest } else { 0.0 };
        let start = self.values.len();
        self.values.extend(vector.iter().map(|value| round(value * scale) as i8));
        let squares: i32 = self.values[start..].iter().map(|&value| i32::from(value).pow(2)).sum();
        self.row_of.insert(item, self.rows.len());
        self.rows.push((item, (squares.max(1) as f32).sqrt().recip()));
    }

    /// The last row fills the gap.
    pub fn remove(&mut self, item: i64) {
        let Some(row) = self.row_of.remove(&item) else { return };
        self.rows.swap_remove(row);
        let last = self.rows.len() * self.dimension;
        self.values.copy_within(last.., row * self.dimension);
        self.values.truncate(last);
        if let Some(&(moved, _)) = self.rows.get(row) {
            self.row_of.insert(moved, row);
        }
        if self.values.len() < self.values.capacity() / 4 {
            self.values.shrink_to_fit();
        }
    }

    /// Items with their cosines, nearest first; of equals, the higher item.
    pub fn nearest(&self, query: &[f32], limit: usize) -> Vec<(i64, f32)> {
        let query: Vec<_> = query.iter().map(|value| round(value * QUERY_SCALE) as i16).collect();
        let rows = self.rows.iter().zip(self.values.chunks_exact(self.dimension));
        let mut found: Vec<_> = rows
            .map(|(&(item, scale), row)| {
                (item, (dot(row, &query) as f32 * scale / QUERY_SCALE).clamp(-1.0, 1.0))
            })
            .collect();
        let order = |a: &(i64, f32), b: &(i64, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
        if limit < found.len() {
            found.select_nth_unstable_by(limit, order);
            found = found[..limit].to_vec();
        }
        found.sort_unstable_by(order);
        found
    }
}

/// To be cut to an integer by `as`. On baseline x86-64, `f32::round` is a library call.
fn round(value: f32) -> f32 {
    value + 0.5_f32.copysign(value)
}

/// At most the product of the lengths: 127 × √65,536 × 32,767, half of what an `i32` holds.
fn dot(row: &[i8], query: &[i16]) -> i32 {
    row.iter().zip(query).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

#[cfg(test)]
mod tests {
    use super::{
        super::vector::{MOST_DIMENSIONS, unit},
        *,
    };

    #[test]
    fn agrees_with_plain_arithmetic_through_inserts_and_removals() {
        let mut rng = fastrand::Rng::with_seed(1);
        for dimension in [1, 7, 32, 33, 451] {
            let random = |rng: &mut fastrand::Rng| {
                unit(&(0..dimension).map(|_| rng.f32() - 0.5).collect::<Vec<_>>())
            };
            let (mut matrix, mut plain) = (Matrix::new(dimension), HashMap::new());
            for _ in 0..200 {
                let item = rng.i64(0..20);
                if rng.bool() {
                    plain.insert(item, random(&mut rng));
                    matrix.insert(item, &plain[&item]);
                } else {
                    plain.remove(&item);
                    matrix.remove(item);
                }
                let query = random(&mut rng);
                let found = matrix.nearest(&query, usize::MAX);
                assert_eq!(found.len(), plain.len());
                assert!(found.is_sorted_by(|a, b| a.1 >= b.1));
                assert_eq!(matrix.nearest(&query, 3), found[..found.len().min(3)]);
                for (item, cosine) in found {
                    assert!((cosine - inkloop_models::cosine(&query, &plain[&item])).abs() < 0.01);
                }
            }
        }
    }

    #[test]
    fn the_widest_vector_does_not_overflow() {
        let vector = unit(&vec![1.0; MOST_DIMENSIONS]);
        let mut matrix = Matrix::new(MOST_DIMENSIONS);
        matrix.insert(1, &vector);
        assert!(matrix.nearest(&vector, 1)[0].1 > 0.999);
    }
}
