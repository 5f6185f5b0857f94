//! The judge reads every sentence with the material, and rules check figures, dates and quotations.

pub mod edit;
mod record;
mod titles;
mod verdicts;

use std::collections::{HashMap, HashSet};

use inkloop_article::Materials;
use inkloop_engine::Step;
use inkloop_flow::{Failure, playbook::FINISH};
use inkloop_prompting::Context;
use inkloop_proto::{
    Draft, Ruling, Rulings, Verification,
    names::{Signal, Verdict},
};
use inkloop_text as text;
use prost::Message;
use serde_json::json;

use crate::citations::{Checker, Sentence};

pub async fn run(step: &mut Step) -> Result<Signal, Failure> {
    let materials = step.materials().await?;
    if step.state.cursor().graph == FINISH {
        titles::check(step, &materials).await?;
        return Ok(Signal::Ok);
    }
    let has_sources = !materials.evidence.passages.is_empty() || step.state.route().has_material;
    let has_judge = !step.is_offline();
    let mut drafts: Vec<_> =
        step.state.draft.iter().chain(&step.state.alternatives).cloned().collect();
    let mut known = earlier(step, &materials).await?;

    // Edits of one draft share most of their sentences, and each is asked about once.
    let (mut read, mut asked, mut seen, mut is_whole) =
        (Vec::new(), Vec::new(), HashSet::new(), false);
    for draft in &mut drafts {
        let sentences = sentences(step, draft, &materials, has_judge).await?;
        let reads_all =
            step.limits().sentences_read_whole.is_none_or(|most| sentences.len() <= most);
        is_whole |= reads_all;
        for sentence in sentences.iter().filter(|it| has_judge && !it.is_own) {
            let is_open =
                !sentence.is_verbatim && (!sentence.cites.is_empty() || !sentence.loose.is_empty());
            let key = sentence.key();
            if (reads_all || (has_sources && is_open))
                && !known.contains_key(&key)
                && seen.insert(key)
            {
                asked.push(verdicts::with_quotations(sentence.clone(), &materials));
            }
        }
        read.push(sentences);
    }
    let mut ruled = verdicts::ask(step, &asked, &materials, json!({"is_whole": is_whole})).await?;
    if !has_sources && step.limits().sentences_read_whole.is_some() {
        // A small judge calls a claim supported even when it was shown nothing.
        ruled.retain(|ruling| record::verdict(ruling) != Verdict::Supported);
    }
    known.extend(ruled.into_iter().map(|ruling| (ruling.key.clone(), ruling)));

    for (draft, sentences) in drafts.iter_mut().zip(read) {
        let rule = |sentence: &Sentence| {
            let judged = known.get(&sentence.key()).filter(|_| !sentence.is_own).cloned();
            judged.unwrap_or_else(|| verdicts::by_rules(sentence))
        };
        let rulings: Vec<_> = sentences.iter().map(rule).collect();
        let verification = record::verification(&sentences, &rulings, &materials);
        let rulings = step.put_blob(&Rulings { rulings }.encode_to_vec()).await?;
        draft.verification = Some(Verification { rulings, ..verification });
    }
    let mut drafts = drafts.into_iter();
    (step.state.draft, step.state.alternatives) = (drafts.next(), drafts.collect());
    Ok(Signal::Ok)
}

/// The verdicts on the draft that these are edits of. A fault that an edit left is not put to the
/// judge again, who might miss it. A revision starts afresh, as its instruction may change the facts,
/// but for what lies outside a selected passage.
async fn earlier(step: &Step, materials: &Materials) -> Result<HashMap<String, Ruling>, Failure> {
    let (best, draft) = (step.state.best.as_ref(), step.state.draft.as_ref());
    let ruled = best.or(draft.filter(|_| materials.selection.is_some()));
    let blob = ruled.map_or("", |it| &it.verification().rulings);
    let Rulings { mut rulings } = step.store().message(&step.state, blob).await?;
    rulings.retain(|ruling| record::verdict(ruling) != Verdict::Unchecked);
    rulings.retain(|ruling| best.is_some() || materials.keeps(&ruling.text));
    Ok(rulings.into_iter().map(|ruling| (ruling.key.clone(), ruling)).collect())
}

/// Fixes the draft's marks on the way.
async fn sentences(
    step: &Step,
    draft: &mut Draft,
    materials: &Materials,
    has_judge: bool,
) -> Result<Vec<Sentence>, Failure> {
    let own = draft.verification().own.clone();
    let mut checker = Checker::new(materials, &own, has_judge);
    checker.heading(1, &draft.title);
    for (section, number) in
        draft.sections.iter_mut().zip(1..).filter(|(it, _)| !it.blob.is_empty())
    {
        checker.heading(number, &section.heading);
        let written = materials.text(&section.blob);
        let fixed = checker.section(number, written);
        if fixed != written {
            section.blob = step.put_blob(fixed.as_bytes()).await?;
            section.words = text::count_words(&fixed);
        }
    }
    Ok(checker.sentences)
}
