use inkloop_testkit::model::{Reply, filler};
use serde_json::json;

use crate::*;

const CANADA: &str = "We ship to Canada.";

/// A finished job with a title and two sections.
async fn written(world: &World) -> Value {
    world.file("notes.md", NOTES);
    world.model.at("draft", |_| {
        let [first, second] = [1, 2].map(|seed| filler(48, false, &mut fastrand::Rng::with_seed(seed)));
        Reply::text(format!("# Cold brew\n\n## Orders\n\nOrders rose 12% [1]. {CANADA}\n\n{first}\n\n## Taste\n\nIt is smooth.\n\n{second}"))
    });
    world.json(&["write", SHORT, "--source", "notes.md"]).await
}

#[tokio::test]
async fn a_revision_changes_what_it_names_and_keeps_its_length_unless_told() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let first = written(&world).await;
    let id = string(&first["id"]);

    world
        .model
        .at("rewrite", |call| replaced(call, "We ship", "See https://made.up, we no longer ship"));
    let revised = world.json(&["revise", id, "Say that we no longer ship to Canada"]).await;
    assert_eq!(path(&revised), "recall rewrite verify evaluate format verify reflect remember");
    assert_eq!((string(&revised["status"]), string(&revised["revises"])), ("done", id));
    assert_eq!(
        string(&revised["text"]),
        string(&first["text"]).replace("We ship", "See, we no longer ship")
    );
    assert_eq!(revised["brief"]["words"], 120);
    let mut kept = world.json(&["jobs", "show", id]).await;
    assert_eq!(
        (&kept["feedback"][0]["learned"], &kept["verdict"]),
        (&json!(true), &json!("revised"))
    );
    (kept["feedback"], kept["verdict"], kept["version"]) = (json!([]), "".into(), 1.into());
    assert_eq!(kept, first);

    let cuts = json!([{"paragraph": 2, "new": ""}, {"paragraph": 5, "new": ""}, {"paragraph": 7, "new": ""}]);
    world.model.at("rewrite", move |_| Reply::text(json!({"length": "changed", "edits": cuts})));
    let shorter = world.json(&["revise", id, "Shorter, and no headings"]).await;
    assert!(
        !string(&shorter["text"]).contains("## Orders") && shorter["words"].as_u64() < Some(70)
    );
    assert_eq!(shorter["status"], "done");

    let one = world.json(&["revise", id, "Shorter", "--section", "2"]).await;
    assert!(
        string(&one["text"]).contains("## Orders") && !string(&one["text"]).contains("## Taste")
    );
    world.run(&["revise", id, "More", "--section", "4"]).await.refuses("from 1 to 2");
    world.run(&["revise", id, " "]).await.refuses("say what to change");
}

#[tokio::test]
async fn a_revision_starts_from_the_editors_text_and_trusts_what_they_wrote() {
    const OURS: &str =
        "Orders rose 14% [1]. Some 73% order again at https://shop.example/again today.";
    let world = world().await;
    let _up = world.up(&[]).await;
    let first = written(&world).await;
    let edited = string(&first["text"]).replace("Orders rose 12% [1].", OURS);
    world.file("edited.md", &edited);
    teach(&world, &first, &["--edited", "edited.md"]).await;

    world.model.script(|call| match call.node.as_str() {
        "rewrite" => {
            let edit = replacement(call, "smooth", "soft");
            let bolder = json!({"paragraph": edit["paragraph"], "new": "It is silky."});
            Reply::text(json!({"edits": [edit], "bolder": [bolder]}))
        }
        "evaluate" => preferring(call, "silky"),
        _ => Reply::Usual,
    });
    let revised =
        world.json(&["revise", string(&first["id"]), "Find a better word than smooth"]).await;
    assert_eq!(
        (string(&revised["status"]), string(&revised["text"])),
        ("done", &*edited.replace("smooth", "silky"))
    );
}
