//! Trials: a candidate runs beside the current version on past briefs, until the test decides.
//! Each move starts from what Postgres holds, so a crash loses nothing.

mod allowance;
mod commands;
mod promotion;
mod rows;
mod runs;
mod shadows;
mod votes;

use inkloop_engine::clock;
use inkloop_proto::Workspace;

use self::allowance::USED_UP;
use self::rows::{INCONCLUSIVE, REJECTED, RUNNING, Trial, WAITING, WON, Which};
use crate::{
    Duty, Evolution, Result, evidence,
    history::{History, Outcome},
    propose::more_briefs,
    statistics::{self, Estimate, FEWEST_PAIRS, Verdict},
};

const PAIRS_AT_ONCE: usize = 5;
/// With so many trials waiting for any next job, a model is not asked for another.
const MOST_WAITING: usize = 2;
/// Live jobs hold a trial back for this long at a time, so that it ends in a busy workspace too.
const YIELD_MS: i64 = 5 * 60_000;

/// What a trial with no job under way does next.
enum Move<'a> {
    Run(Vec<&'a Outcome>),
    Wait(String),
    /// It waits for a person to raise its limit, and holds up no other meanwhile.
    Halt(String),
    /// It waits for the day's allowance, and keeps its place before other candidates.
    Rest,
    End(&'static str, String),
}

/// Unless a trial has resumed, another may have its turn.
#[derive(PartialEq)]
enum Resumed {
    Yes,
    Waits,
    Halted,
}

impl Evolution {
    /// Resumes a trial that can go on, or else starts that of the best candidate that is ready.
    pub(crate) async fn start_next_trial(&self, name: &str, is_asked: bool) -> Result<()> {
        let _turn = self.turn(Duty::Trials, name).await?;
        let (pool, workspace) = (self.store().pool(), self.workspace(name).await?);
        if rows::running(pool, name).await?.is_some() {
            return Ok(());
        }
        if !is_asked && self.spending_today(name).await?.trials >= workspace.trial_tokens {
            return Ok(());
        }
        let history = self.history(name).await?;
        let mut waiting = 0;
        for trial in rows::select(pool, name, Which::In(WAITING)).await?.into_iter().rev() {
            let is_for_any_job = trial.ground.kind.is_empty();
            match self.resume(Trial { is_asked, ..trial }, &workspace, &history).await? {
                Resumed::Yes => return Ok(()),
                Resumed::Waits => waiting += usize::from(is_for_any_job),
                Resumed::Halted => {}
            }
        }
        let (version, playbook) = self.version(name, 0).await?;
        let current = playbook.document();
        let mut proposals = self.proposals(name, current, &history, is_asked).await?;
        proposals.retain(|it| {
            it.missing.is_empty()
                && least_tokens(&history.held_out(&it.ground)) <= workspace.trial_tokens
        });
        // A model's comes first, since one change of its may do the work of many.
        let by_model = match waiting < MOST_WAITING {
            true => self.proposal_by_model(name, current, &history, is_asked).await?,
            false => None,
        };
        for proposal in by_model.iter().chain(proposals.first()) {
            let id = rows::insert(pool, name, (version, current), proposal, is_asked, None).await?;
            for trial in rows::select(pool, name, Which::Id(id)).await? {
                if self.resume(trial, &workspace, &history).await? == Resumed::Yes {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    async fn resume(
        &self,
        trial: Trial,
        workspace: &Workspace,
        history: &History,
    ) -> Result<Resumed> {
        let (status, why, resumed) = match self.next_move(&trial, workspace, history).await? {
            Move::Wait(why) => (WAITING, why, Resumed::Waits),
            Move::Halt(why) => (WAITING, why, Resumed::Halted),
            Move::Rest => (WAITING, USED_UP.into(), Resumed::Yes),
            Move::Run(_) | Move::End(..) => {
                let candidate = self.store().playbook(&workspace.name, trial.candidate()).await?;
                // With the model down, its jobs are spoiled anyway.
                let _ =
                    self.read_rules(&workspace.name, candidate.document(), &history.lessons).await;
                (RUNNING, String::new(), Resumed::Yes)
            }
        };
        let is_set = rows::set_status(self.store().pool(), &trial, status, &why).await?;
        Ok(if is_set { resumed } else { Resumed::Halted })
    }

    pub(crate) async fn advance_trial(&self, name: &str) -> Result<()> {
        let _turn = self.turn(Duty::Trials, name).await?;
        self.erase_spent_jobs(name).await?;
        let (pool, workspace) = (self.store().pool(), self.workspace(name).await?);
        let Some(trial) = rows::running(pool, name).await? else {
            return Ok(());
        };
        let Some(ended) = self.runs_under_way(&trial, &workspace).await? else { return Ok(()) };
        let history = self.history(name).await?;
        for (run, jobs) in ended {
            self.measure(run, &jobs, &history).await?;
        }

        let Some(trial) = rows::running(pool, name).await? else {
            return Ok(());
        };
        match self.next_move(&trial, &workspace, &history).await? {
            Move::End(status, verdict) => self.end(&trial, &workspace, status, &verdict).await?,
            Move::Wait(why) | Move::Halt(why) => {
                _ = rows::set_status(pool, &trial, WAITING, &why).await?
            }
            Move::Rest => _ = rows::set_status(pool, &trial, WAITING, USED_UP).await?,
            Move::Run(_) if self.yields_to_live_work(&trial).await? => {}
            Move::Run(briefs) => {
                for brief in briefs {
                    rows::add_pair(pool, &trial, brief).await?;
                }
                if let Some(trial) = rows::running(pool, name).await? {
                    self.runs_under_way(&trial, &workspace).await?;
                }
            }
        }
        self.erase_spent_jobs(name).await
    }

    /// Starts the jobs that are due. Gives the runs to measure, once all have ended.
    async fn runs_under_way<'a>(
        &self,
        trial: &'a Trial,
        workspace: &Workspace,
    ) -> Result<Option<Vec<(&'a rows::Run, Vec<inkloop_store::JobRecord>)>>> {
        let runs: Vec<_> = trial.runs.iter().filter(|run| !run.is_over).collect();
        let share = self.share(trial, &runs, workspace).await?;
        let mut ended = Vec::new();
        for run in runs {
            self.launch(trial, run, workspace, share).await?;
            ended.push(self.ended(run).await?.map(|jobs| (run, jobs)));
        }
        Ok(ended.into_iter().collect())
    }

    /// The limit of each job of these runs. Together they cannot pass the trial's, or the day's,
    /// and they leave a fifth to the judge.
    async fn share(
        &self,
        trial: &Trial,
        runs: &[&rows::Run],
        workspace: &Workspace,
    ) -> Result<u64> {
        let today = self.spending_today(&workspace.name).await?.allowance();
        // A monitor has that much each day.
        let (spent, jobs) = if trial.watches.is_some() { (0, 1) } else { (trial.tokens(), 2) };
        let left = workspace.trial_tokens.saturating_sub(spent).min(today);
        Ok(left * 4 / 5 / (jobs * runs.len().max(1)) as u64)
    }

    async fn next_move<'a>(
        &self,
        trial: &Trial,
        workspace: &Workspace,
        history: &'a History,
    ) -> Result<Move<'a>> {
        let behind = [trial.lessons.clone(), evidence::lessons_in(&trial.evidence)].concat();
        if !behind.is_empty() && !history.lessons.iter().any(|it| behind.contains(&it.id)) {
            return Ok(Move::End(INCONCLUSIVE, "the lessons behind it have been withdrawn".into()));
        }
        let pairs = trial.pairs();
        let saving = Estimate::of(pairs.iter().map(|it| it.saving), 0.0);
        let found = format!("it {}", trial.tally());
        let verdict =
            statistics::votes::decide(&pairs, &trial.votes(), trial.looked, trial.is_thrifty);
        if ![Verdict::Better, Verdict::Cheaper].contains(&verdict) {
            rows::set_looked(self.store().pool(), trial, pairs.len()).await?;
        }
        let look = match verdict {
            Verdict::Better => return Ok(Move::End(WON, format!("it is better: {found}"))),
            Verdict::Cheaper => {
                return Ok(Move::End(
                    WON,
                    format!("it saves {:.0}% of tokens, and quality holds: {found}", saving.mean),
                ));
            }
            Verdict::GatesWorse => {
                return Ok(Move::End(REJECTED, format!("it fails more gates: {found}")));
            }
            Verdict::NoGain => {
                return Ok(Move::End(REJECTED, format!("it shows no gain: {found}")));
            }
            Verdict::Undecided(look) => look,
        };
        if trial.runs.len() - pairs.len() >= FEWEST_PAIRS.max(pairs.len()) {
            return Ok(Move::End(INCONCLUSIVE, "outages or limits spoiled most of its jobs; check `inkloop doctor`, then `playbook evolve`".into()));
        }
        let mut briefs = history.held_out(&trial.ground);
        briefs.retain(|brief| !trial.runs.iter().any(|run| run.brief_hash == brief.brief_hash));
        let base = self.store().playbook(&trial.workspace, trial.base).await?;
        let candidate = self.store().playbook(&trial.workspace, trial.candidate()).await?;
        let is_touched = |it: &&Outcome| it.is_touched(base.document(), candidate.document());
        let needed = look - pairs.len();
        briefs = briefs.into_iter().filter(is_touched).take(needed).collect();
        if briefs.len() < needed {
            return Ok(Move::Wait(format!(
                "it needs {}",
                more_briefs(needed - briefs.len(), &trial.ground)
            )));
        }

        let total = trial.tokens() + tokens(&briefs);
        if total > workspace.trial_tokens {
            return Ok(Move::Halt(format!(
                "its next look would take it to about {total} tokens; raise `workspace set --trial-tokens`"
            )));
        }
        briefs.truncate(needed.min(PAIRS_AT_ONCE));
        // The jobs get equal shares, so each must have room for the costliest brief.
        let today = self.spending_today(&workspace.name).await?;
        while let Some(most) = briefs.iter().map(|brief| brief.usage.tokens()).max()
            && !today.allows(2 * briefs.len() as u64 * most)
        {
            briefs.pop();
        }
        if briefs.is_empty() {
            return Ok(Move::Rest);
        }
        if !self.leaves_half(workspace, &briefs).await? {
            return Ok(Move::Wait(
                "the second half of the day's budget is kept for live jobs".into(),
            ));
        }
        Ok(Move::Run(briefs))
    }

    /// Whether pairs on these briefs would leave live jobs the second half of a daily budget.
    async fn leaves_half(&self, workspace: &Workspace, briefs: &[&Outcome]) -> Result<bool> {
        if workspace.daily_tokens.is_none() && workspace.daily_cost.is_none() {
            return Ok(true);
        }
        let (spent, paid) = self.store().spent_today(&workspace.name).await?;
        let cost: f64 = briefs.iter().filter_map(|brief| brief.usage.cost).sum();
        Ok(workspace.daily_tokens.is_none_or(|limit| spent + tokens(briefs) <= limit / 2)
            && workspace.daily_cost.is_none_or(|limit| paid + 2.0 * cost <= limit / 2.0))
    }

    async fn yields_to_live_work(&self, trial: &Trial) -> Result<bool> {
        let last_moved = trial.runs.last().map_or(trial.created_ms, |run| run.created_ms);
        if trial.is_asked || clock::now_ms() - last_moved > YIELD_MS {
            return Ok(false);
        }
        let is_busy = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM jobs WHERE workspace = $1 AND open AND NOT held AND NOT trial)",
        );
        Ok(is_busy.bind(&trial.workspace).fetch_one(self.store().pool()).await?)
    }

    async fn workspace(&self, name: &str) -> Result<Workspace> {
        Ok(self.store().workspace(name).await?.unwrap_or_default())
    }
}

/// What a pair on each of these briefs would use.
fn tokens(briefs: &[&Outcome]) -> u64 {
    2 * briefs.iter().map(|brief| brief.usage.tokens()).sum::<u64>()
}

fn least_tokens(briefs: &[&Outcome]) -> u64 {
    tokens(&briefs[..briefs.len().min(FEWEST_PAIRS)])
}
