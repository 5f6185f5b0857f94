//! The errors that several modules share.

use std::{fmt::Display, path::Path};

use inkloop_models::{ModelError, ModelErrorKind};

pub type Result<T> = std::result::Result<T, ModelError>;

pub fn unusable(message: impl Into<String>) -> ModelError {
    ModelError::new(ModelErrorKind::Unusable, message)
}

pub fn damaged(path: &Path, cause: impl Display) -> ModelError {
    let (path, cause) = (path.display(), first_line(cause));
    unusable(format!("cannot read the model at {path}: {cause}; delete it and fetch it again"))
}

pub fn unwritable(path: &Path, cause: impl Display) -> ModelError {
    let path = path.display();
    unusable(format!("cannot write {path}: {cause}; set HF_HOME to a writable folder with room"))
}

pub fn crashed(cause: impl Display) -> ModelError {
    let message = format!("the built-in model failed: {}; try another model", first_line(cause));
    ModelError::new(ModelErrorKind::Rejected, message)
}

/// candle appends a backtrace to its messages when `RUST_BACKTRACE` is set.
fn first_line(cause: impl Display) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}
