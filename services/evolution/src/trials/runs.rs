//! A trial's jobs: started over the same bus as live ones, measured, and then erased.

use inkloop_article as article;
use inkloop_engine::{BusError, clock, first_checkpoint};
use inkloop_flow as flow;
use inkloop_guidance::{Piece, checks};
use inkloop_proto::{Brief, Budget, JobState, Workspace, names::Outcome};
use inkloop_store::{JobRecord, votes::Judged};

use super::rows::{Run, Trial};
use crate::{Evolution, Result, feedback::agreement, history::History};

/// More than a text can fail.
const GATES_WITHOUT_A_TEXT: i32 = 9;

/// Each array has the current version's figure, then the candidate's. All is empty for a spoiled pair.
#[derive(Default)]
struct Measured {
    qualities: Vec<f64>,
    gates: Vec<i32>,
    tokens: Vec<i64>,
    outcome: Option<i8>,
    by_judge: bool,
    judge_tokens: u64,
}

/// The gates that a job's text fails, and then the editors' checks that it breaks. Both outrank the judge.
fn shortfall(job: &JobRecord, history: &History, is_watch: bool) -> (i32, usize) {
    let (state, piece) =
        (job.head.state(), Piece::read(job.article.as_ref().map_or("", |it| &it.body)));
    // Only a live job is held against earlier articles, so that gate is no fair test of a watch's two.
    let gates = article::current_draft(state).and_then(|draft| draft.score.as_ref()).map(|score| {
        score.failed_gates().filter(|gate| !is_watch || gate.name != "originality").count() as i32
    });
    let wanted = history
        .wanted_of(state.kind_or_intent())
        .into_iter()
        .flat_map(|(it, _)| checks(&it.checks));
    let broken = wanted.filter(|it| {
        it.suits(piece.is_chinese()) && !it.breaches(&piece, &state.brief().text).is_empty()
    });
    (gates.unwrap_or(GATES_WITHOUT_A_TEXT), broken.count())
}

impl Evolution {
    /// Safe to repeat: the row has named the two jobs.
    pub(super) async fn launch(
        &self,
        trial: &Trial,
        run: &Run,
        workspace: &Workspace,
        tokens: u64,
    ) -> Result<()> {
        for (job, version) in run.jobs.iter().zip([trial.base, trial.candidate()]) {
            if self.store().job(job).await?.is_some() {
                continue;
            }
            let Some(source) = self.store().job(&run.source).await? else {
                return self.record(run, Measured::default()).await;
            };
            let old = source.head.state();
            let mut state = JobState {
                job_id: job.clone(),
                workspace: workspace.name.clone(),
                trace_id: clock::new_trace_id(),
                trial: true,
                replays: run.source.clone(),
                playbook_version: version,
                accepted_ms: clock::now_ms(),
                brief: Some(Brief { series: String::new(), ..old.brief().clone() }),
                budget: Some(Budget { max_tokens: Some(tokens), ..Budget::default() }),
                sources: old.sources.clone(),
                rubric: workspace.rubric.clone(),
                assignment: old.assignment.clone(),
                excerpts: old.excerpts.clone(),
                internal_excerpts: old.internal_excerpts.clone(),
                kind: old.kind.clone(),
                ..JobState::default()
            };
            // Beside a live job, all but the change must be as it was for that one.
            if trial.watches.is_some() {
                (state.recalled, state.rubric) = (old.recalled.clone(), old.rubric.clone());
            }
            flow::begin(&*self.store().playbook(&workspace.name, version).await?, &mut state);
            let _span = inkloop_telemetry::trace::open(&mut state, "evolution");
            let first = first_checkpoint(state, None);
            self.store().accept(&first, Some(job), &[], Some(&run.source), u32::MAX).await?;
            self.bus().restore(&first, 0).await?;
        }
        Ok(())
    }

    /// `None` until both have ended.
    pub(super) async fn ended(&self, run: &Run) -> Result<Option<Vec<JobRecord>>> {
        let mut ended = Vec::new();
        for job in &run.jobs {
            ended.push(self.store().job(job).await?.filter(|record| record.article.is_some()));
        }
        Ok(ended.into_iter().collect())
    }

