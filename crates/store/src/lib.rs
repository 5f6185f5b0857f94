//! Postgres: the pool, migrations, jobs and blobs. Other SQL lives with its table's owner.

pub mod admission;
mod batch;
pub mod beats;
mod blobs;
mod calls;
mod checkpoints;
mod chosen_model;
pub mod coverage;
mod deletion;
mod error;
mod feedback;
mod fingerprints;
mod guidance;
mod habits;
mod history;
mod insights;
mod jobs;
mod keys;
mod listing;
mod looks;
pub mod notices;
pub mod outbox;
mod outcomes;
pub mod patterns;
pub mod playbooks;
mod pool;
mod preflight;
mod projection;
mod providers;
mod queue;
pub mod remote_posts;
pub mod rounds;
pub mod schedules;
pub mod targets;
pub mod topics;
mod voices;
pub mod votes;
mod workspaces;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use inkloop_flow::playbook::Playbook;
use sqlx::{
    ConnectOptions, Connection as _, Executor, SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
    postgres::PgConnectOptions,
};

use crate::batch::Batcher;

pub use admission::Accepted;
pub use blobs::{delete_blob, hash};
pub use calls::{Call, forget_replies_with};
pub use checkpoints::{check_known, fold, read_checkpoint};
pub use chosen_model::ChosenModel;
pub use deletion::delete_job;
pub use error::{Result, StoreError};
pub use feedback::{Given, Stale, Unread};
pub use guidance::{Guidance, Series, Vocabulary};
pub use history::StoredText;
pub use jobs::JobRecord;
pub use listing::{JobFilter, Standing};
pub use pool::{Connection, Pool, Transaction};
pub use preflight::Preflight;
pub use providers::Health;
pub use workspaces::Unchanged;

/// Applied in order. A released one is never edited: its checksum is in users' databases.
const MIGRATIONS: &[(&str, &str)] = &[
    ("initial", include_str!("../migrations/0001_initial.sql")),
    ("vectors", include_str!("../migrations/0002_vectors.sql")),
    ("memory", include_str!("../migrations/0003_memory.sql")),
    ("evolution", include_str!("../migrations/0004_evolution.sql")),
    ("calendar", include_str!("../migrations/0005_calendar.sql")),
    ("comparisons", include_str!("../migrations/0006_comparisons.sql")),
    ("versions", include_str!("../migrations/0007_versions.sql")),
    ("private_sources", include_str!("../migrations/0008_private_sources.sql")),
    ("calendar_files", include_str!("../migrations/0009_calendar_files.sql")),
    ("library_folders", include_str!("../migrations/0010_library_folders.sql")),
    ("readings", include_str!("../migrations/0011_readings.sql")),
    ("engine", include_str!("../migrations/0012_engine.sql")),
    ("looks", include_str!("../migrations/0013_looks.sql")),
    ("targets", include_str!("../migrations/0014_targets.sql")),
    ("topics", include_str!("../migrations/0015_topics.sql")),
    ("readers", include_str!("../migrations/0016_readers.sql")),
    ("chosen_model", include_str!("../migrations/0017_chosen_model.sql")),
    ("outlines", include_str!("../migrations/0018_outlines.sql")),
    ("history", include_str!("../migrations/0019_history.sql")),
    ("votes", include_str!("../migrations/0020_votes.sql")),
    ("guide_notes", include_str!("../migrations/0021_guide_notes.sql")),
];

/// By workspace and version: as stored, or as jobs run it, small or not.
type Playbooks = HashMap<(String, u32, Option<bool>), Arc<Playbook>>;

#[derive(Clone)]
pub struct Store {
    pool: Pool,
    /// A version never changes, so it is loaded once.
    playbooks: Arc<Mutex<Playbooks>>,
    blobs: Arc<blobs::Copies>,
    last_count: Arc<admission::LastCount>,
    batches: Arc<Batches>,
}

