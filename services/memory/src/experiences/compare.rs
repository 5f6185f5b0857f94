//! Compares lessons with those that are kept. It calls a model, so it holds no lock.

use inkloop_engine::Step;
use inkloop_guidance::{Check, checks, scope};
use inkloop_models::cosine;
use inkloop_text as text;

use super::{
    Embedded, REFERENCE,
    live::{Live, is_for_a_class},
    rows,
};
use crate::{
    Memory, Result,
    index::Space,
    lessons::{
        Authority, Decision, Inference, Neighbour, Relation, Standing, inferences, nominate, settle,
    },
    relate::{self, Question, Subject},
    situation::{Calibration, Situation, similarity},
};

/// By their words alone, whatever they are for.
const NEAREST_LESSONS: usize = 20;

/// A lesson, stored or not.
pub struct Side<'a> {
    id: Option<i64>,
    lesson: &'a str,
    vector: Option<&'a [f32]>,
    checks: Vec<Check>,
    standing: Standing,
    scope: &'a str,
    guide: &'a str,
    /// The words for its class of jobs, if it has one.
    class: Option<&'a str>,
    situation: &'a Situation,
}

pub struct Placement {
    pub decision: Decision,
    /// A clash that it brought to light: the record that prevails, and the one that goes.
    pub clash: Option<[i64; 2]>,
    pub is_useful: bool,
    /// The newest record at the time, if a model has had its say.
    pub compared_up_to: Option<i64>,
}

impl<'a> From<&'a Embedded> for Side<'a> {
    fn from(Embedded { experience: it, situation, vectors }: &'a Embedded) -> Self {
        Self {
            id: None,
            lesson: &it.lesson,
            vector: vectors.get(&Space::Lesson).map(Vec::as_slice),
            checks: checks(&it.checks),
            standing: Standing { authority: rows::authority(&it.source), age_days: 0.0 },
            scope: &it.scope,
            guide: &it.guide,
            class: is_for_a_class(&it.scope, &it.source).then_some(&it.situation),
            situation,
        }
    }
}

impl<'a> From<&'a Live> for Side<'a> {
    fn from(it: &'a Live) -> Self {
        Self {
            id: Some(it.record.id),
            lesson: &it.lesson,
            vector: it.vector.as_deref(),
            checks: checks(&it.record.checks),
            standing: it.standing,
            scope: &it.record.scope,
            guide: &it.guide,
            class: it.is_for_a_class().then_some(&it.said),
            situation: &it.situation,
        }
    }
}

type Nominees = Vec<(Neighbour, Live)>;

impl Side<'_> {
    pub fn stored_as(self, id: i64) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Whether it applies wherever the other does. The model's lessons are cheap, so for one of
    /// those it is enough that a job would recall both.
    fn covers(&self, other: &Self, calibration: &Calibration) -> bool {
        let is_near = || similarity(other.situation, self.situation, calibration) >= REFERENCE;
        match (other.scope, other.class) {
            _ if self.scope == scope::EVERYWHERE => true,
            ("", Some(class)) => self.class.is_some_and(|own| text::fold(own) == text::fold(class)),
            ("", None) if self.scope.is_empty() => is_near(),
            ("", None) => scope::covers(self.scope, &other.situation.kind()),
            (theirs, _) => scope::covers(self.scope, theirs),
        }
    }

    /// Where words or checks leave no doubt.
    fn relation_to(&self, other: &Self) -> Option<Relation> {
        let (ours, theirs) = (&self.checks, &other.checks);
        match () {
            () if Check::any_oppose(ours, theirs) => Some(Relation::Opposite),
            () if self.lesson.to_lowercase().trim_end_matches(['.', '。'])
                == other.lesson.to_lowercase().trim_end_matches(['.', '。']) =>
            {
                Some(Relation::Same)
            }
            () => None,
        }
    }
}

/// The neighbours, but for a twin that the model does not confirm and the loser of a clash that it does.
async fn confirm(
    step: &mut Step,
    side: &Side<'_>,
    nominees: &Nominees,
) -> (Vec<Neighbour>, Option<[i64; 2]>) {
    let mut neighbours = Vec::from_iter(nominees.iter().map(|(it, _)| *it));
    let inferred = inferences(side.standing, &neighbours);
    let lesson =
        |id| nominees.iter().find(|(it, _)| it.id == id).map_or("", |(_, kept)| &*kept.lesson);
    let question =
        |it: &Inference| Question { text: lesson(it.stays), kept: vec![lesson(it.goes)] };
    let questions = Vec::from_iter(inferred.iter().map(question));
    let (answers, mut clash) = (relate::ask(step, &questions, Subject::Lessons).await, None);
    for (at, inference) in inferred.into_iter().enumerate() {
        let Inference { stays, goes, relation } = inference;
        let holds = (relation == Relation::Same && lesson(stays) == lesson(goes))
            || answers.as_ref().is_some_and(|it| it[at].relations == [relation]);
        if inference.conclude(holds, &mut neighbours) {
            clash = Some([stays, goes]);
        }
    }
    (neighbours, clash)
}

