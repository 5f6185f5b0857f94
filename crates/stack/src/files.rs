//! Private files, and locks on them.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{At, StackError};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    value: T,
}

pub(crate) fn create_folder(path: &Path) -> Result<(), StackError> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700).create(path).at(path)
}

/// Opens a file for reading and appending, creating it if need be.
pub(crate) fn open(path: &Path) -> Result<File, StackError> {
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true).mode(0o600);
    options.open(path).at(path)
}

/// Removes a file or a whole folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<(), StackError> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.at(path),
    }
}

/// Readers see the old contents or the new, never a part. The caller must be the only writer.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<(), StackError> {
    let draft = path.with_extension("new");
    remove(&draft)?;
    open(&draft)?.write_all(contents).at(&draft)?;
    fs::rename(&draft, path).at(path)
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<(), StackError> {
    let version = FORMAT_VERSION;
    let json = serde_json::to_vec_pretty(&Versioned { version, value });
    replace(path, &json.map_err(io::Error::from).at(path)?)
}

/// `None` for a file that is missing, damaged or of another version.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let stored: Versioned<T> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (stored.version == FORMAT_VERSION).then_some(stored.value)
}

/// Whether a lock was taken; an error if this file system has no locks.
pub(crate) fn taken(attempt: Result<(), TryLockError>, path: &Path) -> Result<bool, StackError> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error).at(path),
    }
}

/// A lock file, unlocked on drop. Child processes do not inherit it.
#[derive(Debug)]
pub(crate) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub(crate) fn open(path: PathBuf) -> Result<Self, StackError> {
        let file = open(&path)?;
        Ok(Self { file, path })
    }

    /// Blocks, so it is only for locks that others hold for an instant.
    pub(crate) fn wait_exclusive(path: PathBuf) -> Result<Self, StackError> {
        let lock = Self::open(path)?;
        loop {
            match lock.file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => return other.at(&lock.path).map(|()| lock),
            }
        }
    }

    pub(crate) fn try_exclusive(&self) -> Result<bool, StackError> {
        taken(self.file.try_lock(), &self.path)
    }

    pub(crate) fn try_shared(&self) -> Result<bool, StackError> {
        taken(self.file.try_lock_shared(), &self.path)
    }

    pub(crate) fn unlock(&self) {
        let _ = self.file.unlock();
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is spawning shares the file until
        // it calls `exec`.
        self.unlock();
    }
}
