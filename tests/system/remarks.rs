//! How a comment is understood, and an editor's say on that.

use inkloop_testkit::{
    model::{Reply, remark},
    newsroom::brief,
    until,
};
use serde_json::json;

use crate::*;

fn reads(world: &World, remarks: Value) {
    world.model.script(move |call| match call.asks_for("remarks") {
        true => Reply::text(json!({"remarks": remarks})),
        false => Reply::Usual,
    });
}

async fn next_prompt(world: &World, number: usize) -> String {
    world.json(&["write", &brief(number)]).await;
    last_draft_prompt(world)
}

#[tokio::test]
async fn each_remark_is_reported_and_reaches_no_further_than_its_scope() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let job = world.json(&["write", &brief(0)]).await;
    let said = ["Leave out the Berlin store.", "Sound calm.", "No emoji.", "We have two shops."];
    let fact = json!({"said": said[3], "about": "fact", "advice": said[3], "scope": "all"});
    let remarks = [remark(said[0], "text"), remark(said[1], "kind"), remark(said[2], "all"), fact];
    reads(&world, json!(remarks));
    let (id, comment) = (string(&job["id"]), format!("{} 辛苦了。", said.join(" ")));
    let printed = world.run(&["feedback", id, "--comment", &comment]).await.exits(0).stdout;
    for understood in [
        "for this text only",
        "for this kind of job: Sound calm.",
        "for all jobs: No emoji.",
        "a fact, for the notes: We have two shops.",
        "remark 5",
    ] {
        assert_has(&printed, understood);
    }
    let told = async |number| {
        let prompt = next_prompt(&world, number).await;
        said.map(|it| prompt.contains(it))
    };
    assert_eq!(told(4).await, [false, true, true, true]);
    assert_eq!(told(1).await, [false, false, true, true]);

    world.json(&["feedback", id, "--scope", "2=all", "--undo", "3", "--undo", "4"]).await;
    assert_eq!(told(2).await, [false, true, false, false]);
    world.run(&["feedback", id, "--undo", "9"]).await.refuses("no remark 9");
}

#[tokio::test]
async fn a_lower_bound_splits_no_paragraph_and_words_that_were_not_said_are_no_check() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let job = world.json(&["write", SHORT]).await;
    let checked = |said, check| json!({"said": said, "about": "writing", "advice": said, "scope": "all", "checks": [check]});
    let bound = json!({"kind": "paragraph_at_least", "number": 3, "unit": "sentences"});
    let guess = json!({"kind": "avoid", "text": "赋能"});
    reads(&world, json!([checked("每段不少于三句。", bound), checked("少用套话。", guess)]));
    let args = ["feedback", string(&job["id"]), "--comment", "每段不少于三句。少用套话。"];
    let checks = column(&world.json(&args).await["remarks"], "/check");
    assert!(checks[0].contains("at least 3") && checks[1].is_empty(), "{checks:?}");

    let next = world.json(&["write", "Write a 120-word post about tax"]).await;
    let shape = |job: &Value| string(&job["text"]).matches("\n\n").count();
    assert_eq!((shape(&next), &next["score"]["broken"]), (shape(&job), &json!(0)));
}

#[tokio::test]
async fn a_comment_binds_nothing_until_a_model_has_read_it_and_then_reaches_a_revision() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let job = world.json(&["write", SHORT]).await;
    let (id, said) = (string(&job["id"]), ["Be calm.", "Leave the buyer out."]);
    world.model.script(|_| Reply::status(400, "no"));
    let given = world.run(&["feedback", id, "--comment", &said.join(" ")]).await.exits(0);
    assert_has(given.stderr, "the feedback is stored");
    assert!(!world.json(&["memory", "list"]).await.to_string().contains("buyer"));

    // The model misquotes the one-off.
    reads(&world, json!([remark(said[0], "all"), remark("Leave the buyer unnamed.", "text")]));
    world.json(&["feedback", id, "--rating", "3"]).await;
    let shown = world.json(&["jobs", "show", id]).await;
    assert_eq!(column(&shown["feedback"][0]["remarks"], "/scope"), ["all", "text"]);
    world.json(&["revise", id, "Shorten the ending."]).await;
    let prompt = world.model.calls_at("rewrite").pop().unwrap().prompt;
    assert_eq!(said.map(|it| prompt.contains(it)), [true, false]);
}

