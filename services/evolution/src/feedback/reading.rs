//! The form in which a model says how it understood a comment or an edit.

use inkloop_prompting::Form;
use inkloop_proto::{
    Check, Remark,
    names::{About, Reach, Source},
};
use inkloop_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

const CHARACTERS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub struct Reading {
    #[schemars(length(min = 1))]
    remarks: Vec<Understood>,
}

#[derive(Deserialize, JsonSchema)]
struct Understood {
    said: String,
    #[schemars(with = "String", extend("enum" = About::ALL))]
    about: About,
    #[serde(default)]
    advice: String,
    #[schemars(with = "String", extend("enum" = [Reach::Text, Reach::Kind, Reach::All]))]
    scope: Reach,
    #[serde(default)]
    #[schemars(schema_with = "inkloop_guidance::checks_schema")]
    checks: Vec<Check>,
}

impl Reading {
    pub fn form() -> Form<Self> {
        Form::new(4000)
    }

    /// Their checks are as the model stated them, and have yet to be verified.
    pub fn remarks(self, source: Source) -> impl Iterator<Item = Remark> {
        self.remarks.into_iter().map(move |it| {
            let advice = text::one_line(&it.advice, CHARACTERS);
            let scope = match (it.about, it.scope) {
                _ if advice.is_empty() => Reach::Text,
                (About::Nothing, _) => Reach::Text,
                // Every job sees the notes.
                (About::Fact, Reach::Kind) => Reach::All,
                (_, scope) => scope,
            };
            Remark {
                said: text::one_line(&it.said, CHARACTERS),
                about: it.about.to_string(),
                scope: scope.to_string(),
                source: source.to_string(),
                checks: if it.about == About::Writing { it.checks } else { Vec::new() },
                advice,
                ..Remark::default()
            }
        })
    }
}
