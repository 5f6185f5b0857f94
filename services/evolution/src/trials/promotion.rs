//! The end of a trial: a winner goes into force, or waits for a person.

use inkloop_proto::Workspace;
use inkloop_store::playbooks::{self, Provenance};

use super::rows::{self, INCONCLUSIVE, PROMOTED, Trial, WON};
use crate::{
    Evolution, Result,
    statistics::{self, Pair, Verdict},
};

impl Evolution {
    pub(super) async fn end(
        &self,
        trial: &Trial,
        workspace: &Workspace,
        status: &str,
        verdict: &str,
    ) -> Result<()> {
        let mut verdict = verdict.to_owned();
        if status == WON && workspace.auto_promotion {
            match self.doubt(trial).await? {
                None => return self.promote(trial, &verdict).await,
                Some(doubt) => verdict = format!("{verdict}; {doubt}"),
            }
        }
        rows::set_status(self.store().pool(), trial, status, &verdict).await.map(drop)
    }

    /// Why a winner must wait for a person: it owes its win to a judge that editors disagree with.
    async fn doubt(&self, trial: &Trial) -> Result<Option<String>> {
        let pairs = Vec::from_iter(trial.pairs().into_iter().map(Pair::unjudged));
        let without_judge = statistics::votes::decide(&pairs, &trial.votes(), trial.looked, false);
        let record = self.store().judge_record(&trial.workspace).await?;
        Ok(record
            .filter(|it| !it.trusted && without_judge != Verdict::Better)
            .map(|it| format!("a person must approve it, since {it}")))
    }

    /// The trial's ending and the new version are one transaction, so two workers promote once.
    pub(super) async fn promote(&self, trial: &Trial, verdict: &str) -> Result<()> {
        let workspace = &trial.workspace;
        let base = self.store().playbook(workspace, trial.base).await?;
        let candidate = self.store().playbook(workspace, trial.candidate()).await?;
        let (mut transaction, current) = self.store().lock_playbook(workspace).await?;
        let document = current.document.merging(base.document(), candidate.document());
        if document == current.document || document.check_as_new().is_err() {
            rows::set_status(
                &mut *transaction,
                trial,
                INCONCLUSIVE,
                "it won, but no longer fits the playbook",
            )
            .await?;
        } else if rows::set_status(&mut *transaction, trial, PROMOTED, verdict).await? {
            let provenance = Provenance {
                origin: playbooks::TRIAL,
                reason: trial.reason.clone(),
                evidence: [format!("trial {}: {verdict}", trial.id)]
                    .into_iter()
                    .chain(trial.evidence.clone())
                    .collect(),
                trial: Some(trial.id),
                lessons: trial.lessons.clone(),
            };
            let version =
                playbooks::append(&mut transaction, workspace, &current, &document, &provenance)
                    .await?;
            tracing::info!(
                workspace,
                version,
                verdict,
                "a change to the playbook has won its trial"
            );
        }
        Ok(transaction.commit().await?)
    }
}
