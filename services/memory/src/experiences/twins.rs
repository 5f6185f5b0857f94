//! A lesson that a live record says already: it is counted there, and kept apart if another owns it.

use inkloop_proto::{Experience, JobState, names::Source};
use inkloop_store::Connection;

use super::{
    Embedded,
    learn::{SAME, reason},
    rows::{self, MERGED, MODEL},
};
use crate::{Memory, Result, lessons::Authority};

/// Whether a lesson should take its twin's place: it has more checks, or more authority.
pub(super) fn is_better(own: &Experience, twin: &Experience) -> bool {
    let [ours, theirs] = [own, twin].map(|it| rows::authority(&it.source));
    (own.checks.len(), ours) > (twin.checks.len(), theirs)
        && ours >= theirs
        && own.scope == twin.scope
}

/// Whether one act can take both away: undoing feedback, removing one guide, or forgetting.
pub(super) fn is_one_owners(a: &Experience, b: &Experience) -> bool {
    let owner = |it: &Experience| match it.source.parse() {
        Ok(Source::Edit | Source::Comment) => Some(Source::Comment),
        source => source.ok(),
    };
    a.author == MODEL || b.author == MODEL || (owner(a), &a.guide) == (owner(b), &b.guide)
}

impl Memory {
    /// Keeps a second owner's lesson as a merged record, which comes to life if its twin is taken back.
    pub(super) async fn keep_behind(
        &self,
        connection: &mut Connection,
        workspace: &str,
        (live, twin): (i64, &Experience),
        mut new: Embedded,
        job: Option<&JobState>,
    ) -> Result<i64> {
        let own = &mut new.experience;
        (own.status, own.reason) = (MERGED.into(), reason(SAME, &twin.lesson));
        let held = sqlx::query_scalar(
            "SELECT id FROM experiences WHERE workspace = $1 AND replaced_by = $2 AND status = 'merged'
                 AND (source, guide, scope, situation) = ($3, $4, $5, $6)",
        );
        let held = held.bind(workspace).bind(live).bind(&own.source).bind(&own.guide);
        if let Some(id) =
            held.bind(&own.scope).bind(&own.situation).fetch_optional(&mut *connection).await?
        {
            return Ok(id);
        }
        let job = job.map(|state| &*state.job_id);
        let id = rows::insert(connection, workspace, &new, self.embedder.name(), job).await?;
        self.put_vectors(connection, workspace, id, &new).await?;
        let link = sqlx::query("UPDATE experiences SET replaced_by = $2 WHERE id = $1");
        link.bind(id).bind(live).execute(connection).await?;
        Ok(id)
    }

    /// The same words for the same jobs, from a worker that was quicker.
    pub(super) async fn written_meanwhile(
        &self,
        connection: &mut Connection,
        workspace: &str,
        new: &Experience,
    ) -> Result<Option<Experience>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM experiences WHERE workspace = $1 AND lesson = $2 AND status = 'live' AND author = $3 AND scope = $4
                 AND (scope <> '' OR situation = $5 OR author = 'model' AND genre = $6 AND genre NOT IN ('', 'article'))",
        );
        let query = query.bind(workspace).bind(&new.lesson).bind(&new.author).bind(&new.scope);
        let ids = query.bind(&new.situation).bind(&new.genre).fetch_all(&mut *connection).await?;
        Ok(rows::these(connection, workspace, &ids).await?.pop())
    }

    /// A lesson that the job had recalled is counted, but not made fresh: it may be a mere echo.
    pub(super) async fn sight(
        &self,
        connection: &mut Connection,
        workspace: &str,
        twin: &Experience,
        new: &Embedded,
        job: Option<&JobState>,
    ) -> Result<i64> {
        let (id, own) = (twin.id.parse().unwrap_or_default(), &new.experience);
        let [ours, theirs] = [own, twin].map(|it| rows::authority(&it.source));
        let was_recalled =
            job.is_some_and(|state| state.recalled.iter().any(|it| it.id == twin.id));
        let is_fresh = ours > Authority::Model || (theirs == Authority::Model && !was_recalled);
        let count = sqlx::query(
            "UPDATE experiences SET count = count + 1, seen_at = CASE WHEN $2 THEN now() ELSE seen_at END WHERE id = $1",
        );
        count.bind(id).bind(is_fresh).execute(&mut *connection).await?;
        // A guide's latest version has the last word on its own rules.
        let is_new_version = !own.guide.is_empty() && own.guide == twin.guide;
        if is_new_version && (&own.situation, &own.checks) != (&twin.situation, &twin.checks) {
            rows::restore_twins(connection, workspace, id).await?;
        }
        if is_new_version || is_better(own, twin) {
            let adopt = sqlx::query("UPDATE experiences SET job_id = $2 WHERE id = $1");
            adopt.bind(id).bind(job.map(|state| &state.job_id)).execute(&mut *connection).await?;
            self.rewrite(connection, workspace, id, new).await?;
        }
        Ok(id)
    }
}
