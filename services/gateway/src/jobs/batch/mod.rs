//! Taking a calendar's rows, all or none. Each is a held job, which the keeper releases when due.

mod rows;

use std::collections::{BTreeMap, HashMap};

use inkloop_calendar::{MOST_ROWS, Sent};
use inkloop_core::{brief, text};
use inkloop_keeper::Terms;
use inkloop_proto::{
    BatchResult, BatchRow, Checkpoint, ForgetJob, JobState, StoredSource, SubmitBatchRequest,
    SubmitBatchResponse,
};
use inkloop_store::admission;
use prost::Message;
use sqlx::PgConnection;

use self::rows::Stored;
use super::submit::{check_key, time_ms};
use crate::{
    DEFAULT_WORKSPACE, Gateway,
    access::{Caller, Need},
    errors::{OrStatus, Result, invalid, refused},
    uploads,
};

/// A status message travels in a header.
const PROBLEMS_NAMED: usize = 3;
/// Each job keeps its own copy of its sources.
const MOST_COPIED_BYTES: usize = 1 << 30;

/// A row that has been checked.
struct Row {
    place: usize,
    line: u32,
    key: String,
    order: JobState,
    /// Tells whether anything in it has changed.
    digest: String,
}

/// What a calendar comes to, before any of it is written.
#[derive(Default)]
struct Plan<'a> {
    added: Vec<Checkpoint>,
    updated: Vec<Checkpoint>,
    /// Each row with its job and what becomes of it.
    results: Vec<(&'a Row, String, &'static str)>,
    missing: Vec<ForgetJob>,
}

impl Gateway {
    pub(super) async fn take_batch(
        &self,
        caller: &Caller,
        request: SubmitBatchRequest,
    ) -> Result<SubmitBatchResponse> {
        let SubmitBatchRequest { workspace, name, mut rows, sources, prune } = request;
        let usual = if workspace.is_empty() { DEFAULT_WORKSPACE } else { &workspace };
        for row in &mut rows {
            if row.workspace.is_empty() {
                usual.clone_into(&mut row.workspace);
            }
            caller.may(Need::Editor, Some(&row.workspace))?;
        }
        if !(1..=MOST_ROWS).contains(&rows.len()) {
            caller.may(Need::Editor, Some(usual))?;
            return Err(invalid(format!(
                "a calendar has 1 to {MOST_ROWS} rows, and this has {}; split it",
                rows.len()
            )));
        }
        let (name, mut stored, mut texts) =
            (text::one_line(&name, 200), Vec::new(), HashMap::new());
        for source in sources {
            let (source, text) = uploads::read_sources(vec![source]).await?;
            stored.extend(source);
            texts.extend(text.into_iter().map(|text| (inkloop_store::hash(text.as_bytes()), text)));
        }
        let by_workspace = self.checked_rows(&name, rows, &stored).await?;
        let used =
            by_workspace.iter().flat_map(|(_, rows)| rows).flat_map(|row| &row.order.sources);
        if used.filter_map(|source| texts.get(&source.blob)).map(String::len).sum::<usize>()
            > MOST_COPIED_BYTES
        {
            return Err(invalid(
                "the rows' sources come to over 1 GB of text; put those that many rows share in the library",
            ));
        }

        let mut transaction = self.store().pool().begin().await.map_err(refused)?;
        admission::take_turn(&mut transaction).await.or_status()?;
        let open = admission::count_open(&mut transaction).await.or_status()?;
        let mut plan = Plan::default();
        for (terms, rows) in &by_workspace {
            plan.extend(&mut transaction, &name, terms, rows).await?;
        }
        if !plan.added.is_empty()
            && open as usize + plan.added.len() > self.options.keeper.max_open_jobs as usize
        {
            return Err(self.queue_is_full());
        }
        let missing: Vec<_> = plan.missing.iter().map(|job| &*job.job_id).collect();
        let missing = self.summaries(self.store().these_jobs(&missing).await.or_status()?).await?;
        plan.write(&mut transaction, &name, &texts, prune).await?;
        transaction.commit().await.map_err(refused)?;

        plan.results.sort_by_key(|(row, ..)| row.place);
        let ids: Vec<_> = plan.results.iter().map(|(_, job, _)| &**job).collect();
        let jobs = self.summaries(self.store().these_jobs(&ids).await.or_status()?).await?;
        let mut jobs: HashMap<_, _> = jobs.into_iter().map(|job| (job.id.clone(), job)).collect();
        let result = |(row, job, change): &(&Row, String, &str)| BatchResult {
            line: row.line,
            change: (*change).into(),
            job: jobs.remove(job),
        };
        Ok(SubmitBatchResponse { results: plan.results.iter().map(result).collect(), missing })
    }

