//! Keeps what has been said from being said again word for word.

use std::collections::HashSet;

use inkloop_core::{article::marks, text};

/// Shorter lines are labels and refrains.
const FEWEST_WORDS: usize = 7;

#[derive(Clone, Default)]
pub struct Said(HashSet<String>);

impl Said {
    pub fn in_paragraphs<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(texts.into_iter().flat_map(str::lines).filter_map(key).collect())
    }

    pub fn add<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        self.0.extend(Self::in_paragraphs(texts).0);
    }

    pub fn without_repeated_paragraphs(&self, markdown: &str) -> String {
        let mut own = HashSet::new();
        let mut is_new = |line: &str| {
            line.starts_with('|')
                || key(line).is_none_or(|key| !self.0.contains(&key) && own.insert(key))
        };
        let kept = marks::map_prose(markdown, |prose| {
            let (mut kept, mut dropped) = (String::new(), false);
            // A piece that meets inline code is only part of a line.
            let is_whole = |line: &str| {
                prose.len() == markdown.len()
                    || markdown.lines().any(|whole| whole == line.trim_end_matches('\n'))
            };
            for line in prose.split_inclusive('\n') {
                dropped = if line.trim().is_empty() {
                    dropped && kept.ends_with("\n\n")
                } else {
                    is_whole(line) && !is_new(line)
                };
                kept.push_str(if dropped { "" } else { line });
            }
            kept
        });
        kept.trim().to_owned()
    }
}

/// A model that is asked to go on often starts by saying the last sentences again.
pub fn without_sentences_of(more: &str, before: &str) -> String {
    let said: HashSet<_> =
        marks::claims(before).iter().filter_map(|claim| key(&claim.bare)).collect();
    let is_said = |bare: &str| key(bare).is_some_and(|key| said.contains(&key));
    marks::edit(more, |claim, _| is_said(&claim.bare).then(String::new)).trim().to_owned()
}

fn key(line: &str) -> Option<String> {
    let bare = marks::replace(line, |_| String::new());
    text::words(&bare).nth(FEWEST_WORDS - 1).map(|_| text::fold(&bare))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAID: &str = "Steep the grounds overnight in cold water.";

    #[test]
    fn a_paragraph_is_said_once() {
        let said = Said::in_paragraphs([SAID]);
        let code = format!("```\n{SAID}\n```");
        for (written, kept) in [
            (format!("One.\n\n{} [2]\n\nTwo.", SAID.to_uppercase()), "One.\n\nTwo."),
            (
                "咖啡粉要浸泡一整夜。\n咖啡粉要浸泡一整夜。\n好。\n好。".into(),
                "咖啡粉要浸泡一整夜。\n好。\n好。",
            ),
            (code.clone(), &code),
        ] {
            assert_eq!(said.without_repeated_paragraphs(&written), kept);
        }
    }

    #[test]
    fn a_continuation_does_not_start_over() {
        assert_eq!(
            without_sentences_of(&format!("{SAID} Then strain."), &format!("First. {SAID}")),
            "Then strain."
        );
    }
}
