//! Experiences: a situation, what happened in it, and the lesson. A situation is matched with a
//! situation, never with a lesson.

mod commands;
mod compare;
mod forget;
mod learn;
mod live;
mod recall;
mod rows;
mod teach;
mod twins;
mod unread;
mod upkeep;
mod withdraw;

use std::{collections::HashMap, time::Duration};

use inkloop_models::Caller;
use inkloop_proto::Experience;
use inkloop_store::{Connection, Transaction};
use inkloop_text as text;
use tokio::sync::MutexGuard;

use crate::{
    Memory, Result,
    index::{self, Space},
    lessons::redact,
    situation::Situation,
};

pub use compare::Side;
pub use live::Wordings;
pub use rows::MODEL;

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
    /// The first drafts' usual score in this kind of job, so far.
    pub fn with_baseline(mut self, baseline: Option<f64>) -> Self {
        self.experience.baseline = baseline;
        self
    }
}

/// The one change to a workspace's experiences that is under way, in any process.
pub struct Change<'a> {
    pub transaction: Transaction,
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
        genre: line(&experience.genre),
        topic: line(&experience.topic),
        guide: line(&experience.guide),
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
        let situation = self.reader.read(&experience, caller).await?;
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
        connection: &mut Connection,
        workspace: &str,
        id: i64,
        embedded: &Embedded,
    ) -> Result<()> {
        let key = (embedded.experience.status == LIVE).then(|| embedded.situation.topic());
        let fields = embedded.vectors.iter().map(|(&space, vector)| (space, id, &**vector));
        let all = fields.chain(key.as_deref().map(|key| (Space::Situation, id, key)));
        Ok(index::put_each(connection, workspace, self.embedder.name(), all.collect()).await?)
    }

    /// Makes the record's texts and vectors those given. Its counts stay as they are.
    async fn rewrite(
        &self,
        connection: &mut Connection,
        workspace: &str,
        id: i64,
        embedded: &Embedded,
    ) -> Result<()> {
        rows::rewrite(connection, id, embedded, self.embedder.name()).await?;
        index::remove(connection, workspace, &[&FIELDS[..], &[Space::Situation]].concat(), &[id])
            .await?;
        self.put_vectors(connection, workspace, id, embedded).await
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
