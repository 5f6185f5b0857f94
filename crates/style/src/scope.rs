//! Which jobs an editor's preference is for. A kind of job is `genre` or `genre/channel`.

use std::collections::BTreeSet;

use inkloop_core::text;

use crate::{Check, checks};

/// The scope of a preference that was stated for every job.
pub const EVERYWHERE: &str = "*";
/// Asked for in this many genres, a preference is likely to be the house's.
const WIDESPREAD_GENRES: usize = 2;

pub fn genre(kind: &str) -> &str {
    kind.split('/').next().unwrap_or(kind)
}

pub fn covers(scope: &str, kind: &str) -> bool {
    scope == EVERYWHERE || scope == kind || scope == genre(kind)
}

/// Equal for two wordings of one demand, as far as rules can tell.
pub fn gist(lesson: &str) -> String {
    gist_of(lesson, &checks(lesson))
}

fn gist_of(lesson: &str, checks: &[Check]) -> String {
    if checks.is_empty() { text::fold(lesson) } else { Check::all_worded(checks) }
}

pub fn oppose(a: &str, b: &str) -> bool {
    Check::any_oppose(&checks(a), &checks(b))
}

/// Whether a preference with these scopes is likely to be the house's.
pub fn is_widespread<'a>(scopes: impl IntoIterator<Item = &'a str>) -> bool {
    let genres: BTreeSet<_> = scopes.into_iter().map(genre).collect();
    genres.len() >= WIDESPREAD_GENRES || genres.contains(EVERYWHERE)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// It was stated for this kind of job.
    Stated,
    /// It was stated for several others.
    Likely,
}

/// Of (scope, lesson) pairs, newest first, the places of those that hold for a kind of job.
pub fn holding(preferences: &[(&str, &str)], kind: &str) -> Vec<(usize, Reach)> {
    let parsed = preferences.iter().map(|(_, lesson)| (lesson, checks(lesson)));
    let read: &Vec<_> =
        &parsed.map(|(lesson, checks)| (gist_of(lesson, &checks), checks)).collect();
    let scopes = |index: usize| {
        let twins = preferences.iter().zip(read).filter(move |(_, other)| other.0 == read[index].0);
        twins.map(|((scope, _), _)| *scope)
    };
    let places = 0..preferences.len();
    let stated = places.clone().filter(|&index| covers(preferences[index].0, kind));
    let likely = places.filter(|&index| is_widespread(scopes(index)));
    let mut held: Vec<(usize, Reach)> = Vec::new();
    for (index, reach) in
        stated.map(|it| (it, Reach::Stated)).chain(likely.map(|it| (it, Reach::Likely)))
    {
        let (gist, checks) = &read[index];
        let clashes = |&(other, _): &(usize, Reach)| {
            read[other].0 == *gist || Check::any_oppose(checks, &read[other].1)
        };
        if !held.iter().any(clashes) {
            held.push((index, reach));
        }
    }
    held
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preference_holds_in_its_kind_and_spreads_once_two_genres_have_it() {
        let preferences = [
            ("poem", "Use emoji."),
            ("news/wechat", "No emoji."),
            ("review", "不要用表情符号"),
            ("news", "Use a table."),
        ];
        assert_eq!(holding(&preferences, "poem/blog"), [(0, Reach::Stated)]);
        assert_eq!(holding(&preferences, "story"), [(1, Reach::Likely)]);
        assert_eq!(holding(&preferences, "news/wechat"), [(1, Reach::Stated), (3, Reach::Stated)]);
    }
}
