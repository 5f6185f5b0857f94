//! `guide`.

use std::collections::BTreeMap;

use inkloop_host::exit::Result;
use inkloop_proto::{
    self as proto, Brief, Direction, Experience,
    names::{Reason, Service},
};
use serde_json::json;

use super::{memory, report::field};
use crate::{args::Guide, client::Session, inputs, output};

pub async fn run(command: Guide, session: &Session<'_>, json: bool) -> Result {
    let (mut client, workspace) = (session.evolution(), session.workspace.clone());
    match command {
        Guide::Add { file } => {
            let (name, content) = (inputs::file_name(&file), inputs::file(&file)?);
            session.prepare_models(&[Service::Memory]).await?;
            let guide = client
                .add_guide(proto::AddGuideRequest { workspace, name, content })
                .await?
                .into_inner();
            let row = |it: &Experience| {
                let check = if it.check.is_empty() {
                    String::new()
                } else {
                    format!("  [checked: {}]", it.check)
                };
                [it.id.clone(), memory::reach(it).to_owned(), format!("{}{check}", it.lesson)]
            };
            output::list(json, &guide.lessons, ["ID", "FOR", "RULE"], row, "it holds facts alone");
            guide
                .noted
                .iter()
                .for_each(|fact| output::note(format_args!("noted in MEMORY.md: {fact}")));
            guide
                .dropped
                .iter()
                .for_each(|old| output::note(format_args!("no longer holds: {old}")));
            guide.warnings.iter().for_each(output::warn);
        }
        Guide::List => {
            let mut counts = BTreeMap::<_, usize>::new();
            let request = proto::ListExperiencesRequest { all: true, ..Default::default() };
            let all = memory::experiences(session, request).await?;
            all.into_iter()
                // A rule that another owner gave first is a merged record.
                .filter(|it| !it.guide.is_empty() && ["live", "merged"].contains(&&*it.status))
                .for_each(|it| *counts.entry(it.guide).or_default() += 1);
            let guides = Vec::from_iter(
                counts.iter().map(|(name, count)| json!({"name": name, "lessons": count})),
            );
            let row = |it: &serde_json::Value| {
                [it["lessons"].to_string(), it["name"].as_str().unwrap_or_default().into()]
            };
            output::list(
                json,
                &guides,
                ["LESSONS", "NAME"],
                row,
                "no guides; `inkloop guide add FILE` adds one",
            );
        }
        Guide::Remove { name } => {
            let guide = client
                .remove_guide(proto::RemoveGuideRequest { workspace, name })
                .await?
                .into_inner();
            output::either(
                json,
                &guide.dropped,
                format_args!("erased {} lessons and notes", guide.dropped.len()),
            );
        }
        Guide::Show { brief: text, channel } => {
            session.prepare_models(&[Service::Memory]).await?;
            let brief =
                Some(Brief { text, channel: channel.unwrap_or_default(), ..Brief::default() });
            let guidance = client
                .explain_guidance(proto::ExplainGuidanceRequest { workspace, brief })
                .await?
                .into_inner();
            guidance.warnings.iter().for_each(output::warn);
            if json {
                output::json(&guidance);
            } else {
                field("kind", &guidance.kind);
                guidance.directions.iter().for_each(show);
            }
        }
    }
    Ok(())
}

fn show(Direction { place, text, reason, detail, id, source, guide, check }: &Direction) {
    let why = match reason.parse() {
        Ok(Reason::AllJobs) => "for all jobs".into(),
        Ok(Reason::ThisKind | Reason::ThisChannel) => format!("for {detail}"),
        Ok(Reason::ThisClass) => format!("for “{detail}”"),
        Ok(Reason::OtherKinds) => format!("asked for in other kinds, such as {detail}"),
        Ok(Reason::SimilarJob) => format!("from a similar brief, “{detail}”"),
        Ok(Reason::Overruled) | Err(_) => {
            "LEFT OUT: it gives way to the brief, to one above, or to the language".into()
        }
    };
    let source = if guide.is_empty() { source } else { guide };
    let more =
        [("source", source), ("checked", check)].into_iter().filter(|(_, it)| !it.is_empty());
    let more: String = more.map(|(name, it)| format!("; {name}: {it}")).collect();
    for (at, line) in text.lines().enumerate() {
        field(if at == 0 { format!("{place} {id}") } else { String::new() }.trim(), line);
    }
    field("", &format!("({why}{more})"));
}
