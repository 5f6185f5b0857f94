//! The evaluator service: verifies citations, and scores drafts by rules and a judge.

mod citations;
mod evaluate;
mod gates;
mod rules;
mod verify;

use inkloop_bus::{Handler, Step};
use inkloop_core::{
    Node, Service,
    flow::{Event, Failure},
    text,
};
use inkloop_proto::Finding;

pub struct Evaluator;

#[async_trait::async_trait]
impl Handler for Evaluator {
    fn service(&self) -> Service {
        Service::Evaluator
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        let signal = match node {
            Node::Verify => verify::verify(step).await,
            Node::Evaluate | Node::Review => evaluate::evaluate(step, node).await,
            other => Err(Failure::misrouted(other)),
        };
        signal.map(Event::Done)
    }
}

/// Findings travel in every checkpoint, so there is a limit to their number and size.
const MOST_FINDINGS: usize = 40;

fn finding(dimension: &str, section: u32, quote: &str, advice: &str) -> Finding {
    Finding {
        dimension: dimension.into(),
        section,
        quote: text::one_line(quote, 240),
        advice: text::one_line(advice, 300),
    }
}
