//! The arithmetic for which candle does not choose vector instructions at run time.
//!
//! candle 0.11 dispatches Q8_0 products only to VNNI, only for widths that are multiples of 256,
//! and from a second copy of the weights. On other x86 CPUs a plain build runs them scalar.

mod attention;
mod matrix;
mod tiles;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

pub use attention::Head;
pub use matrix::{Matrix, SharedBytes};
pub use tiles::{pack, packed_len};

const LANES: usize = 64;
/// One and a half times 2 to the 23rd, where floats are exactly one apart.
const ROUNDER: f32 = 12_582_912.0;

pub fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// The sum of the rows, each times its weight.
fn weighted_sum(weights: &[f32], rows: &[[i16; LANES]]) -> [f32; LANES] {
    #[cfg(target_arch = "x86_64")]
    if let Some(vectors) = x86::Vectors::best() {
        return vectors.weighted_sum(weights, rows);
    }
    plain_weighted_sum(weights, rows)
}

/// Inlined so that it is compiled again with its caller's instruction set.
#[inline(always)]
fn plain_weighted_sum(weights: &[f32], rows: &[[i16; LANES]]) -> [f32; LANES] {
    let mut sums = [0.0; LANES];
    for (weight, row) in weights.iter().zip(rows) {
        for lane in 0..LANES {
            sums[lane] += weight * f32::from(row[lane]);
        }
    }
    sums
}

/// The largest magnitude. Floats order as their bits do, and integer maxima vectorise.
#[inline]
fn peak(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |peak, value| value.abs().to_bits().max(peak)))
}

/// The nearest integer to a small value, in the result's low 16 bits. Unlike `round`, this
/// vectorises on every CPU: the addition pushes the fraction out of the mantissa.
#[inline]
fn nearest(value: f32) -> u32 {
    (value + ROUNDER).to_bits()
}

/// `e` to the `x`, within 1e-5 for `x` from -50 to 50 and held there beyond. Unlike the standard
/// one it vectorises, and it never gives the subnormal numbers that slow some CPUs.
#[inline]
pub fn exp(x: f32) -> f32 {
    const TAYLOR: [f32; 6] = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let x = x.clamp(-50.0, 50.0);
    let twos = nearest(x * std::f32::consts::LOG2_E);
    let rest = x - (f32::from_bits(twos) - ROUNDER) * std::f32::consts::LN_2;
    let power_of_two = f32::from_bits(twos.wrapping_add(127) << 23);
    power_of_two * TAYLOR.iter().fold(0.0, |sum, term| sum * rest + term)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_the_standard_one() {
        for x in (-5000..=5000).map(|step| step as f32 / 100.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-5, "{x}");
        }
    }
}
