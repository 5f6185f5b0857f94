//! What a vote does to a trial that is not running. A running one reads its votes at its next move.

use inkloop_proto::Tally;

use super::{
    Move,
    rows::{self, INCONCLUSIVE, PROMOTED, REJECTED, Trial, WAITING, WON, Which},
};
use crate::{Duty, Evolution, Result, statistics};

impl Evolution {
    pub(crate) async fn heed_votes(&self, name: &str) -> Result<()> {
        let _turn = self.turn(Duty::Trials, name).await?;
        let unheeded = self.store().unheeded_ballots(name).await?;
        for ballots in unheeded.chunk_by(|a, b| a.trial == b.trial) {
            match ballots[0].watches {
                Some(version) => self.reconsider_watch(name, version).await?,
                None => {
                    let which = Which::Id(ballots[0].trial);
                    for trial in rows::select(self.store().pool(), name, which).await? {
                        self.reconsider(&trial).await?;
                    }
                }
            }
            for ballot in ballots {
                self.store().mark_heeded(ballot).await?;
            }
        }
        Ok(())
    }

    async fn reconsider(&self, trial: &Trial) -> Result<()> {
        let name = &trial.workspace;
        if trial.status == PROMOTED {
            return self.reconsider_promotion(trial).await;
        }
        if ![WAITING, WON, REJECTED].contains(&&*trial.status) {
            return Ok(());
        }
        let (workspace, history) = (self.workspace(name).await?, self.history(name).await?);
        match self.next_move(trial, &workspace, &history).await? {
            Move::End(status, verdict) => self.end(trial, &workspace, status, &verdict).await,
            _ if trial.status == WAITING => Ok(()),
            _ => {
                let why = "editors' votes have left it undecided, so it needs more pairs";
                rows::set_status(self.store().pool(), trial, WAITING, why).await.map(drop)
            }
        }
    }

    /// One whose watch has ended stands.
    async fn reconsider_promotion(&self, trial: &Trial) -> Result<()> {
        let outcomes = trial.outcomes_once_promoted();
        if !statistics::votes::is_overturned(&outcomes) {
            return Ok(());
        }
        let watched = sqlx::query_scalar(
            "SELECT version FROM playbooks WHERE workspace = $1 AND trial = $2 AND status = 'watched'",
        );
        let watched = watched.bind(&trial.workspace).bind(trial.id);
        let Some(version): Option<i32> = watched.fetch_optional(self.store().pool()).await? else {
            return Ok(());
        };
        let tally = Tally::of(outcomes.into_iter());
        let why = format!("with editors' votes on its trial, it {tally}");
        self.undo_watched(&trial.workspace, version.cast_unsigned(), why).await
    }

    async fn reconsider_watch(&self, name: &str, version: u32) -> Result<()> {
        let pool = self.store().pool();
        let watches = rows::select(pool, name, Which::Watching(version)).await?;
        let Some(latest) = watches.first() else { return Ok(()) };
        match (&*latest.status, self.harm(name, &watches).await?) {
            (PROMOTED, _) => Ok(()),
            // The judge had cleared it, and editors have not: the watch goes on.
            (REJECTED, None) => rows::set_status(pool, latest, INCONCLUSIVE, "").await.map(drop),
            _ => self.conclude(latest).await,
        }
    }
}
