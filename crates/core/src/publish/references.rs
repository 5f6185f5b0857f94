//! The list of sources under an article.

use std::collections::HashSet;

use inkloop_proto::{Article, Citation};

use super::wording::Wording;
use crate::{Citations, Origin, text};

const LONGEST_NAME: usize = 200;

/// One line of the list.
pub struct Reference {
    /// What the marks in the text call it, if there are any.
    pub number: Option<u32>,
    pub name: String,
    pub source: String,
    /// "read DATE".
    pub read: String,
}

pub fn list(article: &Article, citations: Citations, wording: &Wording) -> Vec<Reference> {
    let all = article.citations.iter();
    let mut seen = HashSet::new();
    match citations {
        Citations::Inline => all.map(|c| Reference::new(c, Some(c.n), wording)).collect(),
        Citations::End => all
            .filter(|c| seen.insert(&c.source))
            .map(|c| Reference::new(c, None, wording))
            .collect(),
        Citations::None => Vec::new(),
    }
}

impl Reference {
    fn new(citation: &Citation, number: Option<u32>, wording: &Wording) -> Self {
        // A heading is a path, which often starts at the title. Without a number, the line stands
        // for the whole source.
        let headings = citation.heading.split(" > ").filter(|_| number.is_some());
        let mut names: Vec<_> = [citation.title.as_str()].into_iter().chain(headings).collect();
        names.retain(|name| !name.is_empty());
        names.dedup();
        let can_change = is_address(&citation.source) || citation.origin != Origin::Supplied.name();
        let date = text::one_line(&citation.date, LONGEST_NAME);
        let is_dated = can_change && !date.is_empty();
        Self {
            number,
            name: text::one_line(&names.join(" › "), LONGEST_NAME),
            source: citation.source.clone(),
            read: if is_dated { format!("{} {date}", wording.read) } else { String::new() },
        }
    }

    /// Its parts as a format spells them, without the number.
    pub fn line(&self, wording: &Wording, escape: fn(&str) -> String, source: String) -> String {
        let mut parts = vec![escape(&self.name), source, escape(&self.read)];
        parts.retain(|part| !part.is_empty());
        parts.join(wording.comma)
    }

    pub fn plain(&self, wording: &Wording) -> String {
        let line = self.line(wording, str::to_owned, self.source.replace(char::is_control, ""));
        format!("{} {line}", self.bullet("•"))
    }

    pub fn markdown(&self, wording: &Wording) -> String {
        let source = match is_address(&self.source) {
            true => format!("<{}>", self.source),
            false => escape(&text::one_line(&self.source, LONGEST_NAME)),
        };
        format!("{} {}", self.bullet("-"), self.line(wording, escape, source))
    }

    fn bullet(&self, unnumbered: &str) -> String {
        self.number.map_or(unnumbered.to_owned(), |number| format!("[{number}]"))
    }
}

fn is_address(source: &str) -> bool {
    source.contains("://") && !source.contains(|c: char| c.is_whitespace() || "<>".contains(c))
}

/// A source's title is text, never markup.
fn escape(name: &str) -> String {
    let special = |c: char| matches!(c, '\\' | '[' | ']' | '<' | '>' | '*' | '`');
    name.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
}
