//! Keeps one server running on one address.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use crate::account::Account;
use crate::address::Address;
use crate::error::StackError;
use crate::files::{self, Lock};
use crate::home::Home;
use crate::leftovers;
use crate::log::Log;
use crate::process::{Process, wait_until};

const WATCH_INTERVAL: Duration = Duration::from_millis(100);
/// Keeps a server that dies at once from spinning.
const MIN_TIME_BETWEEN_STARTS: Duration = Duration::from_millis(500);
/// Long enough to replay a large log after a crash.
const READY_LIMIT: Duration = Duration::from_secs(300);
const CLAIM_LIMIT: Duration = Duration::from_secs(1);
const PORT_TRIES: usize = 3;

/// What differs between NATS and Postgres.
pub(crate) trait Server: Send {
    fn name(&self) -> &'static str;
    fn account(&self) -> Account;
    /// Runs once, with no earlier server left. `is_new` if the server has not seen this password.
    fn prepare(&self, address: &Address, is_new: bool, log: &Log) -> Result<(), StackError>;
    fn command(&self, address: &Address) -> Result<Command, StackError>;
    fn is_ready(&self, pid: u32) -> bool;
}

enum Order {
    Stop,
    RestartWithout(PathBuf, oneshot::Sender<Result<(), StackError>>),
}

/// The handle to a watching thread. A thread, not a task, so that the server neither depends on
/// the runtime that started it nor survives the handle's drop.
pub(crate) struct Supervisor {
    address: Address,
    pid: Arc<AtomicU32>,
    orders: Sender<Order>,
    thread: Option<JoinHandle<()>>,
}

impl Supervisor {
    /// Blocks until the server accepts clients.
    pub(crate) fn start(home: &Home, server: Box<dyn Server>) -> Result<Self, StackError> {
        let name = server.name();
        let watcher = Watcher::start(home, server)?;
        let (address, pid) = (watcher.address.clone(), watcher.pid.clone());
        let (orders, inbox) = mpsc::channel();
        let thread = thread::Builder::new()
            .name(format!("watch-{name}"))
            .spawn(move || watcher.run(&inbox))
            .map_err(ended)?;
        Ok(Self { address, pid, orders, thread: Some(thread) })
    }

    pub(crate) fn address(&self) -> &Address {
        &self.address
    }

    pub(crate) fn pid(&self) -> Option<u32> {
        Some(self.pid.load(Ordering::Relaxed)).filter(|pid| *pid != 0)
    }

    /// Kills the server, deletes a folder, and waits until the server is back.
    pub(crate) async fn restart_without(&self, folder: PathBuf) -> Result<(), StackError> {
        let (reply, outcome) = oneshot::channel();
        let order = Order::RestartWithout(folder, reply);
        self.orders.send(order).map_err(ended)?;
        outcome.await.map_err(ended)?
    }

    pub(crate) async fn stop(self) {
        let _ = tokio::task::spawn_blocking(move || drop(self)).await;
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

pub(crate) fn ended(cause: impl ToString) -> StackError {
    StackError::Supervisor(cause.to_string())
}

struct Watcher {
    server: Box<dyn Server>,
    address: Address,
    mark: PathBuf,
    log: Log,
    process: Option<Process>,
    pid: Arc<AtomicU32>,
    last_start: Instant,
    /// Tells a server that has a live owner from the remains of one that has not.
    _claim: Lock,
}

impl Watcher {
    fn start(home: &Home, server: Box<dyn Server>) -> Result<Self, StackError> {
        let name = server.name();
        let file = |extension| home.file(name).with_extension(extension);
        let claim = Lock::open(file("lock"))?;
        wait_until(CLAIM_LIMIT, || !matches!(claim.try_exclusive(), Ok(false)));
        if !claim.try_exclusive()? {
            return Err(StackError::InUse { server: name });
        }
        drop(leftovers::clear(name, &file("mark"), server.account())?);

        let log = Log::new(home, name);
        log.rotate()?;
        let saved: Option<Address> = files::read_json(&file("json"));
        let is_new = saved.is_none();
        let address = saved.unwrap_or_else(Address::random);
        server.prepare(&address, is_new, &log)?;

        let mut watcher = Self {
            server,
            address,
            mark: file("mark"),
            log,
            process: None,
            pid: Arc::default(),
            last_start: Instant::now(),
            _claim: claim,
        };
        watcher.launch_on_free_port()?;
        files::write_json(&file("json"), &watcher.address)?;
        Ok(watcher)
    }

    /// Another program can take a port between the look and the server's `bind`.
    fn launch_on_free_port(&mut self) -> Result<(), StackError> {
        for _ in 1..PORT_TRIES {
            self.address.settle()?;
            match self.launch_until_ready() {
                Err(StackError::Start { reason, .. }) if is_port_clash(&reason) => {}
                outcome => return outcome,
            }
        }
        self.address.settle()?;
        self.launch_until_ready()
    }

    fn launch(&mut self) -> Result<Process, StackError> {
        self.last_start = Instant::now();
        let mark = self.clear_leftovers()?;
        let mut command = self.server.command(&self.address)?;
        command.stdin(mark);
        Process::spawn(command, &self.log)
    }

    fn launch_until_ready(&mut self) -> Result<(), StackError> {
        let log_start = self.log.size();
        let mut process = self.launch()?;
        let settled = wait_until(READY_LIMIT, || {
            process.exit_status().is_some() || self.server.is_ready(process.pid())
        });
        if let Some(status) = process.exit_status() {
            return Err(self.log.failure(&status.to_string(), log_start));
        }
        if !settled {
            return Err(self.log.failure("it never became ready", log_start));
        }
        self.hold(Some(process));
        Ok(())
    }

    fn clear_leftovers(&self) -> Result<std::fs::File, StackError> {
        leftovers::clear(self.server.name(), &self.mark, self.server.account())
    }

    /// Kills the process held so far.
    fn hold(&mut self, process: Option<Process>) {
        let pid = process.as_ref().map_or(0, Process::pid);
        self.pid.store(pid, Ordering::Relaxed);
        self.process = process;
    }

    fn run(mut self, inbox: &Receiver<Order>) {
        loop {
            match inbox.recv_timeout(WATCH_INTERVAL) {
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(Order::RestartWithout(folder, reply)) => {
                    self.hold(None);
                    let outcome = files::remove(&folder).and_then(|()| self.launch_until_ready());
                    let _ = reply.send(outcome);
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.warn_of(self.log.rotate());
                    let revived = self.revive();
                    self.warn_of(revived);
                }
            }
        }
        if let Some(process) = self.process.take() {
            process.stop();
        }
        self.warn_of(self.clear_leftovers().map(drop));
    }

    fn revive(&mut self) -> Result<(), StackError> {
        if let Some(status) = self.process.as_mut().and_then(Process::exit_status) {
            let server = self.server.name();
            tracing::warn!(server, %status, "the local server ended; starting it again");
            self.hold(None);
        }
        if self.process.is_none() && self.last_start.elapsed() >= MIN_TIME_BETWEEN_STARTS {
            let process = self.launch()?;
            self.hold(Some(process));
        }
        Ok(())
    }

    fn warn_of(&self, outcome: Result<(), StackError>) {
        if let Err(error) = outcome {
            tracing::warn!(server = self.server.name(), %error, "cannot tend the local server");
        }
    }
}

/// In the words of NATS and of Postgres.
fn is_port_clash(reason: &str) -> bool {
    reason.contains("address already in use") || reason.contains("could not create listen socket")
}
