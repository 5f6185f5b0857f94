//! Writes a lesson among those already kept, and records how recalled lessons have done.

use inkloop_proto::{Experience, JobState, Retirement};
use inkloop_store::Connection;

use super::{
    Change, Embedded, LIVE,
    compare::Placement,
    rows::{self, MERGED, Retiring, SUPERSEDED},
    twins::{is_better, is_one_owners},
};
use crate::{Memory, Result, lessons::Decision};

/// A first draft this close to the usual score says nothing about a lesson.
const NOISE_POINTS: f64 = 3.0;

#[derive(Default)]
pub struct Learned {
    /// The record that holds the lesson, if one does.
    pub id: Option<i64>,
    /// Its own record, merged into that one, if that is another guide's or editor's.
    pub own: Option<i64>,
    pub is_new: bool,
    pub retired: Vec<Retirement>,
    /// The lesson that says otherwise, and stays.
    pub outranked_by: Option<String>,
}

pub(super) const SAME: &str = "says the same as";

pub(super) fn reason(verb: &str, wording: &str) -> String {
    format!("{verb} “{wording}”")
}

/// Retires what a record repeats or contradicts, and links it to those that stay.
pub(super) async fn prevail(
    connection: &mut Connection,
    workspace: &str,
    winner: i64,
    decision: &Decision,
    consolidation: Option<i64>,
) -> Result<Vec<Retirement>> {
    let link = sqlx::query_scalar(
        "UPDATE experiences SET opposes = ARRAY(SELECT DISTINCT unnest(opposes || $3)),
             same_as = coalesce(same_as, (SELECT coalesce(same_as, id) FROM experiences WHERE id = $2)) WHERE id = $1 RETURNING lesson",
    );
    let link = link.bind(winner).bind(decision.same_as).bind(&decision.opposes);
    let wording: String = link.fetch_optional(&mut *connection).await?.unwrap_or_default();
    let mut retired = Vec::new();
    for (ids, status, verb) in
        [(&decision.supersedes, SUPERSEDED, "contradicts"), (&decision.merges, MERGED, SAME)]
    {
        for &id in ids.iter().filter(|&&id| id != winner) {
            let (reason, replaced_by) = (reason(verb, &wording), Some(winner));
            let retiring = Retiring { id, status, reason, replaced_by, consolidation };
            retired.extend(rows::retire(connection, workspace, retiring).await?);
        }
    }
    Ok(retired)
}

/// Retires the loser of a clash between two records, if the winner still stands.
pub(super) async fn end_clash(
    connection: &mut Connection,
    workspace: &str,
    clash: Option<[i64; 2]>,
    consolidation: Option<i64>,
) -> Result<Vec<Retirement>> {
    let Some([winner, loser]) = clash else { return Ok(Vec::new()) };
    let decision = Decision { supersedes: vec![loser], ..Decision::default() };
    prevail(connection, workspace, winner, &decision, consolidation).await
}

impl Memory {
    /// What has changed since the lesson was compared is left to consolidation.
    pub(crate) async fn learn(
        &self,
        change: &mut Change<'_>,
        workspace: &str,
        (mut new, placement): (Embedded, Placement),
        job: Option<&JobState>,
    ) -> Result<Learned> {
        let (connection, Placement { mut decision, clash, is_useful, compared_up_to }) =
            (&mut *change.transaction, placement);
        end_clash(connection, workspace, clash, None).await?;
        let ids = Vec::from_iter(decision.outranked_by.into_iter().chain(decision.twin));
        let stands = rows::these(&mut *connection, workspace, &ids).await?.pop();
        let mut twin = stands.filter(|it| it.status == LIVE);
        if !is_useful || (decision.outranked_by.is_some() && twin.is_some()) {
            let outranked_by = twin.map(|it| it.lesson);
            return Ok(Learned { outranked_by, ..Learned::default() });
        }
        if twin.is_none() {
            twin = self.written_meanwhile(connection, workspace, &new.experience).await?;
        }
        new.experience = Experience { status: LIVE.into(), count: 1, ..new.experience };
        let is_others = |twin: &Experience| !is_one_owners(twin, &new.experience);
        if let Some(lesser) = twin.take_if(|it| is_others(it) && is_better(&new.experience, it)) {
            decision.merges.extend(lesser.id.parse::<i64>());
        }
        let others = twin.as_ref().filter(|it| is_others(it));
        let id = match &twin {
            Some(twin) => self.sight(connection, workspace, twin, &new, job).await?,
            None => {
                let job = job.map(|state| &*state.job_id);
                let id =
                    rows::insert(connection, workspace, &new, self.embedder.name(), job).await?;
                self.put_vectors(connection, workspace, id, &new).await?;
                let settle = sqlx::query(
                    "UPDATE experiences SET settled = NOT EXISTS (SELECT FROM experiences WHERE workspace = $1 AND id > $3 AND created_at <> now()) WHERE id = $2",
                );
                if let Some(newest) = compared_up_to {
                    settle.bind(workspace).bind(id).bind(newest).execute(&mut *connection).await?;
                }
                id
            }
        };
        let retired = prevail(connection, workspace, id, &decision, None).await?;
        let mut own = None;
        if let Some(twin) = others {
            own = Some(self.keep_behind(connection, workspace, (id, twin), new, job).await?);
            // So that taking it back brings them back.
            let credit = sqlx::query(
                "UPDATE experiences SET replaced_by = $1 WHERE id = ANY($2) AND replaced_by = $3",
            );
            credit.bind(own).bind(&decision.supersedes).bind(id).execute(connection).await?;
        }
        Ok(Learned { id: Some(id), own, is_new: twin.is_none(), retired, outranked_by: None })
    }

    /// A lesson without a usual score, such as an editor's, takes the first one that it meets.
    pub(crate) async fn credit_recalled(
        &self,
        change: &mut Change<'_>,
        state: &JobState,
        baseline: Option<f64>,
    ) -> Result<()> {
        let ids: Vec<i64> =
            state.recalled.iter().filter_map(|recalled| recalled.id.parse().ok()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let checked = |obeyed| -> Vec<i64> {
            let found = state.recalled.iter().filter(|recalled| recalled.obeyed == Some(obeyed));
            found.filter_map(|recalled| recalled.id.parse().ok()).collect()
        };
        sqlx::query(
            "UPDATE experiences SET recalled_at = now(), baseline = coalesce(baseline, $4),
                 helped = helped + coalesce(($3 > baseline + $5)::integer, 0), hurt = hurt + coalesce(($3 < baseline - $5)::integer, 0),
                 obeyed = obeyed + (id = ANY($6))::integer, broken = broken + (id = ANY($7))::integer
             WHERE id = ANY((SELECT $2)::bigint[]) AND workspace = $1 AND status = 'live'",
        )
        .bind(&state.workspace)
        .bind(ids)
        .bind(baseline.and(state.first_score))
        .bind(baseline)
        .bind(NOISE_POINTS)
        .bind(checked(true))
        .bind(checked(false))
        .execute(&mut *change.transaction)
        .await?;
        Ok(())
    }
}
