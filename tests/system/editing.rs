//! The editor's pass: findings, edits as replacements, and the choice among them.

use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

/// A passing draft with one fault, a light and a bold edit of it, and a judge who likes these words.
async fn edited(liked: &'static str, args: &[&str]) -> (World, Value) {
    let world = world().await;
    world.file("notes.md", NOTES);
    world.model.script(move |call| match call.node.as_str() {
        "draft" => padded(call, "We hereby announce that orders rose 12% [1]."),
        "evaluate" if is_ranking(call) => preferring(call, liked),
        "evaluate" => judged(85, &[("hereby announce", "Loosen up.")]),
        "rewrite" => {
            let edit = replacement(call, "hereby announce", "can say");
            let bolder = json!({"paragraph": edit["paragraph"], "action": "replace_words", "old": "can say", "new": "happily report"});
            let titles = ["A night's work", "Slow coffee", "Cold comfort"];
            Reply::text(json!({"edits": [edit], "bolder": [bolder], "titles": titles, "digest": "Why it sells."}))
        }
        _ => Reply::Usual,
    });
    let job = world.json(&[&["write", LONG, "--source", "notes.md"], args].concat()).await;
    (world, job)
}

#[tokio::test]
async fn a_passing_draft_is_edited_once_and_the_edit_that_wins_both_orders_ships() {
    let (world, job) = edited("happily report", &[]).await;
    assert_has(path(&job), "draft verify evaluate rewrite verify evaluate format");
    let (drafted, rewrites) =
        (world.model.calls_at("draft").remove(0).reply.unwrap(), world.model.calls_at("rewrite"));
    assert!(rewrites.len() == 1 && rewrites[0].prompt.contains("Loosen up."));
    assert_has(&job["text"], "We happily report that orders rose 12% [1].");
    assert_has(string(&job["text"]), drafted.lines().last().unwrap());
    assert_eq!((string(&job["status"]), &job["score"]["total"]), ("done", &json!(90.0)));
    assert_eq!(
        (&job["titles"][1], &job["digest"]),
        (&json!("Slow coffee"), &json!("Why it sells."))
    );
    assert_eq!((world.model.calls().len(), &job["usage"]["calls"]), (12, &json!(12)));
}

#[tokio::test]
async fn a_judge_that_follows_the_order_keeps_the_draft() {
    let (_, job) = edited("nothing that is there", &[]).await;
    assert_has(&job["text"], "hereby announce");
    assert_eq!((string(&job["status"]), &job["score"]["total"]), ("done", &json!(85.0)));
}

#[tokio::test]
async fn a_tight_budget_goes_without_the_edit_and_the_draft_still_ships() {
    let (world, job) = edited("happily report", &["--max-tokens", "20000"]).await;
    assert!(world.model.calls_at("rewrite").is_empty());
    assert_eq!(job["status"], "done", "{job:#}");
}

#[tokio::test]
async fn an_edit_that_cannot_be_made_does_not_spoil_a_pass() {
    let world = world().await;
    world.model.script(|call| match call.node.as_str() {
        "evaluate" => judged(85, &[("", "Say how to store it.")]),
        "rewrite" => Reply::status(400, "no"),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", SHORT]).await;
    assert_has(&world.model.calls_at("rewrite")[0].prompt, "Say how to store it.");
    assert_has(&job["degraded"], "was not edited");
    assert_eq!(job["status"], "done");
}

#[tokio::test]
async fn a_weak_draft_that_no_edit_betters_needs_review() {
    let world = world().await;
    world.model.at("evaluate", |call| {
        if is_ranking(call) { preferring(call, "nothing") } else { judged(70, &[]) }
    });
    let written = world.run(&["write", SHORT, "--strict"]).await.exits(3);
    assert_eq!(
        written.stdout.trim(),
        world.model.calls_at("draft")[0].reply.as_ref().unwrap().replace(" \n", "\n")
    );
    assert_has(written.stderr, "it scored 70, under the pass mark of 75");
}

#[tokio::test]
async fn headings_that_the_brief_rules_out_are_edited_away() {
    let world = world().await;
    world.model.script(|call| match call.node.as_str() {
        "route" => reading(json!({"forbids_headings": "yes"})),
        "draft" => padded(call, "夜里泡上。\n\n## 研磨"),
        "rewrite" => replaced(call, "## 研磨", ""),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", "写一篇200字的文章，介绍冷萃咖啡，不要用小标题"]).await;
    assert!(!string(&job["text"]).contains('#'), "{}", job["text"]);
    assert_eq!(
        (string(&job["status"]), &gate(&job["score"], "brief")["passed"]),
        ("done", &json!(true))
    );
}

#[tokio::test]
async fn a_demand_that_stays_unmet_holds_the_job_for_review() {
    let world = world().await;
    let assessment = json!({
        "demands": [{"number": 1, "note": "no price is given", "verdict": "unmet"}],
        "structure": 90, "relevance": 90, "tone": 90, "restraint": 90,
    });
    world.model.script(move |call| match call.node.as_str() {
        "route" => reading(json!({"must": ["Give the price"]})),
        "evaluate" if is_ranking(call) => Reply::text(
            json!({"versions": {"A": assessment, "B": assessment, "C": assessment}, "best": "A"}),
        ),
        "evaluate" => Reply::text(&assessment),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", SHORT]).await;
    assert_has(&world.model.calls_at("rewrite")[0].prompt, "Give the price (no price is given)");
    assert_has(&job["review"], "the brief gate failed");
}
