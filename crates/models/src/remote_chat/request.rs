//! Builds a request's body in a model's dialect.

use serde_json::{Map, Value, json};

use super::dialect::Dialect;
use super::{Api, JsonMode, schema};
use crate::http::{Server, Vendor};
use crate::{ChatRequest, Output};

/// A request as one attempt sends it.
pub struct Prompt<'a> {
    pub request: &'a ChatRequest,
    pub dialect: Dialect,
    /// `None` for prose.
    pub json: Option<JsonMode>,
    pub output_cap: u32,
    pub estimated_tokens: u32,
    system: String,
}

impl<'a> Prompt<'a> {
    pub fn new(request: &'a ChatRequest, dialect: Dialect, context_tokens: u32) -> Self {
        let mut system = request.system.clone();
        let mut json = None;
        if let Output::Structured { schema, plain, .. } = &request.output {
            let mode = match (dialect.api, dialect.json) {
                _ if *plain => JsonMode::Prompt,
                (Api::Anthropic, JsonMode::Object) => JsonMode::Prompt,
                (_, mode) => mode,
            };
            if mode != JsonMode::Schema {
                // Providers refuse `json_object` unless the prompt says "json".
                let order = "Reply with only the json value itself, following this JSON Schema:";
                system = format!("{system}\n\n{order}\n{schema}").trim_start().to_owned();
            }
            json = Some(mode);
        }
        let estimated_tokens =
            estimate_tokens(&system).saturating_add(estimate_tokens(&request.user));
        // The caller sized its prompt without the allowance, which must not overflow the context.
        let spare =
            context_tokens.saturating_sub(estimated_tokens).saturating_sub(request.max_tokens);
        let wanted = request.max_tokens + dialect.reasoning_tokens.min(spare - spare / 8);
        let output_cap = wanted.clamp(1, dialect.output_limit);
        Self { request, dialect, json, output_cap, estimated_tokens, system }
    }

    pub fn temperature(&self) -> Option<f64> {
        let highest = if self.dialect.api == Api::Anthropic { 1.0 } else { 2.0 };
        let asked = self.request.temperature.filter(|_| self.dialect.takes_temperature)?;
        // Widened as it is, 0.7 would go out as 0.699999988, which some providers refuse.
        Some((f64::from(asked).clamp(0.0, highest) * 100.0).round() / 100.0)
    }

    pub fn body(&self, server: &Server, extra: &Map<String, Value>) -> Value {
        let mut body = json!({"model": server.model, "stream": false});
        body[self.dialect.cap_field()] = self.output_cap.into();
        if let Some(temperature) = self.temperature() {
            body["temperature"] = temperature.into();
        }
        if self.dialect.must_disable_thinking {
            body["enable_thinking"] = false.into();
        }
        self.add_messages(&mut body);
        self.add_format(&mut body, server.vendor);
        merge(&mut body, extra);
        body
    }

    fn add_messages(&self, body: &mut Value) {
        let user = |text: &str| json!({"role": "user", "content": text});
        let (system, text) = (&self.system, &self.request.user);
        body["messages"] = match self.dialect.api {
            _ if system.trim().is_empty() => json!([user(text)]),
            Api::Anthropic => {
                body["system"] = system.as_str().into();
                json!([user(text)])
            }
            Api::OpenAi if self.dialect.takes_system_role => {
                json!([{"role": "system", "content": system}, user(text)])
            }
            Api::OpenAi => json!([user(&format!("{system}\n\n{text}"))]),
        };
    }

    fn add_format(&self, body: &mut Value, vendor: Vendor) {
        let Output::Structured { name, schema, .. } = &self.request.output else { return };
        if self.json == Some(JsonMode::Object) {
            body["response_format"] = json!({"type": "json_object"});
        }
        if self.json != Some(JsonMode::Schema) {
            return;
        }
        let schema = schema::strict(schema, self.dialect.bounds);
        if self.dialect.api == Api::Anthropic {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
            return;
        }
        let format = json!({"name": schema::name(name), "strict": true, "schema": schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        if vendor == Vendor::OpenRouter {
            // Otherwise it may route to a provider that ignores the schema.
            body["provider"] = json!({"require_parameters": true});
        }
    }
}

fn merge(body: &mut Value, extra: &Map<String, Value>) {
    let Some(fields) = body.as_object_mut() else { return };
    for (name, value) in extra {
        match (fields.get_mut(name), value) {
            (_, Value::Null) => drop(fields.shift_remove(name)),
            (Some(own), Value::Object(inner)) if own.is_object() => merge(own, inner),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}

/// About four ASCII characters to a token, and one token for any other character.
pub fn estimate_tokens(text: &str) -> u32 {
    let quarters: usize = text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum();
    u32::try_from(quarters.div_ceil(4)).unwrap_or(u32::MAX)
}
