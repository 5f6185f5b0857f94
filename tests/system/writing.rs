use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

#[tokio::test]
async fn a_brief_becomes_a_cited_article() {
    let world = world().await;
    world.file("notes.md", NOTES);
    let job = world.json(&["write", LONG, "--source", "notes.md"]).await;

    assert_eq!(
        path(&job),
        "route recall plan gather digest outline precheck draft draft draft verify evaluate format reflect remember"
    );
    assert_eq!(
        (&job["status"], &job["error"], &job["intent"], &job["playbook_version"]),
        (&json!("done"), &json!(null), &json!("article"), &json!(1))
    );
    assert_near(&job["words"], 1000);
    assert_eq!((&job["brief"]["words"], &job["brief"]["lang"]), (&json!(1000), &json!("en")));
    assert_eq!(string(&job["trace_id"]).len(), 32);
    assert_eq!(
        (&job["citations"][0]["n"], &job["citations"][0]["source"]),
        (&json!(1), &json!("notes.md"))
    );
    assert_has(&job["citations"][0]["passage"], "grew 12% in 2025");
    assert!(string(&job["text"]).starts_with(&format!("# {}\n", string(&job["title"]))));
    assert!(string(&job["text"]).ends_with("## References\n\n[1] Notes, notes.md"));

    let calls = world.model.calls();
    assert_eq!(job["usage"]["calls"], calls.len());
    assert!(calls.iter().all(|call| call.job == job["id"] && path(&job).contains(&call.node)));
    assert_eq!(world.json(&["jobs", "show", string(&job["id"])]).await, job);
    assert_eq!(world.json(&["jobs", "trace", string(&job["id"])]).await, job["steps"]);
}

#[tokio::test]
async fn the_text_alone_goes_to_standard_output_or_a_file() {
    let world = world().await;
    let (brief, _, _) = encoding_rs::GB18030.encode("写一篇一百字左右的文章，介绍冷萃咖啡");
    let printed = world.pipe(&["write", "-"], brief).await.exits(0);
    assert_eq!(inkloop_core::text::count_words(&printed.stdout), 100);
    assert!(world.model.calls_at("draft")[0].prompt.ends_with(" 100 字."));

    assert_eq!(world.run(&["write", SHORT, "-o", "post.md"]).await.exits(0).stdout, "");
    assert_eq!(
        inkloop_core::text::count_words(&std::fs::read_to_string(world.path("post.md")).unwrap()),
        120
    );
}

#[tokio::test]
async fn a_draft_under_the_pass_mark_is_rewritten_where_it_is_at_fault() {
    let world = world().await;
    let judgement = json!({
        "structure": 100, "relevance": 100, "tone": 100, "restraint": 0,
        "faults": [{"dimension": "restraint", "quote": "hereby announce", "advice": "Loosen up."}],
    });
    // The filler is off the subject, which would be a fault of every section.
    world
        .run(&["workspace", "set", "--weight", "restraint=3", "--weight", "relevance=0"])
        .await
        .exits(0);
    world.model.script(move |call| match (call.node.as_str(), call.earlier) {
        ("draft", 1) => padded(call, "We hereby announce the beverage."),
        ("evaluate", 0) => Reply::text(&judgement),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", LONG]).await;

    assert_has(path(&job), "evaluate rewrite verify evaluate format");
    assert_eq!(job["status"], "done");
    let (drafts, rewrites) = (world.model.calls_at("draft"), world.model.calls_at("rewrite"));
    assert_eq!(rewrites.len(), 1);
    assert_has(&rewrites[0].prompt, "Loosen up.");
    for kept in [&drafts[0], &rewrites[0], &drafts[2]] {
        assert_has(string(&job["text"]), kept.reply.as_ref().unwrap().lines().last().unwrap());
    }
    assert!(!string(&job["text"]).contains("hereby"));
}

#[tokio::test]
async fn the_best_draft_wins_and_a_weak_one_needs_review() {
    let world = world().await;
    world.model.at("evaluate", |call| judged([50, 20][call.earlier], &[]));
    let written = world.run(&["write", SHORT, "--strict"]).await.exits(3);
    assert_eq!(
        written.stdout.trim(),
        world.model.calls_at("draft")[0].reply.as_ref().unwrap().replace(" \n", "\n")
    );
    assert_has(written.stderr, "under the pass mark of 75");
    assert_has(world.run(&["write", SHORT]).await.exits(0).stderr, "needs review");
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_continued() {
    let world = world().await;
    world.model.at("draft", |call| {
        if call.earlier == 0 {
            Reply::Truncated("It starts well. Then it bre".into())
        } else {
            Reply::Usual
        }
    });
    let job = world.json(&["write", SHORT]).await;
    assert!(string(&job["text"]).starts_with("It starts well.\n\nThe "));
    assert_eq!((&job["status"], &job["words"]), (&json!("done"), &json!(120)));
}

#[tokio::test]
async fn hostile_bytes_and_a_huge_reply_break_nothing() {
    let world = world().await;
    world.model.script(|call| match (call.node.as_str(), call.earlier) {
        ("draft", _) => {
            Reply::text("A NUL\0 here. ".to_owned() + &"On and on it goes. ".repeat(400_000))
        }
        ("rewrite", _) => {
            let body =
                b"{\"choices\":[{\"message\":{\"content\":\"Bad \xff\xfe bytes.\"}}]}".to_vec();
            Reply::Http { status: 200, retry_after: None, body }
        }
        _ => Reply::Usual,
    });
    world.file("notes.md", b"Orders of cold brew\0 grew 12% in caf\xc3\xa9s, \xff they say in the north of the country.");
    let job = world
        .pipe(&["write", "-", "--source", "notes.md", "--json"], format!("{SHORT}\0 please"))
        .await
        .exits(0)
        .json();
    assert_eq!((&job["status"], &job["degraded"]), (&json!("needs_review"), &json!([])));
    assert!(string(&job["text"]).len() < 20_000 && !job.to_string().contains("\\u0000"));
    assert_has(&world.model.calls_at("rewrite")[0].prompt, "A NUL here.");
}
