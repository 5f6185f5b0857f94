//! Finds and ends what remains of an earlier server.
//!
//! A server's standard input is a locked file, its mark, which every process that it forks
//! inherits. So the lock is free exactly when all of them have ended, whatever pid files say.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::account::Account;
use crate::error::StackError;
use crate::{files, process};

/// Time for a server that lost its owner to finish a clean shutdown.
const GRACE: Duration = Duration::from_millis(250);
const ROUNDS: usize = 40;

/// Kills the other processes whose standard input is this shell's. It runs as the server's user
/// because root in a container may not look at other users' open files.
#[cfg(target_os = "linux")]
const KILL_MARKED: &str = r#"for p in /proc/[0-9]*; do
  [ "$p" != /proc/$$ ] && [ "$p/fd/0" -ef /proc/$$/fd/0 ] && kill -s KILL "${p#/proc/}"
done"#;
#[cfg(not(target_os = "linux"))]
const KILL_MARKED: &str = r#"exec </dev/null; PATH=/usr/sbin:$PATH
kill -s KILL $(lsof -t -a -d 0 -- "$1")"#;

/// The mark for a new server, once no process of an earlier one remains.
pub(crate) fn clear(
    server: &'static str,
    path: &Path,
    account: Account,
) -> Result<File, StackError> {
    let mark = files::open(path)?;
    for _ in 0..ROUNDS {
        process::wait_until(GRACE, || mark.try_lock().is_ok());
        if files::taken(mark.try_lock(), path)? {
            return Ok(mark);
        }
        tracing::info!(server, "ending what remains of an earlier server");
        kill_marked(path, account)?;
    }
    Err(StackError::InUse { server })
}

fn kill_marked(path: &Path, account: Account) -> Result<(), StackError> {
    let mut shell = process::command(Path::new(process::SHELL));
    shell.args(["-c", KILL_MARKED, "inkloop-sweep"]).arg(path);
    shell.stdin(files::open(path)?).stderr(Stdio::null());
    account.apply(&mut shell);
    // Its status says nothing: the lock tells whether any process remains.
    let _ = process::spawn(&mut shell)?.wait();
    Ok(())
}
