//! The model-labelled briefs and lessons.

use anyhow::{Result, bail};
use inkloop_core::brief::understand;
use inkloop_memory::situation::{Reader, Situation};
use inkloop_models::{Caller, Embedder};
use inkloop_proto::Brief;

pub const BRIEFS: &str = include_str!("../../data/recall/briefs.tsv");
pub const LESSONS: &str = include_str!("../../data/recall/lessons.tsv");

/// A brief, or the situation of a lesson.
pub struct Item {
    pub held_out: bool,
    /// What a brief is, or all that a brief must be for a lesson to apply.
    pub labels: Vec<&'static str>,
    pub subject: &'static str,
    pub text: &'static str,
    pub chinese: bool,
    pub situation: Situation,
    /// Of the whole text, for raw cosine.
    pub vector: Vec<f32>,
}

impl Item {
    pub fn applies_to(&self, brief: &Item) -> bool {
        self.labels.iter().all(|label| brief.labels.contains(label))
    }

    /// Of the same subject, yet it does not apply.
    pub fn is_trap_for(&self, brief: &Item) -> bool {
        self.subject != "-" && self.subject == brief.subject && !self.applies_to(brief)
    }
}

pub fn brief(text: &str) -> Result<Brief> {
    Ok(understand(Brief { text: text.into(), ..Brief::default() })?)
}

pub async fn load(
    table: &'static str,
    reader: &Reader,
    embedder: &dyn Embedder,
) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for row in table.lines().skip(1) {
        let [part, labels, subject, text, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("a row has too few cells: {row}");
        };
        items.push(Item {
            held_out: part == "held-out",
            labels: labels.split(' ').collect(),
            subject,
            text,
            chinese: text.contains(inkloop_core::text::is_ideograph),
            situation: reader.read(&brief(text)?, &Caller::default()).await?,
            vector: embedder.embed(&[text.into()], &Caller::default()).await?.concat(),
        });
    }
    Ok(items)
}
