//! The router service: decides a job's intents and depth, and what to turn to when a node fails.

mod briefing;
mod legs;
mod skill;

use inkloop_bus::{
    Handler, Step,
    calls::{Form, Prompt},
};
use inkloop_core::{
    Intent, Node, Role, Service, Signal,
    flow::{self, Event, Failure},
    prose, text,
};
use inkloop_proto::Route;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub struct Router;

#[async_trait::async_trait]
impl Handler for Router {
    fn service(&self) -> Service {
        Service::Router
    }

    async fn run(&self, node: Node, step: &mut Step) -> Result<Event, Failure> {
        match node {
            Node::Route => route(step).await.map(Event::Done),
            Node::Recover => Ok(Event::Recovered(flow::choose_switch(step.state.attempt()))),
            other => Err(Failure::misrouted(other)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Classified {
    #[schemars(with = "String", extend("enum" = Intent::ALL))]
    intent: Intent,
}

/// Sees the brief and nothing else, so no source can change a route.
async fn route(step: &mut Step) -> Result<Signal, Failure> {
    let brief = step.state.brief();
    let mut intents =
        brief.intent.parse().map_or_else(|_| prose::intents(&brief.text), |intent| vec![intent]);
    if intents.is_empty() {
        intents.push(if step.is_offline() { Intent::Article } else { classify(step).await? });
    }
    let on_cpu = step.profile(Role::Write).built_in;
    let mut legs = legs::plan(&intents, step.state.brief(), step.state.sources.len(), on_cpu);
    briefing::consult(step, &mut legs).await?;
    step.state.route = Some(Route { legs });
    step.state.skill = skill::choose(step).await?.unwrap_or_default();

    if text::estimate_tokens(&step.state.brief().text) > step.brief_room(Role::Write) {
        let note = "route: the brief is too long for the model, which saw its start and end; pass long material with --source";
        step.state.degraded.push(note.into());
    }
    Ok(Signal::Ok)
}

async fn classify(step: &mut Step) -> Result<Intent, Failure> {
    let prompt = Prompt { name: "route", values: json!({}) };
    Ok(step.answer(Role::Judge, prompt, Form::<Classified>::new(40)).await?.intent)
}
