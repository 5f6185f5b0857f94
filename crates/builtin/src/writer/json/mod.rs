//! Writes JSON that keeps to a schema and to the token budget, whatever the model predicts.
//!
//! No token is kept unless the shortest ending after it still fits the budget.

mod grammar;
mod schema;
#[cfg(test)]
mod tests;

use inkloop_models::{ModelError, ModelErrorKind};
use serde_json::Value;

use super::Decoder;
use super::boundaries::{Boundary, boundary};
use crate::failure::{Result, crashed};
use grammar::Cursor;

/// Tokens set aside for each value still to come, so that an early string cannot starve them.
const STRING_ALLOWANCE: usize = 24;
const SCALAR_ALLOWANCE: usize = 3;
/// A sentence that ends past this share of its string's maximum ends the string.
const NEARLY_FULL: f32 = 0.8;

pub fn write(decoder: &mut Decoder, schema: &Value) -> Result<Vec<u32>> {
    let rejected = |message| ModelError::new(ModelErrorKind::Rejected, message);
    let pieces = schema::compile(schema).map_err(|what| {
        rejected(format!("the built-in writer cannot keep to a schema with {what}; simplify it"))
    })?;
    let mut document = Document {
        decoder,
        cursor: Cursor::new(&pieces),
        written: Vec::new(),
        words: Vec::new(),
        stops: Vec::new(),
        string_allowance: 0,
    };
    let Some(room) = document.room(&document.cursor, 0) else {
        let budget = document.decoder.max_tokens;
        return Err(rejected(format!("no JSON for this schema fits {budget} tokens; allow more")));
    };
    let (strings, _) = document.cursor.values_to_come();
    document.string_allowance = STRING_ALLOWANCE.min(room / strings.saturating_add(1));
    while !document.cursor.is_done() {
        document.hurry_if_short();
        document.write_forced();
        if !document.cursor.is_done() {
            document.write_chosen()?;
        }
    }
    Ok(document.written)
}

/// A place where the current string could have been closed.
struct Stop<'s> {
    boundary: Boundary,
    written: usize,
    cursor: Cursor<'s>,
}

struct Document<'s, 'd, 'm> {
    decoder: &'d mut Decoder<'m>,
    cursor: Cursor<'s>,
    written: Vec<u32>,
    /// The tokens inside strings. Only they can be a loop; the rest repeats by design.
    words: Vec<u32>,
    stops: Vec<Stop<'s>>,
    string_allowance: usize,
}

impl<'s> Document<'s, '_, '_> {
    fn ending(&self, cursor: &Cursor) -> Option<Vec<u32>> {
        let Decoder { vocabulary, max_tokens, .. } = *self.decoder;
        vocabulary.spell(&cursor.ending(max_tokens * vocabulary.longest())?)
    }

    /// The tokens to spare if `used` tokens led to `cursor` and the document then ended.
    fn room(&self, cursor: &Cursor, used: usize) -> Option<usize> {
        let needed = used + self.ending(cursor)?.len();
        self.decoder.max_tokens.checked_sub(needed).filter(|_| !cursor.overran)
    }

    /// The tokens that the current value may still take.
    fn own_room(&self) -> usize {
        let (strings, scalars) = self.cursor.values_to_come();
        let for_strings = strings.saturating_mul(self.string_allowance);
        let set_aside = for_strings.saturating_add(scalars.saturating_mul(SCALAR_ALLOWANCE));
        self.room(&self.cursor, self.written.len()).unwrap_or(0).saturating_sub(set_aside)
    }

    fn hurry_if_short(&mut self) {
        self.cursor.hurried = self.own_room() <= self.string_allowance.max(SCALAR_ALLOWANCE);
    }

