//! Feedback is stored here and learned from by the evolution service, now or when that is back.

use inkloop_core::{article, flow, rubric, text};
use inkloop_proto::{Feedback, GiveFeedbackRequest, LearnFromFeedback};
use inkloop_store::Given;
use tonic::Status;

use crate::{
    Gateway,
    errors::{OrStatus, Result, invalid},
};

const COMMENT_CHARACTERS: usize = 4000;
const EDITED_BYTES: usize = 1 << 20;
const MOST_METRICS: usize = 20;

fn checked(
    mut request: GiveFeedbackRequest,
) -> std::result::Result<GiveFeedbackRequest, &'static str> {
    request.comment = text::clean(&request.comment).trim().to_owned();
    request.edited = article::without_apparatus(&request.edited);
    request.metrics = request
        .metrics
        .iter()
        .map(|(name, &value)| (text::one_line(name, 60).to_lowercase(), value))
        .collect();
    let GiveFeedbackRequest { rating, comment, edited, approved, metrics, .. } = &request;
    match () {
        () if rating.is_some_and(|rating| !(1..=5).contains(&rating)) => {
            Err("the rating is out of range; give a number from 1 to 5")
        }
        () if comment.chars().count() > COMMENT_CHARACTERS => {
            Err("the comment is over 4,000 characters; shorten it, or give the edited text")
        }
        () if edited.len() > EDITED_BYTES => {
            Err("the edited text is over 1 MB; give this one piece alone")
        }
        () if metrics.len() > MOST_METRICS
            || metrics.iter().any(|(name, value)| name.is_empty() || !value.is_finite()) =>
        {
            Err(
                "a metric needs a name and a number, and there can be 20; write it as read_through=0.62",
            )
        }
        () if rating.is_none()
            && approved.is_none()
            && comment.is_empty()
            && edited.is_empty()
            && metrics.is_empty() =>
        {
            Err(
                "the feedback is empty; give a rating, a comment, the edited text, a verdict or a metric",
            )
        }
        () => Ok(request),
    }
}

impl Gateway {
    pub(crate) async fn take_feedback(&self, request: GiveFeedbackRequest) -> Result<Feedback> {
        let mut request = checked(request).map_err(invalid)?;
        request.id = self.job_id(&request.workspace, &request.id).await?;
        let (job, workspace) = (self.record(&request.id).await?, request.workspace.clone());
        super::compare::refuse_comparison(job.head.state())?;
        let status = flow::status(&job.head);
        if !status.is_finished() {
            return Err(Status::failed_precondition(format!(
                "the job is {status} and has no finished text to give feedback on; finish it with `inkloop jobs wait` or `jobs retry`"
            )));
        }
        // An approval of an edited text is none of the text that was scored.
        let is_edited = job.article.is_some_and(|it| {
            !request.edited.is_empty() && text::fold(&it.body) != text::fold(&request.edited)
        });
        let verdict = request.verdict().filter(|&approved| !(approved && is_edited));
        let score = article::current_draft(job.head.state()).and_then(|draft| draft.score.as_ref());
        let suggestion = score
            .zip(verdict)
            .and_then(|(score, approved)| rubric::suggestion(score, approved))
            .unwrap_or_default();

        let given = Given { request, is_revision: false, suggestion };
        self.store().record_feedback(&given).await.or_status()?;
        if let Err(error) = self.bus.ask(&LearnFromFeedback { workspace }).await {
            tracing::warn!(job = given.request.id, %error, "feedback is stored, and learned from later");
        }
        let stored = self.store().feedback(&given.request.id).await.or_status()?.pop();
        stored.ok_or_else(|| Status::not_found("the job has just been deleted"))
    }
}
