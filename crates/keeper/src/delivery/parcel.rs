//! What is delivered, wherever it goes.

use inkloop_bus::clock;
use inkloop_core::{Format, article, layout, publish::Public};
use inkloop_proto::Article;
use inkloop_store::{JobRecord, Result, Store, StoreError};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sqlx::{Row, postgres::PgRow};

use super::REJECTED;

pub struct Parcel {
    pub event: String,
    pub timestamp: String,
    pub workspace: String,
    pub job: String,
    pub started_ms: i64,
    pub brief: String,
    /// As inkloop wrote it, so that an edit does not rename the file.
    pub first_title: String,
    /// A file's front matter, and a webhook's data.
    pub facts: Value,
    pub markdown: String,
    /// The text in the job's own format, unless that is Markdown.
    pub formatted: Option<(Format, String)>,
}

impl Parcel {
    /// `None` if the job is no longer at the ending that the row tells of.
    pub async fn read(store: &Store, row: &PgRow, public_url: &str) -> Result<Option<Self>> {
        let (job, event): (String, String) = (row.try_get("job_id")?, row.try_get("event")?);
        let Some(JobRecord { head, article: Some(mut article) }) = store.job(&job).await? else {
            return Ok(None);
        };
        if head.run as i32 != row.try_get::<i32, _>("run")? {
            return Ok(None);
        }
        let (state, first_title) = (head.state(), article.title.clone());
        let edited: String = row.try_get("edited")?;
        if !edited.is_empty() {
            article = article::as_edited(article, edited);
        }
        if event == REJECTED {
            (article.body, article.digest) = Default::default();
        }
        let options = layout::options(state.layout(), state.layout(), &state.brief().lang)
            .map_err(|error| StoreError::Damaged(error.to_string()))?;
        let public = Public::new(&article, &state.sources, options);
        let render = |format| public.text(format);
        let workspace = utf8_percent_encode(&state.workspace, NON_ALPHANUMERIC);
        let Article { title, digest, words, .. } = &article;
        let mut facts = json!({
            "id": job,
            "workspace": state.workspace,
            "status": event.trim_start_matches("job."),
            "version": row.try_get::<i32, _>("version")?,
            "title": public.line(title),
            "digest": public.line(digest),
            "lang": state.brief().lang,
            "channel": state.brief().channel,
            "keywords": state.brief().keywords,
            "words": words,
            "score": article::score(state).map(|score| score.total),
            "due_at": state.due_ms.map(clock::rfc3339),
            "revises": state.revision.as_ref().map(|revision| &revision.of),
            "url": format!("{public_url}/jobs/{job}?workspace={workspace}"),
        });
        match &*event {
            "job.needs_review" => {
                facts["review"] = state.review.iter().map(|why| public.line(why)).collect()
            }
            "job.failed" => facts["error"] = json!(public.line(&state.error)),
            _ => {}
        }
        let is_formatted = options.format != Format::Md && !article.body.is_empty();
        Ok(Some(Self {
            timestamp: clock::rfc3339(row.try_get("created_ms")?),
            workspace: state.workspace.clone(),
            started_ms: state.due_ms.unwrap_or(state.accepted_ms),
            brief: public.line(&state.brief().text),
            markdown: render(Format::Md),
            formatted: is_formatted.then(|| (options.format, render(options.format))),
            event,
            job,
            first_title: public.line(&first_title),
            facts,
        }))
    }
}
