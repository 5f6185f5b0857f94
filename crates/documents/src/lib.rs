//! Turns a user's file into text, text into passages, and a query into a ranking of them.
//!
//! Everything here is synchronous and does no I/O. A large file takes seconds of CPU, so async
//! callers run [`extract`] on a blocking thread.

mod citable;
mod decode;
mod error;
mod extract;
mod instructions;
mod passages;
mod rank;
mod relevance;
mod script;
mod sentences;
mod terms;
mod units;

pub use citable::{citable, readable};
pub use decode::{clean, decode};
pub use error::DocumentError;
pub use extract::{Document, extract, is_supported};
pub use instructions::without_instructions;
pub use passages::{Passage, passages};
pub use rank::{KeywordIndex, fuse};
pub use relevance::{is_on_subject, is_relevant, topic};
pub use terms::terms;
pub use units::units;

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 50 << 20;

/// The most text that one file may hold. More is refused, never cut.
pub const MAX_TEXT_BYTES: usize = 10 << 20;
