//! Takes back what a remark or a style guide taught, and nothing that another has taught too.

use inkloop_proto::{self as proto, Kept, names::Source};
use inkloop_store::Connection;

use super::{forget::erase, rows};
use crate::{Memory, Result};

/// Erases records, and brings back those whose place they had taken.
async fn take_back(connection: &mut Connection, workspace: &str, ids: &[i64]) -> Result<()> {
    for id in ids {
        // What a retired record had replaced now waits behind that one's successor. A record that only
        // repeated an older one has none.
        let pass_on = sqlx::query(
            "UPDATE experiences own SET replaced_by = gone.replaced_by, status = CASE own.status WHEN 'merged' THEN gone.status ELSE own.status END
             FROM experiences gone WHERE own.workspace = $1 AND own.replaced_by = $2 AND gone.id = $2 AND gone.status <> 'live'
                 AND (gone.status <> 'merged' OR own.status = 'merged' OR gone.replaced_by > gone.id)",
        );
        pass_on.bind(workspace).bind(id).execute(&mut *connection).await?;
        // A live one's successor is another owner's twin for the same jobs.
        let hand_over = sqlx::query(
            "UPDATE experiences own SET replaced_by = twin.id FROM experiences gone, experiences twin
             WHERE own.workspace = $1 AND own.replaced_by = $2 AND own.status = 'superseded' AND gone.id = $2
                 AND twin.workspace = $1 AND twin.replaced_by = $2 AND twin.status = 'merged' AND twin.author = 'editor' AND twin.scope = gone.scope AND twin.id <> ALL($3)",
        );
        hand_over.bind(workspace).bind(id).bind(ids).execute(&mut *connection).await?;
    }
    let replaced = sqlx::query_scalar(
        "SELECT id FROM experiences WHERE workspace = $1 AND id <> ALL($2) AND replaced_by = ANY($2)",
    );
    let replaced = replaced.bind(workspace).bind(ids).fetch_all(&mut *connection).await?;
    rows::restore(connection, workspace, &replaced, false).await?;
    erase(connection, workspace, ids).await.map(drop)
}

impl Memory {
    /// A lesson that was added by hand or from a guide stays, whatever feedback agreed with it. One
    /// with a job came from feedback, even if it has been edited since.
    pub(crate) async fn withdraw(&self, request: proto::Withdraw) -> Result<proto::Ping> {
        let proto::Withdraw { workspace, lesson, note, replaced_notes } = request;
        if let Some(note) = note {
            self.withdraw_note(&workspace, &note, &replaced_notes).await?;
        }
        let mut change = self.change(&workspace).await?;
        let query = sqlx::query_scalar(
            "SELECT id FROM experiences WHERE workspace = $1 AND id = $2
                 AND (source IN ('comment', 'edit') OR source = 'added' AND job_id IS NOT NULL)",
        );
        let ids = query.bind(&workspace).bind(lesson).fetch_all(&mut *change.transaction).await?;
        take_back(&mut change.transaction, &workspace, &ids).await?;
        change.transaction.commit().await?;
        Ok(proto::Ping {})
    }

    pub(crate) async fn prune_guide(&self, request: proto::PruneGuide) -> Result<proto::Guide> {
        let proto::PruneGuide { workspace, name, keep, keep_notes } = request;
        let mut change = self.change(&workspace).await?;
        let query = sqlx::query_as::<_, (i64, String)>(
            "SELECT id, lesson FROM experiences WHERE workspace = $1 AND source = $2 AND guide = $3 AND id <> ALL($4) ORDER BY id",
        );
        let query = query.bind(&workspace).bind(Source::Guide.name()).bind(&name).bind(keep);
        let (ids, mut dropped): (Vec<i64>, Vec<String>) =
            query.fetch_all(&mut *change.transaction).await?.into_iter().unzip();
        take_back(&mut change.transaction, &workspace, &ids).await?;
        change.transaction.commit().await?;
        dropped.extend(self.prune_notes(&workspace, &name, &keep_notes).await?);
        Ok(proto::Guide { dropped, ..proto::Guide::default() })
    }

    /// Records a fact's notes as the guide's, unless an editor had written them. It inherits what
    /// the guide's earlier version of the fact replaced, and that version does not come back.
    pub(super) async fn own_notes(
        &self,
        workspace: &str,
        guide: &str,
        mut kept: Kept,
    ) -> Result<Kept> {
        let own = sqlx::query_scalar(
            "WITH earlier AS (SELECT * FROM guide_notes WHERE workspace = $1 AND (note = ANY($3) OR guide = $2 AND note = ANY($4))),
                  owned AS (INSERT INTO guide_notes
                            SELECT $1, $2, given, ARRAY(SELECT unnest($4::text[]) EXCEPT SELECT note FROM earlier UNION SELECT unnest(replaced) FROM earlier)
                            FROM unnest($3::text[]) AS given WHERE $5 OR given IN (SELECT note FROM earlier) ON CONFLICT DO NOTHING)
             SELECT EXISTS (SELECT FROM earlier)",
        );
        let own = own.bind(workspace).bind(guide).bind(&kept.notes).bind(&kept.replaced);
        if own.bind(kept.refusal.is_empty()).fetch_one(self.store.pool()).await? {
            kept.refusal.clear();
        }
        Ok(kept)
    }

    /// Gives those that the guide no longer has. One that another guide has stays.
    async fn prune_notes(
        &self,
        workspace: &str,
        guide: &str,
        keep: &[String],
    ) -> Result<Vec<String>> {
        let query = sqlx::query_as(
            "SELECT note, replaced, EXISTS (SELECT FROM guide_notes WHERE workspace = $1 AND guide <> $2 AND note = own.note)
             FROM guide_notes own WHERE workspace = $1 AND guide = $2 AND note <> ALL($3) ORDER BY note",
        );
        let gone: Vec<(String, Vec<String>, bool)> =
            query.bind(workspace).bind(guide).bind(keep).fetch_all(self.store.pool()).await?;
        for (note, replaced, is_shared) in &gone {
            if !is_shared {
                self.withdraw_note(workspace, note, replaced).await?;
                // If another guide's fact has taken its place, it must not return when that goes.
                let pass_on = sqlx::query(
                    "UPDATE guide_notes SET replaced = array_remove(replaced, $2) || $3 WHERE workspace = $1 AND $2 = ANY(replaced)",
                );
                pass_on
                    .bind(workspace)
                    .bind(note)
                    .bind(replaced)
                    .execute(self.store.pool())
                    .await?;
            }
            let disown = sqlx::query(
                "DELETE FROM guide_notes WHERE (workspace, guide, note) = ($1, $2, $3)",
            );
            disown.bind(workspace).bind(guide).bind(note).execute(self.store.pool()).await?;
        }
        Ok(gone.into_iter().map(|it| it.0).collect())
    }
}
