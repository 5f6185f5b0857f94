//! Style guides, and all that applies to a brief.

use inkloop_testkit::{
    model::{Reply, remark},
    newsroom::brief,
};
use serde_json::json;

use crate::*;

#[tokio::test]
async fn a_guide_binds_every_job_until_it_is_replaced_or_removed() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let rules: Vec<_> =
        (1..=12).map(|number| format!("Mind point {number} of the code.")).collect();
    let list: String = rules.iter().map(|rule| format!("<li>{rule}")).collect();
    world.file("style.html", format!("<h1>Style</h1><p>No exclamation marks.<ul>{list}</ul>"));
    let printed = world.run(&["guide", "add", "style.html"]).await.exits(0).stdout;
    assert_has(&printed, &rules[11]);
    world.model.at("draft", |call| padded(call, "It is here!"));
    assert_has(&world.json(&["write", &brief(1)]).await["text"], "It is here.");
    rules.iter().for_each(|rule| assert_has(last_draft_prompt(&world), rule));

    world.file("style.html", "<p>No exclamation marks. 句子要短。");
    let again = world.run(&["guide", "add", "style.html"]).await.exits(0);
    assert_eq!(again.stderr.matches("no longer holds: Mind point").count(), 12);
    assert_has(world.run(&["guide", "list"]).await.exits(0).stdout, "style.html");
    world.json(&["guide", "remove", "style.html"]).await;
    assert_has(&world.json(&["write", &brief(2)]).await["text"], "It is here!");
    world.run(&["guide", "remove", "style.html"]).await.refuses("guide list");
}

async fn lessons(world: &World) -> Vec<String> {
    let all = world.json(&["memory", "list"]).await;
    let own = items(&all).iter().filter(|it| it["author"] == "editor");
    let mut live: Vec<_> = own.map(|it| string(&it["lesson"]).to_owned()).collect();
    live.sort();
    live.dedup();
    live
}

#[tokio::test]
async fn a_rule_stays_for_as_long_as_any_guide_or_editor_stands_behind_it() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let job = world.json(&["write", &brief(0)]).await;
    let (id, comment) = (string(&job["id"]), ["--comment", "No emoji. Be calm."]);
    world.file("old.md", "No emoji. Be brief.");
    world.file("new.md", "No emoji. Be brief. Be calm.");
    world.json(&["guide", "add", "old.md"]).await;
    teach(&world, &job, &comment).await;
    world.json(&["feedback", id, "--scope", "2=all"]).await;
    for _ in 0..2 {
        world.json(&["guide", "add", "new.md"]).await;
    }
    let all = ["Be brief.", "Be calm.", "No emoji."];
    assert_eq!(lessons(&world).await, all);

    assert_has(world.run(&["feedback", id, "--undo", "2"]).await.exits(0).stdout, "still told it");
    world.json(&["guide", "remove", "old.md"]).await;
    assert_eq!(lessons(&world).await, all);
    world.json(&["guide", "remove", "new.md"]).await;
    assert_eq!(lessons(&world).await, ["No emoji."]);
    world.json(&["feedback", id, "--undo", "1"]).await;
    assert_eq!(lessons(&world).await, [""; 0]);
}

