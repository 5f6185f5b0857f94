//! The built-in embedder.

mod bert;
mod settings;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use inkloop_models::{Caller, Embedder, ModelError};
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};
use tokio::sync::OnceCell;

use crate::checkpoint::{Checkpoint, read_tokenizer};
use crate::failure::{Result, crashed, damaged};
use crate::worker::{self, Abandoned};
use crate::{Hub, source::Source};
use bert::Bert;
use settings::{NEEDS, Pooling, Settings};

/// Enough to keep the matrix products efficient, and few enough to stay in the CPU's cache.
const BATCH_TOKENS: usize = 256;
/// Spares the tokenizer the part of a long text that truncation would drop.
const MAX_BYTES_PER_TOKEN: usize = 64;

/// A BERT sentence-transformers model, loaded on first use.
pub struct SentenceEmbedder {
    name: String,
    source: Source,
    encoder: OnceCell<Arc<Encoder>>,
}

impl SentenceEmbedder {
    /// Takes a model folder or a hub name, and neither loads nor downloads it.
    pub fn new(model: &str, hub: Hub) -> std::result::Result<Self, ModelError> {
        Ok(Self { name: model.into(), source: Source::new(model, &hub)?, encoder: OnceCell::new() })
    }

    /// Downloads whatever is missing.
    pub async fn prepare(&self) -> std::result::Result<(), ModelError> {
        self.source.fetch(&NEEDS).await.map(drop)
    }

    pub fn is_prepared(&self) -> bool {
        self.source.complete(&NEEDS).is_some()
    }

    async fn load(&self) -> Result<Arc<Encoder>> {
        let folder = self.source.fetch(&NEEDS).await?;
        worker::run(move |_| Encoder::load(&folder).map(Arc::new)).await
    }
}

#[async_trait::async_trait]
impl Embedder for SentenceEmbedder {
    fn name(&self) -> &str {
        &self.name
    }

    async fn embed(&self, texts: &[String], _: &Caller) -> Result<Vec<Vec<f32>>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let encoder = self.encoder.get_or_try_init(|| self.load()).await?.clone();
        let texts = texts.to_vec();
        worker::run(move |abandoned| encoder.embed(&texts, abandoned)).await
    }
}

struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
    pooling: Pooling,
    max_tokens: usize,
    lowercase: bool,
}

impl Encoder {
    fn load(folder: &Path) -> Result<Self> {
        let Settings { shape, pooling, max_tokens, lowercase } = Settings::read(folder)?;
        let (tokenizer, bert) =
            rayon::join(|| read_tokenizer(folder), || Bert::load(Checkpoint::open(folder)?, shape));
        let mut tokenizer = tokenizer?;
        let truncation = TruncationParams { max_length: max_tokens, ..Default::default() };
        tokenizer.with_truncation(Some(truncation)).map_err(|cause| damaged(folder, cause))?;
        Ok(Self { tokenizer, bert: bert?, pooling, max_tokens, lowercase })
    }

    fn embed(&self, texts: &[String], abandoned: &Abandoned) -> Result<Vec<Vec<f32>>> {
        let tokenized = texts.par_iter().map(|text| abandoned.check().and(self.tokenize(text)));
        let tokenized = tokenized.collect::<Result<Vec<_>>>()?;
        let embedded = batches(&tokenized).into_par_iter().map(|batch| {
            abandoned.check()?;
            self.embed_batch(&batch)
        });
        Ok(embedded.collect::<Result<Vec<_>>>()?.concat())
    }

    fn tokenize(&self, text: &str) -> Result<Vec<u32>> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.max_tokens * MAX_BYTES_PER_TOKEN)];
        let text = if self.lowercase { text.to_lowercase() } else { text.to_owned() };
        Ok(self.tokenizer.encode_fast(text, true).map_err(crashed)?.get_ids().to_vec())
    }

    fn embed_batch(&self, batch: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let states = self.bert.encode(batch)?;
        let mut rest = states.as_slice();
        let pooled = batch.iter().map(|tokens| {
            let own;
            (own, rest) = rest.split_at(tokens.len());
            let counted = if self.pooling == Pooling::Mean { own.len() } else { 1 };
            unit_sum(own.iter().take(counted))
        });
        pooled.collect()
    }
}

fn batches(texts: &[Vec<u32>]) -> Vec<Vec<&[u32]>> {
    let mut batches: Vec<Vec<&[u32]>> = Vec::new();
    let mut filled = 0;
    for tokens in texts {
        filled += tokens.len();
        match batches.last_mut() {
            Some(batch) if filled <= BATCH_TOKENS => batch.push(tokens),
            _ => {
                batches.push(vec![tokens]);
                filled = tokens.len();
            }
        }
    }
    batches
}

fn unit_sum<'a>(vectors: impl Iterator<Item = &'a Vec<f32>>) -> Result<Vec<f32>> {
    let mut sum = Vec::new();
    for vector in vectors {
        sum.resize(vector.len(), 0.0);
        sum.iter_mut().zip(vector).for_each(|(sum, term)| *sum += term);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(crashed("it gave a vector with no direction"));
    }
    Ok(sum.iter().map(|value| value / length).collect())
}
