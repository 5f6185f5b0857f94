//! What a lesson demands, where a rule can tell whether a text obeys it.

use std::collections::HashSet;

use inkloop_core::text;
use inkloop_documents::{terms, topic};

use crate::{Feature, Piece, is_chinese, piece::holds};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Check {
    With(Feature),
    Without(Feature),
    Avoid(String),
    Mention(String),
    Swap {
        from: String,
        to: String,
    },
    OpensWith(String),
    EndsWith(String),
    Sentence(Limit),
    Paragraph(Limit),
    Title(Limit),
    /// The brief's subject is named this early.
    PointWithin(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limit(pub u32, pub Unit);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    pub fn admits(self, sentences: &[impl AsRef<str>]) -> bool {
        let size: f64 = sentences.iter().map(|sentence| self.1.of(sentence.as_ref())).sum();
        size <= f64::from(self.0)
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
            Self::Avoid(phrase) => piece.lines().filter(|line| holds(line, phrase)).collect(),
            Self::Swap { from, to } => {
                // "Starriver Pro" holds "Starriver", and "iPhone" differs from "IPhone" in case alone.
                let is_wrong = |line: &&str| match text::fold(from) == text::fold(to) {
                    true => line.contains(from),
                    false => holds(line, from) && !(holds(to, from) && holds(line, to)),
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

    /// In English, as one text.
    pub fn all_worded(checks: &[Self]) -> String {
        checks.iter().map(|check| check.worded(false)).collect::<Vec<_>>().join(" ")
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
            (
                Avoid(refused) | Swap { from: refused, .. },
                Mention(wanted) | Swap { to: wanted, .. },
            ) if same(refused, wanted) => true,
            (Avoid(refused), OpensWith(line) | EndsWith(line)) => holds(line, refused),
            (Swap { from: a, .. }, Swap { from: b, .. }) => same(a, b),
            (OpensWith(a), OpensWith(b)) | (EndsWith(a), EndsWith(b)) => {
                is_chinese(a) == is_chinese(b)
            }
            (Sentence(a), Sentence(b))
            | (Paragraph(a), Paragraph(b))
            | (Title(a), Title(b))
            | (PointWithin(a), PointWithin(b)) => a.1 == b.1,
            _ => false,
        }
    }

    /// An English sign-off has no place under a Chinese text.
    pub fn suits(&self, chinese: bool) -> bool {
        match self {
            Self::OpensWith(line) | Self::EndsWith(line) => is_chinese(line) == chinese,
            Self::With(Feature::Contraction) => !chinese,
            _ => true,
        }
    }

    /// As a lesson, which `checks` reads back as this check.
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
        match self {
            Self::With(feature) => {
                let [english, in_chinese] = feature.entry().doing;
                let (initial, rest) = english.split_at(1);
                either(format!("{}{rest}.", initial.to_uppercase()), format!("要{in_chinese}。"))
            }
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
        let is_comparable = !subject.is_empty() && is_chinese(brief) == self.is_chinese();
        is_comparable.then(|| self.sentences().take(before + 1).collect())
    }
}

#[cfg(test)]
mod tests {
    use crate::{Piece, checks};

    const TEXT: &str = "# A long title about making things\n\nIt rained all week in Leeds. Our users brew \
        tea at home [1]. They love it!\n\n- Warm the pot\n\n```\nwhy? a; b\n```\n\nWhat will you brew?";

    #[test]
    fn a_lesson_is_obeyed_or_broken() {
        let (piece, brief) = (Piece::read(TEXT), "Write a post about tea");
        let breaches = |lesson| checks(lesson)[0].breaches(&piece, brief);
        for obeyed in [
            "No semicolons.",
            "Use bullet points.",
            "End with a question.",
            "Never say “user”.",
            "Mention “leeds”.",
            "Keep sentences under 7 words.",
            "Reach the point within the first 12 words.",
        ] {
            assert_eq!(breaches(obeyed), [""; 0], "{obeyed}");
        }
        for (broken, at) in [
            ("No exclamation marks.", "They love it!"),
            ("Say “members”, not “users”.", "Our users brew tea at home."),
            ("Keep paragraphs to two sentences at most.", "It rained all week in Leeds."),
            ("Keep titles under 20 characters.", "A long title about making things"),
            ("Reach the point within the first 8 words.", "It rained all week in Leeds."),
            ("End with “Stay warm.”", "What will you brew?"),
            ("要使用小标题。", "What will you brew?"),
        ] {
            assert_eq!(breaches(broken), [at], "{broken}");
        }
    }

    #[test]
    fn a_later_demand_takes_the_place_of_its_opposite_only() {
        let opposed = |a, b| checks(a)[0].opposes(&checks(b)[0]);
        assert!(opposed("Use emoji.", "不要用表情符号"));
        assert!(opposed("No questions.", "End with a question."));
        assert!(opposed("Say “a”, not “b”.", "Say “b”, not “a”."));
        assert!(opposed("Keep titles under 8 words.", "Keep titles under 6 words."));
        assert!(!opposed("Never say “a”.", "Never say “b”."));
        assert!(!opposed("Use emoji.", "Add emojis."));
        assert!(!opposed("End with “Bye.”", "以“再见”结尾"));
    }
}
