//! Erases experiences: on request, or with the job that they came from.

use inkloop_proto::{self as proto, Experience};
use inkloop_store::Connection;
use inkloop_text as text;

use super::{FIELDS, commands::check_unchanged, rows, tidied};
use crate::{
    Memory, Result, command,
    error::invalid,
    index::{self, Space},
};

/// With the lessons' words wherever else they stand. Gives the number of records.
pub(super) async fn erase(
    connection: &mut Connection,
    workspace: &str,
    ids: &[i64],
) -> Result<u32> {
    let erased: Vec<(i64, String)> = sqlx::query_as(
        "DELETE FROM experiences WHERE workspace = $1 AND id = ANY($2) RETURNING id, lesson",
    )
    .bind(workspace)
    .bind(ids)
    .fetch_all(&mut *connection)
    .await?;
    for (_, lesson) in &erased {
        inkloop_store::forget_replies_with(connection, workspace, lesson.as_ref()).await?;
        sqlx::query("UPDATE experiences SET reason = replace(reason, $2, '…') WHERE workspace = $1 AND strpos(reason, $2) > 0")
        .bind(workspace)
        .bind(lesson)
        .execute(&mut *connection)
        .await?;
    }
    index::remove(connection, workspace, &[&FIELDS[..], &[Space::Situation]].concat(), ids).await?;
    Ok(erased.len() as u32)
}

impl Memory {
    pub(crate) async fn forget_experience(
        &self,
        request: proto::ForgetExperienceRequest,
    ) -> Result<proto::ForgetExperienceResponse> {
        let (workspace, id) = (&request.workspace, request.id.trim().parse::<i64>().unwrap_or(0));
        let mut change = self.change(workspace).await?;
        let held = rows::one(&mut *change.transaction, workspace, id).await?;
        check_unchanged(held.as_ref(), request.was.as_deref())?;
        let ids: Vec<i64> = sqlx::query_scalar(
            "WITH RECURSIVE same (id) AS (SELECT $2 UNION SELECT twin.id FROM same JOIN experiences twin
                                          ON twin.workspace = $1 AND twin.replaced_by = same.id AND twin.status = 'merged')
             SELECT id FROM same",
        )
        .bind(workspace)
        .bind(id)
        .fetch_all(&mut *change.transaction)
        .await?;
        let forgotten = erase(&mut change.transaction, workspace, &ids).await?;
        change.transaction.commit().await?;
        if forgotten == 0 {
            let id = text::one_line(&request.id, 40);
            return Err(invalid(format!(
                "there is no experience `{id}`; see `inkloop memory list --all`"
            )));
        }
        // Sooner than the timer would; if Qdrant is down, the timer does it later.
        let _ = self.index.catch_up().await;
        Ok(proto::ForgetExperienceResponse { forgotten })
    }

    /// A lesson that another job taught too stays, with that job's brief as its situation.
    pub(crate) async fn forget_taught_by(&self, workspace: &str, job: &str) -> Result<()> {
        let taught: Vec<(i64, Option<String>)> = sqlx::query_as(
            "SELECT e.id, coalesce((SELECT max(job_id) FROM feedback WHERE workspace = $1 AND e.id = ANY(lessons)),
                                   (SELECT max(r.job_id) FROM remembered r JOIN jobs j ON j.id = r.job_id WHERE r.experience_id = e.id))
             FROM experiences e WHERE workspace = $1 AND job_id = $2",
        )
        .bind(workspace)
        .bind(job)
        .fetch_all(self.store.pool())
        .await?;
        for (id, other) in taught {
            self.bequeath(workspace, id, job, other).await?;
        }
        Ok(())
    }

    async fn bequeath(
        &self,
        workspace: &str,
        id: i64,
        job: &str,
        other: Option<String>,
    ) -> Result<()> {
        let heir = self.store.job(other.as_deref().unwrap_or_default()).await?;
        let mut inherited = None;
        if let Some((old, heir)) = rows::one(self.store.pool(), workspace, id).await?.zip(heir) {
            let experience =
                Experience { problem: String::new(), ..old }.in_situation(heir.head.state());
            inherited =
                Some(self.embed_experience(tidied(experience), &command("jobs-delete")).await?);
        }
        let mut change = self.change(workspace).await?;
        let connection = &mut *change.transaction;
        let adopt = sqlx::query_scalar(
            "UPDATE experiences SET job_id = $2 WHERE id = $1 AND job_id = $3 RETURNING status",
        );
        let status: Option<String> =
            adopt.bind(id).bind(other).bind(job).fetch_optional(&mut *connection).await?;
        match (status, inherited) {
            (None, _) => {}
            (Some(_), None) => {
                rows::restore_twins(connection, workspace, id).await?;
                erase(connection, workspace, &[id]).await?;
            }
            (Some(status), Some(mut embedded)) => {
                embedded.experience.status = status;
                self.rewrite(connection, workspace, id, &embedded).await?;
            }
        }
        Ok(change.transaction.commit().await?)
    }
}
