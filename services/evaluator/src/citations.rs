//! Checks a section's citations by rule, and mends those that rules can.

use std::collections::{BTreeSet, HashSet};

use inkloop_core::{
    article::{Materials, claim_key, marks},
    facts::{self, Fault},
    text,
};
use inkloop_proto::Finding;

use crate::finding;

/// The share of a sentence's terms that a passage must hold to be taken for its source.
const SAME_STATEMENT: f64 = 0.7;
/// Enough for a passage that holds an uncited figure, when the judge will have the last word.
const SAME_SUBJECT: f64 = 0.3;
const PASSAGES_TRIED: usize = 12;
const FEWEST_TERMS: usize = 3;
/// Without a figure, fewer terms are shared by chance.
const FEWEST_TERMS_TO_CITE: usize = 5;

/// A sentence that rules could neither confirm nor refute.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenClaim {
    pub section: u32,
    pub text: String,
    pub cites: Vec<u32>,
    /// Its figures that neither the brief nor a cited passage states. They may be derived.
    pub loose: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Checked {
    pub cited: u32,
    pub faults: Vec<Finding>,
    pub uncited: Vec<Finding>,
    pub open: Vec<OpenClaim>,
    /// The sentences whose figures rightly stand in no cited passage.
    pub cleared: Vec<String>,
}

pub struct Checker<'a> {
    materials: &'a Materials,
    /// What an earlier check cleared, or an editor wrote.
    cleared: &'a [String],
    has_judge: bool,
    terms: Vec<HashSet<String>>,
    pub checked: Checked,
}

impl<'a> Checker<'a> {
    pub fn new(materials: &'a Materials, cleared: &'a [String], has_judge: bool) -> Self {
        let terms = materials
            .evidence
            .passages
            .iter()
            .map(|passage| terms(&format!("{} {}", passage.heading, passage.text)));
        Self { materials, cleared, has_judge, terms: terms.collect(), checked: Checked::default() }
    }

    /// The section without invented links, and with marks moved to the passages that bear them out.
    pub fn section(&mut self, section: u32, markdown: &str) -> String {
        let linked = self.materials.without_invented_links(markdown);
        marks::edit(&linked, |claim, sentence| {
            let cites = self.claim(section, claim, sentence.starts_with('#'))?;
            self.checked.cited += 1;
            (cites != claim.cites).then(|| marks::recite(sentence, &cites))
        })
    }

    /// A title or heading carries no mark, so any passage may bear its figure out.
    pub fn heading(&mut self, section: u32, heading: &str) {
        let claim = marks::Claim { range: 0..0, bare: text::plain(heading), cites: Vec::new() };
        self.claim(section, &claim, true);
    }

    /// The passages that the claim rests on, unless it has none or rules refute it.
    fn claim(&mut self, section: u32, claim: &marks::Claim, is_heading: bool) -> Option<Vec<u32>> {
        let (bare, key) = (&*claim.bare, claim_key(&claim.bare));
        let mut cites = claim.cites.clone();
        cites.retain(|&number| self.materials.passage(number).is_some());
        if self.cleared.contains(&key) {
            self.checked.cleared.push(key);
            return Some(cites).filter(|cites| !cites.is_empty());
        }
        let mut loose = self.loose(bare, &cites);
        if is_heading && cites.is_empty() {
            let all = self.materials.all_texts();
            loose.retain(|figure| facts::unstated(bare, &all).contains(figure));
        } else if cites.is_empty() || !loose.is_empty() {
            let is_figured = cites.is_empty() && !loose.is_empty();
            let least = if is_figured && self.has_judge { SAME_SUBJECT } else { SAME_STATEMENT };
            let fewest = if loose.is_empty() { FEWEST_TERMS_TO_CITE } else { FEWEST_TERMS };
            let moved = self.source_of(bare, least, fewest).map(|source| vec![source]);
            if let Some(better) = moved.or_else(|| self.completed(bare, &cites)) {
                (cites, loose) = (better, Vec::new());
            }
        }

        let open = OpenClaim { section, text: bare.to_owned(), cites: cites.clone(), loose };
        match (open.loose.first(), self.has_judge) {
            (None, _) if cites.is_empty() => return None,
            (None, _) if self.is_verbatim(bare, &cites) => {}
            (Some(_), false) => {
                let list = if cites.is_empty() {
                    &mut self.checked.uncited
                } else {
                    &mut self.checked.faults
                };
                list.push(open.unfounded(&open.loose[0]));
                return None;
            }
            (loose, _) => {
                // A figure of the brief's may stand beside those of a passage.
                if loose.is_none() && first_named(self.materials.faults(bare, &cites)).is_some() {
                    self.checked.cleared.push(key);
                }
                self.checked.open.push(open);
            }
        }
        Some(cites).filter(|cites| !cites.is_empty())
    }

    /// Of a sentence without marks, only statistics need a source.
    fn loose(&self, bare: &str, cites: &[u32]) -> Vec<String> {
        let given = [&*self.materials.given];
        if cites.is_empty() {
            return facts::unstated(bare, &given);
        }
        let faults = self.materials.faults(bare, cites);
        if faults.is_empty() {
            return Vec::new();
        }
        let ungiven = named(facts::check(bare, &given));
        named(faults).into_iter().filter(|stated| ungiven.contains(stated)).collect()
    }

