//! The scripted model's good answers. It knows only what its prompt says.

use inkloop_core::text;
use serde_json::{Value, json};

use super::Call;

const WORDS: [&str; 24] = [
    "amber", "bench", "candle", "drift", "ember", "field", "grain", "harbor", "island", "jacket",
    "kiln", "ladder", "meadow", "needle", "orchard", "pebble", "quiet", "river", "saddle",
    "timber", "umber", "valley", "willow", "yarn",
];
const CHARACTERS: &str = "山川风雨花草鸟鱼云海石木水火土金星月光影春秋";

/// Differs from call to call, as a real model's does.
pub fn answer(call: &Call) -> String {
    let mut random = fastrand::Rng::with_seed(call.number as u64);
    match call.schema() {
        Some(schema) => fill(&schema, call.prompt.contains("n Chinese"), &mut random).to_string(),
        None => prose(call, &mut random),
    }
}

/// Quotes and cites the first sentence of some passages, and pads to the length asked for.
fn prose(call: &Call, random: &mut fastrand::Rng) -> String {
    let mut passages = call.passages();
    random.shuffle(&mut passages);
    let quoted = passages.iter().take(2).map(|(number, passage)| {
        format!("{} [{number}]", &passage[text::sentences(passage)[0].clone()])
    });
    let mut paragraphs: Vec<_> = quoted.collect();
    let chinese = call.prompt.ends_with("字.");
    if chinese != paragraphs.concat().contains(text::is_ideograph) {
        paragraphs.clear();
    }
    let missing = call.words().saturating_sub(text::count_words(&paragraphs.join(" ")));
    paragraphs.push(filler(missing, chinese, random));
    paragraphs.join("\n\n")
}

pub fn filler(words: u32, chinese: bool, random: &mut fastrand::Rng) -> String {
    let characters: Vec<_> = CHARACTERS.chars().collect();
    let mut text = String::new();
    for position in 1..=words {
        match (chinese, position % 12) {
            (true, _) => text.push(characters[random.usize(..characters.len())]),
            (false, 1) => text.push_str("The"),
            (false, _) => text.extend([" ", WORDS[random.usize(..WORDS.len())]]),
        }
        if position % 12 == 0 || position == words {
            text.push_str(if chinese { "。" } else { "." });
            text.push_str(if position % 60 == 0 { "\n\n" } else { " " });
        }
    }
    text.trim().to_owned()
}

/// The least that the schema allows, with high scores and the first choice of each list.
fn fill(schema: &Value, chinese: bool, random: &mut fastrand::Rng) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        return choices[0].clone();
    }
    match schema["type"].as_str().unwrap() {
        "object" => schema["properties"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, inner)| (key.clone(), fill(inner, chinese, random)))
            .collect(),
        "array" => (0..schema["minItems"].as_u64().unwrap_or(0))
            .map(|_| fill(&schema["items"], chinese, random))
            .collect(),
        "integer" if schema["maximum"] == 100 => json!(90),
        "integer" => json!(1),
        _ => json!(filler(4, chinese, random)),
    }
}

/// A bag of hashed words: texts that share words are near.
pub fn embedding(input: &str, dimension: usize) -> Vec<f32> {
    let mut vector = vec![0.001; dimension];
    for word in text::words(input) {
        let hash = inkloop_store::hash(word.to_lowercase().as_bytes());
        vector[usize::from_str_radix(&hash[..4], 16).unwrap() % dimension] += 1.0;
    }
    vector
}
