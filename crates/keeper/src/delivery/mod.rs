//! Works off the outbox. A delivery can be made twice, if its maker dies before noting it, so each
//! has an id and a file name that never change. A job's events reach each target in order.

mod folder;
mod parcel;
mod webhook;

use std::{path::PathBuf, sync::Arc, time::Duration};

use inkloop_core::text;
use inkloop_net::Guard;
use inkloop_store::{Result, Store};
use sqlx::{Row, postgres::PgRow};
use tokio::sync::Mutex;

use self::{parcel::Parcel, webhook::Sender};

const REJECTED: &str = "job.rejected";
const AT_ONCE: i64 = 16;
/// A delivery that was claimed and never noted is tried again after this.
const LEASE_MS: i64 = 30_000;
/// Seconds after each failed attempt: a little over three days in all, to outlast a weekend.
const PAUSES: [u64; 11] = [1, 5, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];

#[derive(Clone)]
pub struct Courier {
    /// Each workspace has a folder in this one.
    pub folder: PathBuf,
    public_url: String,
    sender: Sender,
    /// Held while deliveries to folders, and to webhooks, are under way.
    busy: Arc<[Mutex<()>; 2]>,
}

struct Undelivered {
    why: String,
    /// The least time to wait. `None` if trying again is of no use.
    wait: Option<Duration>,
}

impl Undelivered {
    fn for_now(why: impl ToString) -> Self {
        Self { why: why.to_string(), wait: Some(Duration::ZERO) }
    }

    fn for_good(why: impl ToString) -> Self {
        Self { why: why.to_string(), wait: None }
    }
}

impl Courier {
    pub fn new(folder: PathBuf, public_url: String, guard: Guard) -> reqwest::Result<Self> {
        Ok(Self { folder, public_url, sender: Sender::new(guard)?, busy: Arc::default() })
    }

    /// Why nothing could be sent there.
    pub fn check_webhook(&self, url: &str) -> std::result::Result<String, String> {
        self.sender.checked(url).map(String::from)
    }

    /// Before the process ends, so that a job which has just finished is not left waiting.
    pub async fn flush(&self, store: &Store) {
        let both = async { tokio::join!(self.to_folders(store), self.to_webhooks(store)) };
        let _ = tokio::time::timeout(Duration::from_secs(5), both).await;
    }

    pub(crate) async fn to_folders(&self, store: &Store) -> Result<()> {
        let _busy = self.busy[0].lock().await;
        self.work_off(store, "folder").await
    }

    pub(crate) async fn to_webhooks(&self, store: &Store) -> Result<()> {
        let _busy = self.busy[1].lock().await;
        self.work_off(store, "webhook").await
    }

    async fn work_off(&self, store: &Store, target: &str) -> Result<()> {
        loop {
            let claimed = sqlx::query(
                "UPDATE deliveries d SET attempts = attempts + 1, next_ms = clock_ms() + $3, lease_ms = clock_ms() + $3 FROM workspaces w
                 WHERE w.name = d.workspace AND target = $1 AND id IN (
                     SELECT id FROM deliveries due WHERE status = 'pending' AND target = $1 AND next_ms <= clock_ms()
                         AND NOT EXISTS (SELECT FROM deliveries WHERE job_id = due.job_id AND target = $1 AND lease_ms > clock_ms())
                     ORDER BY next_ms LIMIT $2 FOR UPDATE SKIP LOCKED)
                 RETURNING id, target, job_id, run, event, d.version, edited, attempts, created_ms, deliver_to_folder, webhook_url, webhook_secret,
                           ARRAY(SELECT detail FROM deliveries WHERE job_id = d.job_id AND target = 'folder' AND status = 'delivered') AS files",
            );
            let claimed =
                claimed.bind(target).bind(AT_ONCE).bind(LEASE_MS).fetch_all(store.pool()).await?;
            let made =
                futures::future::join_all(claimed.iter().map(|row| self.deliver(store, row)));
            made.await.into_iter().collect::<Result<()>>()?;
            if claimed.len() < AT_ONCE as usize {
                return Ok(());
            }
        }
    }

    async fn deliver(&self, store: &Store, row: &PgRow) -> Result<()> {
        let (id, target): (&str, &str) = (row.try_get("id")?, row.try_get("target")?);
        let url: &str = row.try_get("webhook_url")?;
        let is_on = match target {
            "folder" => {
                row.try_get("deliver_to_folder")? || row.try_get::<&str, _>("event")? == REJECTED
            }
            _ => !url.is_empty(),
        };
        let outcome = match Parcel::read(store, row, &self.public_url).await?.filter(|_| is_on) {
            Some(parcel) if target == "folder" => {
                folder::write(&self.folder, parcel, row.try_get("files")?).await
            }
            Some(parcel) => {
                self.sender.send(url, row.try_get("webhook_secret")?, id, &parcel).await
            }
            // The job has been retried, or the workspace no longer delivers there.
            None => {
                let void = sqlx::query("DELETE FROM deliveries WHERE id = $1 AND target = $2");
                void.bind(id).bind(target).execute(store.pool()).await?;
                return Ok(());
            }
        };
        inkloop_telemetry::metrics::delivery(target, outcome.is_ok());
        let attempts: i32 = row.try_get("attempts")?;
        let (status, detail, wait) = match outcome {
            Ok(detail) => ("delivered", detail, Duration::ZERO),
            Err(Undelivered { why, wait }) => {
                tracing::warn!(id, target, attempts, why, "a delivery has failed");
                match wait.zip(pause(attempts)) {
                    Some((asked, usual)) => ("pending", why, asked.max(usual)),
                    None => ("failed", why, Duration::ZERO),
                }
            }
        };
        // One that was superseded during this attempt is not tried again.
        let note = sqlx::query(
            "UPDATE deliveries SET status = CASE WHEN status = 'pending' OR $3 = 'delivered' THEN $3 ELSE status END,
                                   detail = CASE WHEN status = 'pending' OR $3 = 'delivered' THEN $4 ELSE detail END,
                                   next_ms = clock_ms() + $5, lease_ms = 0
             WHERE id = $1 AND target = $2",
        );
        note.bind(id)
            .bind(target)
            .bind(status)
            .bind(text::one_line(&detail, 400))
            .bind(wait.as_millis() as i64)
            .execute(store.pool())
            .await?;
        Ok(())
    }
}

fn pause(attempts: i32) -> Option<Duration> {
    let seconds = *PAUSES.get(usize::try_from(attempts - 1).ok()?)?;
    Some(Duration::from_secs(seconds).mul_f64(0.9 + fastrand::f64() / 5.0))
}
