//! Gives each call to a model its span, as OpenTelemetry's GenAI conventions describe.

use std::sync::Arc;

use inkloop_telemetry::trace;
use tracing::Instrument;

use crate::{Caller, ChatModel, ChatReply, ChatRequest, Embedder, Finish, ModelError, Profile};

pub struct Traced<M: ?Sized> {
    model: Arc<M>,
    provider: &'static str,
}

impl<M: ?Sized> Traced<M> {
    /// Without a URL, it is built in. An unknown server is named after the API that it speaks.
    pub fn new(model: Arc<M>, url: Option<&str>) -> Self {
        let named = |url: &str| ["anthropic", "deepseek"].into_iter().find(|it| url.contains(it));
        Self { model, provider: url.map_or("inkloop", |url| named(url).unwrap_or("openai")) }
    }
}

fn noted<T>(span: &tracing::Span, result: Result<T, ModelError>) -> Result<T, ModelError> {
    result.inspect_err(|error| trace::fail(span, <&str>::from(&error.kind)))
}

#[async_trait::async_trait]
impl ChatModel for Traced<dyn ChatModel> {
    fn profile(&self) -> &Profile {
        self.model.profile()
    }

    async fn discover(&self) {
        self.model.discover().await;
    }

    async fn chat(&self, request: &ChatRequest) -> Result<ChatReply, ModelError> {
        let span = trace::model_call("chat", self.provider, &self.profile().name);
        trace::set(&span, "gen_ai.request.max_tokens", i64::from(request.max_tokens));
        if let Some(temperature) = request.temperature {
            trace::set(
                &span,
                "gen_ai.request.temperature",
                (f64::from(temperature) * 100.0).round() / 100.0,
            );
        }
        let reply = noted(&span, self.model.chat(request).instrument(span.clone()).await)?;
        let finish = match reply.finish {
            Finish::Complete => "stop",
            Finish::Truncated => "length",
            Finish::Refused => "content_filter",
        };
        trace::set(&span, "gen_ai.response.finish_reasons", trace::list(finish));
        trace::set(&span, "gen_ai.usage.input_tokens", i64::from(reply.tokens.input));
        trace::set(&span, "gen_ai.usage.output_tokens", i64::from(reply.tokens.output));
        Ok(reply)
    }
}

#[async_trait::async_trait]
impl Embedder for Traced<dyn Embedder> {
    fn name(&self) -> &str {
        self.model.name()
    }

    async fn embed(&self, texts: &[String], caller: &Caller) -> Result<Vec<Vec<f32>>, ModelError> {
        let span = trace::model_call("embeddings", self.provider, self.name());
        noted(&span, self.model.embed(texts, caller).instrument(span.clone()).await)
    }
}
