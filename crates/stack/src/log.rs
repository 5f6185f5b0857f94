//! A server's log file, kept to a bounded size.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use crate::error::{At, StackError};
use crate::files;
use crate::home::Home;

const MAX_BYTES: u64 = 4 << 20;
const LINES_IN_ERROR: usize = 3;

/// The server appends to the file itself, so it never waits for this process.
pub(crate) struct Log {
    server: &'static str,
    path: PathBuf,
}

impl Log {
    pub(crate) fn new(home: &Home, server: &'static str) -> Self {
        let path = home.file(&format!("{server}.log"));
        Self { server, path }
    }

    pub(crate) fn writer(&self) -> Result<File, StackError> {
        files::open(&self.path)
    }

    pub(crate) fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    /// Empties a full log, keeping its end in `<name>.log.1`.
    pub(crate) fn rotate(&self) -> Result<(), StackError> {
        let size = self.size();
        if size <= MAX_BYTES {
            return Ok(());
        }
        let end = self.read_from(size - MAX_BYTES)?;
        self.writer()?.set_len(0).at(&self.path)?;
        files::replace(&self.path.with_extension("log.1"), &end)
    }

    /// An error that quotes the last lines written since the log was `since` bytes long.
    pub(crate) fn failure(&self, what: &str, since: u64) -> StackError {
        let written = self.read_from(since).unwrap_or_default();
        let written = String::from_utf8_lossy(&written);
        let lines: Vec<_> = written.lines().filter(|line| !line.is_empty()).collect();
        let last = &lines[lines.len().saturating_sub(LINES_IN_ERROR)..];
        let reason = match last {
            [] => what.to_owned(),
            _ => format!("{what} ({})", last.join(" | ")),
        };
        StackError::Start { server: self.server, reason, log: self.path.clone() }
    }

    fn read_from(&self, offset: u64) -> Result<Vec<u8>, StackError> {
        let mut file = files::open(&self.path)?;
        file.seek(SeekFrom::Start(offset)).at(&self.path)?;
        let mut bytes = Vec::new();
        let read = file.take(MAX_BYTES).read_to_end(&mut bytes);
        read.at(&self.path).map(|_| bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_full_log_is_emptied_under_its_writer_and_its_end_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::open(folder.path()).unwrap();
        let log = Log::new(&home, "server");
        let mut writer = log.writer().unwrap();
        writer.write_all(&vec![b'.'; MAX_BYTES as usize]).unwrap();
        writer.write_all(b"old").unwrap();
        log.rotate().unwrap();
        writer.write_all(b"new").unwrap();

        assert_eq!(fs::read(home.file("server.log")).unwrap(), b"new");
        let kept = fs::read(home.file("server.log.1")).unwrap();
        assert_eq!(kept.len() as u64, MAX_BYTES);
        assert!(kept.ends_with(b"old"));
    }
}
