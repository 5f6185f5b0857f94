//! Whole commands against servers that answer as particular providers do.

use inkloop_testkit::model::{Call, Reply};
use serde_json::json;

use crate::*;

/// More than a first call has room for.
const THINKING: u64 = 12_000;

fn error(status: u16, words: &str) -> Reply {
    Reply::status(status, json!({"error": {"type": "invalid_request_error", "message": words}}))
}

fn cap(call: &Call) -> u64 {
    call.body["max_tokens"].as_u64().unwrap()
}

/// With no model in its variables, and the address of the scripted one.
async fn unset_world() -> (World, String) {
    let mut world = world().await;
    world.env.remove("INKLOOP_MODEL");
    let url = world.env.remove("INKLOOP_MODEL_URL").unwrap();
    (world, url)
}

#[tokio::test]
async fn a_model_that_thinks_past_its_cap_is_given_more_and_the_thinking_is_counted() {
    let openai = |_: u64| {
        error(
            400,
            "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.",
        )
    };
    let gemini = |cap: u64| {
        let usage =
            json!({"prompt_tokens": 500, "completion_tokens": 0, "total_tokens": 500 + cap});
        Reply::completion(json!({"role": "assistant"}), "length", usage)
    };
    let providers: [fn(u64) -> Reply; 2] = [openai, gemini];
    for spent in providers {
        let (world, url) = unset_world().await;
        world.model.script(move |call| match cap(call) {
            cap @ ..THINKING => spent(cap),
            _ => Reply::Usual,
        });
        world.pipe(&["init", "--url", &url, "--model", "scripted"], "key\n").await.exits(0);
        world.run(&["doctor"]).await.exits(0);

        let job = world.json(&["write", SHORT]).await;
        assert_eq!((&job["status"], &job["degraded"]), (&json!("done"), &json!([])));
        assert!(path(&job).starts_with("route:retry route recall"), "{}", path(&job));
        assert!(job["usage"]["output_tokens"].as_u64() > Some(8192));
    }
}

#[tokio::test]
async fn thinking_stays_within_a_jobs_budget() {
    let world = world().await;
    world.model.script(|call| {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": cap(call)});
        Reply::completion(json!({"content": "", "reasoning_content": "Hmm"}), "length", usage)
    });
    let job = world.run(&["write", SHORT, "--max-tokens", "6000", "--json"]).await.exits(1).json();
    assert_has(&job["error"], "token budget");
    assert!((3000..6000).contains(&job["usage"]["output_tokens"].as_u64().unwrap()));
}

#[tokio::test]
async fn a_job_is_written_by_servers_that_ignore_or_swallow_a_schema() {
    let zhipu = |call: &Call| match call.schema().is_some() && !call.prompt.contains("JSON Schema")
    {
        true => Reply::text("Gladly. It reads well."),
        false => Reply::Usual,
    };
    let modelscope = |call: &Call| match call.body["response_format"]["type"] == "json_schema" {
        true => Reply::status(200, json!({"object": "", "created": 0, "choices": null})),
        false => Reply::Usual,
    };
    let lm_studio = |call: &Call| match call.schema().map(|_| call.answering(json!({}))) {
        Some(Reply::Text(json)) => {
            Reply::completion(json!({"content": "", "reasoning_content": json}), "stop", json!({}))
        }
        _ => Reply::Usual,
    };
    let world = world().await;
    let providers: [fn(&Call) -> Reply; 3] = [zhipu, modelscope, lm_studio];
    for script in providers {
        world.model.script(script);
        let job = world.json(&["write", SHORT]).await;
        assert_eq!(job["status"], "done");
        assert!(!path(&job).contains("retry") && !path(&job).contains("recover"), "{}", path(&job));
    }
}

#[tokio::test]
async fn each_providers_signal_for_a_refusal_fails_the_job_and_says_so() {
    let usage = || json!({"prompt_tokens": 9, "completion_tokens": 9});
    let anthropic =
        json!({"content": [{"type": "text", "text": "Cold"}], "stop_reason": "refusal"});
    let azure = json!({"error": {"code": "content_filter", "message": "Filtered"}});
    let world = world().await;
    for (api, reply) in [
        ("openai", Reply::completion(json!({"content": null, "refusal": "No."}), "stop", usage())),
        ("openai", Reply::completion(json!({"content": "Cold"}), "content_filter", usage())),
        ("openai", Reply::status(400, azure)),
        ("anthropic", Reply::status(200, anthropic)),
    ] {
        world.settings(&format!("[models.default]\napi = \"{api}\"\n"));
        world.model.at("draft", move |_| reply.clone());
        let job = world.run(&["write", SHORT, "--json"]).await.exits(1).json();
        assert_eq!(job["status"], "failed");
        assert_has(&job["error"], "declined");
    }
}

#[tokio::test]
async fn init_picks_a_listed_model_that_answers() {
    let (world, url) = unset_world().await;
    let init = ["init", "--provider", "openai", "--url", &url];
    assert_has(world.pipe(&init, "\nkey\n").await.exits(1).stderr, "--model");

    world.model.list(json!([
        {"id": "text-embedding-4", "created": 9},
        {"id": "gpt-5-mini", "created": 1},
        {"id": "gpt-5.6-terra", "created": 2},
        {"id": "gpt-7-mini", "created": 3},
    ]));
    world.model.script(|call| match call.body["model"] == "gpt-5.6-terra" {
        true => Reply::Usual,
        false => error(404, "The model does not exist or you do not have access to it"),
    });
    let mistyped = world.pipe(&init, "gpt-5.6-tera\nkey\n").await.exits(1);
    assert_has(mistyped.stderr, "has gpt-7-mini, gpt-5.6-terra, gpt-5-mini\n");
    world.pipe(&init, "\nkey\ngpt-5-mini\n").await.exits(1);
    assert!(!world.path("home/inkloop.toml").exists());

    assert_has(world.pipe(&init, "\nkey\n").await.exits(0).stderr, "gpt-5.6-terra answers");
    assert_eq!(world.json(&["write", SHORT]).await["status"], "done");
}

#[tokio::test]
async fn anthropic_is_told_the_workspace_in_its_current_version() {
    let (world, url) = unset_world().await;
    world.model.script(|call| match call.headers.get("anthropic-workspace-id") {
        None => error(400, "This API key is not scoped to a workspace, so this request must include the anthropic-workspace-id header"),
        Some(_) => Reply::Usual,
    });
    let init = ["init", "--provider", "anthropic", "--url", &url, "--model", "claude-haiku-5-5"];
    assert_has(world.pipe(&init, "key\n").await.exits(1).stderr, "init --header");
    let header = |header| [&init[..], &["--header", header]].concat();
    world.pipe(&header("wrkspc_01"), "key\n").await.refuses("NAME=VALUE");
    world.pipe(&header("anthropic-workspace-id=wrkspc_01"), "key\n").await.exits(0);

    let job = world.json(&["write", SHORT]).await;
    assert_eq!((&job["words"], &job["degraded"]), (&json!(120), &json!([])));
    for call in &world.model.calls()[1..] {
        assert_eq!(call.headers["anthropic-workspace-id"], "wrkspc_01");
        assert_eq!(call.headers["anthropic-version"], "2026-10-21");
        assert_eq!(call.body.get("temperature"), None);
    }
}
