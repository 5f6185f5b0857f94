//! How a team writes: its style guides, and all that applies to one brief.

use inkloop_brief as brief;
use inkloop_guidance::{Check, Directions, scope};
use inkloop_proto::{
    self as proto, Brief, Direction, Guidance, Guide, JobState, Recalled, SearchMemoryResponse,
    names::{Place, Reason},
};
use inkloop_text as text;
use tonic::Status;

use crate::{
    Gateway,
    errors::{OrStatus, Result, invalid, refused},
    uploads,
};

const GUIDE_BYTES: usize = 200 << 10;
const LEARNING_IS_OFF: &str = "learning is off, so no job is given a lesson; `inkloop workspace set --learning on` changes that";

fn direction(place: Place, text: &str, reason: Reason, detail: &str) -> Direction {
    let (place, reason) = (place.to_string(), reason.to_string());
    Direction {
        place,
        reason,
        text: text.to_owned(),
        detail: text::one_line(detail, 100),
        ..Direction::default()
    }
}

impl Gateway {
    pub(crate) async fn take_guide(&self, request: proto::AddGuideRequest) -> Result<Guide> {
        let (workspace, name) =
            (self.workspace(&request.workspace).await?, uploads::name(&request.name)?);
        let document = uploads::extract(&name, request.content).await?;
        if document.text.len() > GUIDE_BYTES {
            return Err(invalid(format!(
                "{name} holds over 200 KB of text; give the part that has the rules"
            )));
        }
        let unseen = inkloop_documents::blank_pages_note(&document.blank_pages);
        let read = proto::ReadGuide { workspace: workspace.name, name, text: document.text };
        let mut guide = self.bus.ask(&read).await.or_status()?;
        guide.warnings.extend(
            unseen.into_iter().chain((!workspace.learning).then(|| LEARNING_IS_OFF.into())),
        );
        Ok(guide)
    }

    pub(crate) async fn drop_guide(&self, request: proto::RemoveGuideRequest) -> Result<Guide> {
        let (workspace, name) =
            (self.workspace(&request.workspace).await?.name, uploads::name(&request.name)?);
        let prune = proto::PruneGuide { workspace, name: name.clone(), ..Default::default() };
        let guide = self.bus.ask(&prune).await.or_status()?;
        match guide.dropped.is_empty() {
            true => Err(Status::not_found(format!(
                "no lesson is from a guide `{name}`; `inkloop guide list` names them"
            ))),
            false => Ok(guide),
        }
    }

    /// The state of a job with this brief once it has been read, and what it would recall.
    pub(crate) async fn foresee(
        &self,
        workspace: &str,
        asked: Brief,
    ) -> Result<(JobState, SearchMemoryResponse)> {
        let brief = Some(brief::understand(asked).map_err(invalid)?);
        let state = self
            .bus
            .ask(&proto::ReadBrief { workspace: workspace.into(), brief })
            .await
            .or_status()?;
        let mut found =
            self.bus.ask(&proto::RecallFor { state: Some(state.clone()) }).await.or_status()?;
        found.warnings.extend_from_slice(&state.degraded);
        Ok((state, found))
    }

    pub(crate) async fn explain(&self, request: proto::ExplainGuidanceRequest) -> Result<Guidance> {
        let (store, workspace) = (self.store(), self.workspace(&request.workspace).await?);
        let (mut state, mut found) =
            self.foresee(&workspace.name, request.brief.unwrap_or_default()).await?;
        if !workspace.learning {
            found.recalled.clear();
            found.warnings.push(LEARNING_IS_OFF.into());
        }
        let playbook = store.playbook_of(&state).await.or_status()?;
        let (document, skill) = (playbook.document(), playbook.document().skills.get(&state.skill));
        let checks =
            store.rule_checks(&workspace.name, &document.standing_lines()).await.or_status()?;
        let settled = Directions::settle(&state, &document.rules, skill, &checks, &found.recalled);

        let for_all = |place, text: &String| direction(place, text, Reason::AllJobs, "");
        let mut all: Vec<_> =
            workspace.rubric().banned.iter().map(|it| for_all(Place::Ban, it)).collect();
        for rule in &document.rules {
            let reason = if settled.rules.contains(&rule.text) {
                Reason::AllJobs
            } else {
                Reason::Overruled
            };
            let check = checks.get(&rule.text).map(|it| Check::all_worded(it)).unwrap_or_default();
            let place = if rule.pinned { Place::Pin } else { Place::Rule };
            all.push(Direction { check, ..direction(place, &rule.text, reason, "") });
        }
        for lesson in &found.recalled {
            let holds = settled.lessons.iter().any(|it| it.id == lesson.id);
            all.push(self.explain_lesson(lesson, &state.kind, holds).await?);
        }
        all.extend(skill.map(|skill| match skill.is_learned() {
            true => direction(Place::Skill, &settled.skill, Reason::ThisKind, &skill.kind),
            false => direction(Place::Skill, &settled.skill, Reason::ThisClass, &skill.description),
        }));
        all.extend(
            store
                .note_texts(&workspace.name)
                .await
                .or_status()?
                .iter()
                .map(|it| for_all(Place::Note, it)),
        );
        state.voice = store.voice_channel(&state).await.or_status()?;
        all.extend(store.voice(&state).await.or_status()?.map(|voice| {
            let reason =
                if voice.channel.is_empty() { Reason::AllJobs } else { Reason::ThisChannel };
            direction(Place::Voice, voice.guide.trim(), reason, &voice.channel)
        }));
        all.sort_by_key(|it| it.place.parse::<Place>().ok());
        Ok(Guidance { kind: state.kind, directions: all, warnings: found.warnings })
    }

    async fn explain_lesson(
        &self,
        lesson: &Recalled,
        kind: &str,
        holds: bool,
    ) -> Result<Direction> {
        let query = sqlx::query_as(
            "SELECT scope, situation, guide, job_id IS NULL AND author = 'editor' FROM experiences WHERE id = $1",
        );
        let row = query
            .bind(lesson.id.parse::<i64>().ok())
            .fetch_optional(self.store().pool())
            .await
            .map_err(refused)?;
        let (scope, situation, guide, is_class): (String, String, String, bool) =
            row.unwrap_or_default();
        let (reason, detail) = match &*scope {
            _ if !holds => (Reason::Overruled, ""),
            scope::EVERYWHERE => (Reason::AllJobs, ""),
            "" if is_class => (Reason::ThisClass, &*situation),
            "" => (Reason::SimilarJob, &*situation),
            own if scope::covers(own, kind) => (Reason::ThisKind, own),
            other => (Reason::OtherKinds, other),
        };
        let place = if Directions::is_binding(lesson) { Place::Lesson } else { Place::Tip };
        let (id, source, check) =
            (lesson.id.clone(), lesson.source.clone(), Check::all_worded(&lesson.checks));
        Ok(Direction {
            id,
            source,
            guide,
            check,
            ..direction(place, &lesson.lesson, reason, detail)
        })
    }
}
