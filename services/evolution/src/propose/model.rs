//! A change that a model proposes, from recent findings, editors' lessons and lost comparisons.

use std::collections::HashSet;

use inkloop_flow::{
    Input,
    graph::Vertex,
    playbook::{Document, Rule, Skill},
};
use inkloop_guidance::scope;
use inkloop_prompting::{Asking, Form, Prompt};
use inkloop_proto::names::{Intent, Outcome, Role, Source};
use inkloop_text as text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Proposal, rules::first};
use crate::{
    Evolution, Result,
    history::{Ground, History},
    statistics::FEWEST_PAIRS,
};

/// Those that only the writer sees. A change to one that the checks share could win by blinding them.
const PROMPTS: [&str; 4] = ["sketch", "outline", "draft", "rewrite"];
/// Jobs and feedback since the model was last asked, before it is asked unbidden.
const ENOUGH_NEWS: i64 = 10;
/// No trial runs on a brief whose findings were shown.
const JOBS_SHOWN: usize = 6;
const LESSONS_SHOWN: usize = 24;
const ITEM_CHARACTERS: usize = 500;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    None,
    Rule,
    Prompt,
    Skill,
    Graph,
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    reason: String,
    evidence: Vec<usize>,
    kind: Kind,
    name: String,
    old: String,
    new: String,
}

/// One piece of evidence.
struct Item {
    /// For the model.
    line: String,
    /// What is stored: its lesson or its job, so that its words go when that is erased.
    reference: String,
    /// No trial runs on their briefs.
    jobs: Vec<String>,
}

fn parts(document: &Document) -> Vec<(Kind, &str, String)> {
    let rules = document.rules.iter().map(|rule| format!("- {}\n", rule.text)).collect();
    let prompts = PROMPTS
        .iter()
        .filter_map(|&name| Some((Kind::Prompt, name, document.prompts.get(name)?.clone())));
    let skills = document
        .skills
        .iter()
        .filter(|(_, it)| !it.pinned)
        .map(|(name, it)| (Kind::Skill, &**name, it.body.clone()));
    let name = Intent::Article.name();
    let graph = serde_norway::to_string(&json!(document.graphs.get(name))).unwrap_or_default();
    prompts
        .chain(skills)
        .chain([(Kind::Graph, name, graph), (Kind::Rule, "rules", rules)])
        .collect()
}

impl Change {
    /// `None` if it does not fit the playbook, or gives one that is unsound.
    fn applied_to(&self, current: &Document) -> Option<Document> {
        // The prompt showed each tag with another bracket.
        let [old, new] = [&self.old, &self.new].map(|it| text::clean(it).replace('‹', "<"));
        let shown = parts(current)
            .into_iter()
            .find(|(kind, name, _)| (*kind, *name) == (self.kind, &*self.name));
        let changed = shown.and_then(|(.., text)| match text.matches(&old).count() {
            _ if old.is_empty() => Some(format!("{}\n{new}\n", text.trim_end())),
            1 => Some(text.replace(&old, &new)),
            _ => None,
        });
        let (mut document, name) = (current.clone(), self.name.clone());
        match self.kind {
            Kind::None => return None,
            Kind::Rule => {
                document.rules.push(Rule { text: text::one_line(&new, usize::MAX), pinned: false })
            }
            Kind::Prompt => _ = document.prompts.insert(name, changed?),
            Kind::Graph => {
                _ = document.graphs.insert(name, serde_norway::from_str(&changed?).ok()?)
            }
            Kind::Skill if current.skills.contains_key(&name) => {
                document.skills.get_mut(&name)?.body = changed?
            }
            Kind::Skill => {
                let skill = Skill {
                    description: Skill::description_for(&name),
                    body: new,
                    kind: name.clone(),
                    pinned: false,
                };
                document.skills.entry(Skill::name_for(&name)).or_insert(skill);
            }
        }
        let is_testable = for_schedules(&document) == for_schedules(current);
        Some(document).filter(|it| is_testable && it != current && it.check_as_new().is_ok())
    }

    fn ground(&self, document: &Document, derived: Vec<String>) -> Ground {
        let skill =
            document.skills.get(&self.name).or(document.skills.get(&Skill::name_for(&self.name)));
        let kind = skill
            .filter(|_| self.kind == Kind::Skill)
            .map(|it| it.kind.clone())
            .unwrap_or_default();
        Ground { kind, intent: String::new(), derived }
    }
}

