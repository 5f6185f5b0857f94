//! `guide add`: a team's style guide or glossary becomes lessons, and its facts notes.

use inkloop_engine::Step;
use inkloop_guidance::{checks_in, holds, scope};
use inkloop_prompting::{Asking, Form, Prompt};
use inkloop_proto::{
    self as proto, Check, Experience, Guide,
    names::{About, Role, Source},
};
use inkloop_text::{
    self as text,
    blocks::{Kind, blocks},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Evolution, Result, error::invalid};

/// Every one that applies goes into every prompt.
const MOST_RULES: usize = 500;
/// A glossary's row is short, and its rule is not.
const PART_LINES: usize = 40;
const PART_TOKENS: u32 = 1500;

#[derive(Deserialize, JsonSchema)]
struct Found {
    #[schemars(length(min = 1))]
    rules: Vec<Entry>,
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    said: String,
    #[schemars(with = "String", extend("enum" = About::ALL))]
    about: About,
    #[serde(default)]
    advice: String,
    #[serde(default)]
    only_for: String,
    #[serde(default)]
    #[schemars(schema_with = "inkloop_guidance::checks_schema")]
    checks: Vec<Check>,
}

/// What one call reads.
#[derive(Default)]
struct Part {
    /// Those that its first line stands under.
    headings: Vec<String>,
    lines: Vec<(Kind, String)>,
}

impl Part {
    fn text(&self) -> String {
        Vec::from_iter(self.lines.iter().map(|(_, line)| &**line)).join("\n")
    }
}

/// A table's row carries the names of its columns, so that it stands by itself.
fn parts(guide: &str) -> Vec<Part> {
    let (mut parts, mut headings, mut columns) =
        (Vec::<Part>::new(), Vec::<String>::new(), Vec::new());
    let all = blocks(guide);
    for (at, block) in all.iter().enumerate() {
        let mut line = guide[block.text.clone()].trim().to_owned();
        let cells = || line.trim_matches('|').split('|').map(|it| it.trim().to_owned());
        match block.kind {
            Kind::Divider | Kind::Rule => continue,
            Kind::Row if all.get(at + 1).is_some_and(|next| next.kind == Kind::Divider) => {
                columns = cells().collect();
                continue;
            }
            Kind::Row if !columns.is_empty() => {
                let named = columns.iter().zip(cells()).filter(|(_, cell)| !cell.is_empty());
                line = Vec::from_iter(named.map(|(column, cell)| format!("{column}: {cell}")))
                    .join("; ");
            }
            _ => {}
        }
        let is_full = |part: &Part| {
            part.lines.len() >= PART_LINES || text::estimate_tokens(&part.text()) >= PART_TOKENS
        };
        if parts.last().is_none_or(is_full) {
            parts.push(Part { headings: headings.clone(), lines: Vec::new() });
        }
        if block.kind == Kind::Heading {
            let level = |heading: &str| heading.chars().take_while(|&c| c == '#').count();
            headings.retain(|above| level(above) < level(&line));
            headings.push(line.clone());
        }
        parts.last_mut().into_iter().for_each(|part| part.lines.push((block.kind, line.clone())));
    }
    parts
}

/// Each row, and each sentence of the rest.
fn as_written(parts: &[Part]) -> Vec<Entry> {
    let lines =
        parts.iter().flat_map(|part| &part.lines).filter(|(kind, _)| *kind != Kind::Heading);
    let sentences = lines.flat_map(|(kind, line)| {
        let plain = text::one_line(&text::plain(line), usize::MAX);
        match kind {
            Kind::Paragraph => {
                text::sentences(&plain).into_iter().map(|at| plain[at].to_owned()).collect()
            }
            _ => vec![plain],
        }
    });
    let entry = |advice| Entry {
        said: String::new(),
        about: About::Writing,
        advice,
        only_for: String::new(),
        checks: Vec::new(),
    };
    sentences.filter(|it| text::words(it).next().is_some()).map(entry).collect()
}

