//! What editors say of jobs. It is stored before it is learned from, so that none is lost.

use inkloop_article as article;
use inkloop_proto::{Article, Claim, Feedback, GiveFeedbackRequest, JudgeRecord};
use inkloop_text as text;
use sqlx::{Row, postgres::PgRow};

use crate::{
    Result, Store, from_json,
    outbox::{self, Event},
};

/// Feedback as it is stored.
#[derive(Default)]
pub struct Given {
    pub request: GiveFeedbackRequest,
    pub is_revision: bool,
    /// The edit is a title that was picked. It leaves an approval standing.
    pub is_title: bool,
    pub teaches_nothing: bool,
    pub suggestion: String,
    pub doubts: Vec<Claim>,
    /// They are recorded even if nothing else is new.
    pub has_new_doubts: bool,
}

/// What of some feedback the model failed to read.
#[derive(Clone, Copy, Default)]
pub struct Unread {
    pub comment: bool,
    pub edit: bool,
}

/// The judge's record is of this many edits at most, and counts from this many.
const LATEST_EDITS: i64 = 100;
const FEWEST_EDITS: i64 = 10;

/// A change was made from a version that is no longer the latest, which this is.
#[derive(Debug)]
pub struct Stale(pub u32);

impl Store {
    /// Gives the job's version after it, and delivers its verdict. `own` is the job's own article.
    /// The text as it stands is no edit, and the same feedback twice in a row counts once, unless
    /// its comment came while learning was off, or its lessons have been forgotten.
    pub async fn record_feedback(
        &self,
        given: &Given,
        own: &Article,
    ) -> Result<std::result::Result<u32, Stale>> {
        let Given {
            request,
            is_revision,
            is_title,
            teaches_nothing,
            suggestion,
            doubts,
            has_new_doubts,
        } = given;
        let mut transaction = self.pool.begin().await?;
        let hold = sqlx::query("SELECT FROM jobs WHERE id = $1 FOR NO KEY UPDATE");
        hold.bind(&request.id).execute(&mut *transaction).await?;
        let standing = sqlx::query_as(
            "SELECT version, edited, (SELECT verdict = 'approved' FROM verdicts WHERE job_id = $1) FROM job_versions WHERE job_id = $1",
        );
        let (version, latest, is_approved): (i32, String, Option<bool>) =
            standing.bind(&request.id).fetch_optional(&mut *transaction).await?.unwrap_or_default();
        let latest = if latest.is_empty() { &own.body } else { &latest };
        let is_latest = !request.edited.is_empty() && request.edited == text::clean(latest).trim();
        // One who sends the text and the approval that stand has missed nothing.
        let agrees = is_latest && request.approved.is_none_or(|it| it && is_approved == Some(true));
        if ![0, version as u32].contains(&request.version) && !agrees {
            return Ok(Err(Stale(version as u32)));
        }

        let edited = if is_latest { "" } else { &request.edited };
        let is_still_approved = *is_title && !is_latest && is_approved == Some(true);
        let approved = request.approved.or(is_still_approved.then_some(true));
        let listed = (!edited.is_empty()).then(|| article::as_edited(own.clone(), edited.into()));
        let recorded: Option<bool> = sqlx::query_scalar(
            "INSERT INTO feedback (workspace, job_id, rating, approved, comment, edited, metrics, is_revision, suggestion, title, words, run, doubts, is_title, lessons)
             SELECT $1, $2, $3, $4, $5, $6, $7::jsonb, $8, $9, $10, $11, j.run, $12::jsonb, $13, CASE WHEN $14 THEN '{}'::bigint[] END FROM jobs j
             WHERE j.id = $2 AND ($6 <> '' OR $15 OR ($3 IS NOT NULL OR $4 IS NOT NULL OR $5 <> '' OR $7::jsonb <> '{}') AND NOT EXISTS (
                 SELECT FROM feedback WHERE id = (SELECT max(id) FROM feedback WHERE workspace = $1) AND job_id = $2
                     AND (run, rating, approved, comment, metrics, is_revision) IS NOT DISTINCT FROM (j.run, $3, $4, $5, $7::jsonb, $8)
                     AND ($5 = '' OR $8 OR lessons IS NULL OR is_unread OR EXISTS (SELECT FROM remarks WHERE remarks.feedback = feedback.id)
                          OR NOT (SELECT learning FROM workspaces WHERE name = $1))))
             RETURNING edited <> '' OR approved IS NOT NULL OR is_revision",
        )
        .bind(&request.workspace)
        .bind(&request.id)
        .bind(request.rating.map(|rating| rating as i32))
        .bind(approved)
        .bind(&request.comment)
        .bind(edited)
        .bind(serde_json::json!(request.metrics).to_string())
        .bind(is_revision)
        .bind(suggestion)
        .bind(listed.as_ref().map(|article| &article.title))
        .bind(listed.as_ref().map(|article| article.words as i32))
        .bind(serde_json::json!(doubts).to_string())
        .bind(is_title)
        .bind(teaches_nothing)
        .bind(has_new_doubts)
        .fetch_optional(&mut *transaction)
        .await?;
        let version = version as u32 + u32::from(recorded == Some(true));
        let verdict = approved.map(|it| if it { Event::Approved } else { Event::Rejected });
        if let Some(event) = verdict.or((!edited.is_empty()).then_some(Event::Edited)) {
            outbox::insert(&mut transaction, &request.id, event, &format!("v{version}")).await?;
        }
        transaction.commit().await?;
        Ok(Ok(version))
    }