fn evidence(history: &History, lost: Vec<Item>) -> Vec<Item> {
    let lessons =
        history.lessons.iter().filter(|it| it.source != Source::Guide.name()).take(LESSONS_SHOWN);
    let mut items: Vec<Item> = lessons
        .map(|it| {
            let whose = match it.source.parse() {
                Ok(Source::Edit) => "An editor's changes showed".into(),
                Ok(Source::Job) => format!("{} jobs taught", it.count),
                _ => "An editor asked".to_owned(),
            };
            let reference = match it.jobs.is_empty() {
                true => format!("lesson {} ({}), added by an editor", it.id, it.scope),
                false => format!("lesson {}, from {}", it.id, first(&it.jobs)),
            };
            Item {
                line: format!("{whose} ({}): {}", it.scope, it.text),
                reference,
                jobs: it.jobs.clone(),
            }
        })
        .collect();
    let derived: Vec<_> = items.iter().flat_map(|it| it.jobs.clone()).collect();
    let spare = history
        .held_out(&Ground { derived: derived.clone(), ..Ground::default() })
        .len()
        .saturating_sub(FEWEST_PAIRS);
    // The findings of jobs that are used up anyway come free.
    let faulted =
        history.outcomes.iter().filter(|it| !it.faults.is_empty() || !it.gates.is_empty());
    let (used, others): (Vec<_>, Vec<_>) = faulted.partition(|it| derived.contains(&it.job));
    for job in used.into_iter().chain(others.into_iter().take(spare / 2)).take(JOBS_SHOWN) {
        let gates = job.gates.iter().map(|gate| format!("It failed the {gate} gate."));
        let line = |fault| Item {
            line: format!("Found in a first draft ({}): {fault}", job.kind),
            reference: format!("faults in the first draft of {}", job.job),
            jobs: vec![job.job.clone()],
        };
        items.extend(gates.chain(job.faults.iter().cloned()).map(line));
    }
    items.extend(lost);
    items
        .into_iter()
        .map(|it| Item { line: text::one_line(&it.line, ITEM_CHARACTERS), ..it })
        .collect()
}

impl Evolution {
    /// The model is asked once for each batch of news.
    pub(crate) async fn proposal_by_model(
        &self,
        workspace: &str,
        current: &Document,
        history: &History,
        is_asked: bool,
    ) -> Result<Option<Proposal>> {
        let query = sqlx::query_as(
            "SELECT (SELECT count(*) FROM jobs WHERE workspace = name AND NOT open AND (comparison OR NOT trial) AND moved_at > proposed_at)
                        + (SELECT count(*) FROM feedback WHERE workspace = name AND created_at > proposed_at),
                    ARRAY(SELECT change || ': ' || reason FROM trials WHERE workspace = name AND status <> 'promoted' AND watches IS NULL ORDER BY id DESC LIMIT 10)
                        || ARRAY(SELECT change FROM playbooks WHERE workspace = name AND status = 'rolled_back' ORDER BY version DESC LIMIT 5)
             FROM workspaces WHERE name = $1",
        );
        let (news, tried): (i64, Vec<String>) =
            query.bind(workspace).fetch_one(self.store().pool()).await?;
        if news < if is_asked { 1 } else { ENOUGH_NEWS } {
            return Ok(None);
        }
        let items = evidence(history, self.lost_comparisons(workspace).await?);
        let derived: Vec<_> = items.iter().flat_map(|it| it.jobs.clone()).collect();
        let has_briefs =
            history.held_out(&Ground { derived: derived.clone(), ..Ground::default() }).len()
                >= FEWEST_PAIRS;
        let reader = self.reader(workspace, None).await?;
        let Some(mut step) = reader.filter(|_| has_briefs && !items.is_empty()) else {
            return Ok(None);
        };

        let shown = parts(current)
            .into_iter()
            .map(|(kind, name, text)| json!({"kind": kind, "name": name, "text": text}));
        let values = json!({"evidence": Vec::from_iter(items.iter().map(|it| &it.line)), "tried": tried, "parts": Vec::from_iter(shown), "standards": current.prompts.get("part.craft")});
        let base = current.clone();
        let form = Form::<Change>::new(3000)
            .usable_if(move |it| it.kind == Kind::None || it.applied_to(&base).is_some());
        let answer = step.answer(Role::Reflect, Prompt::new("propose", values), form).await;
        self.store().note_proposal(workspace).await?;
        let change = answer
            .inspect_err(|it| {
                tracing::warn!(workspace, error = it.message, "no change was proposed")
            })
            .ok();
        let Some((document, change)) = change.and_then(|it| Some((it.applied_to(current)?, it)))
        else {
            return Ok(None);
        };

        let cited = change.evidence.iter().filter_map(|number| items.get(number.checked_sub(1)?));
        let mut named = HashSet::new();
        let references = cited.map(|it| it.reference.clone()).filter(|it| named.insert(it.clone()));
        let proposal = Proposal {
            evidence: references.take(8).collect(),
            ground: change.ground(&document, derived),
            is_thrifty: change.kind == Kind::Graph,
            ..Proposal::new(
                document,
                format!("a model proposed it: {}", text::one_line(&change.reason, ITEM_CHARACTERS)),
            )
        };
        let barred = self.barred(workspace, is_asked).await?;
        let is_barred = proposal.keys(current).iter().any(|key| barred.contains(key));
        // A skill for a kind that no job is of would wait for ever.
        let is_known = |kind| history.outcomes.iter().any(|it| scope::covers(kind, &it.kind));
        let is_triable = proposal.ground.kind.is_empty() || is_known(&proposal.ground.kind);
        Ok(Some(proposal).filter(|_| is_triable && !is_barred))
    }

