use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use crate::error::{At, StackError};
use crate::files;

pub(crate) const STACK_FOLDER: &str = "stack";
const STICKY: u32 = 0o1000;

/// The folder that holds one user's local data.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
}

impl Home {
    /// Creates the folder, private to this user, and makes its path absolute.
    ///
    /// A folder that already holds other files keeps its permissions, since it may be shared on
    /// purpose. The servers' data and secrets are in a private folder inside it either way.
    pub fn open(path: &Path) -> Result<Self, StackError> {
        files::create_folder(path)?;
        let path = path.canonicalize().at(path)?;
        if is_ours_and_unused(&path) {
            make_private(&path)?;
        }
        let stack = path.join(STACK_FOLDER);
        files::create_folder(&stack)?;
        make_private(&stack)?;
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.path.join(STACK_FOLDER).join(name)
    }
}

fn is_ours_and_unused(path: &Path) -> bool {
    let ours = fs::metadata(path)
        .is_ok_and(|folder| folder.uid() == geteuid().as_raw() && folder.mode() & STICKY == 0);
    ours && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

fn make_private(path: &Path) -> Result<(), StackError> {
    if fs::metadata(path).at(path)?.mode() & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(0o700)).at(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().mode() & 0o7777
    }

    #[test]
    fn only_a_new_or_unused_folder_is_made_private() {
        let cases = [
            (None, false, 0o700),
            (Some(0o755), false, 0o700),
            (Some(0o755), true, 0o755),
            (Some(0o1777), false, 0o1777),
        ];
        for (before, has_files, after) in cases {
            let parent = tempfile::tempdir().unwrap();
            let path = parent.path().join("home");
            if let Some(before) = before {
                fs::create_dir(&path).unwrap();
                fs::set_permissions(&path, Permissions::from_mode(before)).unwrap();
            }
            if has_files {
                fs::write(path.join("notes.md"), "mine").unwrap();
            }
            Home::open(&path).unwrap();
            assert_eq!(mode(&path), after);
            assert_eq!(mode(&path.join(STACK_FOLDER)), 0o700);
        }
    }

    #[test]
    fn a_file_is_refused_with_the_remedy() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = Home::open(file.path()).unwrap_err();
        assert!(error.to_string().contains("INKLOOP_HOME"), "{error}");
    }
}