    /// The editor's latest version of a job's text.
    pub async fn edited_text(&self, job: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT edited FROM feedback WHERE job_id = $1 AND edited <> '' ORDER BY id DESC LIMIT 1",
        );
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    /// Oldest first, with the lessons that have not been forgotten.
    pub async fn feedback(&self, job: &str) -> Result<Vec<Feedback>> {
        let query = sqlx::query(
            r#"SELECT rating, approved, comment, edited <> '' AS edited, metrics::text, suggestion, lessons IS NOT NULL AND NOT is_unread AS learned,
                      ARRAY(SELECT lesson FROM experiences WHERE id = ANY(f.lessons) ORDER BY array_position(f.lessons, id)) AS taught,
                      (SELECT jsonb_agg(body || jsonb_build_object('id', id) ORDER BY id) FROM remarks WHERE feedback = f.id)::text AS remarks, doubts::text,
                      to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS at
               FROM feedback f WHERE job_id = $1 ORDER BY id"#,
        );
        let read = |row: PgRow| {
            Ok(Feedback {
                job_id: job.to_owned(),
                rating: row.try_get::<Option<i32>, _>("rating")?.map(|rating| rating as u32),
                approved: row.try_get("approved")?,
                comment: row.try_get("comment")?,
                edited: row.try_get("edited")?,
                metrics: serde_json::from_str(row.try_get("metrics")?).unwrap_or_default(),
                suggestion: row.try_get("suggestion")?,
                learned: row.try_get("learned")?,
                lessons: row.try_get("taught")?,
                created_at: row.try_get("at")?,
                remarks: from_json(row.try_get("remarks")?),
                doubts: from_json(row.try_get("doubts")?),
                version: 0,
            })
        };
        Ok(query.bind(job).try_map(read).fetch_all(&self.pool).await?)
    }

    /// The oldest that has not been learned from, with its id. If asked, also one whose edit or
    /// comment the model failed to read.
    pub async fn unlearned_feedback(
        &self,
        workspace: &str,
        or_unread: bool,
    ) -> Result<Option<(i64, Given)>> {
        let query = sqlx::query(
            "SELECT *, metrics::text AS figures FROM feedback WHERE workspace = $1 AND (lessons IS NULL OR $2 AND is_unread AND read_again_at <= now())
             ORDER BY id LIMIT 1",
        );
        let read = |row: PgRow| {
            let request = GiveFeedbackRequest {
                workspace: workspace.to_owned(),
                id: row.try_get("job_id")?,
                rating: row.try_get::<Option<i32>, _>("rating")?.map(|rating| rating as u32),
                approved: row.try_get("approved")?,
                comment: row.try_get("comment")?,
                edited: row.try_get("edited")?,
                metrics: serde_json::from_str(row.try_get("figures")?).unwrap_or_default(),
                ..Default::default()
            };
            let (is_revision, suggestion) =
                (row.try_get("is_revision")?, row.try_get("suggestion")?);
            Ok((row.try_get("id")?, Given { request, is_revision, suggestion, ..Given::default() }))
        };
        Ok(query.bind(workspace).bind(or_unread).try_map(read).fetch_optional(&self.pool).await?)
    }

