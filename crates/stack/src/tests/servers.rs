use std::fs;
use std::net::TcpListener;

use super::*;
use crate::lease::is_running;
use crate::{Nats, Postgres, StackError};

#[tokio::test]
async fn nats_needs_its_password_and_keeps_its_data_unless_emptied() {
    let (_folder, home) = new_home();
    let nats = Nats::start(&home).await.unwrap();
    let url = nats.url();
    let (_, host) = url.split_once('@').unwrap();
    assert!(async_nats::connect(host).await.is_err());
    let context = jetstream(&url).await.unwrap();
    context.create_stream("JOBS").await.unwrap();
    drop(context);
    assert!(nats.store_dir().join("jetstream").is_dir());

    let first = nats.pid().unwrap();
    signal(first, Signal::SIGKILL);
    eventually("a new pid", async || nats.pid().filter(|pid| *pid != first)).await;
    let context = eventually("a restart", async || jetstream(&url).await).await;
    context.get_stream("JOBS").await.unwrap();

    nats.restart_empty().await.unwrap();
    let context = jetstream(&url).await.unwrap();
    let lost = context.get_stream("JOBS").await.unwrap_err().to_string();
    assert!(lost.contains("stream not found"), "{lost}");

    let last = nats.pid().unwrap();
    drop(nats);
    assert!(!is_running(last));
}

#[tokio::test]
async fn a_second_server_in_one_home_is_refused_and_harms_nothing() {
    let (_folder, home) = new_home();
    let nats = Nats::start(&home).await.unwrap();
    let pid = nats.pid();
    let second = Nats::start(&home).await;
    assert!(matches!(second, Err(StackError::InUse { .. })));
    assert_eq!(nats.pid(), pid);
}

#[tokio::test]
async fn the_address_is_kept_between_runs_unless_its_port_is_taken() {
    let (_folder, home) = new_home();
    let first = Nats::start(&home).await.unwrap().url();
    assert_eq!(Nats::start(&home).await.unwrap().url(), first);

    let (_, host) = first.split_once('@').unwrap();
    let _taken = eventually("a free port", async || TcpListener::bind(host).ok()).await;
    let moved = Nats::start(&home).await.unwrap();
    assert_ne!(moved.url(), first);
    assert!(jetstream(&moved.url()).await.is_some());
}

#[tokio::test]
async fn postgres_is_private_durable_and_outlasts_its_faults() {
    let (_folder, home) = new_home();
    let interrupted = home.file("postgres-drafts/earlier");
    fs::create_dir_all(&interrupted).unwrap();
    fs::write(interrupted.join("PG_VERSION"), "15\n").unwrap();
    let postgres = Postgres::start(&home).await.unwrap();
    let url = postgres.url();
    assert!(!interrupted.exists());

    let settings = [
        ("SHOW fsync", "on"),
        ("SHOW max_connections", "200"),
        ("SHOW server_encoding", "UTF8"),
        ("SHOW listen_addresses", "127.0.0.1"),
    ];
    for (sql, value) in settings {
        assert_eq!(query(&url, sql).await.unwrap().unwrap(), value);
    }
    query(&url, "CREATE DATABASE another").await.unwrap();
    let create = "CREATE TABLE kept AS SELECT '墨'::text AS word";
    query(&url, create).await.unwrap();
    let wrong = url.replacen("inkloop:", "inkloop:0", 1);
    let refusal = query(&wrong, "SELECT 'in'").await.unwrap_err().to_string();
    assert!(refusal.contains("password authentication"), "{refusal}");

    // A frozen backend cannot notice that its postmaster has died, and blocks the next one.
    let mut connection = PgConnection::connect(&url).await.unwrap();
    let backend = sqlx::query_scalar::<_, i32>("SELECT pg_backend_pid()");
    let backend = backend.fetch_one(&mut connection).await.unwrap();
    signal(backend.cast_unsigned(), Signal::SIGSTOP);
    let first = postgres.pid().unwrap();
    signal(first, Signal::SIGKILL);
    eventually("a new pid", async || postgres.pid().filter(|pid| *pid != first)).await;
    let read = async || query(&url, "SELECT word FROM kept").await.ok()?;
    assert_eq!(eventually("a restart", read).await, "墨");
    assert!(!is_running(backend.cast_unsigned()));

    let last = postgres.pid().unwrap();
    postgres.stop().await;
    assert!(!is_running(last));

    // A lost password, and a pid file that names a live process.
    fs::remove_file(home.file("postgres.json")).unwrap();
    fs::write(home.file("postgres/postmaster.pid"), "1\n").unwrap();
    let postgres = Postgres::start(&home).await.unwrap();
    let word = query(&postgres.url(), "SELECT word FROM kept").await;
    assert_eq!(word.unwrap().unwrap(), "墨");
    postgres.stop().await;

    fs::write(home.file("postgres/postgresql.conf"), "no_such_setting = 1").unwrap();
    let error = Postgres::start(&home).await.err().unwrap().to_string();
    assert!(error.contains("no_such_setting"), "{error}");
    assert_eq!(error.lines().count(), 1);
}

#[tokio::test]
async fn damaged_data_is_never_replaced() {
    let (_folder, home) = new_home();
    fs::create_dir_all(home.file("postgres/base")).unwrap();
    let outcome = Postgres::start(&home).await;
    assert!(matches!(outcome, Err(StackError::DamagedData(_))));
    assert!(home.file("postgres/base").exists());
}
