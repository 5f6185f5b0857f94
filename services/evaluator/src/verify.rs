//! The `verify` node: rules check figures, dates and quotations, and the judge the other claims.

use std::collections::BTreeMap;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt, passages_within},
};
use inkloop_core::{
    Intent, Role, Signal,
    article::{Materials, claim_key, marks},
    flow::Failure,
    text,
};
use inkloop_proto::Verification;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    MOST_FINDINGS,
    citations::{Checked, Checker, OpenClaim},
    finding,
};

const CLAIMS_PER_CALL: usize = 20;

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Supported,
    Unsupported,
}

type Verdicts = BTreeMap<String, Verdict>;

pub async fn verify(step: &mut Step) -> Result<Signal, Failure> {
    let materials = step.store().materials(&step.state).await?;
    let mut draft = step.state.draft().clone();
    let mut checker = Checker::new(&materials, &step.state.brief().text, !step.is_offline());
    checker.heading(1, &draft.title);
    for (section, number) in
        draft.sections.iter_mut().zip(1..).filter(|(section, _)| !section.blob.is_empty())
    {
        checker.heading(number, &section.heading);
        let written = materials.text(&section.blob);
        let mended = checker.section(number, written);
        if mended != written {
            section.blob = step.put_blob(mended.as_bytes()).await?;
            section.words = text::count_words(&mended);
        }
    }
    let Checked { cited, mut faults, mut uncited, open } = checker.checked;

    // With nothing to cite, as in a story, an unsourced figure is pointed out but holds nothing up.
    if !materials.evidence.passages.is_empty() || step.intent() == Intent::Report {
        faults.append(&mut uncited);
    }
    let mut verification =
        Verification { cited, faults, advice: uncited, ..Verification::default() };
    let (settled, open): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|claim| draft.verification().supported.contains(&key(claim)));
    verification.supported = settled.iter().map(key).collect();
    if !step.is_offline() {
        for batch in batches(&open, &materials, step.room(Role::Judge)) {
            judge(step, batch, &materials, &mut verification).await?;
        }
    }
    verification.faults.truncate(MOST_FINDINGS);
    verification.advice.truncate(MOST_FINDINGS);
    draft.verification = Some(verification);
    step.state.draft = Some(draft);
    Ok(Signal::Ok)
}

/// A verdict holds for a sentence together with the passages that it cites.
fn key(claim: &OpenClaim) -> String {
    claim_key(&format!("{} {:?}", claim.text, claim.cites))
}

/// Runs of claims that fit one prompt with their passages.
fn batches<'a>(
    mut claims: &'a [OpenClaim],
    materials: &Materials,
    room: u32,
) -> Vec<&'a [OpenClaim]> {
    let mut batches = Vec::new();
    while !claims.is_empty() {
        let (mut tokens, mut shown) = (0, std::collections::HashSet::new());
        let fits = |claim: &&OpenClaim| {
            let unseen = claim
                .cites
                .iter()
                .filter(|&&number| shown.insert(number))
                .filter_map(|&number| materials.passage(number));
            tokens += unseen
                .map(|passage| &passage.text)
                .chain([&claim.text])
                .map(|text| text::estimate_tokens(text))
                .sum::<u32>();
            tokens <= room
        };
        let (batch, rest) =
            claims.split_at(claims.iter().take(CLAIMS_PER_CALL).take_while(fits).count().max(1));
        batches.push(batch);
        claims = rest;
    }
    batches
}

async fn judge(
    step: &mut Step,
    claims: &[OpenClaim],
    materials: &Materials,
    verification: &mut Verification,
) -> Result<(), Failure> {
    let listed = claims.iter().map(|claim| json!({"text": text::head(&claim.text, 400), "cites": marks::write(claim.cites.clone())}));
    let passages =
        passages_within(materials, claims.iter().flat_map(|claim| claim.cites.clone()), u32::MAX);
    let prompt = Prompt {
        name: "verify",
        values: json!({"claims": listed.collect::<Vec<_>>(), "passages": passages}),
    };

    // One required key for each claim, which every provider's strict mode can enforce.
    let names: Vec<_> = (1..=claims.len()).map(|number| format!("claim_{number}")).collect();
    let required = names.clone();
    let mut form = Form::<Verdicts>::new(40 + 16 * claims.len() as u32)
        .usable_if(move |verdicts| required.iter().all(|name| verdicts.contains_key(name)));
    let verdict = form.schema["additionalProperties"].take();
    let properties: serde_json::Map<_, _> =
        names.iter().map(|name| (name.clone(), verdict.clone())).collect();
    form.schema = json!({"type": "object", "properties": properties, "required": names});
    let verdicts = step.answer(Role::Judge, prompt, form).await?;

    for (claim, name) in claims.iter().zip(&names) {
        if verdicts.get(name) == Some(&Verdict::Supported) {
            verification.supported.push(key(claim));
            continue;
        }
        let advice = "The cited passage does not say this. State what it says, or drop the claim; as it stands, the sentence loses its mark.";
        verification.faults.push(finding("citations", claim.section, &claim.text, advice));
        verification.unsupported.push(claim_key(&claim.text));
    }
    Ok(())
}
