//! The evolution service: draws a lesson and the team's conventions from each evaluated job.

mod lesson;
mod screen;
mod standing;

use inkloop_bus::{Handler, Step};
use inkloop_core::{
    Node, Service, Signal,
    flow::{Event, Failure},
};
use inkloop_proto::Reflection;
use prost::Message;

pub struct Evolution;

#[async_trait::async_trait]
impl Handler for Evolution {
    fn service(&self) -> Service {
        Service::Evolution
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        match node {
            Node::Reflect => reflect(step).await.map(|()| Event::Done(Signal::Ok)),
            other => Err(Failure::misrouted(other)),
        }
    }
}

async fn reflect(step: &mut Step) -> Result<(), Failure> {
    let lesson = lesson::draw(step).await?.unwrap_or_default();
    let reflection = Reflection { notes: standing::orders(step).await?, ..lesson };
    if reflection != Reflection::default() {
        step.state.reflection = step.put_blob(&reflection.encode_to_vec()).await?;
    }
    Ok(())
}
