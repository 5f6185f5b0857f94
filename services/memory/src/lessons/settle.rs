//! What becomes of a lesson among those already kept. Cosine nominates, and a model relates.

use serde::Deserialize;

use super::Authority;

/// Of the lessons for the same jobs, and of the rest.
const NOMINEES: usize = 30;
const OUTSIDERS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    #[default]
    Different,
    Same,
    Opposite,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    pub authority: Authority,
    /// Since it was last seen.
    pub age_days: f64,
}

impl Standing {
    pub fn outranks(self, other: Self) -> bool {
        (self.authority, -self.age_days) > (other.authority, -other.age_days)
    }
}

/// A live record, as it stands to the new lesson.
#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub id: i64,
    pub standing: Standing,
    /// Between the two lessons.
    pub cosine: f32,
    /// It applies wherever the new one does.
    pub covers: bool,
    /// The new one applies wherever it does.
    pub is_covered: bool,
    /// `None` until it is known.
    pub relation: Option<Relation>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    /// A record that says otherwise and ranks higher, so that nothing is kept.
    pub outranked_by: Option<i64>,
    /// A record that says it already, and counts it.
    pub twin: Option<i64>,
    pub merges: Vec<i64>,
    pub supersedes: Vec<i64>,
    /// Records that stay, for other jobs. A job that meets both gets one.
    pub same_as: Option<i64>,
    pub opposes: Vec<i64>,
}

/// Keeps those whose relation is known, and the nearest of the others.
pub fn nominate(neighbours: &mut Vec<Neighbour>) {
    neighbours.sort_by(|a, b| b.cosine.total_cmp(&a.cosine).then(a.id.cmp(&b.id)));
    let mut places = [OUTSIDERS, NOMINEES];
    neighbours.retain(|it| {
        let left = &mut places[usize::from(it.covers || it.is_covered)];
        it.relation.is_some() || left.checked_sub(1).map(|fewer| *left = fewer).is_some()
    });
}

/// How two kept records must stand to each other, if the new lesson was rightly compared with both.
/// No record goes on an inference, so a model is asked about the two themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inference {
    pub stays: i64,
    pub goes: i64,
    pub relation: Relation,
}

impl Inference {
    /// Acts on the model's answer. The new lesson is then settled without a twin that was not
    /// confirmed, and without the loser of a clash that was. True if that loser is to be retired.
    pub fn conclude(self, holds: bool, neighbours: &mut Vec<Neighbour>) -> bool {
        let is_clash = self.relation == Relation::Opposite;
        if holds == is_clash {
            neighbours.retain(|it| it.id != self.goes);
        }
        holds && is_clash
    }
}

/// Twins of its twin, and a clash that an earlier comparison must have missed.
pub fn inferences(new: Standing, neighbours: &[Neighbour]) -> Vec<Inference> {
    let decision = settle(new, neighbours);
    if let Some(stays) = decision.twin {
        let twins = |goes| Inference { stays, goes, relation: Relation::Same };
        return decision.merges.into_iter().map(twins).collect();
    }
    // Unless it is outranked, the new lesson itself takes the place of its opposite.
    let Some(opposite) = neighbours.iter().find(|it| Some(it.id) == decision.outranked_by) else {
        return Vec::new();
    };
    let clash = |twin: &Neighbour| {
        let [stays, goes] = if twin.standing.outranks(opposite.standing) {
            [twin, opposite]
        } else {
            [opposite, twin]
        };
        let found = Inference { stays: stays.id, goes: goes.id, relation: Relation::Opposite };
        (stays.covers && goes.is_covered).then_some(found)
    };
    Vec::from_iter(
        neighbours.iter().filter(|it| it.relation == Some(Relation::Same)).find_map(clash),
    )
}

