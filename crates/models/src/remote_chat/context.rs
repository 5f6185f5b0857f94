//! Finds a model's context: from the setting, else the provider, else the model's name.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::{Api, families};
use crate::Profile;
use crate::http::{Server, Vendor};

const USUAL_TOKENS: u32 = 32_000;
const OLLAMA_TOKENS: u32 = 4096;
/// Anything smaller is a placeholder.
const FEWEST_TOKENS: u32 = 512;
const TIMEOUT: Duration = Duration::from_secs(3);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(300);

const FIELDS: &[&str] = &[
    "/context_length",              // OpenRouter
    "/top_provider/context_length", // OpenRouter
    "/max_model_len",               // vLLM
    "/max_input_tokens",            // Anthropic
    "/context_window",              // Groq
    "/max_context_length",          // Mistral
    "/meta/n_ctx",                  // llama.cpp
];

pub struct Context {
    setting: Option<u32>,
    assumed: Profile,
    settled: OnceLock<Profile>,
    /// Locked while asking, so that concurrent callers share one request.
    ask_after: Mutex<Instant>,
}

enum Report {
    Tokens(u32),
    Unstated,
    /// A local server knows the context only once a call has loaded the model.
    Unloaded,
}

impl Context {
    pub fn new(server: &Server, setting: Option<u32>) -> Self {
        let guess = match server.vendor {
            Vendor::Ollama => OLLAMA_TOKENS,
            _ => families::context_tokens(&server.model).unwrap_or(USUAL_TOKENS),
        };
        let assumed = Profile {
            name: server.model.clone(),
            provider: server.label(),
            context_tokens: setting.unwrap_or(guess),
            built_in: false,
        };
        // Ollama cuts a prompt to the context that it serves, whatever is set here.
        let is_final = setting.is_some() && server.vendor != Vendor::Ollama;
        let settled = if is_final { assumed.clone().into() } else { OnceLock::new() };
        Self { setting, assumed, settled, ask_after: Mutex::new(Instant::now()) }
    }

    pub fn profile(&self) -> &Profile {
        self.settled.get().unwrap_or(&self.assumed)
    }

    pub async fn discover(&self, server: &Server, api: Api) {
        let mut ask_after = self.ask_after.lock().await;
        if self.settled.get().is_some() || Instant::now() < *ask_after {
            return;
        }
        let context_tokens = match timeout(TIMEOUT, ask(server, api)).await.ok().flatten() {
            Some(Report::Tokens(tokens)) => tokens.min(self.setting.unwrap_or(u32::MAX)),
            Some(Report::Unstated) => self.assumed.context_tokens,
            Some(Report::Unloaded) => return,
            None => {
                *ask_after = Instant::now() + PAUSE_AFTER_FAILURE;
                return;
            }
        };
        tracing::debug!(model = self.assumed.provider, context_tokens, "settled on a context");
        self.settled.get_or_init(|| Profile { context_tokens, ..self.assumed.clone() });
    }
}

/// `None` when the provider did not answer.
async fn ask(server: &Server, api: Api) -> Option<Report> {
    let model = server.model.as_str();
    if server.vendor == Vendor::Ollama {
        return ask_ollama(server).await;
    }
    if server.vendor == Vendor::Anthropic {
        // Its list comes in pages, and this resolves an alias too.
        return Some(stated(&server.get(Api::Anthropic, &format!("models/{model}")).await.ok()?));
    }
    let list = server.get(api, "models").await.ok()?;
    let listed = match list["data"].as_array().map(Vec::as_slice) {
        // llama.cpp serves its one model under any name.
        Some([only]) if only["meta"]["n_ctx"].is_number() => only,
        _ => entry(&list["data"], "id", model),
    };
    if listed["owned_by"] == "library" {
        return ask_ollama(server).await;
    }
    if listed["owned_by"] == "organization_owner" {
        // LM Studio, whose `max_context_length` is what it could load, not what it did.
        let native = server.get(api, "../api/v0/models").await.ok()?;
        let served = tokens(&entry(&native["data"], "id", model)["loaded_context_length"]);
        return Some(served.map_or(Report::Unloaded, Report::Tokens));
    }
    Some(stated(listed))
}