/// The queries that every step or model call makes.
#[derive(Default)]
struct Batches {
    open_runs: Batcher<jobs::OpenRun>,
    preflights: Batcher<preflight::Request>,
    lessons: Batcher<guidance::Lessons>,
    calls: Batcher<calls::Entry>,
    blobs: Batcher<blobs::Blob>,
    model_versions: Batcher<chosen_model::Version>,
}

impl Store {
    /// Connects and migrates. Safe when many processes start at once.
    pub async fn open(url: &str) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
        // Poolers refuse the first of these, and pass the second on by SET.
        let options = options.extra_float_digits(None).application_name("inkloop");
        let mut connection = pool::connect(&options).await?;
        let source =
            "SELECT FROM pg_settings WHERE name = 'application_name' AND source = 'client'";
        let is_pooled = pool::in_time(connection.fetch_optional(source)).await?.is_none();
        migrate(&mut connection).await?;
        pool::in_time(connection.close()).await?;
        Ok(Self {
            pool: Pool::new(options, is_pooled),
            playbooks: Arc::default(),
            blobs: Arc::default(),
            last_count: Arc::default(),
            batches: Arc::default(),
        })
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// A transaction that holds a workspace's lock of this name. A replica that freezes with the
    /// lock loses it after `patience`.
    pub async fn lock(
        &self,
        name: &str,
        workspace: &str,
        patience: Duration,
    ) -> Result<Transaction> {
        loop {
            let mut transaction = self.pool.begin().await?;
            let lock = sqlx::query(
                "SELECT set_config('idle_in_transaction_session_timeout', $3, true), pg_advisory_xact_lock(hashtext($1), hashtext($2))",
            );
            let lock = lock.bind(name).bind(workspace).bind(patience.as_millis().to_string());
            match lock.execute(&mut *transaction).await {
                // Postgres answers, so the holder is alive.
                Err(error) if error::has_code(&error, &[error::LOCK_TIMEOUT]) => {}
                locked => return Ok(locked.map(|_| transaction)?),
            }
        }
    }

    /// The clock that due times are held against.
    pub async fn clock_ms(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT clock_ms()").fetch_one(&self.pool).await?)
    }

    /// It is asked only if it has been silent of late.
    pub async fn answers(&self) -> bool {
        self.pool.silence() < Duration::from_secs(2) || self.clock_ms().await.is_ok()
    }
}

/// The messages in a `jsonb` column. NULL has none.
pub fn from_json<T: serde::de::DeserializeOwned + Default>(stored: Option<&str>) -> T {
    stored.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// In one transaction, whose lock holds behind a pooler too.
async fn migrate(connection: &mut sqlx::PgConnection) -> Result<()> {
    let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sql), version)| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    let migrations: Vec<_> = migrations.collect();
    if are_applied(connection, &migrations).await? {
        return Ok(());
    }
    let mut transaction = connection.begin().await?;
    // A pooled connection may hold the statements of an earlier process's migration.
    let lock = "DEALLOCATE ALL; SET LOCAL idle_in_transaction_session_timeout = '60s';
                SELECT pg_advisory_xact_lock(hashtext('inkloop.migrate'))";
    transaction.execute(lock).await?;
    // An older replica keeps running through a rolling upgrade.
    Migrator::with_migrations(migrations)
        .set_ignore_missing(true)
        .set_locking(false)
        .run_direct(None, &mut *transaction, false)
        .await?;
    Ok(transaction.commit().await?)
}

/// A migration can have no deadline, so a usual start goes without one, and without its lock.
async fn are_applied(connection: &mut sqlx::PgConnection, wanted: &[Migration]) -> Result<bool> {
    let applied = connection.fetch_all("SELECT checksum FROM _sqlx_migrations ORDER BY version");
    let applied: Vec<Vec<u8>> = match pool::in_time(applied).await {
        Err(sqlx::Error::Database(_)) => return Ok(false),
        rows => rows?.iter().map(|row| sqlx::Row::try_get(row, 0)).collect::<sqlx::Result<_>>()?,
    };
    Ok(applied
        .iter()
        .take(wanted.len())
        .map(Vec::as_slice)
        .eq(wanted.iter().map(|it| &*it.checksum)))
}
