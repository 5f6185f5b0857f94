//! The `remember` node. Running it twice stores and counts nothing twice.

use inkloop_bus::Step;
use inkloop_core::patterns;
use inkloop_proto::{Experience, JobState, Reflection};
use inkloop_store::StoreError;
use prost::Message;
use sqlx::PgConnection;

use crate::{
    Memory, Result,
    experiences::{MODEL, tidied},
    lessons::screen,
    notes,
};

/// False if the job has been deleted. Otherwise it cannot be, until the transaction ends.
pub async fn hold_job(connection: &mut PgConnection, job: &str) -> Result<bool> {
    let query = sqlx::query("SELECT FROM jobs WHERE id = $1 FOR KEY SHARE");
    Ok(query.bind(job).fetch_optional(connection).await?.is_some())
}

impl Memory {
    pub(crate) async fn remember(&self, step: &mut Step) -> Result<()> {
        let (caller, reflection) = (step.caller(), self.reflection(&step.state).await?);
        self.archive(&step.state, None, None, &caller).await?;
        self.keep_gathered(&step.state, &caller).await?;

        let state = &step.state;
        let said =
            state.revision.as_ref().map_or(&state.brief().text, |revision| &revision.instruction);
        let mut orders = notes::requested(said);
        let in_passing = reflection.notes.iter().filter(|note| notes::requested(note).is_empty());
        orders.extend(in_passing.map(|note| (notes::Book::suited_to(note), note.clone())));
        let noted = self.note(&state.workspace, orders, &caller).await?;

        self.count(step, reflection).await?;
        step.state.noted = noted.done;
        step.state.degraded.extend(noted.refused.iter().map(|why| format!("remember: {why}")));
        Ok(())
    }

    /// Empty if `reflect` had nothing to say, or if this node has run before.
    async fn reflection(&self, state: &JobState) -> Result<Reflection> {
        let query = sqlx::query_scalar("SELECT content FROM blobs WHERE owner = $1 AND hash = $2");
        let blob: Option<Vec<u8>> = query
            .bind(&state.job_id)
            .bind(&state.reflection)
            .fetch_optional(self.store.pool())
            .await?;
        Ok(Reflection::decode(&*blob.unwrap_or_default()).map_err(StoreError::from)?)
    }

    /// The job's chain, its lesson and the lessons that it recalled, in one transaction.
    async fn count(&self, step: &Step, reflection: Reflection) -> Result<()> {
        let (state, leg) = (&step.state, step.leg());
        let Reflection { problem, handling, result, lesson, .. } = reflection;
        let (negative, author) = (!state.first_passed, MODEL.into());
        let taught = Experience {
            problem,
            handling,
            result,
            lesson,
            negative,
            author,
            ..Experience::default()
        };
        let embedded = match screen(&taught.lesson) {
            Ok(()) => Some(
                self.embed_experience(
                    tidied(taught.in_situation(state.brief().clone())),
                    &step.caller(),
                )
                .await?,
            ),
            Err(_) => None,
        };

        let mut change = self.change(&state.workspace).await?;
        // It holds the job too.
        let claim = sqlx::query(
            "INSERT INTO remembered (workspace, job_id) SELECT workspace, id FROM jobs WHERE id = $1 FOR KEY SHARE ON CONFLICT DO NOTHING",
        );
        let is_first_time =
            claim.bind(&state.job_id).execute(&mut *change.transaction).await?.rows_affected() == 1;
        let (mut baseline, mut record) = (None, None);
        if is_first_time {
            let graph = step.playbook().graph(&leg.intent);
            if let Some(graph) =
                graph.filter(|_| state.is_fair_test() && state.first_score.is_some())
            {
                let steps = patterns::steps(graph, &leg);
                baseline = Some(
                    inkloop_store::patterns::count_chain(
                        &mut change.transaction,
                        state,
                        &leg,
                        &steps,
                    )
                    .await?,
                );
            }
            self.credit_recalled(&mut change, state, baseline).await?;
            if let Some(embedded) = embedded {
                record = self
                    .learn(&mut change, &state.workspace, embedded, Some(state), baseline)
                    .await?
                    .id;
            }
        }
        // From here the lesson has one copy, which `memory forget` can erase.
        sqlx::query(
            "WITH erased AS (DELETE FROM blobs WHERE owner = $1 AND hash = $2)
             UPDATE remembered SET experience_id = coalesce($3, experience_id) WHERE job_id = $1",
        )
        .bind(&state.job_id)
        .bind(&state.reflection)
        .bind(record)
        .execute(&mut *change.transaction)
        .await?;
        Ok(change.transaction.commit().await?)
    }
}
