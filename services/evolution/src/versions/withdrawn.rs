//! A line that a trial copied from a lesson goes when that lesson is erased or contradicted.

use inkloop_store::playbooks::{self, Provenance};

use crate::{Evolution, Result};

impl Evolution {
    pub(crate) async fn drop_withdrawn(&self, workspace: &str) -> Result<()> {
        let (mut transaction, current) = self.store().lock_playbook(workspace).await?;
        let versions = playbooks::strike_withdrawn_lessons(&mut transaction, workspace).await?;
        let mut document = current.document.clone();
        for version in versions {
            let before = self.store().playbook(workspace, version - 1).await?;
            let after = self.store().playbook(workspace, version).await?;
            let (old, mut added) =
                (before.document().standing_lines(), after.document().standing_lines());
            added.retain(|line| !old.contains(line));
            let gone = sqlx::query_scalar(
                "SELECT unnest($2::text[]) EXCEPT SELECT lesson FROM standing_lessons WHERE workspace = $1",
            );
            let gone: Vec<String> =
                gone.bind(workspace).bind(added).fetch_all(&mut *transaction).await?;
            document.rules.retain(|rule| rule.pinned || !gone.contains(&rule.text));
            let gone = Vec::from_iter(gone.iter().map(String::as_str));
            current.document.skills.keys().for_each(|name| document.strike_from_skill(name, &gone));
        }
        if document != current.document {
            let reason = "the lessons behind it have been withdrawn".into();
            let provenance =
                Provenance { origin: playbooks::ROLLBACK, reason, ..Provenance::default() };
            playbooks::append(&mut transaction, workspace, &current, &document, &provenance)
                .await?;
        }
        Ok(transaction.commit().await?)
    }
}
