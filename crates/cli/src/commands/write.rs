//! `write`, `revise` and `submit`.

use inkloop_proto::{Job, Layout, ReviseJobRequest, SubmitJobRequest};

use super::{connected, export, jobs, report};
use crate::{
    args::{Common, Delivery, Revise, Submit, Write},
    client::{Progress, Session},
    exit::{Exit, Result},
    inputs, output,
    settings::Settings,
};

pub async fn write(args: Write, settings: &Settings, common: &Common) -> Result {
    let request = inputs::request(args.order, args.delivery.output.as_deref(), &common.workspace)?;
    export::check_writable(args.delivery.output.as_deref())?;
    connected(settings, common, async |session| {
        let layout = request.layout.clone();
        let id = send(session, request).await?.id;
        deliver(session, &id, layout, args.delivery, common.json).await
    })
    .await
}

pub async fn revise(args: Revise, settings: &Settings, common: &Common) -> Result {
    let layout = inputs::layout(args.layout, args.delivery.output.as_deref())?;
    export::check_writable(args.delivery.output.as_deref())?;
    let request = ReviseJobRequest {
        id: args.id,
        workspace: common.workspace.clone(),
        instruction: args.instruction,
        section: args.section.unwrap_or_default(),
    };
    connected(settings, common, async |session| {
        let id = session.jobs().revise_job(request).await?.into_inner().id;
        deliver(session, &id, Some(layout), args.delivery, common.json).await
    })
    .await
}

/// Follows a job to its end, and hands its text over.
async fn deliver(
    session: &mut Session<'_>,
    id: &str,
    layout: Option<Layout>,
    delivery: Delivery,
    json: bool,
) -> Result {
    session.ask_for_work().await?;
    let job = session.follow(id, &mut Progress::by_step()).await?;
    if json {
        output::json(&job);
    }
    let mut saved = Ok(());
    if !job.text.is_empty() {
        if !json || delivery.output.is_some() {
            let exported = export::fetch(session, id, layout).await?;
            saved = export::hand_over(&exported, delivery.output.as_deref());
        }
        output::note(format_args!("\n{}", report::headline(&job)));
        job.noted.iter().for_each(|done| output::note(format_args!("notes: {done}")));
    }
    report::verdict(&[job], delivery.strict)?;
    saved
}

pub async fn submit(args: Submit, settings: &Settings, common: &Common) -> Result {
    let request = inputs::request(args.order, None, &common.workspace)?;
    if args.dry_run {
        return dry_run(request, common.json);
    }
    connected(settings, common, async |session| {
        let job = send(session, request).await?;
        let job = jobs::after_queueing(session, job, args.wait, common.json).await?;
        if common.json {
            output::json(&[&job]);
        }
        if args.wait { report::verdict(&[job], args.strict) } else { Ok(()) }
    })
    .await
}

async fn send(session: &Session<'_>, request: SubmitJobRequest) -> Result<Job> {
    session.warn_if_settings_differ();
    Ok(session.jobs().submit_job(request).await?.into_inner())
}

/// Reads the sources as the gateway would, so that a dry run refuses what a real one does.
fn dry_run(request: SubmitJobRequest, json: bool) -> Result {
    for source in request.sources.iter().filter(|source| source.url.is_empty()) {
        inkloop_documents::extract(&source.name, None, &source.content)
            .map_err(|error| Exit::usage(format!("{}: {error}", source.name)))?;
    }
    let brief = request.brief.unwrap_or_default();
    if json {
        output::json(&[brief]);
        return Ok(());
    }
    let fields = serde_json::json!(brief);
    for (name, value) in fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !matches!(&*value.to_string(), "null" | "\"\"" | "[]"))
    {
        output::line(format_args!(
            "{name}: {}",
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        ));
    }
    Ok(())
}
