use inkloop_testkit::{
    THREE_PARTS,
    model::{Gate, Reply, filler},
};
use serde_json::json;

use crate::*;

fn tokens(job: &Value) -> u64 {
    job["usage"]["input_tokens"].as_u64().unwrap() + job["usage"]["output_tokens"].as_u64().unwrap()
}

#[tokio::test]
async fn at_its_token_limit_a_job_stops_with_its_draft_and_a_retry_goes_on() {
    let world = world().await;
    let stopped = world.json(&["write", THREE_PARTS, "--max-tokens", "10000"]).await;
    assert_has(path(&stopped), "draft draft:stopped format");
    assert_has(&stopped["review"][0], "token budget");
    assert!(stopped["status"] == "needs_review" && tokens(&stopped) <= 10_000);

    let finished = world
        .json(&["jobs", "retry", string(&stopped["id"]), "--max-tokens", "200000", "--wait"])
        .await;
    assert_eq!(
        (&finished["status"], &finished["review"], world.model.calls_at("draft").len()),
        (&json!("done"), &json!([]), 3)
    );
    assert!(string(&finished["text"]).starts_with(string(&stopped["text"])));
    assert_eq!(finished["usage"]["calls"], world.model.calls().len());

    assert_has(
        world.run(&["write", SHORT, "--max-tokens", "10"]).await.exits(1).stderr,
        "token budget",
    );
}

#[tokio::test]
async fn cost_comes_from_prices_and_limits_a_job() {
    let world = world().await;
    world.settings("[prices]\nscripted = { input = 1000, output = 1000 }\n");
    let job = world.json(&["write", THREE_PARTS, "--max-cost", "10"]).await;
    let cost = job["usage"]["cost"].as_f64().unwrap();
    assert!((cost - tokens(&job) as f64 / 1000.0).abs() < 1e-9 && cost <= 10.0);
    assert_has(&job["review"][0], "money budget");
}

#[tokio::test]
async fn a_deadline_cuts_a_call_short_and_keeps_the_draft() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.at("evaluate", |_| Reply::Usual.held(&Gate::new()));
    let job = world.json(&["write", SHORT, "--deadline", "8s"]).await;
    assert_eq!((&job["status"], &job["words"]), (&json!("needs_review"), &json!(120)));
    assert_has(&job["review"][0], "deadline");
}

#[tokio::test]
async fn a_daily_budget_holds_across_a_workspaces_jobs_and_no_others() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.run(&["workspace", "set", "--daily-cost", "5"]).await.refuses("needs a price");
    let spent = tokens(&world.json(&["write", SHORT]).await);
    world.json(&["workspace", "set", "--daily-tokens", &(spent + 50).to_string()]).await;
    assert_has(world.run(&["write", SHORT]).await.exits(1).stderr, "daily token budget");

    world.json(&["workspace", "create", "other"]).await;
    world.json(&["write", SHORT, "--workspace", "other"]).await;
    assert_eq!(
        world.json(&["workspace", "set", "--daily-tokens", "0"]).await["daily_tokens"],
        json!(null)
    );
    world.json(&["write", SHORT]).await;
}

#[tokio::test]
async fn a_job_without_a_limit_stops_at_a_ceiling_that_grows_with_its_sources() {
    let world = world().await;
    world.settings("[models.default]\ncontext_tokens = 1000000\n");
    world.model.at("draft", |call| match call.scaled(1.0) {
        Reply::Text(text) => {
            let usage = json!({"prompt_tokens": 1000, "completion_tokens": 700_000});
            Reply::completion(json!({"content": text}), "stop", usage)
        }
        other => other,
    });
    let stopped = world.json(&["write", SHORT]).await;
    assert_eq!((&stopped["status"], &stopped["words"]), (&json!("needs_review"), &json!(120)));
    assert_has(&stopped["review"], "token budget");
    assert_eq!(world.model.calls().pop().unwrap().node, "draft");
    let retry = ["jobs", "retry", string(&stopped["id"]), "--max-tokens", "900000", "--wait"];
    assert_eq!(world.json(&retry).await["status"], "done");

    world.file("long.md", filler(40_000, false, &mut fastrand::Rng::with_seed(1)));
    let job = world.json(&["write", SHORT, "--source", "long.md"]).await;
    assert!(tokens(&job) > tokens(&stopped) && !job["review"].to_string().contains("budget"));
    assert_has(path(&job), "digest draft verify evaluate");
    assert_eq!(world.model.calls_at("digest").len(), 0);
}
