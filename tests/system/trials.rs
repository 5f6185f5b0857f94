use inkloop_testkit::{
    Signal,
    model::{Call, Gate, Reply},
    newsroom::{self, brief},
    until,
};
use serde_json::json;

use crate::*;

const WISH: &str = "Always sign off with \"Thanks for reading.\"";

/// So many jobs, with one wish made of the first two, which are of two genres.
async fn history(world: &World, jobs: usize, wish: &str) -> Vec<Value> {
    world.busy_day("default").await;
    quiet_history(world, jobs, wish).await
}

async fn quiet_history(world: &World, jobs: usize, wish: &str) -> Vec<Value> {
    world.json(&["workspace", "set", "--auto-trials", "off"]).await;
    world.model.script(newsroom::write);
    let jobs = world.write_all((0..jobs).map(brief)).await;
    for job in &jobs[..2] {
        teach(world, job, &["--comment", wish]).await;
    }
    jobs
}

async fn evolve(world: &World) -> Value {
    let round = world.json(&["playbook", "evolve"]).await;
    round["trials"].get(0).unwrap_or_else(|| panic!("no trial: {round:#}")).clone()
}

#[tokio::test]
async fn a_wish_wins_a_trial_on_other_briefs_that_leaves_no_trace_and_is_not_tried_again_once_undone()
 {
    let world = world().await;
    let _up = world.up(&[]).await;
    history(&world, 6, WISH).await;
    let early = world.json(&["playbook", "evolve"]).await;
    assert_eq!(
        (&early["trials"], &early["candidates"][0]["missing"]),
        (&json!([]), &json!(["2 more finished jobs to try it on"]))
    );
    assert!(early["candidates"][0]["least"]["input_tokens"].as_u64() > Some(0));

    world.write_all((6..17).map(brief)).await;
    let stored = async || {
        (world.json(&["jobs", "list"]).await, world.json(&["memory", "list", "--all"]).await)
    };
    let (before, calls) = (stored().await, world.model.calls().len());
    let trial = evolve(&world).await;
    assert_eq!(trial["status"], "promoted", "{trial:#}");
    assert_eq!(stored().await, before);
    for call in &world.model.calls()[calls..] {
        assert!(
            call.node != "format"
                && !call.asks_for("lesson")
                && !(0..2).any(|n| call.prompt.contains(&brief(n)))
        );
    }
    assert_has(&world.json(&["playbook", "log"]).await[0]["evidence"], "trial 1: it is better");
    let page = world.http().get("/playbook/trials").await.is(200).text;
    assert_has(&page, "lesson “Always sign off");
    assert_has(&page, "”</a>");
    assert_has(world.run(&["playbook", "graph"]).await.stdout, "--> rule1");
    world.json(&["write", "Write a 120-word poem about rain"]).await;
    assert_has(last_draft_prompt(&world), &format!("Rule: {WISH}"));

    world.json(&["playbook", "rollback"]).await;
    assert!(!world.json(&["memory", "list"]).await.to_string().contains("Thanks for reading"));
    for job in items(&before.0).iter().take(2) {
        teach(&world, job, &["--comment", WISH]).await;
    }
    assert!(
        !world.json(&["playbook", "trials"]).await["candidates"]
            .to_string()
            .contains("Thanks for reading")
    );
}

#[tokio::test]
async fn a_change_that_does_nothing_or_fails_gates_is_rejected_once() {
    let world = world().await;
    let _up = world.up(&[]).await;
    history(&world, 12, "Sound calmer.").await;
    world.model.script(|call| match call.node.as_str() {
        "draft" | "rewrite" if call.prompt.contains("Boast.") => call.writing("It is the finest."),
        "evaluate" => call.scoring(|text| if text.contains("finest") { 100 } else { 80 }),
        _ => Reply::Usual,
    });
    let trial = evolve(&world).await;
    assert_eq!(
        (&trial["status"], &trial["change"]),
        (&json!("rejected"), &json!("adds the rule “Sound calmer.”"))
    );
    assert!(
        !world.json(&["playbook", "trials"]).await["candidates"].to_string().contains("calmer")
    );

    world.json(&["workspace", "set", "--ban", "finest"]).await;
    let trial = world
        .pipe(&["playbook", "apply", "-", "--trial", "--json"], "rules: [Boast.]")
        .await
        .exits(0)
        .json();
    assert_has(&trial["verdict"], "fails more gates");
    assert_eq!(world.json(&["playbook", "show"]).await["version"], 1);
}

