//! Workspaces and their playbook versions.

use std::sync::{Arc, PoisonError};

use inkloop_core::{
    playbook::{Document, Playbook},
    rubric::{self, RubricError},
};
use inkloop_proto::{Rubric, UpdateWorkspaceRequest, Workspace};
use prost::Message;

use crate::{Result, Store, StoreError};

type WorkspaceRow = (String, Option<i64>, Option<f64>, Option<Vec<u8>>);

fn workspace((name, daily_tokens, daily_cost, stored): WorkspaceRow) -> Result<Workspace> {
    let rubric = stored.map_or_else(|| Ok(rubric::standard()), |bytes| Rubric::decode(&*bytes))?;
    Ok(Workspace {
        name,
        daily_tokens: daily_tokens.map(|tokens| tokens as u64),
        daily_cost,
        rubric: Some(rubric),
    })
}

fn shipped_playbook() -> Result<String> {
    serde_json::to_string(Document::shipped())
        .map_err(|error| StoreError::Damaged(error.to_string()))
}

impl Store {
    /// False if it was there already.
    pub async fn create_workspace(&self, name: &str) -> Result<bool> {
        let created = sqlx::query(
            "WITH created AS (INSERT INTO workspaces (name) VALUES ($1) ON CONFLICT DO NOTHING RETURNING name)
             INSERT INTO playbooks (workspace, version, origin, document) SELECT name, 1, 'shipped', $2::jsonb FROM created",
        );
        Ok(created.bind(name).bind(shipped_playbook()?).execute(&self.pool).await?.rows_affected()
            == 1)
    }

    /// After an upgrade, a workspace that runs the shipped playbook gets the new one as its next
    /// version. Jobs under way keep theirs.
    pub async fn adopt_shipped_playbook(&self) -> Result<()> {
        sqlx::query(
            "INSERT INTO playbooks (workspace, version, origin, document)
             SELECT workspace, version + 1, 'shipped', $1::jsonb
             FROM (SELECT DISTINCT ON (workspace) * FROM playbooks ORDER BY workspace, version DESC) AS current
             WHERE origin = 'shipped' AND document <> $1::jsonb ON CONFLICT DO NOTHING",
        )
        .bind(shipped_playbook()?)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn workspace(&self, name: &str) -> Result<Option<Workspace>> {
        let query = sqlx::query_as(
            "SELECT name, daily_tokens, daily_cost, rubric FROM workspaces WHERE name = $1",
        );
        query.bind(name).fetch_optional(&self.pool).await?.map(workspace).transpose()
    }

    pub async fn workspaces(&self) -> Result<Vec<Workspace>> {
        let query = sqlx::query_as(
            "SELECT name, daily_tokens, daily_cost, rubric FROM workspaces ORDER BY name",
        );
        query.fetch_all(&self.pool).await?.into_iter().map(workspace).collect()
    }

    /// Changes nothing if the rubric would be wrong.
    pub async fn update_workspace(
        &self,
        name: &str,
        change: &UpdateWorkspaceRequest,
    ) -> Result<std::result::Result<Workspace, RubricError>> {
        let mut transaction = self.pool.begin().await?;
        let row = sqlx::query_as(
            "UPDATE workspaces SET daily_tokens = nullif(coalesce($2, daily_tokens), 0),
                                   daily_cost = nullif(coalesce($3, daily_cost), 0)
             WHERE name = $1 RETURNING name, daily_tokens, daily_cost, rubric",
        )
        .bind(name)
        .bind(change.daily_tokens.map(|tokens| i64::try_from(tokens).unwrap_or(i64::MAX)))
        .bind(change.daily_cost)
        .fetch_one(&mut *transaction)
        .await?;
        let workspace = workspace(row)?;
        let rubric = match rubric::change(workspace.rubric().clone(), change) {
            Ok(rubric) => rubric,
            Err(wrong) => return Ok(Err(wrong)),
        };
        let update = sqlx::query("UPDATE workspaces SET rubric = $2 WHERE name = $1");
        update.bind(name).bind(rubric.encode_to_vec()).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Ok(Workspace { rubric: Some(rubric), ..workspace }))
    }

    pub async fn current_playbook_version(&self, workspace: &str) -> Result<u32> {
        let query = sqlx::query_scalar("SELECT max(version) FROM playbooks WHERE workspace = $1");
        let version: i32 = query.bind(workspace).fetch_one(&self.pool).await?;
        Ok(version as u32)
    }

    pub async fn playbook(&self, workspace: &str, version: u32) -> Result<Arc<Playbook>> {
        let key = (workspace.to_owned(), version);
        let loaded = || self.playbooks.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(playbook) = loaded().get(&key) {
            return Ok(playbook.clone());
        }
        let text: Option<String> = sqlx::query_scalar(
            "SELECT document::text FROM playbooks WHERE workspace = $1 AND version = $2",
        )
        .bind(workspace)
        .bind(version as i32)
        .fetch_optional(&self.pool)
        .await?;
        let document = serde_json::from_str(&text.unwrap_or_default())
            .map_err(|error| StoreError::Damaged(format!("playbook version {version}: {error}")))?;
        let playbook = Arc::new(Playbook::load(document)?);
        loaded().insert(key, playbook.clone());
        Ok(playbook)
    }
}
