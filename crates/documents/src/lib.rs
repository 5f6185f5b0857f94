//! Encodings, text extraction, passages and ranking.
