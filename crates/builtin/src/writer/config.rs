//! A Llama model's settings, and which of them can be run.

use std::f32::consts::TAU;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::checkpoint::{CONFIG, read_json};
use crate::failure::{Result, damaged, unusable};

/// Longer prompts would take many minutes and gigabytes on a CPU.
pub const MAX_CONTEXT: usize = 8192;
const MAX_SIZE: usize = 1 << 20;

#[derive(Deserialize)]
struct Raw {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    #[serde(default)]
    tie_word_embeddings: bool,
}

#[derive(Clone)]
pub struct Config {
    pub vocabulary: usize,
    pub width: usize,
    pub inner_width: usize,
    pub layers: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub head_width: usize,
    pub context: usize,
    pub epsilon: f32,
    pub tied_output: bool,
    /// How far each pair of a head's dimensions turns from one position to the next.
    pub rotations: Vec<f32>,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let json: Value = read_json(&folder.join(CONFIG))?;
        if json["model_type"] != "llama" {
            return Err(unsupported(folder, &format!("has model_type {}", json["model_type"])));
        }
        let plain: [(_, Value); 3] = [
            ("hidden_act", "silu".into()),
            ("attention_bias", false.into()),
            ("mlp_bias", false.into()),
        ];
        for (key, supported) in plain {
            if let Some(value) = json.get(key).filter(|value| **value != supported) {
                return Err(unsupported(folder, &format!("has {key} {value}")));
            }
        }
        let raw = Raw::deserialize(&json).map_err(|cause| damaged(folder, cause))?;
        let heads = raw.num_attention_heads;
        let key_heads = raw.num_key_value_heads.unwrap_or(heads);
        let head_width = raw.head_dim.unwrap_or(raw.hidden_size / heads.max(1));
        let widths = [raw.vocab_size, raw.hidden_size, raw.intermediate_size];
        let counts = [raw.num_hidden_layers, heads, key_heads, head_width];
        let possible = widths.iter().all(|width| (1..=MAX_SIZE).contains(width))
            && counts.iter().all(|count| (1..=1024).contains(count))
            && heads.is_multiple_of(key_heads)
            && head_width.is_multiple_of(2);
        if !possible {
            return Err(unsupported(folder, "has impossible sizes"));
        }
        Ok(Self {
            vocabulary: raw.vocab_size,
            width: raw.hidden_size,
            inner_width: raw.intermediate_size,
            layers: raw.num_hidden_layers,
            heads,
            key_heads,
            head_width,
            context: raw.max_position_embeddings.min(MAX_CONTEXT),
            epsilon: raw.rms_norm_eps,
            tied_output: raw.tie_word_embeddings,
            rotations: rotations(&json, head_width)
                .ok_or_else(|| unsupported(folder, "has an unknown kind of rope_scaling"))?,
        })
    }
}

pub fn unsupported(folder: &Path, what: &str) -> inkloop_models::ModelError {
    unusable(format!(
        "the built-in writer cannot run {}, which {what}; choose a Llama-architecture ChatML \
         model, or set INKLOOP_MODEL_URL",
        folder.display()
    ))
}

fn rotations(json: &Value, head_width: usize) -> Option<Vec<f32>> {
    let rope = json.get("rope_parameters").unwrap_or(&json["rope_scaling"]);
    let number = |key: &str| rope[key].as_f64().or(json[key].as_f64()).map(|value| value as f32);
    let base = number("rope_theta").unwrap_or(10_000.0);
    let kind = rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default");
    let scaled = |pair: usize| {
        let rotation = base.powf(-2.0 * pair as f32 / head_width as f32);
        match kind {
            "default" | "dynamic" => Some(rotation),
            "linear" => Some(rotation / number("factor")?),
            "llama3" => {
                let turns = number("original_max_position_embeddings")? * rotation / TAU;
                let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
                let unscaled_share = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                Some(rotation * (unscaled_share + (1.0 - unscaled_share) / number("factor")?))
            }
            _ => None,
        }
    };
    (0..head_width / 2).map(scaled).collect()
}
