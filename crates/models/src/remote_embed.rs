//! An embedder behind an OpenAI-compatible API.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use inkloop_telemetry::trace;
use serde_json::{Value, json};

use crate::http::{Answer, Endpoint, Server, Vendor};
use crate::{Api, Caller, Embedder, ModelError, ModelErrorKind};

/// Keeps a reply of the widest vectors well under the limit on bodies.
const USUAL_BATCH: usize = 64;
const DASHSCOPE_BATCH: usize = 10;
/// A token is at least a byte, so this stays under OpenAI's 300,000 tokens a request.
const BATCH_BYTES: usize = 256 << 10;
/// About as much as the roomiest models read of one text.
const LONGEST_TEXT: usize = 32 << 10;
/// Every model reads this much, so cutting further cannot help.
const SHORTEST_CUT: usize = 128;
/// Providers refuse an empty string.
const BLANK: &str = "(blank)";
const BASE_TIMEOUT: Duration = Duration::from_secs(60);
const TIMEOUT_PER_TEXT: Duration = Duration::from_millis(250);

/// Checks the settings, without using the network.
pub fn remote_embedder(endpoint: Endpoint) -> Result<Arc<dyn Embedder>, ModelError> {
    let server = Server::new(endpoint)?;
    let batch = if server.vendor == Vendor::DashScope { DASHSCOPE_BATCH } else { USUAL_BATCH };
    Ok(Arc::new(RemoteEmbedder { server, largest_batch: AtomicUsize::new(batch) }))
}

struct RemoteEmbedder {
    server: Server,
    largest_batch: AtomicUsize,
}

#[async_trait::async_trait]
impl Embedder for RemoteEmbedder {
    fn name(&self) -> &str {
        &self.server.model
    }

    async fn embed(&self, texts: &[String], caller: &Caller) -> Result<Vec<Vec<f32>>, ModelError> {
        let limit = BASE_TIMEOUT + TIMEOUT_PER_TEXT.mul_f64(texts.len() as f64);
        let vectors = self.server.within(limit, self.embed_in_batches(texts, caller)).await?;
        if vectors.windows(2).any(|pair| pair[0].len() != pair[1].len()) {
            return Err(self.server.garbled("has vectors of different sizes", ""));
        }
        Ok(vectors)
    }
}

impl RemoteEmbedder {
    async fn embed_in_batches(
        &self,
        texts: &[String],
        caller: &Caller,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut inputs: Vec<&str> = texts.iter().map(|text| sendable(text)).collect();
        let mut vectors = Vec::with_capacity(inputs.len());
        let mut most = self.largest_batch.load(Ordering::Relaxed);
        let (mut count_was_refused, mut tokens) = (false, 0);
        while vectors.len() < inputs.len() {
            let waiting = &mut inputs[vectors.len()..];
            let count = batch_size(waiting, most);
            let body = json!({"model": self.server.model, "input": waiting[..count]});
            let refusal = match self.server.post(Api::OpenAi, "embeddings", body, caller).await? {
                Answer::Refused(refusal) => refusal,
                Answer::Json(json) => {
                    if let Some(used) = json["usage"]["prompt_tokens"].as_i64() {
                        tokens += used;
                        trace::set_on_current("gen_ai.usage.input_tokens", tokens);
                    }
                    let read = read_vectors(&json, count);
                    vectors.extend(read.map_err(|fault| self.server.garbled(&fault, ""))?);
                    if count_was_refused {
                        self.largest_batch.fetch_min(most, Ordering::Relaxed);
                    }
                    most = self.largest_batch.load(Ordering::Relaxed).min(most * 2);
                    count_was_refused = false;
                    continue;
                }
            };
            let too_long = refusal.kind() == ModelErrorKind::ContextOverflow
                || refusal.kind() == ModelErrorKind::Rejected && refusal.mentions(&["token"]);
            if count > 1 && (too_long || refusal.kind() == ModelErrorKind::Rejected) {
                most = count / 2;
                // One bad text also fails its batch, and must not slow every later call.
                count_was_refused = refusal.mentions(&["batch size", "inputs", "too many"])
                    && !refusal.mentions(&["token", "physical"]);
            } else if too_long && waiting[0].len() > SHORTEST_CUT {
                waiting[0] = start_of(waiting[0], waiting[0].len() / 2);
            } else {
                return Err(self.server.refused(&refusal));
            }
        }
        Ok(vectors)
    }
}

fn sendable(text: &str) -> &str {
    match text.trim() {
        "" => BLANK,
        text => start_of(text, LONGEST_TEXT),
    }
}

fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn batch_size(waiting: &[&str], most: usize) -> usize {
    let mut bytes = 0;
    let fits = |text: &&&str| {
        bytes += text.len();
        bytes <= BATCH_BYTES
    };
    waiting.iter().take(most).take_while(fits).count()
}

fn read_vectors(json: &Value, count: usize) -> Result<Vec<Vec<f32>>, String> {
    let items = json["data"].as_array().map(Vec::as_slice).unwrap_or_default();
    if items.len() != count {
        return Err(format!("has {} vectors for {count} texts", items.len()));
    }
    // Some servers leave out an index of zero, or every index.
    let index = |item: &Value| item["index"].as_u64().unwrap_or(0);
    let numbered = items.iter().any(|item| index(item) > 0);
    let mut items: Vec<&Value> = items.iter().collect();
    items.sort_by_key(|item| index(item));
    if numbered && items.iter().zip(0..).any(|(item, place)| index(item) != place) {
        return Err("numbers its vectors wrongly".into());
    }
    let vectors: Option<_> = items.iter().map(|item| unit_vector(&item["embedding"])).collect();
    vectors.ok_or_else(|| "has a vector that is empty, zero or not finite".into())
}

