//! Erases what has grown older than the operator wants to keep.

use std::time::Duration;

use inkloop_proto::ForgetJob;
use inkloop_store::{Result, Store};

pub const INTERVAL: Duration = Duration::from_secs(60);

/// In days. `None` keeps for ever.
#[derive(Clone, Copy, Debug, Default)]
pub struct Retention {
    pub jobs: Option<u16>,
    /// The record of each model call's tokens and cost.
    pub ledger: Option<u16>,
}

impl Retention {
    pub(crate) async fn apply(self, store: &Store) -> Result<()> {
        if let Some(days) = self.jobs {
            let old = sqlx::query_as(
                "SELECT j.workspace, j.id FROM endings e JOIN jobs j ON j.id = e.job_id AND j.run = e.run
                 WHERE ended_at < to_timestamp(clock_ms() / 1000) - make_interval(days => $1) AND (j.comparison OR NOT j.trial)
                   AND NOT EXISTS (SELECT FROM deliveries WHERE job_id = j.id AND status IN ('pending', 'failed'))
                   AND (j.status <> 'needs_review' OR EXISTS (SELECT FROM verdicts WHERE job_id = j.id))
                   AND NOT EXISTS (SELECT FROM feedback WHERE job_id = j.id AND lessons IS NULL)
                 LIMIT 1000",
            );
            for (workspace, job_id) in old.bind(i32::from(days)).fetch_all(store.pool()).await? {
                store.delete_job(&ForgetJob { workspace, job_id, keep_lessons: true }).await?;
            }
        }
        if let Some(days) = self.ledger {
            // A call with its reply may yet spare a retried job from paying again.
            let old = sqlx::query(
                "DELETE FROM calls WHERE recorded_at < to_timestamp(clock_ms() / 1000) - make_interval(days => $1)
                   AND NOT EXISTS (SELECT FROM jobs WHERE id = job_id AND (open OR status = 'failed'))",
            );
            old.bind(i32::from(days)).execute(store.pool()).await?;
        }
        Ok(())
    }
}
