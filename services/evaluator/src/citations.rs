//! Checks a section's citations by rule, and mends those that rules can.

use std::collections::HashSet;

use inkloop_core::{
    article::{Materials, marks},
    facts::{self, Fault},
    text,
};
use inkloop_proto::Finding;

use crate::finding;

/// The share of a sentence's terms that a passage must hold to be taken for its source.
const SAME_STATEMENT: f64 = 0.7;
/// Enough for a passage that holds an uncited figure, when the judge will have the last word.
const SAME_SUBJECT: f64 = 0.3;
const FEWEST_TERMS: usize = 3;

/// A cited sentence that rules found nothing against, and could not confirm.
#[derive(Debug, PartialEq)]
pub struct OpenClaim {
    pub section: u32,
    pub text: String,
    pub cites: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Checked {
    pub cited: u32,
    pub faults: Vec<Finding>,
    pub uncited: Vec<Finding>,
    pub open: Vec<OpenClaim>,
}

pub struct Checker<'a> {
    materials: &'a Materials,
    brief: &'a str,
    has_judge: bool,
    terms: Vec<HashSet<String>>,
    pub checked: Checked,
}

impl<'a> Checker<'a> {
    pub fn new(materials: &'a Materials, brief: &'a str, has_judge: bool) -> Self {
        let terms = materials
            .evidence
            .passages
            .iter()
            .map(|passage| terms(&format!("{} {}", passage.heading, passage.text)));
        Self { materials, brief, has_judge, terms: terms.collect(), checked: Checked::default() }
    }

    /// The section without invented links, and with marks moved to the passages that bear them out.
    pub fn section(&mut self, section: u32, markdown: &str) -> String {
        let linked = self.materials.without_invented_links(markdown, self.brief);
        marks::edit(&linked, |claim, sentence| {
            let cites = self.claim(section, claim, sentence.starts_with('#'))?;
            self.checked.cited += 1;
            let is_verbatim = |&number: &u32| {
                self.materials.passage(number).is_some_and(|passage| {
                    text::fold(&passage.text).contains(&text::fold(&claim.bare))
                })
            };
            let mended = (cites != claim.cites).then(|| marks::recite(sentence, &cites));
            if !cites.iter().any(is_verbatim) {
                self.checked.open.push(OpenClaim { section, text: claim.bare.clone(), cites });
            }
            mended
        })
    }

    /// A title or heading carries no mark, so any passage may bear its figure out.
    pub fn heading(&mut self, section: u32, heading: &str) {
        if let Some(figure) = self.unfounded_figure(heading) {
            self.checked.uncited.push(uncited(section, heading, &figure));
        }
    }

    pub fn unfounded_figure(&self, line: &str) -> Option<String> {
        let mut numbers = 1..=self.terms.len() as u32;
        unsourced_statistic(line, self.brief)
            .filter(|_| !numbers.any(|number| self.first_fault(line, &[number]).is_none()))
    }

    /// The passages that the claim rests on, if rules find no fault with them.
    fn claim(&mut self, section: u32, claim: &marks::Claim, is_heading: bool) -> Option<Vec<u32>> {
        let cites: Vec<_> = claim
            .cites
            .iter()
            .copied()
            .filter(|&number| self.materials.passage(number).is_some())
            .collect();
        let fault = if cites.is_empty() { None } else { self.first_fault(&claim.bare, &cites) };
        if !cites.is_empty() && fault.is_none() {
            return Some(cites);
        }
        let statistic =
            if fault.is_none() { unsourced_statistic(&claim.bare, self.brief) } else { None };
        let least =
            if statistic.is_some() && self.has_judge { SAME_SUBJECT } else { SAME_STATEMENT };
        if let Some(source) = self.source_of(&claim.bare, least).filter(|_| !is_heading) {
            return Some(vec![source]);
        }
        if let Some(stated) = fault {
            let advice = format!(
                "The cited passage does not contain {stated}. State what it says, or drop the claim; as it stands, the sentence is cut."
            );
            self.checked.faults.push(finding("citations", section, &claim.bare, &advice));
        } else if let Some(statistic) = statistic {
            self.checked.uncited.push(uncited(section, &claim.bare, &statistic));
        }
        None
    }

