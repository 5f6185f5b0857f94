use std::io;
use std::path::{Path, PathBuf};

/// Why the local stack cannot run. Each message is one line that carries its own cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StackError {
    #[error("cannot use {}: {cause}; set INKLOOP_HOME to a folder that you can write to", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{program} is not installed; {remedy}")]
    Missing { program: &'static str, remedy: String },
    #[error("the database in {} was made by Postgres {major}, which is not installed; {remedy}", data.display())]
    PostgresVersion { data: PathBuf, major: u32, remedy: String },
    #[error("{} is not a whole Postgres data folder; restore it from a backup, or move it away to start empty", .0.display())]
    DamagedData(PathBuf),
    #[error(
        "Postgres does not run as root, and {0}; run inkloop as an ordinary user, or set INKLOOP_DATABASE_URL"
    )]
    Root(&'static str),
    #[error("cannot run {}: {cause}; check that it is installed where every user may run it", program.display())]
    Spawn { program: PathBuf, cause: io::Error },
    #[error("{server} is already running in this INKLOOP_HOME; stop it, or use another home")]
    InUse { server: &'static str },
    #[error("{server} did not start: {reason}; see {}", log.display())]
    Start { server: &'static str, reason: String, log: PathBuf },
    #[error("cannot listen on 127.0.0.1: {0}; check that the loopback interface is up")]
    NoPort(io::Error),
    #[error("an earlier inkloop in {} is still closing; end that process, then try again", .0.display())]
    StillClosing(PathBuf),
    #[error("the local stack's supervisor ended: {0}")]
    Supervisor(String),
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, StackError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, StackError> {
        self.map_err(|cause| StackError::File { path: path.to_owned(), cause })
    }
}
