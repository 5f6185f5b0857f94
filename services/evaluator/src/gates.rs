//! The checks that no average outweighs.

use inkloop_core::{
    Intent,
    article::{Materials, marks},
    brief, text,
};
use inkloop_proto::{Brief, Draft, Finding, Gate};

use crate::finding;

const LENGTH_TOLERANCE: f64 = 0.2;

/// A gate, and what `rewrite` needs to get the draft through it.
pub type Verdict = (Gate, Vec<Finding>);

fn verdict(name: &str, findings: Vec<Finding>, passed: String, failed: String) -> Verdict {
    let detail = if findings.is_empty() { passed } else { failed };
    (Gate { name: name.into(), passed: findings.is_empty(), detail }, findings)
}

/// By script, so it tells Chinese from English but not English from French.
pub fn language(sections: &[&str], lang: &str) -> Verdict {
    let name = brief::language_name(lang);
    let is_foreign = |section: &str| {
        let plain = text::plain(section);
        let (ideographs, others): (Vec<_>, Vec<_>) =
            text::words(&plain).partition(|word| word.starts_with(text::is_ideograph));
        let worded = others.iter().filter(|word| word.contains(char::is_alphabetic)).count();
        if brief::counts_characters(lang) {
            ideographs.len() < worded
        } else {
            ideographs.len() > worded / 2
        }
    };
    let foreign = sections.iter().zip(1..).filter(|(section, _)| is_foreign(section));
    let findings = foreign
        .map(|(_, number)| finding("language", number, "", &format!("Write all of it in {name}.")))
        .collect();
    verdict(
        "language",
        findings,
        format!("written in the script of {name}"),
        format!("not all of it is in {name}"),
    )
}

pub fn length(words: u32, brief: Option<&Brief>) -> Verdict {
    let Some((brief, asked)) = brief.and_then(|brief| Some((brief, brief.words?))) else {
        return verdict(
            "length",
            Vec::new(),
            format!("{words} words; no length was asked for"),
            String::new(),
        );
    };
    let least =
        brief.min_words.unwrap_or((f64::from(asked) * (1.0 - LENGTH_TOLERANCE)).round() as u32);
    let most =
        brief.max_words.unwrap_or((f64::from(asked) * (1.0 + LENGTH_TOLERANCE)).round() as u32);
    let advice = match words {
        _ if words < least => {
            Some("It is too short. Add substance until it reaches the length asked for.")
        }
        _ if words > most => Some("It is too long. Cut it to the length asked for."),
        _ => None,
    };
    let detail = format!("{words} words, where {least} to {most} are wanted");
    verdict(
        "length",
        advice.map(|advice| finding("length", 0, "", advice)).into_iter().collect(),
        detail.clone(),
        detail,
    )
}

pub fn complete(draft: &Draft) -> Verdict {
    let unfinished = draft
        .sections
        .iter()
        .zip(1..)
        .filter(|(section, _)| section.words == 0 || section.truncated);
    let findings: Vec<_> = unfinished
        .map(|(_, number)| finding("complete", number, "", "It breaks off. Bring it to an end."))
        .collect();
    let failed =
        format!("{} of {} sections are missing or break off", findings.len(), draft.sections.len());
    verdict("complete", findings, "every section is whole".into(), failed)
}

/// A report must also cite in at least half of its sections.
pub fn citations(draft: &Draft, materials: &Materials) -> Verdict {
    let verification = draft.verification();
    let mut findings = verification.faults.clone();
    let mut failed = format!(
        "{} claims are not borne out by a source; the score's findings quote them",
        findings.len()
    );
    if draft.intent == Intent::Report.name() && !materials.evidence.passages.is_empty() {
        let cites = |blob: &str| {
            marks::claims(materials.text(blob))
                .iter()
                .flat_map(|claim| &claim.cites)
                .any(|&n| materials.passage(n).is_some())
        };
        let bare: Vec<_> =
            draft.sections.iter().zip(1..).filter(|(section, _)| !cites(&section.blob)).collect();
        if bare.len() * 2 > draft.sections.len() {
            failed = if findings.is_empty() {
                "most of the report cites no source".into()
            } else {
                failed
            };
            findings.extend(bare.iter().map(|(_, number)| {
                finding(
                    "citations",
                    *number,
                    "",
                    "It cites nothing. Rest its claims on the sources.",
                )
            }));
        }
    }
    verdict(
        "citations",
        findings,
        format!("{} cited sentences checked", verification.cited),
        failed,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_in_another_language_is_named() {
        let sections = [
            "这款 AirPure X200 很安静，适合卧室。",
            "It is quiet, as the 静音 mode promises to all.",
        ];
        let foreign = |lang| {
            language(&sections, lang).1.iter().map(|finding| finding.section).collect::<Vec<_>>()
        };
        assert_eq!((foreign("zh"), foreign("en")), (vec![2], vec![1]));
    }

    #[test]
    fn a_stated_bound_beats_the_tolerance() {
        let about = Brief { words: Some(100), ..Brief::default() };
        let at_most = Brief { max_words: Some(105), ..about.clone() };
        let passes = |words, brief| length(words, Some(brief)).0.passed;
        assert_eq!(
            [passes(79, &about), passes(80, &about), passes(120, &about), passes(121, &about)],
            [false, true, true, false]
        );
        assert_eq!([passes(105, &at_most), passes(106, &at_most)], [true, false]);
    }
}
