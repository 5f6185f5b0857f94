//! What a lesson demands, where a rule can tell whether a text obeys it.

use std::collections::HashSet;

use inkloop_documents::{terms, topic};
use inkloop_text as text;

use crate::{
    Feature, Piece,
    piece::{holds, whole_words},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Check {
    With(Feature),
    Without(Feature),
    AtLeast(Feature, u32),
    AtMost(Feature, u32),
    Avoid(String),
    Mention(String),
    Swap {
        from: String,
        to: String,
    },
    OpensWith(String),
    EndsWith(String),
    /// These three are upper limits.
    Sentence(Limit),
    Paragraph(Limit),
    Title(Limit),
    ParagraphAtLeast(Limit),
    TitleAtLeast(Limit),
    /// The brief's subject is named this early.
    PointWithin(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limit(pub u32, pub Unit);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Unit {
    Words,
    /// 字.
    Han,
    Characters,
    Sentences,
}

/// A Chinese character, in English words.
const HAN_WORDS: f64 = 0.6;

impl Unit {
    pub fn of(self, sentence: &str) -> f64 {
        let word = |word: &str| match self {
            Self::Words if word.starts_with(text::is_ideograph) => HAN_WORDS,
            _ => 1.0,
        };
        match self {
            Self::Words | Self::Han => text::words(sentence).map(word).sum(),
            Self::Characters => sentence.chars().count() as f64,
            Self::Sentences => 1.0,
        }
    }
}

impl Limit {
    fn size(self, sentences: &[impl AsRef<str>]) -> f64 {
        sentences.iter().map(|sentence| self.1.of(sentence.as_ref())).sum()
    }

    pub fn admits(self, sentences: &[impl AsRef<str>]) -> bool {
        self.size(sentences) <= f64::from(self.0)
    }

    fn is_reached_by(self, sentences: &[impl AsRef<str>]) -> bool {
        self.size(sentences) >= f64::from(self.0)
    }

    fn worded(self, chinese: bool) -> String {
        let unit = match self.1 {
            Unit::Words => ["words", "个词"],
            Unit::Han => ["字", "字"],
            Unit::Characters => ["characters", "个字符"],
            Unit::Sentences => ["sentences", "句"],
        };
        format!("{} {}", self.0, unit[usize::from(chinese)])
    }
}

/// A word with a capital inside is itself only as it is spelt: "IT" is not "it".
fn names(line: &str, phrase: &str) -> bool {
    let is_spelt = text::words(phrase).any(|word| word.chars().skip(1).any(char::is_uppercase));
    holds(line, phrase) && (!is_spelt || line.contains(phrase))
}

impl Check {
    /// A quotation of each place that breaks it. For something missing, that is where it belongs.
    pub fn breaches<'a>(&self, piece: &'a Piece, brief: &str) -> Vec<&'a str> {
        let first = piece.sentences().next().unwrap_or_default();
        let last = piece.sentences().next_back().unwrap_or_default();
        let unless = |is_met: bool, place: &'a str| Vec::from_iter((!is_met).then_some(place));
        match self {
            Self::With(feature @ Feature::OpeningQuestion) => {
                unless(!feature.found(piece).is_empty(), first)
            }
            Self::With(feature) => unless(!feature.found(piece).is_empty(), last),
            Self::Without(feature) => feature.found(piece),
            Self::AtLeast(feature, least) => {
                unless(feature.found(piece).len() >= *least as usize, last)
            }
            Self::AtMost(feature, most) => {
                feature.found(piece).into_iter().skip(*most as usize).collect()
            }
            Self::Avoid(phrase) => piece.lines().filter(|line| names(line, phrase)).collect(),
            Self::Swap { from, to } => {
                // "Starriver Pro" holds "Starriver", and "iPhone" differs from "IPhone" in case alone.
                let is_wrong = |line: &&str| match text::fold(from) == text::fold(to) {
                    true => line.contains(from),
                    false if from.chars().all(text::is_ideograph) && !holds(to, from) => line
                        .match_indices(from)
                        .map(|(at, _)| at..at + from.len())
                        .any(whole_words(line)),
                    false => names(line, from) && !(holds(to, from) && holds(line, to)),
                };
                piece.lines().filter(is_wrong).collect()
            }
            Self::Mention(phrase) => unless(piece.has_phrase(phrase), last),
            Self::OpensWith(phrase) => {
                let opening: Vec<_> = piece.sentences().take(4).collect();
                unless(text::fold(&opening.join(" ")).starts_with(&text::fold(phrase)), first)
            }
            Self::EndsWith(phrase) => {
                let all: Vec<_> = piece.sentences().collect();
                unless(text::fold(&all.join(" ")).ends_with(&text::fold(phrase)), last)
            }
            Self::Sentence(limit) => piece.sentences().filter(|it| !limit.admits(&[it])).collect(),
            Self::Paragraph(limit) => {
                let long = piece.paragraphs().filter(|block| !limit.admits(&block.sentences));
                long.flat_map(|block| block.sentences.first()).map(String::as_str).collect()
            }
            Self::ParagraphAtLeast(limit) => {
                let short = piece.paragraphs().filter(|it| !limit.is_reached_by(&it.sentences));
                short.flat_map(|block| block.sentences.first()).map(String::as_str).collect()
            }
            Self::TitleAtLeast(limit) => {
                unless(piece.title.is_empty() || limit.is_reached_by(&[&piece.title]), &piece.title)
            }
            Self::Title(limit) => unless(limit.admits(&[&piece.title]), &piece.title),
            Self::PointWithin(limit) => {
                let is_met = piece.lead_in(brief).is_none_or(|lead| limit.admits(&lead));
                unless(is_met, first)
            }
        }
    }

    /// Whether one takes the other's place: no text should be held to both.
    pub fn opposes(&self, other: &Self) -> bool {
        self != other && (self.excludes(other) || other.excludes(self))
    }

    pub fn any_oppose(ours: &[Self], theirs: &[Self]) -> bool {
        ours.iter().any(|ours| theirs.iter().any(|theirs| ours.opposes(theirs)))
    }

    /// The words that it names.
    pub fn phrases(&self) -> Vec<&str> {
        match self {
            Self::Avoid(it) | Self::Mention(it) | Self::OpensWith(it) | Self::EndsWith(it) => {
                vec![it]
            }
            Self::Swap { from, to } => vec![from, to],
            _ => Vec::new(),
        }
    }

    /// In English, as one text.
    pub fn all_worded(stored: &[inkloop_proto::Check]) -> String {
        crate::checks(stored).iter().map(|check| check.worded(false)).collect::<Vec<_>>().join(" ")
    }

    fn excludes(&self, other: &Self) -> bool {
        use Check::*;
        let same = |a: &str, b: &str| text::fold(a) == text::fold(b);
        match (self, other) {
            (With(wanted), Without(refused)) => {
                let is_placed =
                    matches!(wanted, Feature::OpeningQuestion | Feature::ClosingQuestion);
                wanted == refused || (is_placed && *refused == Feature::Question)
            }
            (AtLeast(a, _) | AtMost(a, _), Without(b))
            | (AtLeast(a, _), AtLeast(b, _))
            | (AtMost(a, _), AtMost(b, _)) => a == b,
            (AtLeast(a, least), AtMost(b, most)) => a == b && least > most,
            // A swap of case alone wants the word, and only spells it.
            (Swap { from, to }, Mention(_) | Swap { .. }) if same(from, to) => match other {
                Swap { from: theirs, to: spelt } => same(from, theirs) && to != spelt,
                _ => false,
            },
            (
                Avoid(refused) | Swap { from: refused, .. },
                Mention(wanted) | Swap { to: wanted, .. },
            ) if same(refused, wanted) => true,
            (Avoid(refused), OpensWith(line) | EndsWith(line)) => holds(line, refused),
            (Swap { from: a, .. }, Swap { from: b, .. }) => same(a, b),
            (OpensWith(a), OpensWith(b)) | (EndsWith(a), EndsWith(b)) => {
                inkloop_text::is_chinese(a) == inkloop_text::is_chinese(b)
            }
            (ParagraphAtLeast(least), Paragraph(most)) | (TitleAtLeast(least), Title(most)) => {
                least.1 == most.1 && least.0 > most.0
            }
            (Sentence(a), Sentence(b))
            | (ParagraphAtLeast(a), ParagraphAtLeast(b))
            | (TitleAtLeast(a), TitleAtLeast(b))
            | (Paragraph(a), Paragraph(b))
            | (Title(a), Title(b))
            | (PointWithin(a), PointWithin(b)) => a.1 == b.1,
            _ => false,
        }
    }

    /// An English sign-off has no place under a Chinese text.
    pub fn suits(&self, chinese: bool) -> bool {
        match self {
            Self::OpensWith(line) | Self::EndsWith(line) => {
                inkloop_text::is_chinese(line) == chinese
            }
            Self::Mention(phrase) => chinese || !inkloop_text::is_chinese(phrase),
            Self::With(Feature::Contraction) => !chinese,
            _ => true,
        }
    }

    pub fn worded(&self, chinese: bool) -> String {
        let either =
            |english: String, in_chinese: String| if chinese { in_chinese } else { english };
        let limited = |english: &str, in_chinese: &str, limit: &Limit| {
            let limit = limit.worded(chinese);
            either(
                format!("Keep {english} to at most {limit}."),
                format!("{in_chinese}不超过 {limit}。"),
            )
        };
        let at_least = |english: &str, in_chinese: &str, limit: &Limit| {
            let limit = limit.worded(chinese);
            either(
                format!("Give {english} at least {limit}."),
                format!("{in_chinese}不少于 {limit}。"),
            )
        };
        let wanted = |feature: &Feature, english: &str, in_chinese: &str| {
            let [doing, doing_in_chinese] = feature.entry().doing;
            let (initial, rest) = doing.split_at(1);
            either(
                format!("{}{rest}{english}.", initial.to_uppercase()),
                format!("要{doing_in_chinese}{in_chinese}。"),
            )
        };
        match self {
            Self::With(feature) => wanted(feature, "", ""),
            Self::AtLeast(it, n) => {
                wanted(it, &format!(" (at least {n})"), &format!("，至少 {n} 处"))
            }
            Self::AtMost(it, n) => {
                let [english, in_chinese] = it.entry().doing;
                either(
                    format!("If you {english}, keep to {n} at most."),
                    format!("{in_chinese}不超过 {n} 处。"),
                )
            }
            Self::ParagraphAtLeast(limit) => at_least("every paragraph", "每段", limit),
            Self::TitleAtLeast(limit) => at_least("the title", "标题", limit),
            Self::Without(feature) => {
                let [english, in_chinese] = feature.entry().doing;
                either(format!("Do not {english}."), format!("不要{in_chinese}。"))
            }
            Self::Avoid(it) => either(format!("Do not write “{it}”."), format!("不要写“{it}”。")),
            Self::Mention(it) => either(format!("Mention “{it}”."), format!("要提到“{it}”。")),
            Self::Swap { from, to } => either(
                format!("Write “{to}” instead of “{from}”."),
                format!("用“{to}”代替“{from}”。"),
            ),
            Self::OpensWith(it) => either(format!("Open with “{it}”"), format!("以“{it}”开头。")),
            Self::EndsWith(it) => either(format!("End with “{it}”"), format!("以“{it}”结尾。")),
            Self::Sentence(limit) => limited("every sentence", "每句", limit),
            Self::Paragraph(limit) => limited("every paragraph", "每段", limit),
            Self::Title(limit) => limited("the title", "标题", limit),
            Self::PointWithin(limit) => {
                let limit = limit.worded(chinese);
                either(
                    format!("Reach the point within the first {limit}."),
                    format!("在前 {limit}内点题。"),
                )
            }
        }
    }
}

impl Piece {
    /// The sentences up to the first that names the brief's subject, or all if none does.
    /// `None` if the brief is in another language, so that its words say nothing.
    pub fn lead_in(&self, brief: &str) -> Option<Vec<&str>> {
        let subject: HashSet<_> = terms(&topic(text::head(brief, 200))).into_iter().collect();
        let names_it = |sentence: &&str| terms(sentence).iter().any(|term| subject.contains(term));
        let before = self.sentences().take_while(|sentence| !names_it(sentence)).count();
        let is_comparable =
            !subject.is_empty() && inkloop_text::is_chinese(brief) == self.is_chinese();
        is_comparable.then(|| self.sentences().take(before + 1).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::{Check::*, Feature::*, Unit::*, *};

    const TEXT: &str = "# A long title about making things\n\nIt rained all week in Leeds. Our users brew \
        tea at home [1]. They love it!\n\n- Warm the pot\n\n```\nwhy? a; b\n```\n\nWhat will you brew?";

    fn swap(from: &str, to: &str) -> Check {
        Swap { from: from.into(), to: to.into() }
    }

    #[test]
    fn a_check_is_obeyed_or_broken() {
        let (piece, brief) = (Piece::read(TEXT), "Write a post about tea");
        for obeyed in [
            Without(Semicolon),
            With(List),
            With(ClosingQuestion),
            AtMost(Exclamation, 1),
            Avoid("user".into()),
            swap("IT", "computing"),
            Mention("leeds".into()),
            Sentence(Limit(7, Words)),
            TitleAtLeast(Limit(6, Words)),
            PointWithin(Limit(12, Words)),
        ] {
            assert_eq!(obeyed.breaches(&piece, brief), [""; 0], "{obeyed:?}");
        }
        for (broken, at) in [
            (Without(Exclamation), "They love it!"),
            (swap("users", "members"), "Our users brew tea at home."),
            (Paragraph(Limit(2, Sentences)), "It rained all week in Leeds."),
            (ParagraphAtLeast(Limit(3, Sentences)), "What will you brew?"),
            (Title(Limit(20, Characters)), "A long title about making things"),
            (PointWithin(Limit(8, Words)), "It rained all week in Leeds."),
            (EndsWith("Stay warm.".into()), "What will you brew?"),
            (With(Heading), "What will you brew?"),
            (AtLeast(List, 2), "What will you brew?"),
        ] {
            assert_eq!(broken.breaches(&piece, brief), [at], "{broken:?}");
        }
    }

    #[test]
    fn a_later_demand_takes_the_place_of_its_opposite_only() {
        let sentences = |count| Limit(count, Sentences);
        for (one, other, opposed) in [
            (With(Emoji), Without(Emoji), true),
            (AtMost(Emoji, 2), Without(Emoji), true),
            (Without(Question), With(ClosingQuestion), true),
            (swap("a", "b"), swap("b", "a"), true),
            (swap("Wifi", "WiFi"), swap("WiFi", "Wifi"), true),
            (Title(Limit(8, Words)), Title(Limit(6, Words)), true),
            (ParagraphAtLeast(sentences(4)), Paragraph(sentences(3)), true),
            (ParagraphAtLeast(sentences(3)), Paragraph(sentences(5)), false),
            (swap("Wifi", "WiFi"), swap("WIFI", "WiFi"), false),
            (swap("Wifi", "WiFi"), swap("wireless", "WiFi"), false),
            (Avoid("a".into()), Avoid("b".into()), false),
            (With(Emoji), With(Emoji), false),
            (EndsWith("Bye.".into()), EndsWith("再见".into()), false),
        ] {
            assert_eq!(one.opposes(&other), opposed, "{one:?}, {other:?}");
        }
    }
}
