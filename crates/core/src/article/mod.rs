//! Puts a job's sections together as the text that ships. Every ending goes through here, so
//! whatever a job's status, each mark leads to a passage that holds the sentence's figures.

pub mod links;
pub mod marks;

use std::collections::HashMap;

use inkloop_proto::{Article, Citation, Draft, Evidence, JobState, Passage};

use crate::{Intent, Origin, facts, facts::Fault, text};

/// The stored texts that a state refers to.
#[derive(Debug, Default)]
pub struct Materials {
    /// By blob.
    pub sections: HashMap<String, String>,
    pub evidence: Evidence,
}

impl Materials {
    pub fn text(&self, blob: &str) -> &str {
        self.sections.get(blob).map_or("", String::as_str)
    }

    pub fn passage(&self, number: u32) -> Option<&Passage> {
        self.evidence.passages.get((number as usize).checked_sub(1)?)
    }

    /// What in a sentence these passages do not say.
    pub fn faults(&self, bare: &str, cites: &[u32]) -> Vec<Fault> {
        let cited = cites.iter().filter_map(|&number| self.passage(number));
        let texts: Vec<_> =
            cited.flat_map(|passage| [passage.text.as_str(), &passage.heading]).collect();
        facts::check(bare, &texts)
    }

    /// A draft as one Markdown text, as it was written.
    pub fn markdown(&self, draft: &Draft) -> String {
        let mut blocks = Vec::new();
        if !draft.title.is_empty() {
            blocks.push(format!("# {}", draft.title));
        }
        for section in draft.written() {
            if !section.heading.is_empty() {
                blocks.push(format!("## {}", section.heading));
            }
            blocks.push(self.text(&section.blob).to_owned());
        }
        blocks.join("\n\n")
    }

    /// The text without links that neither the brief nor a source gives.
    pub fn without_invented_links(&self, markdown: &str, brief: &str) -> String {
        links::without_invented(markdown, |address| {
            let gives =
                |passage: &Passage| passage.source == address || passage.text.contains(address);
            address.contains('.')
                && (brief.contains(address) || self.evidence.passages.iter().any(gives))
        })
    }
}

/// The best draft of the current intent, or what there is of the first.
pub fn current_draft(state: &JobState) -> Option<&Draft> {
    state.best.iter().chain(&state.draft).find(|draft| draft.has_text())
}

/// The drafts that ship. A report that only prepared for the next intent does not, unless that
/// one wrote nothing.
pub fn delivered(state: &JobState) -> Vec<&Draft> {
    let current = current_draft(state);
    let ships = |draft: &&Draft| current.is_none() || draft.intent != Intent::Report.name();
    state.earlier.iter().filter(ships).chain(current).collect()
}

/// Names a sentence in `Verification.unsupported`. FNV-1a, since the value is stored.
pub fn claim_key(bare: &str) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text::fold(bare).bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// A report rests on at least two sources, or on three passages of one.
pub fn has_enough_sources(state: &JobState) -> bool {
    state.research().sources >= 2 || state.research().passages >= 3
}

pub fn assemble(state: &JobState, materials: &Materials) -> Article {
    let drafts = delivered(state);
    let chinese = state.brief().lang.starts_with("zh");
    let parts: Vec<_> = drafts.iter().map(|draft| vet(draft, state, materials, chinese)).collect();

    let mut order: Vec<u32> = Vec::new();
    let mut renumber = |old: u32| {
        if !order.contains(&old) {
            order.push(old);
        }
        order.iter().take_while(|&&seen| seen != old).count() as u32 + 1
    };
    let body = marks::replace(&parts.join("\n\n"), |numbers| {
        marks::write(numbers.into_iter().map(&mut renumber))
    });
    let words = text::count_words(&body);
    let cited: Vec<_> = order.iter().filter_map(|&number| materials.passage(number)).collect();

    let mut blocks = vec![body];
    if drafts.iter().any(|draft| draft.intent == Intent::Report.name())
        && !has_enough_sources(state)
    {
        let english =
            "> Too few sources were found for this report. Check its claims before relying on it.";
        blocks.push(
            if chinese {
                "> 本报告找到的资料不足，使用前请核实其中的说法。"
            } else {
                english
            }
            .to_owned(),
        );
    }
    if !cited.is_empty() {
        blocks.push(if chinese { "## 参考资料" } else { "## References" }.to_owned());
        blocks.extend(cited.iter().zip(1..).map(|(passage, n)| reference(n, passage, chinese)));
    }
    Article {
        title: title(&drafts, &blocks[0]),
        text: blocks.join("\n\n"),
        words,
        citations: cited.iter().zip(1..).map(|(passage, n)| citation(n, passage)).collect(),
    }
}

