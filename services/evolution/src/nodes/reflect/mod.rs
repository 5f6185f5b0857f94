//! The `reflect` node: a job's lesson, and the conventions that its brief states.

mod lesson;

use inkloop_bus::Step;
use inkloop_core::flow::Failure;
use inkloop_proto::Reflection;
use prost::Message;

pub async fn run(step: &mut Step) -> Result<(), Failure> {
    if step.state.learning_off || step.state.is_experiment() {
        return Ok(());
    }
    let lesson = lesson::draw(step).await?.unwrap_or_default();
    let reflection = Reflection { notes: step.state.route().conventions.clone(), ..lesson };
    if reflection != Reflection::default() {
        step.state.reflection = step.put_blob(&reflection.encode_to_vec()).await?;
    }
    Ok(())
}
