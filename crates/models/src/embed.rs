use crate::{Caller, ModelError};

#[async_trait::async_trait]
pub trait Embedder: Send + Sync {
    /// Stored beside every vector, so that two models' vectors are never compared.
    fn name(&self) -> &str;

    /// One finite vector of unit length for each text, in order.
    async fn embed(&self, texts: &[String], caller: &Caller) -> Result<Vec<Vec<f32>>, ModelError>;
}

/// Of two vectors of unit length. Vectors of different models have nothing in common.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    if a.len() != b.len() {
        return 0.0;
    }
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
