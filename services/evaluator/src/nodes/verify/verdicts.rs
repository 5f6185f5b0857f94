//! The judge's verdicts on claims. Where it says that a figure was worked out, a rule does the sum.

use std::collections::BTreeMap;

use inkloop_article::{
    Materials,
    facts::{
        self, Fault,
        arithmetic::{self, Working},
    },
    marks, material,
};
use inkloop_engine::Step;
use inkloop_flow::Failure;
use inkloop_prompting::{Asking, Context, Form, Prompt};
use inkloop_proto::{
    Ruling,
    names::{Role, Verdict},
};
use inkloop_text as text;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::citations::{Sentence, named};

const CHOICES: [Verdict; 5] = [
    Verdict::Supported,
    Verdict::Unsupported,
    Verdict::Contradicted,
    Verdict::NeedsNoSource,
    Verdict::Declined,
];

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    workings: Vec<Working>,
    #[serde(default)]
    doubts: Vec<Note>,
    #[serde(default)]
    found: Vec<Note>,
    #[serde(flatten)]
    verdicts: BTreeMap<String, Verdict>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Note {
    claim: usize,
    passage: u32,
    words: String,
    reason: String,
}

/// A quotation without a mark is loose too, if the material lacks it. Only a judge can tell it from
/// a character's speech or a slogan.
pub fn with_quotations(mut sentence: Sentence, materials: &Materials) -> Sentence {
    if sentence.cites.is_empty() && facts::quotes(&sentence.text) {
        let mut faults = facts::check(&sentence.text, &materials.all_texts());
        faults.retain(|fault| matches!(fault, Fault::Quotation(_)));
        sentence.loose.extend(named(faults).pop());
    }
    sentence
}

/// In the order of the claims. The prompt gets these values besides them.
pub async fn ask(
    step: &mut Step,
    claims: &[Sentence],
    materials: &Materials,
    values: Value,
) -> Result<Vec<Ruling>, Failure> {
    let (room, text_room) = (step.room(Role::Judge), step.text_room(Role::Judge));
    let batches = batches(claims, materials, step.limits().claims_per_call, room);
    let ask = |claims: &&[Sentence]| {
        let listed = claims.iter().enumerate().map(|(at, claim)| {
            let before = at.checked_sub(1).map(|at| &claims[at]);
            let is_led = before.is_some_and(|it| it.text == claim.lead || (it.row.is_some() && it.lead == claim.lead));
            let lead = if is_led { "" } else { text::head(&claim.lead, 200) };
            json!({"text": text::head(&claim.text, text_room), "lead": lead, "cites": marks::write(claim.cites.clone()), "loose": claim.loose})
        });
        let mut values = values.clone();
        values["claims"] = listed.collect();
        let focus = claims.iter().flat_map(passages_of).collect();
        (Prompt { name: "verify", values, focus }, form(claims))
    };
    let answers = step.answers(Role::Judge, batches.iter().map(ask).collect()).await?;

    let (all, mut rulings) = (materials.all_texts(), Vec::new());
    for (claims, answer) in batches.into_iter().zip(answers) {
        let derived = arithmetic::sound_results(&answer.workings, &all);
        let derived = Vec::from_iter(derived.iter().map(String::as_str));
        let ruled = |(claim, number)| ruling(claim, number, &answer, &derived, materials);
        rulings.extend(claims.iter().zip(1..).map(ruled));
    }
    Ok(rulings)
}

/// For a sentence that no judge reads.
pub fn by_rules(claim: &Sentence) -> Ruling {
    match &claim.loose[..] {
        [] if claim.is_verbatim => bare(claim, Verdict::Supported),
        [] => bare(claim, Verdict::Unchecked),
        loose => unfounded(claim, loose.to_vec()),
    }
}

fn passages_of(claim: &Sentence) -> impl Iterator<Item = u32> {
    claim.cites.iter().copied().chain(claim.nearest)
}

fn bare(claim: &Sentence, verdict: Verdict) -> Ruling {
    Ruling {
        key: claim.key(),
        text: claim.text.clone(),
        verdict: verdict.to_string(),
        passages: if verdict == Verdict::NeedsNoSource { Vec::new() } else { claim.cites.clone() },
        ..Ruling::default()
    }
}

