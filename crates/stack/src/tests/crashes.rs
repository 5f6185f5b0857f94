//! An owner in another process, killed.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::unistd::getpgid;

use super::*;
use crate::lease::is_running;
use crate::{Nats, Need, Postgres};

const HOME_VARIABLE: &str = "INKLOOP_STACK_TEST_HOME";

/// Not a test: the owner's process, which runs until its standard input closes.
#[tokio::test]
#[ignore = "run by the other tests"]
async fn owner() {
    let Some(path) = std::env::var_os(HOME_VARIABLE) else {
        return;
    };
    let home = Home::open(Path::new(&path)).unwrap();
    let _lease = home.lease(Need::Work).await.unwrap();
    let ownership = home.try_own().unwrap().unwrap();
    let (nats, postgres) = tokio::try_join!(Nats::start(&home), Postgres::start(&home)).unwrap();
    query(&postgres.url(), "SELECT 'up'").await.unwrap();
    let record = Record {
        server: format!("{} {}", nats.pid().unwrap(), postgres.pid().unwrap()),
        nats_url: nats.url(),
        database_url: postgres.url(),
        ..record(false)
    };
    ownership.publish(&record).unwrap();
    std::io::read_to_string(std::io::stdin()).unwrap();
}

struct Owner {
    process: Child,
    record: Record,
    servers: Vec<u32>,
}

impl Owner {
    async fn start(folder: &Path, relative: &Path) -> Self {
        let unhelpful = [
            ("LC_ALL", "xx_XX.GBK"),
            ("PGDATA", "/nowhere"),
            ("PGHOST", "/nowhere"),
            ("PGUSER", "stranger"),
            ("PGDATABASE", "other"),
            ("PGSSLMODE", "require"),
        ];
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--exact", "tests::crashes::owner", "--nocapture"]);
        command.current_dir(folder).env(HOME_VARIABLE, relative);
        // Servers that are found only through PATH must stay findable.
        let home = Home::open(&folder.join(relative)).unwrap();
        let programs = [crate::find_nats(), crate::find_postgres(&home)];
        let folders = programs.map(|program| program.unwrap().with_file_name(""));
        command.envs(unhelpful).env("PATH", std::env::join_paths(folders).unwrap());
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        let mut process = command.process_group(0).spawn().unwrap();

        let record = eventually("a record", async || {
            assert_eq!(process.try_wait().unwrap(), None);
            home.running()
        })
        .await;
        let servers = record.server.split(' ').map(|pid| pid.parse().unwrap());
        Self { process, servers: servers.collect(), record }
    }

    /// Each leads the process group of its server.
    fn guards(&self) -> Vec<u32> {
        let group = |pid: &u32| getpgid(Some(Pid::from_raw(pid.cast_signed()))).unwrap();
        let leaders = self.servers.iter().map(group);
        leaders.map(|pid| pid.as_raw().cast_unsigned()).collect()
    }

    fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

async fn all_end(pids: &[u32]) {
    let ended = async || (!pids.iter().copied().any(is_running)).then_some(());
    eventually("the end of every process", ended).await;
}

#[tokio::test]
async fn a_killed_owner_leaves_nothing_and_the_next_one_finds_its_data() {
    let folder = tempfile::tempdir().unwrap();
    let relative = PathBuf::from("it's a \"home\" $x 墨水").join("long".repeat(50));
    let home = Home::open(&folder.path().join(&relative)).unwrap();

    let mut first = Owner::start(folder.path(), &relative).await;
    let url = first.record.database_url.clone();
    let create = "CREATE TABLE kept AS SELECT 'yes'::text AS word";
    query(&url, create).await.unwrap();
    let guards = first.guards();
    assert!(!guards.contains(&first.process.id()), "Ctrl-C would reach it");
    first.kill();
    assert_eq!(home.running(), None);
    let mut ownership = home.try_own().unwrap().unwrap();
    assert_eq!(home.running(), None);
    assert!(!ownership.work_wanted() && ownership.try_close());
    drop(ownership);
    all_end(&[guards, first.servers].concat()).await;

    // With the guards killed too, the servers run on until the next owner ends them.
    let mut second = Owner::start(folder.path(), &relative).await;
    for guard in second.guards() {
        signal(guard, Signal::SIGKILL);
    }
    second.kill();
    let mut third = Owner::start(folder.path(), &relative).await;
    all_end(&second.servers).await;
    let word = query(&third.record.database_url, "SELECT word FROM kept").await;
    assert_eq!(word.unwrap().unwrap(), "yes");
    assert!(jetstream(&third.record.nats_url).await.is_some());

    let everything = [third.guards(), third.servers.clone()].concat();
    assert!(third.process.wait().unwrap().success());
    assert!(!everything.into_iter().any(is_running));
}
