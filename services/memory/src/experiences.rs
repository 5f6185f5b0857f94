//! The `recall` and `remember` nodes. A situation is matched with a situation, never with a lesson.

use std::collections::{HashMap, HashSet};

use inkloop_core::text;
use inkloop_models::Caller;
use inkloop_proto::{Experience, JobState, Recalled, SearchMemoryRequest, SearchMemoryResponse};

use crate::{
    Memory, Result, calibration,
    vectors::{self, Table},
};

const MOST_RECALLED: usize = 5;
const CANDIDATES: usize = 200;
const SITUATION_TOKENS: u32 = 300;
const SUMMARY_TOKENS: u32 = 200;

impl Memory {
    pub(crate) async fn search_memory(
        &self,
        request: SearchMemoryRequest,
    ) -> Result<SearchMemoryResponse> {
        Ok(SearchMemoryResponse {
            recalled: self
                .recall(&request.workspace, &request.brief, &crate::command("memory-search"))
                .await?,
        })
    }

    pub(crate) async fn recall(
        &self,
        workspace: &str,
        brief: &str,
        caller: &Caller,
    ) -> Result<Vec<Recalled>> {
        if !self.index.refresh(Table::Experiences, workspace).await? {
            return Ok(Vec::new());
        }
        let situation = self.embed_one(text::head(brief, SITUATION_TOKENS), caller).await?;
        let nearest =
            self.index.nearest(Table::Experiences, workspace, &situation, CANDIDATES).await;
        let calibrated = nearest
            .into_iter()
            .map(|(id, cosine)| (id, calibration::similarity(self.embedder.name(), cosine)));
        let similar: HashMap<_, _> =
            calibrated.filter(|&(_, similarity)| similarity >= calibration::REFERENCE).collect();

        let mut rows: Vec<(i64, String, f64)> = sqlx::query_as(
            "SELECT id, lesson, extract(epoch FROM now() - created_at)::float8 / 86400 FROM experiences WHERE workspace = $1 AND id = ANY($2)",
        )
        .bind(workspace)
        .bind(similar.keys().copied().collect::<Vec<_>>())
        .fetch_all(self.store.pool())
        .await?;
        let rank =
            |(id, _, age_days): &(i64, String, f64)| calibration::rank(similar[id], *age_days);
        rows.sort_by(|a, b| rank(b).total_cmp(&rank(a)));

        let mut seen = HashSet::new();
        let distinct = rows
            .into_iter()
            .filter(|(_, lesson, _)| seen.insert(text::fold(lesson)))
            .take(MOST_RECALLED);
        let recalled = distinct.map(|(id, lesson, _)| Recalled {
            id: id.to_string(),
            tier: if similar[&id] > calibration::CONSTRAINT { "constraint" } else { "reference" }
                .into(),
            similarity: (similar[&id] * 1000.0).round() / 1000.0,
            lesson,
        });
        Ok(recalled.collect())
    }

    /// Each write is keyed by the job, so running this twice stores nothing twice.
    pub(crate) async fn remember(&self, state: &JobState, caller: &Caller) -> Result<()> {
        if let Some(experience) = &state.experience {
            self.learn(state, experience, caller).await?;
        }
        self.archive(state, caller).await?;
        self.keep_gathered(state, caller).await
    }

    async fn learn(
        &self,
        state: &JobState,
        experience: &Experience,
        caller: &Caller,
    ) -> Result<()> {
        let situation = text::head(&state.brief().text, SITUATION_TOKENS);
        sqlx::query(
            "INSERT INTO experiences (workspace, job_id, situation, problem, handling, result, lesson, positive, embedder, vector)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (job_id) DO NOTHING",
        )
        .bind(&state.workspace)
        .bind(&state.job_id)
        .bind(situation)
        .bind(&experience.problem)
        .bind(&experience.handling)
        .bind(&experience.result)
        .bind(&experience.lesson)
        .bind(experience.positive)
        .bind(self.embedder.name())
        .bind(vectors::to_bytes(&self.embed_one(situation, caller).await?))
        .execute(self.store.pool())
        .await?;
        Ok(())
    }

    /// The article itself is stored with the job's ending.
    async fn archive(&self, state: &JobState, caller: &Caller) -> Result<()> {
        let article = self.store.article(state).await?;
        let opening = text::plain(&article.body);
        let summary = format!(
            "{}\n{}",
            text::head(&state.brief().text, SUMMARY_TOKENS),
            text::head(&opening, SUMMARY_TOKENS)
        );
        sqlx::query(
            "INSERT INTO archive (workspace, job_id, title, summary, embedder, vector) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (job_id) DO UPDATE SET title = $3, summary = $4, embedder = $5, vector = $6",
        )
        .bind(&state.workspace)
        .bind(&state.job_id)
        .bind(&article.title)
        .bind(&summary)
        .bind(self.embedder.name())
        .bind(vectors::to_bytes(&self.embed_one(&summary, caller).await?))
        .execute(self.store.pool())
        .await?;
        Ok(())
    }
}
