//! The evolution service: learns from each job and its editors, and changes the playbook by trial.

mod error;
mod feedback;
mod history;
mod nodes;
mod propose;
mod screen;
mod shape;
pub mod statistics;
mod trials;
mod upkeep;
mod versions;
mod watch;

use std::{sync::Arc, time::Duration};

use inkloop_bus::{Bus, BusError, Handler, Runtime, Step};
use inkloop_core::{
    Node, Service, Signal,
    flow::{Event, Failure},
};
use inkloop_store::Store;
use sqlx::{Postgres, Transaction};
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::task::AbortOnDropHandle;

use crate::error::Result;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// False in a stack that lasts for one command, which would cut a trial's calls off.
    pub starts_trials: bool,
}

#[derive(Clone)]
pub struct Evolution {
    runtime: Runtime,
    options: Options,
    /// One for each `Duty`.
    turns: Arc<[Mutex<()>; 2]>,
}

/// What only one replica at a time does for a workspace.
#[derive(Clone, Copy)]
enum Duty {
    Feedback,
    Trials,
}

type Turn<'a> = (Transaction<'static, Postgres>, MutexGuard<'a, ()>);

impl Evolution {
    pub fn new(runtime: Runtime, options: Options) -> Self {
        Self { runtime, options, turns: Arc::default() }
    }

    /// Answers the gateway, learns from feedback and runs trials, until the handles are dropped.
    pub async fn start(&self) -> std::result::Result<Vec<AbortOnDropHandle<()>>, BusError> {
        let mut handles = inkloop_bus::answer! {
            self.bus(), self;
            LearnFromFeedback => learn_from_feedback,
            GetPlaybookRequest => get_playbook,
            ListPlaybookVersionsRequest => list_versions,
            DiffPlaybookRequest => diff,
            ApplyPlaybookRequest => apply,
            PinRuleRequest => pin,
            RollBackRequest => roll_back,
            GetLearningGraphRequest => learning_graph,
            ExportSkillsRequest => export_skills,
            ImportSkillsRequest => import_skills,
            EvolveRequest => evolve,
            GetEvolutionRequest => status,
            DecideTrialRequest => decide,
        };
        handles.push(AbortOnDropHandle::new(tokio::spawn(self.clone().keep_up())));
        Ok(handles)
    }

    fn bus(&self) -> &Bus {
        &self.runtime.bus
    }

    fn store(&self) -> &Store {
        self.runtime.bus.store()
    }

    /// A process waits for one at a time, so that waiting never runs its pool dry.
    async fn turn(&self, duty: Duty, workspace: &str) -> Result<Turn<'_>> {
        let local = self.turns[duty as usize].lock().await;
        let name = format!("inkloop.evolution{}", duty as usize);
        let transaction = self.store().lock(&name, workspace, Duration::from_secs(60)).await?;
        Ok((transaction, local))
    }
}

#[async_trait::async_trait]
impl Handler for Evolution {
    fn service(&self) -> Service {
        Service::Evolution
    }

    async fn run(&self, node: Node, step: &mut Step) -> std::result::Result<Event, Failure> {
        if node != Node::Reflect {
            return Err(Failure::misrouted(node));
        }
        // So that the instruction holds once `revise` returns. If this fails, upkeep does it later.
        if step.state.revision.is_some() {
            let _ = self.learn(&step.state.workspace).await;
        }
        nodes::reflect::run(step).await.map(|()| Event::Done(Signal::Ok))
    }
}
