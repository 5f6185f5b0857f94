//! Q8_0 blocks, and the tiles that hold 16 rows' blocks interleaved for vector loads.
//!
//! A tile is 8 groups of 16 rows of 4 values, each value plus 128, then 16 little-endian f16
//! scales. A panel is the tiles of 16 rows from left to right. Edges are padded with zeros.

use half::f16;
use rayon::prelude::*;

use super::{nearest, peak};

pub const BLOCK: usize = 32;
pub const PANEL_ROWS: usize = 16;
pub const SCALES_AT: usize = BLOCK * PANEL_ROWS;
pub const TILE_BYTES: usize = SCALES_AT + 2 * PANEL_ROWS;

pub type Tile = [u8; TILE_BYTES];

#[derive(Clone, Copy)]
pub struct Block {
    pub values: [i8; BLOCK],
    pub scale: f32,
    /// Cancels, in a dot product, the 128 that a tile adds to its values.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub correction: i32,
}

impl Block {
    /// Takes at most `BLOCK` values.
    #[inline]
    pub fn quantize(values: &[f32]) -> Self {
        let padded: [f32; BLOCK] = values
            .try_into()
            .unwrap_or_else(|_| std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0)));
        let scale = peak(&padded) / 127.0;
        let inverse = if scale.is_normal() { scale.recip() } else { 0.0 };
        let values = padded.map(|value| nearest(value * inverse) as i8);
        let sum = values.iter().fold(0i32, |sum, value| sum.wrapping_add(i32::from(*value)));
        Self { values, scale, correction: sum * -128 }
    }
}

pub fn packed_len(rows: usize, columns: usize) -> usize {
    rows.div_ceil(PANEL_ROWS) * columns.div_ceil(BLOCK) * TILE_BYTES
}

/// Quantises a row-major matrix into panels.
pub fn pack(values: &[f32], columns: usize) -> Vec<u8> {
    let mut packed = vec![0; packed_len(values.len() / columns, columns)];
    let panels = packed.par_chunks_mut(packed_len(1, columns));
    panels.zip(values.par_chunks(PANEL_ROWS * columns)).for_each(|(panel, rows)| {
        for (row, values) in rows.chunks(columns).enumerate() {
            for (tile, values) in panel.as_chunks_mut().0.iter_mut().zip(values.chunks(BLOCK)) {
                write_row(tile, row, &Block::quantize(values));
            }
        }
    });
    packed
}

fn write_row(tile: &mut Tile, row: usize, block: &Block) {
    for (column, value) in block.values.iter().enumerate() {
        tile[place(row, column)] = value.cast_unsigned() ^ 0x80;
    }
    tile[SCALES_AT + 2 * row..][..2].copy_from_slice(&f16::from_f32(block.scale).to_le_bytes());
}

pub fn read_row(tile: &Tile, row: usize) -> (f16, [i8; BLOCK]) {
    let scale = f16::from_le_bytes([tile[SCALES_AT + 2 * row], tile[SCALES_AT + 2 * row + 1]]);
    (scale, std::array::from_fn(|column| (tile[place(row, column)] ^ 0x80).cast_signed()))
}

fn place(row: usize, column: usize) -> usize {
    (column / 4 * PANEL_ROWS + row) * 4 + column % 4
}
