//! A child process that cannot outlive this one.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::error::StackError;
use crate::log::Log;

pub(crate) const SHELL: &str = "/bin/sh";

/// Leads the child's process group and reads a pipe that only this process can write to. The
/// kernel closes that pipe however this process ends, and the guard then ends the group. Unlike
/// `PR_SET_PDEATHSIG`, this works on macOS and does not depend on which thread spawned the child.
const GUARD: &str = r#"trap '' HUP INT QUIT TERM; PATH=/bin:/usr/bin:$PATH; read child; read _
running() { read _ _ state _ < "/proc/$child/stat"; [ "$state" != Z ] && kill -0 "$child"; }
for signal in INT QUIT; do
  kill -s $signal 0; kill -s CONT 0; n=0
  while [ $n -lt 40 ] && running; do sleep 0.05; n=$((n + 1)); done
done
kill -s KILL 0"#;

/// Both servers shut down cleanly on SIGINT. On SIGQUIT Postgres skips its last checkpoint.
const STOP_SIGNALS: [(Signal, Duration); 2] =
    [(Signal::SIGINT, Duration::from_secs(10)), (Signal::SIGQUIT, Duration::from_secs(2))];

/// A command that sees none of the user's locale, `PG*` variables or keys.
pub(crate) fn command(program: &Path) -> Command {
    let kept = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command.env_clear().envs(kept).env("LC_ALL", "C");
    command.current_dir("/").stdin(Stdio::null());
    command
}

pub(crate) fn spawn(command: &mut Command) -> Result<Child, StackError> {
    command
        .spawn()
        .map_err(|cause| StackError::Spawn { program: command.get_program().into(), cause })
}

/// Polls until the condition holds; false if the limit came first.
pub(crate) fn wait_until(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        sleep(Duration::from_millis(2));
    }
    true
}

/// A child in a process group of its own, out of reach of Ctrl-C. Dropping it kills the group.
pub(crate) struct Process {
    child: Child,
    guard: Guard,
}

struct Guard(Child);

impl Process {
    pub(crate) fn spawn(mut command: Command, log: &Log) -> Result<Self, StackError> {
        // The guard comes first, so the child is never without one.
        let mut guard = Guard::spawn()?;
        command.stdout(log.writer()?).stderr(log.writer()?);
        let child = spawn(command.process_group(guard.group().as_raw()))?;
        tell(&mut guard.0, &format!("{}\n", child.id()));
        Ok(Self { child, guard })
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Writes the child's whole standard input.
    pub(crate) fn feed(&mut self, input: &str) {
        tell(&mut self.child, input);
        self.child.stdin = None;
    }

    /// Asks the child to end, more firmly each time that it does not.
    pub(crate) fn stop(mut self) {
        for (signal, patience) in STOP_SIGNALS {
            self.guard.signal(signal);
            self.guard.signal(Signal::SIGCONT);
            if wait_until(patience, || self.exit_status().is_some()) {
                return;
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Guard {
    fn spawn() -> Result<Self, StackError> {
        let mut shell = command(Path::new(SHELL));
        shell.args(["-c", GUARD, "inkloop-guard"]).process_group(0);
        shell.stdin(Stdio::piped());
        spawn(shell.stdout(Stdio::null()).stderr(Stdio::null())).map(Self)
    }

    /// The guard is not reaped before it is dropped, so no other group can have this id.
    fn group(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }

    fn signal(&self, signal: Signal) {
        let _ = killpg(self.group(), signal);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

/// A child that has stopped reading has ended, which its exit status reports better.
fn tell(child: &mut Child, text: &str) {
    if let Some(stdin) = &mut child.stdin {
        let _ = stdin.write_all(text.as_bytes());
    }
}
