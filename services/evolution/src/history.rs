//! What a workspace's jobs and editors have shown lately.

use std::collections::{HashMap, HashSet};

use inkloop_flow::playbook::Document;
use inkloop_guidance::{Check, RuleChecks, checks, scope};
use inkloop_proto::{Lesson, ListEvidence, Usage, names::Intent};
use inkloop_text as text;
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
    pub quality: f64,
    pub gates: Vec<String>,
    pub faults: Vec<String>,
    pub signals: Vec<String>,
    pub usage: Usage,
}

impl Outcome {
    /// Whether a change could alter how this job is written. On any other job, a pair is a coin toss
    /// that hides what the change does.
    pub fn is_touched(&self, current: &Document, changed: &Document) -> bool {
        let as_met = |document: &Document| {
            let mut met = document.clone();
            met.skills.retain(|name, skill| match skill.kind.is_empty() {
                // Nobody knows yet which briefs would be given a new skill of the team's own.
                true => *name == self.skill || !current.skills.contains_key(name),
                false => *name == self.skill || scope::covers(&skill.kind, &self.kind),
            });
            let vertices = met.graphs.values_mut().flat_map(|graph| graph.nodes.values_mut());
            vertices.for_each(|vertex| vertex.skip_for.retain(|kind| *kind == self.kind));
            met
        };
        as_met(current) != as_met(changed)
    }
}

#[derive(Default)]
pub struct History {
    /// Newest first.
    pub outcomes: Vec<Outcome>,
    /// A preference's `jobs` are those whose feedback taught it.
    pub lessons: Vec<Lesson>,
    /// Of the current playbook.
    pub rule_checks: RuleChecks,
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
            (ground.kind.is_empty() || scope::covers(&ground.kind, &outcome.kind))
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
    pub fn wanted_of(&self, kind: &str) -> Vec<(&Lesson, scope::Fit)> {
        scope::holding(&Vec::from_iter(self.preferences()), kind)
    }

    /// Whether a line of the playbook is this lesson, in its words, a twin's, or its checks.
    pub fn says(&self, line: &str, lesson: &Lesson) -> bool {
        let mut twins = self.lessons.iter().filter(|it| it.group == lesson.group);
        twins.any(|it| text::fold(&it.text) == text::fold(line))
            || (!lesson.checks.is_empty() && self.rule_checks.get(line) == Some(&lesson.checks))
    }

    pub fn contradicts(&self, line: &str, lesson: &Lesson) -> bool {
        let own = self.rule_checks.get(line).map_or(&[][..], Vec::as_slice);
        Check::any_oppose(&checks(own), &checks(&lesson.checks))
            || self.lessons.iter().any(|it| it.text == line && scope::oppose(it, lesson))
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
                quality: row.try_get("merit")?,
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
        let (_, playbook) = self.version(workspace, 0).await?;
        let rule_checks =
            self.store().rule_checks(workspace, &playbook.document().standing_lines()).await?;
        Ok(History { outcomes, lessons, rule_checks })
    }
}

#[cfg(test)]
mod tests {
    use inkloop_flow::playbook::{Rule, Skill};

    use super::*;

    #[test]
    fn a_skill_touches_only_the_jobs_that_would_be_given_it() {
        inkloop_flow::playbook::install_prompts(inkloop_playbooks::PROMPTS);
        let with = |kind: &str, body: &str| {
            let (mut document, description) = (Document::shipped().clone(), String::new());
            let skill = Skill { description, body: body.into(), kind: kind.into(), pinned: false };
            document.skills.insert("own".into(), skill);
            document
        };
        let touched = |current: &Document, changed: &Document| {
            [("news/wechat", ""), ("poem", "own"), ("poem", "")].map(|(kind, skill)| {
                let job = Outcome { kind: kind.into(), skill: skill.into(), ..Outcome::default() };
                job.is_touched(current, changed)
            })
        };
        let (plain, mut ruled) = (Document::shipped(), with("", "a"));
        ruled.rules.push(Rule { text: "Be calm.".into(), pinned: false });
        assert_eq!(touched(plain, &with("news", "a")), [true, true, false]);
        assert_eq!(touched(&with("", "a"), &with("", "b")), [false, true, false]);
        assert_eq!(touched(plain, &with("", "a")), [true; 3]);
        assert_eq!(touched(&with("", "a"), &ruled), [true; 3]);
    }
}
