use std::{path::Path, time::Duration};

use inkloop_core::text::estimate_tokens;
use inkloop_testkit::{model::Reply, site::Site};
use serde_json::Value;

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

/// Both baselines are worked out from this job's own calls.
pub async fn tokens(xquad: &Path) {
    let world = world().await;
    let mut args = vec![
        "write".to_owned(),
        "Write a 3,000-word research report on how science and history shape cities".to_owned(),
    ];
    for (number, line) in
        std::fs::read_to_string(xquad.join("en.jsonl")).unwrap().lines().enumerate()
    {
        let article: Value = serde_json::from_str(line).unwrap();
        let paragraphs: Vec<_> = article["paragraphs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|paragraph| paragraph.as_str().unwrap())
            .collect();
        world.file(&format!("{number}.txt"), paragraphs.join("\n\n"));
        args.push(format!("--source={number}.txt"));
    }
    let job = world.json(&args.iter().map(String::as_str).collect::<Vec<_>>()).await;

    let (mut own, mut transcript, mut lean) = (0, 0, 0);
    let (mut said, mut replies, mut passages) = (0, 0, std::collections::HashMap::new());
    let calls = world.model.calls();
    for call in &calls {
        let (prompt, reply) = (
            estimate_tokens(&call.system) + estimate_tokens(&call.prompt),
            estimate_tokens(call.reply.as_ref().unwrap()),
        );
        let shown: Vec<_> = call
            .passages()
            .into_iter()
            .map(|(number, text)| (number, estimate_tokens(text)))
            .collect();
        passages.extend(shown.iter().copied());
        own += prompt;
        transcript += said + prompt;
        lean += prompt - shown.iter().map(|(_, tokens)| tokens).sum::<u32>()
            + passages.values().sum::<u32>()
            + replies;
        (said, replies) = (said + prompt + reply, replies + reply);
    }
    let fewer = |than: u32| 100.0 * (1.0 - f64::from(own) / f64::from(than));
    println!(
        "{} words, {}, {} calls: {own} input tokens",
        job["words"],
        job["status"],
        calls.len()
    );
    println!(
        "with every earlier prompt and reply in each prompt: {transcript} ({:.0}% fewer)",
        fewer(transcript)
    );
    println!(
        "with every earlier reply, and each passage so far once: {lean} ({:.0}% fewer)",
        fewer(lean)
    );
}
