//! Experiences: a situation, what happened in it, and the lesson. A situation is matched with a
//! situation, never with a lesson.

mod commands;
mod forget;
mod learn;
mod live;
mod preferences;
mod recall;
mod rows;
mod upkeep;

use std::{collections::HashMap, time::Duration};

use inkloop_core::text;
use inkloop_models::Caller;
use inkloop_proto::Experience;
use sqlx::{PgConnection, Postgres, Transaction};
use tokio::sync::MutexGuard;

pub use live::Wordings;
pub use rows::MODEL;

use crate::{
    Memory, Result,
    index::{self, Space},
    lessons::redact,
    situation::{Calibration, Situation, similarity},
};
use live::Live;

/// Under this similarity, an experience is not recalled.
const REFERENCE: f64 = 0.65;
/// Over this, its lesson is a constraint.
const CONSTRAINT: f64 = 0.85;
const LIVE: &str = "live";
const FIELDS: [Space; 4] = [Space::Problem, Space::Handling, Space::Result, Space::Lesson];
const SITUATION_TOKENS: u32 = 200;
const FIELD_CHARACTERS: usize = 400;

/// An experience with all that the embedder makes of it.
pub struct Embedded {
    experience: Experience,
    situation: Situation,
    /// Of the fields that are not empty.
    vectors: HashMap<Space, Vec<f32>>,
}

impl Embedded {
    fn lesson_vector(&self) -> Option<&[f32]> {
        self.vectors.get(&Space::Lesson).map(Vec::as_slice)
    }
}

/// The one change to a workspace's experiences that is under way, in any process.
pub struct Change<'a> {
    pub transaction: Transaction<'static, Postgres>,
    _turn: MutexGuard<'a, ()>,
}

fn field(experience: &Experience, space: Space) -> &str {
    match space {
        Space::Problem => &experience.problem,
        Space::Handling => &experience.handling,
        Space::Result => &experience.result,
        _ => &experience.lesson,
    }
}

/// Each text on one line, within its limit and without secrets.
pub fn tidied(experience: Experience) -> Experience {
    let line = |text: &str| text::one_line(&redact(text), FIELD_CHARACTERS);
    let situation = redact(&text::clean(&experience.situation));
    Experience {
        situation: text::abridge(situation.trim(), SITUATION_TOKENS),
        channel: line(&experience.channel),
        audience: line(&experience.audience),
        tone: line(&experience.tone),
        intent: line(&experience.intent),
        problem: line(&experience.problem),
        handling: line(&experience.handling),
        result: line(&experience.result),
        lesson: line(&experience.lesson),
        scope: line(&experience.scope),
        reason: text::one_line(&experience.reason, 2 * FIELD_CHARACTERS),
        ..experience
    }
}

impl Memory {
    pub(crate) async fn embed_experience(
        &self,
        experience: Experience,
        caller: &Caller,
    ) -> Result<Embedded> {
        let spaces: Vec<_> =
            FIELDS.into_iter().filter(|&space| !field(&experience, space).is_empty()).collect();
        let texts: Vec<_> =
            spaces.iter().map(|&space| field(&experience, space).to_owned()).collect();
        let vectors = spaces.into_iter().zip(self.embed(&texts, caller).await?).collect();
        let situation = self.reader.read(&experience.brief(), caller).await?;
        Ok(Embedded { experience, situation, vectors })
    }

    pub(crate) async fn change(&self, workspace: &str) -> Result<Change<'_>> {
        let _turn = self.changing.lock().await;
        let transaction =
            self.store.lock("inkloop.experiences", workspace, Duration::from_secs(20)).await?;
        Ok(Change { transaction, _turn })
    }

    /// Only a live record has its situation in the index, so that retired ones crowd out nothing.
    async fn put_vectors(
        &self,
        connection: &mut PgConnection,
        workspace: &str,
        id: i64,
        embedded: &Embedded,
    ) -> Result<()> {
        let key = (embedded.experience.status == LIVE).then(|| embedded.situation.key());
        let fields = embedded.vectors.iter().map(|(&space, vector)| (space, id, &**vector));
        let all = fields.chain(key.as_deref().map(|key| (Space::Situation, id, key)));
        Ok(index::put_each(connection, workspace, self.embedder.name(), all.collect()).await?)
    }

    /// Makes the record's texts and vectors those given. Its counts stay as they are.
    async fn rewrite(
        &self,
        connection: &mut PgConnection,
        workspace: &str,
        id: i64,
        embedded: &Embedded,
    ) -> Result<()> {
        rows::rewrite(connection, id, embedded, self.embedder.name()).await?;
        index::remove(connection, workspace, &[&FIELDS[..], &[Space::Situation]].concat(), &[id])
            .await?;
        self.put_vectors(connection, workspace, id, embedded).await
    }

    /// Of the records that the index nominates, those that bear on the situation, and how far.
    async fn near(
        &self,
        workspace: &str,
        situation: &Situation,
        calibration: &Calibration,
        candidates: usize,
    ) -> Result<Vec<(Live, f64)>> {
        let nominated =
            self.index.nearest(workspace, Space::Situation, &situation.query(), candidates).await?;
        let ids: Vec<_> = nominated.into_iter().map(|(id, _)| id).collect();
        let compared = self.live(workspace, &ids).await?.into_iter().filter_map(|record| {
            let similarity = similarity(situation, record.situation.as_ref()?, calibration);
            (similarity >= REFERENCE).then_some((record, similarity))
        });
        Ok(compared.collect())
    }

    async fn lesson_vectors(&self, workspace: &str, ids: &[i64]) -> Result<HashMap<i64, Vec<f32>>> {
        Ok(index::get(self.store.pool(), workspace, Space::Lesson, self.embedder.name(), ids)
            .await?)
    }

    /// Gives the number of records that another embedder had stored.
    pub(crate) async fn reindex_experiences(
        &self,
        workspace: &str,
        dimension: usize,
        caller: &Caller,
    ) -> Result<u32> {
        let (pool, embedder) = (self.store.pool(), self.embedder.name());
        let ids = index::foreign(pool, workspace, Space::Lesson, embedder, dimension).await?;
        for &id in &ids {
            let Some(experience) = rows::one(pool, workspace, id).await? else { continue };
            let mut embedded = self.embed_experience(experience, caller).await?;
            let mut change = self.change(workspace).await?;
            // It may have been retired or forgotten meanwhile.
            let Some(now) = rows::one(&mut *change.transaction, workspace, id).await? else {
                continue;
            };
            embedded.experience.status = now.status;
            self.rewrite(&mut change.transaction, workspace, id, &embedded).await?;
            change.transaction.commit().await?;
        }
        Ok(ids.len() as u32)
    }
}
