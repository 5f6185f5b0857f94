//! How far a stored situation bears on a job: from 0.65 as background, over 0.85 as a constraint.

use super::{
    Calibration, Situation,
    calibration::{RELATED_TOPICS, interpolate},
    genre::{self, Guess, PLAIN},
    vector,
};

/// From the chance of one genre to the similarity of jobs on unrelated topics. The genre alone
/// makes a lesson background; a constraint needs the topic or other facets too.
const OTHER_TOPIC: [(f64, f64); 3] = [(0.0, 0.25), (0.3, 0.65), (1.0, 0.78)];
/// From the likeness of the genres to the similarity of jobs on one topic. The topic alone recalls
/// nothing.
const SAME_TOPIC: [(f64, f64); 3] = [(0.0, 0.55), (0.6, 0.8), (1.0, 1.0)];
/// Two plain articles are not yet one kind of job, and a plain one might be of any genre.
const BOTH_PLAIN: f64 = 0.17;
const ONE_PLAIN: f64 = 0.4;
/// What a shared facet adds to the chance that two plain articles are one kind of job.
const PLAIN_PER_FACET: f64 = 0.2;
/// The share of the distance to 1 that a shared facet closes.
const PER_FACET: f64 = 0.3;
/// Jobs that clash in a facet keep this share of what they had above the first band.
const PER_CLASH: f64 = 0.5;
const FIRST_BAND: f64 = 0.65;

/// A job that is all that a class asks for, one that may be, and one that is not.
pub const INSIDE: f64 = 0.92;
pub const PERHAPS: f64 = 0.7;
const OUTSIDE: f64 = 0.4;

#[derive(Clone, Copy, PartialEq)]
enum Match {
    Shared,
    Clash,
    /// The stored situation states the facet and the job does not.
    Unstated,
}

/// Not symmetric: a facet that `stored` leaves open never counts against it.
pub fn similarity(job: &Situation, stored: &Situation, calibration: &Calibration) -> f64 {
    if job.vector.len() != stored.vector.len() {
        return 0.0;
    }
    let cosine = vector::nearness(&job.vector, &stored.vector);
    // An embedder's last digits depend on the batch.
    if cosine > 0.999 && job.is_class == stored.is_class && job.labels() == stored.labels() {
        return 1.0;
    }
    let facets = [
        (&job.channel, &stored.channel),
        (&job.audience, &stored.audience),
        (&job.tone, &stored.tone),
    ];
    let matches: Vec<Match> = facets.into_iter().filter_map(compare).collect();
    match stored.is_class {
        true => to_class(job, stored, &matches, calibration.topic(cosine)),
        false => to_brief(job, stored, &matches, calibration.topic(cosine)),
    }
}

fn compare((job, stored): (&Option<String>, &Option<String>)) -> Option<Match> {
    let stored = stored.as_ref()?;
    Some(match job {
        Some(job) if job == stored => Match::Shared,
        Some(_) => Match::Clash,
        None => Match::Unstated,
    })
}

/// Nobody knows which facet of a past job its lesson hangs on, so the evidence is added up.
fn to_brief(job: &Situation, stored: &Situation, matches: &[Match], topic: f64) -> f64 {
    let count = |wanted| matches.iter().filter(|&&found| found == wanted).count() as i32;
    let plain = [Guess::certain(PLAIN)];
    let ours = if job.genres.is_empty() { &plain[..] } else { &job.genres };
    let theirs = &stored.genres;

    let both_plain = BOTH_PLAIN + PLAIN_PER_FACET * f64::from(count(Match::Shared));
    let chance = expected(ours, theirs, |a, b| match (a, b) {
        (PLAIN, PLAIN) => both_plain,
        _ => genre::kinship(a, b),
    });
    let alike =
        |a: &[Guess], b: &[Guess]| {
            expected(a, b, |a, b| {
                if (a == PLAIN) != (b == PLAIN) { ONE_PLAIN } else { genre::kinship(a, b) }
            })
        };
    let likeness =
        alike(ours, theirs) / (alike(ours, ours) * alike(theirs, theirs)).sqrt().max(1e-6);

    let (low, high) = (interpolate(&OTHER_TOPIC, chance), interpolate(&SAME_TOPIC, likeness));
    let base = low + (high - low).max(0.0) * topic;
    let raised =
        1.0 - (1.0 - base) * (1.0 - PER_FACET * chance.min(1.0)).powi(count(Match::Shared));
    raised.min(FIRST_BAND + (raised - FIRST_BAND) * PER_CLASH.powi(count(Match::Clash)))
}

/// A class says what matters, so a job must meet all of it.
fn to_class(job: &Situation, class: &Situation, matches: &[Match], topic: f64) -> f64 {
    let genre = (!class.genres.is_empty()).then(|| {
        let chance = expected(&job.genres, &class.genres, genre::kinship);
        interpolate(&[(0.0, OUTSIDE), (0.27, FIRST_BAND), (1.0, INSIDE)], chance)
    });
    let topic = class.topic.is_some().then(|| {
        let related = (RELATED_TOPICS * 0.8, FIRST_BAND);
        let nearness =
            interpolate(&[(0.0, OUTSIDE), related, (RELATED_TOPICS * 2.0, INSIDE)], topic);
        // As with a past brief, the genre alone makes background.
        if genre.is_some() { nearness.max(PERHAPS) } else { nearness }
    });
    // A job that is silent on one condition may still be meant, if it meets another.
    let meets_another = genre.is_some() || topic.is_some() || matches.contains(&Match::Shared);
    let facets = matches.iter().map(|found| match found {
        Match::Shared => INSIDE,
        Match::Unstated if meets_another => PERHAPS,
        Match::Unstated | Match::Clash => OUTSIDE,
    });
    facets.chain(genre).chain(topic).fold(INSIDE, f64::min)
}

fn expected(ours: &[Guess], theirs: &[Guess], worth: impl Fn(&str, &str) -> f64) -> f64 {
    let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
    pairs.map(|(a, b)| a.chance() * b.chance() * worth(&a.label, &b.label)).sum()
}