/// Only its list of running models has the served context, rather than the trained one.
async fn ask_ollama(server: &Server) -> Option<Report> {
    let running = server.get(Api::OpenAi, "../api/ps").await.ok()?;
    let served = tokens(&entry(&running["models"], "name", &server.model)["context_length"]);
    Some(served.map_or(Report::Unloaded, Report::Tokens))
}

/// Null when the model is not listed.
fn entry<'a>(list: &'a Value, key: &str, model: &str) -> &'a Value {
    let is_model = |name: &str| name == model || name.strip_suffix(":latest") == Some(model);
    let mut entries = list.as_array().into_iter().flatten();
    entries.find(|entry| entry[key].as_str().is_some_and(is_model)).unwrap_or(&Value::Null)
}

fn stated(entry: &Value) -> Report {
    let least = FIELDS.iter().filter_map(|field| tokens(entry.pointer(field)?)).min();
    least.map_or(Report::Unstated, Report::Tokens)
}

fn tokens(field: &Value) -> Option<u32> {
    u32::try_from(field.as_u64()?).ok().filter(|tokens| *tokens >= FEWEST_TOKENS)
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;
    use axum::response::IntoResponse;
    use serde_json::json;
    use tokio::net::TcpListener;

    use super::*;
    use crate::http::scripted::{KEY, Provider, endpoint, ok, refuse};
    use crate::{ChatOptions, Endpoint, remote_chat};

    fn server(url: &str, model: &str) -> Server {
        Server::new(Endpoint { model: model.into(), ..endpoint(url) }).unwrap()
    }

    async fn discovered(context: &Context, server: &Server) -> u32 {
        context.discover(server, Api::OpenAi).await;
        context.profile().context_tokens
    }

    #[test]
    fn names_give_a_first_guess_except_on_ollama() {
        for (url, model, tokens) in [
            ("https://models.example", "gpt-5.6-terra", 272_000),
            ("https://models.example", "gpt-5.3-chat-latest", 128_000),
            ("https://models.example", "anthropic/Claude-Haiku-5-5", 200_000),
            ("https://models.example", "qwen3.8-flash", 990_000),
            ("https://models.example", "qwen/qwen3.5-9b", 32_000),
            ("https://models.example", "glm-5:q4", 32_000),
            ("http://models.example:11434", "glm-5", 4096),
        ] {
            let context = Context::new(&server(url, model), None);
            assert_eq!(context.profile().context_tokens, tokens, "{model}");
        }
    }

    #[tokio::test]
    async fn each_servers_field_is_read_with_one_request() {
        let other = json!({"id": "other", "context_length": 999_999});
        let top = json!({"context_length": 8000});
        for (data, tokens) in [
            (json!([other, {"id": "scripted", "context_length": 9000, "top_provider": top}]), 8000),
            (json!([{"id": "scripted", "max_model_len": 8001}]), 8001),
            (json!([{"id": "scripted", "context_window": 131_072}]), 131_072),
            (json!([{"id": "scripted", "max_context_length": 8002}]), 8002),
            (json!([{"id": "a.gguf", "meta": {"n_ctx": 8192, "n_ctx_train": 40_960}}]), 8192),
            (json!([{"id": "scripted", "meta": {"n_ctx_train": 40_960}}]), 32_000),
            (json!([{"id": "scripted", "context_length": 0, "max_model_len": -1}]), 32_000),
            (json!([other]), 32_000),
            (json!("none"), 32_000),
        ] {
            let provider = Provider::start(move |_| ok(json!({"data": data}))).await;
            let model = remote_chat(endpoint(&provider.url), ChatOptions::default()).unwrap();
            tokio::join!(model.discover(), model.discover());
            assert_eq!(model.profile().context_tokens, tokens);
            let [sent] = &provider.received()[..] else { panic!("expected one request") };
            assert_eq!(sent.uri, "/v1/models");
            assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
        }
    }

    #[tokio::test]
    async fn a_setting_is_not_questioned() {
        let provider = Provider::start(|_| refuse(500, "Unexpected")).await;
        let server = server(&provider.url, "gpt-5");
        assert_eq!(discovered(&Context::new(&server, Some(5000)), &server).await, 5000);
        assert!(provider.received().is_empty());
    }

    #[tokio::test]
    async fn ollama_is_held_to_the_context_that_it_serves() {
        let provider = Provider::start(|path| match path.as_str().unwrap() {
            "/api/ps" => ok(json!({"models": [{"name": "glm-5:latest", "context_length": 4096}]})),
            _ => ok(json!({"data": [{"id": "glm-5:latest", "owned_by": "library"}]})),
        })
        .await;
        for (vendor, setting, tokens) in [
            (Vendor::Ollama, Some(8192), 4096),
            (Vendor::Ollama, Some(3000), 3000),
            (Vendor::Other, None, 4096),
        ] {
            let mut server = server(&provider.url, "glm-5");
            server.vendor = vendor;
            assert_eq!(discovered(&Context::new(&server, setting), &server).await, tokens);
        }
    }

    #[tokio::test]
    async fn some_servers_are_asked_in_their_own_way() {
        let provider = Provider::start(|path| {
            ok(match path.as_str().unwrap() {
                "/v1/models/claude-x" => json!({"id": "claude-x-1", "max_input_tokens": 500_000}),
                "/api/ps" => {
                    json!({"models": [{"name": "glm-5:latest", "context_length": 16_384}]})
                }
                "/v1/models" => {
                    json!({"data": [{"id": "gemma", "owned_by": "organization_owner"}]})
                }
                "/api/v0/models" => json!({"data": [
                    {"id": "gemma", "max_context_length": 131_072, "loaded_context_length": 8192},
                ]}),
                _ => Value::Null,
            })
        })
        .await;
        for (vendor, model, tokens, settled) in [
            (Vendor::Anthropic, "claude-x", 500_000, true),
            (Vendor::Ollama, "glm-5", 16_384, true),
            (Vendor::Ollama, "kimi-k3", 4096, false),
            (Vendor::Other, "gemma", 8192, true),
        ] {
            let mut server = server(&provider.url, model);
            server.vendor = vendor;
            let context = Context::new(&server, None);
            assert_eq!(discovered(&context, &server).await, tokens, "{model}");
            assert_eq!(context.settled.get().is_some(), settled, "{model}");
        }
        assert_eq!(provider.received()[0].headers["x-api-key"], KEY);
    }

    #[tokio::test]
    async fn a_failure_keeps_the_guess_and_is_tried_again_only_after_a_pause() {
        let elsewhere = Provider::start(|_| ok(json!({}))).await;
        let redirect = (StatusCode::TEMPORARY_REDIRECT, [("location", elsewhere.url.clone())]);
        for provider in [
            Provider::start(|_| refuse(404, "No such route")).await,
            Provider::start(|_| "<html>".into_response()).await,
            Provider::start(move |_| redirect.clone().into_response()).await,
        ] {
            let server = server(&provider.url, "claude-x");
            let context = Context::new(&server, None);
            for requests in [1, 2] {
                context.discover(&server, Api::OpenAi).await;
                assert_eq!(discovered(&context, &server).await, 200_000);
                assert_eq!(provider.received().len(), requests);
                *context.ask_after.lock().await -= PAUSE_AFTER_FAILURE;
            }
        }
        assert!(elsewhere.received().is_empty());
    }

    #[tokio::test]
    async fn a_silent_provider_is_given_up_on() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = server(&format!("http://{}", listener.local_addr().unwrap()), "scripted");
        let context = Context::new(&server, None);
        assert_eq!(timeout(TIMEOUT * 5, discovered(&context, &server)).await, Ok(32_000));
    }
}
