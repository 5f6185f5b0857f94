//! Renders prompts from the job's pinned playbook, within the intent's token budget.

use inkloop_core::{
    Intent, Role,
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
        self.provider(role, self.state.attempt().option).model.profile()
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

    /// The tokens that a prompt may spend on MEMORY.md and USER.md.
    pub fn notes_room(&self, role: Role) -> u32 {
        (self.profile(role).context_tokens / 3) >> self.state.attempt().shrink
    }

    /// The system message and the user's.
    pub(super) async fn render(
        &mut self,
        role: Role,
        prompt: &Prompt,
    ) -> Result<(String, String), Failure> {
        let guidance = if role == Role::Judge { None } else { Some(self.guidance().await?) };
        let asked = self.state.brief();
        let mut values = prompt.values.clone();
        values["brief"] = json!(asked);
        values["brief"]["text"] = text::abridge(&asked.text, self.brief_room(role)).into();
        values["brief"]["language"] = brief::language_name(&asked.lang).into();
        values["brief"]["unit"] =
            if brief::counts_characters(&asked.lang) { "字" } else { "words" }.into();
        values["intent"] = self.intent().name().into();

        values["banned"] = json!(within(self.state.rubric().banned.iter(), self.room(role) / 6));
        if let Some((guidance, directions)) = guidance.as_deref() {
            values["rules"] = json!(directions.rules);
            values["lessons"] = json!(directions.lessons);
            values["skill"] = text::abridge(&directions.skill, self.room(role)).into();
            if let Some(voice) = guidance.voice.as_ref().filter(|_| self.intent() != Intent::Code) {
                let guide = text::head(&voice.guide, self.room(role) / 3);
                // An exemplar is for a first draft; after that, the text itself sets the voice.
                let room = if prompt.name == "draft" { self.room(role) / 5 } else { 0 };
                values["voice"] =
                    json!({"guide": guide, "exemplars": within(voice.exemplars.iter(), room)});
            }
            values["team_notes"] = json!(within(guidance.notes.iter(), self.notes_room(role)));
            values["earlier_titles"] =
                json!(within(guidance.earlier_titles.iter(), self.room(role) / 3));
            if let Some(series) = &guidance.series {
                let mut parts = within(series.parts.iter().rev(), self.room(role) / 3);
                parts.reverse();
                values["series"] = json!({"goal": series.goal, "parts": parts});
            }
        }
        let render = |name: &str| {
            self.playbook
                .render(&self.state.cursor().graph, name, &values)
                .map_err(|error| Failure::new(Cause::Permanent, error))
        };
        let system = render(&format!("system.{}", prompt.name));
        Ok((system.or_else(|_| render(&format!("system.{role}")))?, render(prompt.name)?))
    }
}

/// The first lines that fit.
fn within<'a>(lines: impl Iterator<Item = &'a String>, mut room: u32) -> Vec<&'a String> {
    let fits = |line: &&String| {
        room.checked_sub(text::estimate_tokens(line) + 1).map(|rest| room = rest).is_some()
    };
    lines.take_while(fits).collect()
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
