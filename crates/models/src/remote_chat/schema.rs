//! Fits a JSON Schema to what strict modes accept.

use serde_json::{Map, Value};

/// Which bounds a provider takes. They are worth keeping: they stop a small model from rambling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bounds {
    All,
    ExceptLengths,
    None,
}

pub const BOUNDS: &[&str] = &[
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "uniqueItems",
];
/// The formats that every strict mode knows; `uint8` and its like are not among them.
const FORMATS: &[&str] =
    &["date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

pub fn name(given: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if given.is_empty() { "reply".into() } else { given.chars().take(64).map(allowed).collect() }
}

pub fn strict(schema: &Value, bounds: Bounds) -> Value {
    let Some(keywords) = schema.as_object() else { return schema.clone() };
    let mut fitted = Map::new();
    let mut unenforced = Vec::new();
    for (keyword, value) in keywords {
        let value = match (keyword.as_str(), value) {
            ("$schema" | "default" | "examples", _) => continue,
            ("format", _) if !FORMATS.iter().any(|format| value == format) => continue,
            _ if !takes(bounds, keyword) => {
                unenforced.push(format!("{keyword}: {value}"));
                continue;
            }
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.iter().map(|(name, inner)| (name.clone(), strict(inner, bounds))).collect()
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(listed)) => {
                listed.iter().map(|inner| strict(inner, bounds)).collect()
            }
            ("items", _) => strict(value, bounds),
            _ => value.clone(),
        };
        fitted.insert(if keyword == "oneOf" { "anyOf".into() } else { keyword.clone() }, value);
    }
    if let Some(properties) = schema["properties"].as_object() {
        fitted.insert("required".into(), properties.keys().cloned().collect());
        fitted.insert("additionalProperties".into(), false.into());
    }
    if !unenforced.is_empty() {
        // The model can still read a bound that the provider will not enforce.
        let described = schema["description"].as_str().unwrap_or_default();
        let description = format!("{described} ({})", unenforced.join(", "));
        fitted.insert("description".into(), description.trim_start().into());
    }
    fitted.into()
}

fn takes(bounds: Bounds, keyword: &str) -> bool {
    match bounds {
        Bounds::All => true,
        Bounds::ExceptLengths => !matches!(keyword, "minLength" | "maxLength" | "uniqueItems"),
        Bounds::None => !BOUNDS.contains(&keyword),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_object_is_closed_and_fields_named_like_keywords_survive() {
        let item = json!({"type": "object", "properties": {"format": {"type": "boolean"}}});
        let schema = json!({
            "$schema": "draft", "type": "object", "required": [],
            "properties": {"maximum": {"type": "array", "items": item}},
        });
        let closed_item = json!({
            "type": "object", "properties": {"format": {"type": "boolean"}},
            "required": ["format"], "additionalProperties": false,
        });
        let expected = json!({
            "type": "object", "required": ["maximum"], "additionalProperties": false,
            "properties": {"maximum": {"type": "array", "items": closed_item}},
        });
        assert_eq!(strict(&schema, Bounds::None), expected);
    }

    #[test]
    fn bounds_that_would_be_refused_move_to_the_description() {
        let text = json!({"description": "Why.", "maxLength": 80});
        let number = json!({"format": "uint8", "maximum": 5});
        for (schema, bounds, expected) in [
            (&text, Bounds::All, text.clone()),
            (&text, Bounds::ExceptLengths, json!({"description": "Why. (maxLength: 80)"})),
            (&number, Bounds::ExceptLengths, json!({"maximum": 5})),
            (&number, Bounds::None, json!({"description": "(maximum: 5)"})),
        ] {
            assert_eq!(strict(schema, bounds), expected);
        }
    }

    #[test]
    fn names_are_made_acceptable() {
        assert_eq!([name("Vec<Claim>"), name("")], ["Vec_Claim_", "reply"]);
    }
}