    fn is_verbatim(&self, bare: &str, cites: &[u32]) -> bool {
        let mut cited = cites.iter().filter_map(|&number| self.materials.passage(number));
        cited.any(|passage| text::fold(&passage.text).contains(&text::fold(bare)))
    }

    /// The marks with one more, for a sentence that also draws on a passage that it does not cite.
    fn completed(&self, bare: &str, cites: &[u32]) -> Option<Vec<u32>> {
        let stated = terms(bare);
        let mut near: Vec<_> =
            self.terms.iter().map(|known| stated.intersection(known).count()).zip(1..).collect();
        near.sort_by_key(|&(shared, number)| (std::cmp::Reverse(shared), number));
        let with = |&(_, number): &(usize, u32)| {
            Vec::from_iter(BTreeSet::from_iter([cites, &[number]].concat()))
        };
        let mut tried = near
            .iter()
            .take(PASSAGES_TRIED)
            .filter(|_| self.has_judge && !cites.is_empty())
            .map(with);
        tried.find(|cites| first_named(self.materials.faults(bare, cites)).is_none())
    }

    /// The passage that holds the sentence's figures and most of its terms, and at least this share.
    fn source_of(&self, bare: &str, least: f64, fewest: usize) -> Option<u32> {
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
            .filter(|&(share, _)| stated.len() >= fewest && share >= least);
        let sound = near.filter(|&(_, number)| self.materials.faults(bare, &[number]).is_empty());
        sound.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).map(|(_, number)| number)
    }
}

impl OpenClaim {
    /// The finding for one of its loose figures.
    pub fn unfounded(&self, stated: &str) -> Finding {
        if self.cites.is_empty() {
            return uncited(self.section, &self.text, stated);
        }
        let advice = format!(
            "The cited passage does not contain {stated}. State what it says, or drop the claim; as it stands, the sentence is cut."
        );
        finding("citations", self.section, &self.text, &advice)
    }
}

pub fn uncited(section: u32, quote: &str, statistic: &str) -> Finding {
    let advice = format!(
        "The figure {statistic} has no source. Cite a passage that states it, or leave it out."
    );
    finding("citations", section, quote, &advice)
}

/// What findings call those of these that rules are sure of.
pub fn named(faults: Vec<Fault>) -> Vec<String> {
    let name = |fault| match fault {
        Fault::Figure(stated) | Fault::Date(stated) => Some(stated),
        Fault::Quotation(_) => Some("this quotation".into()),
        Fault::Translated(_) => None,
    };
    faults.into_iter().filter_map(name).collect()
}

pub fn first_named(faults: Vec<Fault>) -> Option<String> {
    named(faults).into_iter().next()
}

fn terms(text: &str) -> HashSet<String> {
    inkloop_documents::terms(text).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use inkloop_proto::{Evidence, Passage};

    use super::*;

    fn check(section: &str) -> (String, Checked) {
        check_with(section, true)
    }

    fn check_with(section: &str, has_judge: bool) -> (String, Checked) {
        let passages = [
            "The roastery opened in 2019 in Leeds.",
            "Online orders of cold brew grew 12% last year.",
        ];
        let passages =
            passages.map(|text| Passage { text: text.into(), ..Passage::default() }).into();
        let materials = Materials {
            evidence: Evidence { passages, ..Evidence::default() },
            given: "Announce our 20% discount".into(),
            ..Materials::default()
        };
        let mut checker = Checker::new(&materials, &[], has_judge);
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
    fn an_altered_figure_is_a_fault_unless_a_judge_can_derive_it() {
        assert_eq!(check("Cold brew orders grew 47% [2].").1.open[0].loose, ["47%"]);
        let (_, checked) = check_with("Cold brew orders grew 47% [2].", false);
        assert!(checked.faults[0].advice.contains("47%"));
        assert!(checked.open.is_empty());
    }

    #[test]
    fn an_uncited_statistic_is_a_finding_unless_the_brief_gives_it() {
        let (_, checked) =
            check_with("Some 73% of people sleep better. Take 20% off today.", false);
        let quotes: Vec<_> = checked.uncited.iter().map(|finding| &finding.quote).collect();
        assert_eq!(quotes, ["Some 73% of people sleep better."]);
    }

    #[test]
    fn a_sentence_may_join_two_passages_or_a_passage_and_the_brief() {
        let (mended, _) = check("Since 2019 it has seen orders grow 12% [2].");
        assert_eq!(mended, "Since 2019 it has seen orders grow 12% [1][2].");
        let (_, checked) = check("After 12% growth we offer 20% off [2].");
        assert_eq!((checked.cleared.len(), checked.open[0].loose.len()), (1, 0));
    }

    #[test]
    fn a_verbatim_claim_needs_no_judge() {
        let (_, checked) = check("The roastery opened in 2019 [1].");
        assert_eq!((checked.cited, checked.open.len()), (1, 0));
    }
}
