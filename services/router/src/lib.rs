//! The router service: reads a job's brief, and decides what to turn to when a node fails.

mod nodes;

use inkloop_bus::{Handler, Step};
use inkloop_core::{
    Node, Service,
    flow::{Event, Failure},
};

pub struct Router;

#[async_trait::async_trait]
impl Handler for Router {
    fn service(&self) -> Service {
        Service::Router
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        match node {
            Node::Route => nodes::route::run(step).await.map(Event::Done),
            Node::Recover => Ok(nodes::recover::run(step)),
            other => Err(Failure::misrouted(other)),
        }
    }
}
