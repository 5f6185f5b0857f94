//! What has been seen of models: how long a writer writes, and how a judge scores. These are
//! written without waiting for the disk; the job's ending syncs them.

use inkloop_proto::{Habit, JobState};

use crate::{Result, Store};

/// Few enough that a change in the model shows soon.
const RECENT: i64 = 20;
const FEWEST_JUDGEMENTS: i64 = 5;

impl Store {
    /// Over the workspace's recent jobs with this model, in this job's language.
    pub async fn length_habit(&self, state: &JobState, model: &str) -> Result<Habit> {
        let (asked, written): (i64, i64) = sqlx::query_as(
            "SELECT coalesce(sum(asked), 0), coalesce(sum(written), 0)
             FROM (SELECT * FROM length_habits WHERE workspace = $1 AND model = $2 AND lang = $3 ORDER BY job_id DESC LIMIT $4) AS recent",
        )
        .bind(&state.workspace)
        .bind(model)
        .bind(&state.brief().lang)
        .bind(RECENT)
        .fetch_one(&self.pool)
        .await?;
        Ok(Habit { asked: asked as u32, written: written as u32, model: model.to_owned() })
    }

    pub async fn remember_length_habit(&self, state: &JobState) -> Result<()> {
        let Some(habit) = state.habit.as_ref().filter(|_| !state.is_experiment()) else {
            return Ok(());
        };
        sqlx::query("INSERT INTO length_habits (workspace, job_id, model, lang, asked, written) SELECT $1, $2, $3, $4, $5, $6
                     FROM set_config('synchronous_commit', 'off', true) ON CONFLICT DO NOTHING")
            .bind(&state.workspace)
            .bind(&state.job_id)
            .bind(&habit.model)
            .bind(&state.brief().lang)
            .bind(habit.asked as i32)
            .bind(habit.written as i32)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn record_judgement(
        &self,
        workspace: &str,
        model: &str,
        text: &str,
        score: f64,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO judgements (workspace, model, text_hash, score) SELECT $1, $2, $3, $4
                     FROM set_config('synchronous_commit', 'off', true) ON CONFLICT DO NOTHING",
        )
        .bind(workspace)
        .bind(model)
        .bind(crate::hash(text.as_bytes()))
        .bind(score)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The judges whose recent scores lie within a point, each with that score and the count of texts.
    pub async fn flat_judges(&self) -> Result<Vec<(String, f64, i64)>> {
        let query = sqlx::query_as(
            "SELECT model, avg(score), count(*) FROM (SELECT * FROM judgements ORDER BY judged_at DESC LIMIT $1) AS recent
             GROUP BY model HAVING count(*) >= $2 AND max(score) - min(score) < 1",
        );
        Ok(query.bind(RECENT).bind(FEWEST_JUDGEMENTS).fetch_all(&self.pool).await?)
    }
}
