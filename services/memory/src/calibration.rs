//! From an embedder's cosine to the similarity that the bands of recall apply to.

/// Under this, an experience is not recalled.
pub const REFERENCE: f64 = 0.65;
/// Over this, its lesson is a constraint.
pub const CONSTRAINT: f64 = 0.85;
const HALF_LIFE_DAYS: f64 = 90.0;

/// The built-in embedder puts two briefs of one kind at 0.5 to 0.6, well under the first band.
const BUILT_IN: &str = "paraphrase-multilingual-MiniLM-L12-v2";
const BUILT_IN_CURVE: [(f64, f64); 4] =
    [(0.0, 0.0), (0.5, REFERENCE), (0.8, CONSTRAINT), (1.0, 1.0)];

/// Other embedders' cosines are taken as they are.
pub fn similarity(embedder: &str, cosine: f32) -> f64 {
    let cosine = f64::from(cosine).clamp(0.0, 1.0);
    let segment =
        BUILT_IN_CURVE.windows(2).find(|ends| embedder.contains(BUILT_IN) && cosine <= ends[1].0);
    match segment {
        Some(&[(x0, y0), (x1, y1)]) => y0 + (cosine - x0) * (y1 - y0) / (x1 - x0),
        _ => cosine,
    }
}

pub fn rank(similarity: f64, age_days: f64) -> f64 {
    similarity * 0.5_f64.powf(age_days / HALF_LIFE_DAYS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_briefs_of_one_kind_reach_the_first_band() {
        assert!((REFERENCE..CONSTRAINT).contains(&similarity(BUILT_IN, 0.54)));
        assert!(similarity(BUILT_IN, 0.32) < REFERENCE);
        assert_eq!(similarity("another", 0.5), 0.5);
    }

    #[test]
    fn rank_halves_in_ninety_days() {
        assert_eq!(rank(0.8, 90.0), 0.4);
    }
}
