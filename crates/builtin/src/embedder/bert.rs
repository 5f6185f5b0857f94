//! The BERT encoder, at Q8_0. A batch's texts lie end to end, so no work goes on padding.

use candle_core::{Device, Tensor};
use candle_nn::ops::layer_norm;

use super::settings::Shape;
use crate::checkpoint::Checkpoint;
use crate::failure::{Result, crashed};
use crate::kernels::{Head, Matrix, add};

struct Dense {
    weight: Matrix,
    bias: Vec<f32>,
}

impl Dense {
    fn apply(&self, input: &[f32]) -> candle_core::Result<Vec<f32>> {
        let mut output = self.weight.apply(input)?;
        output.chunks_mut(self.bias.len()).for_each(|row| add(row, &self.bias));
        Ok(output)
    }
}

struct Norm {
    weight: Tensor,
    bias: Tensor,
    epsilon: f32,
}

impl Norm {
    fn apply(&self, input: Vec<f32>) -> candle_core::Result<Vec<f32>> {
        let input = Tensor::from_vec(input, ((), self.bias.elem_count()), &Device::Cpu)?;
        layer_norm(&input, &self.weight, &self.bias, self.epsilon)?.flatten_all()?.to_vec1()
    }
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attended: Dense,
    attended_norm: Norm,
    up: Dense,
    down: Dense,
    down_norm: Norm,
}

pub struct Bert {
    shape: Shape,
    /// The word table is most of the model, so its rows are read only as texts need them.
    checkpoint: Checkpoint,
    word_table: String,
    /// With the first segment's embedding added to each.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(checkpoint: Checkpoint, shape: Shape) -> Result<Self> {
        let (width, inner) = (shape.hidden_size, shape.intermediate_size);
        let root =
            if checkpoint.has("bert.embeddings.word_embeddings.weight") { "bert." } else { "" };
        let vector = |name: String, length| checkpoint.vector(&format!("{root}{name}"), length);
        let dense = |name: String, outputs, inputs| -> Result<Dense> {
            let weight = format!("{root}{name}.weight");
            let weight = checkpoint.rows(&weight, &[outputs, inputs], 0..outputs)?;
            Ok(Dense {
                weight: Matrix::quantize(&weight, inputs).map_err(crashed)?,
                bias: vector(format!("{name}.bias"), outputs)?,
            })
        };
        let norm = |name: String| -> Result<Norm> {
            let tensor = |part| {
                let values = vector(format!("{name}.LayerNorm.{part}"), width)?;
                Tensor::new(values, &Device::Cpu).map_err(crashed)
            };
            Ok(Norm {
                weight: tensor("weight")?,
                bias: tensor("bias")?,
                epsilon: shape.layer_norm_eps,
            })
        };
        let layer = |index| {
            let name = |part| format!("encoder.layer.{index}.{part}");
            Ok(Layer {
                query: dense(name("attention.self.query"), width, width)?,
                key: dense(name("attention.self.key"), width, width)?,
                value: dense(name("attention.self.value"), width, width)?,
                attended: dense(name("attention.output.dense"), width, width)?,
                attended_norm: norm(name("attention.output"))?,
                up: dense(name("intermediate.dense"), inner, width)?,
                down: dense(name("output.dense"), width, inner)?,
                down_norm: norm(name("output"))?,
            })
        };
        let layers = (0..shape.num_hidden_layers).map(layer).collect::<Result<_>>()?;
        let norm = norm("embeddings".into())?;

        let table = |name| format!("{root}embeddings.{name}_embeddings.weight");
        let places = shape.max_position_embeddings;
        let mut positions = checkpoint.rows(&table("position"), &[places, width], 0..places)?;
        let segment =
            checkpoint.rows(&table("token_type"), &[shape.type_vocab_size, width], [0])?;
        positions.iter_mut().zip(segment.iter().cycle()).for_each(|(sum, term)| *sum += term);
        Ok(Self { word_table: table("word"), shape, checkpoint, positions, norm, layers })
    }

    /// One vector for each token, text after text.
    pub fn encode(&self, texts: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let width = self.shape.hidden_size;
        let mut embedded = Vec::new();
        for tokens in texts {
            let rows = tokens.iter().map(|token| *token as usize);
            let words =
                self.checkpoint.rows(&self.word_table, &[self.shape.vocab_size, width], rows)?;
            embedded.extend(words.iter().zip(&self.positions).map(|(word, place)| word + place));
        }
        let states = self.run_layers(embedded, texts).map_err(crashed)?;
        Ok(states.chunks(width).map(<[f32]>::to_vec).collect())
    }

    fn run_layers(&self, input: Vec<f32>, texts: &[&[u32]]) -> candle_core::Result<Vec<f32>> {
        let mut states = self.norm.apply(input)?;
        for layer in &self.layers {
            let attended = layer.attended.apply(&self.attend(layer, &states, texts)?)?;
            add(&mut states, &attended);
            states = layer.attended_norm.apply(states)?;
            let mut inner = layer.up.apply(&states)?;
            inner.iter_mut().for_each(|value| *value = gelu(*value));
            add(&mut states, &layer.down.apply(&inner)?);
            states = layer.down_norm.apply(states)?;
        }
        Ok(states)
    }

    fn attend(
        &self,
        layer: &Layer,
        states: &[f32],
        texts: &[&[u32]],
    ) -> candle_core::Result<Vec<f32>> {
        let width = self.shape.hidden_size;
        let head_width = width / self.shape.num_attention_heads;
        let queries = layer.query.apply(states)?;
        let (keys, values) = (layer.key.apply(states)?, layer.value.apply(states)?);
        let mut output = vec![0.0; states.len()];
        let mut head = Head::new(head_width);
        let mut first_token = 0;
        for length in texts.iter().map(|tokens| tokens.len()) {
            for offset in (0..width).step_by(head_width) {
                let part = |position: usize| {
                    let start = (first_token + position) * width + offset;
                    start..start + head_width
                };
                (0..length).for_each(|at| head.store(at, &keys[part(at)], &values[part(at)]));
                (0..length)
                    .for_each(|at| head.attend(&queries[part(at)], length, &mut output[part(at)]));
            }
            first_token += length;
        }
        Ok(output)
    }
}

/// GELU, with erf by Abramowitz and Stegun's formula 7.1.28, which is within 3e-7.
#[inline]
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 7] =
        [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.0523076e-2, 1.0];
    // Past 5 the tail is nothing, and its sixteenth power would overflow.
    let z = (x.abs() * std::f32::consts::FRAC_1_SQRT_2).min(5.0);
    let tail = TERMS.iter().fold(0.0, |sum, term| sum * z + term).powi(16).recip();
    0.5 * (x + x.abs() * (1.0 - tail))
}

#[test]
fn gelu_matches_the_exact_one() {
    let inputs: Vec<f32> = (-2000..2000).map(|step| step as f32 / 100.0).collect();
    let exact = Tensor::new(&inputs[..], &Device::Cpu).unwrap().gelu_erf().unwrap();
    for (x, exact) in inputs.iter().zip(exact.to_vec1::<f32>().unwrap()) {
        assert!((gelu(*x) - exact).abs() < 1e-5, "{x}");
    }
}
