//! Runs CPU-bound work off the async threads, and stops it when nobody waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use inkloop_models::{ModelError, ModelErrorKind};

use crate::failure::{Result, crashed};

/// Tells running work whether its caller has gone.
#[derive(Clone, Default)]
pub struct Abandoned(Arc<AtomicBool>);

impl Abandoned {
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            let kind = ModelErrorKind::Transient { retry_after: None };
            return Err(ModelError::new(kind, "the call was abandoned"));
        }
        Ok(())
    }
}

struct AbandonOnDrop(Abandoned);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

pub async fn run<T: Send + 'static>(
    work: impl FnOnce(&Abandoned) -> Result<T> + Send + 'static,
) -> Result<T> {
    let abandoned = Abandoned::default();
    let _guard = AbandonOnDrop(abandoned.clone());
    tokio::task::spawn_blocking(move || work(&abandoned)).await.map_err(crashed)?
}
