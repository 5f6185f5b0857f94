//! The `remarks` table: how feedback was understood, what memory made of it, and an editor's say on both.

use inkloop_guidance::{Check, scope};
use inkloop_proto::{
    self as proto, Experience, JobState, Kept, Remark,
    names::{About, Reach, Source},
};
use inkloop_store::from_json;
use serde_json::json;

use crate::{Duty, Evolution, Result, error::invalid};

fn experience(remark: &Remark, job: &JobState) -> Experience {
    let scope = match remark.scope.parse() {
        Ok(Reach::All) => scope::EVERYWHERE,
        Ok(Reach::Kind) => job.kind_or_intent(),
        _ => "",
    };
    let handling =
        if remark.source == Source::Edit.name() { "edited by hand" } else { "commented on" };
    Experience {
        lesson: remark.advice.clone(),
        checks: remark.checks.clone(),
        source: remark.source.clone(),
        unread: remark.unread,
        scope: scope.into(),
        handling: handling.into(),
        author: "editor".into(),
        ..Experience::default()
    }
}

fn lasts(remark: &Remark) -> bool {
    remark.scope != Reach::Text.name()
}

fn is_fact(remark: &Remark) -> bool {
    remark.about == About::Fact.name()
}

impl Evolution {
    pub(super) async fn keep_remarks(&self, feedback: i64, remarks: &[Remark]) -> Result<()> {
        let insert = sqlx::query(
            "INSERT INTO remarks (workspace, feedback, body) SELECT workspace, id, body FROM feedback, jsonb_array_elements($2::jsonb) WITH ORDINALITY AS given (body, n)
             WHERE id = $1 ORDER BY n",
        );
        insert.bind(feedback).bind(json!(remarks).to_string()).execute(self.store().pool()).await?;
        Ok(())
    }

    /// What an editor says comes last, and so outranks what was inferred from the edit.
    pub(super) async fn teach_remarks(&self, feedback: i64, job: &JobState) -> Result<()> {
        let query = sqlx::query_as(
            "SELECT id, body::text FROM remarks WHERE feedback = $1 AND NOT taught ORDER BY id",
        );
        let rows: Vec<(i32, String)> = query.bind(feedback).fetch_all(self.store().pool()).await?;
        let all =
            rows.into_iter().map(|(id, body)| Remark { id: id as u32, ..from_json(Some(&body)) });
        let (inferred, said): (Vec<_>, Vec<_>) =
            all.partition(|it| it.source == Source::Edit.name());
        for remarks in [inferred, said] {
            let (lasting, one_offs): (Vec<_>, Vec<_>) = remarks.into_iter().partition(lasts);
            let (facts, lessons): (Vec<_>, Vec<_>) = lasting.into_iter().partition(is_fact);
            let teach = proto::Teach {
                workspace: job.workspace.clone(),
                job_id: job.job_id.clone(),
                experiences: lessons.iter().map(|it| experience(it, job)).collect(),
                notes: facts.iter().map(|it| it.advice.clone()).collect(),
                ..Default::default()
            };
            let has_work = !lessons.is_empty() || !facts.is_empty();
            let taught = if has_work { self.bus().ask(&teach).await? } else { Default::default() };
            let kept =
                lessons.into_iter().zip(taught.lessons).chain(facts.into_iter().zip(taught.notes));
            for (remark, kept) in kept.chain(one_offs.into_iter().map(|it| (it, Kept::default()))) {
                self.record_remark(remark, kept).await?;
            }
        }
        Ok(())
    }

    async fn record_remark(&self, mut remark: Remark, kept: Kept) -> Result<()> {
        if !kept.refusal.is_empty() {
            (remark.scope, remark.refusal) = (Reach::Text.to_string(), kept.refusal);
        }
        remark.check =
            if lasts(&remark) { Check::all_worded(&remark.checks) } else { String::new() };
        (remark.lesson_id, remark.replaced) =
            (kept.experience.unwrap_or_default().id, kept.replaced);
        let update = sqlx::query(
            "UPDATE remarks SET body = $2::jsonb, lesson = (SELECT id FROM experiences WHERE id = $3), taught = true WHERE id = $1",
        );
        let update = update.bind(remark.id as i32).bind(json!(remark).to_string());
        update.bind(remark.lesson_id.parse::<i64>().ok()).execute(self.store().pool()).await?;
        Ok(())
    }

