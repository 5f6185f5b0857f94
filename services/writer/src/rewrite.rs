//! The `rewrite` node: mends the best draft so far, in the sections and dimensions at fault only.

use inkloop_bus::{Step, calls::Prompt};
use inkloop_core::{Role, Signal, article, flow::Failure, text};
use inkloop_proto::{Finding, Score};
use serde_json::json;

use crate::{
    compose::{self, Place},
    length::{self, Aim},
    material, obey,
};

const FINDINGS_PER_SECTION: usize = 8;

pub async fn rewrite(step: &mut Step) -> Result<Signal, Failure> {
    let mut draft = article::current_draft(&step.state).cloned().unwrap_or_default();
    let score = draft.score.take().unwrap_or_default();
    let mut materials = step.store().materials(&step.state).await?;
    let mut findings = Vec::new();
    if score.broken > 0 {
        findings =
            obey::findings(&step.guidance().await?.1, &draft, &materials, &step.state.brief().text);
    }
    findings.extend(at_fault(score));
    let targets: Vec<_> = (0..draft.sections.len())
        .filter(|&index| !faults_of(&findings, index).is_empty())
        .collect();

    for (done, &index) in targets.iter().enumerate() {
        let (room, section) = (step.room(Role::Write), &draft.sections[index]);
        let (faults, open) = (faults_of(&findings, index), targets.len() - done);
        let mut place = Place::of(&draft, index, &materials);
        let mut shown = text::abridge(materials.text(&section.blob), room * 2 / 3);
        let quotes_title = |fault: &&Finding| {
            !fault.quote.is_empty() && text::fold(&draft.title).contains(&text::fold(&fault.quote))
        };
        let is_about_title = |fault: &&Finding| {
            fault.dimension == "lesson"
                && quotes_title(fault)
                && draft.title.starts_with(&fault.quote)
        };
        if index == 0
            && ((section.heading.is_empty() && faults.iter().any(quotes_title))
                || faults.iter().any(is_about_title))
        {
            shown = format!("# {}\n\n{shown}", std::mem::take(&mut place.title));
        }
        let values = json!({
            "heading": section.heading,
            "text": shown,
            "findings": faults,
            "passages": material::passages(&materials, &draft, index, room / 2),
        });
        let keeps_size = step.sized_brief().is_none() && section.words > 0 && !section.truncated;
        let words = if keeps_size {
            section.words
        } else {
            length::budget(&draft, index, open, step.leg().words)
        };
        let aim = Aim::new(words, step.sized_brief(), open == 1);
        let written = compose::write(step, Prompt { name: "rewrite", values }, &place, aim).await?;
        let written = obey::mended(step, written, &mut draft, index).await?;
        written.put(step, &mut draft, index, &mut materials).await?;
    }
    step.state.draft = Some(draft);
    Ok(Signal::Ok)
}

/// The findings that stand between the draft and a pass.
fn at_fault(score: Score) -> Vec<Finding> {
    let is_low = |finding: &Finding| {
        score.dimensions.get(&finding.dimension).map(|&points| points < score.pass_mark)
    };
    let any_low = score.findings.iter().any(|finding| is_low(finding) == Some(true));
    let counts = |finding: &&Finding| match is_low(finding) {
        Some(is_low) => score.total < score.pass_mark && (is_low || !any_low),
        None => score.gates.iter().any(|gate| !gate.passed && gate.name == finding.dimension),
    };
    score.findings.iter().filter(counts).cloned().collect()
}

/// A finding about the whole text goes to every section.
fn faults_of(findings: &[Finding], index: usize) -> Vec<&Finding> {
    findings
        .iter()
        .filter(|finding| [0, index as u32 + 1].contains(&finding.section))
        .take(FINDINGS_PER_SECTION)
        .collect()
}

#[cfg(test)]
mod tests {
    use inkloop_proto::Gate;

    use super::*;

    #[test]
    fn only_what_fails_is_mended() {
        let mended = |total| {
            let findings = ["banned", "citations", "tone", "structure"]
                .map(|name| Finding { dimension: name.into(), ..Finding::default() });
            let score = Score {
                broken: 0,
                total,
                pass_mark: 75.0,
                dimensions: [("tone".into(), 50.0), ("structure".into(), 90.0)].into(),
                gates: vec![Gate { name: "banned".into(), ..Gate::default() }],
                findings: findings.into(),
            };
            at_fault(score).into_iter().map(|finding| finding.dimension).collect::<Vec<_>>()
        };
        assert_eq!(mended(80.0), ["banned"]);
        assert_eq!(mended(70.0), ["banned", "tone"]);
    }
}
