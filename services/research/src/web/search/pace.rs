//! Spaces out a provider's requests, and waits out its throttling. All of a process's jobs share it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::web::error::{WebError, WebErrorKind};

/// Outlasts a limit by the minute. One by the hour or the month is for the next provider.
pub(super) const PATIENCE: Duration = Duration::from_secs(90);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_GUESS: Duration = Duration::from_secs(15);

pub(super) struct Pace {
    patience: Duration,
    turn: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

struct State {
    /// Between a reply and the next request. `None` if they need not take turns.
    gap: Option<Duration>,
    next: Instant,
    /// Since when every request has been throttled, and the provider's last word on it.
    throttled: Option<(Instant, String)>,
    /// When a request last went unanswered.
    outage: Option<(Instant, WebError)>,
}

impl Pace {
    pub fn new(gap: Option<Duration>, patience: Duration) -> Self {
        let state = State { gap, next: Instant::now(), throttled: None, outage: None };
        Self { patience, turn: tokio::sync::Mutex::default(), state: state.into() }
    }

    pub fn set_gap(&self, gap: Option<Duration>) {
        self.state().gap = gap;
    }

    /// Sends when it may, and again for as long as a throttle is worth waiting for.
    pub async fn run<T, F>(&self, send: impl Fn() -> F) -> Result<T, WebError>
    where
        F: Future<Output = Result<T, WebError>>,
    {
        let (arrived, mut turn) = (Instant::now(), None);
        loop {
            if turn.is_none() && self.takes_turns() {
                turn = Some(self.turn.lock().await);
            }
            let next = self.next_since(arrived)?;
            sleep_until(next).await;
            if !self.takes_turns() {
                turn = None;
            }
            let outcome = send().await;
            if !self.is_worth_repeating(outcome.as_ref().err()) {
                return outcome;
            }
        }
    }

    fn takes_turns(&self) -> bool {
        self.state().takes_turns()
    }

    /// When a request may go, unless it is not worth the wait.
    fn next_since(&self, arrived: Instant) -> Result<Instant, WebError> {
        let state = self.state();
        let wait = state.next.saturating_duration_since(Instant::now());
        match (&state.outage, &state.throttled) {
            // Or each in the queue would sit through its own timeout.
            (Some((at, error)), _) if *at > arrived && state.takes_turns() => Err(error.clone()),
            (_, Some((since, words)))
                if !wait.is_zero() && self.is_too_long(*since, state.next) =>
            {
                Err(WebError::new(WebErrorKind::Throttled { retry_after: Some(wait) }, words))
            }
            _ => Ok(state.next),
        }
    }

    /// Notes how a request went.
    fn is_worth_repeating(&self, error: Option<&WebError>) -> bool {
        let (mut state, now) = (self.state(), Instant::now());
        if let Some(WebError { kind: WebErrorKind::Throttled { retry_after }, message }) = error {
            // One that comes long after the last begins anew.
            let is_continued = now < state.next + self.patience;
            let since = state.throttled.take().filter(|_| is_continued).map_or(now, |(at, _)| at);
            let pause = retry_after.unwrap_or((now - since).min(LONGEST_GUESS));
            state.next = now + pause.max(SHORTEST_PAUSE);
            state.throttled = Some((since, message.clone()));
            return !self.is_too_long(since, state.next);
        }
        // A reply to an earlier request does not end a pause that has begun meanwhile.
        if now >= state.next {
            (state.next, state.throttled) = (now + state.gap.unwrap_or_default(), None);
        }
        if let Some(error) = error.filter(|error| error.kind == WebErrorKind::Transient) {
            state.outage = Some((now, error.clone()));
        }
        false
    }

    fn is_too_long(&self, since: Instant, until: Instant) -> bool {
        until - since > self.patience
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn takes_turns(&self) -> bool {
        self.gap.is_some() || self.throttled.is_some()
    }
}
