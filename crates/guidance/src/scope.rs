//! Which jobs an editor's lesson is for. A kind of job is `genre` or `genre/channel`.

use std::collections::{BTreeSet, HashMap};

use inkloop_brief as brief;
use inkloop_proto::{Lesson, names::Source};
use inkloop_text as text;

/// The scope of a lesson for every job.
pub const EVERYWHERE: &str = "*";
/// The genre of a piece that is of no particular sort, or whose brief no model has read.
pub const PLAIN: &str = "article";
/// Asked for in this many genres, a preference is likely to be the house's.
const WIDESPREAD_GENRES: usize = 2;
const GENRE_CHARACTERS: usize = 40;

/// One spelling for a genre's name.
pub fn genre_name(given: &str) -> String {
    text::one_line(&given.replace(['/', '*'], " ").to_lowercase(), GENRE_CHARACTERS)
}

pub fn kind(genre: &str, channel: &str) -> String {
    let genre = if genre.is_empty() { PLAIN } else { genre };
    match brief::channel_name(channel) {
        channel if channel.is_empty() => genre.to_owned(),
        channel => format!("{genre}/{channel}"),
    }
}

pub fn genre(kind: &str) -> &str {
    kind.split('/').next().unwrap_or(kind)
}

fn channel(kind: &str) -> Option<&str> {
    Some(kind.split_once('/')?.1)
}

/// The values that name every job, so that saying so takes no model.
pub fn is_everywhere(value: &str) -> bool {
    [EVERYWHERE, "all", "all jobs", "everywhere", "全部", "所有"]
        .contains(&&*value.trim().to_lowercase())
}

/// From a scope as a person gives it.
pub fn named(value: &str) -> String {
    let (genre, channel) = value.split_once('/').unwrap_or((value, ""));
    if is_everywhere(value) { EVERYWHERE.to_owned() } else { kind(&genre_name(genre), channel) }
}

pub fn covers(scope: &str, kind: &str) -> bool {
    scope == EVERYWHERE || scope == kind || scope == genre(kind)
}

pub fn oppose(a: &Lesson, b: &Lesson) -> bool {
    a.opposes.contains(&b.id) || b.opposes.contains(&a.id)
}

/// Whether a preference with these scopes is likely to be the house's.
pub fn is_widespread<'a>(scopes: impl IntoIterator<Item = &'a str>) -> bool {
    let genres: BTreeSet<_> = scopes.into_iter().map(genre).collect();
    genres.len() >= WIDESPREAD_GENRES || genres.contains(EVERYWHERE)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    /// It was stated for this kind of job.
    Stated,
    /// It was stated for several others, or an edit showed it on the same channel.
    Likely,
}

/// Of preferences, newest first, all that hold for a kind of job.
pub fn holding<'a>(preferences: &[&'a Lesson], kind: &str) -> Vec<(&'a Lesson, Fit)> {
    let mut scopes = HashMap::<_, Vec<_>>::new();
    preferences.iter().for_each(|it| scopes.entry(it.group).or_default().push(&*it.scope));
    let stated = preferences.iter().filter(|it| covers(&it.scope, kind));
    // The reach of an edit's lesson is a guess, and one publication mixes genres.
    let is_its_channels = |it: &Lesson| {
        it.source == Source::Edit.name()
            && channel(&it.scope).is_some_and(|its| Some(its) == channel(kind))
    };
    let likely = preferences
        .iter()
        .filter(|it| is_its_channels(it) || is_widespread(scopes[&it.group].iter().copied()));
    let mut held: Vec<(&Lesson, Fit)> = Vec::new();
    for (lesson, fit) in
        stated.map(|it| (*it, Fit::Stated)).chain(likely.map(|it| (*it, Fit::Likely)))
    {
        if !held.iter().any(|(other, _)| other.group == lesson.group || oppose(lesson, other)) {
            held.push((lesson, fit));
        }
    }
    held
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preference_holds_in_its_kind_and_spreads_once_two_genres_have_it() {
        let lesson = |id, scope: &str, group, opposes: &[i64]| Lesson {
            id,
            scope: scope.into(),
            group,
            opposes: opposes.into(),
            ..Lesson::default()
        };
        let all = [
            lesson(1, "poem", 1, &[2, 3]),
            lesson(2, "news/wechat", 2, &[]),
            lesson(3, "review", 2, &[]),
            lesson(4, "news", 4, &[]),
        ];
        let held = |kind| {
            let held = holding(&Vec::from_iter(&all), kind);
            held.into_iter().map(|(lesson, fit)| (lesson.id, fit)).collect::<Vec<_>>()
        };
        assert_eq!(held("poem/blog"), [(1, Fit::Stated)]);
        assert_eq!(held("story"), [(2, Fit::Likely)]);
        assert_eq!(held("news/wechat"), [(2, Fit::Stated), (4, Fit::Stated)]);
    }

    #[test]
    fn what_an_edit_showed_is_likely_for_its_whole_channel_and_what_was_said_is_not() {
        let fit = |source: Source, scope: &str, kind| {
            let lesson =
                Lesson { scope: scope.into(), source: source.to_string(), ..Lesson::default() };
            holding(&[&lesson], kind).pop().map(|(_, fit)| fit)
        };
        assert_eq!(fit(Source::Edit, "notice/blog", "news/blog"), Some(Fit::Likely));
        assert_eq!(fit(Source::Edit, "notice/blog", "news/wechat"), None);
        assert_eq!(fit(Source::Edit, "notice", "news"), None);
        assert_eq!(fit(Source::Comment, "notice/blog", "news/blog"), None);
    }

    #[test]
    fn a_scope_has_one_spelling() {
        assert_eq!(["All", "全部", "News/公众号"].map(named), ["*", "*", "news/wechat"]);
    }
}
