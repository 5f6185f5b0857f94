//! The watch after a change: if live scores or editors' ratings fall, the change is undone.

use crate::{
    Evolution, Result,
    statistics::{self, BASELINE_JOBS, Fall, RATINGS, SCORES, WATCHED_JOBS},
};

/// A job's merit, and its latest rating. An approval counts as 4, a rejection as 1.
type Sample = (f64, Option<f64>);

enum End {
    Earliest,
    Latest,
}

impl Evolution {
    /// The newest change is suspected first, and older ones only by the jobs after its rollback.
    pub(crate) async fn watch(&self, workspace: &str) -> Result<()> {
        let watched = sqlx::query_as(
            "SELECT version, greatest(version, (SELECT max(version) FROM playbooks WHERE workspace = $1 AND origin = 'rollback')),
                    created_at < now() - interval '7 days'
             FROM playbooks WHERE workspace = $1 AND status = 'watched' ORDER BY version DESC",
        );
        let watched: Vec<(i32, i32, bool)> =
            watched.bind(workspace).fetch_all(self.store().pool()).await?;
        for (version, since, ratings_are_in) in watched {
            let before = self.samples(workspace, 0..version, End::Latest, BASELINE_JOBS).await?;
            let after =
                self.samples(workspace, since..i32::MAX, End::Earliest, WATCHED_JOBS).await?;
            let scores = |samples: &[Sample]| samples.iter().map(|it| it.0).collect::<Vec<_>>();
            let ratings =
                |samples: &[Sample]| samples.iter().filter_map(|it| it.1).collect::<Vec<_>>();
            let by_ratings = statistics::fall(&ratings(&before), &ratings(&after), RATINGS)
                .map(|it| ("editors' ratings", it));
            let by_scores = statistics::fall(&scores(&before), &scores(&after), SCORES)
                .map(|it| ("scores", it));
            if let Some((what, Fall { before, after, jobs })) = by_ratings.or(by_scores) {
                let reason = format!("{what} fell from {before:.1} to {after:.1} over {jobs} jobs");
                return self.undo_watched(workspace, version as u32, reason).await;
            }
            if ratings_are_in && after.len() == WATCHED_JOBS {
                let keep = sqlx::query(
                    "UPDATE playbooks SET status = 'kept' WHERE workspace = $1 AND version = $2 AND status = 'watched'",
                );
                keep.bind(workspace).bind(version).execute(self.store().pool()).await?;
            }
        }
        Ok(())
    }

    async fn samples(
        &self,
        workspace: &str,
        versions: std::ops::Range<i32>,
        end: End,
        jobs: usize,
    ) -> Result<Vec<Sample>> {
        let direction = match end {
            End::Earliest => "ASC",
            End::Latest => "DESC",
        };
        let query = sqlx::query_as(sqlx::AssertSqlSafe(format!(
            "SELECT merit, (SELECT coalesce(rating, 1 + 3 * approved::integer)::float8 FROM feedback f
                            WHERE f.job_id = o.job_id AND (rating IS NOT NULL OR approved IS NOT NULL) ORDER BY id DESC LIMIT 1)
             FROM outcomes o WHERE workspace = $1 AND version >= $2 AND version < $3 AND merit IS NOT NULL
                 AND version NOT IN (SELECT version FROM playbooks WHERE workspace = $1 AND status = 'rolled_back')
             ORDER BY version {direction}, ended_at {direction} LIMIT $4"
        )));
        let query = query.bind(workspace).bind(versions.start).bind(versions.end).bind(jobs as i64);
        Ok(query.fetch_all(self.store().pool()).await?)
    }
}
