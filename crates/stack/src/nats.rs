use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::account::Account;
use crate::address::Address;
use crate::error::StackError;
use crate::home::Home;
use crate::log::Log;
use crate::programs::find_nats;
use crate::supervisor::{Server, Supervisor, ended};
use crate::{files, process};

const NAME: &str = "nats";
const USER: &str = "inkloop";
// Relative to the server's working folder, so the home's path needs no quoting.
const SETTINGS: &str = "nats.conf";
const STORE: &str = "store";
const PORTS_FOLDER: &str = "ports";

/// A `nats-server` with JetStream, on loopback. It is restarted if it dies, and ends on drop.
pub struct Nats {
    supervisor: Supervisor,
    store: PathBuf,
}

impl Nats {
    /// Returns once the server accepts clients.
    pub async fn start(home: &Home) -> Result<Self, StackError> {
        let home = home.clone();
        let starting = tokio::task::spawn_blocking(move || {
            let folder = home.file(NAME);
            let store = folder.join(STORE);
            let program = find_nats()?;
            let supervisor = Supervisor::start(&home, Box::new(NatsServer { program, folder }))?;
            Ok(Self { supervisor, store })
        });
        starting.await.map_err(ended)?
    }

    /// Holds the password. async-nats does not read it from a URL: pass it as an option.
    pub fn url(&self) -> String {
        let Address { port, password } = self.supervisor.address();
        format!("nats://{USER}:{password}@127.0.0.1:{port}")
    }

    /// `None` between a death and the restart.
    pub fn pid(&self) -> Option<u32> {
        self.supervisor.pid()
    }

    pub fn store_dir(&self) -> PathBuf {
        self.store.clone()
    }

    /// Loses all JetStream data, for fault tests: kills the server, deletes its store, and
    /// returns once it is back on the same address.
    pub async fn restart_empty(&self) -> Result<(), StackError> {
        self.supervisor.restart_without(self.store_dir()).await
    }

    pub async fn stop(self) {
        self.supervisor.stop().await;
    }
}

struct NatsServer {
    program: PathBuf,
    folder: PathBuf,
}

impl Server for NatsServer {
    fn name(&self) -> &'static str {
        NAME
    }

    fn account(&self) -> Account {
        Account::Ours
    }

    fn prepare(&self, _: &Address, _: bool, _: &Log) -> Result<(), StackError> {
        files::create_folder(&self.folder)
    }

    fn command(&self, address: &Address) -> Result<Command, StackError> {
        let ports = self.folder.join(PORTS_FOLDER);
        files::remove(&ports)?;
        files::create_folder(&ports)?;

        let Address { port, password } = address;
        let settings = format!(
            "# Written anew at every start.\n\
             listen: \"127.0.0.1:{port}\"\n\
             ports_file_dir: \"{PORTS_FOLDER}\"\n\
             authorization {{ user: \"{USER}\", password: \"{password}\", timeout: 10 }}\n\
             jetstream {{ store_dir: \"{STORE}\" }}\n"
        );
        files::replace(&self.folder.join(SETTINGS), settings.as_bytes())?;

        let mut command = process::command(&self.program);
        command.current_dir(&self.folder).args(["-c", SETTINGS]);
        Ok(command)
    }

    /// The server writes its ports file once JetStream has recovered and it is listening.
    fn is_ready(&self, _pid: u32) -> bool {
        fs::read_dir(self.folder.join(PORTS_FOLDER)).is_ok_and(|mut files| files.next().is_some())
    }
}
