//! What editors teach: through feedback or a style guide. Evolution has read it.

use inkloop_engine::Step;
use inkloop_flow::Node;
use inkloop_guidance::scope;
use inkloop_proto::{self as proto, Experience, JobState, Kept};

use super::{
    compare::Side,
    learn::Learned,
    rows::{self, HARMFUL, Retiring},
    tidied,
};
use crate::{
    Memory, Result,
    lessons::screen,
    nodes::remember::hold_job,
    notes::{Book, Done},
};

/// Learned this often, the model's lesson is evidence too.
const RECURRING: i32 = 3;
const MOST_RECURRING: i64 = 100;

impl Memory {
    pub(crate) async fn teach(&self, request: proto::Teach) -> Result<proto::Taught> {
        let proto::Teach { workspace, job_id, experiences, helped, notes, guide } = request;
        let job = self.store.job(&job_id).await?;
        let job = job.as_ref().map(|job| job.head.state());
        if job.is_none() && !job_id.is_empty() {
            return Ok(proto::Taught::default());
        }
        let step = &mut Step::aside(&self.runtime, &workspace, Node::Remember, job).await?;
        let mut taught = proto::Taught::default();
        let screened: Vec<_> = experiences.iter().map(|it| screen(&it.lesson)).collect();
        let admitted = experiences.into_iter().zip(&screened).filter(|(_, it)| it.is_ok());
        let placed = admitted.map(|(it, _)| job.into_iter().fold(it, Experience::in_situation));
        let (placed, mut learned): (Vec<_>, _) = (placed.collect(), Vec::new());
        // A guide's rules for all jobs come first, so that its exceptions are compared with them.
        for some in placed.chunk_by(|a, b| guide.is_empty() || a.scope == b.scope) {
            self.learn_all(step, some.to_vec(), job, &mut learned).await?;
        }
        let mut learned = learned.into_iter();
        for outcome in screened {
            taught.lessons.push(match outcome {
                Ok(()) => self.kept(&workspace, learned.next().unwrap_or_default()).await?,
                Err(why) => Kept { refusal: why.to_string(), ..Kept::default() },
            });
        }
        for note in notes {
            let kept =
                noted(self.note(step, Book::Memory, &note).await?.map_err(|it| it.to_string()));
            taught.notes.push(match guide.is_empty() {
                true => kept,
                false => self.own_notes(&workspace, &guide, kept).await?,
            });
        }
        if let Some((helped, state)) = helped.zip(job) {
            let heeded = state.recalled.iter().filter(|recalled| recalled.obeyed != Some(false));
            let credit = sqlx::query(
                "UPDATE experiences SET helped = helped + $3::integer, hurt = hurt + (NOT $3)::integer WHERE workspace = $1 AND id = ANY($2) AND author = 'model'",
            );
            let heeded: Vec<i64> = heeded.filter_map(|recalled| recalled.id.parse().ok()).collect();
            credit.bind(&workspace).bind(heeded).bind(helped).execute(self.store.pool()).await?;
        }
        Ok(taught)
    }

    /// In one transaction. They are taken to agree with one another.
    pub(super) async fn learn_all(
        &self,
        step: &mut Step,
        experiences: Vec<Experience>,
        job: Option<&JobState>,
        learned: &mut Vec<Learned>,
    ) -> Result<()> {
        let (workspace, mut all) = (step.state.workspace.clone(), Vec::new());
        for experience in experiences {
            all.push(self.embed_experience(tidied(experience), &step.caller()).await?);
        }
        let placements =
            self.compare(step, &Vec::from_iter(all.iter().map(Side::from)), &[]).await?;
        let mut change = self.change(&workspace).await?;
        if let Some(job) = job
            && !hold_job(&mut change.transaction, &job.job_id).await?
        {
            return Ok(());
        }
        for (new, mut placement) in all.into_iter().zip(placements) {
            // An old rule that its guide has split in two can become only one of them.
            let is_taken =
                |id: &mut i64| learned.iter().any(|it| it.id == Some(*id) && it.own.is_none());
            placement.decision.twin.take_if(|id| !new.experience.guide.is_empty() && is_taken(id));
            learned.push(self.learn(&mut change, &workspace, (new, placement), job).await?);
        }
        Ok(change.transaction.commit().await?)
    }

    async fn kept(&self, workspace: &str, learned: Learned) -> Result<Kept> {
        let replaced = learned.retired.into_iter().filter(|it| it.status == rows::SUPERSEDED);
        Ok(Kept {
            experience: rows::one(
                self.store.pool(),
                workspace,
                learned.own.or(learned.id).unwrap_or_default(),
            )
            .await?,
            replaced: replaced.map(|it| it.lesson).collect(),
            refusal: learned
                .outranked_by
                .map(|it| format!("an editor has said “{it}”"))
                .unwrap_or_default(),
            notes: Vec::new(),
        })
    }

    pub(crate) async fn list_evidence(
        &self,
        request: proto::ListEvidence,
    ) -> Result<proto::Lessons> {
        let query = sqlx::query_as(
            "SELECT id, '{}'::text[] FROM experiences WHERE workspace = $1 AND status = 'live' AND scope <> ''
             UNION ALL (SELECT id, ARRAY(SELECT job_id::text FROM remembered WHERE experience_id = e.id ORDER BY job_id LIMIT $2)
                        FROM experiences e WHERE workspace = $1 AND status = 'live' AND scope = '' AND count >= $2 AND author = 'model'
                        ORDER BY seen_at DESC LIMIT $3)",
        );
        let query = query.bind(&request.workspace).bind(RECURRING).bind(MOST_RECURRING);
        let jobs: std::collections::HashMap<i64, Vec<String>> =
            query.fetch_all(self.store.pool()).await?.into_iter().collect();
        let live = self.live(&request.workspace, jobs.keys().copied().collect()).await?;
        let lessons = live.into_iter().map(|it| {
            let is_preference = !it.record.scope.is_empty();
            let taught_in = scope::kind(&it.situation.genre, &it.situation.channel);
            proto::Lesson {
                text: it.lesson.clone(),
                negative: it.negative,
                jobs: jobs[&it.record.id].clone(),
                scope: if is_preference { it.record.scope.clone() } else { taught_in },
                is_preference,
                ..it.record
            }
        });
        Ok(proto::Lessons { lessons: lessons.collect() })
    }

    pub(crate) async fn retire_lessons(
        &self,
        request: proto::RetireLessons,
    ) -> Result<proto::Ping> {
        let mut change = self.change(&request.workspace).await?;
        for id in request.ids {
            let reason = request.reason.clone();
            let retiring =
                Retiring { id, status: HARMFUL, reason, replaced_by: None, consolidation: None };
            rows::retire(&mut change.transaction, &request.workspace, retiring).await?;
        }
        change.transaction.commit().await?;
        Ok(proto::Ping {})
    }
}

fn noted(outcome: std::result::Result<Vec<Done>, String>) -> Kept {
    let mut kept = Kept::default();
    match outcome {
        Ok(done) => done.into_iter().for_each(|each| match each {
            Done::Added(note) => kept.notes.push(note),
            Done::Replaced { old, new } => {
                kept.replaced.push(old);
                kept.notes.push(new);
            }
            Done::Removed(old) => kept.replaced.push(old),
            Done::Duplicate(twin) => {
                kept.refusal = format!("the notes say “{twin}” already");
                kept.notes.push(twin);
            }
            _ => {}
        }),
        Err(why) => kept.refusal = why,
    }
    kept
}
