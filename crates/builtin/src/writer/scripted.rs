//! Stand-ins for a model, to test decoding.

use super::{Decoder, Predict, sampler::Sampler, vocabulary::Vocabulary};

/// Every byte, then `pieces`, then the end token.
pub fn vocabulary(pieces: &[&str]) -> Vocabulary {
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]);
    let pieces = pieces.iter().map(|piece| piece.as_bytes().to_vec());
    let spellings: Vec<_> = bytes.chain(pieces).chain([Vec::new()]).collect();
    let end = spellings.len() as u32 - 1;
    Vocabulary::new(spellings, end)
}

pub fn decoder<'a>(
    vocabulary: &'a Vocabulary,
    max_tokens: usize,
    predict: Predict<'a>,
) -> Decoder<'a> {
    let sampler = Sampler::new(vocabulary, &[], None, fastrand::Rng::with_seed(5));
    Decoder { vocabulary, predict, sampler, max_tokens }
}

/// Logits that strongly favour going on with `script`, or ending where it ends.
pub fn following(vocabulary: &Vocabulary, script: &str, written: &[u32]) -> Vec<f32> {
    let length: usize = written.iter().map(|token| vocabulary.bytes(*token).len()).sum();
    let rest = script.as_bytes().get(length..).unwrap_or_default();
    let wanted = vocabulary.spell(rest).unwrap().first().copied().unwrap_or(vocabulary.end);
    (0..=vocabulary.end).map(|token| if token == wanted { 100.0 } else { 0.0 }).collect()
}
