//! What becomes of a new lesson among those already kept.

use super::{
    Author, RECALLED_TOGETHER, SAME_KIND, may_fold,
    reading::Reading,
    relate::{NOMINATED, Relation, compare},
};

/// A live record whose situation is near the new lesson's.
#[derive(Clone, Copy, Debug)]
pub struct Neighbour<'a> {
    pub id: i64,
    pub lesson: &'a str,
    /// Between its lesson and the new one.
    pub cosine: f32,
    /// The calibrated similarity of the two situations.
    pub situation: f64,
    pub author: Author,
    pub count: u32,
    /// Since it was last seen.
    pub age_days: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Store it, and retire the records that it contradicts.
    Insert { supersedes: Vec<i64> },
    /// Count it on record `of`, which takes an editor's wording and authorship. `absorbs` are
    /// other wordings of the same lesson: add their counts to `of` and retire them.
    Sighting { of: i64, absorbs: Vec<i64>, supersedes: Vec<i64> },
    /// Store nothing: an editor has said otherwise. Retire `along_with`, the model's earlier
    /// records of the same lesson, as superseded by record `by`.
    Outranked { by: i64, along_with: Vec<i64> },
}

/// Only within one kind of job does a contradiction count: "use emoji" and "no emoji" may both be
/// right for neighbouring kinds.
pub fn settle(lesson: &str, author: Author, neighbours: &[Neighbour]) -> Decision {
    let new = Reading::of(lesson);
    let (mut same, mut opposed) = (Vec::new(), Vec::new());
    for old in neighbours {
        if old.situation < RECALLED_TOGETHER || old.cosine < NOMINATED {
            continue;
        }
        let reading = Reading::of(old.lesson);
        match compare(&new, &reading, old.cosine) {
            Relation::Same if may_fold(author, old.situation) => same.push((old, reading)),
            Relation::Contradicts if old.situation > SAME_KIND => opposed.push(old),
            _ => {}
        }
    }

    // When editors stand on both sides, the later one prevails.
    let backers = same.iter().filter(|(old, _)| old.author > author && old.situation > SAME_KIND);
    let backed_days = backers.map(|(old, _)| old.age_days).fold(f64::INFINITY, f64::min);
    let outranking =
        opposed.iter().filter(|old| old.author > author && old.age_days <= backed_days);
    if let Some(old) = outranking.min_by(|a, b| a.age_days.total_cmp(&b.age_days)) {
        same.retain(|(twin, _)| twin.author == author && twin.situation > SAME_KIND);
        let along_with = same.iter().map(|(twin, _)| twin.id).collect();
        return Decision::Outranked { by: old.id, along_with };
    }
    let supersedes: Vec<i64> = opposed.iter().map(|old| old.id).collect();
    // What replaces a record must apply where that record did.
    same.retain(|(old, _)| supersedes.is_empty() || old.situation > SAME_KIND);

    let standing = |old: &Neighbour| (old.situation > SAME_KIND, old.author, old.count, -old.id);
    let Some((kept, kept_reading)) = same.iter().max_by_key(|(old, _)| standing(old)) else {
        return Decision::Insert { supersedes };
    };
    // The new wording vouches that the two are close, but the rules can still tell them apart.
    let absorbs = same.iter().filter(|(old, reading)| {
        old.id != kept.id
            && old.situation > SAME_KIND
            && compare(kept_reading, reading, old.cosine.min(kept.cosine)) == Relation::Same
    });
    Decision::Sighting {
        of: kept.id,
        absorbs: absorbs.map(|(old, _)| old.id).collect(),
        supersedes,
    }
}
