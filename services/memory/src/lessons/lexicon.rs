//! Cuts a lesson into the senses of `lexicon.txt`, which are the same in both languages.

use std::{collections::HashMap, sync::LazyLock};

use inkloop_core::{pattern, text::is_ideograph};
use regex::Regex;

use super::figures::{self, Bound};

const LONGEST_PHRASE: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Sense {
    /// A comma, which may only be separating the items of a list.
    Comma,
    Stop,
    /// Two of these cancel out.
    Not,
    /// A verb that negates its object, such as "omit".
    Drop,
    /// "Too long" and "not too long" both ask for less.
    Excess,
    /// With `Out`, it is a `Drop`.
    Keep,
    Out,
    Rather,
    Without,
    Before,
    /// Follows what comes second, as in 把甲放在乙前面.
    Ahead,
    /// Opens a clause whose negations are not the advice's, as in "say what does not work".
    Embedded,
    /// After it, `To` means `Rather`.
    Prefer,
    /// After it, `To` means `Into`.
    Change,
    To,
    Into,
    Reason,
    When,
    And,
    Bound(Bound),
    /// A verb of advice that names no subject, such as "use".
    Do,
    Filler,
    Part(&'static str),
    Unit(&'static str),
    /// One end of a scale; true for the high one.
    Pole(&'static str, bool),
    /// True to lengthen.
    Resize(bool),
    Thing(&'static str),
    /// Something done to a thing: "explain jargon" is not "use jargon".
    Verb(&'static str),
    Number(f64),
    /// Any other word, or one Chinese character.
    Word(String),
    /// An unknown word with a capital, inside a sentence.
    Name(String),
}

impl Sense {
    pub fn is_subject(&self) -> bool {
        use Sense::*;
        matches!(self, Part(_) | Unit(_) | Pole(..) | Thing(_) | Verb(_) | Word(_) | Name(_))
    }
}

static LEXICON: LazyLock<HashMap<Vec<String>, Sense>> =
    LazyLock::new(|| entries().into_iter().collect());

fn entries() -> Vec<(Vec<String>, Sense)> {
    let mut entries = Vec::new();
    let mut current = None;
    for line in include_str!("lexicon.txt").lines().filter(|line| !line.starts_with('#')) {
        let (mut phrases, mut own_name) = (line, "");
        if let Some((head, rest)) = line.split_once(':') {
            let (class, name) = head.split_once(' ').unwrap_or((head, ""));
            (current, phrases) = (sense(class, name), rest);
            own_name = if matches!(class, "high" | "low") { "" } else { name };
        }
        for phrase in phrases.split(',').chain([own_name]) {
            let stems: Vec<String> = pieces(phrase).map(stem).collect();
            entries
                .extend(current.clone().filter(|_| !stems.is_empty()).map(|sense| (stems, sense)));
        }
    }
    entries
}

fn sense(class: &str, name: &'static str) -> Option<Sense> {
    Some(match class {
        "not" => Sense::Not,
        "drop" => Sense::Drop,
        "excess" => Sense::Excess,
        "keep" => Sense::Keep,
        "out" => Sense::Out,
        "rather" => Sense::Rather,
        "without" => Sense::Without,
        "before" => Sense::Before,
        "ahead" => Sense::Ahead,
        "clause" => Sense::Embedded,
        "verb" => Sense::Verb(name),
        "prefer" => Sense::Prefer,
        "change" => Sense::Change,
        "to" => Sense::To,
        "into" => Sense::Into,
        "reason" => Sense::Reason,
        "when" => Sense::When,
        "and" => Sense::And,
        "most" => Sense::Bound(Bound::Most),
        "least" => Sense::Bound(Bound::Least),
        "do" => Sense::Do,
        "filler" => Sense::Filler,
        "word" => Sense::Word(stem(name)),
        "part" => Sense::Part(name),
        "unit" => Sense::Unit(name),
        "high" | "low" => Sense::Pole(name, class == "high"),
        "lengthen" | "shorten" => Sense::Resize(class == "lengthen"),
        "thing" => Sense::Thing(name),
        _ => return None,
    })
}

/// Figures, words, Chinese characters, punctuation that divides, and symbols such as € or 🎉.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?|\p{Han}|[\p{L}--\p{Han}]+[+#]*|[,;.!?，、；。！？—\p{Sc}\p{So}]",
        )
    });
    PIECE.find_iter(text).map(|piece| piece.as_str())
}

fn stem(piece: &str) -> String {
    if !piece.chars().all(|c| c.is_alphabetic() && !is_ideograph(c)) {
        return piece.to_lowercase();
    }
    let word = piece.to_lowercase();
    // These would meet "not", "details" and "words".
    let stands_apart = matches!(&*word, "note" | "notes" | "noted" | "detailed" | "wording");
    inkloop_documents::terms(piece).pop().filter(|_| !stands_apart).unwrap_or(word)
}

pub fn senses(lesson: &str) -> Vec<Sense> {
    let narrow = |c: char| match c {
        '０'..='９' => char::from_digit(c as u32 - '０' as u32, 10).unwrap_or(c),
        '’' => '\'',
        _ => c,
    };
    let lesson = lesson.chars().map(narrow).collect::<String>();
    let lesson = lesson.replace("an't", "annot").replace("n't", " not").replace("N'T", " not");
    let pieces: Vec<&str> = pieces(&lesson).collect();
    let stems: Vec<String> = pieces.iter().copied().map(stem).collect();
    let (mut senses, mut at) = (Vec::new(), 0);
    while at < stems.len() {
        let known = (1..=LONGEST_PHRASE.min(stems.len() - at))
            .rev()
            .find_map(|length| Some((LEXICON.get(&stems[at..at + length])?.clone(), length)));
        let number =
            || figures::number(&pieces[at..]).map(|(n, length)| (Sense::Number(n), length));
        let opens = matches!(senses.last(), None | Some(Sense::Stop));
        let (sense, length) =
            known.or_else(number).unwrap_or_else(|| (unknown(pieces[at], &stems[at], opens), 1));
        match sense {
            Sense::Not if length == 1 && is_adjective(&stems[at..]) => {}
            Sense::Word(word) => senses.extend(undone(&word).unwrap_or(vec![Sense::Word(word)])),
            _ => senses.push(sense),
        }
        at += length;
    }
    senses
}

/// The 不 of 不必要的形容词 negates an adjective, and that of 不加多余的形容词 the advice.
fn is_adjective(stems: &[String]) -> bool {
    let next = stems.get(1..2).and_then(|next| LEXICON.get(next));
    stems[0] == "不" && next != Some(&Sense::Do) && stems.iter().take(4).any(|stem| stem == "的")
}

/// "Unexplained" is "without explanation".
fn undone(word: &str) -> Option<Vec<Sense>> {
    let sense = LEXICON.get(&[word.strip_prefix("un")?.to_owned()][..])?;
    matches!(sense, Sense::Verb(_) | Sense::Thing(_)).then(|| vec![Sense::Without, sense.clone()])
}

fn unknown(piece: &str, stem: &str, opens_sentence: bool) -> Sense {
    let is_stop_word = || piece.is_ascii() && inkloop_documents::terms(piece).is_empty();
    match piece {
        "," => Sense::Comma,
        "、" => Sense::And,
        ";" | "." | "!" | "?" | "，" | "；" | "。" | "！" | "？" | "—" => Sense::Stop,
        _ if piece != "$" && is_stop_word() => Sense::Filler,
        _ if !opens_sentence && piece.contains(char::is_uppercase) => Sense::Name(stem.into()),
        _ => Sense::Word(stem.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_can_be_found_and_has_one_sense() {
        let is_lost = |(stems, sense): &(Vec<String>, Sense)| {
            stems.len() > LONGEST_PHRASE || LEXICON[stems] != *sense
        };
        assert_eq!(entries().into_iter().filter(is_lost).collect::<Vec<_>>(), []);
        let lines = include_str!("lexicon.txt").lines().filter(|line| !line.starts_with('#'));
        for (head, _) in lines.filter_map(|line| line.split_once(':')) {
            assert!(sense(head.split(' ').next().unwrap(), "").is_some(), "{head}");
        }
    }
}
