//! What a job takes from memory as it starts: patterns, notes, voice, its series and the writer's habit.

use inkloop_bus::Step;
use inkloop_core::{Role, flow::Failure, patterns, text};
use inkloop_proto::Leg;

use super::legs;

pub async fn consult(step: &mut Step, legs: &mut [Leg]) -> Result<(), Failure> {
    let (store, state) = (step.store(), &step.state);
    let known = store.patterns(&state.workspace, true).await?;
    if let [leg] = legs
        && legs::has_a_choice_of_depth(leg)
        && patterns::favours_other_chain(&known, leg, state.brief())
    {
        leg.deep = !leg.deep;
    }
    let habit = store.length_habit(state, &step.profile(Role::Write).name).await?;
    let series_parts = store.series_parts(state).await?;
    let voice = store.voice_channel(state).await?;
    let notes = store.note_texts(&state.workspace).await?;
    freeze(step, &notes).await?;
    let state = &mut step.state;
    state.voice = voice;
    (state.hints, state.known_habit, state.series_parts) =
        (patterns::hints(&known), Some(habit), series_parts);
    Ok(())
}

async fn freeze(step: &mut Step, notes: &[String]) -> Result<(), Failure> {
    if notes.is_empty() {
        return Ok(());
    }
    let lines: Vec<_> = notes.iter().map(|note| text::one_line(note, usize::MAX)).collect();
    let tokens: u32 = lines.iter().map(|line| text::estimate_tokens(line) + 1).sum();
    if tokens > step.text_room(Role::Write) {
        let note = "route: the model's context holds only the first notes; shorten them with `inkloop notes`, or raise context_tokens";
        step.state.degraded.push(note.into());
    }
    step.state.notes = step.put_blob(lines.join("\n").as_bytes()).await?;
    Ok(())
}