/// Those that quote their part, and the number of those that do not.
async fn read(step: &mut Step, parts: &[Part]) -> Result<(Vec<Entry>, usize)> {
    let ask = |part: &Part| {
        let values =
            json!({"text": part.text(), "headings": part.headings, "is_part": parts.len() > 1});
        (Prompt::new("guide", values), Form::<Found>::new(8000))
    };
    let (mut entries, mut unquoted) = (Vec::new(), 0);
    for (part, found) in
        parts.iter().zip(step.answers(Role::Reflect, parts.iter().map(ask).collect()).await?)
    {
        let text = part.text();
        for entry in found.rules {
            match !entry.said.is_empty() && holds(&text, &entry.said) {
                true => entries.push(Entry { checks: checks_in(&text, &entry.checks), ..entry }),
                false => unquoted += 1,
            }
        }
    }
    Ok((entries, unquoted))
}

impl Evolution {
    pub(crate) async fn read_guide(&self, request: proto::ReadGuide) -> Result<Guide> {
        let proto::ReadGuide { workspace, name, text } = request;
        let (parts, mut guide) = (parts(&text), Guide::default());
        let (mut entries, unquoted) = match self.reader(&workspace, None).await? {
            Some(mut step) => read(&mut step, &parts).await?,
            None => (Vec::new(), 0),
        };
        let unread = entries.is_empty();
        if unread {
            entries = as_written(&parts);
            guide.warnings.push("no capable model has read it, so its lines are kept as written, for all jobs and with no checks".into());
        } else if unquoted > 0 {
            guide.warnings.push(format!("the model gave {unquoted} more entries, which were left out since they do not quote the guide"));
        }
        entries.retain(|it| it.about != About::Nothing && !it.advice.trim().is_empty());
        if !(1..=MOST_RULES).contains(&entries.len()) {
            return Err(invalid(format!(
                "{name} holds {} rules, and a guide may have 1 to {MOST_RULES}; nothing was changed. For a reference work use `inkloop library add`, and for articles `voice learn`",
                entries.len()
            )));
        }
        entries.sort_by_key(|it| !it.only_for.trim().is_empty());
        let (facts, rules): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|it| it.about == About::Fact);
        let experience = |entry: &Entry| Experience {
            scope: if entry.only_for.trim().is_empty() { scope::EVERYWHERE } else { "" }.into(),
            situation: if entry.only_for.trim().is_empty() { "all jobs" } else { &entry.only_for }
                .into(),
            lesson: entry.advice.clone(),
            checks: entry.checks.clone(),
            author: "editor".into(),
            source: Source::Guide.to_string(),
            guide: name.clone(),
            unread,
            ..Experience::default()
        };
        let teach = proto::Teach {
            workspace: workspace.clone(),
            experiences: rules.iter().map(experience).collect(),
            notes: facts.iter().map(|it| it.advice.clone()).collect(),
            guide: name.clone(),
            ..proto::Teach::default()
        };
        let taught = self.bus().ask(&teach).await?;
        let keep_notes = taught.notes.iter().flat_map(|it| it.notes.clone()).collect();
        for (entry, kept) in rules.iter().zip(taught.lessons).chain(facts.iter().zip(taught.notes))
        {
            let start = text::one_line(&entry.advice, 60);
            guide.dropped.extend(kept.replaced);
            match kept.experience {
                _ if !kept.refusal.is_empty() => {
                    guide.warnings.push(format!("“{start}” was left out: {}", kept.refusal))
                }
                Some(lesson) if guide.lessons.iter().any(|it| it.id == lesson.id) => {}
                Some(lesson) => guide.lessons.push(lesson),
                None => guide.noted.push(entry.advice.clone()),
            }
        }
        let keep = guide.lessons.iter().filter_map(|it| it.id.parse().ok()).collect();
        let mut gone =
            self.bus().ask(&proto::PruneGuide { workspace, name, keep, keep_notes }).await?.dropped;
        gone.retain(|it| !guide.dropped.contains(it));
        guide.dropped.extend(gone);
        Ok(guide)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_keeps_its_columns_and_a_later_part_its_headings() {
        let rows: String = (0..50).map(|n| format!("| good{n} | bad{n} |\n")).collect();
        let parts = parts(&format!(
            "# Guide\n\n## Tone\n\nBe calm. Be brief.\n\n## Words\n\n| Use | Not |\n|---|---|\n{rows}"
        ));
        assert_eq!(
            (parts.len(), &parts[1].headings[..]),
            (2, &["# Guide", "## Words"].map(String::from)[..])
        );
        let kept: Vec<_> = as_written(&parts).into_iter().map(|it| it.advice).collect();
        assert_eq!(
            (kept.len(), &*kept[1], &*kept[51]),
            (52, "Be brief.", "Use: good49; Not: bad49")
        );
    }
}
