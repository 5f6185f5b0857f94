//! Keeps the names of private files and addresses out of what is published.

use std::{collections::BTreeSet, net::Ipv4Addr, ops::Range, sync::LazyLock};

use inkloop_proto::Article;
use regex::Regex;

use super::address;
use crate::text;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(r"[A-Za-z][A-Za-z0-9]*://([!#-'*-;=?-\[\]-_a-z~]*[0-9A-Za-z/_=#\]-])")
});
static EXTENSION: LazyLock<Regex> =
    LazyLock::new(|| crate::pattern(r".\.[0-9]?[A-Za-z][A-Za-z0-9]{0,7}$"));
/// Office programs leave titles such as "Microsoft Word - plan.doc" in what they export.
static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(r"(?i-u)\.(?:docx?|xlsx?|pptx?|pdf|md|txt|csv|rtf|odt|wps|html?)\b")
});

pub struct Privacy {
    /// In ASCII lower case, which keeps offsets.
    names: BTreeSet<String>,
    stand_in: &'static str,
}

impl Privacy {
    pub fn new(article: &Article, stand_in: &'static str) -> Self {
        let sources = article.citations.iter().map(|citation| citation.source.as_str());
        let private = sources.filter(|source| !address::is_public(source));
        // A file called "notes" must not take that word out of the article.
        let is_distinct = |name: &&str| {
            name.contains("://") || EXTENSION.is_match(name) || name.parse::<Ipv4Addr>().is_ok()
        };
        let names = private.flat_map(spellings).filter(is_distinct);
        Self { names: names.map(str::to_ascii_lowercase).collect(), stand_in }
    }

    /// Without the private sources' names, and without any other private address.
    pub fn prose(&self, text: &str) -> String {
        self.hide(text, true)
    }

    /// Without the private sources' names. An example may still call `http://localhost`.
    pub fn code(&self, text: &str) -> String {
        self.hide(text, false)
    }

    fn hide(&self, text: &str, any_address: bool) -> String {
        let (mut public, mut hidden) = (Vec::new(), Vec::new());
        for found in ADDRESS.captures_iter(text) {
            let range = found.get(0).map_or(0..0, |whole| whole.range());
            if address::is_public(&format!("http://{}", &found[1])) {
                public.push(range);
            } else if any_address {
                hidden.push(range);
            }
        }
        let lower = text.to_ascii_lowercase();
        let is_word = |c: char| c.is_ascii_alphanumeric();
        let stands_alone = |name: &Range<usize>| {
            let started = public.partition_point(|address| address.start <= name.start);
            let in_address = public[..started].last().is_some_and(|a| name.end <= a.end);
            let name_text = &text[name.clone()];
            !(in_address
                || (text[..name.start].ends_with(is_word) && name_text.starts_with(is_word))
                || text[name.end..].starts_with(is_word))
        };
        for name in &self.names {
            let found = lower.match_indices(name.as_str()).map(|(at, _)| at..at + name.len());
            hidden.extend(found.filter(stands_alone));
        }
        hidden.sort_by_key(|range| range.start);
        let mut shown = String::new();
        let mut copied = 0;
        for range in hidden {
            if let Some(kept) = text.get(copied..range.start) {
                shown.extend([kept, self.stand_in]);
            }
            copied = copied.max(range.end);
        }
        shown + &text[copied..]
    }
}

/// Whether a title or heading only repeats what its private source is called.
pub fn names_source(title: &str, source: &str) -> bool {
    let folded = text::fold(title);
    let stems = spellings(source).filter_map(|name| Some(name.rsplit_once('.')?.0));
    DOCUMENT.is_match(title) || spellings(source).chain(stems).any(|n| text::fold(n) == folded)
}

/// The source in full, its file's name, and an address's host.
fn spellings(source: &str) -> impl Iterator<Item = &str> {
    let located = source.split_once("://").map(|(_, rest)| rest);
    let path = located.and_then(|rest| rest.split(['?', '#']).next()).unwrap_or(source);
    let host = located.and_then(|rest| rest.split(['/', ':', '?', '#']).next());
    [Some(source), path.rsplit(['/', '\\']).next(), host].into_iter().flatten()
}
