//! The preferences that rules can see in the difference between a draft and its final text.

use std::{collections::BTreeMap, sync::LazyLock};

use inkloop_core::{
    pattern,
    text::{self, blocks::Kind},
};
use inkloop_documents::terms;
use inkloop_style::{Check, Feature, Limit, Piece, Unit, holds};
use regex::Regex;
use similar::{Algorithm, DiffOp};

const MOST_PHRASES: usize = 4;
/// The difference of longer texts is read from their start alone, since its cost grows fast.
const MOST_TOKENS: usize = 6000;
/// A change that was made once says something only in an edit with as few others as this.
const FEW_CHANGES: usize = 3;
const LONGEST_SIGN_OFF: usize = 25;

#[derive(Debug)]
pub struct Seen {
    pub check: Check,
    /// False where the same edit could have been a correction of this one text.
    pub is_sure: bool,
}

impl Seen {
    /// The words of the text that its lesson would repeat.
    pub fn phrases(&self) -> Vec<&str> {
        match &self.check {
            Check::Avoid(phrase) | Check::EndsWith(phrase) => vec![phrase],
            Check::Swap { from, to } => vec![from, to],
            _ => Vec::new(),
        }
    }
}

pub fn preferences(draft: &str, edited: &str, brief: &str) -> Vec<Seen> {
    let mut draft = Piece::read(draft);
    let edited = Piece::read(&with_markup_of(&draft, edited));
    if edited.title.is_empty() {
        draft.title.clear();
    }
    let features = Feature::all().filter_map(|feature| of_feature(feature, &draft, &edited));
    let mut sure: Vec<_> = features.chain(limits(&draft, &edited, brief)).collect();
    if sure.contains(&Check::Without(Feature::Question)) {
        sure.retain(|it| {
            !matches!(it, Check::Without(Feature::OpeningQuestion | Feature::ClosingQuestion))
        });
    }
    let guessed =
        phrases(&draft, &edited, brief).into_iter().chain(sign_off(&draft, &edited, brief));
    let seen = |is_sure| move |check| Seen { check, is_sure };
    sure.into_iter().map(seen(true)).chain(guessed.map(seen(false))).collect()
}

/// A text that was saved without markup has its title and headings as plain lines.
fn with_markup_of(draft: &Piece, edited: &str) -> String {
    if edited.lines().any(|line| line.starts_with('#')) {
        return edited.to_owned();
    }
    let headings: Vec<_> =
        draft.of_kind(Kind::Heading).map(|it| text::fold(&it.markdown)).collect();
    let marked = |(index, line): (usize, &str)| match text::fold(line) {
        folded if folded.is_empty() => format!("{line}\n"),
        folded if index == 0 && folded == text::fold(&draft.title) => format!("# {line}\n"),
        folded if headings.contains(&folded) => format!("## {line}\n"),
        _ => format!("{line}\n"),
    };
    edited.lines().enumerate().map(marked).collect()
}

fn of_feature(feature: Feature, draft: &Piece, edited: &Piece) -> Option<Check> {
    use Feature::*;
    let (before, after) = (feature.found(draft), feature.found(edited));
    // These come and go with any sentence, so one of them proves nothing.
    let is_common = matches!(feature, Question | Contraction | FirstPerson | SecondPerson);
    let is_placed = matches!(feature, OpeningQuestion | ClosingQuestion);
    let sentence_stays = |sentence: &&str| edited.has_phrase(sentence);
    match (before.len(), after.len()) {
        (_, 0) if !feature.is_lasting() => None,
        (2.., 0) => Some(Check::Without(feature)),
        (1, 0) if is_placed || (!is_common && before.iter().any(sentence_stays)) => {
            Some(Check::Without(feature))
        }
        (0, _) if matches!(feature, Question | Dash | Semicolon | Parentheses) => None,
        (0, 2..) => Some(Check::With(feature)),
        (0, 1) if !is_common && feature != Exclamation => Some(Check::With(feature)),
        _ => None,
    }
}