#[tokio::test]
async fn a_trial_starts_by_itself_within_its_budget_and_a_winner_can_wait_for_a_person() {
    let world = world().await;
    let _up = world.up(&[]).await;
    history(&world, 17, WISH).await;
    world.json(&["workspace", "set", "--trial-tokens", "500"]).await;
    assert_has(
        &world.json(&["playbook", "evolve"]).await["candidates"][0]["missing"],
        "--trial-tokens",
    );

    world
        .json(&[
            "workspace",
            "set",
            "--trial-tokens",
            "900000",
            "--auto-trials",
            "on",
            "--auto-promotion",
            "off",
        ])
        .await;
    until("a winner", async || {
        items(&world.json(&["playbook", "trials"]).await["trials"])
            .last()
            .filter(|it| it["status"] == "won")
            .map(drop)
    })
    .await;
    assert_eq!(world.json(&["playbook", "show"]).await["version"], 1);
    assert_has(world.run(&["playbook", "diff", "--trial", "1"]).await.stdout, "Thanks for reading");
    assert_eq!(world.json(&["playbook", "approve", "1"]).await["status"], "promoted");
    world.run(&["playbook", "approve", "1"]).await.refuses("only one that has won");
    assert_eq!(world.json(&["playbook", "show"]).await["rules"][0]["text"], WISH);

    for lesson in items(&world.json(&["memory", "list", "--like", "Thanks for reading"]).await) {
        world.json(&["memory", "forget", string(&lesson["id"])]).await;
    }
    until("the rule to go with its lessons", async || {
        items(&world.json(&["playbook", "show"]).await["rules"]).is_empty().then_some(())
    })
    .await;
}

#[tokio::test]
async fn trials_spend_no_more_in_a_day_than_live_jobs_and_go_on_as_those_do() {
    let cluster = cluster().await;
    let (_services, world) = (cluster.serve_all_but(&[]).await, &cluster.world);
    quiet_history(world, 17, WISH).await;
    let spent = async || {
        cluster.count("SELECT sum(input_tokens + output_tokens)::bigint FROM calls WHERE recorded_at > now() - interval '1 day'").await
    };
    // Most of the history is yesterday's.
    let backdate = "WITH old AS (UPDATE calls SET recorded_at = recorded_at - interval '2 days'
                    WHERE job_id NOT IN (SELECT id FROM jobs ORDER BY id DESC LIMIT 7) RETURNING 1) SELECT count(*) FROM old";
    cluster.count(backdate).await;
    let live = spent().await;

    let trial = evolve(world).await;
    assert_eq!(trial["status"], "waiting", "{trial:#}");
    assert_has(&trial["verdict"], "no more in a day than live jobs");
    assert!(trial["pairs"].as_u64() > Some(0) && spent().await <= 2 * live);
    assert_eq!(evolve(world).await, trial);

    world.busy_day("default").await;
    world.model.script(newsroom::write);
    let resumed = evolve(world).await;
    assert_eq!((&resumed["id"], &resumed["status"]), (&trial["id"], &json!("promoted")));
}

#[tokio::test]
async fn a_trial_survives_a_crash_and_two_workers_promote_it_once() {
    let cluster = cluster().await;
    let (_services, world) = (cluster.serve_all_but(&["evolution"]).await, &cluster.world);
    let first = cluster.serve("evolution");
    history(world, 17, WISH).await;
    let (drafts, gate) = (world.model.calls_at("draft").len(), Gate::new());
    let held = gate.clone();
    world.model.script(move |call| match call.node.as_str() {
        "draft" => newsroom::write(call).held(&held),
        _ => newsroom::write(call),
    });
    let waiting = world.spawn(&["playbook", "evolve", "--json"]);
    world.model.until_calls("draft", drafts + 1).await;
    first.signal(Signal::SIGKILL);
    cluster.kill_nats();
    // A service that starts while NATS is away exits.
    let is_back = async || cluster.bus.is_up(inkloop_proto::names::Service::Memory).await;
    until("NATS", async || is_back().await.then_some(())).await;
    let _workers = [cluster.serve("evolution"), cluster.serve("evolution")];
    gate.cancel();

    let trial = waiting.finish().await.exits(0).json()["trials"][0].take();
    assert_eq!(trial["status"], "promoted", "{trial:#}");
    let jobs: std::collections::HashSet<_> =
        world.model.calls_at("draft").split_off(drafts).into_iter().map(|call| call.job).collect();
    assert_eq!(json!(jobs.len() / 2), trial["pairs"]);
    assert_eq!(cluster.count("SELECT count(*) FROM playbooks").await, 2);
    until("its jobs to go", async || {
        (cluster.count("SELECT count(*) FROM jobs WHERE trial").await == 0).then_some(())
    })
    .await;
}

/// The model proposes a line for a prompt, and the judge likes what comes of it.
fn proposing(call: &Call) -> Reply {
    match call.node.as_str() {
        _ if call.asks_for("old") => call.answering(json!({
            "reason": "Openings dawdle.", "evidence": [1], "kind": "prompt", "name": "draft", "old": "ready to publish.", "new": "ready to publish. Open on a scene.",
        })),
        "draft" | "rewrite" if call.prompt.contains("Open on a scene.") => call.writing("It is dawn."),
        "compare" => call.choosing("It is dawn."),
        _ => Reply::Usual,
    }
}

