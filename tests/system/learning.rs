use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

const LESSON: &str = "Reach the point in the first sentence.";
const SIMILAR: &str = "Write a 120-word post about iced cold brew";

#[tokio::test]
async fn a_similar_brief_recalls_the_lesson_in_its_own_workspace_only() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.at("reflect", |_| Reply::text(json!({"lesson": LESSON})));
    let first = world.json(&["write", SHORT]).await;
    assert_eq!(first["recalled"], json!([]));

    let foreseen = world.json(&["memory", "search", SIMILAR]).await;
    let second = world.json(&["write", SIMILAR]).await;
    assert_eq!(
        (&second["recalled"], &foreseen[0]["lesson"], &foreseen[0]["tier"]),
        (&foreseen, &json!(LESSON), &json!("constraint"))
    );
    assert_has(&world.model.calls_at("draft")[1].prompt, LESSON);
    assert_eq!(
        world.json(&["memory", "search", "Quarterly tax filing deadlines"]).await,
        json!([])
    );

    world.json(&["workspace", "create", "星河"]).await;
    assert_eq!(world.json(&["memory", "search", SIMILAR, "--workspace", "星河"]).await, json!([]));
    assert_eq!(world.json(&["jobs", "list", "--workspace", "星河"]).await, json!([]));
    world
        .run(&["jobs", "show", string(&first["id"]), "--workspace", "星河"])
        .await
        .refuses("there is no job");
    assert_eq!(items(&world.json(&["workspace", "list"]).await).len(), 2);
}

#[tokio::test]
async fn a_failure_to_learn_does_not_downgrade_the_article() {
    let world = world().await;
    world.model.at("reflect", |_| Reply::status(400, "no"));
    let job = world.json(&["write", SHORT]).await;
    assert_has(path(&job), "reflect:escalate recover:degrade remember");
    assert_eq!((&job["status"], &job["degraded"]), (&json!("done"), &json!([])));
}

#[tokio::test]
async fn an_outage_teaches_nothing() {
    let world = world().await;
    world.model.at("evaluate", |_| Reply::status(400, "no"));
    world.json(&["write", SHORT]).await;
    assert_eq!(world.json(&["memory", "search", SHORT]).await, json!([]));
}

#[tokio::test]
async fn nothing_waits_for_ever_on_a_service_that_is_down() {
    let (unreflective, unwritten) = (world().await, world().await);
    let _up = (
        unreflective.up(&["--without", "evolution"]).await,
        unwritten.up(&["--without", "writer"]).await,
    );
    let (done, late) = tokio::join!(
        unreflective.json(&["write", SHORT]),
        unwritten.run(&["write", SHORT, "--deadline", "2s"])
    );
    assert_eq!(done["status"], "done");
    assert_has(path(&done), "reflect:stopped remember");
    assert_has(late.exits(1).stderr, "deadline has passed");
}