/// Drops dangling marks, cuts sentences whose passages do not hold their figures, and marks
/// translated quotations.
fn vet(draft: &Draft, state: &JobState, materials: &Materials, chinese: bool) -> String {
    let text = materials.without_invented_links(&materials.markdown(draft), &state.brief().text);
    let label = if chinese { "（译文）" } else { " (translated)" };
    let vetted = marks::edit(&text, |claim, sentence| {
        let refuted = || draft.verification().unsupported.contains(&claim_key(&claim.bare));
        let holds = |number: &u32| materials.passage(*number).is_some();
        if claim.cites.is_empty() {
            return None;
        }
        if !claim.cites.iter().any(holds) || refuted() {
            return Some(marks::recite(sentence, &[]));
        }
        let mut sentence =
            marks::replace(sentence, |numbers| marks::write(numbers.into_iter().filter(holds)));
        for fault in materials.faults(&claim.bare, &claim.cites) {
            let Fault::Translated(quotation) = fault else { return Some(String::new()) };
            sentence = label_translation(&sentence, &quotation, label);
        }
        Some(sentence)
    });
    marks::map_prose(&vetted, |prose| prose.replace(" \n\n", "\n\n").replace("\n\n\n\n", "\n\n"))
        .trim()
        .to_owned()
}

fn label_translation(sentence: &str, quotation: &str, label: &str) -> String {
    if sentence.contains(label.trim()) {
        return sentence.to_owned();
    }
    let from = sentence.find(quotation).map_or(0, |at| at + quotation.len());
    let closer = sentence[from..].match_indices(['”', '"', '」', '』', '’']).next();
    let end = closer.map_or(sentence.len(), |(at, mark)| from + at + mark.len());
    format!("{}{label}{}", &sentence[..end], &sentence[end..])
}

/// An untitled piece is known by its first sentence.
fn title(drafts: &[&Draft], body: &str) -> String {
    let plain = text::plain(body);
    let titled = drafts.first().is_some_and(|draft| !draft.title.is_empty());
    let first = match titled {
        true => plain.lines().next(),
        false => text::sentences(&plain).first().map(|range| &plain[range.clone()]),
    };
    text::one_line(first.unwrap_or_default(), 120)
}

fn reference(number: u32, passage: &Passage, chinese: bool) -> String {
    // A heading is a path, which often starts at the title.
    let mut names: Vec<_> = [passage.title.as_str()]
        .into_iter()
        .chain(passage.heading.split(" > "))
        .filter(|name| !name.is_empty())
        .collect();
    names.dedup();
    let mut parts: Vec<_> =
        (!names.is_empty()).then(|| escape(&names.join(" › "))).into_iter().collect();
    let is_address = passage.source.contains("://") && !passage.source.contains([' ', '<', '>']);
    parts.push(if is_address { format!("<{}>", passage.source) } else { escape(&passage.source) });
    if is_address || passage.origin != Origin::Supplied.name() {
        parts.push(format!("{} {}", if chinese { "读取于" } else { "read" }, passage.date));
    }
    format!("[{number}] {}", parts.join(if chinese { "，" } else { ", " }))
}

/// A source's title is text, never markup.
fn escape(name: &str) -> String {
    let special = |c: char| matches!(c, '\\' | '[' | ']' | '<' | '>' | '*' | '`');
    let line = text::one_line(name, 200);
    line.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
}

fn citation(n: u32, passage: &Passage) -> Citation {
    Citation {
        n,
        source: passage.source.clone(),
        passage: match passage.heading.is_empty() {
            true => passage.text.clone(),
            false => format!("{}\n{}", passage.heading, passage.text),
        },
        title: passage.title.clone(),
        date: passage.date.clone(),
    }
}

#[cfg(test)]
mod tests;
