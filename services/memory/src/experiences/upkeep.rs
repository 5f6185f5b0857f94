//! Consolidation, daily and by command, and its undoing.

use std::collections::HashMap;

use inkloop_models::cosine;
use inkloop_proto::{ConsolidateMemoryRequest, ConsolidateMemoryResponse, Retirement};

use super::{
    REFERENCE,
    live::Live,
    rows::{self, Retiring},
};
use crate::{
    Memory, Result,
    error::invalid,
    index::{self, Space},
    lessons::{self, Action, Author, Pair},
    situation::{Situation, similarity},
};

/// Neighbours are looked up for this many records, the most recently seen. The rest have had their
/// turn, and can still be found as neighbours.
const MOST_COMPARED: usize = 2000;
const NEIGHBOURS: usize = 50;
const MOST_REPORTED: usize = 300;

impl Memory {
    pub(crate) async fn consolidate_memory(
        &self,
        request: ConsolidateMemoryRequest,
    ) -> Result<ConsolidateMemoryResponse> {
        let mut changes = match request.undo {
            true => self.undo(&request.workspace, request.dry_run).await?,
            false => self.consolidate(&request.workspace, request.dry_run).await?,
        };
        let count = changes.len() as u32;
        changes.truncate(MOST_REPORTED);
        Ok(ConsolidateMemoryResponse { changes, count })
    }

    /// Two replicas may both find one due. The second then finds nothing left to do.
    pub(crate) async fn consolidate_when_due(&self) -> Result<()> {
        let due: Vec<String> = sqlx::query_scalar(
            "SELECT name FROM workspaces w WHERE created_at < now() - interval '1 day'
                 AND NOT EXISTS (SELECT FROM consolidations WHERE workspace = w.name AND ran_at > now() - interval '1 day')",
        )
        .fetch_all(self.store.pool())
        .await?;
        for workspace in due {
            let retired = self.consolidate(&workspace, false).await?.len();
            tracing::info!(workspace, retired, "memory is consolidated");
        }
        Ok(())
    }

    async fn consolidate(&self, workspace: &str, dry_run: bool) -> Result<Vec<Retirement>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM experiences WHERE workspace = $1 AND status = 'live' AND NOT restored AND scope = ''",
        );
        let ids: Vec<i64> = query.bind(workspace).fetch_all(self.store.pool()).await?;
        let mut live = self.live(workspace, &ids).await?;
        live.sort_by(|a, b| a.age_days.total_cmp(&b.age_days));
        let pairs = self.pairs(workspace, &live).await?;
        let changes =
            lessons::consolidate(&live.iter().map(Live::record).collect::<Vec<_>>(), pairs);

        let mut change = self.change(workspace).await?;
        let run =
            sqlx::query_scalar("INSERT INTO consolidations (workspace) VALUES ($1) RETURNING id");
        let consolidation = Some(run.bind(workspace).fetch_one(&mut *change.transaction).await?);
        let mut retired = Vec::new();
        for lessons::Change { id, action, reason } in changes {
            let (status, replaced_by) = match action {
                Action::Merge { into } => (rows::MERGED, Some(into)),
                Action::Supersede { by } => (rows::SUPERSEDED, Some(by)),
                Action::RetireStale => (rows::STALE, None),
                Action::RetireHarmful => (rows::HARMFUL, None),
            };
            let retiring = Retiring { id, status, reason, replaced_by, consolidation };
            retired.extend(rows::retire(&mut change.transaction, workspace, retiring).await?);
        }
        if !dry_run {
            change.transaction.commit().await?;
        }
        Ok(retired)
    }

    async fn pairs(&self, workspace: &str, live: &[Live]) -> Result<Vec<Pair>> {
        let calibration = self.calibration().await?;
        let by_id: HashMap<_, _> = live.iter().map(|record| (record.id, record)).collect();
        let mut situations = Vec::new();
        for record in live.iter().take(MOST_COMPARED) {
            let Some(own) = &record.situation else { continue };
            for (id, _) in
                self.index.nearest(workspace, Space::Situation, &own.query(), NEIGHBOURS).await?
            {
                let Some(other) = by_id.get(&id).filter(|_| id != record.id) else { continue };
                let Some(theirs) = &other.situation else { continue };
                let (inward, outward) =
                    (similarity(own, theirs, &calibration), similarity(theirs, own, &calibration));
                // An editor's class of jobs covers the model's lessons from the jobs in it.
                let covers = other.author == Author::Editor && record.author == Author::Model;
                situations
                    .push(([record.id, id], if covers { inward } else { inward.min(outward) }));
            }
        }
        situations.retain(|&(_, situation)| situation >= REFERENCE);

        let pair = |(ids, situation): ([i64; 2], f64)| {
            let [one, other] = ids.map(|id| by_id[&id].vector.as_ref());
            let cosine = calibration.as_built_in(cosine(one?, other?));
            Some(Pair { ids, cosine, situation })
        };
        Ok(situations.into_iter().filter_map(pair).collect())
    }

    /// Of the last consolidation that retired anything and has not been undone.
    async fn undo(&self, workspace: &str, dry_run: bool) -> Result<Vec<Retirement>> {
        let mut change = self.change(workspace).await?;
        let connection = &mut *change.transaction;
        let retired: Vec<(i64, String, String, Vec<u8>, String)> = sqlx::query_as(
            "SELECT id, lesson, status, facets, embedder FROM experiences
             WHERE workspace = $1 AND consolidation = (SELECT max(consolidation) FROM experiences WHERE workspace = $1) ORDER BY id",
        )
        .bind(workspace)
        .fetch_all(&mut *connection)
        .await?;
        if retired.is_empty() {
            return Err(invalid(
                "no consolidation has retired anything, so there is nothing to undo",
            ));
        }
        let mut restored = Vec::new();
        for (id, lesson, status, facets, embedder) in retired {
            sqlx::query(
                "WITH unpooled AS (UPDATE experiences AS kept SET count = greatest(kept.count - twin.count, 1),
                                       helped = greatest(kept.helped - twin.helped, 0), hurt = greatest(kept.hurt - twin.hurt, 0)
                                   FROM experiences twin WHERE twin.id = $1 AND twin.status = 'merged' AND kept.id = twin.replaced_by)
                 UPDATE experiences SET status = 'live', reason = '', replaced_by = NULL, consolidation = NULL, restored = true WHERE id = $1",
            )
            .bind(id)
            .execute(&mut *connection)
            .await?;
            let key = Situation::from_bytes(&facets).map(|situation| (id, situation.key()));
            index::put(connection, workspace, Space::Situation, &embedder, key.as_slice()).await?;
            restored.push(Retirement {
                id: id.to_string(),
                lesson,
                status: super::LIVE.into(),
                reason: format!("was {status}"),
            });
        }
        if !dry_run {
            change.transaction.commit().await?;
        }
        Ok(restored)
    }
}
