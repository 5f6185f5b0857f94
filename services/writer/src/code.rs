//! The `code` node. The program is text to inkloop, and is never run.

use inkloop_bus::{
    Step,
    calls::{Prompt, passages_within},
};
use inkloop_core::{Role, Signal, flow::Failure, text};
use serde_json::json;

use crate::{compose, draft, material};

pub async fn write(step: &mut Step) -> Result<Signal, Failure> {
    let materials = step.store().materials(&step.state).await?;
    let (room, reviewed) = (step.room(Role::Write), step.state.best.clone().unwrap_or_default());
    let values = json!({
        "points": step.state.research().points,
        "passages": passages_within(&materials, 1..=step.state.research().passages, room / 3),
        "background": material::background(&step.state, &materials, room / 6),
        "text": text::abridge(&materials.markdown(&reviewed), room),
        "findings": reviewed.score.unwrap_or_default().findings,
    });
    let reply = step.prose_up_to(Prompt { name: "code", values }, step.leg().words).await?;
    let mut draft = draft::unplanned(step, 1);
    compose::store(step, &mut draft.sections[0], &fenced(reply.text), reply.truncated).await?;
    step.state.draft = Some(draft);
    Ok(Signal::Ok)
}

/// Outside a fence, `items[1]` would be taken for a citation.
fn fenced(reply: String) -> String {
    match reply.lines().filter(|line| line.trim_start().starts_with("```")).count() {
        0 => format!("```\n{reply}\n```"),
        fences if fences % 2 == 1 => format!("{reply}\n```"),
        _ => reply,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_program_always_stands_in_a_closed_fence() {
        for reply in ["a[1]", "```\na[1]", "```\na[1]\n```"] {
            assert_eq!(super::fenced(reply.into()), "```\na[1]\n```");
        }
    }
}
