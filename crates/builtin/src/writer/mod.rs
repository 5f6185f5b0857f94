//! The built-in writer.

mod boundaries;
mod chatml;
mod config;
mod engine;
mod json;
mod llama;
mod prose;
mod sampler;
#[cfg(test)]
mod scripted;
#[cfg(test)]
mod tests;
mod vocabulary;
mod weights;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use inkloop_models::{ChatModel, ChatReply, ChatRequest, ModelError, ModelErrorKind, Profile};
use tokio::sync::{Mutex, OnceCell};

use crate::failure::Result;
use crate::source::{Needs, Source};
use crate::{Hub, hub, worker};
use config::{Config, MAX_CONTEXT};
use engine::Engine;
use weights::Quantized;

const NEEDS: Needs = Needs { optional: &[], check: |folder| Config::read(folder).map(drop) };

/// What the prose and JSON writers need of a model.
struct Decoder<'a> {
    vocabulary: &'a vocabulary::Vocabulary,
    predict: Predict<'a>,
    sampler: sampler::Sampler<'a>,
    max_tokens: usize,
}

/// Gives the logits of the token that follows the reply so far.
type Predict<'a> = &'a mut dyn FnMut(&[u32]) -> Result<Vec<f32>>;

/// A Llama-architecture ChatML model at Q8_0, loaded on first use.
pub struct Writer {
    source: Source,
    quantized_files: PathBuf,
    /// Serves until the model's settings are on disk.
    assumed_profile: Profile,
    profile: OnceLock<Profile>,
    engine: OnceCell<Arc<Mutex<Engine>>>,
}

impl Writer {
    /// Takes a model folder or a hub name, and neither loads nor downloads it.
    pub fn new(model: &str, hub: Hub) -> std::result::Result<Self, ModelError> {
        Ok(Self {
            source: Source::new(model, &hub)?,
            quantized_files: hub.derived_files(),
            assumed_profile: Profile {
                name: model.into(),
                provider: format!("built-in/{model}"),
                context_tokens: MAX_CONTEXT as u32,
                built_in: true,
            },
            profile: OnceLock::new(),
            engine: OnceCell::new(),
        })
    }

    /// Downloads and quantises whatever is missing, without keeping the model in memory.
    pub async fn prepare(&self) -> std::result::Result<(), ModelError> {
        self.quantized().await.map(drop)
    }

    pub fn is_prepared(&self) -> bool {
        self.source.complete(&NEEDS).is_some_and(|folder| {
            Quantized::locate(&folder, &self.quantized_files).is_ok_and(|file| file.exists())
        })
    }

    async fn quantized(&self) -> Result<Quantized> {
        let folder = self.source.fetch(&NEEDS).await?;
        let quantized = Quantized::locate(&folder, &self.quantized_files)?;
        if quantized.exists() {
            return Ok(quantized);
        }
        let lock = hub::lock(&quantized.path.with_added_extension("lock")).await?;
        let name = self.assumed_profile.name.clone();
        worker::run(move |abandoned| {
            let _lock = lock;
            if !quantized.exists() {
                chatml::ChatMl::load(&folder, &quantized.config)?;
                tracing::info!(model = name, "quantising the writer, once");
                quantized.create(abandoned)?;
            }
            Ok(quantized)
        })
        .await
    }

    async fn load(&self) -> Result<Arc<Mutex<Engine>>> {
        let quantized = self.quantized().await?;
        worker::run(move |_| Ok(Arc::new(Mutex::new(Engine::load(&quantized)?)))).await
    }
}

#[async_trait::async_trait]
impl ChatModel for Writer {
    fn profile(&self) -> &Profile {
        if let Some(profile) = self.profile.get() {
            return profile;
        }
        let Some(Ok(config)) = self.source.folder().map(|folder| Config::read(&folder)) else {
            return &self.assumed_profile;
        };
        let context_tokens = config.context as u32;
        self.profile.get_or_init(|| Profile { context_tokens, ..self.assumed_profile.clone() })
    }

    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply> {
        let engine = self.engine.get_or_try_init(|| self.load()).await?;
        // The thread keeps the lock until it has really stopped.
        let mut engine = engine.clone().lock_owned().await;
        let owned = request.clone();
        let answering = worker::run(move |abandoned| engine.answer(&owned, abandoned));
        tokio::time::timeout(request.timeout, answering).await.unwrap_or_else(|_| {
            let message = format!(
                "the built-in writer took over {:.0?}; allow longer, or set INKLOOP_MODEL_URL",
                request.timeout
            );
            Err(ModelError::new(ModelErrorKind::Timeout, message))
        })
    }
}