    pub(super) async fn measure(
        &self,
        run: &Run,
        jobs: &[JobRecord],
        history: &History,
    ) -> Result<()> {
        let states: Vec<_> = jobs.iter().map(|job| job.head.state()).collect();
        let tokens: Vec<_> = states.iter().map(|state| state.usage().tokens() as i64).collect();
        let qualities: Option<Vec<_>> = states.iter().map(|state| flow::quality(state)).collect();
        // Texts by two models say nothing of the playbook.
        let models: Vec<_> =
            states.iter().map(|state| &state.habit().model).filter(|it| !it.is_empty()).collect();
        let Some(qualities) = qualities.filter(|_| models.first() == models.last()) else {
            return self.record(run, Measured { tokens, ..Measured::default() }).await;
        };
        let is_watch = !states[0].trial;
        let [current, candidate] = [0, 1].map(|at| shortfall(&jobs[at], history, is_watch));
        let texts =
            [1, 0].map(|at| jobs[at].article.as_ref().map(article::unmarked).unwrap_or_default());
        let mut measured = Measured {
            outcome: Some(current.cmp(&candidate) as i8),
            by_judge: current == candidate,
            gates: vec![current.0, candidate.0],
            judge_tokens: 0,
            qualities,
            tokens,
        };
        let mut judge = String::new();
        if measured.by_judge && texts[0] != texts[1] {
            let wanted = history.wanted_of(states[1].kind_or_intent());
            let wishes = wanted.into_iter().map(|(lesson, _)| lesson.text.clone());
            match self
                .bus()
                .ask(&agreement::pair(&run.jobs[1], [&texts[0], &texts[1]], wishes))
                .await
            {
                Ok(found) => {
                    measured.outcome = Some(found.outcome.parse().map_or(0, Outcome::sign));
                    (measured.judge_tokens, judge) = (found.tokens, found.model);
                }
                Err(BusError::Refused(_)) => {
                    (measured.outcome, measured.qualities) = Default::default()
                }
                Err(error) => return Err(error.into()),
            }
        }
        let is_choice = texts[0] != texts[1] && texts.iter().all(|text| !text.is_empty());
        if let Some(outcome) = measured.outcome.filter(|_| is_choice) {
            let ballot = Judged {
                job: &run.source,
                pair: Some(run.id),
                state: states[1],
                texts: [&texts[0], &texts[1]],
                outcome,
                judge: &judge,
            };
            self.store().add_ballot(ballot).await?;
        }
        self.record(run, measured).await
    }

    async fn record(&self, run: &Run, it: Measured) -> Result<()> {
        let update = sqlx::query(
            "UPDATE pairs SET (merits, gates, tokens, outcome, by_judge, judge_tokens) = ($2, $3, $4, $5, $6, $7) WHERE id = $1 AND merits IS NULL",
        );
        let update = update.bind(run.id).bind(it.qualities).bind(it.gates).bind(it.tokens);
        let update =
            update.bind(it.outcome.map(i16::from)).bind(it.by_judge).bind(it.judge_tokens as i64);
        update.execute(self.store().pool()).await?;
        Ok(())
    }

    /// They hold copies of briefs and sources, which must not outlive the jobs that they came from.
    pub(super) async fn erase_spent_jobs(&self, workspace: &str) -> Result<()> {
        let spent = sqlx::query_scalar(
            "SELECT id FROM jobs WHERE workspace = $1 AND trial AND NOT comparison AND id NOT IN (
                 SELECT unnest(p.jobs) FROM pairs p JOIN trials t ON t.id = p.trial WHERE t.workspace = $1 AND t.status IN ('running', 'watching') AND p.merits IS NULL)",
        );
        let spent: Vec<String> = spent.bind(workspace).fetch_all(self.store().pool()).await?;
        for job_id in spent {
            let job = inkloop_proto::ForgetJob {
                workspace: workspace.into(),
                job_id,
                keep_lessons: false,
            };
            self.store().delete_job(&job).await?;
        }
        Ok(())
    }
}
