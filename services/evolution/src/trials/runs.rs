//! A trial's jobs: started over the same bus as live ones, measured, and then erased.

use inkloop_bus::{clock, first_checkpoint};
use inkloop_core::{article, flow};
use inkloop_proto::{Brief, Budget, JobState, Workspace};
use inkloop_store::JobRecord;
use inkloop_style::{Piece, checks};

use super::rows::{Run, Trial};
use crate::{Evolution, Result, history::History};

/// Editors outrank rules and the judge: each of their checks that a text breaks costs this much.
const BREACH_POINTS: f64 = 10.0;

impl Evolution {
    /// Safe to repeat: the row has named the two jobs.
    pub(super) async fn launch(
        &self,
        trial: &Trial,
        run: &Run,
        workspace: &Workspace,
        tokens: u64,
    ) -> Result<()> {
        for (job, version) in run.jobs.iter().zip([trial.base, trial.candidate()]) {
            if self.store().job(job).await?.is_some() {
                continue;
            }
            let Some(source) = self.store().job(&run.source).await? else {
                return self.record(run, &[], &[], &[]).await;
            };
            let old = source.head.state();
            let mut state = JobState {
                job_id: job.clone(),
                workspace: workspace.name.clone(),
                trace_id: clock::new_trace_id(),
                trial: true,
                playbook_version: version,
                accepted_ms: clock::now_ms(),
                brief: Some(Brief { series: String::new(), ..old.brief().clone() }),
                budget: Some(Budget { max_tokens: Some(tokens), ..Budget::default() }),
                sources: old.sources.clone(),
                rubric: workspace.rubric.clone(),
                kind: old.kind.clone(),
                ..JobState::default()
            };
            flow::begin(&*self.store().playbook(&workspace.name, version).await?, &mut state);
            let _span = inkloop_telemetry::trace::open(&mut state, "evolution");
            let first = first_checkpoint(state, None);
            self.store().accept(&first, Some(job), &[], Some(&run.source), u32::MAX).await?;
            self.bus().restore(&first, 0).await?;
        }
        Ok(())
    }

    /// `None` until both have ended.
    pub(super) async fn ended(&self, run: &Run) -> Result<Option<Vec<JobRecord>>> {
        let mut ended = Vec::new();
        for job in &run.jobs {
            ended.push(self.store().job(job).await?.filter(|record| record.article.is_some()));
        }
        Ok(ended.into_iter().collect())
    }

    pub(super) async fn measure(
        &self,
        run: &Run,
        jobs: &[JobRecord],
        history: &History,
    ) -> Result<()> {
        let merit = |job: &JobRecord| {
            let (state, piece) = (job.head.state(), Piece::read(&job.article.as_ref()?.body));
            let wanted = history
                .wanted_of(state.kind_or_intent())
                .into_iter()
                .flat_map(|(it, _)| checks(&it.text));
            let broken = wanted.filter(|it| {
                it.suits(piece.is_chinese()) && !it.breaches(&piece, &state.brief().text).is_empty()
            });
            Some(flow::merit(state)? - BREACH_POINTS * broken.count() as f64)
        };
        let failed_gates = |job: &JobRecord| {
            let score =
                article::current_draft(job.head.state()).and_then(|draft| draft.score.as_ref());
            score.map_or(1, |score| score.failed_gates().count() as i32)
        };
        let merits = jobs.iter().map(merit).collect::<Option<Vec<_>>>().unwrap_or_default();
        let tokens: Vec<_> =
            jobs.iter().map(|job| job.head.state().usage().tokens() as i64).collect();
        self.record(run, &merits, &Vec::from_iter(jobs.iter().map(failed_gates)), &tokens).await
    }

    async fn record(&self, run: &Run, merits: &[f64], gates: &[i32], tokens: &[i64]) -> Result<()> {
        let update = sqlx::query(
            "UPDATE pairs SET merits = $2, gates = $3, tokens = $4 WHERE id = $1 AND merits IS NULL",
        );
        update
            .bind(run.id)
            .bind(merits)
            .bind(gates)
            .bind(tokens)
            .execute(self.store().pool())
            .await?;
        Ok(())
    }

    /// They hold copies of briefs and sources, which must not outlive the jobs that they came from.
    pub(super) async fn erase_spent_jobs(&self, workspace: &str) -> Result<()> {
        let spent = sqlx::query_scalar(
            "SELECT id FROM jobs WHERE workspace = $1 AND trial AND NOT comparison AND id NOT IN (
                 SELECT unnest(p.jobs) FROM pairs p JOIN trials t ON t.id = p.trial WHERE t.workspace = $1 AND t.status = 'running' AND p.merits IS NULL)",
        );
        let spent: Vec<String> = spent.bind(workspace).fetch_all(self.store().pool()).await?;
        for job_id in spent {
            let job = inkloop_proto::ForgetJob {
                workspace: workspace.into(),
                job_id,
                keep_lessons: false,
            };
            self.store().delete_job(&job).await?;
        }
        Ok(())
    }
}
