//! Checks what an editor has written. The editor is told, and has the last word.

use std::collections::HashSet;

use inkloop_article::{
    self as article, Materials, claim_key,
    facts::{self, Fault},
    marks, rubric,
};
use inkloop_proto::{
    Article, CheckEdit, Claim, JobState, Rubric, Ruling, check_edit::Sentence, names::Verdict,
};
use inkloop_text as text;
use tonic::Status;

use crate::{
    Gateway,
    errors::{OrStatus, Result},
};

/// Each sentence is held against all of the sources.
const MOST_SENTENCES: usize = 500;
const MOST_DOUBTS: usize = 50;
const SENTENCE_CHARACTERS: usize = 400;

impl Gateway {
    /// `told` are the doubts of earlier edits. One that stands is not put to the judge again, who
    /// might miss it.
    pub(super) async fn doubts(
        &self,
        job: &JobState,
        own: &Article,
        edited: &str,
        told: &[Claim],
    ) -> Result<Vec<Claim>> {
        let (materials, own) = (self.store().materials(job).await.or_status()?, own.body.clone());
        let rubric = self.workspace(&job.workspace).await?.rubric.unwrap_or_default();
        let edited = article::without_apparatus(edited);
        let found =
            tokio::task::spawn_blocking(move || by_rules(&own, &edited, &materials, &rubric));
        let (mut doubts, others) = found.await.map_err(|it| Status::internal(it.to_string()))?;

        let mut sentences = Vec::new();
        for sentence in others {
            let fails = |it: &&Claim| it.verdict.parse().is_ok_and(Verdict::fails);
            match told.iter().filter(fails).find(|it| it.text == sentence.text) {
                Some(doubt) => doubts.push(doubt.clone()),
                None => sentences.push(sentence),
            }
        }
        if !sentences.is_empty() {
            match self.bus.ask(&CheckEdit { job_id: job.job_id.clone(), sentences }).await {
                Ok(judged) => doubts.extend(judged.rulings.into_iter().filter_map(by_judge)),
                Err(error) => {
                    tracing::warn!(job = job.job_id, %error, "an edit was checked by rules alone")
                }
            }
        }
        doubts.truncate(MOST_DOUBTS);
        Ok(doubts)
    }
}

/// An editor may add what they know, so of what merely lacks a source only a figure, a date or a
/// quotation is doubted.
fn by_judge(Ruling { text, verdict, reason, wrong, .. }: Ruling) -> Option<Claim> {
    let is_doubted = match verdict.parse() {
        Ok(Verdict::Contradicted) => true,
        Ok(Verdict::Unsupported) => wrong.iter().any(|it| !facts::check(it, &[]).is_empty()),
        _ => false,
    };
    let reason = reason.trim_end_matches(['.', '。']).to_owned();
    is_doubted.then(|| Claim { text, verdict, reason, ..Claim::default() })
}

/// Of the sentences of `edited` that `own`, which has been verified, lacks: the doubts, and the rest.
fn by_rules(
    own: &str,
    edited: &str,
    materials: &Materials,
    rubric: &Rubric,
) -> (Vec<Claim>, Vec<Sentence>) {
    let written: HashSet<_> = marks::claims(own).iter().map(|it| claim_key(&it.bare)).collect();
    let plain = text::plain(own);
    let known = [materials.all_texts(), vec![&plain]].concat();
    let (mut doubts, mut others, all) = (Vec::new(), Vec::new(), marks::claims(edited));
    let line = |claim: &marks::Claim| text::one_line(&claim.bare, SENTENCE_CHARACTERS);
    let changed = all.iter().enumerate().filter(|(_, it)| !written.contains(&claim_key(&it.bare)));
    for (at, claim) in changed.take(MOST_SENTENCES) {
        let (text, lead) = (line(claim), all[..at].last().map(line).unwrap_or_default());
        match fault(claim, &known, rubric) {
            Some((verdict, reason)) => doubts.push(Claim {
                text,
                verdict: verdict.to_string(),
                reason,
                ..Claim::default()
            }),
            None => others.push(Sentence { text, lead }),
        }
    }
    (doubts, others)
}

fn fault(claim: &marks::Claim, known: &[&str], rubric: &Rubric) -> Option<(Verdict, String)> {
    let mut missing = facts::unstated(&claim.bare, known);
    // A mark vouches for its dates, counts and quotations too.
    if !claim.cites.is_empty() {
        missing = facts::check(&claim.bare, known)
            .into_iter()
            .filter_map(|fault| match fault {
                Fault::Figure(it) | Fault::Date(it) => Some(it),
                Fault::Quotation(it) => Some(format!("“{it}”")),
                Fault::Translated(_) => None,
            })
            .collect();
    }
    Some(match rubric::banned_in(rubric, &claim.bare).first() {
        _ if !missing.is_empty() => {
            (Verdict::Unsupported, format!("no source has {}", missing.join(", ")))
        }
        phrase => (Verdict::Unchecked, format!("“{}” is banned", phrase?)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_editor_brought_in_is_doubted() {
        let materials = Materials {
            given: "Orders grew 12% in March 2025. 销量增长了30%。".into(),
            ..Materials::default()
        };
        let rubric = Rubric { banned: vec!["finest".into()], ..Rubric::default() };
        let doubts = |edited| {
            let (found, _) = by_rules("Sales doubled to $4 million.", edited, &materials, &rubric);
            found.into_iter().map(|it| it.reason).collect::<Vec<_>>()
        };
        assert_eq!(
            doubts("Orders rose 12% [1]. Sales hit $4 million. Here are 3 tips. 销量涨了三成。"),
            [""; 0]
        );
        assert_eq!(
            doubts("Orders rose 21%. They rose in April 2025 [1]. It is the finest. 销量涨了47%。"),
            [
                "no source has 21%",
                "no source has April 2025",
                "“finest” is banned",
                "no source has 47%"
            ]
        );
    }

    #[test]
    fn what_an_editor_knows_is_doubted_only_if_it_is_a_figure_or_the_sources_deny_it() {
        for (verdict, words, is_doubted) in [
            ("contradicted", "fell", true),
            ("unsupported", "340 shops", true),
            ("unsupported", "is by the river", false),
            ("supported", "12%", false),
        ] {
            let ruling =
                Ruling { verdict: verdict.into(), wrong: vec![words.into()], ..Ruling::default() };
            assert_eq!(by_judge(ruling).is_some(), is_doubted, "{words}");
        }
    }
}
