//! The lessons that apply to the brief, and its kind.

use inkloop_bus::Step;
use inkloop_proto as proto;

use crate::{Memory, Result};

impl Memory {
    /// A trial recalls nothing, so that it measures the playbook alone.
    pub(crate) async fn recall_for(&self, step: &mut Step) -> Result<()> {
        let caller = step.caller();
        let state = &mut step.state;
        let (found, mut kind) = match state.trial || state.learning_off {
            true => Default::default(),
            false => self.recall(&state.workspace, state.brief(), &caller).await?,
        };
        if kind.is_none() && state.kind.is_empty() {
            // With nothing to recall, an embedder that is down costs the job nothing.
            kind = self.reader.read(state.brief(), &caller).await.ok().map(|it| it.kind());
        }
        state.kind = kind.unwrap_or(std::mem::take(&mut state.kind));
        let without_text = |recalled| proto::Recalled {
            lesson: String::new(),
            problem: String::new(),
            ..recalled
        };
        state.recalled = found.recalled.into_iter().map(without_text).collect();
        state.degraded.extend(found.warnings.iter().map(|warning| format!("recall: {warning}")));
        Ok(())
    }
}
