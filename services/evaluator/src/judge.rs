//! The model's half of a score.

use std::collections::BTreeMap;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Node, Role, article::Materials, flow::Failure, rubric::DIMENSIONS, text};
use inkloop_proto::{Draft, Finding};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::finding;

#[derive(Default)]
pub struct Judgement {
    pub scores: BTreeMap<String, f64>,
    pub findings: Vec<Finding>,
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 3))]
    #[serde(default)]
    faults: Vec<Fault>,
    #[serde(flatten)]
    #[schemars(skip)]
    scores: BTreeMap<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
struct Fault {
    dimension: String,
    #[schemars(length(max = 80))]
    quote: String,
    #[schemars(length(max = 160))]
    advice: String,
}

impl Answer {
    /// `None` unless every one is there and in range.
    fn scores(&self, names: &[String]) -> Option<BTreeMap<String, f64>> {
        let score = |name: &String| {
            self.scores.get(name)?.as_f64().filter(|score| (0.0..=100.0).contains(score))
        };
        names.iter().map(|name| Some((name.clone(), score(name)?))).collect()
    }
}

pub async fn judge(
    step: &mut Step,
    node: Node,
    draft: &Draft,
    materials: &Materials,
) -> Result<Judgement, Failure> {
    let extra = &step.state.rubric().extra;
    let names: Vec<_> =
        DIMENSIONS.map(str::to_owned).into_iter().chain(extra.keys().cloned()).collect();
    let shown = within(draft, materials, step.room(Role::Judge));
    let prompt = Prompt { name: node.name(), values: json!({"text": shown, "extra": extra}) };
    let answer = step.answer(Role::Judge, prompt, form(&names)).await?;

    let scores = answer.scores(&names).unwrap_or_default();
    let mean = scores.values().sum::<f64>() / names.len() as f64;
    step.store().record_judgement(&step.state.workspace, step.last_model(), &shown, mean).await?;
    let sections = crate::score::as_read(draft, materials);
    let faults = answer.faults.iter().filter(|fault| names.contains(&fault.dimension));
    Ok(Judgement {
        scores,
        findings: faults.filter_map(|fault| locate(fault, &sections)).collect(),
    })
}

fn form(names: &[String]) -> Form<Answer> {
    let required = names.to_vec();
    let mut form = Form::<Answer>::new(420 + 20 * names.len() as u32)
        .usable_if(move |answer| answer.scores(&required).is_some());
    let mut faults = form.schema["properties"]["faults"].take();
    faults["items"]["properties"]["dimension"]["enum"] = json!(names);
    let score = json!({"type": "integer", "minimum": 0, "maximum": 100});
    let scores = names.iter().map(|name| (name.clone(), score.clone()));
    let properties: serde_json::Map<_, _> = scores.chain([("faults".into(), faults)]).collect();
    form.schema = json!({"type": "object", "properties": properties, "required": names});
    form
}

/// A text too long for one prompt is shown as the start and end of each section.
fn within(draft: &Draft, materials: &Materials, room: u32) -> String {
    let whole = materials.markdown(draft);
    if text::estimate_tokens(&whole) <= room {
        return whole;
    }
    let share = room / draft.sections.len().max(1) as u32;
    let sections =
        materials.sections.iter().map(|(blob, text)| (blob.clone(), text::abridge(text, share)));
    let shown = Materials { sections: sections.collect(), ..Materials::default() }.markdown(draft);
    text::abridge(&shown, room + room / 4)
}

/// A fault whose quotation is not in the text was imagined.
fn locate(fault: &Fault, sections: &[String]) -> Option<Finding> {
    let quote = text::fold(&text::plain(&fault.quote));
    let index = sections
        .iter()
        .position(|section| !quote.is_empty() && text::fold(section).contains(&quote))?;
    Some(finding(&fault.dimension, index as u32 + 1, &fault.quote, &fault.advice))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_stands_only_on_a_real_quotation() {
        let sections = ["First.".to_owned(), "We hereby announce it.".to_owned()];
        let found = |quote: &str| {
            let fault = Fault {
                dimension: "tone".into(),
                quote: quote.into(),
                advice: "Loosen it.".into(),
            };
            locate(&fault, &sections).map(|finding| finding.section)
        };
        assert_eq!(
            [found("we **hereby** announce"), found("never written"), found("…")],
            [Some(2), None, None]
        );
    }
}
