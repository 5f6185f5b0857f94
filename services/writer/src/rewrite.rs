//! The `rewrite` node: mends the best draft so far, and only its sections at fault.

use inkloop_bus::{Step, calls::Prompt};
use inkloop_core::{Role, Signal, article, flow::Failure, text};
use inkloop_proto::Finding;
use serde_json::json;

use crate::compose;

const FINDINGS_PER_SECTION: usize = 8;

pub async fn rewrite(step: &mut Step) -> Result<Signal, Failure> {
    let mut draft = article::current_draft(&step.state).cloned().unwrap_or_default();
    let findings = draft.score.take().unwrap_or_default().findings;
    let materials = step.store().materials(&step.state).await?;
    let resize = findings.iter().any(|finding| finding.dimension == "length");
    let even_share =
        compose::body_words(&draft, step.leg().words) / draft.sections.len().max(1) as u32;

    for index in 0..draft.sections.len() {
        let faults = faults_of(&findings, index as u32 + 1);
        if faults.is_empty() {
            continue;
        }
        let (room, section) = (step.room(Role::Write), &draft.sections[index]);
        let values = json!({
            "heading": section.heading,
            "text": text::abridge(materials.text(&section.blob), room * 2 / 3),
            "findings": faults,
            "passages": compose::passages(&materials, &draft, index, room / 2),
        });
        let words = if resize || section.truncated { even_share } else { section.words }.max(1);
        compose::write_section(step, &mut draft, index, Prompt { name: "rewrite", values }, words)
            .await?;
    }
    step.state.draft = Some(draft);
    Ok(Signal::Ok)
}

/// A finding about the whole text goes to every section.
fn faults_of(findings: &[Finding], section: u32) -> Vec<&Finding> {
    findings
        .iter()
        .filter(|finding| [0, section].contains(&finding.section))
        .take(FINDINGS_PER_SECTION)
        .collect()
}
