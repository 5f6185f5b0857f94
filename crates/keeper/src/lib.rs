//! The projector, the sweeper and the eraser. They run in the gateway; of several, one at a time.

mod eraser;
mod projector;
mod sweeper;

use std::time::Duration;

use inkloop_bus::Bus;
use inkloop_store::StoreError;
use sqlx::Connection;

pub use eraser::erase;

const PAUSE: Duration = Duration::from_millis(500);

/// Runs until dropped. The lock only saves work: two keepers at once would do no harm.
pub async fn run(bus: Bus) {
    loop {
        if let Err(error) = lead(&bus).await {
            tracing::debug!(%error, "the keeper has lost its lock");
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn lead(bus: &Bus) -> Result<(), StoreError> {
    let mut session = bus.store().session().await?;
    let lock = "SELECT pg_try_advisory_lock(hashtext('inkloop.keeper'))";
    while !sqlx::query_scalar::<_, bool>(lock).fetch_one(&mut session).await? {
        tokio::time::sleep(PAUSE).await;
    }
    // Frees the lock if this gateway freezes. Postgres before 14 lacks the setting.
    let _ = sqlx::query("SET idle_session_timeout = '10s'").execute(&mut session).await;
    let hold = async {
        loop {
            tokio::time::sleep(PAUSE * 4).await;
            session.ping().await?;
        }
    };
    tokio::select! {
        lost = hold => lost,
        _ = futures::future::join3(projector::run(bus), sweeper::run(bus), eraser::run(bus)) => Ok(()),
    }
}
