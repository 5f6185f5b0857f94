//! The bytes that each token stands for.

use std::collections::HashMap;

use tokenizers::{DecoderWrapper, Tokenizer};

pub struct Vocabulary {
    /// Empty for a token that is not text.
    spellings: Vec<Vec<u8>>,
    tokens: HashMap<Vec<u8>, u32>,
    longest: usize,
    /// The token that ends a turn.
    pub end: u32,
}

impl Vocabulary {
    pub fn new(spellings: Vec<Vec<u8>>, end: u32) -> Self {
        let tokens = spellings.iter().cloned().zip(0..).collect();
        let longest = spellings.iter().map(Vec::len).max().unwrap_or(0);
        Self { spellings, tokens, longest, end }
    }

    /// `markers` are not text even if the tokenizer fails to call them special.
    pub fn of(tokenizer: &Tokenizer, markers: [u32; 2], end: u32) -> Self {
        let added = tokenizer.get_added_tokens_decoder();
        let byte_level = matches!(tokenizer.get_decoder(), Some(DecoderWrapper::ByteLevel(_)));
        let alphabet = byte_alphabet();
        let spell = |token: u32| match added.get(&token) {
            _ if markers.contains(&token) => None,
            Some(added) => (!added.special).then(|| added.content.clone().into_bytes()),
            None if byte_level => {
                tokenizer.id_to_token(token)?.chars().map(|c| alphabet.get(&c).copied()).collect()
            }
            None => Some(sentencepiece_bytes(&tokenizer.id_to_token(token)?)),
        };
        let tokens = 0..tokenizer.get_vocab_size(true) as u32;
        Self::new(tokens.map(|token| spell(token).unwrap_or_default()).collect(), end)
    }

    pub fn bytes(&self, token: u32) -> &[u8] {
        self.spellings.get(token as usize).map_or(&[], Vec::as_slice)
    }

    pub fn spellings(&self) -> impl Iterator<Item = &[u8]> {
        self.spellings.iter().map(Vec::as_slice)
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Leaves out bytes that make no character, such as half of one at the end.
    pub fn text(&self, tokens: &[u32]) -> String {
        let bytes: Vec<u8> = tokens.iter().flat_map(|token| self.bytes(*token)).copied().collect();
        bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()
    }

    /// Text tokens for exactly these bytes, longest first. `None` if some byte has no token.
    pub fn spell(&self, mut bytes: &[u8]) -> Option<Vec<u32>> {
        let mut tokens = Vec::new();
        while !bytes.is_empty() {
            let mut lengths = (1..=bytes.len().min(self.longest)).rev();
            let token = *lengths.find_map(|length| self.tokens.get(&bytes[..length]))?;
            bytes = &bytes[self.bytes(token).len()..];
            tokens.push(token);
        }
        Some(tokens)
    }
}

/// Byte-level tokenizers write printable bytes as themselves, and the rest from U+0100 up.
fn byte_alphabet() -> HashMap<char, u8> {
    let printable = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..);
    let (kept, moved): (Vec<u8>, Vec<u8>) = (0..=u8::MAX).partition(printable);
    kept.into_iter().map(|byte| (char::from(byte), byte)).chain(('\u{100}'..).zip(moved)).collect()
}

fn sentencepiece_bytes(piece: &str) -> Vec<u8> {
    let digits = piece.strip_prefix("<0x").and_then(|rest| rest.strip_suffix('>'));
    let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
    byte.map_or_else(|| piece.replace('▁', " ").into_bytes(), |byte| vec![byte])
}
