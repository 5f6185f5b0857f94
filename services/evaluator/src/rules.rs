//! The rule half of each dimension: what can be seen in the text without judgement.

use std::collections::HashSet;

use inkloop_core::text;
use inkloop_proto::{Brief, Finding};

use crate::finding;

const STOCK_PHRASES: [&str; 14] = [
    "in today's fast-paced",
    "in today's digital",
    "delve into",
    "it is important to note",
    "it's worth noting",
    "in conclusion",
    "a testament to",
    "look no further",
    "在当今社会",
    "随着时代的发展",
    "总而言之",
    "综上所述",
    "众所周知",
    "不言而喻",
];
const HYPE: [&str; 18] = [
    "revolutionary",
    "game-chang",
    "world-class",
    "best ever",
    "unparalleled",
    "unbeatable",
    "must-have",
    "life-changing",
    "buy now",
    "don't miss",
    "颠覆",
    "震撼",
    "史上最",
    "无与伦比",
    "绝无仅有",
    "不容错过",
    "立即抢购",
    "遥遥领先",
];
const LONGEST_PARAGRAPH_TOKENS: u32 = 500;
const LONGEST_SENTENCE_TOKENS: u32 = 130;
const SHORTEST_REPEAT_WORDS: usize = 6;
const EXCLAMATIONS_PER_SECTION: usize = 3;

/// A finding, and the points that it costs its dimension.
pub type Penalty = (Finding, f64);

pub fn check(sections: &[&str], title: &str, brief: &Brief) -> Vec<Penalty> {
    let plain: Vec<_> = sections.iter().map(|section| text::plain(section)).collect();
    let mut penalties = keywords(&format!("{title}\n{}", plain.join("\n")), brief);
    let mut seen = HashSet::new();
    for (section, number) in plain.iter().zip(1..) {
        let mut charge = |dimension, points, quote: &str, advice: &str| {
            penalties.push((finding(dimension, number, quote, advice), points))
        };
        for paragraph in
            section.lines().filter(|line| text::estimate_tokens(line) > LONGEST_PARAGRAPH_TOKENS)
        {
            charge("structure", 10.0, text::head(paragraph, 15), "Break this paragraph up.");
        }
        for sentence in text::sentences(section).into_iter().map(|range| &section[range]) {
            if text::words(sentence).count() >= SHORTEST_REPEAT_WORDS
                && !seen.insert(text::fold(sentence))
            {
                charge("structure", 15.0, sentence, "This was said before. Say each thing once.");
            }
            if text::estimate_tokens(sentence) > LONGEST_SENTENCE_TOKENS {
                charge("tone", 5.0, text::head(sentence, 15), "Split this sentence.");
            }
        }
        let lower = section.to_lowercase().replace('’', "'");
        let asked_for = |phrase: &str| brief.text.to_lowercase().contains(phrase);
        for phrase in
            STOCK_PHRASES.iter().filter(|phrase| lower.contains(**phrase) && !asked_for(phrase))
        {
            charge("tone", 10.0, phrase, "Replace the stock phrase with something specific.");
        }
        for phrase in HYPE.iter().filter(|phrase| lower.contains(**phrase) && !asked_for(phrase)) {
            charge("restraint", 12.0, phrase, "Replace the hype with a plain fact.");
        }
        if section.matches(['!', '！']).count() > EXCLAMATIONS_PER_SECTION {
            charge("restraint", 10.0, "", "Use fewer exclamation marks.");
        }
        for avoided in brief.avoid.iter().filter(|avoided| mentions(section, avoided)) {
            charge("relevance", 20.0, avoided, "The brief asks to avoid this.");
        }
    }
    penalties
}

fn keywords(whole: &str, brief: &Brief) -> Vec<Penalty> {
    let missing =
        brief.keywords.iter().filter(|keyword| !text::fold(whole).contains(&text::fold(keyword)));
    missing
        .map(|keyword| {
            (finding("relevance", 1, "", &format!("Use the keyword \"{keyword}\".")), 25.0)
        })
        .collect()
}

fn mentions(section: &str, phrase: &str) -> bool {
    format!(" {} ", text::fold(section)).contains(&format!(" {} ", text::fold(phrase)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charged(sections: &[&str]) -> Vec<(String, u32)> {
        let brief = Brief {
            keywords: vec!["Cold Brew".into()],
            avoid: vec!["price".into()],
            ..Brief::default()
        };
        check(sections, "", &brief)
            .into_iter()
            .map(|(finding, _)| (finding.dimension, finding.section))
            .collect()
    }

    #[test]
    fn a_plain_text_costs_nothing() {
        assert_eq!(charged(&["Cold brew is priceless on a hot day."]), []);
    }

    #[test]
    fn each_fault_names_its_dimension_and_section() {
        let said = "Cold brew steeps for twelve hours.";
        for (second, dimension) in [
            (said, "structure"),
            ("综上所述，很好。", "tone"),
            ("A game-changer.", "restraint"),
            ("The price is low.", "relevance"),
        ] {
            assert_eq!(charged(&[said, second]), [(dimension.to_owned(), 2)]);
        }
        assert_eq!(charged(&["Tea."]), [("relevance".to_owned(), 1)]);
    }
}
