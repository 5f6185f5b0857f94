//! Which memories support which rules and skills, as Markdown with Mermaid.

use std::collections::BTreeSet;

use inkloop_core::{playbook::Document, text};
use inkloop_proto::{self as proto, Lesson, PlaybookText};
use inkloop_style::scope;

use crate::{Evolution, Result};

impl Evolution {
    pub(crate) async fn learning_graph(
        &self,
        request: proto::GetLearningGraphRequest,
    ) -> Result<PlaybookText> {
        let (version, playbook) = self.version(&request.workspace, 0).await?;
        let lessons =
            self.bus().ask(&proto::ListEvidence { workspace: request.workspace }).await?.lessons;
        Ok(PlaybookText { version, text: markdown(version, playbook.document(), &lessons) })
    }
}

/// Mermaid reads `#35;` as a character, and nothing else in a label is safe.
fn label(said: &str) -> String {
    let safe = |c: char| match c.is_alphanumeric() || !c.is_ascii() || " .,:'-/".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    text::one_line(said, 90).chars().map(safe).collect()
}

fn markdown(version: u32, document: &Document, lessons: &[Lesson]) -> String {
    let heading = format!("# Learning graph\n\nPlaybook version {version}.");
    let (mut lines, mut drawn) = (Vec::new(), BTreeSet::new());
    let rules = document
        .rules
        .iter()
        .zip(1..)
        .map(|(it, n)| (format!("rule{n}"), format!("Rule: {}", it.text), vec![&*it.text], ""));
    let skills = document.skills.iter().zip(1..).map(|((name, it), n)| {
        (format!("skill{n}"), format!("Skill: {name}"), it.lessons(), &*it.kind)
    });
    for (node, title, says, kind) in rules.chain(skills) {
        lines.push(format!("  {node}[\"{}\"]", label(&title)));
        let gists: Vec<_> = says.into_iter().map(scope::gist).collect();
        let supports = |it: &&Lesson| {
            (kind.is_empty() || scope::covers(&it.scope, kind))
                && gists.contains(&scope::gist(&it.text))
        };
        for lesson in lessons.iter().filter(supports) {
            if drawn.insert(lesson.id) {
                let said = format!("Memory {}, {}: {}", lesson.id, lesson.scope, lesson.text);
                lines.push(format!("  memory{}([\"{}\"])", lesson.id, label(&said)));
            }
            lines.push(format!("  memory{} --> {node}", lesson.id));
        }
    }
    match lines.is_empty() {
        true => format!("{heading} It has no rules or skills yet.\n"),
        false => format!(
            "{heading} An arrow leads from a memory to what it supports.\n\n```mermaid\nflowchart LR\n{}\n```\n",
            lines.join("\n")
        ),
    }
}

#[cfg(test)]
mod tests {
    use inkloop_core::playbook::Rule;

    use super::*;

    #[test]
    fn a_lessons_text_stays_text() {
        let text = "Avoid \"]) --> x\n```<script>".to_owned();
        let document = Document {
            rules: vec![Rule { text: text.clone(), pinned: false }],
            ..Document::shipped().clone()
        };
        let graph = markdown(2, &document, &[Lesson { id: 7, text, ..Lesson::default() }]);
        assert!(graph.contains("\n  memory7 --> rule1\n"), "{graph}");
        assert_eq!(["```", "-->", "\"", "<"].map(|mark| graph.matches(mark).count()), [2, 1, 4, 0]);
    }
}
