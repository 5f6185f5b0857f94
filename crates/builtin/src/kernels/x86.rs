//! AVX2 and AVX-512 VNNI kernels, chosen by what the running CPU has.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;

use rayon::prelude::*;

use super::tiles::{BLOCK, Block, PANEL_ROWS, SCALES_AT, TILE_BYTES, Tile};
use super::{LANES, plain_weighted_sum};

type Sums = [f32; PANEL_ROWS];

/// Generating reads every weight once a token, and the CPU's own prefetch stops at each page.
const PREFETCH_BYTES: usize = 4 * TILE_BYTES;

/// Proof that the CPU has AVX2, FMA and F16C, and with `vnni` also AVX-512 F and VNNI.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    vnni: bool,
}

impl Vectors {
    pub fn best() -> Option<Self> {
        let avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        let vnni = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
        avx2.then_some(Self { vnni })
    }

    #[cfg(test)]
    pub fn without_vnni(self) -> Self {
        Self { vnni: false }
    }

    pub fn weighted_sum(self, weights: &[f32], rows: &[[i16; LANES]]) -> [f32; LANES] {
        #[target_feature(enable = "avx2")]
        fn widened(weights: &[f32], rows: &[[i16; LANES]]) -> [f32; LANES] {
            plain_weighted_sum(weights, rows)
        }
        // SAFETY: `self` proves that the CPU has AVX2.
        unsafe { widened(weights, rows) }
    }

    /// Multiplies each `columns` values of `input` by the `rows` rows in `tiles`.
    pub fn multiply(self, tiles: &[Tile], rows: usize, columns: usize, input: &[f32]) -> Vec<f32> {
        let quantize = |row: &[f32]| row.chunks(BLOCK).map(Block::quantize).collect();
        let inputs: Vec<Vec<Block>> = input.par_chunks(columns).map(quantize).collect();
        let count = inputs.len();
        let mut by_panel = vec![[0.0; PANEL_ROWS]; rows.div_ceil(PANEL_ROWS) * count];
        let panels = tiles.par_chunks(columns.div_ceil(BLOCK));
        let work = panels.zip(by_panel.par_chunks_mut(count.max(1))).with_min_len(4);
        work.for_each(|(panel, sums)| self.multiply_panel(panel, &inputs, sums));

        let mut output = vec![0.0; count * rows];
        output.par_chunks_mut(rows).enumerate().for_each(|(input, output)| {
            let sums = by_panel[input..].iter().step_by(count);
            for (output, sums) in output.chunks_mut(PANEL_ROWS).zip(sums) {
                output.copy_from_slice(&sums[..output.len()]);
            }
        });
        output
    }

    fn multiply_panel(self, panel: &[Tile], inputs: &[Vec<Block>], sums: &mut [Sums]) {
        let mut done = 0;
        while done < inputs.len() {
            let (inputs, sums) = (&inputs[done..], &mut sums[done..]);
            done += match inputs.len() {
                8.. if self.vnni => self.multiply_group::<8>(panel, inputs, sums),
                4.. => self.multiply_group::<4>(panel, inputs, sums),
                2.. => self.multiply_group::<2>(panel, inputs, sums),
                _ => self.multiply_group::<1>(panel, inputs, sums),
            };
        }
    }

