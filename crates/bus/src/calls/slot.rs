//! A place among a provider's concurrent calls, counted across all replicas.

use std::time::Duration;

use inkloop_store::{Result, Store};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::clock;

/// A dead holder's slot is free after this long.
const LEASE: Duration = Duration::from_secs(6);
const POLL: Duration = Duration::from_millis(100);

/// Waits for a slot, and keeps it until the guard is dropped.
pub async fn take(store: &Store, provider: &str, limit: u32) -> Result<DropGuard> {
    let holder = clock::new_id();
    while !store.take_slot(provider, limit, &holder, LEASE).await? {
        tokio::time::sleep(POLL).await;
    }
    let (store, provider, released) =
        (store.clone(), provider.to_owned(), CancellationToken::new());
    let guard = released.clone().drop_guard();
    tokio::spawn(async move {
        // A renewal or a release that fails is made good when the lease runs out.
        while released.run_until_cancelled(tokio::time::sleep(LEASE / 3)).await.is_some() {
            let _ = store.hold_slot(&provider, &holder, LEASE).await;
        }
        let _ = store.hold_slot(&provider, &holder, Duration::ZERO).await;
    });
    Ok(guard)
}