    fn after(&self, cursor: &Cursor<'s>, used: usize, tokens: &[u32]) -> Option<Cursor<'s>> {
        let bytes = tokens.iter().flat_map(|token| self.decoder.vocabulary.bytes(*token));
        let next = cursor.after(&bytes.copied().collect::<Vec<_>>())?;
        self.room(&next, used + tokens.len()).map(|_| next)
    }

    /// False, and nothing written, if the tokens do not fit.
    fn append(&mut self, tokens: &[u32]) -> bool {
        let Some(next) = self.after(&self.cursor, self.written.len(), tokens) else { return false };
        let length = |cursor: &Cursor| cursor.string_length().map(|(length, _)| length);
        // Stops are of no use once their string has closed.
        let closed =
            tokens.iter().any(|token| self.decoder.vocabulary.bytes(*token).contains(&b'"'));
        if length(&next).is_none() || closed {
            self.stops.clear();
        }
        self.cursor = next;
        self.written.extend(tokens);
        true
    }

    /// Keys and punctuation are not predicted, so the model later reads them in one batch.
    fn write_forced(&mut self) {
        if let Some(tokens) = self.forced_after(&self.cursor, b"") {
            self.append(&tokens);
        }
    }

    /// The tokens for `start` and for all that must follow it.
    fn forced_after(&self, cursor: &Cursor, start: &[u8]) -> Option<Vec<u32>> {
        let vocabulary = self.decoder.vocabulary;
        let forced = if start.is_empty() { cursor.forced() } else { cursor.after(start)?.forced() };
        let bytes = [start, &forced].concat();
        let (mut tokens, end) = (vocabulary.spell(&bytes)?, cursor.after(&bytes)?);
        // A space forced alone would rule out " true", which is how the model knows the word.
        let last = vocabulary.bytes(*tokens.last()?);
        let mut longer = vocabulary.spellings().filter_map(|token| token.strip_prefix(last));
        let optional = bytes.len() - last.len() >= start.len() && end.string_length().is_none();
        if optional && longer.any(|rest| end.after(rest).is_some()) {
            tokens.pop();
        }
        Some(tokens)
    }

    fn write_chosen(&mut self) -> Result<()> {
        self.hurry_if_short();
        let vocabulary = self.decoder.vocabulary;
        let in_string = self.cursor.string_length().is_some();
        let mut logits = (self.decoder.predict)(&self.written)?;
        if in_string {
            self.decoder.sampler.discourage_repeats(&mut logits, &self.words);
        }
        let cursor = &self.cursor;
        let valid = |token| cursor.after(vocabulary.bytes(token)).is_some();
        let token = self.decoder.sampler.sample(&logits, valid);
        let token = token.ok_or_else(|| crashed("it has no token that continues the JSON"))?;
        if in_string {
            self.note_stop(token);
            if self.should_cut(token) && self.cut_string() {
                return Ok(());
            }
            self.words.push(token);
        }
        if self.append(&[token]) || (in_string && self.cut_string()) {
            return Ok(());
        }
        self.write_what_fits(&logits)
    }

    fn note_stop(&mut self, next: u32) {
        if !self.cursor.can_close_string() {
            return;
        }
        let vocabulary = self.decoder.vocabulary;
        let boundary = boundary(&vocabulary.text(&self.written), vocabulary.bytes(next));
        self.stops.push(Stop {
            boundary,
            written: self.written.len(),
            cursor: self.cursor.clone(),
        });
    }

    fn should_cut(&self, next: u32) -> bool {
        let Some((length, most)) = self.cursor.string_length() else { return false };
        let closing = self.decoder.vocabulary.bytes(next).contains(&b'"');
        let at_sentence_end = self.stops.last().is_some_and(|stop| {
            stop.written == self.written.len() && stop.boundary == Boundary::Sentence
        });
        let nearly_full = length as f32 >= NEARLY_FULL * most as f32;
        (at_sentence_end && nearly_full) || (!closing && length > 0 && self.own_room() == 0)
    }

    /// Goes back to the best place to close the string that keeps at least a third of it.
    fn cut_string(&mut self) -> bool {
        let Some(quote) = self.decoder.vocabulary.spell(b"\"") else { return false };
        let length = |cursor: &Cursor| cursor.string_length().map_or(0, |(length, _)| length);
        let (reached, hurried) = (length(&self.cursor), self.cursor.hurried);
        let mut stops = std::mem::take(&mut self.stops);
        stops.retain(|stop| length(&stop.cursor) * 3 >= reached);
        stops.sort_by_key(|stop| (stop.boundary, stop.written));
        let closed = stops.iter_mut().rev().find_map(|stop| {
            // The room that a cut frees is too little for another item.
            stop.cursor.hurried = hurried;
            let tail = self.forced_after(&stop.cursor, b"\"")?;
            [&tail, &quote].into_iter().find_map(|tokens| {
                Some((
                    stop.written,
                    tokens.clone(),
                    self.after(&stop.cursor, stop.written, tokens)?,
                ))
            })
        });
        let Some((kept, tokens, cursor)) = closed else { return false };
        self.written.truncate(kept);
        self.written.extend(tokens);
        self.cursor = cursor;
        true
    }

    /// The likeliest token that fits, or failing that the shortest ending.
    fn write_what_fits(&mut self, logits: &[f32]) -> Result<()> {
        const TRIES: usize = 64;
        let vocabulary = self.decoder.vocabulary;
        let mut logits = logits.to_vec();
        for _ in 0..TRIES {
            let cursor = &self.cursor;
            let valid =
                |token| cursor.after(vocabulary.bytes(token)).is_some_and(|next| !next.overran);
            let Some(token) = self.decoder.sampler.sample(&logits, valid) else { break };
            if self.append(&[token]) {
                return Ok(());
            }
            logits[token as usize] = f32::NEG_INFINITY;
        }
        match self.ending(&self.cursor) {
            Some(ending) if self.append(&ending) => Ok(()),
            _ => Err(crashed("it has no tokens that close the JSON")),
        }
    }
}
