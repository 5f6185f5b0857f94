//! Live records, as recall and upkeep compare them. A job meets hundreds, so only their counts are
//! read each time.

use std::{collections::HashMap, ops::Deref, sync::Arc};

use inkloop_core::recent::Recent;
use sqlx::{Row, postgres::PgRow};

use super::rows;
use crate::{
    Memory, Result,
    index::{self, Space},
    lessons::{Author, Record},
    situation::Situation,
};

const KEPT_BYTES: usize = 16 << 20;

type Counts = (i64, i64, i32, i32, i32, f64, Option<f64>);

pub struct Live {
    pub id: i64,
    pub count: u32,
    pub helped: u32,
    pub hurt: u32,
    /// Since it was last seen, and since it was last recalled.
    pub age_days: f64,
    pub unused_days: Option<f64>,
    wording: Arc<Wording>,
}

/// All of a record that its `digest` stands for.
pub struct Wording {
    /// `None` if it is damaged, or of another format.
    pub situation: Option<Situation>,
    pub lesson: String,
    /// Of the lesson, if this embedder made one.
    pub vector: Option<Vec<f32>>,
    pub problem: String,
    pub negative: bool,
    pub author: Author,
}

/// By id and digest.
pub struct Wordings(Recent<(i64, i64), Arc<Wording>>);

impl Default for Wordings {
    fn default() -> Self {
        Self(Recent::new(KEPT_BYTES))
    }
}

impl Deref for Live {
    type Target = Wording;

    fn deref(&self) -> &Wording {
        &self.wording
    }
}

impl Live {
    pub fn record(&self) -> Record<'_> {
        let &Self { id, count, helped, hurt, age_days, unused_days, .. } = self;
        let (lesson, author) = (&self.lesson, self.author);
        Record { id, lesson, author, count, helped, hurt, age_days, unused_days }
    }
}

impl Memory {
    /// In the order given, without those that are not live.
    pub(super) async fn live(&self, workspace: &str, ids: &[i64]) -> Result<Vec<Live>> {
        // The LIMIT holds the planner to one look-up by key for each id, whatever its statistics.
        let query = sqlx::query_as(
            "SELECT id, digest, count, helped, hurt, date_part('epoch', now() - seen_at) / 86400, date_part('epoch', now() - recalled_at) / 86400
             FROM unnest((SELECT $2::bigint[])) AS wanted, LATERAL (SELECT * FROM experiences WHERE id = wanted LIMIT 1) AS found
             WHERE workspace = $1 AND status = 'live'",
        );
        let rows: Vec<Counts> =
            query.bind(workspace).bind(ids).fetch_all(self.store.pool()).await?;
        let known: Vec<_> = rows.iter().map(|row| self.wordings.0.get(&(row.0, row.1))).collect();
        let unknown = rows.iter().zip(&known).filter(|(_, known)| known.is_none());
        let read = self.read_wordings(&Vec::from_iter(unknown.map(|(row, _)| row.0))).await?;
        let live =
            |((id, _, count, helped, hurt, age_days, unused_days), known): (_, Option<_>)| {
                let [count, helped, hurt] = [count, helped, hurt].map(i32::cast_unsigned);
                let wording = known.or_else(|| read.get(&id).cloned())?;
                Some(Live { id, count, helped, hurt, age_days, unused_days, wording })
            };
        Ok(rows.into_iter().zip(known).filter_map(live).collect())
    }

    async fn read_wordings(&self, ids: &[i64]) -> Result<HashMap<i64, Arc<Wording>>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let query = sqlx::query(
            "SELECT id, digest, facets, lesson, problem, negative, author,
                    (SELECT CASE WHEN embedder = $3 THEN vector END FROM vectors WHERE workspace = found.workspace AND space = $2 AND item = id) AS vector
             FROM unnest((SELECT $1::bigint[])) AS wanted, LATERAL (SELECT * FROM experiences WHERE id = wanted LIMIT 1) AS found",
        );
        let keep = |row: PgRow| {
            let (id, facets): (_, &[u8]) = (row.try_get("id")?, row.try_get("facets")?);
            let vector: Option<&[u8]> = row.try_get("vector")?;
            let wording = Arc::new(Wording {
                situation: Situation::from_bytes(facets),
                lesson: row.try_get("lesson")?,
                vector: vector.map(index::from_bytes),
                problem: row.try_get("problem")?,
                negative: row.try_get("negative")?,
                author: rows::author(row.try_get("author")?),
            });
            let texts = wording.lesson.len() + wording.problem.len();
            let bytes = facets.len() + vector.map_or(0, <[u8]>::len) + texts;
            self.wordings.0.put((id, row.try_get("digest")?), wording.clone(), bytes);
            Ok((id, wording))
        };
        let query = query.bind(ids).bind(Space::Lesson.name()).bind(self.embedder.name());
        Ok(query.try_map(keep).fetch_all(self.store.pool()).await?.into_iter().collect())
    }
}
