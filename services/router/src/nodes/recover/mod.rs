//! Level 2 of the ladder. It stands in no graph: a job comes here when retries have not helped.

use inkloop_bus::Step;
use inkloop_core::flow::{self, Event};

pub fn run(step: &Step) -> Event {
    Event::Recovered(flow::choose_switch(step.state.attempt()))
}
