//! A rollback is a version like any other. It also retires the lessons behind what it undoes.

use inkloop_flow::playbook::{Document, Playbook};
use inkloop_proto::{self as proto, PlaybookChange};
use inkloop_store::{
    Connection,
    playbooks::{self, Current, Provenance},
};
use inkloop_text as text;

use crate::{
    Evolution, Result,
    error::{EvolutionError, invalid},
};

impl Evolution {
    pub(crate) async fn roll_back(
        &self,
        request: proto::RollBackRequest,
    ) -> Result<PlaybookChange> {
        let (workspace, to) = (&request.workspace, request.to);
        let (_, target) = self.version(workspace, to).await?;
        let (mut transaction, current) = self.store().lock_playbook(workspace).await?;
        if ![0, current.version].contains(&request.version) {
            return Err(EvolutionError::Stale(format!(
                "the playbook has changed since version {}, so nothing was rolled back; see version {} in `inkloop playbook log`",
                request.version, current.version
            )));
        }
        let standing = sqlx::query_scalar(
            "SELECT version FROM playbooks WHERE workspace = $1 AND version > $2 AND origin <> 'rollback' AND status <> 'rolled_back' ORDER BY version DESC",
        );
        let mut undone: Vec<i32> =
            standing.bind(workspace).bind(to.max(1) as i32).fetch_all(&mut *transaction).await?;
        let mut document = target.document().clone();
        if to == 0 {
            document = current.document.clone();
            for version in std::mem::take(&mut undone) {
                if document == current.document {
                    (document, undone) = (
                        self.without(workspace, &current.document, version as u32).await?,
                        vec![version],
                    );
                }
            }
        }
        if document == current.document {
            return Err(invalid(
                "that would change nothing; `inkloop playbook log` shows the versions to go back to",
            ));
        }
        let what = if to == 0 {
            format!("undoes version {}", undone[0])
        } else {
            format!("returns to version {to}")
        };
        let why = Some(text::one_line(&request.reason, 500))
            .filter(|it| !it.is_empty())
            .unwrap_or("its owner asked".into());
        let version = write(
            &mut transaction,
            workspace,
            &current,
            &document,
            &undone,
            format!("{what}: {why}"),
        )
        .await?;
        transaction.commit().await?;
        // If memory is down, upkeep does it later.
        let _ = self.retire_lessons(workspace).await;
        self.changed_to(workspace, version).await
    }

    pub(crate) async fn undo_watched(
        &self,
        workspace: &str,
        version: u32,
        why: String,
    ) -> Result<()> {
        let (mut transaction, current) = self.store().lock_playbook(workspace).await?;
        // Of two replicas that saw the fall, one finds it still watched.
        let is_claimed = playbooks::keep(&mut *transaction, workspace, version).await?;
        let document = self
            .without(workspace, &current.document, version)
            .await?
            .with_pins_of(&current.document);
        if is_claimed && !current.document.differences(&document).is_empty() {
            tracing::warn!(workspace, version, why, "a change to the playbook is rolled back");
            write(
                &mut transaction,
                workspace,
                &current,
                &document,
                &[version as i32],
                format!("undoes version {version}: {why}"),
            )
            .await?;
        }
        transaction.commit().await?;
        self.retire_lessons(workspace).await
    }

    /// The current playbook without one version's change, and with every later one.
    pub(crate) async fn without(
        &self,
        workspace: &str,
        current: &Document,
        version: u32,
    ) -> Result<Document> {
        let (after, before) = (
            self.store().playbook(workspace, version).await?,
            self.store().playbook(workspace, version - 1).await?,
        );
        let document = current.merging(after.document(), before.document());
        Ok(if Playbook::load(document.clone()).is_ok() {
            document
        } else {
            before.document().clone()
        })
    }

    pub(crate) async fn retire_lessons(&self, workspace: &str) -> Result<()> {
        let due = sqlx::query_as(
            "SELECT version, lessons FROM playbooks WHERE workspace = $1 AND origin = 'rollback' AND lessons <> '{}'",
        );
        let due: Vec<(i32, Vec<i64>)> = due.bind(workspace).fetch_all(self.store().pool()).await?;
        for (version, ids) in due {
            let reason = format!("playbook version {version} rolled back what it led to");
            self.bus()
                .ask(&proto::RetireLessons { workspace: workspace.to_owned(), ids, reason })
                .await?;
            self.store().clear_lessons_of(workspace, version).await?;
        }
        Ok(())
    }
}

async fn write(
    connection: &mut Connection,
    workspace: &str,
    current: &Current,
    document: &Document,
    undone: &[i32],
    reason: String,
) -> Result<u32> {
    let lessons = playbooks::mark_rolled_back(connection, workspace, undone).await?;
    let provenance = Provenance {
        origin: playbooks::ROLLBACK,
        reason,
        lessons: lessons.concat(),
        ..Provenance::default()
    };
    Ok(playbooks::append(connection, workspace, current, document, &provenance).await?)
}
