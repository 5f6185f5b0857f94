//! Where a job's own files may go, and where they may not.

use inkloop_testkit::{model::Reply, receiver::Receiver, site::Site, until};
use serde_json::json;

use crate::*;

const MEMO: &str = "# Project Falcon\n\n## Takeover terms\n\nOnline orders of cold brew grew 12% in \
                    2025, so we will buy Kestrel before the spring.\n";
const ORDERS: &str = "Write a 120-word post about online orders of cold brew";

fn jobs_that_saw(world: &World, words: &str) -> Vec<String> {
    let calls = world.model.calls().into_iter();
    let saw = calls.filter(|call| call.body.to_string().to_lowercase().contains(words));
    let mut jobs: Vec<_> = saw.map(|call| call.job).collect();
    jobs.sort();
    jobs.dedup();
    jobs
}

#[track_caller]
fn assert_names_nothing(text: &str) {
    for name in ["falcon", "takeover", "[1]", "internal document"] {
        assert!(!text.to_lowercase().contains(name), "`{name}` in: {text}");
    }
}

#[tokio::test]
async fn a_file_reaches_its_job_its_revisions_and_its_series_and_no_other() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("falcon.md", MEMO);
    let first = world.json(&["write", ORDERS, "--source", "falcon.md", "--series", "Deal"]).await;
    let revision = world.json(&["revise", string(&first["id"]), "shorten it"]).await;
    for other in [&[][..], &["--series", "Other"]] {
        assert_eq!(world.json(&[&["write", ORDERS], other].concat()).await["citations"], json!([]));
    }
    let second = world.json(&["write", ORDERS, "--series", "Deal"]).await;
    assert_eq!(column(&second["citations"], "/origin"), ["series"]);
    assert_eq!(jobs_that_saw(&world, "kestrel"), column(&json!([first, revision, second]), "/id"));

    // The series goes on with the file's latest version.
    world.file("falcon.md", MEMO.replace("Kestrel", "Osprey"));
    world.json(&["write", ORDERS, "--source", "falcon.md", "--series", "Deal"]).await;
    world.json(&["write", ORDERS, "--series", "Deal"]).await;
    let draft = world.model.calls_at("draft").pop().unwrap();
    assert!(matches!(draft.passages()[..], [(_, text)] if text.contains("Osprey")));
}

#[tokio::test]
async fn neither_a_finding_nor_an_edit_carries_a_file_into_a_lesson() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("falcon.md", MEMO);
    world.model.script(|call| match (call.node.as_str(), call.prompt.contains("Takeover")) {
        ("draft", true) => padded(call, "We like Kestrel very much."),
        ("reflect", _) if call.asks_for("lesson") => {
            Reply::text(json!({"lesson": "Reach the point in the first sentence."}))
        }
        ("evaluate", true) if !call.asks_for("versions") => {
            judged(40, &[("", "It omits the purchase of Kestrel.")])
        }
        _ => Reply::Usual,
    });
    let first = world.json(&["write", ORDERS, "--source", "falcon.md"]).await;
    assert_has(&first["text"], "We like Kestrel very");
    world.file("final.md", string(&first["text"]).replace("Kestrel ", ""));
    teach(&world, &first, &["--edited", "final.md"]).await;

    let later = world.json(&["write", ORDERS]).await;
    assert_eq!(later["recalled"][0]["negative"], true);
    assert_eq!(jobs_that_saw(&world, "kestrel"), [string(&first["id"])]);
}

