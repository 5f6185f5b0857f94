//! Live records, as recall and upkeep compare them. A job meets hundreds, so only their counts are
//! read each time.

use std::{collections::HashMap, ops::Deref, sync::Arc};

use inkloop_proto::{Lesson, names::Source};
use quick_cache::sync::Cache;
use sqlx::{Row, postgres::PgRow};

use super::rows;
use crate::{
    Memory, Result,
    index::{self, Space},
    lessons::Standing,
    situation::Situation,
};

/// About 3 KB each.
const KEPT_WORDINGS: usize = 5000;
/// By genre, and by topic.
const CANDIDATES: usize = 100;

#[derive(Clone)]
pub struct Live {
    /// Without its text.
    pub record: Lesson,
    /// The style guide that it is from, if any.
    pub guide: String,
    pub helped: u32,
    pub hurt: u32,
    pub standing: Standing,
    /// Since it was last recalled.
    pub unused_days: Option<f64>,
    wording: Arc<Wording>,
}

/// All of a record that its `digest` stands for.
pub struct Wording {
    /// The words of its situation, and their facets.
    pub said: String,
    pub situation: Situation,
    pub lesson: String,
    /// Of the lesson, if this embedder made one.
    pub vector: Option<Vec<f32>>,
    pub problem: String,
    pub negative: bool,
}

/// By id and digest.
pub struct Wordings(Cache<(i64, i64), Arc<Wording>>);

impl Default for Wordings {
    fn default() -> Self {
        Self(Cache::new(KEPT_WORDINGS))
    }
}

impl Deref for Live {
    type Target = Wording;

    fn deref(&self) -> &Wording {
        &self.wording
    }
}

/// Whether an editor described the jobs that it is for, in words of their own.
pub fn is_for_a_class(scope: &str, source: &str) -> bool {
    scope.is_empty() && matches!(source.parse(), Ok(Source::Added | Source::Guide))
}

impl Live {
    pub fn is_for_a_class(&self) -> bool {
        is_for_a_class(&self.record.scope, &self.record.source)
    }
}

impl Memory {
    /// Every lesson of an editor's, and the latest of the model's for a genre.
    pub(super) async fn named(&self, workspace: &str, genre: &str) -> Result<Vec<i64>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM experiences WHERE workspace = $1 AND author = 'editor' AND status = 'live'
             UNION (SELECT id FROM experiences WHERE workspace = $1 AND genre = $2 AND status = 'live' AND author = 'model'
                    ORDER BY seen_at DESC LIMIT $3)",
        );
        let query = query.bind(workspace).bind(genre).bind(CANDIDATES as i64);
        Ok(query.fetch_all(self.store.pool()).await?)
    }

    /// Those from jobs on the nearest topics.
    pub(super) async fn near(&self, workspace: &str, situation: &Situation) -> Result<Vec<i64>> {
        let found =
            self.index.nearest(workspace, Space::Situation, &situation.topic(), CANDIDATES).await?;
        Ok(found.into_iter().map(|(id, _)| id).collect())
    }

    /// Each once, without those that are not live. Editors' come first, and the newest first.
    pub(super) async fn live(&self, workspace: &str, mut ids: Vec<i64>) -> Result<Vec<Live>> {
        ids.sort_unstable();
        ids.dedup();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        // The LIMIT holds the planner to one look-up by key for each id, whatever its statistics.
        let query = sqlx::query(
            "SELECT id, digest, count, helped, hurt, scope, source, guide, checks::text, coalesce(same_as, id) AS twins, opposes,
                    date_part('epoch', now() - seen_at) / 86400 AS age, date_part('epoch', now() - recalled_at) / 86400 AS unused
             FROM unnest((SELECT $2::bigint[])) AS wanted, LATERAL (SELECT * FROM experiences WHERE id = wanted LIMIT 1) AS found
             WHERE workspace = $1 AND status = 'live' ORDER BY author = 'model', source = 'edit', seen_at DESC, id DESC",
        );
        let keyed = |row: PgRow| Ok((row.try_get("id")?, row.try_get("digest")?, row));
        let rows: Vec<(i64, i64, PgRow)> =
            query.bind(workspace).bind(ids).try_map(keyed).fetch_all(self.store.pool()).await?;
        let known: Vec<_> = rows.iter().map(|row| self.wordings.0.get(&(row.0, row.1))).collect();
        let unknown = rows.iter().zip(&known).filter(|(_, known)| known.is_none());
        let read = self.read_wordings(&Vec::from_iter(unknown.map(|(row, _)| row.0))).await?;
        let mut live = Vec::new();
        for ((id, _, row), known) in rows.into_iter().zip(known) {
            let Some(wording) = known.or_else(|| read.get(&id).cloned()) else { continue };
            let count = |column| row.try_get::<i32, _>(column).map(i32::cast_unsigned);
            let record = Lesson {
                id,
                scope: row.try_get("scope")?,
                source: row.try_get("source")?,
                checks: inkloop_store::from_json(row.try_get("checks")?),
                group: row.try_get("twins")?,
                opposes: row.try_get("opposes")?,
                count: count("count")?,
                ..Lesson::default()
            };
            let (authority, age_days) = (rows::authority(&record.source), row.try_get("age")?);
            live.push(Live {
                guide: row.try_get("guide")?,
                helped: count("helped")?,
                hurt: count("hurt")?,
                standing: Standing { authority, age_days },
                unused_days: row.try_get("unused")?,
                record,
                wording,
            });
        }
        Ok(live)
    }

    async fn read_wordings(&self, ids: &[i64]) -> Result<HashMap<i64, Arc<Wording>>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let query = sqlx::query(
            "SELECT id, digest, facets, situation, lesson, problem, negative,
                    (SELECT CASE WHEN embedder = $3 THEN vector END FROM vectors WHERE workspace = found.workspace AND space = $2 AND item = id) AS vector
             FROM unnest((SELECT $1::bigint[])) AS wanted, LATERAL (SELECT * FROM experiences WHERE id = wanted LIMIT 1) AS found",
        );
        let keep = |row: PgRow| {
            let (id, facets): (_, &[u8]) = (row.try_get("id")?, row.try_get("facets")?);
            let vector: Option<&[u8]> = row.try_get("vector")?;
            let wording = Arc::new(Wording {
                said: row.try_get("situation")?,
                situation: Situation::from_bytes(facets).unwrap_or_default(),
                lesson: row.try_get("lesson")?,
                vector: vector.map(index::from_bytes),
                problem: row.try_get("problem")?,
                negative: row.try_get("negative")?,
            });
            self.wordings.0.insert((id, row.try_get("digest")?), wording.clone());
            Ok((id, wording))
        };
        let query = query.bind(ids).bind(Space::Lesson.name()).bind(self.embedder.name());
        Ok(query.try_map(keep).fetch_all(self.store.pool()).await?.into_iter().collect())
    }
}
