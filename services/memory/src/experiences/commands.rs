//! `memory list`, `add`, `edit` and `import`.

use inkloop_engine::clock;
use inkloop_guidance::scope;
use inkloop_models::Caller;
use inkloop_proto::{self as proto, Experience, names::Source};
use inkloop_text as text;

use super::{
    FIELDS, LIVE, REFERENCE,
    compare::Side,
    rows::{self, EDITOR, HARMFUL, MERGED, MODEL, PAGE, STALE, SUPERSEDED},
    tidied, unread, upkeep,
};
use crate::{
    Memory, Result, command,
    error::{MemoryError, invalid},
    index::Space,
    lessons::screen,
    situation::similarity,
};

const MOST_COUNTED: u32 = 1_000_000;

/// As it will be stored.
fn admitted(mut given: Experience) -> std::result::Result<Experience, String> {
    screen(&given.lesson).map_err(|refusal| refusal.to_string())?;
    if given.scope.is_empty() && given.author == EDITOR && scope::is_everywhere(&given.situation) {
        given.scope = scope::EVERYWHERE.into();
    }
    if given.scope.is_empty() && text::words(&given.situation).next().is_none() {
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
    // Release 0.1.0 wrote no source, and worded its checks.
    if given.source.is_empty() {
        given.unread = given.author == EDITOR;
        let source = match (&*given.author, &*given.scope) {
            (MODEL, _) => Source::Job,
            (_, "") => Source::Added,
            _ => Source::Comment,
        };
        given.source = source.to_string();
    }
    given.checks = inkloop_guidance::checks(&given.checks).iter().map(|it| it.stored()).collect();
    let times = [&given.created_at, &given.seen_at, &given.recalled_at];
    let are_times = times.iter().all(|time| time.is_empty() || clock::parse_ms(time).is_some());
    let fault = match () {
        () if ![EDITOR, MODEL].contains(&&*given.author) => "its author must be editor or model",
        () if !given
            .source
            .parse()
            .is_ok_and(|it: Source| (it == Source::Job) == (given.author == MODEL)) =>
        {
            "its source must be job for the model's, and else edit, comment, guide or added"
        }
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

    /// The records whose field holds the words, and then those related to them, nearest first.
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
        let Some(space) = space.filter(|it| FIELDS.contains(it) || *it == Space::Situation) else {
            return Err(invalid(
                "that is not a field; use situation, problem, handling, result or lesson",
            ));
        };
        let worded = sqlx::query_scalar(
            "SELECT id FROM experiences e WHERE workspace = $1 AND strpos(lower(CASE $2 WHEN 'situation' THEN situation WHEN 'problem' THEN problem
                 WHEN 'handling' THEN handling WHEN 'result' THEN result ELSE lesson END), lower($3)) > 0 ORDER BY status <> 'live', id DESC LIMIT $4",
        );
        let worded = worded.bind(workspace).bind(space.name()).bind(like.trim()).bind(PAGE as i64);
        let mut ids: Vec<i64> = worded.fetch_all(self.store.pool()).await?;
        let mut near: Vec<(i64, f64)> = if space == Space::Situation {
            let own = self
                .reader
                .read(&Experience { situation: like, ..Default::default() }, caller)
                .await?;
            let live = self.live(workspace, self.near(workspace, &own).await?).await?;
            live.iter()
                .map(|it| (it.record.id, similarity(&own, &it.situation, &calibration)))
                .collect()
        } else {
            let near = self
                .index
                .nearest(workspace, space, &self.embed_one(&like, caller).await?, PAGE)
                .await?;
            near.into_iter().map(|(id, cosine)| (id, calibration.meaning(cosine))).collect()
        };
        near.retain(|(id, nearness)| *nearness >= REFERENCE && !ids.contains(id));
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        ids.extend(near.into_iter().map(|(id, _)| id));
        Ok(ids)
    }

    pub(crate) async fn add_experience(
        &self,
        request: proto::AddExperienceRequest,
    ) -> Result<proto::AddExperienceResponse> {
        let (workspace, given) = (&request.workspace, request.experience.unwrap_or_default());
        let Experience {
            situation,
            channel,
            audience,
            tone,
            intent,
            problem,
            handling,
            result,
            lesson,
            negative,
            ..
        } = given;
        let own = Experience {
            situation,
            channel,
            audience,
            tone,
            intent,
            problem,
            handling,
            result,
            lesson,
            negative,
            author: EDITOR.into(),
            source: Source::Added.to_string(),
            ..Experience::default()
        };
        let own = admitted(own).map_err(invalid)?;
        // It could repeat or contradict what this embedder cannot see.
        let dimension = self.embed_one(&own.lesson, &command("memory-add")).await?.len();
        if let Some(mismatch) = self.mismatch(workspace, Some(dimension)).await? {
            return Err(invalid(mismatch));
        }
        let step = &mut self.aside(workspace).await?;
        let own = unread::read(step, own).await;
        let mut learned = Vec::new();
        self.learn_all(step, vec![own], None, &mut learned).await?;
        let learned = learned.pop().unwrap_or_default();
        let experience =
            rows::one(self.store.pool(), workspace, learned.id.unwrap_or_default()).await?;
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
        let (old, step) = (old.ok_or_else(missing)?, &mut self.aside(workspace).await?);
        let mut new = Experience { author: EDITOR.into(), ..old.clone() };
        if let Some(scope) = &request.scope {
            new.scope = self.known_scope(workspace, scope).await?;
        }
        if new.scope.is_empty() && old.author == MODEL {
            new.scope = scope::kind(&old.genre, &old.channel);
        }
        if old.source != Source::Guide.name() {
            new.source =
                if new.scope.is_empty() { old.source.clone() } else { Source::Added.to_string() };
        }
        let is_reworded =
            request.lesson != old.lesson && (request.scope.is_none() || !request.lesson.is_empty());
        if is_reworded {
            new = unread::read(
                step,
                admitted(Experience { lesson: request.lesson.clone(), ..new }).map_err(invalid)?,
            )
            .await;
        }
        let mut embedded = self.embed_experience(new, &command("memory-edit")).await?;
        let placed = self.compare(step, &[Side::from(&embedded).stored_as(id)], &[]).await?.pop();

        let mut change = self.change(workspace).await?;
        let connection = &mut *change.transaction;
        let held = rows::one(&mut *connection, workspace, id).await?;
        check_unchanged(held.as_ref(), request.was.as_deref())?;
        embedded.experience.status = held.ok_or_else(missing)?.status;
        if request.scope.is_some() && embedded.experience.status != LIVE {
            rows::restore(connection, workspace, &[id], true).await?;
            embedded.experience.status = LIVE.into();
        }
        // The counts and links were of the old wording.
        let reset = sqlx::query(
            "WITH unlinked AS (UPDATE experiences SET same_as = nullif(same_as, $2), opposes = array_remove(opposes, $2)
                               WHERE workspace = $1 AND id <> $2 AND (same_as = $2 OR $2 = ANY(opposes)))
             UPDATE experiences SET seen_at = now(), same_as = NULL, opposes = '{}',
                 obeyed = CASE WHEN $3 THEN 0 ELSE obeyed END, broken = CASE WHEN $3 THEN 0 ELSE broken END WHERE id = $2",
        );
        reset.bind(workspace).bind(id).bind(is_reworded).execute(&mut *connection).await?;
        self.rewrite(connection, workspace, id, &embedded).await?;
        if let Some(mut placement) = placed.filter(|_| embedded.experience.status == LIVE) {
            // The record that was asked for stays.
            placement.decision.same_as =
                placement.decision.twin.take().or(placement.decision.same_as);
            upkeep::settle(connection, workspace, id, placement, None).await?;
        }
        let edited = rows::one(connection, workspace, id).await?.ok_or_else(missing)?;
        change.transaction.commit().await?;
        Ok(edited)
    }

    /// A misspelt kind would bind no job.
    async fn known_scope(&self, workspace: &str, given: &str) -> Result<String> {
        let (named, mut genres) =
            (scope::named(given), self.store.vocabulary(workspace).await?.genres);
        genres.push(scope::PLAIN.into());
        genres.sort();
        genres.dedup();
        match named == scope::EVERYWHERE || genres.iter().any(|it| it == scope::genre(&named)) {
            true => Ok(named),
            false => Err(invalid(format!(
                "no job has been of the kind `{named}`; use all, or one of: {}",
                genres.join(", ")
            ))),
        }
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
            match imported(given) {
                Ok(experience) => {
                    reply.added += u32::from(self.import(&request.workspace, experience).await?)
                }
                Err(fault) => _ = reply.refused.insert(place, fault),
            }
        }
        // If the model is down, upkeep does it later.
        let _ = self.read_unread(&request.workspace).await;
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
