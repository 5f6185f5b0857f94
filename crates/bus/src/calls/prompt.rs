//! Renders prompts from the job's pinned playbook, within the intent's token budget.

use inkloop_core::{
    Role,
    article::Materials,
    brief,
    flow::{Cause, Failure},
    text,
};
use inkloop_models::Profile;
use serde_json::{Value, json};

use super::Prompt;
use crate::Step;

/// On a CPU, reading a prompt takes seconds for every hundred tokens.
const BUILT_IN_PROMPT_TOKENS: u32 = 900;

impl Step {
    /// The model that the ladder has come to.
    pub fn profile(&self, role: Role) -> &Profile {
        self.runtime.models.at(role, self.state.attempt().option).model.profile()
    }

    /// The tokens that a prompt may spend on material, the brief aside.
    pub fn room(&self, role: Role) -> u32 {
        let profile = self.profile(role);
        let budget =
            self.playbook.graph(&self.state.cursor().graph).map_or(0, |graph| graph.prompt_tokens);
        let ceiling =
            if profile.built_in { BUILT_IN_PROMPT_TOKENS } else { profile.context_tokens / 3 };
        budget.min(ceiling) >> self.state.attempt().shrink
    }

    /// The tokens that a prompt may spend on the brief.
    pub fn brief_room(&self, role: Role) -> u32 {
        (self.profile(role).context_tokens / 3) >> self.state.attempt().shrink
    }

    /// The system message and the user's.
    pub(super) fn render(&self, role: Role, prompt: &Prompt) -> Result<(String, String), Failure> {
        let asked = self.state.brief();
        let mut values = prompt.values.clone();
        values["brief"] = json!(asked);
        values["brief"]["text"] = text::abridge(&asked.text, self.brief_room(role)).into();
        values["brief"]["language"] = brief::language_name(&asked.lang).into();
        values["brief"]["unit"] =
            if brief::counts_characters(&asked.lang) { "字" } else { "words" }.into();
        values["intent"] = self.intent().name().into();
        values["rules"] = json!(self.playbook.rules());
        let mut left = self.room(role) / 6;
        let fits = |phrase: &&String| {
            left.checked_sub(text::estimate_tokens(phrase) + 1).map(|rest| left = rest).is_some()
        };
        values["banned"] =
            json!(self.state.rubric().banned.iter().take_while(fits).collect::<Vec<_>>());
        values["lessons"] = json!(self.state.recalled);
        let render = |name: &str| {
            self.playbook
                .render(&self.state.cursor().graph, name, &values)
                .map_err(|error| Failure::new(Cause::Permanent, error))
        };
        Ok((render(&format!("system.{role}"))?, render(prompt.name)?))
    }
}

/// As many of these passages as fit, taken in the order given, as a prompt's `passages`.
pub fn passages_within(
    materials: &Materials,
    numbers: impl IntoIterator<Item = u32>,
    mut room: u32,
) -> Vec<Value> {
    let mut chosen = std::collections::BTreeMap::new();
    for number in numbers {
        let Some(passage) = materials.passage(number).filter(|_| !chosen.contains_key(&number))
        else {
            continue;
        };
        let about = text::one_line(
            if passage.heading.is_empty() { &passage.title } else { &passage.heading },
            80,
        );
        let tokens = text::estimate_tokens(&passage.text) + text::estimate_tokens(&about) + 4;
        let Some(left) = room.checked_sub(tokens) else { continue };
        room = left;
        chosen.insert(number, json!({"n": number, "about": about, "text": passage.text}));
    }
    chosen.into_values().collect()
}
