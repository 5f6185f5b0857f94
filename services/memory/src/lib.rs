//! The memory service: experiences, notes, the archive and the library.

mod archive;
mod books;
mod embedding;
mod error;
mod experiences;
pub mod index;
pub mod lessons;
mod library;
mod nodes;
pub mod notes;
mod reindex;
mod search;
pub mod situation;

use std::{sync::Arc, time::Duration};

use inkloop_bus::{Bus, BusError, Handler, Step};
use inkloop_core::{
    Node, Service, Signal,
    flow::{Event, Failure},
};
use inkloop_models::{Caller, Embedder};
use inkloop_proto as proto;
use inkloop_store::Store;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

pub use error::MemoryError;

use crate::{error::Result, index::Index, notes::Book, situation::Reader};

const UPKEEP_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub qdrant_url: Option<String>,
    pub qdrant_key: Option<String>,
    /// The entries that MEMORY.md and USER.md hold, if not the usual number.
    pub memory_notes: Option<usize>,
    pub user_notes: Option<usize>,
}

#[derive(Clone)]
pub struct Memory {
    store: Store,
    embedder: Arc<dyn Embedder>,
    reader: Arc<Reader>,
    index: Arc<dyn Index>,
    options: Arc<Options>,
    wordings: Arc<experiences::Wordings>,
    /// A change to experiences holds one connection while it searches with another, so a process
    /// makes one at a time and never runs its pool dry.
    changing: Arc<Mutex<()>>,
}

impl Memory {
    /// Uses no network.
    pub fn new(store: Store, embedder: Arc<dyn Embedder>, options: Options) -> Result<Self> {
        let (url, key) = (options.qdrant_url.as_deref(), options.qdrant_key.as_deref());
        Ok(Self {
            index: index::open(&store, embedder.name(), url, key)?,
            reader: Arc::new(Reader::new(embedder.clone())),
            options: Arc::new(options),
            wordings: Arc::default(),
            changing: Arc::default(),
            store,
            embedder,
        })
    }

    /// Answers other services, and keeps memory up, until the handles are dropped.
    pub async fn start(
        &self,
        bus: &Bus,
    ) -> std::result::Result<Vec<AbortOnDropHandle<()>>, BusError> {
        let mut handles = inkloop_bus::answer! {
            bus, self;
            SearchMemoryRequest => search_memory,
            ListExperiencesRequest => list_experiences,
            AddExperienceRequest => add_experience,
            EditExperienceRequest => edit_experience,
            ImportExperiencesRequest => import_experiences,
            ForgetExperienceRequest => forget_experience,
            ConsolidateMemoryRequest => consolidate_memory,
            ReindexMemoryRequest => reindex,
            CalibrateMemoryRequest => calibrate,
            CheckMemory => check,
            ReadKind => read_kind,
            Teach => teach,
            ListEvidence => list_evidence,
            RetireLessons => retire_lessons,
            GetNotesRequest => get_notes,
            EditNotesRequest => edit_notes,
            SearchJobsRequest => search_jobs,
            ForgetJob => forget_job,
            FindPassages => find_passages,
            SearchLibraryRequest => search_library,
            IndexDocument => index_document,
            ListDocumentsRequest => list_documents,
            RemoveDocumentsRequest => remove_documents,
        };
        handles.push(AbortOnDropHandle::new(tokio::spawn(self.clone().keep_up())));
        Ok(handles)
    }

    async fn keep_up(self) {
        loop {
            tokio::time::sleep(UPKEEP_INTERVAL).await;
            let upkeep = async {
                self.index.catch_up().await?;
                self.consolidate_when_due().await
            };
            if let Err(error) = upkeep.await {
                tracing::warn!(%error, "memory's upkeep is put off");
            }
        }
    }

    fn limit(&self, book: Book) -> usize {
        let set =
            if book == Book::Memory { self.options.memory_notes } else { self.options.user_notes };
        set.unwrap_or(book.default_limit())
    }

    async fn read_kind(&self, request: proto::ReadKind) -> Result<proto::Kind> {
        let caller = Caller { job: request.job_id, node: Node::Route.to_string() };
        Ok(proto::Kind {
            kind: self.reader.read(&request.brief.unwrap_or_default(), &caller).await?.kind(),
        })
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
            Node::Recall => self.recall_for(step).await,
            Node::Remember if step.state.is_experiment() => Ok(()),
            Node::Remember => self.remember(step).await,
            other => return Err(Failure::misrouted(other)),
        };
        done.map(|()| Event::Done(Signal::Ok))
            .map_err(|error| error.failure(step.state.attempt().made))
    }
}
