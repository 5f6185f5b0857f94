use candle_core::{Device, Tensor};
use serde_json::json;

use super::*;
use crate::testing::{Tensors, cosine, edit_json, offline_hub, plain_attention, write_bert};

async fn embed(folder: &Path, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    let embedder = SentenceEmbedder::new(folder.to_str().unwrap(), offline_hub(folder))?;
    let texts: Vec<String> = texts.iter().map(ToString::to_string).collect();
    embedder.embed(&texts, &Caller::default()).await
}

fn plain_bert(tensors: &Tensors, tokens: &[u32]) -> candle_core::Result<Tensor> {
    let get = |name: &str, part: &str| &tensors[&format!("{name}.{part}")];
    let norm = |x: Tensor, name: &str| {
        candle_nn::ops::layer_norm_slow(&x, get(name, "weight"), get(name, "bias"), 1e-12)
    };
    let dense = |x: &Tensor, name: &str| {
        let name = format!("encoder.layer.0.{name}");
        x.matmul(&get(&name, "weight").t()?)?.broadcast_add(get(&name, "bias"))
    };
    let table = |name| get(&format!("embeddings.{name}_embeddings"), "weight");
    let x = table("word").index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?;
    let x = (x + table("position").narrow(0, 0, tokens.len())?)?;
    let x = norm(x.broadcast_add(&table("token_type").get(0)?)?, "embeddings.LayerNorm")?;
    let projected = |name| dense(&x, &format!("attention.self.{name}")).unwrap();
    let mixed = plain_attention(["query", "key", "value"].map(projected), 16, false, |x| x)?;
    let x = (&x + dense(&mixed, "attention.output.dense")?)?;
    let x = norm(x, "encoder.layer.0.attention.output.LayerNorm")?;
    let inner = dense(&x, "intermediate.dense")?.gelu_erf()?;
    norm((&x + dense(&inner, "output.dense")?)?, "encoder.layer.0.output.LayerNorm")
}

#[tokio::test]
async fn vectors_match_a_plain_encoder_with_either_pooling() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, text) = (folder.path(), "A quiet vacuum for small flats, 很安静.");
    let tensors = write_bert(folder);
    let tokens = Encoder::load(folder).unwrap().tokenize(text).unwrap();
    let states = plain_bert(&tensors, &tokens).unwrap();
    for (mode, expected) in [("mean_tokens", states.mean(0)), ("cls_token", states.get(0))] {
        let pooling = json!({format!("pooling_mode_{mode}"): true});
        edit_json(&folder.join("1_Pooling/config.json"), |json| *json = pooling);
        let actual = &embed(folder, &[text]).await.unwrap()[0];
        assert!(cosine(actual, &expected.unwrap().to_vec1().unwrap()) > 0.9999, "{mode}");
    }
}

#[tokio::test]
async fn a_text_gets_the_same_unit_vector_in_any_batch() {
    let folder = tempfile::tempdir().unwrap();
    write_bert(folder.path());
    let long = "长".repeat(5000);
    let texts = ["", "one", &long, " \0 ", &long[..90], &long, &long, "two"];
    let together = embed(folder.path(), &texts).await.unwrap();
    assert_eq!(together.len(), texts.len());
    for (text, vector) in texts.iter().zip(&together) {
        let alone = &embed(folder.path(), &[text]).await.unwrap()[0];
        assert!(alone.iter().zip(vector).all(|(a, b)| (a - b).abs() < 1e-5));
        assert!((vector.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[tokio::test]
async fn text_past_the_models_length_is_ignored() {
    let folder = tempfile::tempdir().unwrap();
    write_bert(folder.path());
    let settings = folder.path().join("sentence_bert_config.json");
    edit_json(&settings, |json| json["max_seq_length"] = 10.into());
    let vectors = embed(folder.path(), &["12345678a", "12345678b", "1234567b"]).await.unwrap();
    assert_eq!(vectors[0], vectors[1]);
    assert_ne!(vectors[0], vectors[2]);
}

#[tokio::test]
async fn unsupported_models_are_refused_with_the_reason() {
    let cases = [
        ("config.json", "model_type", json!("mpnet"), "model_type \"mpnet\""),
        ("config.json", "num_attention_heads", json!(0), "impossible sizes"),
        ("config.json", "intermediate_size", json!(64), "config.json implies"),
        ("1_Pooling/config.json", "pooling_mode_max_tokens", json!(true), "pools by neither"),
    ];
    for (file, key, value, reason) in cases {
        let folder = tempfile::tempdir().unwrap();
        write_bert(folder.path());
        edit_json(&folder.path().join(file), |json| json[key] = value);
        let error = embed(folder.path(), &["text"]).await.unwrap_err();
        assert!(error.message.contains(reason), "{error}");
    }
}
