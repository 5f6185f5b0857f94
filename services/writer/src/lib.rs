//! The writer service: outlines, drafts by section, rewrites and formats.

mod code;
mod compose;
mod draft;
mod outline;
mod rewrite;
mod tidy;

use inkloop_bus::{Handler, Step};
use inkloop_core::{
    Node, Service, Signal, article,
    flow::{Event, Failure},
};
use prost::Message;

pub struct Writer;

#[async_trait::async_trait]
impl Handler for Writer {
    fn service(&self) -> Service {
        Service::Writer
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        let signal = match node {
            Node::Outline => outline::outline(step).await,
            Node::Draft => draft::next_section(step).await,
            Node::Answer => draft::answer(step).await,
            Node::Code => code::write(step).await,
            Node::Rewrite => rewrite::rewrite(step).await,
            Node::Format => format(step).await,
            other => Err(Failure::misrouted(other)),
        };
        signal.map(Event::Done)
    }
}

async fn format(step: &mut Step) -> Result<Signal, Failure> {
    let article = article::assemble(&step.state, &step.store().materials(&step.state).await?);
    step.state.article = step.put_blob(&article.encode_to_vec()).await?;
    Ok(Signal::Ok)
}