    pub(crate) async fn change_remark(
        &self,
        request: proto::ChangeRemarkRequest,
    ) -> Result<Remark> {
        let proto::ChangeRemarkRequest { workspace, id: job_id, remark: number, scope } = request;
        let reach: Reach =
            scope.parse().map_err(|_| invalid("that is not a scope; use text, kind or all"))?;
        let _turn = self.turn(Duty::Feedback, &workspace).await?;
        let missing =
            || invalid(format!("the job has no remark {number}; `inkloop jobs show` lists them"));
        let (feedback, old, is_shared) = self.remark(&job_id, number).await?.ok_or_else(missing)?;
        let job = self.store().job(&job_id).await?.ok_or_else(missing)?;
        let mut new = Remark {
            scope: if is_fact(&old) && reach != Reach::Text { Reach::All } else { reach }
                .to_string(),
            // An editor now stands behind it.
            source: if reach == Reach::Text {
                old.source.clone()
            } else {
                Source::Comment.to_string()
            },
            refusal: String::new(),
            ..old.clone()
        };
        if new.advice.is_empty() && lasts(&new) {
            (new.advice, new.about) = (new.said.clone(), About::Writing.to_string());
        }
        if lasts(&new) && !lasts(&old) && !is_fact(&new) && new.checks.is_empty() {
            let checks = match self.reader(&workspace, Some(job.head.state())).await? {
                Some(mut step) => inkloop_prompting::checks_of(&mut step, &new.advice).await,
                None => None,
            };
            (new.unread, new.checks) = (checks.is_none(), checks.unwrap_or_default());
        }

        let lesson = old.lesson_id.parse::<i64>().ok();
        if reach == Reach::Text && (is_shared || self.has_other_owner(lesson).await?) {
            new.refusal =
                "a guide or other feedback asks for the same, so jobs are still told it".into();
        }
        // Untied first, since a lesson that is erased takes its remarks with it.
        let untie = sqlx::query("UPDATE remarks SET lesson = NULL WHERE id = $1");
        untie.bind(number as i32).execute(self.store().pool()).await?;
        if lasts(&old) && !is_shared {
            let note = is_fact(&old).then(|| old.advice.clone());
            let withdraw = proto::Withdraw {
                workspace: workspace.clone(),
                lesson,
                note,
                replaced_notes: old.replaced,
            };
            self.bus().ask(&withdraw).await?;
        }
        let change =
            sqlx::query("UPDATE remarks SET body = $2::jsonb, taught = false WHERE id = $1");
        change
            .bind(number as i32)
            .bind(json!(new).to_string())
            .execute(self.store().pool())
            .await?;
        self.teach_remarks(feedback, job.head.state()).await?;
        self.store().relist_lessons(feedback, lesson).await?;
        Ok(self.remark(&job_id, number).await?.ok_or_else(missing)?.1)
    }

    async fn has_other_owner(&self, lesson: Option<i64>) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM experiences own WHERE id = $1 AND (status = 'merged' OR status = 'live' AND (job_id IS NULL AND source IN ('guide', 'added')
                 OR EXISTS (SELECT FROM experiences WHERE workspace = own.workspace AND replaced_by = $1 AND status = 'merged' AND source IN ('guide', 'added')))))",
        );
        Ok(query.bind(lesson).fetch_one(self.store().pool()).await?)
    }

    /// With its feedback's id, and whether other feedback has taught its lesson too.
    async fn remark(&self, job: &str, number: u32) -> Result<Option<(i64, Remark, bool)>> {
        let query = sqlx::query_as(
            "SELECT f.id, body::text, EXISTS (SELECT FROM remarks WHERE lesson = r.lesson AND id <> r.id)
                        OR EXISTS (SELECT FROM feedback WHERE workspace = f.workspace AND id <> f.id AND r.lesson = ANY(lessons))
             FROM remarks r JOIN feedback f ON f.id = r.feedback WHERE r.id = $2 AND f.job_id = $1",
        );
        let row: Option<(i64, String, bool)> =
            query.bind(job).bind(number as i32).fetch_optional(self.store().pool()).await?;
        Ok(row.map(|(id, body, is_shared)| {
            (id, Remark { id: number, ..from_json(Some(&body)) }, is_shared)
        }))
    }
}
