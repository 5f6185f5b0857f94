//! The standard cache layout: `refs/main` names a snapshot, whose files link to blobs.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Hub, download::download, is_plain_name, remote::Remote};
use crate::failure::{Result, unwritable};

const LOCK_POLL: Duration = Duration::from_millis(50);

/// One model on the hub and in the cache.
#[derive(Clone)]
pub struct Repository {
    hub: Hub,
    name: String,
}

impl Repository {
    /// `None` unless `name` has the form `owner/model`.
    pub fn new(hub: &Hub, name: &str) -> Option<Self> {
        let (owner, model) = name.split_once('/')?;
        let well_formed = is_plain_name(owner) && is_plain_name(model) && !name.contains("--");
        well_formed.then(|| Self { hub: hub.clone(), name: name.to_owned() })
    }

    pub fn cached_snapshot(&self) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.root().join("refs/main")).ok()?;
        is_plain_name(commit.trim()).then(|| self.root().join("snapshots").join(commit.trim()))
    }

    /// Whether the file is in the snapshot or known not to exist.
    pub fn is_settled(&self, snapshot: &Path, file: &str) -> bool {
        snapshot.join(file).is_file() || self.absence_marker(snapshot, file).is_file()
    }

    /// Asks the hub for the newest revision, by way of a file that every revision has.
    pub async fn latest(&self, file: &str) -> Result<Revision<'_>> {
        let remote = Remote::new(&self.hub, &self.name)?;
        let commit = remote.describe("main", file).await?.ok_or_else(|| remote.unknown())?.commit;
        Ok(Revision { repository: self, remote, commit })
    }

    fn folder_name(&self) -> String {
        format!("models--{}", self.name.replace('/', "--"))
    }

    fn root(&self) -> PathBuf {
        self.hub.cache.join(self.folder_name())
    }

    fn absence_marker(&self, snapshot: &Path, file: &str) -> PathBuf {
        self.root().join(".no_exist").join(snapshot.file_name().unwrap_or_default()).join(file)
    }
}

/// Every file comes from one commit, even if the model changes meanwhile.
pub struct Revision<'a> {
    repository: &'a Repository,
    remote: Remote<'a>,
    commit: String,
}

impl Revision<'_> {
    pub fn folder(&self) -> PathBuf {
        self.repository.root().join("snapshots").join(&self.commit)
    }

    /// Puts the file in the snapshot. False if the model has no such file.
    pub async fn fetch(&self, file: &str) -> Result<bool> {
        let repository = self.repository;
        let pointer = self.folder().join(file);
        if pointer.is_file() {
            return Ok(true);
        }
        let Some(described) = self.remote.describe(&self.commit, file).await? else {
            write_atomically(&repository.absence_marker(&self.folder(), file), "")?;
            return Ok(false);
        };
        let locks = repository.hub.cache.join(".locks").join(repository.folder_name());
        let _lock = lock(&locks.join(format!("{}.lock", described.etag))).await?;
        if pointer.is_file() {
            return Ok(true);
        }
        let blob = repository.root().join("blobs").join(&described.etag);
        if !blob.metadata().is_ok_and(|blob| described.size.is_none_or(|size| size == blob.len())) {
            create_parent(&blob)?;
            download(&self.remote, &described, &blob).await?;
        }
        create_parent(&pointer)?;
        let up = "../".repeat(file.split('/').count() + 1);
        // A link may be left whose blob was deleted.
        let _ = fs::remove_file(&pointer);
        symlink(&format!("{up}blobs/{}", described.etag), &pointer)
            .or_else(|_| fs::rename(&blob, &pointer))
            .map_err(|cause| unwritable(&pointer, cause))?;
        Ok(true)
    }

    pub fn make_current(&self) -> Result<()> {
        write_atomically(&self.repository.root().join("refs/main"), &self.commit)
    }
}

/// Waits for an exclusive lock, which ends with the file or the process.
pub async fn lock(path: &Path) -> Result<File> {
    create_parent(path)?;
    let file = File::options().create(true).append(true).open(path);
    let file = file.map_err(|cause| unwritable(path, cause))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            // Polling lets a dropped future stop waiting, which a blocked thread could not.
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
            Err(TryLockError::Error(cause)) => return Err(unwritable(path, cause)),
        }
    }
}

fn create_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map_err(|cause| unwritable(parent, cause))
}

fn write_atomically(path: &Path, text: &str) -> Result<()> {
    create_parent(path)?;
    let draft = path.with_extension(format!("{:x}.tmp", fastrand::u64(..)));
    File::create_new(&draft)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|cause| unwritable(path, cause))
}

#[cfg(unix)]
fn symlink(target: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
fn symlink(_: &str, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
