//! Finds listed phrases in a sentence, as whole words.
//!
//! A list parts its phrases with `;` or a new line, and `#` starts a comment. `*` ends a stem of
//! four letters or more, and `…` stands for a few words. Case, width, hyphens and plurals do not
//! matter.

use std::ops::Range;
use std::sync::LazyLock;

use compact_str::CompactString;
use foldhash::HashMap;
use inkloop_core::{rubric, text};

macro_rules! lists {
    ($($name:ident $file:literal),*) => {
        $(pub static $name: LazyLock<Lexicon> =
            LazyLock::new(|| Lexicon::new(include_str!(concat!("lists/", $file, ".txt"))));)*
    };
}
lists!(BOOSTERS "boosters", COMMON "common", FILLER "filler", HYPE "hype", ORNATE "ornate");
lists!(SLANG "slang", STIFF "stiff", STOCK "stock", URGENCY "urgency", VAGUE "vague");

const LONGEST_GAP: usize = 8;
const KEY_CHARACTERS: usize = 4;

pub struct Token {
    pub folded: CompactString,
    /// Inside quotation marks, so not the author's own wording.
    pub is_quoted: bool,
    span: Range<usize>,
}

/// Words and punctuation marks. The marks keep a phrase from matching across a comma.
pub struct Tokens {
    pub list: Vec<Token>,
    text: String,
}

impl Tokens {
    pub fn new(plain: &str) -> Self {
        let in_word = |c: char| c.is_alphanumeric() && !text::is_ideograph(c);
        let mut list: Vec<Token> = Vec::new();
        let mut opened = None;
        let mut characters = plain.char_indices().peekable();
        while let Some((start, c)) = characters.next() {
            while in_word(c) && characters.next_if(|&(_, next)| in_word(next)).is_some() {}
            let span = start..characters.peek().map_or(plain.len(), |&(next, _)| next);
            match (c, opened) {
                ('"' | '”' | '」' | '》', Some(first)) => {
                    list.iter_mut().skip(first).for_each(|token| token.is_quoted = true);
                    opened = None;
                }
                ('"' | '“' | '「' | '《', None) => opened = Some(list.len()),
                _ => {}
            }
            if !c.is_whitespace() && c != '-' {
                list.push(Token { folded: fold(&plain[span.clone()]), is_quoted: false, span });
            }
        }
        Self { list, text: plain.to_owned() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn spelled(&self, tokens: &Range<usize>) -> &str {
        &self.text[self.list[tokens.start].span.start..self.list[tokens.end - 1].span.end]
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        let folded = self.list.iter().map(|token| token.folded.as_str());
        folded.filter(|token| token.starts_with(char::is_alphanumeric))
    }

    /// The text with a space in place of each listed phrase.
    pub fn without(&self, lexicons: &[&Lexicon]) -> String {
        let mut is_listed = vec![false; self.list.len()];
        for found in lexicons.iter().flat_map(|lexicon| lexicon.find(self)) {
            is_listed[found.tokens].fill(true);
        }
        let (mut kept, mut from) = (String::new(), 0);
        for (token, _) in self.list.iter().zip(is_listed).filter(|(_, is_listed)| *is_listed) {
            kept.extend([&self.text[from..token.span.start], " "]);
            from = token.span.end;
        }
        kept + &self.text[from..]
    }
}

fn fold(token: &str) -> CompactString {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xFEE0).unwrap_or(c),
        '’' => '\'',
        _ => c,
    };
    let mut folded = CompactString::new(token);
    match token.is_ascii() {
        true => folded.make_ascii_lowercase(),
        false => folded = token.chars().map(narrow).flat_map(char::to_lowercase).collect(),
    }
    if folded.len() > 3 && folded.ends_with('s') && !folded.ends_with("ss") && folded != "news" {
        folded.pop();
    }
    folded
}

enum Part {
    Word(CompactString),
    Stem(CompactString),
    Gap,
}

pub struct Match {
    /// Which phrase of the list it is.
    pub phrase: usize,
    pub tokens: Range<usize>,
}

pub struct Lexicon {
    phrases: Vec<Vec<Part>>,
    by_start: HashMap<String, Vec<usize>>,
}

