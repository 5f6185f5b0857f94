//! A model server on loopback that answers by a script, in OpenAI's and Anthropic's forms.

mod reply;
mod usual;

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Uri},
    response::{IntoResponse, Response},
    routing::post,
};
use inkloop_bus::clock;
use inkloop_core::text;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

pub use reply::{Gate, Reply};
pub use usual::filler;

use crate::until;

/// One chat request, and what became of it.
#[derive(Clone, Debug)]
pub struct Call {
    pub number: usize,
    /// The job's earlier calls at this node.
    pub earlier: usize,
    pub job: String,
    pub node: String,
    pub key: String,
    pub system: String,
    pub prompt: String,
    pub body: Value,
    pub received_ms: i64,
    /// Set once a text has been sent.
    pub reply: Option<String>,
}

impl Call {
    /// The length that a request for prose ends with.
    pub fn words(&self) -> u32 {
        self.prompt.rsplit(' ').nth(1).and_then(|number| number.parse().ok()).unwrap_or(2)
    }

    /// The answer of a model that writes this many times what it is asked for.
    pub fn scaled(&self, factor: f64) -> Reply {
        if self.schema().is_some() {
            return Reply::Usual;
        }
        let words = (f64::from(self.words()) * factor).ceil() as u32;
        let random = &mut fastrand::Rng::with_seed(self.number as u64);
        Reply::text(filler(words, self.prompt.ends_with("字."), random))
    }

    /// The numbered passages in the prompt.
    pub fn passages(&self) -> Vec<(u32, &str)> {
        fn passage(line: &str) -> Option<(u32, &str)> {
            let (number, text) = line.strip_prefix('[')?.split_once("] ")?;
            Some((
                number.parse().ok()?,
                text.split_once(") ")
                    .filter(|_| text.starts_with('('))
                    .map_or(text, |(_, rest)| rest),
            ))
        }
        let fenced =
            self.prompt.split_once("<sources>").and_then(|(_, rest)| rest.split_once("</sources>"));
        fenced.map_or("", |(sources, _)| sources).lines().filter_map(passage).collect()
    }

    /// Wherever the request puts it.
    pub fn schema(&self) -> Option<Value> {
        let sent = ["/response_format/json_schema/schema", "/output_config/format/schema"]
            .iter()
            .find_map(|path| self.body.pointer(path));
        let in_prompt = || serde_json::from_str(self.prompt.rsplit_once("JSON Schema:\n")?.1).ok();
        sent.cloned().or_else(in_prompt)
    }
}

type Script = Arc<dyn Fn(&Call) -> Reply + Send + Sync>;

#[derive(Default)]
struct Shared {
    script: Option<Script>,
    calls: Vec<Call>,
    dimension: Option<usize>,
    /// Calls are counted, and not kept.
    is_forgetful: bool,
    count: usize,
    seen: std::collections::HashMap<(String, String), usize>,
}

pub struct ScriptedModel {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
    _server: AbortOnDropHandle<()>,
}

impl ScriptedModel {
    pub async fn start() -> Self {
        let shared = Arc::<Mutex<Shared>>::default();
        let router = Router::new()
            .route("/v1/chat/completions", post(chat))
            .route("/v1/messages", post(chat))
            .route("/v1/embeddings", post(embed));
        let (url, _server) =
            crate::serve(router.layer(DefaultBodyLimit::disable()).with_state(shared.clone()))
                .await;
        Self { url: format!("{url}/v1"), shared, _server }
    }

    pub fn script(&self, script: impl Fn(&Call) -> Reply + Send + Sync + 'static) {
        self.shared.lock().unwrap().script = Some(Arc::new(script));
    }

    /// Scripts one node, and leaves the others their usual answers.
    pub fn at(&self, node: &'static str, script: impl Fn(&Call) -> Reply + Send + Sync + 'static) {
        self.script(move |call| if call.node == node { script(call) } else { Reply::Usual });
    }

    /// For a long benchmark.
    pub fn keep_no_calls(&self) {
        self.shared.lock().unwrap().is_forgetful = true;
    }

    pub fn embed_in(&self, dimension: usize) {
        self.shared.lock().unwrap().dimension = Some(dimension);
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.lock().unwrap().calls.clone()
    }

    pub fn calls_at(&self, node: &str) -> Vec<Call> {
        self.shared.lock().unwrap().calls.iter().filter(|call| call.node == node).cloned().collect()
    }

    pub async fn until_calls(&self, node: &str, count: usize) {
        until(&format!("{count} calls at {node}"), async || {
            (self.calls_at(node).len() >= count).then_some(())
        })
        .await;
    }
}

async fn chat(
    State(shared): State<Arc<Mutex<Shared>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let header =
        |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
    let message = |role: &str| {
        body["messages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|message| message["role"] == role)
            .and_then(|found| found["content"].as_str())
    };
    let (call, script) = {
        let mut shared = shared.lock().unwrap();
        let (job, node, number) = (header("x-inkloop-job"), header("x-inkloop-node"), shared.count);
        shared.count += 1;
        let seen = shared.seen.entry((job.clone(), node.clone())).or_default();
        let call = Call {
            earlier: std::mem::replace(seen, *seen + 1),
            key: header("authorization").replace("Bearer ", "") + &header("x-api-key"),
            system: message("system").or(body["system"].as_str()).unwrap_or_default().to_owned(),
            prompt: message("user").unwrap().to_owned(),
            body: body.clone(),
            received_ms: clock::now_ms(),
            reply: None,
            number,
            job,
            node,
        };
        if !shared.is_forgetful {
            shared.calls.push(call.clone());
        }
        (call, shared.script.clone())
    };
    let (text, truncated) =
        match script.map_or(Reply::Usual, |script| script(&call)).resolve().await {
            Reply::Usual => (usual::answer(&call), false),
            Reply::Text(text) => (text, false),
            Reply::Truncated(text) => (text, true),
            other => return other.raw(),
        };
    if let Some(kept) = shared.lock().unwrap().calls.get_mut(call.number) {
        kept.reply = Some(text.clone());
    }
    let (input, output) = (
        text::estimate_tokens(&call.system) + text::estimate_tokens(&call.prompt),
        text::estimate_tokens(&text),
    );
    Json(match uri.path() {
        "/v1/messages" => json!({
            "content": [{"type": "text", "text": text}],
            "stop_reason": if truncated { "max_tokens" } else { "end_turn" },
            "usage": {"input_tokens": input, "output_tokens": output},
        }),
        _ => json!({
            "choices": [{"message": {"content": text}, "finish_reason": if truncated { "length" } else { "stop" }}],
            "usage": {"prompt_tokens": input, "completion_tokens": output},
        }),
    })
    .into_response()
}

async fn embed(State(shared): State<Arc<Mutex<Shared>>>, Json(body): Json<Value>) -> Json<Value> {
    let dimension = shared.lock().unwrap().dimension.unwrap_or(256);
    let inputs = body["input"].as_array().unwrap().iter().enumerate();
    let data: Vec<_> = inputs.map(|(index, input)| json!({"index": index, "embedding": usual::embedding(input.as_str().unwrap(), dimension)})).collect();
    Json(json!({"data": data}))
}
