//! The embedder: its vectors, and what their cosines mean.

use inkloop_models::Caller;
use inkloop_proto as proto;
use inkloop_store::StoreError;

use crate::{
    Memory, Result, command,
    situation::{self, Calibration},
};

/// In turns, so that a large document does not keep running jobs from the embedder.
const BATCH: usize = 64;

impl Memory {
    /// Exactly one vector for each text.
    pub(crate) async fn embed(&self, texts: &[String], caller: &Caller) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        for batch in texts.chunks(BATCH) {
            vectors.extend(situation::embed(&*self.embedder, batch, caller).await?);
        }
        Ok(vectors)
    }

    pub(crate) async fn embed_one(&self, text: &str, caller: &Caller) -> Result<Vec<f32>> {
        Ok(self.embed(&[text.to_owned()], caller).await?.pop().unwrap_or_default())
    }

    pub(crate) async fn calibration(&self) -> Result<Calibration> {
        Ok(self.measured().await?.unwrap_or_else(|| Calibration::shipped(self.embedder.name())))
    }

    pub(crate) async fn measured(&self) -> Result<Option<Calibration>> {
        let query = sqlx::query_scalar("SELECT document FROM calibrations WHERE embedder = $1");
        let document: Option<String> =
            query.bind(self.embedder.name()).fetch_optional(self.store.pool()).await?;
        let read = document.map(|document| serde_json::from_str(&document)).transpose();
        Ok(read.map_err(|error| StoreError::Damaged(error.to_string()))?)
    }

    pub(crate) async fn calibrate(
        &self,
        _: proto::CalibrateMemoryRequest,
    ) -> Result<proto::CalibrateMemoryResponse> {
        let calibration =
            situation::calibrate(&*self.embedder, &command("memory-calibrate")).await?;
        sqlx::query("INSERT INTO calibrations VALUES ($1, $2) ON CONFLICT (embedder) DO UPDATE SET document = $2")
            .bind(self.embedder.name())
            .bind(serde_json::json!(calibration).to_string())
            .execute(self.store.pool())
            .await?;
        let [unrelated, related, same] = calibration.landmarks();
        Ok(proto::CalibrateMemoryResponse {
            embedder: self.embedder.name().to_owned(),
            unrelated,
            related,
            same,
        })
    }
}
