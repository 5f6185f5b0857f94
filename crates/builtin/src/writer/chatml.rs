//! Turns a request into ChatML tokens.

use std::path::Path;

use tokenizers::Tokenizer;

use super::config::{Config, unsupported};
use super::vocabulary::Vocabulary;
use crate::checkpoint::read_tokenizer;
use crate::failure::{Result, crashed};

pub struct ChatMl {
    tokenizer: Tokenizer,
    turn_start: u32,
    /// What the tokenizer puts before any text, if anything.
    opening: Option<u32>,
    pub vocabulary: Vocabulary,
}

impl ChatMl {
    pub fn load(folder: &Path, config: &Config) -> Result<Self> {
        let tokenizer = read_tokenizer(folder)?;
        let markers = ["<|im_start|>", "<|im_end|>"].map(|marker| tokenizer.token_to_id(marker));
        let [Some(turn_start), Some(turn_end)] = markers else {
            return Err(unsupported(folder, "has no <|im_start|> and <|im_end|> tokens"));
        };
        if tokenizer.get_vocab(true).values().any(|token| *token as usize >= config.vocabulary) {
            return Err(unsupported(folder, "has more tokens than vocab_size"));
        }
        let opening = tokenizer.encode_fast("", true).map_err(crashed)?.get_ids().first().copied();
        Ok(Self {
            vocabulary: Vocabulary::of(&tokenizer, [turn_start, turn_end], turn_end),
            opening: opening.filter(|token| ![turn_start, turn_end].contains(token)),
            tokenizer,
            turn_start,
        })
    }

    pub fn prompt(&self, system: &str, user: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::from_iter(self.opening);
        let system = Some(("system", system)).filter(|_| !system.trim().is_empty());
        for (role, text) in system.into_iter().chain([("user", user)]) {
            tokens.push(self.turn_start);
            tokens.extend(self.plain_text(&format!("{role}\n{text}"))?);
            tokens.push(self.vocabulary.end);
            tokens.extend(self.plain_text("\n")?);
        }
        tokens.push(self.turn_start);
        tokens.extend(self.plain_text("assistant\n")?);
        Ok(tokens)
    }

    fn plain_text(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        for &token in self.tokenizer.encode_fast(text, false).map_err(crashed)?.get_ids() {
            if !self.vocabulary.bytes(token).is_empty() {
                tokens.push(token);
                continue;
            }
            // Some tokenizers match markers in text whatever they are told.
            let marker = self.tokenizer.id_to_token(token).unwrap_or_default();
            tokens.extend(self.vocabulary.spell(marker.as_bytes()).unwrap_or_default());
        }
        Ok(tokens)
    }
}
