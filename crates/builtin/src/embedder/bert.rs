//! The BERT encoder. A batch's texts lie end to end, so no work goes on padding.

use candle_core::{Device, Tensor};
use candle_nn::ops::{layer_norm, softmax_last_dim};

use super::settings::Shape;
use crate::checkpoint::Checkpoint;
use crate::failure::{Result, crashed};

struct Dense {
    /// Inputs by outputs.
    weight: Tensor,
    bias: Vec<f32>,
}

impl Dense {
    fn apply(
        &self,
        input: &Tensor,
        activation: impl Fn(f32) -> f32,
    ) -> candle_core::Result<Tensor> {
        let product = input.matmul(&self.weight)?;
        let mut values: Vec<f32> = product.flatten_all()?.to_vec1()?;
        // candle's broadcast and GELU take an element at a time; this loop vectorises.
        for row in values.chunks_exact_mut(self.bias.len()) {
            for (value, bias) in row.iter_mut().zip(&self.bias) {
                *value = activation(*value + bias);
            }
        }
        Tensor::from_vec(values, product.shape(), &Device::Cpu)
    }
}

struct Norm {
    weight: Tensor,
    bias: Tensor,
    epsilon: f32,
}

impl Norm {
    fn apply(&self, input: &Tensor) -> candle_core::Result<Tensor> {
        layer_norm(input, &self.weight, &self.bias, self.epsilon)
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
        let tensor = |name: String, dims: &[usize]| {
            let values = checkpoint.rows(&format!("{root}{name}"), dims, 0..dims[0])?;
            Tensor::from_vec(values, dims, &Device::Cpu).map_err(crashed)
        };
        let dense = |name: String, outputs, inputs| -> Result<Dense> {
            let weight = tensor(format!("{name}.weight"), &[outputs, inputs])?;
            Ok(Dense {
                weight: weight.t().and_then(|weight| weight.contiguous()).map_err(crashed)?,
                bias: checkpoint.vector(&format!("{root}{name}.bias"), outputs)?,
            })
        };
        let norm = |name: String| -> Result<Norm> {
            Ok(Norm {
                weight: tensor(format!("{name}.LayerNorm.weight"), &[width])?,
                bias: tensor(format!("{name}.LayerNorm.bias"), &[width])?,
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
        self.run_layers(embedded, texts).map_err(crashed)
    }

    fn run_layers(&self, input: Vec<f32>, texts: &[&[u32]]) -> candle_core::Result<Vec<Vec<f32>>> {
        let unchanged = std::convert::identity;
        let input = Tensor::from_vec(input, ((), self.shape.hidden_size), &Device::Cpu)?;
        let mut state = self.norm.apply(&input)?;
        for layer in &self.layers {
            let attended = layer.attended.apply(&self.attend(layer, &state, texts)?, unchanged)?;
            state = layer.attended_norm.apply(&(state + attended)?)?;
            let change = layer.down.apply(&layer.up.apply(&state, gelu)?, unchanged)?;
            state = layer.down_norm.apply(&(state + change)?)?;
        }
        state.to_vec2()
    }

    fn attend(
        &self,
        layer: &Layer,
        state: &Tensor,
        texts: &[&[u32]],
    ) -> candle_core::Result<Tensor> {
        let heads = self.shape.num_attention_heads;
        let head_width = self.shape.hidden_size / heads;
        let scale = (head_width as f32).sqrt().recip();
        let queries = layer.query.apply(state, |value| value * scale)?;
        let keys = layer.key.apply(state, std::convert::identity)?;
        let values = layer.value.apply(state, std::convert::identity)?;
        let mut attended = Vec::new();
        let mut start = 0;
        for length in texts.iter().map(|tokens| tokens.len()) {
            let by_head = |all: &Tensor| {
                let own = all.narrow(0, start, length)?.reshape((length, heads, head_width))?;
                own.transpose(0, 1)?.contiguous()
            };
            let scores = by_head(&queries)?.matmul(&by_head(&keys)?.t()?)?;
            let mixed = softmax_last_dim(&scores)?.matmul(&by_head(&values)?)?;
            attended.push(mixed.transpose(0, 1)?.reshape((length, heads * head_width))?);
            start += length;
        }
        Tensor::cat(&attended, 0)
    }
}

/// GELU, with erf by Abramowitz and Stegun's formula 7.1.28, which is within 3e-7.
#[inline]
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 7] =
        [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.2282012e-2, 7.0523076e-2, 1.0];
    // Past 5 the tail is nothing, and its sixteenth power would overflow.
    let z = (x.abs() * std::f32::consts::FRAC_1_SQRT_2).min(5.0);
    let tail = TERMS.iter().fold(0.0, |sum, term| sum * z + term).powi(16).recip();
    0.5 * (x + x.abs() * (1.0 - tail))
}
