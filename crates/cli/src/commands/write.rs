//! `write` and `submit`.

use std::path::Path;

use inkloop_proto::{Job, SubmitJobRequest};

use super::{connected, jobs, report};
use crate::{
    args::{Common, Submit, Write},
    client::{Progress, Session},
    exit::{Exit, Result},
    inputs, output,
    settings::Settings,
};

pub async fn write(args: Write, settings: &Settings, common: &Common) -> Result {
    let request = inputs::request(args.order, &common.workspace)?;
    if let Some(path) = &args.output {
        check_writable(path)?;
    }
    connected(settings, common, async |session| {
        let id = send(session, request).await?.id;
        session.ask_for_work().await?;
        let job = session.follow(&id, &mut Progress::by_step()).await?;

        let saved =
            args.output.as_ref().filter(|_| !job.text.is_empty()).map(|path| save(path, &job));
        if common.json {
            output::json(&job);
        } else if !job.text.is_empty() && !matches!(saved, Some(Ok(()))) {
            output::line(&job.text);
        }
        if !job.text.is_empty() {
            output::note(format_args!("\n{}", report::headline(&job)));
        }
        report::verdict(&[job], args.strict)?;
        saved.unwrap_or(Ok(()))
    })
    .await
}

pub async fn submit(args: Submit, settings: &Settings, common: &Common) -> Result {
    let request = inputs::request(args.order, &common.workspace)?;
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

/// Before the job is paid for, and without touching a file that is there.
fn check_writable(path: &Path) -> Result {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let probe = if path.exists() {
        std::fs::OpenOptions::new().append(true).open(path)
    } else {
        tempfile::tempfile_in(folder)
    };
    probe.map(drop).map_err(|error| {
        Exit::usage(format!(
            "{} cannot be written ({error}); give -o a file in a folder that exists",
            path.display()
        ))
    })
}

fn save(path: &Path, job: &Job) -> Result {
    let saved = std::fs::write(path, format!("{}\n", job.text));
    saved.map_err(|error| {
        Exit::failed(format!(
            "{} cannot be written ({error}); `inkloop jobs show {}` has the text",
            path.display(),
            job.id
        ))
    })
}
