//! The `evaluate` and `review` nodes: weigh rules with a judge, and keep the best draft.

use std::collections::BTreeMap;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{
    Node, Role, Signal,
    article::Materials,
    flow::{self, Failure, PASS_MARK},
    text,
};
use inkloop_proto::{Draft, Finding, Score};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{MOST_FINDINGS, finding, gates, rules};

const DIMENSIONS: [&str; 4] = ["structure", "relevance", "tone", "restraint"];
/// The rest of each dimension is the rules', since a model alone praises everything.
const JUDGE_WEIGHT: f64 = 0.6;

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    #[schemars(with = "u8", range(min = 0, max = 100))]
    structure: f64,
    #[schemars(with = "u8", range(min = 0, max = 100))]
    relevance: f64,
    #[schemars(with = "u8", range(min = 0, max = 100))]
    tone: f64,
    #[schemars(with = "u8", range(min = 0, max = 100))]
    restraint: f64,
    #[schemars(length(max = 3))]
    #[serde(default)]
    faults: Vec<Fault>,
}

#[derive(Deserialize, JsonSchema)]
struct Fault {
    #[schemars(extend("enum" = DIMENSIONS))]
    dimension: String,
    #[schemars(length(max = 80))]
    quote: String,
    #[schemars(length(max = 160))]
    advice: String,
}

impl Judgement {
    fn scores(&self) -> [f64; 4] {
        [self.structure, self.relevance, self.tone, self.restraint]
    }
}

pub async fn evaluate(step: &mut Step, node: Node) -> Result<Signal, Failure> {
    let materials = step.store().materials(&step.state).await?;
    let mut draft = step.state.draft().clone();
    let judgement =
        if step.is_offline() { None } else { Some(judge(step, node, &draft, &materials).await?) };

    let sections: Vec<_> =
        draft.sections.iter().map(|section| materials.text(&section.blob)).collect();
    let brief = step.state.brief();
    // The length asked for is the last intent's.
    let sized = Some(brief).filter(|_| step.state.cursor().pending.is_empty());
    let (verdicts, penalties) = match node {
        Node::Review => (vec![gates::complete(&draft)], None),
        _ => {
            let length = gates::length(text::count_words(&materials.markdown(&draft)), sized);
            let verdicts = vec![
                gates::language(&sections, &brief.lang),
                length,
                gates::complete(&draft),
                gates::citations(&draft, &materials),
            ];
            (verdicts, Some(rules::check(&sections, &draft.title, brief)))
        }
    };
    let mut score = weigh(verdicts, penalties, judgement, &sections);
    score.findings.extend_from_slice(&draft.verification().advice);
    score.findings.truncate(MOST_FINDINGS);

    let state = &mut step.state;
    let best = state.best.as_ref().and_then(|best| best.score.as_ref());
    // Another round is worth paying for only while rounds still help.
    let improved = best.is_none_or(|best| flow::is_better(&score, best));
    let signal = if improved && !flow::passes(&score) { Signal::Weak } else { Signal::Ok };
    if best.is_none() {
        state.first_findings = score.findings.iter().take(8).cloned().collect();
    }
    draft.score = Some(score);
    if improved {
        state.best = Some(draft);
    }
    Ok(signal)
}

async fn judge(
    step: &mut Step,
    node: Node,
    draft: &Draft,
    materials: &Materials,
) -> Result<Judgement, Failure> {
    // A text too long for one prompt is shown as the start and end of each section.
    let (whole, room) = (materials.markdown(draft), step.room(Role::Judge));
    let shown = if text::estimate_tokens(&whole) <= room {
        whole
    } else {
        let share = room / draft.sections.len() as u32;
        let sections = materials
            .sections
            .iter()
            .map(|(blob, text)| (blob.clone(), text::abridge(text, share)));
        Materials { sections: sections.collect(), ..Materials::default() }.markdown(draft)
    };
    let in_range = |judgement: &Judgement| {
        judgement.scores().iter().all(|score| (0.0..=100.0).contains(score))
    };
    let prompt = Prompt { name: node.name(), values: json!({"text": shown}) };
    step.answer(Role::Judge, prompt, Form::new(500).usable_if(in_range)).await
}

