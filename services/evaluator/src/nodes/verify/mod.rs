//! Rules check figures, dates and quotations, and the judge what rules leave open.

mod verdicts;

use inkloop_bus::Step;
use inkloop_core::{
    Intent, Signal,
    article::{Materials, claim_key},
    flow::Failure,
    text,
};
use inkloop_proto::{Draft, Verification};

use self::verdicts::Outcome;
use crate::{
    MOST_FINDINGS,
    citations::{Checked, Checker, OpenClaim},
};

pub async fn run(step: &mut Step) -> Result<Signal, Failure> {
    let materials = step.materials().await?;
    // With nothing to cite, as in a story, an unsourced figure is pointed out but holds nothing up.
    let has_sources = !materials.evidence.passages.is_empty() || step.state.route().has_material;
    let is_strict = has_sources || step.intent() == Intent::Report;
    let has_judge = has_sources && !step.is_offline();

    let mut drafts: Vec<_> =
        step.state.draft.iter().chain(&step.state.alternatives).cloned().collect();
    let (mut open, mut asked) = (Vec::new(), Vec::<OpenClaim>::new());
    for draft in &mut drafts {
        let claims = by_rules(step, draft, &materials, has_judge, is_strict).await?;
        // Edits of one draft share most of their sentences.
        for claim in claims.iter().filter(|_| has_judge) {
            if !asked.iter().any(|other| key(other) == key(claim)) {
                asked.push(claim.clone());
            }
        }
        open.push(claims);
    }
    let outcomes = verdicts::ask(step, &asked, &materials).await?;

    for (draft, claims) in drafts.iter_mut().zip(open) {
        let verification = draft.verification.get_or_insert_default();
        for claim in claims {
            if let Some(at) = asked.iter().position(|other| key(other) == key(&claim)) {
                record(verification, &claim, &outcomes[at]);
            }
        }
        verification.faults.truncate(MOST_FINDINGS);
        verification.advice.truncate(MOST_FINDINGS);
    }
    let mut drafts = drafts.into_iter();
    (step.state.draft, step.state.alternatives) = (drafts.next(), drafts.collect());
    Ok(Signal::Ok)
}

/// Gives the claims that are left open, but for those that the judge has passed before.
async fn by_rules(
    step: &Step,
    draft: &mut Draft,
    materials: &Materials,
    has_judge: bool,
    is_strict: bool,
) -> Result<Vec<OpenClaim>, Failure> {
    let earlier = draft.verification.take().unwrap_or_default();
    let mut checker = Checker::new(materials, &earlier.cleared, has_judge);
    checker.heading(1, &draft.title);
    for (section, number) in
        draft.sections.iter_mut().zip(1..).filter(|(it, _)| !it.blob.is_empty())
    {
        checker.heading(number, &section.heading);
        let written = materials.text(&section.blob);
        let mended = checker.section(number, written);
        if mended != written {
            section.blob = step.put_blob(mended.as_bytes()).await?;
            section.words = text::count_words(&mended);
        }
    }
    let Checked { cited, mut faults, mut uncited, open, cleared } = checker.checked;
    if is_strict {
        faults.append(&mut uncited);
    }
    let (settled, open): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|it| earlier.supported.contains(&key(it)));
    let supported = settled.iter().map(key).collect();
    draft.verification = Some(Verification {
        cited,
        faults,
        advice: uncited,
        supported,
        cleared,
        unsupported: Vec::new(),
    });
    Ok(open)
}

/// A verdict holds for a sentence together with the passages that it cites.
fn key(claim: &OpenClaim) -> String {
    claim_key(&format!("{} {:?}", claim.text, claim.cites))
}

fn record(verification: &mut Verification, claim: &OpenClaim, outcome: &Outcome) {
    let sentence = claim_key(&claim.text);
    match outcome {
        Outcome::Holds if claim.loose.is_empty() => verification.supported.push(key(claim)),
        Outcome::Holds => verification.cleared.push(sentence),
        Outcome::NeedsNoSource if claim.cites.is_empty() => verification.cleared.push(sentence),
        Outcome::NeedsNoSource => verification.unsupported.push(sentence),
        Outcome::Fails(finding) => {
            verification
                .faults
                .push(inkloop_proto::Finding { section: claim.section, ..finding.clone() });
            verification.cleared.retain(|cleared| *cleared != sentence);
            // A cited sentence with a wrong figure is cut; any other only loses its mark.
            verification.unsupported.extend(claim.loose.is_empty().then_some(sentence));
        }
    }
}
