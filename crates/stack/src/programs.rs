//! Finds the servers' programs, which packages often keep off `PATH`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::cluster::VERSION_FILE;
use crate::error::{At, StackError};
use crate::home::Home;
use crate::{postgres, process};

const USUAL_FOLDERS: [&str; 7] = [
    "/usr/local/bin",
    "/usr/local/sbin",
    "/usr/bin",
    "/usr/sbin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/pgsql/bin",
];

/// A parent folder, and how its entries start that hold one version of Postgres in `bin`.
const VERSIONED_FOLDERS: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// The path of `nats-server`.
pub fn find_nats() -> Result<PathBuf, StackError> {
    let program = "nats-server";
    let found = plain_folders().map(|folder| folder.join(program)).find(|path| is_program(path));
    found.ok_or_else(|| StackError::Missing { program, remedy: Platform::current().nats_remedy() })
}

/// The path of `postgres`, in the version that made the home's data, else the newest.
/// `initdb` is beside it.
pub fn find_postgres(home: &Home) -> Result<PathBuf, StackError> {
    let folders = plain_folders().chain(versioned_folders());
    choose_postgres(folders, &home.file(postgres::NAME))
}

fn choose_postgres(
    folders: impl Iterator<Item = PathBuf>,
    data: &Path,
) -> Result<PathBuf, StackError> {
    let mut installed = folders
        .filter_map(|folder| folder.join("postgres").canonicalize().ok())
        .filter(|server| is_program(&server.with_file_name("initdb")))
        .filter_map(|server| Some((program_major(&server)?, server)));
    let chosen = match data_major(data)? {
        Some(major) => installed.find(|(found, _)| *found == major).ok_or_else(|| {
            StackError::PostgresVersion {
                data: data.to_owned(),
                major,
                remedy: Platform::current().postgres_version_remedy(major),
            }
        }),
        None => installed.min_by_key(|(major, _)| std::cmp::Reverse(*major)).ok_or_else(|| {
            StackError::Missing {
                program: "Postgres",
                remedy: Platform::current().postgres_remedy(),
            }
        }),
    };
    chosen.map(|(_, server)| server)
}

fn plain_folders() -> impl Iterator<Item = PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path: Vec<_> = std::env::split_paths(&path).collect();
    let absolute = on_path.into_iter().filter(|folder| folder.is_absolute());
    absolute.chain(USUAL_FOLDERS.map(PathBuf::from))
}

fn versioned_folders() -> impl Iterator<Item = PathBuf> {
    VERSIONED_FOLDERS.into_iter().flat_map(|(parent, prefix)| {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path().join("bin"))
    })
}

fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn program_major(server: &Path) -> Option<u32> {
    let output = process::command(server).arg("--version").output().ok()?;
    first_number(&output.stdout)
}

fn data_major(data: &Path) -> Result<Option<u32>, StackError> {
    let path = data.join(VERSION_FILE);
    if !path.try_exists().at(&path)? {
        return Ok(None);
    }
    let major = first_number(&fs::read(&path).at(&path)?);
    let damaged = || StackError::DamagedData(data.to_owned());
    major.map(Some).ok_or_else(damaged)
}

fn first_number(text: &[u8]) -> Option<u32> {
    String::from_utf8_lossy(text)
        .split(|letter: char| !letter.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}

enum Platform {
    Mac,
    Debian,
    Fedora,
    Other,
}

impl Platform {
    fn current() -> Self {
        if cfg!(target_os = "macos") {
            Self::Mac
        } else if Path::new("/etc/debian_version").exists() {
            Self::Debian
        } else if Path::new("/etc/redhat-release").exists() {
            Self::Fedora
        } else {
            Self::Other
        }
    }

    fn nats_remedy(&self) -> String {
        let install = match self {
            Self::Mac => "run `brew install nats-server`",
            Self::Debian => "run `sudo apt-get install nats-server`",
            Self::Fedora | Self::Other => "put it on PATH (https://nats.io/download)",
        };
        format!("{install}, or set INKLOOP_NATS_URL")
    }

    fn postgres_remedy(&self) -> String {
        let install = match self {
            Self::Mac => "run `brew install postgresql@17`",
            Self::Debian => "run `sudo apt-get install postgresql`",
            Self::Fedora => "run `sudo dnf install postgresql-server`",
            Self::Other => "put it on PATH (https://www.postgresql.org/download)",
        };
        format!("{install}, or set INKLOOP_DATABASE_URL")
    }

    fn postgres_version_remedy(&self, major: u32) -> String {
        match self {
            Self::Mac => format!("run `brew install postgresql@{major}`"),
            Self::Debian => format!(
                "run `sudo apt-get install postgresql-{major}` (apt.postgresql.org has each version)"
            ),
            Self::Fedora | Self::Other => {
                format!("put version {major} on PATH (https://www.postgresql.org/download)")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_major_version_is_the_first_number() {
        let cases = [
            ("postgres (PostgreSQL) 15.8 (Debian 15.8-0+deb12u1)", Some(15)),
            ("postgres (PostgreSQL) 18beta1", Some(18)),
            ("16\n", Some(16)),
            ("", None),
        ];
        for (text, major) in cases {
            assert_eq!(first_number(text.as_bytes()), major, "{text}");
        }
    }

    #[test]
    fn the_data_decides_the_version_else_the_newest_wins() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        let folders = ["14", "17", "16"].map(|major| root.join(major));
        // Written by a shell: a file that this process has open for writing cannot be run.
        let install = r#"for v in 14 17 16; do mkdir $v
            printf '#!/bin/sh\necho "postgres (PostgreSQL) %s.1"\n' $v > $v/postgres
            chmod +x $v/postgres; cp $v/postgres $v/initdb; done"#;
        let mut shell = process::command(Path::new(process::SHELL));
        shell.current_dir(&root).args(["-c", install]);
        assert!(shell.status().unwrap().success());
        let choose = || choose_postgres(folders.iter().cloned(), &root);

        assert_eq!(choose().unwrap(), root.join("17/postgres"));
        fs::write(root.join(VERSION_FILE), "16\n").unwrap();
        assert_eq!(choose().unwrap(), root.join("16/postgres"));
        fs::write(root.join(VERSION_FILE), "13\n").unwrap();
        let error = choose().unwrap_err().to_string();
        assert!(error.contains("made by Postgres 13"), "{error}");
    }

    #[test]
    fn a_missing_postgres_comes_with_a_remedy() {
        let data = tempfile::tempdir().unwrap();
        let error = choose_postgres(std::iter::empty(), data.path()).unwrap_err();
        assert!(error.to_string().contains("INKLOOP_DATABASE_URL"));
    }
}
