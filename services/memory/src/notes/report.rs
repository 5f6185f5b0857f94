//! What an operation on notes did, or why it did nothing.

use std::fmt;

use super::{Book, entry::BODY_CHARS};

/// One thing that an operation did. Each text is a note in full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Done {
    Added(String),
    /// Not added, since this note already says it.
    Duplicate(String),
    Removed(String),
    Replaced {
        old: String,
        new: String,
    },
    /// An overlong text became this many entries.
    Split(usize),
    /// Consolidation dropped a note that another holds word for word.
    Merged {
        note: String,
        into: String,
    },
    /// Consolidation put these notes in one entry.
    Joined(Vec<String>),
    /// An import left this entry out; `start` is enough of it to find it by, without secrets.
    Refused {
        start: String,
        why: NoteError,
    },
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Added(note) => write!(f, "added “{note}”"),
            Self::Duplicate(note) => write!(f, "skipped a duplicate of “{note}”"),
            Self::Removed(note) => write!(f, "removed “{note}”"),
            Self::Replaced { old, new } => write!(f, "replaced “{old}” with “{new}”"),
            Self::Split(parts) => write!(f, "split a long text into {parts} entries"),
            Self::Merged { note, into } => write!(f, "merged “{note}” into “{into}”"),
            Self::Joined(notes) => write!(f, "joined “{}” in one entry", notes.join("” and “")),
            Self::Refused { start, why } => write!(f, "left out “{start}”: {why}"),
        }
    }
}

/// The notes are unchanged after any of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoteError {
    #[error("the text is blank; give a few words")]
    Blank,
    #[error("the note holds a secret (a key, token, password or connection string); take it out")]
    Secret,
    #[error(
        "a sentence of {chars} characters is too long for an entry of {BODY_CHARS}; shorten or split it"
    )]
    TooLong { chars: usize },
    #[error("{} is full ({limit} entries); free one with `notes remove`, or use `notes replace`", book.file_name())]
    Full { book: Book, limit: usize },
    #[error("no note contains “{0}”; see them with `notes show`")]
    NotFound(String),
    #[error("that note has been changed or removed since; see them with `notes show`")]
    Gone,
    #[error("“{part}” is ambiguous; quote more of one of the notes that it matches:\n- {}", matches.join("\n- "))]
    Ambiguous { part: String, matches: Vec<String> },
}
