//! Accepting jobs and reading them.

use inkloop_proto::{Article, Checkpoint, Step};
use prost::Message;

use crate::{Result, Store, StoreError, blobs, projection};

pub enum Accepted {
    New,
    /// The id of the job that the idempotency key made before.
    Existing(String),
    QueueFull,
}

/// A job as Postgres has it.
#[derive(Debug)]
pub struct JobRecord {
    pub head: Checkpoint,
    /// Once it has ended. In a list, only the title and the count of words.
    pub article: Option<Article>,
}

impl Store {
    /// Stores a job with its blobs, and with a copy of those of the job that it is a fork of.
    pub async fn accept(
        &self,
        first: &Checkpoint,
        key: Option<&str>,
        texts: &[String],
        fork_of: Option<&str>,
        max_open: u32,
    ) -> Result<Accepted> {
        let state = first.state();
        let mut transaction = self.pool.begin().await?;
        // Submissions take turns, so that the limit and the key hold across gateways.
        sqlx::query("SELECT pg_advisory_xact_lock(hashtext('inkloop.accept'))")
            .execute(&mut *transaction)
            .await?;
        let (existing, open): (Option<String>, i64) = sqlx::query_as(
            "SELECT (SELECT id FROM jobs WHERE workspace = $1 AND idempotency_key = $2), (SELECT count(*) FROM jobs WHERE open)",
        )
        .bind(&state.workspace)
        .bind(key)
        .fetch_one(&mut *transaction)
        .await?;
        if let Some(id) = existing {
            return Ok(Accepted::Existing(id));
        }
        if open >= i64::from(max_open) {
            return Ok(Accepted::QueueFull);
        }
        sqlx::query("INSERT INTO jobs (id, workspace, idempotency_key, trace_id, status, head_id, series, trial) VALUES ($1, $2, $3, $4, 'queued', $5, nullif($6, ''), $7)")
            .bind(&state.job_id)
            .bind(&state.workspace)
            .bind(key)
            .bind(&state.trace_id)
            .bind(&first.id)
            .bind(if fork_of.is_none() { &*state.brief().series } else { "" })
            .bind(state.trial)
            .execute(&mut *transaction)
            .await?;
        projection::insert_checkpoints(&mut transaction, &[first]).await?;
        for text in texts {
            blobs::put(&mut *transaction, &state.workspace, &state.job_id, text.as_bytes()).await?;
        }
        if let Some(original) = fork_of {
            sqlx::query("INSERT INTO blobs SELECT workspace, $1, hash, content FROM blobs WHERE workspace = $2 AND owner = $3")
                .bind(&state.job_id)
                .bind(&state.workspace)
                .bind(original)
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(Accepted::New)
    }

    /// Up to two ids that start with this text: enough to tell whether it names one job.
    pub async fn find_jobs(&self, workspace: &str, prefix: &str) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM jobs WHERE workspace = $1 AND id >= $2 AND id < $2 || '~' AND NOT trial LIMIT 2",
        );
        Ok(query.bind(workspace).bind(prefix).fetch_all(&self.pool).await?)
    }

    /// For the bus and the keeper, which serve every workspace. Callers' ids go through `find_jobs`.
    pub async fn job(&self, id: &str) -> Result<Option<JobRecord>> {
        let row: Option<(Vec<u8>, Option<Vec<u8>>)> = sqlx::query_as(
            "SELECT c.body, e.article FROM jobs j
             JOIN checkpoints c ON c.job_id = j.id AND c.position = j.head_position
             LEFT JOIN endings e ON e.job_id = j.id AND e.run = j.run WHERE j.id = $1",
        )
        .bind(id)
        .fetch_optional(&self.pool)
        .await?;
        let Some((head, article)) = row else { return Ok(None) };
        let article = article.map(|article| Article::decode(&*article)).transpose()?;
        Ok(Some(JobRecord { head: Checkpoint::decode(&*head)?, article }))
    }

    /// Newest first, from below the id `before`.
    pub async fn jobs(
        &self,
        workspace: &str,
        statuses: &[String],
        before: &str,
        limit: u32,
    ) -> Result<Vec<JobRecord>> {
        let rows: Vec<(Vec<u8>, Option<String>, Option<i32>)> = sqlx::query_as(
            "SELECT c.body, e.title, e.words FROM jobs j
             JOIN checkpoints c ON c.job_id = j.id AND c.position = j.head_position
             LEFT JOIN endings e ON e.job_id = j.id AND e.run = j.run
             WHERE j.workspace = $1 AND (cardinality($2) = 0 OR j.status = ANY($2)) AND j.id < $3 AND NOT j.trial
             ORDER BY j.id DESC LIMIT $4",
        )
        .bind(workspace)
        .bind(statuses)
        .bind(if before.is_empty() { "~" } else { before })
        .bind(i64::from(limit))
        .fetch_all(&self.pool)
        .await?;
        let record = |(head, title, words): (Vec<u8>, Option<String>, Option<i32>)| {
            let article = title.map(|title| Article {
                title,
                words: words.unwrap_or(0) as u32,
                ..Article::default()
            });
            Ok(JobRecord { head: Checkpoint::decode(&*head)?, article })
        };
        rows.into_iter().map(record).collect()
    }

    /// The steps up to this checkpoint, each with the position of the checkpoint that it started from.
    pub async fn steps(&self, head: &Checkpoint) -> Result<Vec<(u32, Step)>> {
        let rows: Vec<(i32, Vec<u8>)> = sqlx::query_as(
            "SELECT position, step FROM checkpoints WHERE job_id = $1 AND position <= $2 AND step IS NOT NULL ORDER BY position",
        )
        .bind(&head.state().job_id)
        .bind(head.position as i32)
        .fetch_all(&self.pool)
        .await?;
        rows.into_iter()
            .map(|(position, step)| {
                Ok(((position as u32).saturating_sub(1), Step::decode(&*step)?))
            })
            .collect()
    }

    pub async fn checkpoint(&self, job: &str, position: u32) -> Result<Checkpoint> {
        let body: Option<Vec<u8>> =
            sqlx::query_scalar("SELECT body FROM checkpoints WHERE job_id = $1 AND position = $2")
                .bind(job)
                .bind(position as i32)
                .fetch_optional(&self.pool)
                .await?;
        let body =
            body.ok_or_else(|| StoreError::Damaged(format!("checkpoint {position} of job {job}")))?;
        Ok(Checkpoint::decode(&*body)?)
    }

    /// The run that is under way, or `None` if the job has ended or is unknown.
    pub async fn open_run(&self, job: &str) -> Result<Option<u32>> {
        let run: Option<i32> = sqlx::query_scalar("SELECT run FROM jobs WHERE id = $1 AND open")
            .bind(job)
            .fetch_optional(&self.pool)
            .await?;
        Ok(run.map(|run| run as u32))
    }

    pub async fn count_open_jobs(&self) -> Result<u32> {
        let open: i64 = sqlx::query_scalar("SELECT count(*) FROM jobs WHERE open AND NOT trial")
            .fetch_one(&self.pool)
            .await?;
        Ok(open as u32)
    }

    /// Open jobs that have stood still. The longer one has, the later it comes up again, so that a
    /// long queue costs little.
    pub async fn take_stalled_jobs(&self, limit: u32) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "UPDATE jobs SET sweep_at = now() + greatest(interval '5 seconds', least(now() - moved_at, interval '5 minutes'))
             WHERE id IN (SELECT id FROM jobs WHERE open AND sweep_at <= now() ORDER BY sweep_at LIMIT $1 FOR UPDATE SKIP LOCKED)
             RETURNING id",
        );
        Ok(query.bind(i64::from(limit)).fetch_all(&self.pool).await?)
    }

    /// After an outage, any open job may have lost its dispatch.
    pub async fn suspect_all_jobs(&self) -> Result<()> {
        sqlx::query("UPDATE jobs SET sweep_at = now(), moved_at = now() WHERE id IN (SELECT id FROM jobs WHERE open ORDER BY id FOR UPDATE)")
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
