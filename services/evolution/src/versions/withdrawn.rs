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
                "SELECT unnest($2::text[]) EXCEPT SELECT lesson FROM experiences WHERE workspace = $1 AND status <> 'superseded'",
            );
            let gone: Vec<String> =
                gone.bind(workspace).bind(added).fetch_all(&mut *transaction).await?;
            document.rules.retain(|rule| rule.pinned || !gone.contains(&rule.text));
            document.skills.retain(|_, skill| {
                let is_gone = |line: &&str| {
                    line.strip_prefix("- ").is_some_and(|it| gone.iter().any(|gone| gone == it))
                };
                if skill.pinned || !skill.is_learned() || !skill.body.lines().any(|it| is_gone(&it))
                {
                    return true;
                }
                skill.body =
                    Vec::from_iter(skill.body.lines().filter(|it| !is_gone(it))).join("\n");
                !skill.lessons().is_empty()
            });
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
