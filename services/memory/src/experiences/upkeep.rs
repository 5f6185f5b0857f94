//! Consolidation, daily and by command, and its undoing.

use inkloop_proto::{ConsolidateMemoryRequest, ConsolidateMemoryResponse, Retirement};
use inkloop_store::Connection;

use super::{
    compare::{Placement, Side},
    learn::{end_clash, prevail},
    live::Live,
    rows::{self, Retiring},
};
use crate::{
    Memory, Result,
    error::invalid,
    lessons::{Authority, Decision, Record, Retire, retirement},
};

/// Of the records that no model has compared, so many of the newest in one run.
const MOST_COMPARED: usize = 200;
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
        let query = sqlx::query_as(
            "SELECT id, settled, restored FROM experiences WHERE workspace = $1 AND status = 'live' ORDER BY id DESC",
        );
        let all: Vec<(i64, bool, bool)> =
            query.bind(workspace).fetch_all(self.store.pool()).await?;
        let (restored, all): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.2);
        let restored: Vec<_> = restored.into_iter().map(|it| it.0).collect();
        let unsettled = all.iter().filter(|it| !it.1).map(|it| it.0).take(MOST_COMPARED);
        let mut unsettled = self.live(workspace, unsettled.collect()).await?;
        unsettled.sort_by_key(|it| -it.record.id);
        let (step, sides) =
            (&mut self.aside(workspace).await?, Vec::from_iter(unsettled.iter().map(Side::from)));
        let placements = self.compare(step, &sides, &[]).await?;
        let live = self.live(workspace, all.iter().map(|it| it.0).collect()).await?;

        let mut change = self.change(workspace).await?;
        let connection = &mut *change.transaction;
        let run =
            sqlx::query_scalar("INSERT INTO consolidations (workspace) VALUES ($1) RETURNING id");
        let consolidation = Some(run.bind(workspace).fetch_one(&mut *connection).await?);
        let mut retired = Vec::new();
        // First, so that a harmful lesson takes no sound one with it.
        for retiring in live.iter().filter_map(|it| worn_out(it, consolidation)) {
            retired.extend(rows::retire(connection, workspace, retiring).await?);
        }
        for (record, mut placement) in unsettled.iter().zip(placements) {
            placement.decision.merges.retain(|id| !restored.contains(id));
            placement.decision.supersedes.retain(|id| !restored.contains(id));
            placement.clash.take_if(|[_, loser]| restored.contains(loser));
            retired.extend(
                settle(connection, workspace, record.record.id, placement, consolidation).await?,
            );
        }
        if !dry_run {
            change.transaction.commit().await?;
        }
        Ok(retired)
    }

    /// Of the last consolidation that retired anything and has not been undone.
    async fn undo(&self, workspace: &str, dry_run: bool) -> Result<Vec<Retirement>> {
        let mut change = self.change(workspace).await?;
        let connection = &mut *change.transaction;
        let retired: Vec<i64> = sqlx::query_scalar(
            "SELECT id FROM experiences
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
        let restored = rows::restore(connection, workspace, &retired, true).await?;
        if !dry_run {
            change.transaction.commit().await?;
        }
        Ok(restored)
    }
}

fn worn_out(it: &Live, consolidation: Option<i64>) -> Option<Retiring> {
    let idle_days = it.unused_days.unwrap_or(f64::MAX).min(it.standing.age_days);
    let (why, reason) = retirement(Record { helped: it.helped, hurt: it.hurt, idle_days })
        .filter(|_| it.standing.authority == Authority::Model)?;
    let status = if why == Retire::Harmful { rows::HARMFUL } else { rows::STALE };
    Some(Retiring { id: it.record.id, status, reason, replaced_by: None, consolidation })
}

/// Carries out what the comparison of a stored record found.
pub(super) async fn settle(
    connection: &mut Connection,
    workspace: &str,
    id: i64,
    Placement { mut decision, clash, compared_up_to, .. }: Placement,
    consolidation: Option<i64>,
) -> Result<Vec<Retirement>> {
    let mark = sqlx::query("UPDATE experiences SET settled = $2 WHERE id = $1");
    mark.bind(id).bind(compared_up_to.is_some()).execute(&mut *connection).await?;
    let winner = match (decision.outranked_by, decision.twin) {
        (Some(other), _) => {
            decision = Decision { supersedes: vec![id], ..Decision::default() };
            other
        }
        (None, Some(twin)) => {
            decision.merges.push(id);
            twin
        }
        (None, None) => id,
    };
    let mut retired = end_clash(connection, workspace, clash, consolidation).await?;
    retired.extend(prevail(connection, workspace, winner, &decision, consolidation).await?);
    Ok(retired)
}
