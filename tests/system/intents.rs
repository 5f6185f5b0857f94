use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

const MARKET: &str = "Cafés sold 3,400 cups of cold brew in June. Demand peaks in summer.";

#[tokio::test]
async fn rules_route_when_they_can_and_the_model_when_they_cannot() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.at("route", |_| Reply::text(json!({"intent": "answer"})));
    let answer = "route gather answer verify evaluate format reflect remember";
    for (args, intent, route_calls) in [
        (&["什么是冷萃咖啡？"][..], "answer", 0),
        (&[SHORT, "--intent", "answer"], "answer", 0),
        (&["cold brew, nitrogen"], "answer", 1),
    ] {
        let job = world.json(&[&["write"], args].concat()).await;
        assert_eq!(
            (string(&job["intent"]), path(&job).as_str(), world.model.calls_at("route").len()),
            (intent, answer, route_calls)
        );
        assert_eq!(job["status"], "done");
    }
    world.model.at("route", |_| Reply::status(400, "no"));
    let guessed = world.json(&["write", "cold brew, nitrogen"]).await;
    assert_eq!(guessed["intent"], "article");
    assert_has(&guessed["degraded"][0], "the intent was guessed");
}

#[tokio::test]
async fn code_is_planned_written_and_reviewed_and_never_run() {
    let world = world().await;
    let program = "```python\nopen('ran', 'w').write(argv[1] + 'https://api.example')\n```\n\nRun it with a name.";
    world.model.script(move |call| match (call.node.as_str(), call.earlier) {
        ("code", _) => Reply::text(program),
        ("review", 0) => judged(50, &[("argv", "Import sys first.")]),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", "Write a Python script that renames photos by date"]).await;
    assert_has(path(&job), "plan gather code review code review format");
    assert_has(&world.model.calls_at("code")[1].prompt, "Import sys first.");
    assert_eq!(
        (string(&job["intent"]), string(&job["status"]), string(&job["text"])),
        ("code", "done", program)
    );
    assert!(!world.path("ran").exists());
}

#[tokio::test]
async fn a_report_takes_viewpoints_and_goes_back_for_its_gaps() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("notes.md", NOTES);
    world.file("market.txt", MARKET);
    world.file("health.txt", "Caffeine content reaches 200 mg a glass.");
    world.json(&["library", "add", "health.txt"]).await;
    world.model.script(|call| match call.node.as_str() {
        "plan" => Reply::text(json!({"points": ["the roaster's view"], "queries": ["cold brew orders"]})),
        "digest" => Reply::text(json!({"notes": [{"text": "Orders rose.", "passages": [1]}], "gaps": ["caffeine content"]})),
        _ => Reply::Usual,
    });
    let job = world
        .json(&[
            "write",
            "Write a 700-word research report on cold brew",
            "--source",
            "notes.md",
            "--source",
            "market.txt",
        ])
        .await;

    assert_has(path(&job), "plan gather digest gather digest outline precheck draft");
    assert_eq!((string(&job["intent"]), string(&job["status"])), ("report", "done"));
    assert_has(
        &world.model.calls_at("outline")[0].prompt,
        "Viewpoints to weigh: the roaster's view",
    );
    assert_eq!(
        world.model.calls_at("digest")[1].passages(),
        [(3, "Caffeine content reaches 200 mg a glass.")]
    );
}

#[tokio::test]
async fn a_report_without_sources_says_so() {
    let job = world().await.json(&["write", "写一份400字的冷萃咖啡市场调研报告"]).await;
    assert_eq!((string(&job["intent"]), string(&job["status"])), ("report", "needs_review"));
    assert_has(&job["text"], "资料不足");
    assert_has(&job["review"], "not enough sources");
}

#[tokio::test]
async fn two_intents_run_in_order_and_the_second_builds_on_the_first() {
    let world = world().await;
    world.file("notes.md", NOTES);
    world.file("market.txt", MARKET);
    let brief = "Research the cold brew market, then write a 150-word blog post about it";
    let job = world.json(&["write", brief, "--source", "notes.md", "--source", "market.txt"]).await;

    assert_has(
        path(&job),
        "outline precheck draft draft verify evaluate recall gather draft verify evaluate format",
    );
    assert_eq!(
        (string(&job["intent"]), string(&job["status"]), &job["words"]),
        ("article", "done", &json!(150))
    );
    let drafts = world.model.calls_at("draft");
    assert_has(&drafts[2].prompt, drafts[1].reply.as_ref().unwrap().lines().last().unwrap());
}