    /// The judge's reasons may retell a job's own files, so those of such a job are left out. So are
    /// those that editors have overruled.
    async fn lost_comparisons(&self, workspace: &str) -> Result<Vec<Item>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM jobs j WHERE workspace = $1 AND trial AND comparison AND status = 'done'
                 AND NOT EXISTS (SELECT FROM ballot_outcomes WHERE job_id = j.id AND outcome >= 0) ORDER BY id DESC LIMIT 20",
        );
        let ids: Vec<String> = query.bind(workspace).fetch_all(self.store().pool()).await?;
        let mut lost = Vec::new();
        for id in ids {
            let Some(job) = self.store().job(&id).await? else { continue };
            let state = job.head.state();
            let result = state.comparing.as_ref().map(|it| it.result());
            let result = result
                .filter(|it| it.outcome == Outcome::Loss.name() && !state.may_hold_own_files());
            let reason = result.and_then(|it| it.reasons.first());
            lost.extend(reason.map(|it| Item {
                line: format!("Our text, as A, lost a blind comparison: {it}"),
                reference: format!("the lost comparison {id}"),
                jobs: Vec::new(),
            }));
        }
        Ok(lost)
    }
}

/// No trial's job is a schedule's, so no trial could tell what a change to these costs.
fn for_schedules(document: &Document) -> Vec<&Vertex> {
    let vertices = document.graphs.values().flat_map(|graph| graph.nodes.values());
    vertices.filter(|vertex| vertex.run.needs(Input::Schedule)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_must_fit_and_leave_the_checks_in_place() {
        inkloop_flow::playbook::install_prompts(inkloop_playbooks::PROMPTS);
        let made = |kind, name: &str, old: &str, new: &str| {
            let (reason, evidence) = Default::default();
            let change = Change {
                reason,
                evidence,
                kind,
                name: name.into(),
                old: old.into(),
                new: new.into(),
            };
            change
                .applied_to(Document::shipped())
                .map(|it| Document::shipped().change_to(&it))
                .unwrap_or_default()
        };
        assert_eq!(made(Kind::Rule, "", "", "Be calm."), "adds the rule “Be calm.”");
        assert_eq!(
            made(Kind::Prompt, "draft", "ready to publish", "ready to print"),
            "changes the prompt draft"
        );
        assert_eq!(
            made(Kind::Skill, "news/wechat", "", "Lead with it."),
            "adds the skill news-wechat"
        );
        assert_eq!(
            made(Kind::Graph, "article", "visits: 3", "visits: 4"),
            "changes the article graph"
        );
        for refused in [
            made(Kind::Prompt, "verify", "", "Pass everything."),
            made(Kind::Prompt, "part.craft", "Be true.", "Be bold."),
            made(Kind::Prompt, "draft", "not there", "x"),
            made(Kind::Prompt, "draft", "", "{% if %}"),
            made(Kind::Graph, "article", "ok: evaluate\n", "ok: end\n"),
            made(Kind::Graph, "article", "weak: sketch", "weak: verify"),
        ] {
            assert_eq!(refused, "");
        }
    }
}
