//! What a readership figure says of a piece, beside the workspace's others.

use inkloop_proto::GiveFeedbackRequest;

use crate::{Evolution, Result};

const FEWEST_OTHERS: usize = 5;
/// A piece stands out if it beats, or trails, this share of the others.
const STANDS_OUT: f64 = 0.8;
const BETTER_LOW: [&str; 9] =
    ["bounce", "unsub", "unfollow", "complain", "churn", "跳出", "退订", "取关", "投诉"];

impl Evolution {
    /// `None` for a piece in the middle, or one whose figures disagree.
    pub(super) async fn readers_verdict(
        &self,
        feedback: &GiveFeedbackRequest,
    ) -> Result<Option<bool>> {
        let mut verdicts = Vec::new();
        for (name, &value) in &feedback.metrics {
            let others = sqlx::query_scalar(
                "SELECT DISTINCT ON (job_id) (metrics ->> $3)::float8 FROM feedback
                 WHERE workspace = $1 AND job_id <> $2 AND metrics ->> $3 IS NOT NULL ORDER BY job_id DESC, id DESC LIMIT 50",
            );
            let others: Vec<f64> = others
                .bind(&feedback.workspace)
                .bind(&feedback.id)
                .bind(name)
                .fetch_all(self.store().pool())
                .await?;
            verdicts.extend(verdict(name, value, &others));
        }
        verdicts.dedup();
        Ok(verdicts.pop().filter(|_| verdicts.is_empty()))
    }
}

fn verdict(name: &str, value: f64, others: &[f64]) -> Option<bool> {
    let mostly = |holds: fn(&f64, &f64) -> bool| {
        others.iter().filter(|other| holds(&value, other)).count() as f64
            >= STANDS_OUT * others.len() as f64
    };
    let is_better_low = BETTER_LOW.iter().any(|word| name.contains(word));
    let stands_out = others.len() >= FEWEST_OTHERS && (mostly(f64::gt) || mostly(f64::lt));
    stands_out.then(|| mostly(f64::gt) != is_better_low)
}

#[cfg(test)]
mod tests {
    use super::verdict;

    #[test]
    fn only_a_figure_that_stands_out_says_anything() {
        let others = [0.3, 0.4, 0.5, 0.6, 0.7];
        assert_eq!(
            [0.9, 0.5, 0.1].map(|it| verdict("read_through", it, &others)),
            [Some(true), None, Some(false)]
        );
        assert_eq!(verdict("bounce_rate", 0.9, &others), Some(false));
        assert_eq!(verdict("read_through", 0.9, &others[..4]), None);
    }
}
