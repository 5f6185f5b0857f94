//! What the service does unasked. All of it is read from Postgres, so any replica can go on with it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use inkloop_proto::names::Service;
use sqlx::{Row, postgres::PgRow};
use tokio::{sync::Mutex, task::JoinSet, time::Instant};

use crate::{Evolution, Result};

const INTERVAL: Duration = Duration::from_secs(1);
/// A trial starts by itself once no job has ended for this long, or once it has waited the longer time.
const QUIET_SECONDS: f64 = 10.0;
const PATIENCE: Duration = Duration::from_secs(600);
/// After a model has failed to read rules or feedback.
const READING_PAUSE: Duration = Duration::from_secs(60);

/// A workspace's newest evidence when each chore was last done.
struct Seen {
    watched: String,
    sampled: String,
    considered: String,
    considered_at: Instant,
    /// The playbook version whose rules have been read.
    read: Option<i32>,
    reads_at: Instant,
}

impl Default for Seen {
    fn default() -> Self {
        let (watched, sampled, considered, read) = Default::default();
        Self {
            watched,
            sampled,
            considered,
            read,
            considered_at: Instant::now(),
            reads_at: Instant::now(),
        }
    }
}

impl Evolution {
    /// Each workspace by itself, since a visit may wait for a model.
    pub(crate) async fn keep_up(self) {
        let (mut all, mut visits) = (HashMap::<String, Arc<Mutex<Seen>>>::new(), JoinSet::new());
        loop {
            for row in self.survey().await.unwrap_or_default() {
                let (own, workspace) =
                    (self.clone(), row.try_get::<String, _>("name").unwrap_or_default());
                let Ok(mut seen) =
                    all.entry(workspace.clone()).or_default().clone().try_lock_owned()
                else {
                    continue;
                };
                visits.spawn(async move {
                    if let Err(error) = own.visit(&workspace, &row, &mut seen).await {
                        tracing::debug!(workspace, %error, "evolution's upkeep is put off");
                    }
                });
            }
            while visits.try_join_next().is_some() {}
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn survey(&self) -> Result<Vec<PgRow>> {
        let query = sqlx::query(
            "SELECT name, learning AND auto_trials AS auto, date_part('epoch', now() - newest) AS quiet, playbook,
                    concat(newest, current_date, trial_tokens, playbook,
                           (SELECT count(*) FROM trials WHERE workspace = name AND status <> 'running')) AS evidence,
                    EXISTS (SELECT FROM feedback WHERE workspace = name AND lessons IS NULL) AS unlearned,
                    EXISTS (SELECT FROM feedback WHERE workspace = name AND is_unread AND read_again_at <= now()) AS unread,
                    EXISTS (SELECT FROM playbooks WHERE workspace = name AND origin = 'rollback' AND lessons <> '{}') AS unretired,
                    EXISTS (SELECT FROM playbooks p, unnest(lessons) AS behind WHERE p.workspace = name AND origin = 'trial' AND p.status <> 'rolled_back'
                                AND NOT EXISTS (SELECT FROM standing_lessons WHERE id = behind)) AS has_withdrawn,
                    EXISTS (SELECT FROM playbooks WHERE workspace = name AND status = 'watched') AS is_watched,
                    EXISTS (SELECT FROM trials t JOIN pairs ON trial = t.id WHERE t.workspace = name AND status = 'watching' AND merits IS NULL) AS has_shadows,
                    EXISTS (SELECT FROM ballots WHERE workspace = name AND pair IS NOT NULL AND heeded < changes) AS has_votes,
                    EXISTS (SELECT FROM trials WHERE workspace = name AND status = 'running')
                        OR EXISTS (SELECT FROM jobs WHERE workspace = name AND trial AND NOT comparison) AS on_trial
             FROM workspaces, LATERAL (SELECT greatest((SELECT max(ended_at) FROM outcomes WHERE workspace = name),
                                                       (SELECT max(created_at) FROM feedback WHERE workspace = name)) AS newest,
                                              (SELECT max(version) FROM playbooks WHERE workspace = name) AS playbook) AS latest",
        );
        Ok(query.fetch_all(self.store().pool()).await?)
    }

    async fn visit(&self, workspace: &str, row: &PgRow, seen: &mut Seen) -> Result<()> {
        let evidence: String = row.try_get("evidence")?;
        if seen.watched != evidence {
            self.monitor(workspace).await?;
            seen.watched.clone_from(&evidence);
        }
        if row.try_get("unretired")? {
            self.retire_lessons(workspace).await?;
        }
        if row.try_get("has_withdrawn")? {
            self.drop_withdrawn(workspace).await?;
        }
        if row.try_get("has_votes")? && self.bus().is_up(Service::Memory).await {
            self.heed_votes(workspace).await?;
            // They may have reopened a trial or a watch.
            (seen.considered, seen.sampled) = Default::default();
        }
        let may_read = Instant::now() >= seen.reads_at;
        if (row.try_get("unlearned")? || (may_read && row.try_get("unread")?))
            && self.bus().is_up(Service::Memory).await
            && !self.learn(workspace, may_read).await?
        {
            seen.reads_at = Instant::now() + READING_PAUSE;
        }
        let version = row.try_get("playbook")?;
        if may_read && seen.read != version {
            match self
                .read_rules(workspace, self.version(workspace, 0).await?.1.document(), &[])
                .await
            {
                Ok(()) => seen.read = version,
                Err(_) => seen.reads_at = Instant::now() + READING_PAUSE,
            }
        }

        let quiet: Option<f64> = row.try_get("quiet")?;
        let is_due = self.why_not_unasked().is_none()
            && quiet.is_some_and(|quiet| {
                quiet > QUIET_SECONDS || seen.considered_at.elapsed() > PATIENCE
            });
        let may_sample = is_due && seen.sampled != evidence && row.try_get("is_watched")?;
        if may_sample || row.try_get("has_shadows")? {
            let is_busy = self.advance_monitor(workspace, may_sample).await?;
            if may_sample && !is_busy {
                seen.sampled.clone_from(&evidence);
            }
        }
        if row.try_get("on_trial")? {
            self.advance_trial(workspace).await?;
        } else if is_due && seen.considered != evidence && row.try_get("auto")? {
            self.start_next_trial(workspace, false).await?;
            (seen.considered, seen.considered_at) = (evidence, Instant::now());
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