/// The most that the editor let stand is the limit, if the editor cut down what was over it.
fn limits(draft: &Piece, edited: &Piece, brief: &str) -> Vec<Check> {
    let unit = if edited.is_chinese() { Unit::Han } else { Unit::Words };
    let sentences =
        |piece: &Piece| piece.sentences().map(|it| unit.of(it).ceil() as u32).collect::<Vec<_>>();
    let paragraphs =
        |piece: &Piece| piece.paragraphs().map(|it| it.sentences.len() as u32).collect::<Vec<_>>();
    let split = |before: Vec<u32>, after: Vec<u32>| {
        let most = *after.iter().max()?;
        let over: Vec<_> = before.iter().filter(|&&size| size > most).collect();
        let is_clear = over.len() > 1 || over.iter().any(|&&size| 2 * size >= 3 * most);
        (is_clear && after.len() > before.len()).then_some(most)
    };
    let (old_title, title) = (unit.of(&draft.title), unit.of(&edited.title));
    let lead = |piece: &Piece| {
        piece.lead_in(brief).map(|lead| lead.iter().map(|it| unit.of(it)).sum::<f64>())
    };
    let sooner =
        lead(draft).zip(lead(edited)).filter(|(before, after)| *before > 2.0 * after.max(15.0));
    [
        split(sentences(draft), sentences(edited))
            .map(|most| Check::Sentence(Limit(most.max(8), unit))),
        split(paragraphs(draft), paragraphs(edited))
            .map(|most| Check::Paragraph(Limit(most, Unit::Sentences))),
        (title >= 3.0 && title <= 0.7 * old_title)
            .then(|| Check::Title(Limit(title.ceil() as u32, unit))),
        sooner.map(|(_, after)| {
            Check::PointWithin(Limit((after.max(30.0) / 10.0).ceil() as u32 * 10, unit))
        }),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A short new last paragraph that is about nothing in the piece.
fn sign_off(draft: &Piece, edited: &Piece, brief: &str) -> Option<Check> {
    let line = edited.paragraphs().last()?.sentences.join(" ");
    let subject = terms(&inkloop_documents::topic(text::head(brief, 200)));
    let is_general =
        !terms(&line).iter().any(|term| subject.contains(term)) && !line.ends_with(['?', '？']);
    let is_added = edited.sentences().count() > draft.sentences().count()
        && !draft.has_phrase(&line)
        && draft.sentences().next_back().is_some_and(|last| {
            let words: Vec<_> = text::words(last).collect();
            let end = words[words.len().saturating_sub(3)..].join(" ");
            edited.has_phrase(&end) && !text::fold(&line).contains(&text::fold(&end))
        });
    let is_short = (2..=LONGEST_SIGN_OFF).contains(&text::words(&line).count());
    (is_general && is_added && is_short && !line.contains(['“', '”']))
        .then_some(Check::EndsWith(line))
}

/// Words, and each other mark but spaces.
fn tokens(piece: &Piece) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\p{Han}|[\w--\p{Han}]+(?:['’-][\w--\p{Han}]+)*|\S"));
    piece
        .lines()
        .flat_map(|line| TOKEN.find_iter(line).map(|token| token.as_str()))
        .take(MOST_TOKENS)
        .collect()
}

/// Words that were struck out, or swapped for others, wherever they stood.
fn phrases(draft: &Piece, edited: &Piece, brief: &str) -> Vec<Check> {
    let (old, new) = (tokens(draft), tokens(edited));
    let lowered =
        |tokens: &[&str]| tokens.iter().map(|token| token.to_lowercase()).collect::<Vec<_>>();
    let mut changes = BTreeMap::<_, usize>::new();
    for change in similar::capture_diff_slices(Algorithm::Myers, &lowered(&old), &lowered(&new)) {
        if matches!(change, DiffOp::Equal { .. } | DiffOp::Insert { .. }) {
            continue;
        }
        let (mut from, mut to) = (change.old_range(), change.new_range());
        // 用户 to 客户 shows as one character, which is no word.
        let is_han =
            |at: usize| old.get(at).is_some_and(|token| token.starts_with(text::is_ideograph));
        if from.len() == 1 && !to.is_empty() && is_han(from.start) {
            let count = |at: usize| {
                old.windows(2).filter(|pair| Some(*pair) == old.get(at..at + 2)).count()
            };
            let left =
                from.start.checked_sub(1).filter(|&at| is_han(at) && to.start > 0).map_or(0, count);
            if is_han(from.end) && to.end < new.len() && count(from.start) >= left {
                (from.end, to.end) = (from.end + 1, to.end + 1);
            } else if left > 0 {
                (from.start, to.start) = (from.start - 1, to.start - 1);
            }
        }
        if old[from.clone()].iter().any(|token| token.starts_with(char::is_alphanumeric)) {
            *changes.entry((phrase(&old[from]), phrase(&new[to]))).or_default() += 1;
        }
    }

    let is_light = changes.len() <= FEW_CHANGES;
    let mut changes: Vec<_> =
        changes.into_iter().filter(|&(_, times)| times > 1 || is_light).collect();
    changes.sort_by_key(|&(_, times)| std::cmp::Reverse(times));
    let check = |((from, to), _): ((Option<String>, Option<String>), usize)| {
        let (from, to) = (from.filter(|it| !terms(it).is_empty() && it.chars().count() > 1)?, to?);
        let is_own = !holds(brief, &from);
        let check = if to.is_empty() { Check::Avoid(from) } else { Check::Swap { from, to } };
        (is_own && check.breaches(edited, "").is_empty()).then_some(check)
    };
    let mut checks: Vec<_> = changes.into_iter().filter_map(check).collect();
    checks.dedup_by(|later, earlier| later.opposes(earlier));
    checks.truncate(MOST_PHRASES);
    checks
}

/// `None` for what is too long to be a turn of phrase, or is a fact, or is grammar.
fn phrase(tokens: &[&str]) -> Option<String> {
    static FACT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[0-9]|(?-u:\b)(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august|september|october|november|december|two|three|four|five|six|seven|eight|nine|ten|not|no)(?-u:\b)|['’]|[二两三四五六七八九十百千万不]",
        )
    });
    let is_word = |token: &&str| token.starts_with(char::is_alphanumeric);
    let start = tokens.iter().position(is_word).unwrap_or(0);
    let words = &tokens[start..tokens.iter().rposition(is_word).map_or(start, |last| last + 1)];
    let is_han = words.iter().any(|word| word.starts_with(text::is_ideograph));
    let phrase = words.join(if is_han { "" } else { " " }).to_lowercase();
    (words.len() <= if is_han { 6 } else { 4 }
        && words.iter().all(is_word)
        && !FACT.is_match(&phrase))
    .then_some(phrase)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFT: &str = "# Tea at home\n\nOur users love tea! It is really easy to brew. Warm the pot on Monday.\n\n\
        Users who wait get really good tea [1]. Pour it slowly! Share it with friends.";

    fn seen(draft: &str, edited: &str) -> Vec<String> {
        let seen = preferences(draft, edited, "Write a post about tea");
        seen.iter().map(|it| it.check.worded(false)).collect()
    }

    #[test]
    fn each_kind_of_edit_shows_its_preference() {
        for (edited, lesson) in [
            (DRAFT.replace('!', "."), "Do not use exclamation marks."),
            (
                DRAFT.replace("sers", "").replace("Our u", "Our members").replace('U', "Members"),
                "Write “members” instead of “users”.",
            ),
            (DRAFT.replace("really ", ""), "Do not write “really”."),
            (format!("{DRAFT}\n\nThanks for reading."), "End with “Thanks for reading.”"),
            (format!("{DRAFT}\n\nWhich tea is next?"), "End with a question to the reader."),
            (
                DRAFT.replace("brew. ", "brew.\n\n").replace("slowly! ", "slowly!\n\n"),
                "Keep every paragraph to at most 2 sentences.",
            ),
            (format!("{DRAFT} 🍵"), "Use emoji."),
        ] {
            assert_eq!(seen(DRAFT, &edited), [lesson]);
        }
        let chinese = "我们的用户喜欢喝茶。很多用户每天都泡茶。";
        assert_eq!(
            seen(chinese, &chinese.replace("用户", "客户")),
            ["Write “客户” instead of “用户”."]
        );
    }

    #[test]
    fn a_corrected_fact_or_another_way_of_saving_shows_none() {
        for edited in [
            DRAFT.replace("Monday", "Friday"),
            DRAFT.replace(" [1]", "").replace("# Tea at home\n\n", ""),
            DRAFT.replace("to brew", "to\nbrew"),
            DRAFT.replace("love tea", "love coffee"),
        ] {
            assert_eq!(seen(DRAFT, &edited), [""; 0], "{edited}");
        }
    }
}