    /// Of the model that judged the latest edit or vote. Where editors mostly add, a coin beats
    /// “shorter wins”, so the judge must beat both.
    pub async fn judge_record(&self, workspace: &str) -> Result<Option<JudgeRecord>> {
        let query = sqlx::query_as(
            "SELECT model, count(*), (avg(judged + 1) / 2)::float8, (avg(shorter + 1) / 2)::float8 FROM (
                 SELECT * FROM judge_pairs WHERE workspace = $1
                     AND model = (SELECT model FROM judge_pairs WHERE workspace = $1 ORDER BY judged_at DESC LIMIT 1)
                 ORDER BY judged_at DESC LIMIT $2) AS latest GROUP BY model",
        );
        let record = |(model, edits, agreement, shorter_wins): (_, i64, f64, f64)| JudgeRecord {
            trusted: edits < FEWEST_EDITS || agreement > shorter_wins.max(0.5),
            edits: edits as u32,
            model,
            agreement,
            shorter_wins,
        };
        Ok(query.bind(workspace).bind(LATEST_EDITS).fetch_optional(&self.pool).await?.map(record))
    }

    /// From the latest disagreements, each with the number of jobs that speak for it, the most first.
    pub async fn rubric_suggestions(&self, workspace: &str) -> Result<Vec<(String, i64)>> {
        let query = sqlx::query_as(
            "SELECT suggestion, count(DISTINCT job_id) AS jobs
             FROM (SELECT * FROM feedback WHERE workspace = $1 AND created_at > now() - interval '30 days' ORDER BY created_at DESC LIMIT 500) AS recent
             WHERE suggestion <> '' GROUP BY suggestion ORDER BY jobs DESC, max(id) DESC LIMIT 5",
        );
        Ok(query.bind(workspace).fetch_all(&self.pool).await?)
    }

    /// Lists the lessons of its remarks, and these others.
    pub async fn mark_learned(&self, id: i64, unread: Unread, others: &[i64]) -> Result<()> {
        let learned = sqlx::query(
            "UPDATE feedback SET is_unread = $2 OR $4, comment_is_unread = $4, failed_readings = failed_readings + ($2 OR $4)::integer,
                 read_again_at = now() + interval '1 minute' * floor(2 ^ (least(failed_readings, 20) - 3)), lessons = ARRAY(
                 SELECT it FROM unnest(coalesce(lessons, '{}') || ARRAY(SELECT lesson FROM remarks WHERE feedback = $1 ORDER BY id) || $3)
                     WITH ORDINALITY AS taught (it, n) WHERE it IS NOT NULL GROUP BY it ORDER BY min(n)) WHERE id = $1",
        );
        let learned = learned.bind(id).bind(unread.edit).bind(others).bind(unread.comment);
        Ok(learned.execute(&self.pool).await.map(drop)?)
    }

    /// After one of its remarks has changed, which taught the `old` lesson.
    pub async fn relist_lessons(&self, id: i64, old: Option<i64>) -> Result<()> {
        let relist = sqlx::query(
            "UPDATE feedback SET lessons = ARRAY(SELECT DISTINCT it FROM unnest(array_remove(lessons, $2) || ARRAY(SELECT lesson FROM remarks WHERE feedback = $1)) AS it
                                                 WHERE it IS NOT NULL ORDER BY it) WHERE id = $1 AND lessons IS NOT NULL",
        );
        Ok(relist.bind(id).bind(old).execute(&self.pool).await.map(drop)?)
    }
}
