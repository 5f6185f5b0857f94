//! Weighs the evidence for each genre: names, hints and the nearest prototypes.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use inkloop_core::pattern;
use regex::Regex;

use super::{calibration::interpolate, lexicon::GENRES};

/// The genre of a brief that asks for a piece and does not say what sort. It is listed first.
pub const PLAIN: &str = "article";

// Evidence is in log odds.
const FIRST_NAME: f32 = 6.0;
const LATER_NAME: f32 = 2.5;
const NAME_IN_TOPIC: f32 = 1.5;
const HINT: f32 = 1.6;
/// By the number of distinct hints.
const HINTS: [(f64, f64); 4] = [(0.0, 0.0), (1.0, HINT as f64), (2.0, 3.0), (3.0, 4.0)];
/// Past its opening, a brief is mostly material, which is full of stray hints.
const OPENING_BYTES: usize = 200;
const LATE_HINT: f64 = 0.35;
const PER_COSINE: f32 = 12.0;
/// A brief that is no nearer than this to any genre is plain.
const FAR: f32 = 0.25;
const SURE_LEAD: f32 = 3.0;
const MOST_GUESSES: usize = 4;
const KINSHIP: f64 = 0.25;

#[derive(Clone, PartialEq, prost::Message)]
pub struct Guess {
    #[prost(string, tag = "1")]
    pub label: String,
    #[prost(uint32, tag = "2")]
    percent: u32,
}

impl Guess {
    pub fn certain(label: &str) -> Self {
        Self { label: label.to_owned(), percent: 100 }
    }

    pub fn chance(&self) -> f64 {
        f64::from(self.percent.min(100)) / 100.0
    }
}

/// A score for each of `GENRES`.
pub struct Evidence {
    scores: Vec<f32>,
    /// The genres that the text asks for by name, and where.
    pub names: Vec<(&'static str, Range<usize>)>,
}

impl Evidence {
    pub fn in_text(folded: &str) -> Self {
        let mut scores = vec![0.0_f32; GENRES.len()];
        let mut names: Vec<(&str, Range<usize>)> = Vec::new();
        let mentions = mentions(folded);
        for (genre, place) in &mentions {
            let weight = match role(&folded[..place.start], &folded[place.end..]) {
                Role::Refused => continue,
                Role::Topic => NAME_IN_TOPIC,
                Role::Asked => {
                    names.push((&GENRES[*genre].label, place.clone()));
                    // In "a poem review", either name may be the head.
                    if place.start <= names[0].1.end + 1 { FIRST_NAME } else { LATER_NAME }
                }
            };
            scores[*genre] = scores[*genre].max(weight);
        }
        for (score, genre) in scores.iter_mut().zip(GENRES.iter()) {
            let hints = genre.hints.iter().flat_map(|hints| hints.0.find_iter(folded));
            let mut seen = HashSet::new();
            let weights = hints
                .filter(|hint| !mentions.iter().any(|(_, name)| name.contains(&hint.start())))
                .filter(|hint| seen.insert(hint.as_str()))
                .map(|hint| if hint.start() < OPENING_BYTES { 1.0 } else { LATE_HINT });
            *score += interpolate(&HINTS, weights.sum()) as f32;
        }
        Self { scores, names }
    }

    /// Counts something other than the text's words, such as the job's intent, as a name.
    pub fn add_name(&mut self, label: &str) {
        self.scores[position(label)] += FIRST_NAME;
    }

    pub fn add_hint(&mut self, label: &str) {
        self.scores[position(label)] += HINT;
    }

    /// Takes the cosine between the text and each genre's prototypes.
    pub fn add_nearness(&mut self, cosines: impl Iterator<Item = f32>) {
        for (genre, (score, near)) in self.scores.iter_mut().zip(cosines).enumerate() {
            *score += PER_COSINE * if genre == 0 { near.max(FAR) } else { near };
        }
    }

    /// The genre, where the rules need no second opinion.
    pub fn sure(&self) -> Option<Guess> {
        let ranked = self.ranked();
        let ((best, score), (_, second)) = (ranked[0], ranked[1]);
        let only_plain = best == 0 && second == 0.0 && score > 0.0;
        let named = score >= FIRST_NAME && score - second >= SURE_LEAD;
        (only_plain || named).then(|| Guess::certain(&GENRES[best].label))
    }

    /// The likeliest genres. Their chances may add up to less than one.
    pub fn guesses(&self) -> Vec<Guess> {
        let ranked = self.ranked();
        let odds = |score: f32| (score - ranked[0].1).exp();
        let total: f32 = self.scores.iter().copied().map(odds).sum();
        let guesses = ranked.iter().take(MOST_GUESSES).map(|&(genre, score)| Guess {
            label: GENRES[genre].label.clone(),
            percent: (100.0 * odds(score) / total).round() as u32,
        });
        guesses.filter(|guess| guess.percent > 0).collect()
    }

    fn ranked(&self) -> Vec<(usize, f32)> {
        let mut ranked: Vec<_> = self.scores.iter().copied().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

/// A label that this version does not know counts as plain.
pub fn position(label: &str) -> usize {
    GENRES.iter().position(|genre| genre.label == label).unwrap_or(0)
}

/// How far lessons carry from one genre to another, from 0 to 1.
pub fn kinship(a: &str, b: &str) -> f64 {
    let lists = |a: &str, b: &str| GENRES[position(a)].kin.iter().any(|kin| kin == b);
    if a == b {
        1.0
    } else if lists(a, b) || lists(b, a) {
        KINSHIP
    } else {
        0.0
    }
}

/// The names in the text, in order. Of two that overlap the longer counts, so that a "literature
/// review" is no review.
fn mentions(folded: &str) -> Vec<(usize, Range<usize>)> {
    let mut found = Vec::new();
    for (genre, names) in GENRES.iter().enumerate() {
        let places = names.names.iter().flat_map(|names| names.0.find_iter(folded));
        found.extend(places.map(|place| (genre, place.range())));
    }
    found.sort_by_key(|(_, place)| (place.start, std::cmp::Reverse(place.end)));
    found.dedup_by(|(_, next), (_, kept)| next.end <= kept.end);
    found
}

enum Role {
    Asked,
    /// As in "an article about press releases".
    Topic,
    /// As in "not an advert".
    Refused,
}

fn role(before: &str, after: &str) -> Role {
    static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"((^| )(not|no|never|avoid|without)( like)?( an?)? |(不要|不是|不能|别|避免)(写成|像)?(一.)?)$",
        )
    });
    static TOPIC: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(^| )(about|regarding|how|why|(article|post|piece|essay|words) on) ([^0-9].*)?$",
            "|(关于|有关|如何|怎么|怎样|为什么|主题是)[^的]*$",
        ))
    });
    static MODIFIES: LazyLock<Regex> =
        LazyLock::new(|| pattern("^[^,。;:]{0,8}的(文章|推文|帖子|短文)"));
    let clause = before.rsplit([',', '.', ';', ':', '!', '?', '。', '\n']).next().unwrap_or(before);
    if REFUSED.is_match(clause) {
        Role::Refused
    } else if TOPIC.is_match(clause) || MODIFIES.is_match(after) {
        Role::Topic
    } else {
        Role::Asked
    }
}
