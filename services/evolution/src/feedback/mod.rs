//! Turns stored feedback into lessons, in the order in which it was given.

mod comment;
mod edits;
mod infer;
mod readership;

use inkloop_bus::BusError;
use inkloop_core::{article, brief};
use inkloop_proto::{self as proto, Experience, GiveFeedbackRequest};
use inkloop_store::{Given, JobRecord};
use inkloop_style::{scope, tentatively};

use crate::{Duty, Evolution, Result, screen::Screen, shape};

fn by_editor(lesson: String, scope: &str, handling: &str) -> Experience {
    let (scope, handling) = (scope.into(), handling.into());
    Experience { lesson, scope, handling, author: "editor".into(), ..Experience::default() }
}

impl Evolution {
    pub(crate) async fn learn_from_feedback(
        &self,
        request: proto::LearnFromFeedback,
    ) -> Result<proto::Ping> {
        self.learn(&request.workspace).await.map(|()| proto::Ping {})
    }

    pub(crate) async fn learn(&self, workspace: &str) -> Result<()> {
        loop {
            let _turn = self.turn(Duty::Feedback, workspace).await?;
            let Some((id, given)) = self.store().unlearned_feedback(workspace).await? else {
                return Ok(());
            };
            let is_learning =
                self.store().workspace(workspace).await?.is_some_and(|it| it.learning);
            let mut lessons = Vec::new();
            if let Some(job) = self.store().job(&given.request.id).await?.filter(|_| is_learning) {
                lessons = match self.bus().ask(&self.teaching(&given, &job).await?).await {
                    // Asking again would hold up all later feedback.
                    Err(BusError::Invalid(_)) => Vec::new(),
                    taught => taught?.ids,
                };
            }
            let learned = sqlx::query("UPDATE feedback SET lessons = $2 WHERE id = $1");
            learned.bind(id).bind(lessons).execute(self.store().pool()).await?;
        }
    }

    async fn teaching(&self, given: &Given, job: &JobRecord) -> Result<proto::Teach> {
        let GiveFeedbackRequest { workspace, id, rating, comment, edited, approved, .. } =
            &given.request;
        let (state, draft) = (job.head.state(), job.article.as_ref().map_or("", |it| &it.body));
        // A list of references is no sign of a taste for lists or headings.
        let (draft, edited) =
            (&article::without_apparatus(draft), &article::without_apparatus(edited));
        let (kind, chinese) =
            (state.kind_or_intent(), brief::counts_characters(&state.brief().lang));

        let mut experiences = Vec::new();
        if !edited.is_empty() && !draft.is_empty() {
            let screen = Screen::new(&self.store().evidence(state).await?);
            let mut seen = edits::preferences(draft, edited, &state.brief().text);
            seen.retain(|seen| !seen.phrases().iter().any(|phrase| screen.is_given(phrase)));
            let word = |seen: &edits::Seen| match seen.is_sure {
                true => seen.check.worded(chinese),
                false => tentatively(&seen.check.worded(chinese), chinese),
            };
            let mut lessons: Vec<_> = seen.iter().map(word).collect();
            lessons.extend(self.inferred(state, draft, edited, &lessons).await);
            experiences.extend(
                lessons.into_iter().map(|lesson| by_editor(lesson, kind, "edited by hand")),
            );
        }
        // What an editor says comes later, and so outranks what was guessed from the edit.
        for said in comment::lessons(comment) {
            let is_checkable = !inkloop_style::checks(&said.lesson).is_empty();
            let scope = match () {
                () if said.is_for_all => scope::EVERYWHERE,
                // "Shorten the opening" is for jobs much like this one, not for its whole kind.
                () if given.is_revision && !is_checkable => "",
                () => kind,
            };
            experiences.push(by_editor(
                said.lesson,
                scope,
                if given.is_revision { "revised on request" } else { "commented on" },
            ));
        }

        let by_readers = self.readers_verdict(&given.request).await?;
        if (*rating == Some(5) && *approved != Some(false)) || by_readers == Some(true) {
            let shape = shape::of(if edited.is_empty() { draft } else { edited });
            let lesson = match chinese {
                true => format!("借鉴一篇受欢迎文章的结构（{shape}）。"),
                false => format!("Build on the shape of a piece that was liked ({shape})."),
            };
            let result =
                if by_readers == Some(true) { "among the best read" } else { "rated 5 of 5" }
                    .into();
            experiences.push(Experience {
                lesson,
                result,
                author: "model".into(),
                ..Experience::default()
            });
        }
        let helped = given.request.verdict().or(by_readers);
        Ok(proto::Teach { workspace: workspace.clone(), job_id: id.clone(), experiences, helped })
    }
}