fn unfounded(claim: &Sentence, wrong: Vec<String>) -> Ruling {
    let reason = match claim.cites.is_empty() {
        true => format!("{} has no source", wrong[0]),
        false => format!("the cited passage does not contain {}", wrong.join(", ")),
    };
    Ruling { reason, wrong, ..bare(claim, Verdict::Unsupported) }
}

fn ruling(
    claim: &Sentence,
    number: usize,
    answer: &Answer,
    derived: &[&str],
    materials: &Materials,
) -> Ruling {
    let verdict = answer.verdicts[&name(number)];
    let mut ruling = bare(claim, verdict);
    let notes = match verdict {
        Verdict::Supported => &answer.found,
        Verdict::Unsupported | Verdict::Contradicted => &answer.doubts,
        _ => return ruling,
    };
    let notes = notes.iter().filter(|note| note.claim == number);
    let shown = notes.clone().map(|it| it.passage).find(|&n| materials.passage(n).is_some());
    let missing = missing(claim, derived, materials);
    if verdict.fails() {
        let reasons: Vec<_> = notes.clone().map(|it| &*it.reason).collect();
        ruling.reason = text::one_line(&reasons.join(" "), 500);
        ruling.wrong = notes.map(|it| text::one_line(&it.words, 200)).chain(missing).collect();
    } else if !missing.is_empty() {
        return unfounded(claim, missing);
    }
    if shown.is_some() && (verdict.fails() || claim.cites.is_empty()) {
        ruling.passages = Vec::from_iter(shown);
    } else if claim.cites.is_empty() && verdict != Verdict::Unsupported {
        (ruling.passages, ruling.given) = (Vec::from_iter(claim.nearest), claim.given.clone());
    }
    ruling
}

/// The judge vouches for units, counts and spans of time. Rules still want each statistic's number
/// in what is cited or derived, and each date and quotation in the material.
fn missing(claim: &Sentence, derived: &[&str], materials: &Materials) -> Vec<String> {
    if claim.loose.is_empty() {
        return Vec::new();
    }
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
    claim.loose.iter().filter(|stated| missing.contains(stated)).cloned().collect()
}

fn name(number: usize) -> String {
    format!("claim_{number}")
}

/// One required key for each claim, which every provider's strict mode can enforce.
fn form(claims: &[Sentence]) -> Form<Answer> {
    let list = |properties: Value| json!({"type": "array", "items": {"type": "object", "properties": properties}});
    let (string, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let mut properties = json!({
        "workings": list(json!({"operation": {"type": "string", "enum": arithmetic::Operation::ALL}, "operands": {"type": "array", "items": string}, "result": string})),
        "doubts": list(json!({"claim": integer, "words": string, "passage": integer, "reason": string})),
        "found": list(json!({"claim": integer, "passage": integer})),
    });
    let names: Vec<_> = (1..=claims.len()).map(name).collect();
    for name in &names {
        properties[name] = json!({"type": "string", "enum": CHOICES});
    }
    let loose: usize = claims.iter().map(|claim| claim.loose.len()).sum();
    let schema = json!({"type": "object", "properties": properties, "required": names});
    Form::with_schema(schema, (800 + 60 * claims.len() + 100 * loose) as u32)
        .usable_if(move |answer: &Answer| {
            names
                .iter()
                .all(|name| answer.verdicts.get(name).is_some_and(|it| CHOICES.contains(it)))
        })
        .elaborating(&["workings", "doubts", "found"])
}

/// Runs of claims that fit one prompt with their passages.
fn batches<'a>(
    mut claims: &'a [Sentence],
    materials: &Materials,
    most: usize,
    room: u32,
) -> Vec<&'a [Sentence]> {
    let mut batches = Vec::new();
    while !claims.is_empty() {
        let (mut passages, mut own, mut shown) = (0, 0, std::collections::HashSet::new());
        let fits = |claim: &&Sentence| {
            let unseen = passages_of(claim).filter(|&number| shown.insert(number));
            passages += unseen
                .filter_map(|number| materials.passage(number))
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
