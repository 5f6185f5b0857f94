//! The checkpoint protocol for one dispatch: look, run, append, dispatch the head, acknowledge.

use std::{
    sync::{Arc, PoisonError},
    time::{Duration, Instant},
};

use async_nats::jetstream::{AckKind, Message};
use inkloop_core::flow;
use inkloop_proto::Checkpoint;
use prost::Message as _;

use super::{
    Worker,
    observe::{measure, observe},
};
use crate::{BusError, Entry, Result, clock, dispatch::Dispatch, topology::ACK_WAIT};

/// After an outage, or a checkpoint that this build cannot read.
const TRY_LATER: Duration = Duration::from_secs(1);
const APPEND_TRIES: u32 = 10;
/// Far less than a lease, so no other worker has been given the step.
const JUST_NOW: Duration = Duration::from_secs(1);

impl Worker {
    pub(super) async fn deliver(&self, message: Message) {
        let subject = message.subject.to_string();
        let Some(dispatch) = Dispatch::parse(&subject) else {
            tracing::warn!(subject, "dropping a message that is not a dispatch");
            let _ = message.ack_with(AckKind::Term).await;
            return;
        };
        let in_hand = || self.runtime.in_hand.lock().unwrap_or_else(PoisonError::into_inner);
        if !in_hand().insert(subject.clone()) {
            return;
        }
        let redelivered = message.info().is_ok_and(|info| info.delivered > 1);
        let verdict = tokio::select! {
            verdict = self.follow(&dispatch, redelivered) => verdict,
            never = keep_lease(&message) => never,
        };
        let ack = verdict.unwrap_or_else(|error| {
            tracing::warn!(job = dispatch.job, %error, "handing a step back");
            AckKind::Nak(Some(TRY_LATER))
        });
        in_hand().remove(&subject);
        // A lost acknowledgement only brings the dispatch back, stale.
        let _ = message.ack_with(ack).await;
    }

    async fn follow(&self, dispatch: &Dispatch, redelivered: bool) -> Result<AckKind> {
        let bus = &self.runtime.bus;
        let Some(run) = bus.store().open_run(&dispatch.job).await? else { return Ok(AckKind::Ack) };
        let Some(head) =
            self.dispatched(dispatch, redelivered).await?.filter(|head| head.run == run)
        else {
            return self.settle(dispatch).await;
        };
        if let Ok(early @ 1..) = u64::try_from(head.not_before_ms - clock::now_ms()) {
            return Ok(AckKind::Nak(Some(Duration::from_millis(early))));
        }

        // A part of a series waits its turn, and looks again the sooner the nearer that is.
        if head.position == 0
            && let ahead @ 1.. = bus.store().open_parts_before(head.state()).await?
        {
            return Ok(AckKind::Nak(Some(TRY_LATER * ahead.min(60) / 2)));
        }
        let next = tokio::select! {
            next = self.attempt(&head, redelivered) => Arc::new(next?),
            () = self.until_ended(&dispatch.job) => return Ok(AckKind::Ack),
            () = self.hand_back.cancelled() => {
                bus.store().clear_starts(&head).await?;
                return Ok(AckKind::Nak(None));
            }
        };
        let Some(sequence) = self.append(&next, dispatch.sequence).await? else {
            return self.settle(dispatch).await;
        };
        measure(&next);
        if let Err(error) = observe(bus.store(), &head, &next).await {
            tracing::debug!(%error, "a pattern went unrecorded");
        }
        let appended = (next.clone(), sequence, Instant::now());
        self.runtime.appended.put(
            dispatch.job.clone(),
            appended,
            size_of::<Checkpoint>() + next.encoded_len(),
        );
        bus.dispatch(&next, sequence).await.map(|()| AckKind::Ack)
    }

    /// The head of the log, if it is the dispatched checkpoint. What this process has just appended
    /// need not be read back: if the log has moved on even so, the step's own append loses.
    async fn dispatched(
        &self,
        dispatch: &Dispatch,
        redelivered: bool,
    ) -> Result<Option<Arc<Checkpoint>>> {
        if let Some((own, sequence, at)) = self.runtime.appended.take(&dispatch.job)
            && !redelivered
            && at.elapsed() < JUST_NOW
            && is_dispatched(dispatch, sequence, &own)
        {
            return Ok(Some(own));
        }
        self.read_dispatched(dispatch).await
    }

    async fn read_dispatched(&self, dispatch: &Dispatch) -> Result<Option<Arc<Checkpoint>>> {
        let Some(Entry { sequence, checkpoint, .. }) = self.runtime.bus.head(&dispatch.job).await?
        else {
            return Ok(None);
        };
        Ok(checkpoint.filter(|head| is_dispatched(dispatch, sequence, head)).map(Arc::new))
    }

    /// The dispatch was stale, or the append lost. Whoever won may have died before dispatching.
    async fn settle(&self, dispatch: &Dispatch) -> Result<AckKind> {
        // Boxed, or every step in flight would carry the room for it.
        Box::pin(self.runtime.bus.reconcile(&dispatch.job)).await?;
        Ok(match self.read_dispatched(dispatch).await? {
            Some(_) => AckKind::Nak(Some(TRY_LATER)),
            None => AckKind::Ack,
        })
    }

    /// Holds on to the result through a short outage of NATS.
    async fn append(&self, next: &Checkpoint, after: u64) -> Result<Option<u64>> {
        for _ in 1..APPEND_TRIES {
            match self.runtime.bus.append(next, after).await {
                Err(BusError::Nats(_)) => tokio::time::sleep(Duration::from_millis(300)).await,
                settled => return settled,
            }
        }
        self.runtime.bus.append(next, after).await
    }

    /// A cancelled job's model call is not worth finishing.
    async fn until_ended(&self, job: &str) {
        loop {
            tokio::time::sleep(ACK_WAIT / 3).await;
            if let Ok(None) = self.runtime.bus.store().open_run(job).await {
                return;
            }
        }
    }
}

fn is_dispatched(dispatch: &Dispatch, sequence: u64, head: &Checkpoint) -> bool {
    sequence == dispatch.sequence && head.id == dispatch.checkpoint && flow::status(head).is_open()
}

async fn keep_lease(message: &Message) -> Result<AckKind> {
    loop {
        tokio::time::sleep(ACK_WAIT / 4).await;
        let _ = message.ack_with(AckKind::Progress).await;
    }
}
