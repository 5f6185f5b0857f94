//! The built-in writer and embedder, on candle.
