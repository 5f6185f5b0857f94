use inkloop_testkit::model::{Gate, Reply};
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

#[tokio::test]
async fn one_lesson_from_many_jobs_and_workers_is_one_record_with_a_count() {
    let cluster = cluster().await;
    let _services = (cluster.serve_all_but(&[]).await, cluster.serve("memory"));
    let (world, together) = (&cluster.world, Gate::new());
    let held = together.clone();
    world.model.at("reflect", move |_| Reply::text(json!({"lesson": LESSON})).held(&held));
    for _ in 0..6 {
        world.submit(&[SHORT]).await;
    }
    world.model.until_calls("reflect", 6).await;
    together.cancel();
    world.run(&["jobs", "wait"]).await.exits(0);
    let records = world.json(&["memory", "list", "--all"]).await;
    assert_eq!((items(&records).len(), &records[0]["count"]), (1, &json!(6)));
}

#[tokio::test]
async fn a_lesson_in_other_words_or_another_language_adds_no_record() {
    let world = world().await;
    let _up = world.up(&[]).await;
    for lesson in [LESSON, "第一句就点题。", "Skip the warm-up."] {
        world.model.script(move |call| match call.node.as_str() {
            "reflect" => Reply::text(json!({"lesson": lesson})),
            "remember" => call.relating(|_, _| "same"),
            _ => Reply::Usual,
        });
        world.json(&["write", SHORT]).await;
    }
    let records = world.json(&["memory", "list", "--all"]).await;
    assert_eq!(
        (column(&records, "/lesson"), &records[0]["count"]),
        (vec![LESSON.into()], &json!(3))
    );
}

#[tokio::test]
async fn a_clash_that_the_model_missed_is_ended_when_either_lesson_is_next_seen() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.json(&["memory", "add", "--situation", "all", "--lesson", "Be formal."]).await;
    let teach = async |lesson: &'static str, is_awake: bool| {
        world.model.script(move |call| match call.node.as_str() {
            "reflect" => Reply::text(json!({"lesson": lesson})),
            "remember" if is_awake => call.relating(|new, kept| {
                if new.contains("formal") == kept.contains("formal") { "same" } else { "opposite" }
            }),
            _ => Reply::Usual,
        });
        world.json(&["write", SHORT]).await;
        column(&world.json(&["memory", "list"]).await, "/lesson")
    };
    assert_eq!(
        teach("Keep the tone chatty.", false).await,
        ["Be formal.", "Keep the tone chatty."]
    );
    assert_eq!(teach("Write as to a friend.", true).await, ["Be formal."]);
}

#[tokio::test]
async fn the_newer_lesson_prevails_and_an_editors_over_the_models() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let teach = async |lesson: &'static str| {
        world.model.script(move |call| match call.node.as_str() {
            "reflect" => Reply::text(json!({"lesson": lesson})),
            _ if call.asks_for("new_1") && lesson == "Good job!" => {
                call.answering(json!({"new_1": "useless"}))
            }
            _ if call.asks_for("pair_1_1") => call.relating(|_, _| "opposite"),
            _ => Reply::Usual,
        });
        world.json(&["write", SHORT]).await;
        column(&world.json(&["memory", "list"]).await, "/lesson")
    };
    assert_eq!(teach("Do not use emoji.").await, ["Do not use emoji."]);
    assert_eq!(teach("Use plenty of emoji.").await, ["Use plenty of emoji."]);
    let added =
        world.json(&["memory", "add", "--situation", SHORT, "--lesson", "Never use emoji."]).await;
    assert_eq!(column(&added["retired"], "/lesson"), ["Use plenty of emoji."]);
    assert_eq!(teach("Use plenty of emoji.").await, ["Never use emoji."]);
    assert_eq!(teach("Good job!").await, ["Never use emoji."]);
    assert_eq!(
        column(&world.json(&["memory", "list", "--all"]).await, "/status"),
        ["superseded", "superseded", "live"]
    );
    world
        .run(&["memory", "add", "--situation", SHORT, "--lesson", "Log in with password: hunter2"])
        .await
        .refuses("secret");
    world
        .run(&["memory", "add", "--situation", " ", "--lesson", LESSON])
        .await
        .refuses("situation is empty");
}

#[tokio::test]
async fn a_mistake_is_shown_as_one_and_its_lesson_earns_a_record() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.model.script(|call| match (call.node.as_str(), call.earlier) {
        ("evaluate", 0) => judged(40, &[("The", "The opening dawdles.")]),
        ("evaluate", _) => call.scoring(|text| if text.starts_with("At once") { 90 } else { 40 }),
        ("rewrite", _) => call.writing("At once, the point."),
        ("reflect", _) => Reply::text(json!({"lesson": LESSON})),
        _ => Reply::Usual,
    });
    world.json(&["write", SHORT]).await;
    world.model.at("reflect", |_| Reply::text(json!({"lesson": "Vary the length of sentences."})));
    world.json(&["write", SHORT]).await;
    let prompt = &world.model.calls_at("draft")[1].prompt;
    assert_has(prompt, &format!("a mistake to avoid: {LESSON}"));
    assert!(!prompt.contains("dawdles"), "what was found in one job stays out of the next");

    let mistakes = world.json(&["memory", "list", "--negative"]).await;
    assert_eq!(column(&mistakes, "/lesson"), [LESSON]);
    assert_eq!((&mistakes[0]["helped"], &mistakes[0]["hurt"]), (&json!(1), &json!(0)));
    let like =
        async |field| world.json(&["memory", "list", "--field", field, "--like", "edited"]).await;
    assert_eq!((like("handling").await, like("lesson").await), (mistakes, json!([])));
}

#[tokio::test]
async fn a_lesson_in_chinese_reaches_the_same_kind_of_job_in_english() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world
        .json(&["memory", "add", "--situation", "所有产品文案", "--lesson", "不要夸大功效。"])
        .await;
    world.model.at("route", |call| {
        assert_has(&call.prompt, "所有产品文案");
        call.answering(
            json!({"class_1": if call.brief().contains("product") { "yes" } else { "no" }}),
        )
    });
    let recalls = async |brief| column(&world.json(&["memory", "search", brief]).await, "/tier");
    assert_eq!(recalls("Write a product description for our new kettle").await, ["constraint"]);
    assert_eq!(recalls("Write a poem about our new kettle").await, [""; 0]);
}
