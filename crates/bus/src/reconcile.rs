//! Brings a job's log, its dispatch and Postgres back into agreement. Safe at any moment, from
//! any process: every write here is a compare-and-set.

use inkloop_core::flow;
use inkloop_proto::Checkpoint;

use crate::{Bus, Entry, Result, next_checkpoint};

const UNREADABLE: &str = "the job's log holds a message that cannot be decoded; `jobs retry` resumes from the last good checkpoint";

impl Bus {
    pub async fn reconcile(&self, job: &str) -> Result<()> {
        // Read first, so that a head in Postgres that is newer means that the append below loses.
        let head = self.head(job).await?;
        let Some(mut stored) = self.stored_head(job).await? else { return Ok(()) };
        let Some(Entry { sequence, checkpoint, .. }) = head else {
            return self.restore(&stored, 0).await;
        };

        let is_head =
            |stored: &Checkpoint| checkpoint.as_ref().is_some_and(|head| head.id == stored.id);
        if !is_head(&stored) {
            self.store.project(&self.checkpoints_up_to(job, sequence).await?).await?;
            self.announce(job).await;
            let Some(caught_up) = self.stored_head(job).await? else { return Ok(()) };
            stored = caught_up;
        }
        if is_head(&stored) {
            return self.redispatch(&stored, sequence).await;
        }
        let just_retried = stored.step.as_ref().is_some_and(|step| step.outcome == "resumed");
        if checkpoint.is_some() || just_retried {
            return self.restore(&stored, sequence).await;
        }
        let mut state = stored.state().clone();
        let step = flow::abort(&mut state, stored.position, UNREADABLE).step;
        let ending = next_checkpoint(&stored, state, step);
        self.append(&ending, sequence).await.map(drop)
    }

    /// Puts Postgres's head at the end of the log, and sets it going.
    pub async fn restore(&self, stored: &Checkpoint, after: u64) -> Result<()> {
        match self.append(stored, after).await? {
            Some(sequence) => self.dispatch(stored, sequence).await,
            None => Ok(()),
        }
    }

    /// `None` once the job has ended.
    async fn stored_head(&self, job: &str) -> Result<Option<Checkpoint>> {
        Ok(self
            .store
            .job(job)
            .await?
            .map(|record| record.head)
            .filter(|head| flow::status(head).is_open()))
    }

    async fn checkpoints_up_to(&self, job: &str, last: u64) -> Result<Vec<Checkpoint>> {
        let (mut checkpoints, mut sequence) = (Vec::new(), 0);
        while sequence < last
            && let Some(entry) = self.entry_after(job, sequence).await?
        {
            sequence = entry.sequence;
            checkpoints.extend(entry.checkpoint);
        }
        Ok(checkpoints)
    }
}