#[tokio::test]
async fn a_new_version_of_a_guide_narrows_its_rules_and_takes_its_facts_away() {
    let world = world().await;
    let _up = world.up(&[]).await;
    // A line is `class | rule`, or a fact.
    world.model.script(|call| {
        let entry = |line: &str| match line.split_once(" | ") {
            Some((class, rule)) => {
                let mut entry = remark(rule, "all");
                entry["only_for"] = class.replace("any", "").into();
                entry
            }
            None => json!({"said": line, "about": "fact", "advice": line}),
        };
        match call.node.as_str() {
            _ if call.asks_for("rules") => Reply::text(
                json!({"rules": Vec::from_iter(call.tagged("text")[0].lines().map(entry))}),
            ),
            "remember" => {
                call.relating(|new, kept| match [new, kept].map(|it| it.contains("emoji")) {
                    [true, true] => "opposite",
                    _ => "different",
                })
            }
            "route" if call.asks_for("class_1") => call.answering(
                json!({"class_1": if call.brief().contains("poem") { "yes" } else { "no" }}),
            ),
            _ => Reply::Usual,
        }
    });
    let add = async |lines: &[&str]| {
        world.file("style.md", lines.join("\n\n"));
        world.run(&["guide", "add", "style.md"]).await.exits(0).stderr
    };
    let told = async |brief| {
        let guidance = world.json(&["guide", "show", brief]).await;
        let mut lines = column(&guidance["directions"], "/text");
        lines.sort();
        lines.join(" ")
    };
    let (exception, fact) = ("poems | Emoji are fine, emoji and all.", "We are in Leeds.");
    add(&[exception, "any | No emoji.", "any | No dashes.", fact, "We have two shops."]).await;
    let again = add(&[exception, "any | No emoji.", "poems | No dashes.", fact]).await;
    assert!(again.contains("holds: We have two shops.") && !again.contains("left out"), "{again}");
    assert_eq!(told(SHORT).await, "No emoji. We are in Leeds.");
    assert_eq!(
        told("Write a poem").await,
        "Emoji are fine, emoji and all. No dashes. We are in Leeds."
    );
    world.json(&["guide", "remove", "style.md"]).await;
    assert_eq!(told(SHORT).await, "");
}

#[tokio::test]
async fn a_guide_that_the_model_fails_to_read_changes_nothing() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file("style.md", "No emoji.");
    world.json(&["guide", "add", "style.md"]).await;
    world.file("style.md", "No dashes.");
    world.model.script(|_| Reply::status(400, "no"));
    assert_ne!(world.run(&["guide", "add", "style.md"]).await.code, Some(0));
    assert_eq!(column(&world.json(&["memory", "list"]).await, "/lesson"), ["No emoji."]);

    // A reading that quotes none of it is no reading, and the guide is read again later.
    let invented =
        json!({"rules": [{"said": "No puns.", "about": "writing", "advice": "No puns."}]});
    world.model.script(move |_| Reply::text(&invented));
    let kept = world.json(&["guide", "add", "style.md"]).await;
    assert_eq!((&kept[0]["lesson"], &kept[0]["unread"]), (&json!("No dashes."), &json!(true)));
}

#[tokio::test]
async fn all_that_applies_to_a_brief_is_shown_with_its_reason() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let job = world.json(&["write", &brief(0)]).await;
    teach(&world, &job, &["--comment", "Name the price."]).await;
    for (situation, lesson) in
        [("all", "Be exact."), ("everywhere", "Be warm."), ("全部", "少用成语。")]
    {
        world.json(&["memory", "add", "--situation", situation, "--lesson", lesson]).await;
    }
    world.json(&["workspace", "set", "--ban", "synergy"]).await;
    world.json(&["playbook", "pin", "Be kind."]).await;
    world.json(&["notes", "add", "memory", "We are in Leeds."]).await;
    let shown = async |number| {
        let guidance = world.json(&["guide", "show", &brief(number)]).await;
        let binding = items(&guidance["directions"]).iter().filter(|it| it["place"] != "tip");
        let mut lines: Vec<_> = binding
            .map(|it| ["place", "reason", "text"].map(|name| string(&it[name])).join(" "))
            .collect();
        lines.sort();
        lines
    };
    let mut expected = vec![
        "ban all_jobs synergy",
        "lesson all_jobs Be exact.",
        "lesson all_jobs Be warm.",
        "lesson all_jobs 少用成语。",
        "lesson this_kind Name the price.",
        "note all_jobs We are in Leeds.",
        "pin all_jobs Be kind.",
    ];
    assert_eq!(shown(4).await, expected);
    expected.remove(4);
    assert_eq!(shown(1).await, expected);

    let found = world.json(&["memory", "list", "--like", "成语"]).await;
    assert_eq!(json!(column(&found, "/lesson")), json!(["少用成语。"]));
}
