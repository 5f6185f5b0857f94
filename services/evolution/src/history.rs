//! What a workspace's jobs and editors have shown lately.

use std::collections::{HashMap, HashSet};

use inkloop_core::Intent;
use inkloop_proto::{Lesson, ListEvidence, Usage};
use inkloop_style::scope;
use prost::Message;
use sqlx::{Row, postgres::PgRow};

use crate::{Evolution, Result};

const RECENT_JOBS: i64 = 500;

/// A live job that no outage or limit had a hand in.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub job: String,
    pub intent: String,
    pub kind: String,
    pub skill: String,
    pub brief_hash: String,
    pub merit: f64,
    pub gates: Vec<String>,
    pub faults: Vec<String>,
    pub signals: Vec<String>,
    pub usage: Usage,
}

#[derive(Default)]
pub struct History {
    /// Newest first.
    pub outcomes: Vec<Outcome>,
    /// A preference's `jobs` are those whose feedback taught it.
    pub lessons: Vec<Lesson>,
}

/// The past briefs that a trial may run on.
#[derive(Clone, Debug, Default)]
pub struct Ground {
    /// Empty for any kind of job, and for any intent that is published.
    pub kind: String,
    pub intent: String,
    /// The jobs that the candidate was derived from.
    pub derived: Vec<String>,
}

impl History {
    /// Each brief once, newest first.
    pub fn held_out(&self, ground: &Ground) -> Vec<&Outcome> {
        let derived = self.outcomes.iter().filter(|outcome| ground.derived.contains(&outcome.job));
        let mut used: HashSet<_> = derived.map(|outcome| &outcome.brief_hash).collect();
        let suits = |outcome: &&Outcome| {
            (ground.kind.is_empty() || ground.kind == outcome.kind)
                && match ground.intent.as_str() {
                    "" => outcome.intent.parse().is_ok_and(Intent::is_published),
                    intent => intent == outcome.intent,
                }
        };
        self.outcomes
            .iter()
            .filter(suits)
            .filter(|outcome| used.insert(&outcome.brief_hash))
            .collect()
    }

    pub fn preferences(&self) -> impl Iterator<Item = &Lesson> {
        self.lessons.iter().filter(|lesson| lesson.is_preference)
    }

    /// What editors are known or likely to want of a kind of job.
    pub fn wanted_of(&self, kind: &str) -> Vec<(&Lesson, scope::Reach)> {
        let preferences: Vec<_> = self.preferences().collect();
        let pairs: Vec<_> = preferences.iter().map(|it| (&*it.scope, &*it.text)).collect();
        scope::holding(&pairs, kind)
            .into_iter()
            .map(|(at, reach)| (preferences[at], reach))
            .collect()
    }
}

impl Evolution {
    pub(crate) async fn history(&self, workspace: &str) -> Result<History> {
        let query = sqlx::query(
            "SELECT * FROM outcomes WHERE workspace = $1 AND merit IS NOT NULL ORDER BY ended_at DESC LIMIT $2",
        );
        let read = |row: PgRow| {
            Ok(Outcome {
                job: row.try_get("job_id")?,
                intent: row.try_get("intent")?,
                kind: row.try_get("kind")?,
                skill: row.try_get("skill")?,
                brief_hash: row.try_get("brief_hash")?,
                merit: row.try_get("merit")?,
                gates: row.try_get("gates")?,
                faults: row.try_get("faults")?,
                signals: row.try_get("signals")?,
                usage: Usage::decode(row.try_get::<&[u8], _>("usage")?).unwrap_or_default(),
            })
        };
        let outcomes = query
            .bind(workspace)
            .bind(RECENT_JOBS)
            .try_map(read)
            .fetch_all(self.store().pool())
            .await?;

        let mut lessons =
            self.bus().ask(&ListEvidence { workspace: workspace.to_owned() }).await?.lessons;
        let taught = sqlx::query_as(
            "SELECT lesson, array_agg(DISTINCT job_id::text) FROM (SELECT * FROM feedback WHERE workspace = $1 ORDER BY created_at DESC LIMIT 2000) AS recent,
                 unnest(lessons) AS lesson GROUP BY lesson",
        );
        let mut taught: HashMap<i64, Vec<String>> =
            taught.bind(workspace).fetch_all(self.store().pool()).await?.into_iter().collect();
        for lesson in lessons.iter_mut().filter(|lesson| lesson.is_preference) {
            lesson.jobs = taught.remove(&lesson.id).unwrap_or_default();
        }
        Ok(History { outcomes, lessons })
    }
}
