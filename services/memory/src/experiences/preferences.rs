//! Editors' preferences: lessons from feedback, which bind a kind of job whatever its topic.

use inkloop_models::{Caller, cosine};
use inkloop_proto::{self as proto, Experience};
use inkloop_style::scope::{self, Reach};
use sqlx::{PgConnection, PgExecutor};

use super::{
    Embedded, LIVE,
    live::Live,
    rows::{self, HARMFUL, Retiring, SUPERSEDED},
    tidied,
};
use crate::{
    Memory, Result,
    lessons::{Relation, relate, screen},
    nodes::remember::hold_job,
    situation::{INSIDE, PERHAPS, Situation},
};

/// The newest are considered.
const MOST_KEPT: i64 = 400;
const MOST_CHECKABLE: usize = 16;
const MOST_OTHERS: usize = 4;
/// Learned this often, the model's lesson is evidence too.
const RECURRING: i32 = 3;

/// The id, scope and lesson of each, newest first.
async fn all(executor: impl PgExecutor<'_>, workspace: &str) -> Result<Vec<(i64, String, String)>> {
    let query = sqlx::query_as(
        "SELECT id, scope, lesson FROM experiences WHERE workspace = $1 AND scope <> '' AND status = 'live' ORDER BY seen_at DESC, id DESC LIMIT $2",
    );
    Ok(query.bind(workspace).bind(MOST_KEPT).fetch_all(executor).await?)
}

impl Memory {
    /// Each with the similarity that a class of jobs has to a job in it, or perhaps in it.
    pub(super) async fn preferences_for(
        &self,
        workspace: &str,
        kind: &str,
    ) -> Result<Vec<(Live, f64)>> {
        let all = all(self.store.pool(), workspace).await?;
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let pairs: Vec<_> = all.iter().map(|(_, scope, lesson)| (&**scope, &**lesson)).collect();
        let is_checkable =
            |&(at, _): &(usize, Reach)| !inkloop_style::checks(pairs[at].1).is_empty();
        let (checkable, others): (Vec<_>, Vec<_>) =
            scope::holding(&pairs, kind).into_iter().partition(is_checkable);
        let held: Vec<_> =
            checkable.iter().take(MOST_CHECKABLE).chain(others.iter().take(MOST_OTHERS)).collect();
        let ids: Vec<_> = held.iter().map(|&&(at, _)| all[at].0).collect();
        let similarity = |record: Live| {
            let is_stated =
                held.iter().any(|&&(at, reach)| all[at].0 == record.id && reach == Reach::Stated);
            (record, if is_stated { INSIDE } else { PERHAPS })
        };
        Ok(self.live(workspace, &ids).await?.into_iter().map(similarity).collect())
    }

    pub(crate) async fn teach(&self, request: proto::Teach) -> Result<proto::Taught> {
        let proto::Teach { workspace, job_id, experiences, helped } = request;
        let Some(job) = self.store.job(&job_id).await? else { return Ok(proto::Taught::default()) };
        let (state, caller) =
            (job.head.state(), Caller { job: job_id.clone(), node: "feedback".into() });
        let mut ids = Vec::new();
        for experience in experiences.into_iter().filter(|it| screen(&it.lesson).is_ok()) {
            let experience = Experience { status: LIVE.into(), count: 1, ..experience };
            let embedded = self
                .embed_experience(tidied(experience.in_situation(state.brief().clone())), &caller)
                .await?;
            let mut change = self.change(&workspace).await?;
            if !hold_job(&mut change.transaction, &job_id).await? {
                break;
            }
            ids.extend(match embedded.experience.scope.is_empty() {
                true => self.learn(&mut change, &workspace, embedded, Some(state), None).await?.id,
                false => Some(
                    self.prefer(&mut change.transaction, &workspace, &embedded, &job_id).await?,
                ),
            });
            change.transaction.commit().await?;
        }
        if let Some(helped) = helped {
            let heeded = state.recalled.iter().filter(|recalled| recalled.obeyed != Some(false));
            let credit = sqlx::query(
                "UPDATE experiences SET helped = helped + $3::integer, hurt = hurt + (NOT $3)::integer WHERE workspace = $1 AND id = ANY($2) AND author = 'model'",
            );
            let heeded: Vec<i64> = heeded.filter_map(|recalled| recalled.id.parse().ok()).collect();
            credit.bind(&workspace).bind(heeded).bind(helped).execute(self.store.pool()).await?;
        }
        Ok(proto::Taught { ids })
    }