    /// `N` inputs share each load of the weights.
    fn multiply_group<const N: usize>(
        self,
        panel: &[Tile],
        inputs: &[Vec<Block>],
        sums: &mut [Sums],
    ) -> usize {
        let inputs: [&[Block]; N] = from_fn(|input| &inputs[input][..]);
        // SAFETY: `self` proves that the CPU has the features of the kernel that it picks.
        let group = unsafe { if self.vnni { vnni(panel, inputs) } else { avx2(panel, inputs) } };
        sums[..N].copy_from_slice(&group);
        N
    }
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni<const N: usize>(panel: &[Tile], inputs: [&[Block]; N]) -> [Sums; N] {
    let mut sums = [_mm512_setzero_ps(); N];
    for (at, tile) in panel.iter().enumerate() {
        prefetch_after(tile);
        let blocks: [&Block; N] = from_fn(|input| &inputs[input][at]);
        let mut dots: [__m512i; N] = from_fn(|input| _mm512_set1_epi32(blocks[input].correction));
        for group in 0..BLOCK / 4 {
            // SAFETY: the sizes match, and any bits are a valid vector.
            let weights = unsafe { transmute::<[u8; 64], __m512i>(tile.as_chunks().0[group]) };
            for input in 0..N {
                let values = _mm512_set1_epi32(four_values(blocks[input], group));
                dots[input] = _mm512_dpbusd_epi32(dots[input], weights, values);
            }
        }
        let scales = _mm512_cvtph_ps(load_256(tile, SCALES_AT / 32));
        for input in 0..N {
            let scales = _mm512_mul_ps(scales, _mm512_set1_ps(blocks[input].scale));
            sums[input] = _mm512_fmadd_ps(_mm512_cvtepi32_ps(dots[input]), scales, sums[input]);
        }
    }
    // SAFETY: the sizes match, and any bits are valid floats.
    sums.map(|sums| unsafe { transmute::<__m512, Sums>(sums) })
}

#[target_feature(enable = "avx2,fma,f16c")]
fn avx2<const N: usize>(panel: &[Tile], inputs: [&[Block]; N]) -> [Sums; N] {
    let mut sums = [[_mm256_setzero_ps(); 2]; N];
    for (at, tile) in panel.iter().enumerate() {
        prefetch_after(tile);
        let blocks: [&Block; N] = from_fn(|input| &inputs[input][at]);
        let scales = load_256(tile, SCALES_AT / 32);
        let scales = [_mm256_castsi256_si128(scales), _mm256_extracti128_si256::<1>(scales)];
        for (half, scales) in scales.into_iter().enumerate() {
            let dots = avx2_dots(tile, half, blocks);
            let scales = _mm256_cvtph_ps(scales);
            for input in 0..N {
                let scales = _mm256_mul_ps(scales, _mm256_set1_ps(blocks[input].scale));
                let sum = &mut sums[input][half];
                *sum = _mm256_fmadd_ps(_mm256_cvtepi32_ps(dots[input]), scales, *sum);
            }
        }
    }
    // SAFETY: the sizes match, and any bits are valid floats.
    sums.map(|sums| unsafe { transmute::<[__m256; 2], Sums>(sums) })
}

/// The dot products of each block with 8 of the tile's rows.
#[inline]
#[target_feature(enable = "avx2")]
fn avx2_dots<const N: usize>(tile: &Tile, half: usize, blocks: [&Block; N]) -> [__m256i; N] {
    let mut dots = [_mm256_setzero_si256(); N];
    for group in 0..BLOCK / 4 {
        // The offset form would saturate 16 bits, so the weight's sign moves to the input.
        let weights = _mm256_xor_si256(load_256(tile, group * 2 + half), _mm256_set1_epi8(-128));
        let magnitudes = _mm256_abs_epi8(weights);
        for input in 0..N {
            let values = _mm256_set1_epi32(four_values(blocks[input], group));
            let pairs = _mm256_maddubs_epi16(magnitudes, _mm256_sign_epi8(values, weights));
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            dots[input] = _mm256_add_epi32(dots[input], fours);
        }
    }
    dots
}

#[inline]
#[target_feature(enable = "avx2")]
fn load_256(tile: &Tile, index: usize) -> __m256i {
    // SAFETY: the sizes match, and any bits are a valid vector.
    unsafe { transmute::<[u8; 32], __m256i>(tile.as_chunks().0[index]) }
}

#[inline(always)]
fn four_values(block: &Block, group: usize) -> i32 {
    // SAFETY: the sizes match, and any bits are a valid integer.
    unsafe { transmute::<[i8; 4], i32>(block.values.as_chunks().0[group]) }
}

#[inline]
#[target_feature(enable = "sse")]
fn prefetch_after(tile: &Tile) {
    for line in 0..TILE_BYTES.div_ceil(64) {
        // A prefetch past the end is ignored, not a fault.
        _mm_prefetch::<_MM_HINT_T0>(tile.as_ptr().wrapping_add(PREFETCH_BYTES + line * 64).cast());
    }
}
