//! A sentence-transformers model's settings, and which of them can be run.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::checkpoint::{CONFIG, read_json};
use crate::failure::{Result, damaged, unusable};
use crate::source::Needs;

const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";
const SENTENCE: &str = "sentence_bert_config.json";

pub const NEEDS: Needs = Needs {
    optional: &[MODULES, POOLING, SENTENCE],
    check: |folder| Settings::read(folder).map(drop),
};

#[derive(Deserialize)]
pub struct Shape {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub layer_norm_eps: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pooling {
    Mean,
    FirstToken,
}

pub struct Settings {
    pub shape: Shape,
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub lowercase: bool,
}

impl Settings {
    pub fn read(folder: &Path) -> Result<Self> {
        let unsupported = |what: &str| {
            unusable(format!(
                "the built-in embedder cannot run {}, which {what}; choose a BERT \
                 sentence-transformers model, or set INKLOOP_EMBED_URL",
                folder.display()
            ))
        };
        let optional = |file| match folder.join(file) {
            path if path.is_file() => read_json(&path),
            _ => Ok(Value::Null),
        };
        let config: Value = read_json(&folder.join(CONFIG))?;
        for (key, supported) in [
            ("model_type", "bert"),
            ("hidden_act", "gelu"),
            ("position_embedding_type", "absolute"),
        ] {
            if let Some(value) = config.get(key).filter(|value| *value != supported) {
                return Err(unsupported(&format!("has {key} {value}")));
            }
        }
        for module in optional(MODULES)?.as_array().into_iter().flatten() {
            let kind = module["type"].as_str().and_then(|name| name.rsplit('.').next());
            if !matches!(kind, Some("Transformer" | "Pooling" | "Normalize")) {
                return Err(unsupported(&format!("has the module {}", module["type"])));
            }
        }
        let pooling = optional(POOLING)?.as_object().map_or(Some(Pooling::Mean), pooling);
        let pooling =
            pooling.ok_or_else(|| unsupported("pools by neither mean nor first token"))?;
        let shape = Shape::deserialize(config).map_err(|cause| damaged(folder, cause))?;
        let sentence = optional(SENTENCE)?;
        let max_tokens = sentence["max_seq_length"].as_u64().map_or(usize::MAX, |max| max as usize);
        let max_tokens = max_tokens.min(shape.max_position_embeddings);
        let sizes = [shape.hidden_size, shape.intermediate_size, shape.num_attention_heads];
        if sizes.contains(&0)
            || shape.hidden_size % shape.num_attention_heads != 0
            || max_tokens < 8
        {
            return Err(unsupported("has impossible sizes"));
        }
        Ok(Self { shape, pooling, max_tokens, lowercase: sentence["do_lower_case"] == true })
    }
}

fn pooling(settings: &Map<String, Value>) -> Option<Pooling> {
    let modes = settings.iter().filter_map(|(key, value)| match value {
        Value::Bool(true) => key.strip_prefix("pooling_mode_"),
        Value::String(mode) if key == "pooling_mode" => Some(mode.as_str()),
        _ => None,
    });
    match modes.collect::<Vec<_>>()[..] {
        ["mean_tokens" | "mean"] => Some(Pooling::Mean),
        ["cls_token" | "cls"] => Some(Pooling::FirstToken),
        _ => None,
    }
}
