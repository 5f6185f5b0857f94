//! Embeddings without the direction that they all share, and their compact form.

use inkloop_models::{Caller, Embedder, ModelError, ModelErrorKind, cosine};

/// Phrases with nothing in common but being language.
const ANCHORS: [&str; 6] =
    ["a spare hinge", "late on Tuesday", "rather unlikely", "第七页", "灰色的石头", "顺便一提"];

/// Some embedders put any two texts at a cosine of 0.8. With their common direction taken out,
/// unrelated texts are far apart in every embedder, calibrated or not.
pub struct Centre(Vec<f32>);

impl Centre {
    pub async fn of(embedder: &dyn Embedder, caller: &Caller) -> Result<Self, ModelError> {
        Ok(Self(mean(&embed(embedder, &ANCHORS.map(String::from), caller).await?)))
    }

    pub fn remove(&self, vector: &[f32]) -> Vec<f32> {
        let shared = cosine(vector, &self.0);
        let centre = self.0.iter().chain(std::iter::repeat(&0.0));
        unit(vector.iter().zip(centre).map(|(x, centre)| x - shared * centre).collect())
    }
}

/// Exactly one vector for each text.
pub async fn embed(
    embedder: &dyn Embedder,
    texts: &[String],
    caller: &Caller,
) -> Result<Vec<Vec<f32>>, ModelError> {
    let vectors = embedder.embed(texts, caller).await?;
    if vectors.len() == texts.len() && !vectors.iter().any(Vec::is_empty) {
        return Ok(vectors);
    }
    let message =
        format!("the embedder {} left a text without a vector; check its server", embedder.name());
    Err(ModelError::new(ModelErrorKind::Transient { retry_after: None }, message))
}

/// The mean direction.
pub fn mean(vectors: &[Vec<f32>]) -> Vec<f32> {
    let mut sum = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for vector in vectors {
        sum.iter_mut().zip(vector).for_each(|(sum, x)| *sum += x);
    }
    unit(sum)
}

pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = cosine(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|x| *x /= length);
    vector
}

pub fn quantise(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    vector.iter().map(|x| ((x / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

pub fn restore(bytes: &[u8]) -> Vec<f32> {
    unit(bytes.iter().map(|byte| f32::from(byte.cast_signed())).collect())
}

/// The cosine of two quantised vectors, without restoring them.
pub fn nearness(a: &[u8], b: &[u8]) -> f32 {
    let (mut across, mut ours, mut theirs) = (0_i64, 0_i64, 0_i64);
    for (a, b) in a.iter().zip(b) {
        let (a, b) = (i64::from(a.cast_signed()), i64::from(b.cast_signed()));
        across += a * b;
        ours += a * a;
        theirs += b * b;
    }
    across as f32 / (ours as f32 * theirs as f32).sqrt().max(1.0)
}
