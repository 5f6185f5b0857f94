//! A workspace's playbook versions. One never changes once it is written.

use std::{
    sync::{Arc, MutexGuard, PoisonError},
    time::Duration,
};

use inkloop_flow::playbook::{Document, FORMAT, Playbook};
use inkloop_proto::JobState;

use crate::{Connection, Playbooks, Result, Store, StoreError, Transaction};

/// A trial's candidate is pinned by this number plus the trial's id.
pub const CANDIDATES: u32 = 1 << 30;

pub const SHIPPED: &str = "shipped";
pub const OWNER: &str = "owner";
pub const TRIAL: &str = "trial";
pub const ROLLBACK: &str = "rollback";

/// Why a version is made.
#[derive(Default)]
pub struct Provenance {
    pub origin: &'static str,
    pub reason: String,
    pub evidence: Vec<String>,
    pub trial: Option<i64>,
    pub lessons: Vec<i64>,
}

/// The current version, which stays so until the transaction that it was read in ends.
pub struct Current {
    pub version: u32,
    pub document: Document,
}

pub fn stored(document: &Document) -> String {
    serde_json::json!(document).to_string()
}

fn parsed(text: &str) -> Result<Document> {
    serde_json::from_str(text).map_err(|error| StoreError::Damaged(format!("a playbook: {error}")))
}

/// Writes the version after the current one, and gives its number.
pub async fn append(
    connection: &mut Connection,
    workspace: &str,
    current: &Current,
    document: &Document,
    provenance: &Provenance,
) -> Result<u32> {
    let Provenance { origin, reason, evidence, trial, lessons } = provenance;
    let differences = current.document.differences(document);
    let only_pins =
        differences.iter().all(|it| it.key.starts_with("pins") || it.key.starts_with("unpins"));
    let is_watched = [OWNER, TRIAL].contains(origin) && !only_pins;
    // What an owner took out is not proposed again; what an owner put in can still be outgrown.
    let mut undone = document.differences(&current.document);
    undone.retain(|it| *origin == ROLLBACK || (*origin == OWNER && it.adds()));
    sqlx::query(
        "INSERT INTO playbooks (workspace, version, origin, document, change, reason, evidence, trial, status, lessons, barred)
         VALUES ($1, $2, $3, $4::jsonb, $5, $6, $7, $8, $9, $10, $11)",
    )
    .bind(workspace)
    .bind(current.version as i32 + 1)
    .bind(origin)
    .bind(stored(document))
    .bind(current.document.change_to(document))
    .bind(reason)
    .bind(evidence)
    .bind(trial)
    .bind(if is_watched { "watched" } else { "kept" })
    .bind(lessons)
    .bind(undone.into_iter().map(|it| it.key).collect::<Vec<_>>())
    .execute(connection)
    .await?;
    Ok(current.version + 1)
}

/// Takes lessons that were erased or superseded from the promoted versions that they led to, and
/// gives those versions.
pub async fn strike_withdrawn_lessons(
    connection: &mut Connection,
    workspace: &str,
) -> Result<Vec<u32>> {
    let strike = sqlx::query_scalar(
        "WITH standing AS (SELECT version, ARRAY(SELECT id FROM standing_lessons WHERE id = ANY(lessons)) AS ids
                           FROM playbooks WHERE workspace = $1 AND origin = 'trial' AND status <> 'rolled_back')
         UPDATE playbooks p SET lessons = ids FROM standing s WHERE workspace = $1 AND p.version = s.version AND NOT lessons <@ ids RETURNING p.version",
    );
    let versions: Vec<i32> = strike.bind(workspace).fetch_all(connection).await?;
    Ok(versions.into_iter().map(i32::cast_unsigned).collect())
}

/// Ends a version's probation. False if it was over already.
pub async fn keep(
    executor: impl sqlx::PgExecutor<'_>,
    workspace: &str,
    version: u32,
) -> Result<bool> {
    let keep = sqlx::query(
        "UPDATE playbooks SET status = 'kept' WHERE workspace = $1 AND version = $2 AND status = 'watched'",
    );
    Ok(keep.bind(workspace).bind(version as i32).execute(executor).await?.rows_affected() == 1)
}

/// Gives the lessons behind each.
pub async fn mark_rolled_back(
    connection: &mut Connection,
    workspace: &str,
    versions: &[i32],
) -> Result<Vec<Vec<i64>>> {
    let mark = sqlx::query_scalar(
        "UPDATE playbooks SET status = 'rolled_back' WHERE workspace = $1 AND version = ANY($2) RETURNING lessons",
    );
    Ok(mark.bind(workspace).bind(versions).fetch_all(connection).await?)
}

