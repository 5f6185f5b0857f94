//! `submit`, of one brief or of a calendar.

use std::path::Path;

use inkloop_calendar::{DateOrder, Options, Problem, Row};
use inkloop_core::text;
use inkloop_proto::{BatchRow, Source, SubmitBatchRequest, SubmitBatchResponse};
use jiff::Timestamp;

use super::{connected, jobs, report};
use crate::{
    args::{self, Common, Order, Submit},
    exit::{Exit, Result},
    inputs, output,
    settings::Settings,
};

const PROBLEMS_SHOWN: usize = 100;

pub async fn run(args: Submit, settings: &Settings, common: &Common) -> Result {
    let now = Timestamp::now().to_zoned_datetime(inputs::time_zone(args.tz.as_deref())?);
    let date_order = args.date_order.map(|order| match order {
        args::DateOrder::Dmy => DateOrder::DayFirst,
        args::DateOrder::Mdy => DateOrder::MonthFirst,
    });
    let due = args.due.as_ref().map(|due| inkloop_calendar::due(due, &now, date_order));
    let due = due.transpose().map_err(Exit::usage)?;
    if let Some(path) = args.batch.clone() {
        let usual = Row { due, workspace: common.workspace.clone(), ..Row::default() };
        return batch(&path, args, Options { now, date_order, usual }, settings, common).await;
    }
    let mut request =
        inputs::request(&args.brief.unwrap_or_default(), args.order, None, &common.workspace)?;
    request.idempotency_key = args.key.unwrap_or_default();
    request.due_at = due.map(|due| due.to_string()).unwrap_or_default();
    if args.dry_run {
        request.sources.iter().try_for_each(check)?;
        let row = BatchRow {
            brief: request.brief,
            due_at: request.due_at,
            workspace: request.workspace,
            ..BatchRow::default()
        };
        show(&[row], common.json);
        return Ok(());
    }
    connected(settings, common, async |session| {
        session.warn_if_settings_differ();
        let job = session.jobs().submit_job(request).await?.into_inner();
        let job = jobs::after_queueing(session, job, args.wait, common.json).await?;
        if common.json {
            output::json(&[&job]);
        }
        if args.wait { report::verdict(&[job], args.strict) } else { Ok(()) }
    })
    .await
}

async fn batch(
    path: &Path,
    args: Submit,
    options: Options,
    settings: &Settings,
    common: &Common,
) -> Result {
    let Submit { order, prune, wait, strict, dry_run, .. } = args;
    let now = options.now.timestamp();
    let request = SubmitBatchRequest { prune, ..read(path, order, options)? };
    if dry_run {
        show(&request.rows, common.json);
        return Ok(());
    }
    connected(settings, common, async |session| {
        session.warn_if_settings_differ();
        let taken = session.jobs().submit_batch(request).await?.into_inner();
        sum_up(&taken, prune, now);
        let mut jobs: Vec<_> = taken.results.into_iter().filter_map(|result| result.job).collect();
        if !common.json {
            jobs.iter().for_each(|job| output::line(&job.id));
        }
        if wait {
            jobs::follow_all(session, &mut jobs).await?
        } else {
            jobs::warn_if_unattended(session, &jobs)
        }
        if common.json {
            output::json(&jobs);
        }
        if wait { report::verdict(&jobs, strict) } else { Ok(()) }
    })
    .await
}

/// The order fills what a row leaves empty.
pub fn read(path: &Path, order: Order, mut options: Options) -> Result<SubmitBatchRequest> {
    let usual = &mut options.usual;
    (usual.brief, usual.budget) = (inputs::asked(&order), inputs::budget(&order.limits)?);
    usual.layout = inputs::layout(order.layout, None)?;
    usual.sources = order.sources.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let refuse = |problems: Vec<Problem>| {
        for problem in problems.iter().take(PROBLEMS_SHOWN) {
            output::note(format_args!("error: {}: {problem}", path.display()));
        }
        if problems.len() > 1 {
            output::note(format_args!("{} problems in all; nothing was queued", problems.len()));
        }
        Exit::silent(Exit::USAGE)
    };
    let name = inputs::file_name(path);
    let calendar =
        inkloop_calendar::read(&name, &inputs::file_or_input(path)?, &options).map_err(refuse)?;
    if !calendar.ignored.is_empty() {
        output::warn(format_args!("ignored columns: {}", calendar.ignored.join(", ")));
    }
    calendar.warnings.iter().for_each(output::warn);
    let open = |given: &str| {
        let beside = path.with_file_name("").join(given);
        let is_beside = beside.exists() && !options.usual.sources.iter().any(|it| it == given);
        let path = if is_beside { &beside } else { Path::new(given) };
        let read = inputs::file(path).map(|content| Source {
            name: inputs::file_name(path),
            content,
            url: String::new(),
        });
        read.and_then(|source| check(&source).map(|()| source)).map_err(|error| error.message)
    };
    calendar.request(inkloop_calendar::name_of(&name), open).map_err(refuse)
}

/// Reads a source as the gateway will.
fn check(source: &Source) -> Result {
    if source.url.is_empty() {
        inputs::extract(&source.name, &source.content).map(drop)
    } else {
        Ok(())
    }
}

fn sum_up(taken: &SubmitBatchResponse, pruned: bool, now: Timestamp) {
    let with = |change| taken.results.iter().filter(move |result| result.change == change);
    for late in with("started") {
        output::warn(format_args!(
            "line {}: its job has started, so the change was not made; use `inkloop revise`, or add a row",
            late.line
        ));
    }
    for job in &taken.missing {
        let fate = if pruned { "was removed" } else { "will still be written; --prune removes it" };
        output::warn(format_args!(
            "\"{}\" is no longer in the file, and {fate}",
            text::one_line(&job.brief().text, 60)
        ));
    }
    let due =
        with("added").filter_map(|result| result.job.as_ref()?.due_at.parse::<Timestamp>().ok());
    if let past @ 1.. = due.filter(|due| *due < now).count() {
        output::warn(format_args!("new rows that are past their due time start at once: {past}"));
    }
    let [added, updated, unchanged] = ["added", "updated", "unchanged"].map(|it| with(it).count());
    output::note(format_args!("{added} added, {updated} updated, {unchanged} unchanged"));
}

fn show(rows: &[BatchRow], json: bool) {
    output::note(
        "this is the flags, a plainly stated length and the script; the rest is read when the job starts",
    );
    let briefs = rows.iter().map(|row| {
        let mut brief = serde_json::json!(row.brief);
        brief["due"] = serde_json::json!(Some(&row.due_at).filter(|due| !due.is_empty()));
        brief["workspace"] = serde_json::json!(row.workspace);
        brief
    });
    if json {
        return output::json(&briefs.collect::<Vec<_>>());
    }
    for (index, brief) in briefs.enumerate() {
        if index > 0 {
            output::line("");
        }
        for (name, value) in brief.as_object().into_iter().flatten() {
            let shown = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            if !value.is_null() && !matches!(&*shown, "" | "[]" | "false") && name != "provisional"
            {
                output::line(format_args!("{name}: {shown}"));
            }
        }
    }
}
