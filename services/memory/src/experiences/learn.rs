//! Writes a lesson among those already kept, and records how recalled lessons have done.

use inkloop_models::cosine;
use inkloop_proto::{Experience, JobState, Retirement};
use sqlx::PgConnection;

use super::{
    Change, Embedded, LIVE,
    live::Live,
    rows::{self, MERGED, Retiring, SUPERSEDED},
};
use crate::{
    Memory, Result,
    lessons::{Author, Decision, Neighbour, settle},
    situation::similarity,
};

const CANDIDATES: usize = 200;
/// A first draft this close to the usual score says nothing about a lesson.
const NOISE_POINTS: f64 = 3.0;

#[derive(Default)]
pub struct Learned {
    /// The record that holds the lesson; `None` if an editor has said otherwise.
    pub id: Option<i64>,
    pub is_new: bool,
    pub retired: Vec<Retirement>,
}

impl Memory {
    /// `baseline` is the first drafts' usual score in this kind of job, so far.
    pub(crate) async fn learn(
        &self,
        change: &mut Change<'_>,
        workspace: &str,
        mut new: Embedded,
        job: Option<&JobState>,
        baseline: Option<f64>,
    ) -> Result<Learned> {
        new.experience = Experience { status: LIVE.into(), count: 1, baseline, ..new.experience };
        let (decision, near) = self.place(workspace, &new).await?;
        let connection = &mut *change.transaction;
        let (mut learned, mut absorbed) = (Learned::default(), Vec::new());
        let (winner, losers, wording) = match decision {
            Decision::Insert { supersedes } => {
                let job = job.map(|state| &*state.job_id);
                let id =
                    rows::insert(connection, workspace, &new, self.embedder.name(), job).await?;
                self.put_vectors(connection, workspace, id, &new).await?;
                (learned.id, learned.is_new) = (Some(id), true);
                (id, supersedes, &*new.experience.lesson)
            }
            Decision::Sighting { of, absorbs, supersedes } => {
                self.sight(connection, workspace, of, &new, job).await?;
                (learned.id, absorbed) = (Some(of), absorbs);
                (of, supersedes, &*new.experience.lesson)
            }
            Decision::Outranked { by, along_with } => {
                let editors = near.iter().find(|record| record.id == by);
                (by, along_with, editors.map_or("", |record| &record.lesson))
            }
        };
        let superseded =
            losers.into_iter().map(|id| (id, SUPERSEDED, format!("contradicts “{wording}”")));
        let merged =
            absorbed.into_iter().map(|id| (id, MERGED, format!("says the same as “{wording}”")));
        for (id, status, reason) in superseded.chain(merged).collect::<Vec<_>>() {
            let retiring =
                Retiring { id, status, reason, replaced_by: Some(winner), consolidation: None };
            learned.retired.extend(rows::retire(connection, workspace, retiring).await?);
        }
        Ok(learned)
    }

    async fn place(&self, workspace: &str, new: &Embedded) -> Result<(Decision, Vec<Live>)> {
        let calibration = self.calibration().await?;
        let near = self.near(workspace, &new.situation, &calibration, CANDIDATES).await?;

        let author = rows::author(&new.experience.author);
        let neighbours: Vec<_> = near
            .iter()
            .filter_map(|(old, inward)| {
                // An editor's word on a whole class of jobs is not the word on one job of it.
                let situation = match author {
                    Author::Editor => inward.min(similarity(
                        old.situation.as_ref()?,
                        &new.situation,
                        &calibration,
                    )),
                    Author::Model => *inward,
                };
                Some(Neighbour {
                    id: old.id,
                    lesson: &old.lesson,
                    cosine: calibration
                        .as_built_in(cosine(new.lesson_vector()?, old.vector.as_ref()?)),
                    situation,
                    author: old.author,
                    count: old.count,
                    age_days: old.age_days,
                })
            })
            .collect();
        let decision = settle(&new.experience.lesson, author, &neighbours);
        Ok((decision, near.into_iter().map(|(record, _)| record).collect()))
    }

    /// A lesson that the job had recalled is counted, but not made fresh: it may be a mere echo.
    async fn sight(
        &self,
        connection: &mut PgConnection,
        workspace: &str,
        id: i64,
        new: &Embedded,
        job: Option<&JobState>,
    ) -> Result<()> {
        let is_echo = job.is_some_and(|state| {
            state.recalled.iter().any(|recalled| recalled.id == id.to_string())
        });
        let by_editor = new.experience.author == rows::EDITOR;
        sqlx::query(
            "UPDATE experiences SET count = count + 1, job_id = CASE WHEN $3 THEN NULL ELSE job_id END,
                 seen_at = CASE WHEN NOT $2 AND ($3 OR author = 'model') THEN now() ELSE seen_at END WHERE id = $1",
        )
        .bind(id)
        .bind(is_echo)
        .bind(by_editor)
        .execute(&mut *connection)
        .await?;
        if by_editor { self.rewrite(connection, workspace, id, new).await } else { Ok(()) }
    }

    /// A lesson without a usual score, such as an editor's, takes the first one that it meets.
    pub(crate) async fn credit_recalled(
        &self,
        change: &mut Change<'_>,
        state: &JobState,
        baseline: Option<f64>,
    ) -> Result<()> {
        let ids: Vec<i64> =
            state.recalled.iter().filter_map(|recalled| recalled.id.parse().ok()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let checked = |obeyed| -> Vec<i64> {
            let found = state.recalled.iter().filter(|recalled| recalled.obeyed == Some(obeyed));
            found.filter_map(|recalled| recalled.id.parse().ok()).collect()
        };
        sqlx::query(
            "UPDATE experiences SET recalled_at = now(), baseline = coalesce(baseline, $4),
                 helped = helped + coalesce(($3 > baseline + $5)::integer, 0), hurt = hurt + coalesce(($3 < baseline - $5)::integer, 0),
                 obeyed = obeyed + (id = ANY($6))::integer, broken = broken + (id = ANY($7))::integer
             WHERE id = ANY((SELECT $2)::bigint[]) AND workspace = $1 AND status = 'live'",
        )
        .bind(&state.workspace)
        .bind(ids)
        .bind(baseline.and(state.first_score))
        .bind(baseline)
        .bind(NOISE_POINTS)
        .bind(checked(true))
        .bind(checked(false))
        .execute(&mut *change.transaction)
        .await?;
        Ok(())
    }
}
