//! After a change, live briefs are written without it too, and the two texts compared. Both come
//! from the same model under the same rubric, so a change of those is never taken for a bad playbook.

use inkloop_flow::playbook::Document;
use inkloop_proto::{Tally, Workspace, names::Intent};

use super::{
    PAIRS_AT_ONCE,
    rows::{self, INCONCLUSIVE, PROMOTED, REJECTED, Trial, WATCHING, Which},
};
use crate::{
    Duty, Evolution, Result,
    history::{History, Outcome},
    propose::Proposal,
    statistics::{self, Pair},
};

/// Of one version's watches, newest first. The candidate is the playbook without the change, so its
/// losses are the change's wins.
fn tally_for_change(watches: &[Trial]) -> Tally {
    let pairs: Vec<_> = watches.iter().flat_map(Trial::pairs).collect();
    Tally::of(pairs.iter().map(|pair| -pair.outcome))
}

impl Evolution {
    /// Measures the pairs that have ended, and may start more. True while any are under way.
    pub(crate) async fn advance_monitor(&self, name: &str, may_start: bool) -> Result<bool> {
        let _turn = self.turn(Duty::Trials, name).await?;
        let (pool, workspace) = (self.store().pool(), self.workspace(name).await?);
        for monitor in rows::select(pool, name, Which::In(WATCHING)).await? {
            let Some(ended) = self.runs_under_way(&monitor, &workspace).await? else {
                return Ok(true);
            };
            let history = self.history(name).await?;
            for (run, jobs) in ended {
                self.measure(run, &jobs, &history).await?;
            }
            self.conclude(&monitor).await?;
        }
        self.erase_spent_jobs(name).await?;
        if may_start { self.start_pairs(&workspace).await } else { Ok(false) }
    }

    /// For the version, once it has a pair.
    pub(crate) async fn tally_of(&self, workspace: &str, version: u32) -> Result<Option<Tally>> {
        let watches =
            rows::select(self.store().pool(), workspace, Which::Watching(version)).await?;
        Ok(Some(tally_for_change(&watches)).filter(|tally| *tally != Tally::default()))
    }

    /// The verdict of one version's watches. Their pairs count in order, whatever later versions were
    /// in force. A judge that may not promote a change may not undo one either.
    pub(super) async fn harm(&self, workspace: &str, watches: &[Trial]) -> Result<Option<bool>> {
        let is_trusted = self.store().judge_record(workspace).await?.is_none_or(|it| it.trusted);
        let runs = || watches.iter().rev().flat_map(|watch| &watch.runs);
        let heeded = |pair: Pair| if is_trusted { pair } else { pair.unjudged() };
        let pairs: Vec<_> = runs().filter_map(|run| run.pair).map(heeded).collect();
        let judged: Vec<_> = runs().filter_map(|run| run.judged).collect();
        let votes: Vec<_> = runs().filter_map(|run| run.vote).collect();
        Ok(statistics::votes::watch(&pairs, &judged, &votes))
    }

    pub(super) async fn conclude(&self, monitor: &Trial) -> Result<()> {
        let (name, version) = (&monitor.workspace, monitor.watches.unwrap_or_default());
        let watches = rows::select(self.store().pool(), name, Which::Watching(version)).await?;
        let status = match self.harm(name, &watches).await? {
            Some(true) => {
                let tally = tally_for_change(&watches);
                self.undo_watched(
                    name,
                    version,
                    format!("against the same briefs written without it, it {tally}"),
                )
                .await?;
                PROMOTED
            }
            Some(false) => REJECTED,
            // It goes on under the new version, in a row of its own.
            None if self.store().current_playbook_version(name).await? != monitor.base => {
                INCONCLUSIVE
            }
            None => return Ok(()),
        };
        rows::set_status(self.store().pool(), monitor, status, "").await.map(drop)
    }

    /// For the newest change that is still in doubt.
    async fn start_pairs(&self, workspace: &Workspace) -> Result<bool> {
        let (name, pool) = (&workspace.name, self.store().pool());
        let doubted = sqlx::query_scalar(
            "SELECT version FROM playbooks p WHERE workspace = $1 AND status = 'watched'
                 AND NOT EXISTS (SELECT FROM trials WHERE workspace = $1 AND watches = p.version AND status = 'rejected') ORDER BY version DESC",
        );
        let (base, playbook) = self.version(name, 0).await?;
        let (current, doubted): (_, Vec<i32>) =
            (playbook.document(), doubted.bind(name).fetch_all(pool).await?);
        if doubted.is_empty() {
            return Ok(false);
        }
        let history = self.history(name).await?;
        for version in doubted.into_iter().map(i32::cast_unsigned) {
            let without = self.without(name, current, version).await?.with_pins_of(current);
            if current.differences(&without).is_empty() {
                continue;
            }
            let briefs = self.sample(workspace, base, [current, &without], &history).await?;
            if briefs.is_empty() {
                continue;
            }
            // An older change waits only for as long as a newer one has briefs.
            for other in rows::select(pool, name, Which::In(WATCHING)).await? {
                if other.watches != Some(version) {
                    rows::set_status(pool, &other, INCONCLUSIVE, "").await?;
                }
            }
            if rows::select(pool, name, Which::In(WATCHING)).await?.is_empty() {
                let proposal = Proposal::new(without, String::new());
                rows::insert(pool, name, (base, current), &proposal, false, Some(version)).await?;
            }
            for monitor in rows::select(pool, name, Which::In(WATCHING)).await? {
                for brief in &briefs {
                    rows::add_pair(pool, &monitor, brief).await?;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Of the last day's jobs that the change touched, those that the budgets allow. A part of a series or
    /// of a schedule saw earlier parts, and cannot be written again alike.
    async fn sample<'a>(
        &self,
        workspace: &Workspace,
        base: u32,
        [current, without]: [&Document; 2],
        history: &'a History,
    ) -> Result<Vec<&'a Outcome>> {
        let fresh = sqlx::query_scalar(
            "SELECT job_id FROM outcomes o JOIN jobs j ON j.id = job_id
             WHERE o.workspace = $1 AND version = $2 AND ended_at > now() - interval '1 day' AND series IS NULL
                 AND NOT EXISTS (SELECT FROM pairs p JOIN trials t ON t.id = p.trial
                                 WHERE t.workspace = $1 AND watches IS NOT NULL AND base = $2 AND p.brief_hash = o.brief_hash)",
        );
        let fresh: Vec<String> =
            fresh.bind(&workspace.name).bind(base as i32).fetch_all(self.store().pool()).await?;
        let suits = |it: &&Outcome| {
            fresh.contains(&it.job)
                && it.intent.parse().is_ok_and(Intent::is_published)
                && it.is_touched(current, without)
        };
        let suited = Vec::from_iter(history.outcomes.iter().filter(suits));
        let mut briefs = Vec::<&Outcome>::new();
        for outcome in suited {
            // What an editor steered says little of the playbook.
            let job = self.store().job(&outcome.job).await?;
            briefs.extend(job.filter(|it| it.head.state().steering.is_none()).map(|_| outcome));
            if briefs.len() == PAIRS_AT_ONCE {
                break;
            }
        }
        let today = self.spending_today(&workspace.name).await?;
        while let Some(most) = briefs.iter().map(|brief| brief.usage.tokens()).max() {
            let tokens = briefs.len() as u64 * most;
            if today.allows(tokens)
                && today.trials + 2 * tokens <= workspace.trial_tokens
                && self.leaves_half(workspace, &briefs).await?
            {
                break;
            }
            briefs.pop();
        }
        Ok(briefs)
    }
}
