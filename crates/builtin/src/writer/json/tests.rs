use serde_json::json;

use super::*;
use crate::writer::scripted::{decoder, following, vocabulary};

const PIECES: [&str; 22] = [
    "\":", " \"", "\",", "\"}", "\"]", "\"},", ".\"", " [\"", " {\"", "\\\"", " true", " false",
    "12", " It", " is", " very", " light", " quiet", "好", "。", "\n\n", "name",
];

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn random_schema(rng: &mut fastrand::Rng, depth: u32) -> Value {
    let (least, more) = (rng.usize(..3), rng.usize(..12));
    let low = rng.i64(-1200..1200) / [1, 100][rng.usize(..2)];
    match rng.u32(..if depth == 0 { 6 } else { 10 }) {
        0 => json!({"type": "string", "description": "free"}),
        1 => json!({"type": "string", "minLength": least * 3, "maxLength": least * 3 + more}),
        2 => json!({"type": "string", "enum": ["a", "ab", "好\"", "好的"]}),
        3 => json!({"type": "integer", "minimum": low, "maximum": low + (more * more) as i64}),
        4 => json!({"type": "integer", "format": "uint32", "minimum": 0}),
        5 => json!({"type": "boolean"}),
        6 => json!({"type": "array", "items": random_schema(rng, depth - 1)}),
        7 => json!({
            "type": "array", "items": random_schema(rng, depth - 1),
            "minItems": least, "maxItems": least + more % 3,
        }),
        _ => {
            let keys = ["name", "a\"b", "好"].into_iter().take(more % 4);
            object(keys.map(|key| (key, random_schema(rng, depth - 1))).collect())
        }
    }
}

fn conforms(value: &Value, schema: &Value) -> bool {
    let within = |size: i64, low: &str, high: &str| {
        schema[low].as_i64().is_none_or(|low| size >= low)
            && schema[high].as_i64().is_none_or(|high| size <= high)
    };
    match (schema["type"].as_str().unwrap(), value) {
        ("boolean", Value::Bool(_)) => true,
        ("integer", _) => value.as_i64().is_some_and(|number| within(number, "minimum", "maximum")),
        ("string", Value::String(text)) => {
            within(text.chars().count() as i64, "minLength", "maxLength")
                && schema["enum"].as_array().is_none_or(|options| options.contains(value))
                && !text.contains('\0')
        }
        ("array", Value::Array(items)) => {
            within(items.len() as i64, "minItems", "maxItems")
                && items.iter().all(|item| conforms(item, &schema["items"]))
        }
        ("object", Value::Object(fields)) => {
            let properties = schema["properties"].as_object().unwrap();
            fields.keys().eq(properties.keys())
                && fields.iter().all(|(key, field)| conforms(field, &properties[key]))
        }
        _ => false,
    }
}

#[test]
fn random_logits_always_give_conforming_json_within_the_budget() {
    let vocabulary = vocabulary(&PIECES);
    for seed in 0..400 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let schema =
            object(json!({"x": random_schema(&mut rng, 2), "y": random_schema(&mut rng, 2)}));
        let pieces = schema::compile(&schema).unwrap();
        let shortest = vocabulary.spell(&Cursor::new(&pieces).ending(9999).unwrap()).unwrap();
        let budget = shortest.len() + [0, 1, 7, 30, 120][seed as usize % 5];
        let long_token_bias = rng.f32() * 8.0;
        let mut predict = |_: &[u32]| {
            let logit = |token| rng.f32() * 10.0 + if token > 255 { long_token_bias } else { 0.0 };
            Ok((0..=vocabulary.end).map(logit).collect())
        };
        let written = write(&mut decoder(&vocabulary, budget, &mut predict), &schema);
        let written = written.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let bytes: Vec<u8> =
            written.iter().flat_map(|token| vocabulary.bytes(*token)).copied().collect();
        let value =
            serde_json::from_slice(&bytes).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!(conforms(&value, &schema), "seed {seed}: {value} for {schema}");
        assert!(written.len() <= budget, "seed {seed}");
    }
}