fn unit_vector(embedding: &Value) -> Option<Vec<f32>> {
    let parts: Vec<f64> = embedding.as_array()?.iter().map(Value::as_f64).collect::<Option<_>>()?;
    let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
    length.is_normal().then(|| parts.iter().map(|part| (part / length) as f32).collect())
}

#[cfg(test)]
mod tests {
    use axum::response::Response;

    use super::*;
    use crate::http::scripted::{Provider, endpoint, ok, refuse};

    fn inputs(body: &Value) -> Vec<&str> {
        body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
    }

    /// Answers in reverse order, with `[bytes, 1]` for each text.
    fn by_length(body: &Value) -> Response {
        let item =
            |(index, text): (usize, &str)| json!({"index": index, "embedding": [text.len(), 1]});
        let data: Vec<_> = inputs(body).into_iter().enumerate().rev().map(item).collect();
        ok(json!({"data": data}))
    }

    fn lengths(vectors: &[Vec<f32>]) -> Vec<usize> {
        vectors.iter().map(|vector| (vector[0] / vector[1]).round() as usize).collect()
    }

    fn embedder(provider: &Provider) -> Arc<dyn Embedder> {
        remote_embedder(endpoint(&provider.url)).unwrap()
    }

    #[tokio::test]
    async fn vectors_come_back_in_order_and_of_unit_length() {
        let provider = Provider::start(by_length).await;
        let texts: Vec<_> = (1..=100).map(|length| "a".repeat(length)).collect();
        let vectors = embedder(&provider).embed(&texts, &Caller::default()).await.unwrap();
        assert_eq!(lengths(&vectors), (1..=100).collect::<Vec<_>>());
        assert!(vectors.iter().all(|vector| (vector[0].hypot(vector[1]) - 1.0).abs() < 1e-6));
        assert_eq!(provider.received().len(), 2);
        assert_eq!(provider.received()[0].uri, "/v1/embeddings");
    }

    #[tokio::test]
    async fn nothing_empty_is_sent() {
        let provider = Provider::start(by_length).await;
        let (embedder, caller) = (embedder(&provider), Caller::default());
        assert!(embedder.embed(&[], &caller).await.unwrap().is_empty());
        embedder.embed(&["".into(), " \n".into()], &caller).await.unwrap();
        assert_eq!(inputs(&provider.received()[0].body), [BLANK, BLANK]);
    }

    #[tokio::test]
    async fn a_refused_batch_size_is_halved_and_remembered() {
        let provider = Provider::start(|body| match inputs(body).len() {
            ..=10 => by_length(body),
            _ => refuse(400, "batch size is invalid, it should not be larger than 10"),
        })
        .await;
        let (embedder, texts) = (embedder(&provider), vec!["tea".to_owned(); 24]);
        for _ in 0..2 {
            assert_eq!(embedder.embed(&texts, &Caller::default()).await.unwrap().len(), 24);
        }
        let sizes: Vec<_> = provider.received().iter().map(|r| inputs(&r.body).len()).collect();
        assert_eq!(sizes, [24, 12, 6, 6, 6, 6, 6, 6, 6, 6]);
    }

    #[tokio::test]
    async fn only_the_text_that_is_too_long_is_cut() {
        let provider = Provider::start(|body| {
            if inputs(body).iter().any(|text| text.len() > 500) {
                return refuse(
                    500,
                    "input is too large to process. increase the physical batch size",
                );
            }
            by_length(body)
        })
        .await;
        let (embedder, caller) = (embedder(&provider), Caller::default());
        let texts = ["a".repeat(400), "茶".repeat(400), "a".repeat(450)];
        assert_eq!(lengths(&embedder.embed(&texts, &caller).await.unwrap()), [400, 300, 450]);
        embedder.embed(&vec!["tea".to_owned(); 20], &caller).await.unwrap();
        assert_eq!(inputs(&provider.received().last().unwrap().body).len(), 20);
    }

    #[tokio::test]
    async fn other_refusals_end_the_call() {
        for (status, kind, requests) in [
            (429, ModelErrorKind::Throttled { retry_after: None }, 1),
            (400, ModelErrorKind::Rejected, 3),
        ] {
            let provider = Provider::start(move |_| refuse(status, "No")).await;
            let texts = vec!["tea".to_owned(); 4];
            let error = embedder(&provider).embed(&texts, &Caller::default()).await.unwrap_err();
            assert_eq!((error.kind, provider.received().len()), (kind, requests));
        }
    }

    #[tokio::test]
    async fn unsound_vectors_are_an_error() {
        let sound = json!({"index": 1, "embedding": [1, 2]});
        for (data, fault) in [
            (json!([sound]), "1 vectors for 2"),
            (json!([sound, sound]), "numbers its vectors"),
            (json!([sound, {"embedding": [1]}]), "different sizes"),
            (json!([sound, {"embedding": [0, 0]}]), "zero"),
            (json!([sound, {"embedding": [1, null]}]), "not finite"),
            (json!([sound, {"embedding": [1e300, 1]}]), "not finite"),
        ] {
            let provider = Provider::start(move |_| ok(json!({"data": data}))).await;
            let texts = vec!["tea".to_owned(); 2];
            let error = embedder(&provider).embed(&texts, &Caller::default()).await.unwrap_err();
            assert!(error.message.contains(fault), "{error}");
        }
    }
}
