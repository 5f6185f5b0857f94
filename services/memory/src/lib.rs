//! The memory service: experiences, the archive and the library.

mod calibration;
mod experiences;
#[cfg(feature = "index")]
pub mod index;
#[cfg(feature = "lessons")]
pub mod lessons;
mod library;
#[cfg(feature = "notes")]
pub mod notes;
mod search;
#[cfg(feature = "situation")]
pub mod situation;
mod vectors;

use std::sync::Arc;

use inkloop_bus::{Bus, BusError, Handler, Step, calls};
use inkloop_core::{
    Node, Service, Signal,
    flow::{Event, Failure},
};
use inkloop_models::{Caller, Embedder, ModelError};
use inkloop_proto as proto;
use inkloop_store::{Store, StoreError};
use tokio_util::task::AbortOnDropHandle;

use crate::vectors::ExactScan;

#[derive(Clone)]
pub struct Memory {
    store: Store,
    embedder: Arc<dyn Embedder>,
    index: Arc<ExactScan>,
}

#[derive(Debug, thiserror::Error)]
enum MemoryError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Embedder(#[from] ModelError),
}

type Result<T> = std::result::Result<T, MemoryError>;

impl From<sqlx::Error> for MemoryError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl Memory {
    pub fn new(store: Store, embedder: Arc<dyn Embedder>) -> Self {
        Self { index: Arc::new(ExactScan::new(store.clone(), embedder.name())), store, embedder }
    }

    /// Answers other services until the handles are dropped.
    pub async fn answer_asks(
        &self,
        bus: &Bus,
    ) -> std::result::Result<Vec<AbortOnDropHandle<()>>, BusError> {
        macro_rules! answer {
            ($($request:ident => $method:ident),* $(,)?) => {
                vec![$({
                    let memory = self.clone();
                    bus.answer(move |request: proto::$request| {
                        let memory = memory.clone();
                        async move { memory.$method(request).await }
                    })
                    .await?
                }),*]
            };
        }
        Ok(answer! {
            SearchMemoryRequest => search_memory,
            HasPassages => has_passages,
            FindPassages => find_passages,
            SearchLibraryRequest => search_library,
            IndexDocument => index_document,
            ListDocumentsRequest => list_documents,
            RemoveDocumentsRequest => remove_documents,
        })
    }

    async fn embed_one(&self, text: &str, caller: &Caller) -> Result<Vec<f32>> {
        Ok(self.embedder.embed(&[text.to_owned()], caller).await?.pop().unwrap_or_default())
    }
}

/// For a model call that is made for a command, not for a job.
fn command(name: &str) -> Caller {
    Caller { job: "none".into(), node: name.into() }
}

#[async_trait::async_trait]
impl Handler for Memory {
    fn service(&self) -> Service {
        Service::Memory
    }

    async fn run(&self, node: Node, step: &mut Step) -> std::result::Result<Event, Failure> {
        let done = match node {
            Node::Recall => {
                let recalled = self
                    .recall(&step.state.workspace, &step.state.brief().text, &step.caller())
                    .await;
                recalled.map(|recalled| step.state.recalled = recalled)
            }
            Node::Remember if step.state.trial => Ok(()),
            Node::Remember => self.remember(&step.state, &step.caller()).await,
            other => return Err(Failure::misrouted(other)),
        };
        match done {
            Ok(()) => Ok(Event::Done(Signal::Ok)),
            Err(MemoryError::Store(error)) => Err(error.into()),
            Err(MemoryError::Embedder(error)) => {
                Err(calls::failure(error, step.state.attempt().made))
            }
        }
    }
}
