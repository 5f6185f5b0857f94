use std::time::Duration;

use inkloop_testkit::{model::Reply, site::Site};

use crate::world;

pub async fn gather() {
    let site = Site::start().await;
    let page = |number| {
        site.page(&format!("/{number}"), move || {
            Reply::text(format!("Batch {number} was smooth.")).slow(Duration::from_secs(1))
        })
    };
    let urls: Vec<_> = (1..=6).map(page).collect();
    let args: Vec<_> = ["write", "Write a 120-word post about tea"]
        .into_iter()
        .chain(urls.iter().flat_map(|url| ["--source", url]))
        .collect();
    let mut times = Vec::new();
    for setting in ["", "parallel = 1"] {
        let world = world().await;
        world.settings(&format!("[fetch]\nallow_hosts = [\"127.0.0.1\"]\n{setting}"));
        let job = world.json(&args).await;
        assert_eq!(job["status"], "done");
        times.push(
            job["steps"].as_array().unwrap().iter().find(|step| step["node"] == "gather").unwrap()
                ["ms"]
                .as_f64()
                .unwrap(),
        );
    }
    println!(
        "six sources of 1 s each: {} ms, and {} ms one by one: {:.1} times faster",
        times[0],
        times[1],
        times[1] / times[0]
    );
}
