//! Postgres's data folder: making it, and running programs on it.

use std::fs::{self, File, Permissions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use uuid::Uuid;

use crate::account::Account;
use crate::error::{At, StackError};
use crate::files;
use crate::home::Home;
use crate::log::Log;
use crate::postgres::NAME;
use crate::process::{self, Process};
use crate::programs::find_postgres;

pub(crate) const ROLE: &str = "inkloop";
pub(crate) const DATABASE: &str = "inkloop";
pub(crate) const VERSION_FILE: &str = "PG_VERSION";

const OPEN_FILES: &str = "/proc/self/fd";
const SETUP_LIMIT: Duration = Duration::from_secs(300);

pub(crate) struct Cluster {
    pub(crate) data: PathBuf,
    pub(crate) account: Account,
    server: PathBuf,
    drafts: PathBuf,
}

impl Cluster {
    pub(crate) fn locate(home: &Home) -> Result<Self, StackError> {
        let data = home.file(NAME);
        Ok(Self {
            server: find_postgres(home)?,
            account: Account::for_postgres(&data)?,
            drafts: home.file("postgres-drafts"),
            data,
        })
    }

    pub(crate) fn exists(&self) -> bool {
        self.data.join(VERSION_FILE).exists()
    }

    /// Builds the folder elsewhere and renames it, so an interrupted run leaves no half of one.
    pub(crate) fn create(&self, password: &str, log: &Log) -> Result<(), StackError> {
        if fs::read_dir(&self.data).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(StackError::DamagedData(self.data.clone()));
        }
        // An interrupted `initdb` may still be writing, so each run has a folder of its own.
        let _ = files::remove(&self.drafts);
        let draft = self.drafts.join(Uuid::new_v4().to_string());
        files::create_folder(&draft)?;
        self.account.adopt(&draft)?;

        let mut initdb = self.program("initdb", &draft)?;
        initdb.args(["--username", ROLE, "--auth=reject"]);
        // The C locale exists everywhere, and no system upgrade changes how it sorts an index.
        initdb.args(["--encoding=UTF8", "--locale=C"]).env("TZ", "UTC");
        run(initdb, "", log)?;

        let rules = draft.join("pg_hba.conf");
        fs::write(&rules, "host all all 127.0.0.1/32 scram-sha-256\n").at(&rules)?;
        let setup = format!("{}CREATE DATABASE {DATABASE}\n", password_sql(password));
        self.run_sql(&draft, &setup, log)?;
        File::open(&rules).and_then(|file| file.sync_all()).at(&rules)?;

        fs::rename(&draft, &self.data).at(&self.data)?;
        let _ = files::remove(&self.drafts);
        // Commits are only as durable as the rename.
        let parent = self.data.parent().unwrap_or(&self.data);
        File::open(parent).and_then(|folder| folder.sync_all()).at(parent)
    }

    /// Restores the owner and mode that Postgres insists on, which a copy of the home loses.
    pub(crate) fn reclaim(&self) -> Result<(), StackError> {
        self.account.adopt(&self.data)?;
        fs::set_permissions(&self.data, Permissions::from_mode(0o700)).at(&self.data)
    }

    pub(crate) fn set_password(&self, password: &str, log: &Log) -> Result<(), StackError> {
        self.run_sql(&self.data, &password_sql(password), log)
    }

    /// One of Postgres's programs, set to work on `data`.
    ///
    /// Where it can, it reaches the folder through an inherited descriptor. Its user then needs
    /// no way through the folders above, which stay private, and their path may be of any length.
    pub(crate) fn program(&self, name: &str, data: &Path) -> Result<Command, StackError> {
        let mut command = process::command(&self.server.with_file_name(name));
        self.account.apply(&mut command);
        if Path::new(OPEN_FILES).is_dir() {
            let folder = File::open(data).at(data)?;
            command.env("PGDATA", format!("{OPEN_FILES}/{}", folder.as_raw_fd()));
            inherit(&mut command, folder);
            return Ok(command);
        }
        if let Account::Other { .. } = self.account {
            return Err(StackError::Root("no other user can reach a private home"));
        }
        command.env("PGDATA", data);
        Ok(command)
    }

    /// Runs one statement a line, with no server listening and no secret on a command line.
    fn run_sql(&self, data: &Path, statements: &str, log: &Log) -> Result<(), StackError> {
        let mut postgres = self.program("postgres", data)?;
        postgres.args(["--single", "-c", "exit_on_error=on"]);
        postgres.args(["-c", "log_min_error_statement=panic", "postgres"]);
        run(postgres, statements, log)
    }
}

fn password_sql(password: &str) -> String {
    format!("SET password_encryption = 'scram-sha-256'\nALTER ROLE {ROLE} PASSWORD '{password}'\n")
}

fn run(mut command: Command, input: &str, log: &Log) -> Result<(), StackError> {
    let log_start = log.size();
    command.stdin(Stdio::piped());
    let mut process = Process::spawn(command, log)?;
    process.feed(input);
    process::wait_until(SETUP_LIMIT, || process.exit_status().is_some());
    match process.exit_status() {
        Some(status) if status.success() => Ok(()),
        Some(_) => Err(log.failure("setting up the database failed", log_start)),
        None => Err(log.failure("setting up the database never ended", log_start)),
    }
}

/// Keeps a file open in this one child, under the same number.
#[expect(unsafe_code, reason = "std has no safe way to pass a descriptor on")]
fn inherit(command: &mut Command, file: File) {
    let keep_open = move || {
        fcntl(&file, FcntlArg::F_SETFD(FdFlag::empty()))?;
        Ok(())
    };
    // SAFETY: between `fork` and `exec` the closure makes one async-signal-safe call, on a
    // descriptor that it owns, and allocates nothing.
    unsafe { command.pre_exec(keep_open) };
}
