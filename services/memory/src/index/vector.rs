//! One vector: what is allowed, and its stored form.

use super::{IndexError, Result};

/// Qdrant's limit. It also keeps the exact scan's sums within an `i32`.
pub const MOST_DIMENSIONS: usize = 65_536;

pub fn check(vector: &[f32]) -> Result<()> {
    if vector.is_empty() {
        Err(IndexError::BadVector("is empty"))
    } else if vector.len() > MOST_DIMENSIONS {
        Err(IndexError::BadVector("has over 65,536 dimensions"))
    } else if !vector.iter().all(|value| value.is_finite()) {
        Err(IndexError::BadVector("holds NaN or infinity"))
    } else {
        Ok(())
    }
}

/// Scaled to length 1, unless it is all zeros.
pub fn unit(vector: &[f32]) -> Vec<f32> {
    let length =
        vector.iter().map(|&value| f64::from(value) * f64::from(value)).sum::<f64>().sqrt();
    let scale = if length > 0.0 { length.recip() } else { 0.0 };
    vector.iter().map(|&value| (f64::from(value) * scale) as f32).collect()
}

pub fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect()
}
