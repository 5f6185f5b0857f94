//! Conventions that a brief or an editor's instruction states in passing. They become notes.

use std::sync::LazyLock;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Role, flow::Failure, pattern, text};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const MOST_SENTENCES: usize = 12;

/// Only a sentence like this is worth a call.
static MAY_BE_STANDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?-u:\b)(?:always|never|house style|style guide|as usual|as a rule|(?:we|i) (?:prefer|hate|dislike|spell|call|say|write|use|don['’]t|do not)|is (?:spelt|spelled|called))(?-u:\b)",
        r"|一律|一向|从不|从来不|总是|统一|惯例|老规矩|我们?(?:不用|不说|不写|不喜欢|喜欢|偏好|习惯|叫)|应该?写[作成]|正确写法",
    ))
});

#[derive(Deserialize, JsonSchema)]
struct Found {
    #[schemars(length(max = 3), inner(length(max = 200)))]
    sentences: Vec<String>,
}

/// The model only chooses among the user's own sentences, so it can put no words in the notes.
pub async fn orders(step: &mut Step) -> Result<Vec<String>, Failure> {
    let state = &step.state;
    // The built-in model cannot tell a convention from a topic.
    if state.is_experiment() || state.stopped || step.profile(Role::Reflect).built_in {
        return Ok(Vec::new());
    }
    let said =
        state.revision.as_ref().map_or(&state.brief().text, |revision| &revision.instruction);
    let mut candidates = candidates(said);
    if candidates.is_empty() {
        return Ok(candidates);
    }
    let prompt = Prompt {
        name: "note",
        values: json!({"text": text::abridge(said, step.room(Role::Reflect))}),
    };
    let found = step.answer(Role::Reflect, prompt, Form::<Found>::new(400)).await?;
    let chosen: Vec<_> = found.sentences.iter().map(|sentence| text::fold(sentence)).collect();
    candidates.retain(|candidate| {
        let folded = text::fold(candidate);
        chosen.iter().any(|chosen| 2 * chosen.len() > folded.len() && folded.contains(chosen))
    });
    Ok(candidates)
}

fn candidates(said: &str) -> Vec<String> {
    let sentences = text::sentences(said).into_iter().map(|range| &said[range]);
    sentences
        .filter(|sentence| MAY_BE_STANDING.is_match(sentence))
        .take(MOST_SENTENCES)
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_sounds_lasting_is_a_candidate() {
        let said =
            "Write about tea. We never use exclamation marks. 品牌名一律写作星河。明天发布。";
        assert_eq!(
            super::candidates(said),
            ["We never use exclamation marks.", "品牌名一律写作星河。"]
        );
    }
}
