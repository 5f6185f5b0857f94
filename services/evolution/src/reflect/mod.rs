//! The `reflect` node: a job's lesson, and the conventions that its brief states.

mod lesson;
mod sharpen;
mod standing;

use inkloop_bus::Step;
use inkloop_core::flow::Failure;
use inkloop_proto::Reflection;
use prost::Message;

pub use sharpen::sharpened;

pub async fn reflect(step: &mut Step) -> Result<(), Failure> {
    if step.state.learning_off {
        return Ok(());
    }
    let lesson = lesson::draw(step).await?.unwrap_or_default();
    let reflection = Reflection { notes: standing::orders(step).await?, ..lesson };
    if reflection != Reflection::default() {
        step.state.reflection = step.put_blob(&reflection.encode_to_vec()).await?;
    }
    Ok(())
}