impl Memory {
    /// `recalled` are the lessons of the job that these came from.
    pub(crate) async fn compare(
        &self,
        step: &mut Step,
        sides: &[Side<'_>],
        recalled: &[i64],
    ) -> Result<Vec<Placement>> {
        let (workspace, calibration) = (step.state.workspace.clone(), self.calibration().await?);
        let newest =
            sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM experiences WHERE workspace = $1");
        let newest: i64 = newest.bind(&workspace).fetch_one(self.store.pool()).await?;
        let mut nominated = Vec::new();
        for side in sides {
            nominated.push(self.nominees(&workspace, side, recalled, &calibration).await?);
        }
        let questions = sides.iter().zip(&nominated).map(|(side, nominees)| {
            // A lesson that is there word for word has been compared before.
            let is_held =
                nominees.iter().any(|(it, _)| it.covers && it.relation == Some(Relation::Same));
            let open = nominees.iter().filter(|(it, _)| it.relation.is_none() && !is_held);
            Question { text: side.lesson, kept: open.map(|(_, kept)| &*kept.lesson).collect() }
        });
        let are_drawn =
            sides.iter().all(|it| it.standing.authority == Authority::Model && it.id.is_none());
        let subject = if are_drawn { Subject::Drawn } else { Subject::Lessons };
        let related = relate::ask(step, &questions.collect::<Vec<_>>(), subject).await;

        let mut placements = Vec::new();
        for (at, (side, mut nominees)) in sides.iter().zip(nominated).enumerate() {
            let answer = related.as_ref().map(|related| &related[at]);
            let mut relations = answer.into_iter().flat_map(|it| &it.relations).copied();
            for (neighbour, kept) in &mut nominees {
                let theirs = checks(&kept.record.checks);
                // What a rule verifies is never lost to a lesson that verifies something else.
                let adds_a_check =
                    !theirs.is_empty() && side.checks.iter().any(|it| !theirs.contains(it));
                let drops_a_check =
                    !neighbour.covers && theirs.iter().any(|it| !side.checks.contains(it));
                let may_be_same = !adds_a_check && !drops_a_check;
                let relation = neighbour.relation.or_else(|| relations.next());
                neighbour.relation = relation.filter(|&it| it != Relation::Same || may_be_same);
            }
            let (neighbours, clash) = confirm(step, side, &nominees).await;
            placements.push(Placement {
                decision: settle(side.standing, &neighbours),
                clash,
                is_useful: answer.is_none_or(|it| it.is_useful),
                compared_up_to: answer.map(|_| newest),
            });
        }
        Ok(placements)
    }

    async fn nominees(
        &self,
        workspace: &str,
        side: &Side<'_>,
        recalled: &[i64],
        calibration: &Calibration,
    ) -> Result<Vec<(Neighbour, Live)>> {
        let mut ids = self.named(workspace, &side.situation.genre).await?;
        ids.extend(self.near(workspace, side.situation).await?.iter().chain(recalled));
        if let Some(vector) = side.vector {
            let alike =
                self.index.nearest(workspace, Space::Lesson, vector, NEAREST_LESSONS).await?;
            ids.extend(alike.into_iter().map(|(id, _)| id));
        }
        ids.retain(|&id| Some(id) != side.id);
        let live = self.live(workspace, ids).await?;
        let neighbour = |kept: &Live| {
            let (old, id) = (Side::from(kept), kept.record.id);
            let was_given = side.standing.authority == Authority::Model && recalled.contains(&id);
            let vectors = side.vector.zip(old.vector).filter(|(a, b)| a.len() == b.len());
            // A guide's general rule leaves its own exceptions standing.
            let is_exception =
                !side.guide.is_empty() && side.guide == old.guide && side.scope != old.scope;
            Neighbour {
                id,
                standing: old.standing,
                cosine: vectors.map_or(0.0, |(a, b)| cosine(a, b)),
                covers: was_given || old.covers(side, calibration),
                is_covered: !is_exception && side.covers(&old, calibration),
                relation: side.relation_to(&old),
            }
        };
        let mut neighbours: Vec<_> = live.iter().map(neighbour).collect();
        nominate(&mut neighbours);
        let with_record =
            |it: Neighbour| Some((it, live.iter().find(|kept| kept.record.id == it.id)?.clone()));
        Ok(neighbours.into_iter().filter_map(with_record).collect())
    }
}
