//! The user that Postgres runs as when inkloop runs as root.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::unistd::{User, geteuid};
use walkdir::WalkDir;

use crate::error::{At, StackError};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Account {
    Ours,
    Other { uid: u32, gid: u32 },
}

impl Account {
    /// Root hands over to whoever owns the data already, else to `postgres` or `nobody`.
    pub(crate) fn for_postgres(data: &Path) -> Result<Self, StackError> {
        if !geteuid().is_root() {
            return Ok(Self::Ours);
        }
        if let Ok(folder) = fs::metadata(data)
            && folder.uid() != 0
        {
            let (uid, gid) = (folder.uid(), folder.gid());
            return Ok(Self::Other { uid, gid });
        }
        let user = ["postgres", "nobody"]
            .into_iter()
            .find_map(|name| User::from_name(name).ok().flatten())
            .ok_or(StackError::Root("there is no `postgres` or `nobody` user"))?;
        let (uid, gid) = (user.uid.as_raw(), user.gid.as_raw());
        Ok(Self::Other { uid, gid })
    }

    pub(crate) fn apply(self, command: &mut Command) {
        if let Self::Other { uid, gid } = self {
            command.uid(uid).gid(gid);
        }
    }

    /// Gives this account a file or folder that root made, or restored from a backup.
    pub(crate) fn adopt(self, path: &Path) -> Result<(), StackError> {
        let Self::Other { uid, gid } = self else {
            return Ok(());
        };
        if fs::metadata(path).at(path)?.uid() == uid {
            return Ok(());
        }
        // The top comes last, so that an interrupted run is done again.
        for entry in WalkDir::new(path).contents_first(true) {
            let entry = entry.map_err(std::io::Error::from).at(path)?;
            lchown(entry.path(), Some(uid), Some(gid)).at(entry.path())?;
        }
        Ok(())
    }
}