#[tokio::test]
async fn what_is_delivered_names_no_private_source_and_the_editors_copy_does() {
    let (world, receiver) = (world().await, Receiver::start(|_| 200).await);
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--folder", "on", "--webhook", &receiver.url]).await;
    world.file("falcon.md", MEMO);
    world.model.at("draft", |call| padded(call, "# Cold brew\n\nOrders rose 12% [1]."));
    let job = world.json(&["write", SHORT, "--source", "falcon.md"]).await;
    assert_has(&job["text"], "[1] Project Falcon › Takeover terms, falcon.md");

    let folder = "home/articles/default";
    let file =
        until("the file", async || world.files_in(folder).pop().filter(|it| it.ends_with(".md")))
            .await;
    let file = std::fs::read_to_string(world.path(folder).join(file)).unwrap();
    let sent = receiver.nth(0).await.event["data"]["text"].to_string();
    for text in [file.rsplit("\n---\n").next().unwrap(), &sent] {
        assert_has(text, "Orders rose 12%.");
        assert_names_nothing(text);
    }

    // Nor does a title, or the reason for a review.
    let page = Site::start().await.page("/wiki", || Reply::text("A page."));
    world.model.at("draft", |call| padded(call, "# On falcon.md\n\nSee *Project Falcon*."));
    let job = world.json(&["write", SHORT, "--source", "falcon.md", "--source", &page]).await;
    assert_has(&job["review"], &page);
    let event = receiver.nth(1).await.event;
    assert_eq!(event["type"], "job.needs_review");
    until("the notice", async || {
        world.files_in(folder).pop().filter(|it| it.ends_with(".md") && it.starts_with("needs"))
    })
    .await;
    let all = format!("{event} {:?}", world.files_in(folder)).to_lowercase();
    assert!(!all.contains("falcon") && !all.contains("/wiki"), "{all}");
}

#[tokio::test]
async fn a_page_from_a_private_network_is_known_as_one() {
    let (world, site) = (world().await, Site::start().await);
    world.settings("[fetch]\nallow_hosts = [\"127.0.0.1\"]\n");
    let page = site.page("/wiki", || Reply::text("Cold brew steeps for 16 hours."));
    assert_eq!(
        world.json(&["write", SHORT, "--source", &page]).await["citations"][0]["internal"],
        true
    );
}

#[tokio::test]
async fn a_background_source_is_used_and_never_cited() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("falcon.md", MEMO);
    world.file("notes.md", "The roastery has been in Leeds since 2019.");
    world.file("plan.csv", format!("brief,source,background\n{SHORT},notes.md,falcon.md\n"));
    // A copy in the library is no way round.
    world.json(&["library", "add", "falcon.md"]).await;
    world.model.at("draft", |call| padded(call, "Leeds, since 2019 [1]. Orders rose 12% [2]."));

    let flags =
        world.json(&["write", SHORT, "--background", "falcon.md", "--source", "notes.md"]).await;
    let row = world.json(&["submit", "--batch", "plan.csv", "--wait"]).await[0].take();
    for job in [flags, row] {
        assert_eq!(
            (string(&job["status"]), &gate(&job["score"], "background")["passed"]),
            ("done", &json!(true))
        );
        assert_eq!(column(&job["citations"], "/source"), ["notes.md"]);
        assert_has(&job["text"], "since 2019 [1]. Orders rose 12%.");
        assert!(!string(&job["text"]).to_lowercase().contains("falcon"));
    }
    let prompt = last_draft_prompt(&world);
    assert_has(&prompt, "[2] (background: Project Falcon > Takeover terms) Online orders");
    assert_has(&prompt, "off the record");
    assert_eq!(prompt.matches("Kestrel").count(), 1);
}

#[tokio::test]
async fn a_quotation_of_a_background_source_is_reworded_or_holds_the_job() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("falcon.md", MEMO);
    let quotation = "She said “we will buy Kestrel” to us [1].";
    world.model.at("draft", move |call| padded(call, quotation));
    let reworded = world.json(&["write", SHORT, "--background", "falcon.md"]).await;
    assert_eq!(reworded["status"], "done");
    assert!(!string(&reworded["text"]).contains("Kestrel"));
    assert_has(&world.model.calls_at("rewrite")[0].prompt, "quotes or names a background source");

    world.model.script(move |call| match call.node.as_str() {
        "draft" => padded(call, quotation),
        "rewrite" => Reply::status(400, "no"),
        _ => Reply::Usual,
    });
    let held = world.json(&["write", SHORT, "--background", "falcon.md"]).await;
    assert_eq!(
        (string(&held["status"]), &gate(&held["score"], "background")["passed"]),
        ("needs_review", &json!(false))
    );
    assert!(!string(&held["text"]).contains("Kestrel"));
}
