use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

#[tokio::test]
async fn parts_run_in_order_and_each_knows_the_goal_and_the_parts_before() {
    let world = world().await;
    let briefs = [
        "Write 120 words that start a course in home brewing",
        "Write 120 words on grinding",
        "Write 120 words on water",
    ];
    for brief in briefs {
        world.submit(&[brief, "--series", "Home brew"]).await;
    }
    world.model.at("format", |call| {
        let subject = if call.brief().contains("grinding") { "burrs" } else { "beans" };
        Reply::text(
            json!({"titles": ["One", "Two", "Three"], "digest": format!("It covers {subject}.")}),
        )
    });
    world.run(&["jobs", "wait"]).await.exits(0);
    world.json(&["write", SHORT]).await;

    let prompts: Vec<_> =
        world.model.calls_at("draft").into_iter().map(|call| call.prompt).collect();
    let saw = |part: &str| prompts.iter().map(|prompt| prompt.contains(part)).collect::<Vec<_>>();
    assert_eq!(saw(&format!("began with this brief: {}", briefs[0])), [false, true, true, false]);
    assert_eq!(saw("It covers beans."), [false, true, true, false]);
    assert_eq!(saw("It covers burrs."), [false, false, true, false]);
}

#[tokio::test]
async fn finished_and_interrupted_jobs_are_found_in_their_own_workspace() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.at("draft", |call| padded(call, "A burr grinder matters most."));
    world.json(&["write", SHORT]).await;
    world.model.at("draft", |_| Reply::status(400, "no"));
    world.run(&["write", "写一篇100字的文章，介绍全自动咖啡机"]).await.exits(1);
    let found = async |query| column(&world.json(&["jobs", "search", query]).await, "/status");
    assert_eq!(
        [found("grinder").await, found("咖啡").await, found("tax").await],
        [&["done"][..], &["failed"], &[]]
    );
    world.json(&["workspace", "create", "other"]).await;
    assert_eq!(world.json(&["jobs", "search", "grinder", "--workspace", "other"]).await, json!([]));
}
