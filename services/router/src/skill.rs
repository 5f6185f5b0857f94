//! Chooses the job's skill: a user's own that fits the brief, or else the one learned for its kind.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, HashSet},
};

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Role, flow::Failure, playbook::Skill, text};
use inkloop_documents::terms;
use inkloop_proto::ReadKind;
use inkloop_style::scope;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const NONE: &str = "none";
/// Past its opening, a brief is mostly material.
const READ_TOKENS: u32 = 200;

#[derive(Deserialize, JsonSchema)]
struct Chosen {
    skill: String,
}

pub async fn choose(step: &mut Step) -> Result<Option<String>, Failure> {
    let skills = step.playbook().document().skills.iter();
    // A choice needs no skill's text.
    let labels = skills.map(|(name, it)| {
        (
            name.clone(),
            Skill {
                description: it.description.clone(),
                kind: it.kind.clone(),
                ..Skill::default()
            },
        )
    });
    let (learned, own): (BTreeMap<_, _>, BTreeMap<_, _>) =
        labels.partition(|(_, skill)| skill.is_learned());
    let mut chosen = by_words(&own, &step.state.brief().text);
    if chosen.is_none()
        && !own.is_empty()
        && !step.is_offline()
        && !step.profile(Role::Judge).built_in
    {
        chosen = by_model(step, &own).await?;
    }
    if chosen.is_some() || learned.is_empty() {
        return Ok(chosen);
    }
    if step.state.kind.is_empty() {
        let request =
            ReadKind { job_id: step.state.job_id.clone(), brief: step.state.brief.clone() };
        // Without memory, the job goes on without a skill.
        step.state.kind = step.bus().ask(&request).await.unwrap_or_default().kind;
    }
    let fitting =
        learned.into_iter().filter(|(_, skill)| scope::covers(&skill.kind, &step.state.kind));
    Ok(fitting.max_by_key(|(_, skill)| skill.kind.len()).map(|(name, _)| name))
}

/// The brief has every word of the skill's name, or most of its description's.
fn by_words(skills: &BTreeMap<String, Skill>, brief: &str) -> Option<String> {
    let said = LazyCell::new(|| HashSet::<_>::from_iter(terms(text::head(brief, READ_TOKENS))));
    let fit = |label: &str, needed: f64| {
        let words: HashSet<_> = terms(label).into_iter().collect();
        let shared = words.intersection(&said).count();
        if shared as f64 >= needed * words.len() as f64 { shared } else { 0 }
    };
    let fits =
        skills.iter().map(|(name, skill)| (fit(name, 1.0) + fit(&skill.description, 0.6), name));
    fits.filter(|&(shared, _)| shared > 0).max().map(|(_, name)| name.clone())
}

async fn by_model(
    step: &mut Step,
    skills: &BTreeMap<String, Skill>,
) -> Result<Option<String>, Failure> {
    let described: BTreeMap<_, _> =
        skills.iter().map(|(name, skill)| (name, &skill.description)).collect();
    let mut form = Form::<Chosen>::new(60);
    form.schema["properties"]["skill"]["enum"] =
        [NONE].into_iter().chain(skills.keys().map(String::as_str)).collect();
    let prompt = Prompt { name: "skill", values: json!({"skills": described}) };
    Ok(Some(step.answer(Role::Judge, prompt, form).await?.skill)
        .filter(|name| skills.contains_key(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skill_is_chosen_by_its_name_or_description() {
        let skill =
            |description: &str| Skill { description: description.into(), ..Skill::default() };
        let skills = [("release-notes", "What changed in a version"), ("shipu", "家常菜谱")];
        let skills = skills.map(|(name, description)| (name.to_owned(), skill(description))).into();
        assert_eq!(
            by_words(&skills, "Write the release note for 2.1").as_deref(),
            Some("release-notes")
        );
        assert_eq!(by_words(&skills, "写一份家常菜谱：番茄炒蛋").as_deref(), Some("shipu"));
        assert_eq!(by_words(&skills, "Write a press release"), None);
    }
}