#[tokio::test]
async fn a_model_proposes_a_prompt_that_wins_in_blind_pairs() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--auto-trials", "off"]).await;
    world.busy_day("default").await;
    world.model.script(proposing);
    let jobs = world.write_all((0..16).map(brief)).await;
    teach(&world, &jobs[0], &["--comment", "Do not dawdle."]).await;
    let trial = evolve_until(&world, "changes the prompt draft").await;
    assert_eq!((&trial["status"], &trial["tally"]["wins"]), (&json!("promoted"), &json!(10)));
    assert_has(&trial["reason"], "Openings dawdle.");
    assert_has(&trial["evidence"], "Do not dawdle.");
    assert_eq!(world.model.calls_at("compare").len(), 20);

    world.json(&["feedback", string(&jobs[0]["id"]), "--undo", "1"]).await;
    for listing in ["trials", "log"] {
        let shown = world.json(&["playbook", listing]).await.to_string();
        assert!(shown.contains("since forgotten") && !shown.contains("Do not dawdle."), "{shown}");
    }
}

#[tokio::test]
async fn a_judge_that_editors_contradict_can_neither_promote_nor_roll_back() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--auto-trials", "off"]).await;
    world.busy_day("default").await;
    world.model.script(proposing);
    // The editors cut, and the judge sees no difference.
    for job in world.write_all((0..10).map(brief)).await {
        world.file("final.md", string(&job["text"]).rsplit_once(" The ").unwrap().0);
        teach(&world, &job, &["--edited", "final.md"]).await;
    }
    assert_eq!(
        world.json(&["workspace", "show"]).await["judge"],
        json!({"model": "scripted", "edits": 10, "agreement": 0.5, "shorter_wins": 1.0, "trusted": false})
    );
    let args = ["playbook", "apply", "-", "--trial", "--json"];
    let trial = world.pipe(&args, "rules: [Open on a scene.]").await.exits(0).json();
    assert_eq!(trial["status"], "won", "{trial:#}");
    assert_has(&trial["verdict"], "a person must approve it");

    world.json(&["playbook", "approve", &trial["id"].to_string()]).await;
    world.model.script(|call| match call.node.as_str() {
        "draft" | "rewrite" if !call.prompt.contains("Open on a scene.") => {
            call.writing("It is dawn.")
        }
        "compare" => call.choosing("It is dawn."),
        _ => Reply::Usual,
    });
    // Twelve straight losses would do it.
    world.write_all((10..23).map(brief)).await;
    until("thirteen losses", async || {
        (world.json(&["playbook", "log"]).await[0]["comparison"]["losses"] == 13).then_some(())
    })
    .await;
    assert_eq!(world.json(&["playbook", "show"]).await["rules"][0]["text"], "Open on a scene.");
}

/// Runs trials until this change has had its own.
async fn evolve_until(world: &World, change: &str) -> Value {
    loop {
        let trial = evolve(world).await;
        if string(&trial["change"]) == change {
            return trial;
        }

        world.run(&["playbook", "decline", &trial["id"].to_string()]).await;
    }
}

/// The same good text every time, so that only the graph makes a difference.
fn steady(call: &Call, sentences: &str) -> Reply {
    let seed = inkloop_text::fingerprint::hash(call.brief().bytes());
    Call { number: seed as usize, ..call.clone() }.writing(sentences)
}

#[tokio::test]
async fn a_gate_that_keeps_failing_is_checked_before_the_judge_is_paid() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--auto-trials", "off", "--ban", "finest"]).await;
    world.busy_day("default").await;
    world.model.script(|call| match call.node.as_str() {
        "draft" => steady(call, "It is the finest."),
        "rewrite" => steady(call, "It is a good one."),
        _ => Reply::Usual,
    });
    world.write_all((0..26).map(brief)).await;
    assert_has(
        &evolve_until(&world, "adds a banned check to the article graph").await["status"],
        "promoted",
    );
    assert_has(
        path(&world.json(&["write", SHORT]).await),
        "draft check rewrite verify evaluate format",
    );
}

#[tokio::test]
async fn a_node_that_never_matters_is_dropped_for_that_kind_of_job() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--auto-trials", "off"]).await;
    // Only the outline of a piece in several parts costs a call to check.
    let long = |number| brief(number).replace("150", "2800");
    world.write_all((0..8).map(|n| long(4 * n))).await;
    let candidates = world.json(&["playbook", "trials"]).await["candidates"].take();
    assert_has(candidates, "skips precheck for product copy");

    let mut playbook = world.json(&["playbook", "show"]).await;
    playbook["graphs"]["article"]["nodes"]["precheck"]["skip_for"] = json!(["product copy"]);
    world.pipe(&["playbook", "apply", "-"], playbook.to_string()).await.exits(0);
    let ran =
        async |number| path(&world.json(&["write", &long(number)]).await).contains("precheck");
    assert_eq!((ran(60).await, ran(61).await), (false, true));
}
