//! `memory list`, `add`, `edit` and `import`.

use inkloop_bus::clock;
use inkloop_core::{brief, text};
use inkloop_models::Caller;
use inkloop_proto::{self as proto, Brief, Experience};

use super::{
    FIELDS, LIVE, REFERENCE,
    rows::{self, EDITOR, HARMFUL, MERGED, MODEL, PAGE, STALE, SUPERSEDED},
    tidied,
};
use crate::{
    Memory, Result, command,
    error::{MemoryError, invalid},
    index::Space,
    lessons::screen,
};

const MOST_COUNTED: u32 = 1_000_000;

/// As it will be stored, with the facets that its situation states.
fn admitted(given: Experience) -> std::result::Result<Experience, String> {
    screen(&given.lesson).map_err(|refusal| refusal.to_string())?;
    if text::words(&given.situation).next().is_none() {
        return Err(
            "the situation is empty; give a brief, or a class of jobs such as \"all WeChat posts\""
                .into(),
        );
    }
    Ok(tidied(given))
}

/// An exported record, or one that a person wrote by its example.
fn imported(mut given: Experience) -> std::result::Result<Experience, String> {
    for (field, usual) in [(&mut given.author, EDITOR), (&mut given.status, LIVE)] {
        if field.is_empty() {
            usual.clone_into(field);
        }
    }
    let times = [&given.created_at, &given.seen_at, &given.recalled_at];
    let are_times = times.iter().all(|time| time.is_empty() || clock::parse_ms(time).is_some());
    let fault = match () {
        () if ![EDITOR, MODEL].contains(&&*given.author) => "its author must be editor or model",
        () if ![LIVE, MERGED, SUPERSEDED, STALE, HARMFUL].contains(&&*given.status) => {
            "its status must be live, merged, superseded, stale or harmful"
        }
        () if [given.count, given.helped, given.hurt, given.obeyed, given.broken]
            .iter()
            .any(|&count| count > MOST_COUNTED) =>
        {
            "its counts must be a million or less"
        }
        () if given.baseline.is_some_and(|score| !(0.0..=100.0).contains(&score)) => {
            "its baseline must be from 0 to 100"
        }
        () if !are_times => "its times must look like 2026-01-31T08:00:00Z",
        () => return admitted(Experience { count: given.count.max(1), ..given }),
    };
    Err(fault.into())
}

/// `was` is the lesson as the caller saw it, if they say.
pub(super) fn check_unchanged(stored: Option<&Experience>, was: Option<&str>) -> Result<()> {
    let stands =
        |was: &str| stored.is_some_and(|it| it.status == LIVE && it.lesson.trim() == was.trim());
    match was.is_none_or(stands) {
        true => Ok(()),
        false => Err(MemoryError::Stale(
            "that lesson has been reworded or retired since; see `inkloop memory list`".into(),
        )),
    }
}

/// A length is no facet, so one that a job could not take is no fault here.
fn with_facets(experience: Experience) -> Result<Experience> {
    let brief = brief::understand(Brief { words: Some(brief::MIN_WORDS), ..experience.brief() })
        .map_err(invalid)?;
    Ok(experience.in_situation(brief))
}

impl Memory {
    pub(crate) async fn list_experiences(
        &self,
        request: proto::ListExperiencesRequest,
    ) -> Result<proto::ListExperiencesResponse> {
        let (pool, workspace) = (self.store.pool(), &request.workspace);
        let mut next_page_token = String::new();
        let mut experiences = if request.like.trim().is_empty() {
            let page =
                rows::page(pool, workspace, request.page_token.parse().ok(), request.newest_first)
                    .await?;
            next_page_token.extend(page.get(PAGE - 1).map(|last| &*last.id));
            page
        } else {
            rows::these(pool, workspace, &self.like(&request, &command("memory-list")).await?)
                .await?
        };
        experiences.retain(|each| {
            (request.all || each.status == LIVE)
                && request.negative.is_none_or(|negative| negative == each.negative)
        });
        Ok(proto::ListExperiencesResponse { experiences, next_page_token })
    }

    /// The records whose field is related to the text, nearest first.
    async fn like(
        &self,
        request: &proto::ListExperiencesRequest,
        caller: &Caller,
    ) -> Result<Vec<i64>> {
        let (calibration, workspace) = (self.calibration().await?, &request.workspace);
        let like = text::clean(text::head(&request.like, 500));
        let space = if request.field.is_empty() {
            Some(Space::Lesson)
        } else {
            Space::from_name(&request.field)
        };
        match space {
            Some(Space::Situation) => {
                let brief =
                    with_facets(Experience { situation: like, ..Experience::default() })?.brief();
                let mut near = self
                    .near(workspace, &self.reader.read(&brief, caller).await?, &calibration, PAGE)
                    .await?;
                near.sort_by(|a, b| b.1.total_cmp(&a.1));
                Ok(near.into_iter().map(|(record, _)| record.id).collect())
            }
            Some(space) if FIELDS.contains(&space) => {
                let near = self
                    .index
                    .nearest(workspace, space, &self.embed_one(&like, caller).await?, PAGE)
                    .await?;
                Ok(near
                    .into_iter()
                    .filter(|&(_, cosine)| calibration.meaning(cosine) >= REFERENCE)
                    .map(|(id, _)| id)
                    .collect())
            }
            _ => Err(invalid(
                "that is not a field; use situation, problem, handling, result or lesson",
            )),
        }
    }

