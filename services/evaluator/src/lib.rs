//! The evaluator service: checks outlines, verifies citations, judges drafts and chooses among them.

mod any_text;
mod background;
mod citations;
mod damage;
mod gates;
mod judge;
mod nodes;
mod originality;
mod score;

use inkloop_engine::{Ask, BusError, Handler, Refusal, Runtime, Step};
use inkloop_flow::{Event, Failure, Node};
use inkloop_proto::{CheckEdit, Finding, JudgePair, ScoreDraft, names::Service};
use inkloop_text as text;
use tokio_util::task::AbortOnDropHandle;

pub use any_text::score_by_rules;

pub struct Evaluator;

impl Evaluator {
    /// Scores texts, judges pairs and checks edits outside any graph, until the handles are dropped.
    pub async fn answer_asks(runtime: &Runtime) -> Result<[AbortOnDropHandle<()>; 3], BusError> {
        Ok([
            answer::<ScoreDraft, _>(runtime, any_text::score).await?,
            answer::<JudgePair, _>(runtime, nodes::compare::on_request).await?,
            answer::<CheckEdit, _>(runtime, nodes::verify::edit::check).await?,
        ])
    }
}

async fn answer<A: Ask, F>(
    runtime: &Runtime,
    work: fn(Runtime, A) -> F,
) -> Result<AbortOnDropHandle<()>, BusError>
where
    F: Future<Output = Result<A::Reply, Failure>> + Send + 'static,
{
    let own = runtime.clone();
    let handle = move |request| {
        let working = work(own.clone(), request);
        async move { working.await.map_err(|failure| Refusal::Failed(failure.message)) }
    };
    runtime.bus.answer(handle).await
}

#[async_trait::async_trait]
impl Handler for Evaluator {
    fn service(&self) -> Service {
        Service::Evaluator
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        let signal = match node {
            Node::Precheck => nodes::precheck::run(step).await,
            Node::Check => nodes::check::run(step).await,
            Node::Verify => nodes::verify::run(step).await,
            Node::Evaluate => nodes::evaluate::run(step).await,
            Node::Review => nodes::review::run(step).await,
            Node::Compare => nodes::compare::run(step).await,
            other => Err(Failure::misrouted(other)),
        };
        signal.map(Event::Done)
    }
}

/// Findings travel in every checkpoint, so there is a limit to their number and size.
const MOST_FINDINGS: usize = 60;

fn finding(dimension: &str, section: u32, quote: &str, advice: &str) -> Finding {
    Finding {
        dimension: dimension.into(),
        section,
        quote: text::one_line(quote, 240),
        advice: text::one_line(advice, 700),
    }
}
