//! The tools that judge a text, and that pass on what an editor made of one.

use std::collections::BTreeMap;

use inkloop_proto::{Brief, GiveFeedbackRequest, ScoreTextRequest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Scope;
use crate::server::{
    call::Result,
    sources::{Source, uploads},
    view,
};

/// Score any text against a brief, by the workspace's rubric: a total out of 100, the checks that it
/// fails, and findings with advice. It passes if it reaches pass_mark and has no failed_gates. The
/// text is not kept.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Score {
    /// The text, as Markdown. A mark such as [1] cites the first of the sources.
    text: String,
    /// What the text was meant to be, such as "A 600-word launch post for developers".
    brief: String,
    /// What its facts are checked against. Give their content, and no URL.
    #[serde(default)]
    sources: Vec<Source>,
    /// True asks no model, so it is free and quick, but sees only such things as length and language.
    #[serde(default)]
    rules_only: bool,
}

impl Score {
    pub(super) async fn run(self, scope: Scope<'_>) -> Result {
        let request = ScoreTextRequest {
            sources: uploads(scope.call, self.sources).await?,
            workspace: scope.workspace,
            text: self.text,
            brief: Some(Brief { text: self.brief, ..Brief::default() }),
            rules_only: self.rules_only,
        };
        let score = scope.api.jobs().score_text(request).await?;
        Ok(view::score(score.get_ref()))
    }
}

/// Pass on what a person made of a finished job, so that later jobs follow it. Give at least one of
/// comment, rating, edited, approved and metrics. It does not rewrite the text; revise does. An
/// approval sends the piece to the workspace's targets, so give one only when the user has. If an
/// edit brings new doubts, it is saved and not approved: show them, and approve again only if the
/// user stands by the text. Tell the user how each remark was understood.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    /// The job's id.
    id: String,
    /// The editor's words, such as "never open with a question".
    #[serde(default)]
    comment: String,
    /// From 1, the worst, to 5.
    #[schemars(range(min = 1, max = 5))]
    rating: Option<u32>,
    /// The editor's whole final text, as Markdown. It takes the place of the job's.
    #[serde(default)]
    edited: String,
    /// True approves the piece, and false rejects it.
    approved: Option<bool>,
    /// Readers' figures by name, such as {"read_through": 0.62}.
    #[serde(default)]
    metrics: BTreeMap<String, f64>,
    /// The job's version that the editor saw. If somebody has changed it since, nothing is saved.
    #[serde(default)]
    version: u32,
}

impl Feedback {
    pub(super) async fn run(self, scope: Scope<'_>) -> Result {
        let Self { id, comment, rating, edited, approved, metrics, version } = self;
        let request = GiveFeedbackRequest {
            workspace: scope.workspace,
            id,
            comment,
            rating,
            edited,
            approved,
            metrics,
            version,
            strict: true,
            ..Default::default()
        };
        let given = scope.api.evolution().give_feedback(request).await?.into_inner();
        Ok(view::trimmed(json!({
            "id": given.job_id,
            "version": given.version,
            "approved": given.approved,
            "learned": given.learned,
            "lessons": given.lessons,
            "remarks": given.remarks,
            "doubts": given.doubts,
        })))
    }
}
