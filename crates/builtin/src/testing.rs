//! Tiny random models for tests.

use std::collections::HashMap;
use std::path::Path;

use candle_core::{Device, Tensor};
use serde_json::{Value, json};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use crate::Hub;
use crate::checkpoint::{CONFIG, TOKENIZER, WEIGHTS};

pub type Tensors = HashMap<String, Tensor>;

/// Every byte, then three markers, then three ids that no token uses.
pub const VOCABULARY: usize = 262;

pub fn random_values(rng: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

pub fn hub(home: &Path, settings: &[(&str, &str)]) -> Hub {
    Hub::from_settings(|name| match name {
        "HF_HOME" => Some(home.display().to_string()),
        _ => settings.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string()),
    })
}

pub fn offline_hub(home: &Path) -> Hub {
    hub(home, &[("HF_HUB_OFFLINE", "1")])
}

pub fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut json = crate::checkpoint::read_json(path).unwrap_or(json!({}));
    edit(&mut json);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, json.to_string()).unwrap();
}

/// Two layers with grouped-query attention, and widths that leave ragged tiles.
pub fn write_llama(folder: &Path) -> Tensors {
    let config = json!({
        "model_type": "llama", "vocab_size": VOCABULARY, "hidden_size": 64, "intermediate_size": 72,
        "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "max_position_embeddings": 8192, "rms_norm_eps": 1e-5, "rope_theta": 500.0,
    });
    let mut shapes = vec![
        ("model.embed_tokens.weight".into(), vec![VOCABULARY, 64]),
        ("lm_head.weight".into(), vec![VOCABULARY, 64]),
        ("model.norm.weight".into(), vec![64]),
    ];
    let parts: [(_, &[usize]); 9] = [
        ("input_layernorm", &[64]),
        ("post_attention_layernorm", &[64]),
        ("self_attn.q_proj", &[64, 64]),
        ("self_attn.k_proj", &[32, 64]),
        ("self_attn.v_proj", &[32, 64]),
        ("self_attn.o_proj", &[64, 64]),
        ("mlp.gate_proj", &[72, 64]),
        ("mlp.up_proj", &[72, 64]),
        ("mlp.down_proj", &[64, 72]),
    ];
    for layer in 0..2 {
        let name = |part| format!("model.layers.{layer}.{part}.weight");
        shapes.extend(parts.map(|(part, shape)| (name(part), shape.to_vec())));
    }
    write_model(folder, config, Value::Null, shapes)
}

pub fn write_bert(folder: &Path) -> Tensors {
    let config = json!({
        "model_type": "bert", "vocab_size": VOCABULARY, "hidden_size": 32, "intermediate_size": 48,
        "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 100,
        "type_vocab_size": 2, "layer_norm_eps": 1e-12,
    });
    let tables = [("word", VOCABULARY), ("position", 100), ("token_type", 2)];
    let table = |(name, rows)| (format!("embeddings.{name}_embeddings.weight"), vec![rows, 32]);
    let mut shapes = tables.map(table).to_vec();
    let parts: [(_, &[usize]); 9] = [
        ("embeddings.LayerNorm", &[32]),
        ("encoder.layer.0.attention.self.query", &[32, 32]),
        ("encoder.layer.0.attention.self.key", &[32, 32]),
        ("encoder.layer.0.attention.self.value", &[32, 32]),
        ("encoder.layer.0.attention.output.dense", &[32, 32]),
        ("encoder.layer.0.attention.output.LayerNorm", &[32]),
        ("encoder.layer.0.intermediate.dense", &[48, 32]),
        ("encoder.layer.0.output.dense", &[32, 48]),
        ("encoder.layer.0.output.LayerNorm", &[32]),
    ];
    for (part, shape) in parts {
        shapes.push((format!("{part}.weight"), shape.to_vec()));
        shapes.push((format!("{part}.bias"), vec![shape[0]]));
    }
    let wrapping = json!({"type": "BertProcessing", "cls": ["<s>", 258], "sep": ["<s>", 258]});
    write_model(folder, config, wrapping, shapes)
}

fn write_model(
    folder: &Path,
    config: Value,
    post_processor: Value,
    shapes: Vec<(String, Vec<usize>)>,
) -> Tensors {
    edit_json(&folder.join(CONFIG), |json| *json = config);
    edit_json(&folder.join(TOKENIZER), |json| *json = tokenizer(post_processor));
    let mut rng = fastrand::Rng::with_seed(7);
    let tensors = shapes.into_iter().map(|(name, shape)| {
        let values = random_values(&mut rng, shape.iter().product());
        let scale = if shape.len() == 2 { 0.3 } else { 1.0 };
        (name, (Tensor::from_vec(values, shape, &Device::Cpu).unwrap() * scale).unwrap())
    });
    let tensors: Tensors = tensors.collect();
    candle_core::safetensors::save(&tensors, folder.join(WEIGHTS)).unwrap();
    tensors
}

fn tokenizer(post_processor: Value) -> Value {
    let mut alphabet = Vec::from_iter(ByteLevel::alphabet());
    alphabet.sort_unstable();
    let vocabulary: HashMap<String, u32> = alphabet.iter().map(char::to_string).zip(0..).collect();
    // Some models fail to call a marker special.
    let markers = [(256, "<|im_start|>", false), (257, "<|im_end|>", true), (258, "<s>", true)];
    let added = markers.map(|(id, content, special)| {
        json!({
            "id": id, "content": content, "special": special,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    json!({
        "added_tokens": added, "pre_tokenizer": bytes, "decoder": bytes,
        "post_processor": post_processor,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    })
}

/// Attention in plain candle, over rows of `[token, head * head_width]`.
pub fn plain_attention(
    [queries, keys, values]: [Tensor; 3],
    head_width: usize,
    causal: bool,
    rotate: impl Fn(Tensor) -> Tensor,
) -> candle_core::Result<Tensor> {
    let (count, width) = queries.dims2()?;
    let by_head = |all: Tensor| {
        let repeats = width / all.dim(1)?;
        let heads = all.reshape((count, (), 1, head_width))?.repeat((1, 1, repeats, 1))?;
        heads.reshape((count, (), head_width))?.transpose(0, 1)?.contiguous()
    };
    let scores = rotate(by_head(queries)?).matmul(&rotate(by_head(keys)?).t()?)?;
    let hidden = |at: usize| if causal && at % count > at / count { f32::MIN } else { 0.0 };
    let mask = Tensor::from_iter((0..count * count).map(hidden), &Device::Cpu)?;
    let scores =
        (scores / (head_width as f64).sqrt())?.broadcast_add(&mask.reshape((count, count))?)?;
    let mixed = candle_nn::ops::softmax(&scores, 2)?.matmul(&by_head(values)?)?;
    mixed.transpose(0, 1)?.reshape((count, width))
}

pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}
