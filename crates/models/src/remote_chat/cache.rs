//! Lets a provider's cache hold the part of the prompt that a job's calls share.

use serde_json::{Value, json};

use super::Api;
use super::request::estimate_tokens;
use crate::ChatRequest;

/// Providers ignore a breakpoint before this many tokens, and some models need more.
pub const FEWEST_TOKENS: u32 = 1024;
/// Enough for any model to cache, and for a hit to be worth more than an enforced schema.
pub const MANY_TOKENS: u32 = 4096;
pub const PARAMETERS: &[&str] = &["cache_control", "prompt_cache"];

/// The start of the user's message that other calls share.
pub fn shared(request: &ChatRequest) -> &str {
    &request.user[..request.user.floor_char_boundary(request.shared_bytes)]
}

/// With the system message, which comes first and is shared too.
pub fn shared_tokens(request: &ChatRequest) -> u32 {
    match shared(request) {
        text if text.trim().is_empty() => 0,
        text => estimate_tokens(text).saturating_add(estimate_tokens(&request.system)),
    }
}

/// From GPT-5.6 on, OpenAI matches a prefix only at a breakpoint; before, it found one by itself.
pub fn needs_breakpoint(openai_model: &str) -> bool {
    let Some(name) = openai_model.strip_prefix("gpt-") else { return false };
    let version = name.split('-').next().unwrap_or_default();
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0_u32));
    (numbers.next(), numbers.next()) >= (Some(5), Some(6))
}

/// A message's content, with a breakpoint between its two parts.
pub fn blocks(api: Api, shared: &str, rest: &str) -> Value {
    let mut blocks = vec![json!({"type": "text", "text": shared})];
    match api {
        Api::Anthropic => blocks[0]["cache_control"] = json!({"type": "ephemeral"}),
        Api::OpenAi => blocks[0]["prompt_cache_breakpoint"] = json!({"mode": "explicit"}),
    }
    if !rest.trim().is_empty() {
        blocks.push(json!({"type": "text", "text": rest}));
    }
    blocks.into()
}
