//! What a brief recalls.

use inkloop_core::brief;
use inkloop_models::{Caller, cosine};
use inkloop_proto::{Brief, Recalled, SearchMemoryRequest, SearchMemoryResponse};
use inkloop_style::scope;

use super::{CONSTRAINT, live::Live};
use crate::{
    Memory, Result, command,
    error::invalid,
    index::{self, Space},
    lessons::{Author, NOMINATED, Relation, rank, relate},
    situation::{Calibration, Situation},
};

const MOST_RECALLED: usize = 5;
/// Editors' preferences come on top of the five, but leave these places to other lessons.
const FEWEST_SIMILAR: usize = 2;
const CANDIDATES: usize = 200;
/// Enough to fill the places of those that repeat or contradict a better one.
const SHORTLIST: usize = 12;

impl Memory {
    pub(crate) async fn search_memory(
        &self,
        request: SearchMemoryRequest,
    ) -> Result<SearchMemoryResponse> {
        let brief = brief::understand(Brief { text: request.brief, ..Brief::default() })
            .map_err(invalid)?;
        Ok(self.recall(&request.workspace, &brief, &command("memory-search")).await?.0)
    }

    /// The kind is unknown if there was nothing to recall.
    pub(crate) async fn recall(
        &self,
        workspace: &str,
        brief: &Brief,
        caller: &Caller,
    ) -> Result<(SearchMemoryResponse, Option<String>)> {
        let (mut recalled, mut dimension, mut kind) = (Vec::new(), None, None);
        if index::any(self.store.pool(), workspace, Space::Situation, self.embedder.name()).await? {
            let situation = self.reader.read(brief, caller).await?;
            recalled = self.recall_in(workspace, &situation).await?;
            (dimension, kind) = (Some(situation.dimension()), Some(situation.kind()));
        }
        let warnings = self.mismatch(workspace, dimension).await?.into_iter().collect();
        Ok((SearchMemoryResponse { recalled, warnings }, kind))
    }

    /// All of a recall but the embedding.
    pub async fn recall_in(&self, workspace: &str, situation: &Situation) -> Result<Vec<Recalled>> {
        let calibration = self.calibration().await?;
        let mut near = self.near(workspace, situation, &calibration, CANDIDATES).await?;
        let standing = |(record, similarity): &(Live, f64)| {
            rank(
                *similarity,
                record.age_days,
                record.count,
                record.helped,
                record.hurt,
                record.author,
            )
        };
        near.sort_by(|a, b| standing(b).total_cmp(&standing(a)).then(b.0.id.cmp(&a.0.id)));
        near.truncate(SHORTLIST);
        let recalled = |(record, similarity): (Live, f64)| Recalled {
            id: record.id.to_string(),
            tier: if similarity > CONSTRAINT { "constraint" } else { "reference" }.into(),
            similarity: (similarity * 1000.0).round() / 1000.0,
            lesson: record.lesson.clone(),
            negative: record.negative,
            problem: record.problem.clone(),
            by_editor: record.author == Author::Editor,
            obeyed: None,
        };
        let similar = agreeing(near, &calibration);
        let preferred = self.preferences_for(workspace, &situation.kind()).await?;
        Ok(together(preferred, similar).into_iter().map(recalled).collect())
    }
}

/// Neighbouring kinds of job may have taught the same or the opposite. A job gets one of the two:
/// a constraint before background, then an editor's before the model's, then the higher ranked.
fn agreeing(ranked: Vec<(Live, f64)>, calibration: &Calibration) -> Vec<(Live, f64)> {
    let clash = |a: &Live, b: &Live| {
        let nearness = a.vector.as_ref().zip(b.vector.as_ref()).map_or(0.0, |(a, b)| cosine(a, b));
        relate(&a.lesson, &b.lesson, calibration.as_built_in(nearness)) != Relation::Unrelated
    };
    let claim = |(record, similarity): &(Live, f64)| (*similarity > CONSTRAINT, record.author);
    let mut chosen: Vec<(Live, f64)> = Vec::new();
    for candidate in ranked {
        let is_full = chosen.len() == MOST_RECALLED;
        let mut rivals =
            chosen.iter_mut().filter(|held| !is_full || claim(held) < claim(&candidate));
        match rivals.find(|held| clash(&held.0, &candidate.0)) {
            Some(held) if claim(held) < claim(&candidate) => *held = candidate,
            None if !is_full => chosen.push(candidate),
            _ => {}
        }
    }
    chosen
}

/// Of two that say the same or the opposite, a preference stays, unless an editor has since
/// said otherwise of this very kind of job.
fn together(mut preferred: Vec<(Live, f64)>, similar: Vec<(Live, f64)>) -> Vec<(Live, f64)> {
    let mut others = Vec::new();
    for (record, similarity) in similar {
        let clashes = |held: &Live| {
            relate(&held.lesson, &record.lesson, NOMINATED) != Relation::Unrelated
                || scope::gist(&held.lesson) == scope::gist(&record.lesson)
        };
        let is_binding = record.author == Author::Editor && similarity > CONSTRAINT;
        preferred.retain(|(held, reach)| {
            !(is_binding
                && (record.age_days < held.age_days || *reach <= CONSTRAINT)
                && held.id != record.id
                && clashes(held))
        });
        if let Some((_, reach)) = preferred.iter_mut().find(|(held, _)| held.id == record.id) {
            *reach = reach.max(similarity);
        } else if !preferred.iter().any(|(held, _)| clashes(held)) {
            others.push((record, similarity));
        }
    }
    others.truncate(MOST_RECALLED.saturating_sub(preferred.len()).max(FEWEST_SIMILAR));
    preferred.into_iter().chain(others).collect()
}
