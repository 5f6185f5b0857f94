//! Feedback is stored here and learned from by the evolution service, now or when that is back.

use inkloop_article::{self as article, rubric};
use inkloop_flow as flow;
use inkloop_proto::{Article, Feedback, GiveFeedbackRequest, LearnFromFeedback};
use inkloop_store::{Given, Stale};
use inkloop_text as text;
use tonic::Status;

use crate::{
    Gateway,
    errors::{OrStatus, Result, invalid},
};

const COMMENT_CHARACTERS: usize = 4000;
pub(super) const EDITED_BYTES: usize = 1 << 20;
pub(super) const EDITED_IS_TOO_LONG: &str =
    "the edited text is over 1 MB; give this one piece alone";
const MOST_METRICS: usize = 20;

/// Than its text.
fn says_more(request: &GiveFeedbackRequest) -> bool {
    let GiveFeedbackRequest { rating, comment, approved, metrics, .. } = request;
    rating.is_some() || approved.is_some() || !comment.is_empty() || !metrics.is_empty()
}

fn checked(
    mut request: GiveFeedbackRequest,
) -> std::result::Result<GiveFeedbackRequest, &'static str> {
    request.comment = text::clean(&request.comment).trim().to_owned();
    request.edited = text::clean(&request.edited).trim().to_owned();
    request.metrics = request
        .metrics
        .iter()
        .map(|(name, &value)| (text::one_line(name, 60).to_lowercase(), value))
        .collect();
    let GiveFeedbackRequest { rating, comment, edited, metrics, .. } = &request;
    match () {
        () if rating.is_some_and(|rating| !(1..=5).contains(&rating)) => {
            Err("the rating is out of range; give a number from 1 to 5")
        }
        () if comment.chars().count() > COMMENT_CHARACTERS => {
            Err("the comment is over 4,000 characters; shorten it, or give the edited text")
        }
        () if edited.len() > EDITED_BYTES => Err(EDITED_IS_TOO_LONG),
        () if metrics.len() > MOST_METRICS
            || metrics.iter().any(|(name, value)| name.is_empty() || !value.is_finite()) =>
        {
            Err(
                "a metric needs a name and a number, and there can be 20; write it as read_through=0.62",
            )
        }
        () if edited.is_empty() && !says_more(&request) => Err(
            "the feedback is empty; give a rating, a comment, the edited text, a verdict or a metric",
        ),
        () => Ok(request),
    }
}

impl Gateway {
    pub(crate) async fn take_feedback(&self, request: GiveFeedbackRequest) -> Result<Feedback> {
        let mut request = checked(request).map_err(invalid)?;
        request.id = self.job_id(&request.workspace, &request.id).await?;
        let (job, workspace) = (self.record(&request.id).await?, request.workspace.clone());
        super::compare::refuse_comparison(job.head.state())?;
        super::outline::refuse_unapproved(&job.head)?;
        let status = flow::status(&job.head);
        if !status.is_finished() {
            return Err(Status::failed_precondition(format!(
                "the job is {status} and has no finished text to give feedback on; finish it with `inkloop jobs wait` or `jobs retry`"
            )));
        }
        let own = job.article.unwrap_or_default();
        if !request.bare && !request.edited.is_empty() {
            request.edited = article::without_additions(&request.edited, &own);
            if request.edited.is_empty() {
                return Err(invalid("the edited text holds no article; give the final text"));
            }
        }
        // An approval of an edited text is none of the text that was scored.
        let stored = self.store().edited_text(&request.id).await.or_status()?;
        let latest = Some(request.edited.clone()).filter(|it| !it.is_empty()).or(stored.clone());
        let is_edited = latest.as_ref().is_some_and(|it| text::fold(&own.body) != text::fold(it));
        let (mut doubts, mut has_new_doubts) = (Vec::new(), false);
        if let Some(edited) =
            latest.filter(|_| !request.edited.is_empty() || request.approved == Some(true))
        {
            let earlier = self.store().feedback(&request.id).await.or_status()?;
            let told: Vec<_> = earlier.iter().flat_map(|it| it.doubts.clone()).collect();
            // An editor who stands by a doubted text is not met with other doubts.
            let shown = earlier
                .last()
                .filter(|it| !it.doubts.is_empty() && stored.as_ref() == Some(&edited));
            doubts = match shown {
                Some(shown) => shown.doubts.clone(),
                None => self.doubts(job.head.state(), &own, &edited, &told).await?,
            };
            has_new_doubts = doubts.iter().any(|doubt| !told.contains(doubt));
            request.approved.take_if(|approved| *approved && request.strict && has_new_doubts);
        }
        let verdict = request.verdict().filter(|&approved| !(approved && is_edited));
        let score = article::current_draft(job.head.state()).and_then(|draft| draft.score.as_ref());
        let suggestion = score
            .zip(verdict)
            .and_then(|(score, approved)| rubric::suggestion(score, approved))
            .unwrap_or_default();

        let given = Given { request, suggestion, doubts, has_new_doubts, ..Given::default() };
        let version = self.record_feedback(&given, &own).await?;
        if let Err(error) = self.bus.ask(&LearnFromFeedback { workspace }).await {
            tracing::warn!(job = given.request.id, %error, "feedback is stored, and learned from later");
        }
        let stored = self.store().feedback(&given.request.id).await.or_status()?.pop();
        // The text as it stands, and nothing else, leaves no record.
        let stored = stored.filter(|it| it.edited || has_new_doubts || says_more(&given.request));
        let nothing =
            || Feedback { job_id: given.request.id, learned: true, ..Feedback::default() };
        Ok(Feedback { version, ..stored.unwrap_or_else(nothing) })
    }

    /// Gives the job's version after it.
    pub(super) async fn record_feedback(&self, given: &Given, own: &Article) -> Result<u32> {
        let recorded = self.store().record_feedback(given, own).await.or_status()?;
        recorded.map_err(|Stale(latest)| stale(given.request.version, latest))
    }

    /// For a refusal that a change since the version `seen` would explain.
    pub(super) async fn check_version(&self, id: &str, seen: u32) -> Result<()> {
        let standing = self.standing(id).await?;
        let latest = standing.unwrap_or_default().version;
        if [0, latest].contains(&seen) { Ok(()) } else { Err(stale(seen, latest)) }
    }
}

fn stale(seen: u32, latest: u32) -> Status {
    Status::aborted(format!(
        "the article has changed since version {seen}, so nothing was saved; read version {latest} with `inkloop jobs show`, and make your change to that"
    ))
}
