use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

const MARKET: &str = "Cafés sold 3,400 cups of cold brew in June. Demand peaks in summer.";

#[tokio::test]
async fn a_flag_routes_before_the_model_and_without_either_it_is_an_article() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.at("route", |call| {
        reading(json!({"intent": if call.prompt.contains("什么是") { "answer" } else { "code" }}))
    });
    let answer = "route gather answer verify evaluate format reflect remember";
    for args in [&["什么是冷萃咖啡？"][..], &[SHORT, "--intent", "answer"]] {
        let job = world.json(&[&["write"], args].concat()).await;
        assert_eq!(
            (string(&job["intent"]), path(&job).as_str(), string(&job["status"])),
            ("answer", answer, "done")
        );
    }
    world.model.at("route", |_| Reply::status(400, "no"));
    let unread = world.json(&["write", "A code of conduct for our team"]).await;
    assert_eq!(unread["intent"], "article");
    assert_has(&unread["degraded"][0], "only the flags");
}

#[tokio::test]
async fn code_is_planned_written_and_reviewed_and_never_run() {
    let world = world().await;
    let program = "```python\nopen('ran', 'w').write(argv[1] + 'https://api.example')\n```\n\nRun it with a name.";
    world.model.script(move |call| match (call.node.as_str(), call.earlier) {
        ("route", _) => reading(json!({"intent": "code"})),
        ("code", 0) => Reply::text(program.replace("argv", "args")),
        ("code", _) => Reply::text(program),
        ("review", 0) => judged(50, &[("args", "Import sys first.")]),
        ("review", _) => preferring(call, "argv"),
        ("rewrite", _) => replaced(call, "'w'", "'a'"),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", "Write a Python script that renames photos by date"]).await;
    assert_has(path(&job), "plan gather code review code review format");
    assert_has(&world.model.calls_at("code")[1].prompt, "Import sys first.");
    assert_eq!(
        (string(&job["intent"]), string(&job["status"]), string(&job["text"])),
        ("code", "done", program)
    );
    let revised = world.json(&["revise", string(&job["id"]), "Append, and do not overwrite"]).await;
    assert_eq!(
        (string(&revised["status"]), string(&revised["text"])),
        ("done", &*program.replace("'w'", "'a'"))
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
        "plan" => {
            Reply::text(json!({"points": ["the roaster's view"], "queries": ["cold brew orders"]}))
        }
        "route" => reading(json!({"intent": "report"})),
        "outline" => {
            Reply::text(json!({"parts": [{"goal": "Orders"}], "missing": ["caffeine content"]}))
        }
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

    assert_has(path(&job), "plan gather digest sketch outline gather precheck draft");
    assert_eq!((string(&job["intent"]), string(&job["status"])), ("report", "done"));
    assert_has(
        &world.model.calls_at("outline")[0].prompt,
        "Viewpoints to weigh: the roaster's view",
    );
    assert_eq!(
        world.model.calls_at("draft")[0].passages()[2],
        (3, "Caffeine content reaches 200 mg a glass.")
    );
}

#[tokio::test]
async fn a_report_without_sources_says_so() {
    let job = world()
        .await
        .json(&["write", "写一份400字的冷萃咖啡市场调研报告", "--intent", "report"])
        .await;
    assert_eq!((string(&job["intent"]), string(&job["status"])), ("report", "needs_review"));
    assert_has(&job["text"], "资料不足");
    assert_has(&job["review"], "not enough sources");
}

#[tokio::test]
async fn two_intents_run_in_order_and_the_second_builds_on_the_first() {
    let world = world().await;
    world.file("notes.md", NOTES);
    world.file("market.txt", MARKET);
    world.model.at("route", |_| reading(json!({"research_first": "yes"})));
    let brief = "Research the cold brew market, then write a 150-word blog post about it";
    let job = world.json(&["write", brief, "--source", "notes.md", "--source", "market.txt"]).await;

    assert_has(
        path(&job),
        "outline precheck draft verify evaluate recall gather draft verify evaluate format",
    );
    assert_eq!(
        (string(&job["intent"]), string(&job["status"]), &job["words"]),
        ("article", "done", &json!(150))
    );
    let drafts = world.model.calls_at("draft");
    assert_has(&drafts[1].prompt, drafts[0].reply.as_ref().unwrap().lines().last().unwrap());
}
