//! A Q8_0 weight matrix, multiplied by the fastest kernel that the CPU can run.

use std::ops::Range;
use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul, ggml_file::qtensor_from_ggml};
use candle_core::{Device, Module, Tensor};

use super::tiles::{BLOCK, PANEL_ROWS, Tile, pack, packed_len, read_row};
#[cfg(target_arch = "x86_64")]
use super::x86::Vectors;

pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

enum Kernel {
    #[cfg(target_arch = "x86_64")]
    X86(Vectors),
    /// NEON on Arm, and plain loops elsewhere.
    Candle(QMatMul),
}

struct Panels {
    bytes: SharedBytes,
    range: Range<usize>,
    rows: usize,
    columns: usize,
}

impl Panels {
    fn tiles(&self) -> &[Tile] {
        (*self.bytes).as_ref()[self.range.clone()].as_chunks().0
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (half::f16, [i8; BLOCK])> {
        let width = self.columns.div_ceil(BLOCK);
        let panel = &self.tiles()[row / PANEL_ROWS * width..][..width];
        panel.iter().map(move |tile| read_row(tile, row % PANEL_ROWS))
    }

    fn for_candle(&self) -> candle_core::Result<Kernel> {
        let mut blocks = Vec::with_capacity(self.range.len());
        for (scale, values) in (0..self.rows).flat_map(|row| self.row(row)) {
            blocks.extend(scale.to_ne_bytes());
            blocks.extend(values.map(i8::cast_unsigned));
        }
        let shape = vec![self.rows, self.columns.next_multiple_of(BLOCK)];
        let tensor = qtensor_from_ggml(GgmlDType::Q8_0, &blocks, shape, &Device::Cpu)?;
        QMatMul::from_qtensor(tensor).map(Kernel::Candle)
    }
}

pub struct Matrix {
    panels: Panels,
    kernel: Kernel,
}

impl Matrix {
    /// `bytes` holds, from `start` on, what `pack` made of a matrix of this size.
    pub fn packed(
        bytes: SharedBytes,
        start: usize,
        rows: usize,
        columns: usize,
    ) -> candle_core::Result<Self> {
        let panels =
            Panels { bytes, range: start..start + packed_len(rows, columns), rows, columns };
        #[cfg(target_arch = "x86_64")]
        if let Some(vectors) = Vectors::best() {
            return Ok(Self { panels, kernel: Kernel::X86(vectors) });
        }
        Ok(Self { kernel: panels.for_candle()?, panels })
    }

    pub fn quantize(values: &[f32], columns: usize) -> candle_core::Result<Self> {
        Self::packed(Arc::new(pack(values, columns)), 0, values.len() / columns, columns)
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let blocks = self.panels.row(row);
        let values = blocks.flat_map(|(scale, block)| block.map(|q| scale.to_f32() * f32::from(q)));
        values.take(self.panels.columns)
    }

    /// Takes inputs end to end, and gives each one's products with every row, end to end.
    pub fn apply(&self, input: &[f32]) -> candle_core::Result<Vec<f32>> {
        let columns = self.panels.columns;
        match &self.kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::X86(vectors) => {
                Ok(vectors.multiply(self.panels.tiles(), self.panels.rows, columns, input))
            }
            Kernel::Candle(matrix) => {
                let input = Tensor::from_slice(input, ((), columns), &Device::Cpu)?;
                let input =
                    input.pad_with_zeros(1, 0, columns.next_multiple_of(BLOCK) - columns)?;
                matrix.forward(&input)?.flatten_all()?.to_vec1()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_values;

    fn kernels(panels: &Panels) -> Vec<Kernel> {
        let mut kernels = vec![panels.for_candle().unwrap()];
        #[cfg(target_arch = "x86_64")]
        if let Some(best) = Vectors::best() {
            kernels.extend([best, best.without_vnni()].map(Kernel::X86));
        }
        kernels
    }

    /// Every kernel must match the plain product to within `tolerance` of a typical sum.
    fn check(weights: &[f32], input: &[f32], columns: usize, tolerance: f32) {
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let products = |input| weights.chunks(columns).map(move |row| dot(row, input));
        let expected: Vec<f32> = input.chunks(columns).flat_map(products).collect();
        let mut matrix = Matrix::quantize(weights, columns).unwrap();
        for (index, kernel) in kernels(&matrix.panels).into_iter().enumerate() {
            matrix.kernel = kernel;
            let actual = matrix.apply(input).unwrap();
            assert_eq!(actual.len(), expected.len());
            for (actual, expected) in actual.iter().zip(&expected) {
                let error = (actual - expected).abs() / (columns as f32).sqrt();
                assert!(error <= tolerance, "kernel {index}: {actual} for {expected}");
            }
        }
    }

    #[test]
    fn kernels_match_the_plain_product_at_every_size() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (rows, columns, inputs) in [(16, 32, 1), (48, 256, 15), (21, 40, 3), (1, 1, 9)] {
            let weights = random_values(&mut rng, rows * columns);
            check(&weights, &random_values(&mut rng, inputs * columns), columns, 0.01);
        }
    }

    #[test]
    fn kernels_are_exact_at_the_extremes() {
        for (weight, input) in [(127.0, 127.0), (-127.0, 127.0), (-127.0, -127.0), (0.0, 0.0)] {
            check(&[weight; 16 * 64], &[input; 2 * 64], 64, 0.0);
        }
    }

    #[test]
    fn rows_read_back_as_candle_quantises_them() {
        let values = random_values(&mut fastrand::Rng::with_seed(2), 20 * 64);
        let matrix = Matrix::quantize(&values, 64).unwrap();
        let tensor = Tensor::from_slice(&values, 20 * 64, &Device::Cpu).unwrap();
        let expected = candle_core::quantized::QTensor::quantize(&tensor, GgmlDType::Q8_0).unwrap();
        let expected: Vec<f32> = expected.dequantize(&Device::Cpu).unwrap().to_vec1().unwrap();
        assert_eq!((0..20).flat_map(|row| matrix.row(row)).collect::<Vec<_>>(), expected);
    }
}