    /// Within its scope, it takes the place of its opposites, and joins its twin.
    async fn prefer(
        &self,
        connection: &mut PgConnection,
        workspace: &str,
        new: &Embedded,
        job: &str,
    ) -> Result<i64> {
        let Experience { scope: own, lesson, .. } = &new.experience;
        let mut rivals = all(&mut *connection, workspace).await?;
        rivals.retain(|(_, theirs, _)| scope::covers(own, theirs));
        let vectors =
            self.lesson_vectors(workspace, &Vec::from_iter(rivals.iter().map(|it| it.0))).await?;
        let calibration = self.calibration().await?;
        let relation = |(id, _, theirs): &(i64, String, String)| {
            let nearness =
                new.lesson_vector().zip(vectors.get(id)).map_or(0.0, |(a, b)| cosine(a, b));
            match relate(lesson, theirs, calibration.as_built_in(nearness)) {
                _ if scope::gist(lesson) == scope::gist(theirs) => Relation::Same,
                // A vaguer wording must not take the place of one that can be checked.
                Relation::Same if !inkloop_style::checks(theirs).is_empty() => Relation::Unrelated,
                relation => relation,
            }
        };
        let twin = rivals.iter().find(|rival| rival.1 == *own && relation(rival) == Relation::Same);
        let id = match twin {
            Some(&(id, ..)) => {
                let sighting = sqlx::query(
                    "UPDATE experiences SET count = count + (job_id IS DISTINCT FROM $2)::integer, job_id = $2, seen_at = now() WHERE id = $1",
                );
                sighting.bind(id).bind(job).execute(&mut *connection).await?;
                self.rewrite(connection, workspace, id, new).await?;
                id
            }
            None => {
                let id = rows::insert(connection, workspace, new, self.embedder.name(), Some(job))
                    .await?;
                self.put_vectors(connection, workspace, id, new).await?;
                id
            }
        };
        for &(opposite, ..) in
            rivals.iter().filter(|rival| relation(rival) == Relation::Contradicts)
        {
            let reason = format!("contradicts “{lesson}”");
            let retiring = Retiring {
                id: opposite,
                status: SUPERSEDED,
                reason,
                replaced_by: Some(id),
                consolidation: None,
            };
            rows::retire(connection, workspace, retiring).await?;
        }
        Ok(id)
    }

    pub(crate) async fn list_evidence(
        &self,
        request: proto::ListEvidence,
    ) -> Result<proto::Lessons> {
        type Row = (i64, String, String, i32, bool, Vec<u8>, Vec<String>);
        let query = sqlx::query_as(
            "SELECT id, lesson, scope, count, negative, facets, ARRAY(SELECT job_id::text FROM remembered WHERE experience_id = e.id ORDER BY job_id LIMIT $2)
             FROM experiences e WHERE workspace = $1 AND status = 'live' AND (scope <> '' OR count >= $2)
             ORDER BY scope = '', seen_at DESC, id DESC LIMIT $3",
        );
        let query = query.bind(&request.workspace).bind(RECURRING).bind(MOST_KEPT + 100);
        let lesson = |(id, text, scope, count, negative, facets, jobs): Row| {
            let is_preference = !scope.is_empty();
            let taught_in =
                || Situation::from_bytes(&facets).map(|it| it.kind()).unwrap_or_default();
            let scope = if is_preference { scope } else { taught_in() };
            proto::Lesson { id, text, scope, is_preference, count: count as u32, negative, jobs }
        };
        Ok(proto::Lessons {
            lessons: query.fetch_all(self.store.pool()).await?.into_iter().map(lesson).collect(),
        })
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
