//! The `precheck` node: an outline is far cheaper to mend than a draft.

use std::collections::HashSet;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Role, Signal, article::Materials, brief, flow::Failure, rubric, text};
use inkloop_proto::JobState;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::citations::Checker;

const MOST_FAULTS: usize = 5;

#[derive(Deserialize, JsonSchema)]
struct Opinion {
    verdict: Verdict,
    #[schemars(length(max = 200))]
    #[serde(default)]
    fault: String,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Sound,
    Flawed,
}

pub async fn precheck(step: &mut Step) -> Result<Signal, Failure> {
    let mut faults = by_rules(&step.state, &step.store().materials(&step.state).await?);
    // On a CPU a second outline takes minutes, which only a certain fault is worth.
    if faults.is_empty() && !step.is_offline() && !step.profile(Role::Judge).built_in {
        faults.extend(by_judge(step).await?);
    }
    faults.truncate(MOST_FAULTS);
    step.state.outline_faults = faults;
    Ok(if step.state.outline_faults.is_empty() { Signal::Ok } else { Signal::Weak })
}

fn by_rules(state: &JobState, materials: &Materials) -> Vec<String> {
    let (draft, asked) = (state.draft(), state.brief());
    let headings: Vec<_> = draft
        .sections
        .iter()
        .map(|section| &*section.heading)
        .filter(|heading| !heading.is_empty())
        .collect();
    let shown = format!("{}\n\n{}", draft.title, headings.join("\n\n"));
    let mut faults = Vec::new();
    if headings.len() < 2 {
        faults.push("It has only one section.".to_owned());
    }
    let mut seen = HashSet::new();
    let repeated = headings.iter().find(|heading| !seen.insert(text::fold(heading)));
    faults.extend(repeated.map(|heading| format!("\"{heading}\" heads two sections.")));
    if !brief::is_in_language(&shown, &asked.lang) {
        faults.push(format!("It is not in {}.", brief::language_name(&asked.lang)));
    }
    let banned = rubric::banned_in(state.rubric(), &shown);
    faults.extend(banned.iter().map(|phrase| format!("It uses the banned phrase \"{phrase}\".")));
    let checker = Checker::new(materials, &asked.text, false);
    let figures = shown.lines().filter_map(|line| checker.unfounded_figure(line));
    faults.extend(
        figures.map(|figure| format!("No source gives the figure {figure}. Leave it out.")),
    );
    faults
}

async fn by_judge(step: &mut Step) -> Result<Option<String>, Failure> {
    let (draft, room) = (step.state.draft(), step.room(Role::Judge));
    let planned = draft.sections.iter().filter(|section| !section.heading.is_empty());
    let share = room / draft.chapters().len().max(1) as u32;
    let lines: Vec<_> = planned
        .map(|section| {
            text::head(&format!("- {}: {}", section.heading, section.goal), share).to_owned()
        })
        .collect();
    let values = json!({"text": format!("{}\n{}", draft.title, lines.join("\n"))});
    let opinion: Opinion =
        step.answer(Role::Judge, Prompt { name: "precheck", values }, Form::new(200)).await?;
    // A verdict without a reason gives the writer nothing to mend.
    let fault = text::one_line(&opinion.fault, 300);
    Ok((opinion.verdict == Verdict::Flawed && !fault.is_empty()).then_some(fault))
}

#[cfg(test)]
mod tests {
    use inkloop_proto::{Brief, Draft, Rubric, Section};

    use super::*;

    #[test]
    fn each_kind_of_bad_outline_is_named() {
        let faults = |headings: &[&str]| {
            let section =
                |heading: &&str| Section { heading: heading.to_string(), ..Section::default() };
            let state = JobState {
                draft: Some(Draft {
                    sections: headings.iter().map(section).collect(),
                    ..Draft::default()
                }),
                brief: Some(Brief { lang: "en".into(), ..Brief::default() }),
                rubric: Some(Rubric { banned: vec!["best".into()], ..Rubric::default() }),
                ..JobState::default()
            };
            by_rules(&state, &Materials::default()).concat()
        };
        assert_eq!(faults(&["Why", "How"]), "");
        for (headings, complaint) in [
            (&["Why"][..], "only one"),
            (&["Why", "why?"], "two sections"),
            (&["为什么", "怎么做"], "not in English"),
            (&["Why", "The best beans"], "banned"),
            (&["Why", "Sales up 47%"], "47%"),
        ] {
            assert!(faults(headings).contains(complaint), "{headings:?}");
        }
    }
}
