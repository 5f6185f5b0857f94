//! Asks a model for the preferences in an edit that rules cannot name.

use std::collections::HashSet;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Node, Role, flow::Failure, playbook::FINISH, text};
use inkloop_proto::{Cursor, JobState};
use inkloop_style::{Piece, tentatively};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Evolution, screen::Screen};

const MOST_INFERRED: usize = 2;
/// The editor is waiting.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(45);

#[derive(Deserialize, JsonSchema)]
struct Inferred {
    #[schemars(length(max = 2), inner(length(max = 200)))]
    preferences: Vec<String>,
}

impl Evolution {
    /// Nothing if the model fails: what rules have seen is taught all the same.
    pub(super) async fn inferred(
        &self,
        state: &JobState,
        draft: &str,
        edited: &str,
        known: &[String],
    ) -> Vec<String> {
        let inferred =
            tokio::time::timeout(PATIENCE, self.ask_model(state, draft, edited, known)).await;
        inferred.unwrap_or_else(|_| Err(Failure::late())).unwrap_or_else(|failure| {
            tracing::warn!(
                job = state.job_id,
                error = failure.message,
                "an edit was read by rules alone"
            );
            Vec::new()
        })
    }

    async fn ask_model(
        &self,
        state: &JobState,
        draft: &str,
        edited: &str,
        known: &[String],
    ) -> Result<Vec<String>, Failure> {
        let cursor =
            Cursor { graph: FINISH.into(), node: Node::Reflect.to_string(), ..Cursor::default() };
        let state = JobState {
            cursor: Some(cursor),
            ending: String::new(),
            budget: None,
            small: None,
            ..state.clone()
        };
        let mut step = Step::detached(self.runtime.clone(), state).await?;
        let (draft, edited) = (Piece::read(draft), Piece::read(edited));
        if !step.limits().infers_preferences || has_same_words(&draft, &edited) {
            return Ok(Vec::new());
        }
        let (before, after) = (only_in(&draft, &edited), only_in(&edited, &draft));
        let room = step.text_room(Role::Reflect);
        let values = json!({"before": text::abridge(&before, room), "after": text::abridge(&after, room), "known": known});
        let answer = step
            .answer(Role::Reflect, Prompt::new("infer", values), Form::<Inferred>::new(300))
            .await?;
        let screen = Screen::new(&step.store().evidence(&step.state).await?);
        let guesses = answer.preferences.iter().map(|guess| text::one_line(guess, 200));
        // Rules have looked for all that they can check, so a check from the model must hold up.
        let holds_up = |guess: &String| {
            let shows = |check: &inkloop_style::Check| {
                !check.breaches(&draft, "").is_empty() && check.breaches(&edited, "").is_empty()
            };
            let is_known = known
                .iter()
                .any(|it| inkloop_style::scope::gist(it) == inkloop_style::scope::gist(guess));
            !is_known && screen.admits(guess) && inkloop_style::checks(guess).iter().all(shows)
        };
        Ok(guesses
            .filter(holds_up)
            .take(MOST_INFERRED)
            .map(|it| tentatively(&it, draft.is_chinese()))
            .collect())
    }
}

/// As after an edit of layout or marks alone, which rules have read. Some formats have no title.
fn has_same_words(draft: &Piece, edited: &Piece) -> bool {
    let words = |piece: &Piece| -> HashSet<_> {
        piece.lines().chain([&*draft.title]).flat_map(text::words).map(str::to_lowercase).collect()
    };
    words(draft) == words(edited)
}

/// The sentences of one text whose words the other lacks.
fn only_in(one: &Piece, other: &Piece) -> String {
    let theirs = text::fold(&other.lines().collect::<Vec<_>>().join(" "));
    one.lines().filter(|line| !theirs.contains(&text::fold(line))).collect::<Vec<_>>().join("\n")
}
