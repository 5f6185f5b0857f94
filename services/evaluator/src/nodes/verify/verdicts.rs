//! The judge's verdicts on claims. Where it says that a figure was worked out, a rule does the sum.

use std::collections::BTreeMap;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{
    Role,
    article::{Materials, marks, material},
    facts::{
        self, Fault,
        arithmetic::{self, Working},
    },
    flow::Failure,
    text,
};
use inkloop_proto::Finding;
use serde::Deserialize;
use serde_json::json;

use crate::{
    citations::{OpenClaim, named},
    finding,
};

pub enum Outcome {
    Holds,
    NeedsNoSource,
    Fails(Finding),
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    workings: Vec<Working>,
    #[serde(default)]
    doubts: Vec<Doubt>,
    #[serde(flatten)]
    verdicts: BTreeMap<String, Verdict>,
}

#[derive(Deserialize)]
struct Doubt {
    claim: usize,
    reason: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Supported,
    Unsupported,
    Contradicted,
    NeedsNoSource,
}

/// In the order of the claims.
pub async fn ask(
    step: &mut Step,
    claims: &[OpenClaim],
    materials: &Materials,
) -> Result<Vec<Outcome>, Failure> {
    let batches = batches(claims, materials, step.limits().claims_per_call, step.room(Role::Judge));
    let ask = |claims: &&[OpenClaim]| {
        let listed = claims.iter().map(|claim| {
            json!({"text": text::head(&claim.text, 400), "cites": marks::write(claim.cites.clone()), "loose": claim.loose})
        });
        let values = json!({"claims": listed.collect::<Vec<_>>()});
        let focus = claims.iter().flat_map(|claim| claim.cites.clone()).collect();
        (Prompt { name: "verify", values, focus }, form(claims))
    };
    let answers = step.answers(Role::Judge, batches.iter().map(ask).collect()).await?;

    let (all, mut outcomes) = (materials.all_texts(), Vec::new());
    for (claims, answer) in batches.into_iter().zip(answers) {
        let derived = arithmetic::sound_results(&answer.workings, &all);
        outcomes.extend(
            claims
                .iter()
                .zip(1..)
                .map(|(claim, number)| outcome(claim, number, &answer, &derived, materials)),
        );
    }
    Ok(outcomes)
}

fn outcome(
    claim: &OpenClaim,
    number: usize,
    answer: &Answer,
    derived: &[&str],
    materials: &Materials,
) -> Outcome {
    match answer.verdicts[&name(number)] {
        Verdict::NeedsNoSource => return Outcome::NeedsNoSource,
        Verdict::Supported if claim.loose.is_empty() => return Outcome::Holds,
        Verdict::Supported => {}
        Verdict::Unsupported | Verdict::Contradicted => {
            let doubt = answer.doubts.iter().find(|doubt| doubt.claim == number);
            let reason = doubt.map(|doubt| format!(" ({})", doubt.reason)).unwrap_or_default();
            let advice = format!(
                "The sources do not bear this out{reason}. State what they say, or drop the claim."
            );
            return Outcome::Fails(finding("citations", claim.section, &claim.text, &advice));
        }
    }
    // The judge vouches for units, counts and spans of time. Rules still want each statistic's
    // number in what is cited or derived, and each date and quotation in the material.
    let all = materials.all_texts();
    let cited = claim
        .cites
        .iter()
        .filter_map(|&n| materials.passage(n))
        .flat_map(|it| [&*it.heading, &*it.text]);
    let known = if claim.cites.is_empty() {
        all.clone()
    } else {
        cited.chain([&*materials.given]).collect()
    };
    let mut missing = arithmetic::absent_numbers(&claim.text, &[derived, &known].concat());
    let others =
        facts::check(&claim.text, &all).into_iter().filter(|it| !matches!(it, Fault::Figure(_)));
    missing.extend(named(others.collect()));
    let unfounded = claim.loose.iter().find(|stated| missing.contains(stated));
    unfounded.map_or(Outcome::Holds, |stated| Outcome::Fails(claim.unfounded(stated)))
}

fn name(number: usize) -> String {
    format!("claim_{number}")
}

/// One required key for each claim, which every provider's strict mode can enforce.
fn form(claims: &[OpenClaim]) -> Form<Answer> {
    let list = |properties: serde_json::Value| json!({"type": "array", "items": {"type": "object", "properties": properties}});
    let (string, operations) = (json!({"type": "string"}), arithmetic::Operation::ALL);
    let mut properties = json!({
        "workings": list(json!({"operation": {"type": "string", "enum": operations}, "operands": {"type": "array", "items": string}, "result": string})),
        "doubts": list(json!({"claim": {"type": "integer"}, "reason": string})),
    });
    let names: Vec<_> = (1..=claims.len()).map(name).collect();
    for name in &names {
        properties[name] = json!({"type": "string", "enum": ["supported", "unsupported", "contradicted", "needs_no_source"]});
    }
    let loose: usize = claims.iter().map(|claim| claim.loose.len()).sum();
    let schema = json!({"type": "object", "properties": properties, "required": names});
    Form::with_schema(schema, (600 + 30 * claims.len() + 100 * loose) as u32)
        .usable_if(move |answer: &Answer| {
            names.iter().all(|name| answer.verdicts.contains_key(name))
        })
        .elaborating(&["workings", "doubts"])
}

/// Runs of claims that fit one prompt with their passages.
fn batches<'a>(
    mut claims: &'a [OpenClaim],
    materials: &Materials,
    most: usize,
    room: u32,
) -> Vec<&'a [OpenClaim]> {
    let mut batches = Vec::new();
    while !claims.is_empty() {
        let (mut passages, mut own, mut shown) = (0, 0, std::collections::HashSet::new());
        let fits = |claim: &&OpenClaim| {
            let unseen = claim.cites.iter().filter(|&&number| shown.insert(number));
            passages += unseen
                .filter_map(|&number| materials.passage(number))
                .map(material::tokens)
                .sum::<u32>();
            own += text::estimate_tokens(&claim.text);
            passages <= room && own <= room / 2
        };
        let count = claims.iter().take(most).take_while(fits).count().max(1);
        batches.extend(claims.split_off(..count));
    }
    batches
}
