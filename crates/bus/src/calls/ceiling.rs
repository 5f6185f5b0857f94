//! The token limit of a job that was given none. It stops a runaway, and shapes no prompt.

use inkloop_core::{article::material, flow::Failure, text};

use super::Provider;
use crate::Step;

/// The ceiling is this many times a generous estimate.
const MARGIN: u64 = 3;
const CALLS_PER_PIECE: u64 = 12;
/// More, for each part's worth of words: to draft it, check it and check its edits.
const CALLS_PER_PART: u64 = 8;
/// A call's instructions, lessons and thinking.
const CALL_TOKENS: u64 = 12_000;
const TOKENS_PER_WORD: u64 = 3;

impl Step {
    /// For a job that has `spent` so much, and is about to send a prompt of `input` tokens.
    pub(super) async fn ceiling(
        &self,
        provider: &Provider,
        input: u32,
        spent: u64,
    ) -> Result<u64, Failure> {
        let (brief, legs) = (self.state.brief(), &self.state.route().legs);
        let words: u64 = legs.iter().map(|leg| u64::from(leg.words)).sum();
        let calls = CALLS_PER_PIECE * legs.len().max(1) as u64
            + CALLS_PER_PART * words / u64::from(self.part_words().max(1));
        let text = TOKENS_PER_WORD * words + u64::from(text::estimate_tokens(&brief.text));
        let context = u64::from(provider.model.profile().context_tokens);
        let ceiling = |sources: u64| {
            let prompt = (text + sources.min(context)).max(input.into());
            // Sources that do not fit are also read once whole, for their digest.
            MARGIN * (calls * (CALL_TOKENS + prompt) + sources)
        };
        // Far from it, the sources need not be measured.
        if spent < ceiling(0) / 2 {
            return Ok(ceiling(0));
        }
        let passages = self.store().evidence(&self.state).await?.passages;
        Ok(ceiling(passages.iter().map(|passage| u64::from(material::tokens(passage))).sum()))
    }
}
