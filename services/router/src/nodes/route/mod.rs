//! Reads the brief, once. It sees the brief and nothing else, so no source can change a route.

mod briefing;
mod legs;
mod reading;
mod skill;

use inkloop_bus::{
    Step,
    calls::{Form, Prompt},
};
use inkloop_core::{Role, Signal, flow::Failure, text};
use inkloop_proto::Route;
use serde_json::json;

use self::reading::Reading;

pub async fn run(step: &mut Step) -> Result<Signal, Failure> {
    let reading = if step.is_offline() { Reading::default() } else { read(step).await? };
    let brief = reading.applied_to(step.state.brief().clone());
    let (intents, sources) = (reading.intents(&brief), step.state.sources.len());
    let mut legs = legs::plan(&intents, &brief, sources, reading.fitting_words(), step.limits());
    let (has_material, conventions) = (reading.has_material(), reading.conventions(&brief));
    step.state.brief = Some(brief);
    briefing::consult(step, &mut legs).await?;
    step.state.route = Some(Route { legs, has_material, conventions });
    step.state.research.get_or_insert_default().queries = reading.queries();
    step.state.skill = skill::choose(step, &reading.skill).await.unwrap_or_default();

    if text::estimate_tokens(&step.state.brief().text) > step.text_room(Role::Write) {
        let note = "route: the brief is too long for the model, which saw its start and end; pass long material with --source";
        step.degrade(note.into());
    }
    Ok(Signal::Ok)
}

async fn read(step: &mut Step) -> Result<Reading, Failure> {
    let skills = skill::described(step);
    let mut form = Form::<Reading>::new(2000);
    form.schema["properties"]["skill"]["enum"] =
        ["none"].into_iter().chain(skills.keys().map(String::as_str)).collect();
    step.answer(Role::Judge, Prompt::new("route", json!({"skills": skills})), form).await
}
