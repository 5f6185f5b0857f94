//! Nearest vectors by an exact scan. Postgres holds them; each replica keeps a copy in memory.

use std::collections::{HashMap, HashSet};

use inkloop_store::{Result, Store};
use sqlx::AssertSqlSafe;
use tokio::sync::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Table {
    Experiences,
    Passages,
}

type Vectors = HashMap<i64, Vec<f32>>;

pub struct ExactScan {
    store: Store,
    embedder: String,
    copies: Mutex<HashMap<(Table, String), Vectors>>,
}

pub fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect()
}

impl ExactScan {
    pub fn new(store: Store, embedder: &str) -> Self {
        Self { store, embedder: embedder.to_owned(), copies: Mutex::default() }
    }

    /// Brings the copy up to date, and says whether there is anything to search.
    pub async fn refresh(&self, table: Table, workspace: &str) -> Result<bool> {
        let name = if table == Table::Experiences { "experiences" } else { "passages" };
        let select = |columns: &str, more: &str| {
            AssertSqlSafe(format!(
                "SELECT {columns} FROM {name} WHERE workspace = $1 AND embedder = $2 {more}"
            ))
        };
        let pool = self.store.pool();
        let summary = sqlx::query_as(select("count(*), coalesce(sum(id), 0)::bigint", ""));
        let (count, id_sum): (i64, i64) =
            summary.bind(workspace).bind(&self.embedder).fetch_one(pool).await?;

        let mut copies = self.copies.lock().await;
        let copy = copies.entry((table, workspace.to_owned())).or_default();
        // A row's vector never changes and ids only rise, so these two tell whether any row has.
        if (copy.len() as i64, copy.keys().sum::<i64>()) != (count, id_sum) {
            let ids = sqlx::query_scalar(select("id", ""))
                .bind(workspace)
                .bind(&self.embedder)
                .fetch_all(pool)
                .await?;
            let ids: HashSet<i64> = ids.into_iter().collect();
            copy.retain(|id, _| ids.contains(id));
            let missing: Vec<_> = ids.into_iter().filter(|id| !copy.contains_key(id)).collect();
            let new = sqlx::query_as(select("id, vector", "AND id = ANY($3)"))
                .bind(workspace)
                .bind(&self.embedder)
                .bind(missing);
            let rows: Vec<(i64, Vec<u8>)> = new.fetch_all(pool).await?;
            copy.extend(rows.into_iter().map(|(id, bytes)| (id, from_bytes(&bytes))));
        }
        Ok(!copy.is_empty())
    }

    /// Ids with their cosines, nearest first, as of the last refresh.
    pub async fn nearest(
        &self,
        table: Table,
        workspace: &str,
        query: &[f32],
        limit: usize,
    ) -> Vec<(i64, f32)> {
        let copies = self.copies.lock().await;
        let vectors = copies.get(&(table, workspace.to_owned())).into_iter().flatten();
        let mut found: Vec<_> =
            vectors.map(|(&id, vector)| (id, inkloop_models::cosine(query, vector))).collect();
        found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        found.truncate(limit);
        found
    }
}
