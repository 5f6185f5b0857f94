//! Standing rules, from what editors keep asking for and what the evaluator keeps finding.

use std::collections::{BTreeMap, BTreeSet};

use inkloop_core::playbook::{Document, Rule};
use inkloop_proto::{Evidence, Lesson};
use inkloop_style::scope;

use super::Proposal;
use crate::{history::History, screen::Screen};

/// A finding recurs if this many of the latest jobs have it, and this share of them.
const RECURRING: usize = 3;
const RECURRING_SHARE: f64 = 0.25;
const LATEST: usize = 30;
/// A kind that makes up this share of a workspace's jobs is as good as all of them.
const MOSTLY: f64 = 0.8;

/// `None` if the playbook says so already, or a pinned rule says otherwise.
fn with_rule(current: &Document, text: &str) -> Option<Document> {
    let gist = scope::gist(text);
    let stands = |rule: &Rule| {
        scope::gist(&rule.text) == gist || (rule.pinned && scope::oppose(&rule.text, text))
    };
    let mut document = Some(current).filter(|it| !it.rules.iter().any(stands))?.clone();
    document.rules.retain(|rule| !scope::oppose(&rule.text, text));
    document.rules.push(Rule { text: text.to_owned(), pinned: false });
    Some(document)
}

fn genres<'a>(lessons: impl IntoIterator<Item = &'a Lesson>) -> usize {
    lessons.into_iter().map(|lesson| scope::genre(&lesson.scope)).collect::<BTreeSet<_>>().len()
}

pub fn from_preferences(current: &Document, history: &History) -> Vec<Proposal> {
    let mut twins = BTreeMap::<_, Vec<_>>::new();
    history.preferences().for_each(|it| twins.entry(scope::gist(&it.text)).or_default().push(it));
    let mut twins: Vec<_> = twins.into_values().collect();
    twins.sort_by_key(|twins| {
        std::cmp::Reverse(twins.iter().map(|it| it.jobs.len()).sum::<usize>())
    });
    let propose = |twins: Vec<&Lesson>| {
        let text = &twins[0].text;
        let against = genres(history.preferences().filter(|it| scope::oppose(&it.text, text)));
        let jobs: BTreeSet<_> = twins.iter().flat_map(|it| it.jobs.clone()).collect();
        let covered = history
            .outcomes
            .iter()
            .filter(|job| twins.iter().any(|it| scope::covers(&it.scope, &job.kind)));
        let is_main_kind = covered.count() as f64 >= MOSTLY * history.outcomes.len() as f64;
        let is_general = scope::is_widespread(twins.iter().map(|it| &*it.scope))
            || (is_main_kind && jobs.len() > 1);
        // A wish for one kind among several belongs in that kind's skill.
        if against >= genres(twins.iter().copied()) || !(is_general || is_main_kind) {
            return None;
        }
        let mut proposal = Proposal::new(
            with_rule(current, text)?,
            format!("editors asked for it on {} of the jobs", jobs.len()),
        );
        proposal.evidence = twins
            .iter()
            .map(|it| {
                format!("lesson {} ({}), from feedback on {}", it.id, it.scope, first(&it.jobs))
            })
            .collect();
        proposal.lessons = twins.iter().map(|it| it.id).collect();
        proposal.ground.derived = jobs.into_iter().collect();
        proposal
            .missing
            .extend((!is_general).then(|| "an editor asking for it on one more job".to_owned()));
        Some(proposal)
    };
    twins.into_iter().filter_map(propose).collect()
}

pub fn first(jobs: &[String]) -> String {
    let more = if jobs.len() > RECURRING { ", …" } else { "" };
    if jobs.is_empty() {
        "jobs since deleted".into()
    } else {
        jobs[..jobs.len().min(RECURRING)].join(", ") + more
    }
}

pub fn from_findings(current: &Document, history: &History) -> Vec<Proposal> {
    let latest = &history.outcomes[..history.outcomes.len().min(LATEST)];
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for outcome in latest.iter().rev() {
        outcome
            .faults
            .iter()
            .for_each(|fault| found.entry(fault).or_default().push(outcome.job.clone()));
    }
    let mut found: Vec<_> = found
        .into_iter()
        .filter(|(_, jobs)| {
            jobs.len() > 1 && jobs.len() as f64 >= RECURRING_SHARE * latest.len() as f64
        })
        .collect();
    found.sort_by_key(|(_, jobs)| std::cmp::Reverse(jobs.len()));

    // The evaluator never overrules an editor.
    let screen = Screen::new(&Evidence::default());
    let with_rule = |text: &str| {
        let mut said =
            history.preferences().map(|it| &it.text).chain(current.rules.iter().map(|it| &it.text));
        with_rule(current, text)
            .filter(|_| screen.admits(text) && !said.any(|it| scope::oppose(it, text)))
    };
    let of_finding = |(advice, jobs): (&String, Vec<String>)| {
        let reason = format!(
            "the evaluator found it in {} of the last {} first drafts",
            jobs.len(),
            latest.len()
        );
        // Advice such as "It is too short" is about one draft, and says nothing before there is one.
        let describes_draft = advice.split([' ', '\'', '’']).next() == Some("It");
        let mut proposal = Proposal::new(with_rule(advice).filter(|_| !describes_draft)?, reason);
        proposal.evidence.push(format!("“{advice}” on {}", first(&jobs)));
        proposal.missing.extend(
            (jobs.len() < RECURRING).then(|| "the same finding on one more job".to_owned()),
        );
        proposal.ground.derived = jobs.into_iter().take(RECURRING).collect();
        Some(proposal)
    };
    let of_lesson = |lesson: &Lesson| {
        let mut proposal = Proposal::new(
            with_rule(&lesson.text)?,
            format!("{} jobs have taught it", lesson.count),
        );
        proposal.evidence.push(format!("lesson {}, from {}", lesson.id, first(&lesson.jobs)));
        (proposal.lessons, proposal.ground.derived) = (vec![lesson.id], lesson.jobs.clone());
        Some(proposal)
    };
    let mistakes = history.lessons.iter().filter(|it| !it.is_preference && it.negative);
    found.into_iter().filter_map(of_finding).chain(mistakes.filter_map(of_lesson)).collect()
}