impl Store {
    /// Once a rollback's lessons have been retired.
    pub async fn clear_lessons_of(&self, workspace: &str, version: i32) -> Result<()> {
        let done = sqlx::query(
            "UPDATE playbooks SET lessons = '{}' WHERE workspace = $1 AND version = $2",
        );
        Ok(done.bind(workspace).bind(version).execute(&self.pool).await.map(drop)?)
    }

    pub async fn lock_playbook(&self, workspace: &str) -> Result<(Transaction, Current)> {
        let mut transaction =
            self.lock("inkloop.playbook", workspace, Duration::from_secs(20)).await?;
        let latest = sqlx::query_as(
            "SELECT version, document::text FROM playbooks WHERE workspace = $1 ORDER BY version DESC LIMIT 1",
        );
        let (version, text): (i32, String) =
            latest.bind(workspace).fetch_one(&mut *transaction).await?;
        Ok((transaction, Current { version: version as u32, document: parsed(&text)? }))
    }

    /// After an upgrade, each workspace gets what changed in the shipped playbook as its next
    /// version, but for the parts that it has changed itself. Jobs under way keep theirs.
    pub async fn adopt_shipped_playbook(&self) -> Result<()> {
        let new = Document::shipped();
        let behind =
            sqlx::query_as("SELECT name, shipped::text FROM workspaces WHERE shipped <> $1::jsonb");
        let behind: Vec<(String, String)> = behind.bind(stored(new)).fetch_all(&self.pool).await?;
        for (workspace, old) in behind {
            let (mut transaction, current) = self.lock_playbook(&workspace).await?;
            let (document, reason) = current.document.upgraded(&parsed(&old)?);
            if document != current.document && Playbook::load(document.clone()).is_ok() {
                let provenance = Provenance { origin: SHIPPED, reason, ..Provenance::default() };
                append(&mut transaction, &workspace, &current, &document, &provenance).await?;
            }
            let mark = sqlx::query("UPDATE workspaces SET shipped = $2::jsonb WHERE name = $1");
            mark.bind(&workspace).bind(stored(new)).execute(&mut *transaction).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    pub async fn current_playbook_version(&self, workspace: &str) -> Result<u32> {
        let query = sqlx::query_scalar("SELECT max(version) FROM playbooks WHERE workspace = $1");
        let version: i32 = query.bind(workspace).fetch_one(&self.pool).await?;
        Ok(version as u32)
    }

    /// The job's version, as the job runs it.
    pub async fn playbook_of(&self, state: &JobState) -> Result<Arc<Playbook>> {
        let (workspace, version) = (&state.workspace, state.playbook_version);
        let key = (workspace.clone(), version, Some(state.small()));
        if let Some(playbook) = self.loaded().get(&key) {
            return Ok(playbook.clone());
        }
        let mut document = self.playbook(workspace, version).await?.document().clone();
        // A workspace's first version is what was shipped when it was made.
        let first = self.playbook(workspace, 1).await?;
        if first.document().format < FORMAT {
            document = document.without_outdated(first.document());
        }
        let playbook = Arc::new(match state.small() {
            true => Playbook::load_small(&document)?,
            false => Playbook::load(document)?,
        });
        self.loaded().insert(key, playbook.clone());
        Ok(playbook)
    }

    fn loaded(&self) -> MutexGuard<'_, Playbooks> {
        self.playbooks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As it is stored.
    pub async fn playbook(&self, workspace: &str, version: u32) -> Result<Arc<Playbook>> {
        let key = (workspace.to_owned(), version, None);
        if let Some(playbook) = self.loaded().get(&key) {
            return Ok(playbook.clone());
        }
        let query = sqlx::query_scalar(match version {
            CANDIDATES.. => "SELECT document::text FROM trials WHERE workspace = $1 AND id = $2",
            _ => "SELECT document::text FROM playbooks WHERE workspace = $1 AND version = $2",
        });
        let query = query.bind(workspace).bind(i64::from(version % CANDIDATES));
        let text: Option<String> = query.fetch_optional(&self.pool).await?;
        let playbook = Arc::new(Playbook::load(parsed(&text.unwrap_or_default())?)?);
        self.loaded().insert(key, playbook.clone());
        Ok(playbook)
    }
}
