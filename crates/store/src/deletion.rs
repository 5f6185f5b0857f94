//! Deleting a job: the tombstone and the erasure of its rows, in one transaction.

use crate::{Result, Store};

/// `$1` is the workspace and `$2` the job. Calls stay on the books, without their text.
const ERASURES: [&str; 11] = [
    "INSERT INTO tombstones (workspace, job_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
    "DELETE FROM endings WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM checkpoints WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM blobs WHERE workspace = $1 AND owner = $2",
    "DELETE FROM fingerprints WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM length_habits WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM outcomes WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM step_starts WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM web_cache WHERE workspace = $1 AND job_id = $2",
    "UPDATE calls SET reply = NULL, request = NULL WHERE workspace = $1 AND job_id = $2",
    "DELETE FROM jobs WHERE workspace = $1 AND id = $2",
];

impl Store {
    /// The log and memory are erased next, and then the tombstone is marked.
    pub async fn delete_job(&self, workspace: &str, job: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        // The projector and `remember` hold this row while they write for the job.
        let lock = sqlx::query("SELECT FROM jobs WHERE workspace = $1 AND id = $2 FOR UPDATE");
        lock.bind(workspace).bind(job).execute(&mut *transaction).await?;
        for erasure in ERASURES {
            sqlx::query(erasure).bind(workspace).bind(job).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Each with its workspace first.
    pub async fn unfinished_deletions(&self) -> Result<Vec<(String, String)>> {
        let query =
            sqlx::query_as("SELECT workspace, job_id FROM tombstones WHERE NOT erased LIMIT 100");
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn finish_deletion(&self, job: &str) -> Result<()> {
        let query = sqlx::query("UPDATE tombstones SET erased = true WHERE job_id = $1");
        query.bind(job).execute(&self.pool).await?;
        Ok(())
    }
}
