use std::os::unix::fs::PermissionsExt;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Waker};

use super::*;
use crate::Need;

fn is_waiting(future: Pin<&mut (impl Future + Send)>) -> bool {
    future.poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

#[test]
fn a_record_is_seen_only_between_publishing_and_the_owners_end() {
    let (_folder, home) = new_home();
    let ownership = home.try_own().unwrap().unwrap();
    assert!(home.is_owned() && home.try_own().unwrap().is_none());
    assert_eq!(home.running(), None);

    ownership.publish(&record(true)).unwrap();
    assert_eq!(home.running(), Some(record(true)));
    assert!(!format!("{:?}", home.running()).contains("secret"));
    let file = home.file("running.json").metadata().unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);

    drop(ownership);
    assert!(!home.is_owned());
    assert_eq!(home.running(), None);
}

#[test]
fn probing_never_makes_a_claim_fail() {
    let (_folder, home) = new_home();
    let done = AtomicBool::new(false);
    let failures = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                home.running();
            }
        });
        let lost = |_: &u32| !matches!(home.try_own(), Ok(Some(_)));
        let failures = (0..2000).filter(lost).count();
        done.store(true, Ordering::Relaxed);
        failures
    });
    assert_eq!(failures, 0);
}

#[tokio::test]
async fn leases_keep_the_stack_and_wait_while_it_closes() {
    let (_folder, home) = new_home();
    let mut ownership = home.try_own().unwrap().unwrap();
    ownership.publish(&record(true)).unwrap();
    let answers = home.lease(Need::Answers).await.unwrap();
    assert!(!ownership.work_wanted() && !ownership.try_close());
    let work = home.lease(Need::Work).await.unwrap();
    assert!(ownership.work_wanted());
    assert!(!is_waiting(pin!(work.release())), "it was not the last");
    assert!(!ownership.work_wanted());

    let mut last = pin!(answers.release());
    assert!(is_waiting(last.as_mut()));
    assert!(ownership.try_close());
    let mut late = pin!(home.lease(Need::Work));
    assert!(is_waiting(late.as_mut()));
    drop(ownership);
    last.await;
    let _late = late.await.unwrap();
    assert!(!home.is_owned());
}

#[tokio::test]
async fn nobody_waits_for_a_stack_that_stays() {
    let (_folder, home) = new_home();
    let ownership = home.try_own().unwrap().unwrap();
    ownership.publish(&record(false)).unwrap();
    let lease = home.lease(Need::Work).await.unwrap();
    assert!(!is_waiting(pin!(lease.release())));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn of_commands_that_end_together_one_outlasts_the_stack() {
    let (_folder, home) = new_home();
    for _ in 0..50 {
        let mut ownership = home.try_own().unwrap().unwrap();
        ownership.publish(&record(true)).unwrap();
        let mut leases = Vec::new();
        for _ in 0..3 {
            leases.push(home.lease(Need::Work).await.unwrap());
        }
        let mut commands = tokio::task::JoinSet::new();
        for lease in leases {
            let home = home.clone();
            commands.spawn(async move {
                lease.release().await;
                home.is_owned()
            });
        }
        eventually("closing", async || ownership.try_close().then_some(())).await;
        drop(ownership);
        assert!(commands.join_all().await.contains(&false));
    }
}