    async fn checked_rows(
        &self,
        name: &str,
        rows: Vec<BatchRow>,
        sources: &[StoredSource],
    ) -> Result<Vec<(Terms, Vec<Row>)>> {
        let (mut by_name, mut problems) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let mut keys = HashMap::new();
        for (place, row) in rows.into_iter().enumerate() {
            let (line, workspace) =
                (if row.line == 0 { place as u32 + 1 } else { row.line }, row.workspace.clone());
            if !row.key.is_empty()
                && let Some(first) = keys.insert((workspace.clone(), row.key.clone()), line)
            {
                problems.push((line, format!("line {first} has the same key; change one")));
            }
            match self.checked_row(name, place, BatchRow { line, ..row }, sources).await {
                Ok(row) => by_name.entry(workspace).or_default().push(row),
                Err(status) => problems.push((line, status.message().to_owned())),
            }
        }
        let mut checked = Vec::new();
        for (name, rows) in by_name {
            match self.workspace(&name).await {
                Ok(workspace) => {
                    checked.push((Terms::current(self.store(), workspace).await.or_status()?, rows))
                }
                Err(status) if status.code() == tonic::Code::NotFound => {
                    problems.push((rows[0].line, status.message().to_owned()))
                }
                Err(status) => return Err(status),
            }
        }
        if problems.is_empty() {
            return Ok(checked);
        }
        problems.sort();
        let named: Vec<_> = problems
            .iter()
            .take(PROBLEMS_NAMED)
            .map(|(line, why)| format!("line {line}: {why}"))
            .collect();
        let more = match problems.len() - named.len() {
            0 => String::new(),
            more => format!(". {more} more rows are wrong"),
        };
        Err(invalid(format!("{}{more}. Nothing was queued", named.join(". "))))
    }

    async fn checked_row(
        &self,
        name: &str,
        place: usize,
        row: BatchRow,
        sources: &[StoredSource],
    ) -> Result<Row> {
        check_key(&row.key)?;
        brief::check_sources(row.sources.len(), 0).map_err(invalid)?;
        let own = row.sources.iter().map(|&place| sources.get(place as usize).cloned());
        let mut order = JobState {
            sources: own
                .collect::<Option<_>>()
                .ok_or_else(|| invalid("it uses a source that was not sent; count them from 0"))?,
            due_ms: time_ms("due_at", &row.due_at)?,
            workspace: row.workspace,
            ..self.order(row.brief, row.budget, Some(row.layout.unwrap_or_default())).await?
        };
        let digest = inkloop_store::hash(&order.encode_to_vec());
        name.clone_into(&mut order.calendar);
        Ok(Row { place, line: row.line, key: row.key, order, digest })
    }
}

impl<'a> Plan<'a> {
    /// Adds the rows of one workspace.
    async fn extend(
        &mut self,
        connection: &mut PgConnection,
        name: &str,
        terms: &Terms,
        rows: &'a [Row],
    ) -> Result<()> {
        let workspace = rows.first().map_or("", |row| &row.order.workspace);
        let (known, stored) = rows::known(connection, workspace, name, rows).await?;
        let sent = |row: &'a Row| Sent {
            key: &row.key,
            text: &row.order.brief().text,
            due_ms: row.order.due_ms,
        };
        let pairs =
            inkloop_calendar::pair(name, &known, &rows.iter().map(sent).collect::<Vec<_>>());
        let mut is_sent = vec![false; known.len()];
        for (row, pair) in rows.iter().zip(pairs) {
            let held_until = row.order.due_ms().max(1);
            let Some(at) = pair else {
                let first = terms.begin(&row.order, held_until);
                self.results.push((row, first.state().job_id.clone(), "added"));
                self.added.push(first);
                continue;
            };
            is_sent[at] = true;
            let Stored { job, digest, trace_id, accepted_ms } = stored[at].clone();
            let change = match (digest == row.digest, known[at].started) {
                (true, _) => "unchanged",
                (false, true) => "started",
                (false, false) => {
                    let order = JobState {
                        job_id: job.clone(),
                        trace_id,
                        accepted_ms,
                        ..row.order.clone()
                    };
                    self.updated.push(terms.begin(&order, held_until));
                    "updated"
                }
            };
            self.results.push((row, job, change));
        }
        let is_missing =
            |&at: &usize| !is_sent[at] && !known[at].started && known[at].calendar == name;
        let forget = |at: usize| ForgetJob {
            workspace: workspace.into(),
            job_id: stored[at].job.clone(),
            keep_lessons: false,
        };
        self.missing.extend((0..known.len()).filter(is_missing).map(forget));
        Ok(())
    }

    async fn write(
        &self,
        connection: &mut PgConnection,
        name: &str,
        texts: &HashMap<String, String>,
        prune: bool,
    ) -> Result<()> {
        admission::insert(connection, &Vec::from_iter(&self.added), None).await.or_status()?;
        admission::replace(connection, &Vec::from_iter(&self.updated)).await.or_status()?;
        let mut users = HashMap::<_, Vec<_>>::new();
        for state in self.added.iter().chain(&self.updated).map(Checkpoint::state) {
            for source in &state.sources {
                users.entry(&source.blob).or_default().push((&*state.workspace, &*state.job_id));
            }
        }
        for (hash, text) in texts {
            if let Some(jobs) = users.get(hash) {
                admission::share_text(connection, jobs, text).await.or_status()?;
            }
        }
        let taken = self.results.iter().filter(|(.., change)| *change != "started");
        rows::note(connection, name, &Vec::from_iter(taken.map(|(row, job, _)| (*row, &**job))))
            .await?;
        for job in self.missing.iter().filter(|_| prune) {
            inkloop_store::delete_job(connection, job).await.or_status()?;
        }
        Ok(())
    }
}
