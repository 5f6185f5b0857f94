//! What the writer and the judge see of the sources.

use inkloop_testkit::model::{Reply, filler};
use serde_json::json;

use crate::*;

/// 6,000 words.
fn paragraphs() -> Vec<String> {
    let random = &mut fastrand::Rng::with_seed(1);
    (0..40).map(|_| filler(150, false, random).replace("\n\n ", " ").replace("\n\n", " ")).collect()
}

#[tokio::test]
async fn a_source_that_fits_reaches_each_node_whole_and_in_order() {
    let (world, paragraphs) = (world().await, paragraphs());
    world.file("file.md", paragraphs.join("\n\n"));
    world.model.at("draft", |call| padded(call, "It opens with amber things [1]."));
    let job = world.json(&["write", LONG, "--source", "file.md"]).await;
    assert_eq!((string(&job["status"]), &job["degraded"]), ("done", &json!([])));

    let draft = world.model.calls_at("draft").remove(0);
    let opening = draft.prompt.split_inclusive("</brief>").next().unwrap();
    let places: Vec<_> = paragraphs.iter().map(|it| opening.find(it.as_str()).unwrap()).collect();
    assert!(places.is_sorted());
    for node in ["sketch", "outline", "verify", "evaluate", "format"] {
        let call = world.model.calls_at(node).remove(0);
        assert!(call.system == draft.system && call.prompt.starts_with(opening), "{node}");
    }
    assert!(
        ["route", "reflect"]
            .iter()
            .all(|node| !world.model.calls_at(node)[0].prompt.contains(&paragraphs[0]))
    );
}

#[tokio::test]
async fn every_part_of_a_source_that_does_not_fit_is_digested_and_the_job_says_so() {
    let (world, paragraphs) = (world().await, paragraphs());
    world.settings("[models.default]\ncontext_tokens = 8000\n");
    world.file("file.md", paragraphs.join("\n\n"));
    world.model.at("digest", |call| {
        let last = call.passages().pop().unwrap().0;
        Reply::text(
            json!({"notes": [{"text": format!("Noted up to {last}."), "passages": [last]}]}),
        )
    });
    let job = world.json(&["write", SHORT, "--source", "file.md"]).await;

    let digests = world.model.calls_at("digest");
    assert!(paragraphs.iter().all(|it| digests.iter().any(|call| call.prompt.contains(it))));
    assert_eq!(last_draft_prompt(&world).matches("Noted up to").count(), digests.len());
    assert_has(&job["degraded"], &format!("each of their {} parts was condensed", digests.len()));
}

#[tokio::test]
async fn the_library_gives_a_table_whole_and_is_searched_again_for_what_is_missing() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let rows: String = (2001..=2030)
        .map(|year| {
            format!("| {year} | {} |\n", if year == 2015 { "nitro kegs" } else { "plain jars" })
        })
        .collect();
    world.file("range.md", format!("| Year | Line |\n|---|---|\n{rows}"));
    world.json(&["library", "add", "range.md"]).await;
    world.model.at("outline", |_| {
        Reply::text(json!({"parts": [{"goal": "All of it"}], "missing": ["nitro kegs"]}))
    });
    let job = world.json(&["write", LONG]).await;

    assert_has(path(&job), "sketch outline gather precheck draft");
    assert!(!world.model.calls_at("outline")[0].prompt.contains("nitro"));
    let prompt = last_draft_prompt(&world);
    let places: Vec<_> =
        (2001..=2030).map(|year| prompt.find(&format!("Year: {year}")).unwrap()).collect();
    assert!(places.is_sorted());
}

#[tokio::test]
async fn material_pasted_into_a_brief_is_a_source() {
    let world = world().await;
    let _up = world.up(&[]).await;
    for (sentence, status) in [("Orders grew 12%.", "done"), ("Orders grew 47%.", "needs_review")] {
        world.model.script(move |call| match call.node.as_str() {
            "route" => reading(json!({"intent": "report", "has_material": "yes"})),
            "draft" => padded(call, sentence),
            "rewrite" => Reply::status(400, "no"),
            _ => Reply::Usual,
        });
        let job = world.json(&["write", &format!("A 120-word report from this: {NOTES}")]).await;
        assert_eq!(job["status"], status, "{}", job["review"]);
        assert!(!string(&job["text"]).contains("Too few sources"));
    }
}