/// "Use emoji" and "no emoji" may both be right, for other kinds of job.
pub fn settle(new: Standing, neighbours: &[Neighbour]) -> Decision {
    let those = |relation| neighbours.iter().filter(move |it| it.relation == Some(relation));
    let opposite = || those(Relation::Opposite);
    if let Some(old) = opposite().find(|it| it.covers && it.standing.outranks(new)) {
        return Decision { outranked_by: Some(old.id), ..Decision::default() };
    }
    // An editor's lesson is never left to a record that the scores can retire.
    let holds_it = |it: &&Neighbour| {
        it.covers && (it.standing.authority > Authority::Model || new.authority == Authority::Model)
    };
    let twin =
        those(Relation::Same).filter(holds_it).max_by_key(|it| (it.standing.authority, -it.id));
    let others = || those(Relation::Same).filter(|it| twin.is_none_or(|twin| twin.id != it.id));
    let is_merged = |it: &Neighbour| {
        it.is_covered
            && (it.standing.authority == Authority::Model || new.authority > Authority::Model)
    };
    let is_superseded = |it: &Neighbour| it.is_covered && !it.standing.outranks(new);
    Decision {
        outranked_by: None,
        twin: twin.map(|it| it.id),
        merges: others().filter(|it| is_merged(it)).map(|it| it.id).collect(),
        same_as: others().find(|it| !is_merged(it)).map(|it| it.id),
        supersedes: opposite().filter(|it| is_superseded(it)).map(|it| it.id).collect(),
        opposes: opposite().filter(|it| !is_superseded(it)).map(|it| it.id).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Authority::*, Relation::*, *};

    fn old(authority: Authority, relation: Relation, covers: bool, is_covered: bool) -> Neighbour {
        let (standing, relation) = (Standing { authority, age_days: 1.0 }, Some(relation));
        Neighbour { id: 1, standing, cosine: 0.5, covers, is_covered, relation }
    }

    #[test]
    fn a_new_lesson_settles_by_rank_and_reach() {
        let none = Decision::default;
        for (new, old, expected) in [
            (Model, old(Model, Same, true, true), Decision { twin: Some(1), ..none() }),
            (Editor, old(Model, Same, true, true), Decision { merges: vec![1], ..none() }),
            (Editor, old(Editor, Same, false, false), Decision { same_as: Some(1), ..none() }),
            (Model, old(Model, Opposite, true, true), Decision { supersedes: vec![1], ..none() }),
            (Model, old(Edit, Opposite, true, false), Decision { outranked_by: Some(1), ..none() }),
            (Edit, old(Editor, Opposite, true, true), Decision { outranked_by: Some(1), ..none() }),
            (Editor, old(Editor, Opposite, true, false), Decision { opposes: vec![1], ..none() }),
            (Editor, old(Editor, Different, true, true), none()),
        ] {
            assert_eq!(settle(Standing { authority: new, age_days: 0.0 }, &[old]), expected);
        }
    }

    #[test]
    fn what_a_new_lesson_implies_of_two_records_is_put_as_a_question() {
        let found = |relation, authority, age_days, is_covered| {
            let standing = Standing { authority, age_days };
            let twin = Neighbour { id: 2, standing, ..old(authority, Same, true, is_covered) };
            let new = Standing { authority: Model, age_days: 0.0 };
            let all = inferences(new, &[old(Editor, relation, true, true), twin]);
            all.into_iter().map(|it| (it.stays, it.goes, it.relation)).collect::<Vec<_>>()
        };
        assert_eq!(found(Same, Model, 0.5, true), [(1, 2, Same)]);
        assert_eq!(found(Opposite, Model, 0.5, true), [(1, 2, Opposite)]);
        assert_eq!(found(Opposite, Editor, 0.5, true), [(2, 1, Opposite)]);
        assert_eq!(found(Opposite, Editor, 2.0, false), []);
    }

    #[test]
    fn lessons_for_other_jobs_crowd_out_none_for_the_same() {
        let unknown = |id, covers, cosine| Neighbour {
            id,
            cosine,
            relation: None,
            ..old(Model, Same, covers, false)
        };
        let mut all: Vec<_> = (0..50).map(|id| unknown(id, false, 0.9)).collect();
        all.extend([
            unknown(50, true, 0.1),
            Neighbour { id: 51, ..old(Model, Opposite, false, false) },
        ]);
        nominate(&mut all);
        assert_eq!(Vec::from_iter(all.iter().map(|it| it.id)), [0, 1, 2, 51, 50]);
    }
}