/// `penalties` is `None` where no rules apply, as for code.
fn weigh(
    verdicts: Vec<gates::Verdict>,
    penalties: Option<Vec<rules::Penalty>>,
    judgement: Option<Judgement>,
    sections: &[&str],
) -> Score {
    let round = |value: f64| (value * 10.0).round() / 10.0;
    let mut dimensions = BTreeMap::new();
    for (index, name) in DIMENSIONS.into_iter().enumerate() {
        let lost = |penalties: &Vec<rules::Penalty>| {
            penalties
                .iter()
                .filter(|(finding, _)| finding.dimension == name)
                .map(|(_, points)| points)
                .sum::<f64>()
        };
        let by_rules = penalties.as_ref().map(|penalties| (100.0 - lost(penalties)).max(0.0));
        let by_judge = judgement.as_ref().map(|judgement| judgement.scores()[index]);
        let both = by_rules
            .zip(by_judge)
            .map(|(rules, judge)| judge * JUDGE_WEIGHT + rules * (1.0 - JUDGE_WEIGHT));
        dimensions
            .insert(name.to_owned(), round(both.or(by_rules).or(by_judge).unwrap_or_default()));
    }
    let total = round(dimensions.values().sum::<f64>() / DIMENSIONS.len() as f64);

    let (gates, gate_findings): (Vec<_>, Vec<_>) = verdicts.into_iter().unzip();
    let mut findings: Vec<_> = gate_findings.into_iter().flatten().collect();
    findings.extend(penalties.into_iter().flatten().map(|(finding, _)| finding));
    findings.extend(
        judgement
            .into_iter()
            .flat_map(|judgement| judgement.faults)
            .filter_map(|fault| locate(&fault, sections)),
    );
    if total < PASS_MARK && findings.is_empty() {
        let weakest =
            dimensions.iter().min_by(|a, b| a.1.total_cmp(b.1)).map_or("", |(name, _)| name);
        findings.push(finding(weakest, 0, "", &format!("Its {weakest} falls short of the brief.")));
    }
    Score { total, dimensions, gates, findings }
}

/// A fault whose quotation is not in the text was imagined.
fn locate(fault: &Fault, sections: &[&str]) -> Option<Finding> {
    let quote = Some(text::fold(&text::plain(&fault.quote))).filter(|quote| !quote.is_empty())?;
    let index =
        sections.iter().position(|section| text::fold(&text::plain(section)).contains(&quote))?;
    let dimension = DIMENSIONS.into_iter().find(|name| *name == fault.dimension)?;
    Some(finding(dimension, index as u32 + 1, &fault.quote, &fault.advice))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(score: f64, quote: &str) -> Option<Judgement> {
        let fault =
            Fault { dimension: "tone".into(), quote: quote.into(), advice: "Loosen it.".into() };
        Some(Judgement {
            structure: score,
            relevance: score,
            tone: score,
            restraint: score,
            faults: vec![fault],
        })
    }

    #[test]
    fn rules_and_judge_both_count() {
        let hype = vec![(finding("restraint", 1, "", ""), 50.0)];
        let score = weigh(vec![], Some(hype.clone()), judged(80.0, ""), &[]);
        assert_eq!(
            (score.dimensions["tone"], score.dimensions["restraint"], score.total),
            (88.0, 68.0, 83.0)
        );
        assert_eq!(weigh(vec![], Some(hype), None, &[]).total, 87.5);
    }

    #[test]
    fn a_finding_stands_only_on_a_real_quotation() {
        let sections = ["First.", "We **hereby** announce it [1]."];
        let found = |quote| weigh(vec![], Some(vec![]), judged(90.0, quote), &sections).findings;
        assert_eq!(found("we hereby announce")[0].section, 2);
        assert_eq!(found("never written"), []);
    }

    #[test]
    fn a_low_score_always_gives_the_rewrite_something_to_go_on() {
        assert_eq!(weigh(vec![], Some(vec![]), judged(20.0, ""), &[]).findings.len(), 1);
    }
}