    pub(crate) async fn add_experience(
        &self,
        request: proto::AddExperienceRequest,
    ) -> Result<proto::AddExperienceResponse> {
        let (workspace, given) = (&request.workspace, request.experience.unwrap_or_default());
        let Experience { problem, handling, result, lesson, negative, .. } = given.clone();
        let own = Experience {
            problem,
            handling,
            result,
            lesson,
            negative,
            author: EDITOR.into(),
            ..Experience::default()
        };
        let experience = with_facets(admitted(own.in_situation(given.brief())).map_err(invalid)?)?;
        let embedded = self.embed_experience(experience, &command("memory-add")).await?;
        // It could repeat or contradict what this embedder cannot see.
        if let Some(mismatch) =
            self.mismatch(workspace, Some(embedded.situation.dimension())).await?
        {
            return Err(invalid(mismatch));
        }
        let mut change = self.change(workspace).await?;
        let learned = self.learn(&mut change, workspace, embedded, None, None).await?;
        let experience =
            rows::one(&mut *change.transaction, workspace, learned.id.unwrap_or_default()).await?;
        change.transaction.commit().await?;
        let change = if learned.is_new { "added" } else { "counted" }.into();
        Ok(proto::AddExperienceResponse { experience, change, retired: learned.retired })
    }

    pub(crate) async fn edit_experience(
        &self,
        request: proto::EditExperienceRequest,
    ) -> Result<Experience> {
        let (workspace, id) = (&request.workspace, request.id.trim().parse().unwrap_or(0));
        let missing = || {
            invalid(format!(
                "there is no experience `{}`; see `inkloop memory list`",
                text::one_line(&request.id, 40)
            ))
        };
        let old = rows::one(self.store.pool(), workspace, id).await?;
        check_unchanged(old.as_ref(), request.was.as_deref())?;
        let old = old.ok_or_else(missing)?;
        let new = Experience { lesson: request.lesson.clone(), author: EDITOR.into(), ..old };
        let mut embedded =
            self.embed_experience(admitted(new).map_err(invalid)?, &command("memory-edit")).await?;
        let mut change = self.change(workspace).await?;
        let held = rows::one(&mut *change.transaction, workspace, id).await?;
        check_unchanged(held.as_ref(), request.was.as_deref())?;
        // The counts were of the old wording's check.
        let reset = sqlx::query_scalar(
            "UPDATE experiences SET obeyed = 0, broken = 0, seen_at = now() WHERE id = $1 RETURNING status",
        );
        let status = reset.bind(id).fetch_optional(&mut *change.transaction).await?;
        embedded.experience.status = status.ok_or_else(missing)?;
        self.rewrite(&mut change.transaction, workspace, id, &embedded).await?;
        let edited =
            rows::one(&mut *change.transaction, workspace, id).await?.ok_or_else(missing)?;
        change.transaction.commit().await?;
        Ok(edited)
    }

    pub(crate) async fn import_experiences(
        &self,
        request: proto::ImportExperiencesRequest,
    ) -> Result<proto::ImportExperiencesResponse> {
        if request.experiences.len() > PAGE {
            return Err(invalid(format!("that is over {PAGE} experiences; send them in parts")));
        }
        let mut reply = proto::ImportExperiencesResponse::default();
        for (given, place) in request.experiences.into_iter().zip(0..) {
            let is_exported = !given.created_at.is_empty();
            let read = |record| {
                if is_exported {
                    Ok(record)
                } else {
                    with_facets(record).map_err(|error| error.to_string())
                }
            };
            match imported(given).and_then(read) {
                Ok(experience) => {
                    reply.added += u32::from(self.import(&request.workspace, experience).await?)
                }
                Err(fault) => _ = reply.refused.insert(place, fault),
            }
        }
        Ok(reply)
    }

    /// False if it is there already.
    async fn import(&self, workspace: &str, experience: Experience) -> Result<bool> {
        let embedded = self.embed_experience(experience, &command("memory-import")).await?;
        let (experience, mut change) = (&embedded.experience, self.change(workspace).await?);
        let is_known = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM experiences WHERE workspace = $1 AND lesson = $2 AND situation = $3
                                AND ($4::float8 IS NULL OR abs(date_part('epoch', created_at) - $4) < 1.1 OR (status = 'live' AND $5)))",
        )
        .bind(workspace)
        .bind(&experience.lesson)
        .bind(&experience.situation)
        .bind(clock::parse_ms(&experience.created_at).map(|ms| ms as f64 / 1000.0))
        .bind(experience.status == LIVE);
        if is_known.fetch_one(&mut *change.transaction).await? {
            return Ok(false);
        }
        let id =
            rows::insert(&mut change.transaction, workspace, &embedded, self.embedder.name(), None)
                .await?;
        self.put_vectors(&mut change.transaction, workspace, id, &embedded).await?;
        change.transaction.commit().await?;
        Ok(true)
    }
}