/// The JSON written by a model that wants to write `script`, and how often it was asked.
fn recite(script: &str, schema: &Value, budget: usize) -> Result<(String, usize)> {
    let vocabulary = vocabulary(&PIECES);
    let mut calls = 0;
    let mut predict = |written: &[u32]| {
        calls += 1;
        Ok(following(&vocabulary, script, written))
    };
    let written = write(&mut decoder(&vocabulary, budget, &mut predict), schema)?;
    Ok((vocabulary.text(&written), calls))
}

#[test]
fn a_conforming_reply_is_left_as_the_model_wants_it() {
    let schema = object(json!({
        "text": {"type": "string", "maxLength": 30},
        "scores": {"type": "array", "items": {"type": "integer", "minimum": -20, "maximum": 120}},
        "kind": {"oneOf": [{"const": "note"}, {"const": "notice"}]},
        "tags": {"type": "array", "items": {"type": "string"}},
    }));
    let script = r#"{"text": "好\n\"é\"", "scores": [0, -20, 120], "kind": "notice", "tags": []}"#;
    assert_eq!(recite(script, &schema, 200).unwrap().0, script);
}

#[test]
fn the_model_is_asked_only_where_there_is_a_choice() {
    let schema = object(json!({"first": {"type": "boolean"}, "second": {"type": "boolean"}}));
    let script = r#"{"first": true, "second": false}"#;
    assert_eq!(recite(script, &schema, 100).unwrap(), (script.into(), 2));
}

#[test]
fn a_string_that_is_too_long_ends_at_a_sentence_or_a_word() {
    let english = "It is light. It is very quiet. It is very light";
    let cases = [
        (english, 47, english),
        (english, 40, "It is light. It is very quiet."),
        (english, 27, "It is light."),
        (english, 9, "It is"),
        ("It is very light and quiet", 22, "It is very light"),
        ("It is light: very very quiet", 24, "It is light"),
        ("It is very 1,200", 14, "It is very"),
        ("好好好。好好好好好", 7, "好好好。"),
        ("abcdefgh", 5, "abcde"),
    ];
    for (wanted, most, expected) in cases {
        let schema = object(json!({"a": {"type": "string", "maxLength": most}}));
        let (text, _) = recite(&format!(r#"{{"a": "{wanted}"}}"#), &schema, 200).unwrap();
        assert_eq!(text, format!(r#"{{"a": "{expected}"}}"#));
    }
}

#[test]
fn a_rambling_string_leaves_room_for_the_values_after_it() {
    let vocabulary = vocabulary(&PIECES);
    let score = json!({"type": "integer", "minimum": 0, "maximum": 100});
    let schema = object(json!({"a": {"type": "string"}, "b": {"type": "string"}, "c": score}));
    let mut predict = |_: &[u32]| {
        let liking =
            |token| if matches!(vocabulary.bytes(token), b" very" | b"12") { 1e20 } else { 0.0 };
        Ok((0..=vocabulary.end).map(liking).collect())
    };
    let written = write(&mut decoder(&vocabulary, 60, &mut predict), &schema).unwrap();
    let value: Value = serde_json::from_str(&vocabulary.text(&written)).unwrap();
    assert!(value["b"].as_str().unwrap().len() > 20, "{value}");
    assert_eq!(value["c"], 12);
}

#[test]
fn what_cannot_be_kept_to_is_rejected() {
    let cases = [
        (json!({"type": "number"}), 100),
        (json!({"$ref": "#/a"}), 100),
        (json!({"enum": []}), 100),
        (json!({"type": "integer", "minimum": 2, "maximum": 1}), 100),
        (json!({"type": "string", "minLength": 3, "maxLength": 2}), 100),
        (json!({"type": "boolean"}), 3),
    ];
    for (field, budget) in cases {
        let error = recite("", &object(json!({"a": field})), budget).unwrap_err();
        assert_eq!(error.kind, ModelErrorKind::Rejected, "{field}");
    }
}
