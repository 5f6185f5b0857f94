//! Accepting a job: Postgres first, so that nothing accepted can be lost.

use inkloop_bus::{clock, first_checkpoint};
use inkloop_core::{brief, flow, layout};
use inkloop_proto::{Brief, Budget, Checkpoint, Job, JobState, SubmitJobRequest, Workspace};
use inkloop_store::{Accepted, JobRecord};
use tonic::Status;

use crate::{
    Gateway,
    errors::{OrStatus, Result, invalid},
    uploads,
};

const KEY_BYTES: usize = 255;

/// The deadline counts from now.
pub(super) fn deadline_ms(budget: &Budget) -> Option<i64> {
    budget.deadline_seconds.map(|seconds| clock::now_ms() + i64::from(seconds) * 1000)
}

pub(super) async fn understand(asked: Option<Brief>) -> Result<Brief> {
    let understood =
        tokio::task::spawn_blocking(|| brief::understand(asked.unwrap_or_default())).await;
    understood.map_err(|error| Status::internal(error.to_string()))?.map_err(invalid)
}

impl Gateway {
    pub(super) async fn submit(&self, request: SubmitJobRequest) -> Result<Job> {
        let SubmitJobRequest { brief, idempotency_key, workspace, sources, budget, layout } =
            request;
        let Workspace { name: workspace, rubric, learning, .. } =
            self.workspace(&workspace).await?;
        let brief = understand(brief).await?;
        layout.iter().try_for_each(layout::check).map_err(invalid)?;
        let budget = budget.unwrap_or_default();
        self.check_budget(&budget)?;
        if idempotency_key.len() > KEY_BYTES || idempotency_key.contains(char::is_control) {
            return Err(invalid(format!(
                "the idempotency key must be one line of at most {KEY_BYTES} bytes; shorten it"
            )));
        }
        let (sources, texts) = uploads::read_sources(sources).await?;

        let playbook_version =
            self.store().current_playbook_version(&workspace).await.or_status()?;
        let playbook = self.store().playbook(&workspace, playbook_version).await.or_status()?;
        let mut state = fresh(JobState {
            workspace,
            playbook_version,
            brief: Some(brief),
            budget: Some(budget),
            sources,
            rubric,
            layout,
            learning_off: !learning,
            ..JobState::default()
        });
        flow::begin(&playbook, &mut state);
        let key = Some(&*idempotency_key).filter(|key| !key.is_empty());
        self.accept(first_checkpoint(state, None), key, &texts, None).await
    }

    pub(super) fn check_budget(&self, budget: &Budget) -> Result<()> {
        brief::check_budget(budget).map_err(invalid)?;
        self.check_priced(budget.max_cost)
    }

    pub(super) async fn accept(
        &self,
        first: Checkpoint,
        key: Option<&str>,
        texts: &[String],
        fork_of: Option<&str>,
    ) -> Result<Job> {
        let limit = self.options.max_open_jobs;
        match self.store().accept(&first, key, texts, fork_of, limit).await.or_status()? {
            Accepted::New => {
                if self.bus.is_connected()
                    && let Err(error) = self.bus.restore(&first, 0).await
                {
                    tracing::warn!(job = first.state().job_id, %error, "an accepted job is left to the sweeper");
                }
                let steps = first.step.iter().cloned().collect();
                Ok(Job { steps, ..self.summary(JobRecord { head: first, article: None }).await? })
            }
            Accepted::Existing(id) => match self.view(&id).await? {
                job if job.brief().text == first.state().brief().text => Ok(job),
                _ => Err(Status::already_exists(format!(
                    "that idempotency key belongs to job {id}, which has another brief; use a new key"
                ))),
            },
            Accepted::QueueFull => Err(Status::resource_exhausted(format!(
                "the queue is full at {limit} open jobs; try again when some have ended, or raise limits.max_open_jobs"
            ))),
        }
    }
}

/// The state as a job of its own, starting now.
pub(super) fn fresh(state: JobState) -> JobState {
    let (job_id, trace_id, deadline_ms) =
        (clock::new_id(), clock::new_trace_id(), deadline_ms(state.budget()));
    let lineage = state.root().to_owned();
    JobState {
        job_id,
        trace_id,
        deadline_ms,
        lineage,
        accepted_ms: clock::now_ms(),
        usage: None,
        ..state
    }
}