    fn first_fault(&self, bare: &str, cites: &[u32]) -> Option<String> {
        first_named(self.materials.faults(bare, cites))
    }

    /// The passage that holds the sentence's figures and most of its terms, and at least this share.
    fn source_of(&self, bare: &str, least: f64) -> Option<u32> {
        if self.terms.is_empty() {
            return None;
        }
        let stated = terms(bare);
        let share = |known: &HashSet<String>| {
            stated.intersection(known).count() as f64 / stated.len() as f64
        };
        let near = self
            .terms
            .iter()
            .map(share)
            .zip(1..)
            .filter(|&(share, _)| stated.len() >= FEWEST_TERMS && share >= least);
        let sound = near.filter(|&(_, number)| self.materials.faults(bare, &[number]).is_empty());
        sound.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).map(|(_, number)| number)
    }
}

/// A figure that the brief itself gives needs no other source.
pub fn unsourced_statistic(bare: &str, brief: &str) -> Option<String> {
    facts::statistics(bare)
        .into_iter()
        .find(|statistic| !facts::check(statistic, &[brief]).is_empty())
}

pub fn uncited(section: u32, quote: &str, statistic: &str) -> Finding {
    let advice = format!(
        "The figure {statistic} has no source. Cite a passage that states it, or leave it out."
    );
    finding("citations", section, quote, &advice)
}

/// What a finding calls the first of these that rules are sure of.
pub fn first_named(faults: Vec<Fault>) -> Option<String> {
    faults.into_iter().find_map(|fault| match fault {
        Fault::Figure(stated) | Fault::Date(stated) => Some(stated),
        Fault::Quotation(_) => Some("this quotation".into()),
        Fault::Translated(_) => None,
    })
}

fn terms(text: &str) -> HashSet<String> {
    inkloop_documents::terms(text).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use inkloop_proto::{Evidence, Passage};

    use super::*;

    fn check(section: &str) -> (String, Checked) {
        let passages = [
            "The roastery opened in 2019 in Leeds.",
            "Online orders of cold brew grew 12% last year.",
        ];
        let passages =
            passages.map(|text| Passage { text: text.into(), ..Passage::default() }).into();
        let materials = Materials { evidence: Evidence { passages }, ..Materials::default() };
        let mut checker = Checker::new(&materials, "Announce our 20% discount", true);
        (checker.section(1, section), checker.checked)
    }

    #[test]
    fn a_true_figure_is_pinned_on_the_passage_that_holds_it() {
        for written in [
            "Cold brew orders grew 12% [1].",
            "Cold brew orders grew 12%.",
            "Cold brew orders grew 12%. [7]",
        ] {
            let (mended, checked) = check(written);
            assert_eq!(mended, "Cold brew orders grew 12% [2].");
            assert_eq!((checked.faults.len(), checked.open.len()), (0, 1));
        }
    }

    #[test]
    fn a_loosely_worded_figure_is_put_to_the_judge() {
        let (mended, checked) = check("Shoppers placed 12% more orders online, we gladly report.");
        assert_eq!(mended, "Shoppers placed 12% more orders online, we gladly report [2].");
        assert_eq!(checked.open[0].cites, [2]);
    }

    #[test]
    fn an_altered_figure_is_a_fault() {
        let (_, checked) = check("Cold brew orders grew 47% [2].");
        assert!(checked.faults[0].advice.contains("47%"));
        assert!(checked.open.is_empty());
    }

    #[test]
    fn an_uncited_statistic_is_a_finding_unless_the_brief_gives_it() {
        let (_, checked) = check("Some 73% of people sleep better. Take 20% off today.");
        let quotes: Vec<_> = checked.uncited.iter().map(|finding| &finding.quote).collect();
        assert_eq!(quotes, ["Some 73% of people sleep better."]);
    }

    #[test]
    fn a_verbatim_claim_needs_no_judge() {
        let (_, checked) = check("The roastery opened in 2019 [1].");
        assert_eq!((checked.cited, checked.open.len()), (1, 0));
    }
}
