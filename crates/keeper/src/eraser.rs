//! Finishes deletions: what a deleted job left outside its own rows.

use std::time::Duration;

use inkloop_bus::{Bus, Result};
use inkloop_proto::ForgetJob;

const INTERVAL: Duration = Duration::from_secs(5);

/// For a job that has its tombstone. Safe to repeat.
pub async fn erase(bus: &Bus, workspace: &str, job: &str) -> Result<()> {
    bus.erase_log(job).await?;
    bus.ask(&ForgetJob { workspace: workspace.to_owned(), job_id: job.to_owned() }).await?;
    Ok(bus.store().finish_deletion(job).await?)
}

pub async fn run(bus: &Bus) {
    loop {
        for (workspace, job) in bus.store().unfinished_deletions().await.unwrap_or_default() {
            if let Err(error) = erase(bus, &workspace, &job).await {
                tracing::warn!(job, %error, "a deleted job is not wholly erased yet");
            }
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
