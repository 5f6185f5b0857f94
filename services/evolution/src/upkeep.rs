//! What the service does unasked. All of it is read from Postgres, so any replica can go on with it.

use std::{collections::HashMap, time::Duration};

use inkloop_core::Service;
use sqlx::Row;

use crate::{Evolution, Result};

const INTERVAL: Duration = Duration::from_secs(1);
/// A trial starts by itself once no job has ended for this long, or once it has waited the longer time.
const QUIET_SECONDS: f64 = 10.0;
const PATIENCE: Duration = Duration::from_secs(600);

/// A workspace's newest evidence when it was last watched, and when a trial was last considered.
struct Seen {
    watched: String,
    considered: String,
    considered_at: tokio::time::Instant,
}

impl Evolution {
    pub(crate) async fn keep_up(self) {
        let mut seen = HashMap::new();
        loop {
            if let Err(error) = self.visit_workspaces(&mut seen).await {
                tracing::debug!(%error, "evolution's upkeep is put off");
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn visit_workspaces(&self, seen: &mut HashMap<String, Seen>) -> Result<()> {
        let query = sqlx::query(
            "SELECT name, learning AND auto_trials AS auto, date_part('epoch', now() - newest) AS quiet,
                    concat(newest, current_date, trial_tokens, (SELECT max(version) FROM playbooks WHERE workspace = name),
                           (SELECT count(*) FROM trials WHERE workspace = name AND status <> 'running')) AS evidence,
                    EXISTS (SELECT FROM feedback WHERE workspace = name AND lessons IS NULL) AS unlearned,
                    EXISTS (SELECT FROM playbooks WHERE workspace = name AND origin = 'rollback' AND lessons <> '{}') AS unretired,
                    EXISTS (SELECT FROM trials WHERE workspace = name AND status = 'running')
                        OR EXISTS (SELECT FROM jobs WHERE workspace = name AND trial) AS on_trial
             FROM workspaces, LATERAL (SELECT greatest((SELECT max(ended_at) FROM outcomes WHERE workspace = name),
                                                       (SELECT max(created_at) FROM feedback WHERE workspace = name)) AS newest) AS latest",
        );
        for row in query.fetch_all(self.store().pool()).await? {
            let workspace: &str = row.try_get("name")?;
            let unseen = || Seen {
                watched: String::new(),
                considered: String::new(),
                considered_at: tokio::time::Instant::now(),
            };
            if let Err(error) = self
                .visit(workspace, &row, seen.entry(workspace.to_owned()).or_insert_with(unseen))
                .await
            {
                tracing::debug!(workspace, %error, "evolution's upkeep is put off");
            }
        }
        Ok(())
    }

    async fn visit(
        &self,
        workspace: &str,
        row: &sqlx::postgres::PgRow,
        seen: &mut Seen,
    ) -> Result<()> {
        let evidence: String = row.try_get("evidence")?;
        if seen.watched != evidence {
            self.watch(workspace).await?;
            seen.watched.clone_from(&evidence);
        }
        if row.try_get("unretired")? {
            self.retire_lessons(workspace).await?;
        }
        if row.try_get("unlearned")? && self.bus().is_up(Service::Memory).await {
            self.learn(workspace).await?;
        }
        let quiet: Option<f64> = row.try_get("quiet")?;
        let is_due = quiet
            .is_some_and(|quiet| quiet > QUIET_SECONDS || seen.considered_at.elapsed() > PATIENCE);
        if row.try_get("on_trial")? {
            self.advance_trial(workspace).await?;
        } else if is_due
            && seen.considered != evidence
            && row.try_get("auto")?
            && self.why_not_unasked().is_none()
        {
            self.start_next_trial(workspace, false).await?;
            (seen.considered, seen.considered_at) = (evidence, tokio::time::Instant::now());
        }
        Ok(())
    }

    pub(crate) fn why_not_unasked(&self) -> Option<&'static str> {
        match (self.runtime.writes_on_cpu(), self.options.starts_trials) {
            (true, _) => Some("a trial takes hours on the built-in model"),
            (_, false) => Some("no stack stays up (`inkloop up`)"),
            _ => None,
        }
    }
}
