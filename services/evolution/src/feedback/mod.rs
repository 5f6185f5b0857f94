//! Turns stored feedback into lessons, in the order in which it was given.

pub mod agreement;
mod comment;
mod edit;
mod readership;
mod reading;
mod remarks;

use inkloop_article as article;
use inkloop_brief as brief;
use inkloop_proto::{
    self as proto, Experience, GiveFeedbackRequest, JobState, Remark,
    names::{About, Reach, Source},
};
use inkloop_store::{Given, JobRecord, Unread};

use self::edit::Edit;
use crate::{Duty, Evolution, Result, screen::Screen, shape};

impl Evolution {
    pub(crate) async fn learn_from_feedback(
        &self,
        request: proto::LearnFromFeedback,
    ) -> Result<proto::Ping> {
        self.learn(&request.workspace, true).await.map(|_| proto::Ping {})
    }

    /// With `or_unread`, also from what came while the model was down. False if it still is.
    pub(crate) async fn learn(&self, workspace: &str, or_unread: bool) -> Result<bool> {
        let mut is_model_up = true;
        loop {
            let _turn = self.turn(Duty::Feedback, workspace).await?;
            let next = self.store().unlearned_feedback(workspace, or_unread && is_model_up).await?;
            let Some((id, given)) = next else { return Ok(is_model_up) };
            let is_learning =
                self.store().workspace(workspace).await?.is_some_and(|it| it.learning);
            let (mut unread, mut pattern) = (Unread::default(), Vec::new());
            if let Some(job) = self.store().job(&given.request.id).await?.filter(|_| is_learning) {
                (unread, pattern) = self.learn_from(id, &given, &job).await?;
            }
            self.store().mark_learned(id, unread, &pattern).await?;
            is_model_up &= !unread.comment && !unread.edit;
        }
    }

    /// Gives what is still unread, and the lesson that a well-liked piece became.
    async fn learn_from(
        &self,
        id: i64,
        given: &Given,
        job: &JobRecord,
    ) -> Result<(Unread, Vec<i64>)> {
        let GiveFeedbackRequest { workspace, comment, edited, .. } = &given.request;
        let (state, own) = (job.head.state(), job.article.as_ref().map_or("", |it| &it.body));
        let query = sqlx::query_as(
            "SELECT lessons IS NULL, comment_is_unread, ARRAY(SELECT body ->> 'source' FROM remarks WHERE feedback = $1),
                    (SELECT edited FROM feedback WHERE job_id = f.job_id AND id < $1 AND edited <> '' ORDER BY id DESC LIMIT 1)
             FROM feedback f WHERE id = $1",
        );
        let (is_new, was_put_off, read, earlier): (bool, bool, Vec<String>, Option<String>) =
            query.bind(id).fetch_optional(self.store().pool()).await?.unwrap_or_default();
        let is_unread = |source: Source| !read.iter().any(|it| it == source.name());
        // A list of references is no sign of a taste for lists or headings.
        let edit_of = |before: &str| {
            let [before, after] = [before, edited].map(article::without_apparatus);
            Edit::between(&before, &after).filter(|_| !edited.is_empty() && is_unread(Source::Edit))
        };

        let (kind, reader) = (state.kind_or_intent(), self.reader(workspace, Some(state)).await?);
        let said = async {
            match (is_new || was_put_off) && !comment.is_empty() && is_unread(Source::Comment) {
                true => comment::read(reader, comment, kind, given.is_revision).await,
                false => Some(Vec::new()),
            }
        };
        let inferred = self.read_edit(state, edit_of(earlier.as_deref().unwrap_or(own)), comment);
        let tested = async {
            if let Some(edit) = edit_of(own)
                && let Err(error) = self.test_judge(state, &edit).await
            {
                tracing::warn!(job = state.job_id, %error, "an edit was not put to the judge");
            }
        };
        let (said, inferred, ()) = tokio::join!(said, inferred, tested);
        let inferred = inferred?;
        let unread = Unread { comment: said.is_none(), edit: inferred.is_none() };
        self.keep_remarks(id, &[said, inferred].map(Option::unwrap_or_default).concat()).await?;
        self.teach_remarks(id, state).await?;
        let pattern =
            if is_new { self.credit(&given.request, state, own).await? } else { Vec::new() };
        Ok((unread, pattern))
    }

    /// `None` while the model is down. Without a capable one, nothing is guessed.
    async fn read_edit(
        &self,
        job: &JobState,
        edit: Option<Edit>,
        comment: &str,
    ) -> Result<Option<Vec<Remark>>> {
        let Some(edit) = edit else { return Ok(Some(Vec::new())) };
        let Some(mut step) = self.reader(&job.workspace, Some(job)).await? else {
            return Ok(Some(vec![Remark {
                about: About::Nothing.to_string(),
                scope: Reach::Text.to_string(),
                source: Source::Edit.to_string(),
                refusal: "only a capable model can read an edit; say what you want in a comment"
                    .into(),
                unread: true,
                ..Remark::default()
            }]));
        };
        let screen = Screen::new(&self.store().evidence(job).await?, job);
        let remarks = edit.read(&mut step, job.kind_or_intent(), comment, &screen).await;
        Ok(remarks
            .inspect_err(|it| tracing::warn!(error = it.message, "an edit is read later"))
            .ok())
    }

    /// Tells memory whether the job's lessons helped. The shape of a well-liked piece becomes one.
    async fn credit(
        &self,
        given: &GiveFeedbackRequest,
        job: &JobState,
        own: &str,
    ) -> Result<Vec<i64>> {
        let by_readers = self.readers_verdict(given).await?;
        let Some(helped) = given.verdict().or(by_readers) else { return Ok(Vec::new()) };
        let mut experiences = Vec::new();
        if (given.rating == Some(5) && given.approved != Some(false)) || by_readers == Some(true) {
            let text = if given.edited.is_empty() { own } else { &given.edited };
            let shape = shape::of(&article::without_apparatus(text));
            let lesson = match brief::counts_characters(&job.brief().lang) {
                true => format!("借鉴一篇受欢迎文章的结构（{shape}）。"),
                false => format!("Build on the shape of a piece that was liked ({shape})."),
            };
            let result =
                if by_readers == Some(true) { "among the best read" } else { "rated 5 of 5" };
            experiences.push(Experience {
                lesson,
                result: result.into(),
                author: "model".into(),
                source: Source::Job.to_string(),
                ..Experience::default()
            });
        }
        let (workspace, job_id) = (job.workspace.clone(), job.job_id.clone());
        let teach = proto::Teach {
            workspace,
            job_id,
            experiences,
            helped: Some(helped),
            ..Default::default()
        };
        let taught = self.bus().ask(&teach).await?.lessons.into_iter();
        Ok(taught.filter_map(|it| it.experience?.id.parse().ok()).collect())
    }
}