impl Lexicon {
    pub fn new(list: &str) -> Self {
        let parts = |phrase: &str| {
            let mut parts = Vec::new();
            for Token { folded, .. } in Tokens::new(phrase).list {
                let part = match folded.as_str() {
                    "…" => Part::Gap,
                    "*" => match parts.pop() {
                        Some(Part::Word(stem)) => Part::Stem(stem),
                        _ => continue,
                    },
                    _ => Part::Word(folded),
                };
                parts.push(part);
            }
            parts
        };
        Self::index(rubric::phrases(list).flat_map(|line| line.split(';')).map(parts).collect())
    }

    /// A user's phrase, in which no character is special.
    pub fn literal(phrase: &str) -> Self {
        let words = Tokens::new(phrase).list.into_iter().map(|token| Part::Word(token.folded));
        Self::index(vec![words.collect()])
    }

    fn index(phrases: Vec<Vec<Part>>) -> Self {
        let mut by_start = HashMap::<_, Vec<_>>::default();
        for (number, phrase) in phrases.iter().enumerate() {
            if let Some(Part::Word(first) | Part::Stem(first)) = phrase.first() {
                by_start.entry(key(first).to_owned()).or_default().push(number);
            }
        }
        Self { phrases, by_start }
    }

    /// The longest match at each place, without overlaps.
    pub fn find(&self, tokens: &Tokens) -> Vec<Match> {
        let mut found = Vec::new();
        let mut at = 0;
        while let Some(token) = tokens.list.get(at) {
            let candidates = self.by_start.get(key(&token.folded)).into_iter().flatten();
            let longest = candidates
                .filter_map(|&phrase| {
                    Some((length(&self.phrases[phrase], &tokens.list[at..])?, phrase))
                })
                .max();
            found.extend(longest.map(|(length, phrase)| Match { phrase, tokens: at..at + length }));
            at += longest.map_or(1, |(length, _)| length);
        }
        found
    }

    pub fn is_in(&self, tokens: &Tokens) -> bool {
        !self.find(tokens).is_empty()
    }
}

fn key(word: &str) -> &str {
    &word[..word.char_indices().nth(KEY_CHARACTERS).map_or(word.len(), |(at, _)| at)]
}

/// How many tokens the phrase covers, if they start with it.
fn length(phrase: &[Part], tokens: &[Token]) -> Option<usize> {
    for (at, part) in phrase.iter().enumerate() {
        let token = &tokens.get(at)?.folded;
        match part {
            Part::Word(word) if token == word => {}
            Part::Stem(stem) if token.starts_with(stem.as_str()) => {}
            Part::Gap => {
                let mut resumes = at + 1..=at + LONGEST_GAP;
                return resumes
                    .find_map(|next| Some(next + length(&phrase[at + 1..], tokens.get(next..)?)?));
            }
            _ => return None,
        }
    }
    Some(phrase.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_as_it_is_spelled() {
        let lexicon =
            Lexicon::new("# best\ngame-chang*; don't miss\nprice; 最佳; 不仅是…更是; no.1");
        for (text, expected) in [
            ("A Game Changer. Don’t miss it", &["Game Changer", "Don’t miss"][..]),
            ("The best prices are priceless", &["prices"]),
            ("以此为最，佳节将至", &[]),
            ("不仅是茶，更是ＮＯ．１", &["不仅是茶，更是", "ＮＯ．１"]),
            ("不仅是一二三四五六七八九更是", &[]),
        ] {
            let tokens = Tokens::new(text);
            let found = lexicon.find(&tokens);
            let spelled: Vec<_> = found.iter().map(|found| tokens.spelled(&found.tokens)).collect();
            assert_eq!(spelled, expected);
        }
    }

    #[test]
    fn every_listed_stem_is_long_enough_to_be_looked_up() {
        for list in
            [&BOOSTERS, &COMMON, &FILLER, &HYPE, &ORNATE, &SLANG, &STIFF, &STOCK, &URGENCY, &VAGUE]
        {
            for phrase in &list.phrases {
                if let Some(Part::Stem(stem)) = phrase.first() {
                    assert!(stem.len() >= KEY_CHARACTERS, "{stem}");
                }
            }
        }
    }
}
