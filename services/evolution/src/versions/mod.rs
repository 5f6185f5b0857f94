//! The playbook's history, and what its owner does to it.

mod edit;
mod learning_graph;
mod rollback;
mod withdrawn;

use std::sync::Arc;

use inkloop_engine::clock;
use inkloop_flow::playbook::{Document, Playbook};
use inkloop_proto::{self as proto, PlaybookText, PlaybookVersion};
use serde_json::json;
use similar::TextDiff;
use sqlx::{Row, postgres::PgRow};

use crate::{Evolution, Result, error::invalid};

const PAGE: i64 = 100;

fn as_yaml(document: &Document) -> String {
    serde_norway::to_string(&json!(document)).unwrap_or_default()
}

impl Evolution {
    /// 0 is the current one.
    pub(crate) async fn version(
        &self,
        workspace: &str,
        asked: u32,
    ) -> Result<(u32, Arc<Playbook>)> {
        let current = self.store().current_playbook_version(workspace).await?;
        if asked > current {
            return Err(invalid(format!(
                "there is no version {asked}; the latest is {current}, as `inkloop playbook log` shows"
            )));
        }
        let version = if asked == 0 { current } else { asked };
        Ok((version, self.store().playbook(workspace, version).await?))
    }

    pub(crate) async fn get_playbook(
        &self,
        request: proto::GetPlaybookRequest,
    ) -> Result<PlaybookText> {
        let (version, playbook) = self.version(&request.workspace, request.version).await?;
        let Document { format, prompts, rules, graphs, skills } = playbook.document();
        let text = json!({"version": version, "format": format, "rules": rules, "skills": skills, "graphs": graphs, "prompts": prompts});
        Ok(PlaybookText { version, text: text.to_string() })
    }

    pub(crate) async fn diff(&self, request: proto::DiffPlaybookRequest) -> Result<PlaybookText> {
        let workspace = &request.workspace;
        let (version, from, to, label) = match request.trial {
            0 => {
                let (version, to) = self.version(workspace, request.to).await?;
                let from = if request.from == 0 { (version - 1).max(1) } else { request.from };
                (version, self.version(workspace, from).await?, to, format!("version {version}"))
            }
            trial => {
                let (base, candidate) = self.compared_in(workspace, trial).await?;
                (
                    base,
                    self.version(workspace, base).await?,
                    self.store().playbook(workspace, candidate).await?,
                    format!("trial {trial}"),
                )
            }
        };
        let (old, new) = (as_yaml(from.1.document()), as_yaml(to.document()));
        let text = TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&format!("version {}", from.0), &label)
            .to_string();
        Ok(PlaybookText { version, text })
    }

    pub(crate) async fn list_versions(
        &self,
        request: proto::ListPlaybookVersionsRequest,
    ) -> Result<proto::ListPlaybookVersionsResponse> {
        let before = if request.before == 0 { u32::MAX } else { request.before };
        Ok(proto::ListPlaybookVersionsResponse {
            versions: self.versions(&request.workspace, before, PAGE).await?,
        })
    }

    async fn changed_to(&self, workspace: &str, version: u32) -> Result<proto::PlaybookChange> {
        Ok(proto::PlaybookChange {
            version: self.versions(workspace, version + 1, 1).await?.pop(),
            trial: None,
        })
    }

    async fn versions(
        &self,
        workspace: &str,
        before: u32,
        limit: i64,
    ) -> Result<Vec<PlaybookVersion>> {
        let query = sqlx::query(
            "SELECT version, origin, change, reason, evidence, trial, status, (date_part('epoch', created_at) * 1000)::bigint AS created, live.*,
                    EXISTS (SELECT FROM trials WHERE workspace = p.workspace AND watches = p.version) AS is_compared
             FROM playbooks p, LATERAL (
                 SELECT count(*) AS jobs, round(avg(score)::numeric, 1)::float8 AS score,
                        round(avg((SELECT rating FROM feedback f WHERE f.job_id = o.job_id AND rating IS NOT NULL ORDER BY id DESC LIMIT 1)), 1)::float8 AS rating
                 FROM outcomes o WHERE o.workspace = p.workspace AND o.version = p.version) AS live
             WHERE workspace = $1 AND version < $2 ORDER BY version DESC LIMIT $3",
        );
        let read = |row: PgRow| {
            Ok(PlaybookVersion {
                version: row.try_get::<i32, _>("version")? as u32,
                origin: row.try_get("origin")?,
                change: row.try_get("change")?,
                reason: row.try_get("reason")?,
                evidence: row.try_get("evidence")?,
                trial: row.try_get::<Option<i64>, _>("trial")?.map(|id| id as u64),
                status: row.try_get("status")?,
                jobs: row.try_get::<i64, _>("jobs")? as u32,
                score: row.try_get("score")?,
                rating: row.try_get("rating")?,
                created_at: clock::rfc3339(row.try_get("created")?),
                comparison: row.try_get::<bool, _>("is_compared")?.then(Default::default),
            })
        };
        let query = query.bind(workspace).bind(i64::from(before)).bind(limit);
        let mut versions = query.try_map(read).fetch_all(self.store().pool()).await?;
        for version in versions.iter_mut().filter(|it| it.comparison.is_some()) {
            version.comparison = self.tally_of(workspace, version.version).await?;
        }
        let evidence = versions.iter_mut().flat_map(|it| &mut it.evidence).collect();
        self.name_lessons(workspace, evidence).await?;
        Ok(versions)
    }
}
