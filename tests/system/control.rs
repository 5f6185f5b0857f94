use inkloop_testkit::{
    THREE_PARTS,
    model::{Gate, Reply},
};
use serde_json::json;

use crate::*;

#[tokio::test]
async fn cancel_keeps_the_finished_sections_and_retry_adds_the_rest() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.at("draft", |call| match call.earlier {
        0 => padded(call, "See https://made.up/study for more [4]."),
        1 => Reply::Usual.held(&Gate::new()),
        _ => Reply::Usual,
    });
    let id = world.submit(&[THREE_PARTS]).await;
    world.model.until_calls("draft", 2).await;
    world.run(&["jobs", "retry", &id]).await.refuses("has not ended");

    let cancelled = world.json(&["jobs", "cancel", &id]).await;
    assert_eq!(
        (&cancelled["status"], string(&cancelled["text"]).matches("\n## ").count()),
        (&json!("cancelled"), 1)
    );
    assert_has(&cancelled["text"], "See for more.");
    assert_eq!(world.json(&["jobs", "cancel", &id]).await, cancelled);
    world.run(&["jobs", "wait", &id]).await.exits(1);

    let done = world.json(&["jobs", "retry", &id, "--wait"]).await;
    assert_has(path(&done), "draft cancel:cancelled retry:resumed draft draft verify");
    assert!(string(&done["text"]).starts_with(string(&cancelled["text"])));
    world.run(&["jobs", "cancel", &id]).await.refuses("already ended as done");
    world.run(&["jobs", "retry", &id]).await.refuses("nothing to resume");
}

#[tokio::test]
async fn a_failed_job_is_retried_from_its_checkpoint() {
    let world = world().await;
    world.model.at("draft", |_| Reply::status(400, "no"));
    let failed = world.run(&["write", LONG, "--json"]).await.exits(1).json();
    world.model.script(|_| Reply::Usual);
    world.run(&["jobs", "retry", string(&failed["id"])]).await.exits(0);

    let done = &world.json(&["jobs", "wait"]).await[0];
    assert_eq!(
        (&done["id"], &done["status"], &done["degraded"], &done["error"]),
        (&failed["id"], &json!("done"), &json!([]), &json!(null))
    );
    assert_eq!(world.model.calls_at("outline").len(), 1);
}

#[tokio::test]
async fn a_fork_reruns_from_a_node_and_leaves_the_original() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("notes.md", NOTES);
    let original = world.json(&["write", THREE_PARTS, "--source", "notes.md"]).await;
    let id = string(&original["id"]);
    world
        .run(&["jobs", "fork", id, "--from", "rewrite"])
        .await
        .refuses("fork from one of: route, recall");

    let fork = world.json(&["jobs", "fork", id, "--from", "draft", "--wait"]).await;
    assert!(path(&fork).starts_with("fork:resumed draft draft draft verify"));
    assert_eq!((&fork["title"], &fork["citations"]), (&original["title"], &original["citations"]));
    assert!(
        fork["id"] != original["id"]
            && fork["trace_id"] != original["trace_id"]
            && fork["text"] != original["text"]
    );
    assert_eq!(world.json(&["jobs", "show", id]).await, original);
}