#[tokio::test]
async fn undoing_goes_back_along_a_chain_and_a_forgotten_comment_can_be_given_again() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let job = world.json(&["write", SHORT]).await;
    let id = string(&job["id"]);
    let say = async |line: &str| {
        let comment = format!("Sign off with “{line}”");
        world.json(&["feedback", id, "--comment", &comment]).await["remarks"][0].take()
    };
    let forgotten = say("Bye").await;
    world.json(&["memory", "forget", string(&forgotten["lesson_id"])]).await;
    say("Bye").await;
    let later = [say("Cheers").await, say("Ciao").await];
    world.json(&["memory", "edit", string(&later[1]["lesson_id"]), "--scope", "all"]).await;
    for remark in later {
        world.json(&["feedback", id, "--undo", &remark["id"].to_string()]).await;
    }
    let live = world.json(&["memory", "list", "--like", "Sign off"]).await;
    assert_eq!(column(&live, "/lesson"), ["Sign off with “Bye”"]);
}

#[tokio::test]
async fn lessons_that_were_kept_as_written_are_read_later() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let unread =
        |lesson| json!({"lesson": lesson, "scope": "*", "source": "comment", "unread": true});
    let lessons = json!(["No emoji.", "Add the Berlin store."].map(unread));
    world.file("saved/experiences.yaml", json!({"format": 1, "experiences": lessons}).to_string());
    world.model.script(|call| {
        let nature = |line: &str| if line.contains("Berlin") { "one_text" } else { "lasting" };
        let lines = call.tagged("notes").first().unwrap_or(&"").lines().zip(1..);
        let read = lines.map(|(line, number)| json!({"number": number, "nature": nature(line)}));
        match call.asks_for("lines") {
            true => Reply::text(json!({"lines": Vec::from_iter(read)})),
            false => Reply::Usual,
        }
    });
    world.json(&["memory", "import", "saved"]).await;
    until("the one-off to retire", async || {
        let live = world.json(&["memory", "list"]).await.to_string();
        (live.contains("No emoji.") && !live.contains("Berlin")).then_some(())
    })
    .await;
}

#[tokio::test]
async fn an_editor_is_told_of_what_the_sources_lack_or_deny_before_it_is_delivered() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.json(&["workspace", "set", "--folder", "on"]).await;
    world.file("notes.md", NOTES);
    world.model.script(|call| match call.node.as_str() {
        "evaluate" => call.scoring(|_| 40),
        "verify" => call.ruling("Orders fell", "contradicted", "the source says that they grew"),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", SHORT, "--source", "notes.md"]).await;
    world.file("final.md", "Orders fell 12% in 2025. Prices fell 47%.");
    let approve = ["feedback", string(&job["id"]), "--approve"];
    let held = world.run(&[&approve[..], &["--edited", "final.md", "--strict"]].concat()).await;
    assert_has(&held.stdout, "no source has 47%");
    assert_has(&held.stdout, "the source says that they grew: Orders fell 12%");
    assert_has(world.model.calls_at("verify").pop().unwrap().prompt, "grew 12%");
    assert!(held.code != Some(0) && !held.stdout.contains("no source has 12%"), "{held:?}");
    let published =
        || world.texts_in("home/articles").into_iter().find(|it| !it.contains("review"));
    assert_eq!(published(), None);

    let strictly = [&approve[..], &["--strict"]].concat();
    world.json(&strictly).await;
    until("the delivery", async || published()).await;

    // What the judge misses in the edit, it may find at the approval.
    world.file("final.md", "Orders shrank in 2025.");
    world.json(&["feedback", string(&job["id"]), "--edited", "final.md"]).await;
    world.model.at("verify", |call| call.ruling("shrank", "contradicted", "they grew"));
    assert_has(world.run(&strictly).await.exits(3).stdout, "they grew");
    assert_eq!(world.json(&strictly).await["approved"], true);
}
