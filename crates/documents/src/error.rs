use crate::{MAX_FILE_BYTES, MAX_TEXT_BYTES};

/// Why a file cannot be read, and what to do about it. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct DocumentError {
    cause: String,
    remedy: &'static str,
}

const SPLIT: &str = "split it into smaller files";

impl DocumentError {
    pub(crate) fn new(cause: impl Into<String>, remedy: &'static str) -> Self {
        Self { cause: cause.into(), remedy }
    }

    pub(crate) fn file_too_large() -> Self {
        Self::new(format!("the file is larger than {} MB", MAX_FILE_BYTES >> 20), SPLIT)
    }

    pub(crate) fn too_much_text() -> Self {
        Self::new(format!("the file holds more than {} MB of text", MAX_TEXT_BYTES >> 20), SPLIT)
    }

    pub(crate) fn unpacks_too_large(limit: u64) -> Self {
        Self::new(format!("the file unpacks to more than {} MB", limit >> 20), SPLIT)
    }

    pub(crate) fn empty() -> Self {
        Self::new("the file is empty or has no text", "check that it was saved with its content")
    }

    pub(crate) fn binary() -> Self {
        Self::new(
            "the file is binary, or UTF-16 without a byte-order mark",
            "save it as UTF-8 text, PDF or DOCX",
        )
    }

    pub(crate) fn damaged(format: &str) -> Self {
        Self::new(
            format!("the {format} file is damaged or incomplete"),
            "download or export it again",
        )
    }

    pub(crate) fn encrypted() -> Self {
        Self::new("the file is encrypted", "save a copy without the password")
    }
}
