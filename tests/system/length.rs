use inkloop_core::text;
use inkloop_testkit::model::Reply;
use serde_json::json;

use crate::*;

#[tokio::test]
async fn a_models_habit_is_corrected_and_then_remembered() {
    for (factor, brief, asked) in
        [(0.5, SHORT, 120), (1.6, LONG, 1000), (0.5, "写一篇1000字的文章，介绍冷萃咖啡", 1000)]
    {
        let world = world().await;
        let _up = world.up(&[]).await;
        world.model.script(move |call| call.scaled(factor));
        let mut extra_calls = Vec::new();
        for _ in 0..2 {
            let job = world.json(&["write", brief]).await;
            assert_eq!(job["status"], "done", "{job:#}");
            assert!(
                job["words"].as_u64().unwrap().abs_diff(asked) <= asked / 20,
                "{}",
                job["words"]
            );
            let calls =
                world.model.calls_at("draft").iter().filter(|call| call.job == job["id"]).count();
            extra_calls.push(calls - path(&job).matches("draft").count());
        }
        assert_eq!(extra_calls, [1, 0]);
    }
}

#[tokio::test]
async fn a_model_that_always_stops_early_is_continued() {
    let world = world().await;
    world.model.at("draft", |call| call.scaled(40.0 / f64::from(call.words())));
    let job = world.json(&["write", SHORT]).await;
    assert_eq!((string(&job["status"]), &job["words"]), ("done", &json!(120)));
}

#[tokio::test]
async fn twenty_thousand_words_fit_a_small_context() {
    let world = world().await;
    world.settings("[models.default]\ncontext_tokens = 4096\n");
    world.file("notes.md", NOTES);
    let job = world
        .json(&["write", "Write a 20,000-word guide to cold brew", "--source", "notes.md"])
        .await;
    assert_near(&job["words"], 20_000);
    assert_eq!(job["degraded"], json!([]));
    for call in world.model.calls() {
        let prompt = text::estimate_tokens(&call.system) + text::estimate_tokens(&call.prompt);
        assert!(
            prompt + text::estimate_tokens(call.reply.as_ref().unwrap()) <= 4096,
            "{}",
            call.node
        );
    }
    let drafts = world.model.calls_at("draft");
    let opening =
        |index: usize| text::head(drafts[index].reply.as_ref().unwrap().lines().next().unwrap(), 8);
    assert_eq!(drafts.len(), path(&job).matches("draft").count());
    assert_has(&drafts[20].prompt, &format!("voice of its opening:\n<text>\n{}", opening(0)));
    assert_has(&drafts[20].prompt, "Already said");
}

#[tokio::test]
async fn packaging_and_repeats_never_reach_the_article() {
    const SAID: &str = "Cold brew rewards those who plan one night ahead.";
    let world = world().await;
    world.model.at("draft", |call| {
        let Reply::Text(body) = padded(call, SAID) else { unreachable!() };
        Reply::text(format!("<think>Plan it.</think>Sure! Here is the section:\n\n```markdown\n{body}\n```\n\nLet me know if I should adjust it."))
    });
    let job = world.json(&["write", LONG]).await;
    let count = |part| string(&job["text"]).matches(part).count();
    assert_eq!([SAID, "Plan it", "Sure", "```", "adjust"].map(count), [1, 0, 0, 0, 0]);
    assert_eq!(job["status"], "done");
}

#[tokio::test]
async fn a_bad_outline_goes_back_a_bounded_number_of_times() {
    let world = world().await;
    world.model.at("precheck", |_| {
        Reply::text(json!({"verdict": "flawed", "fault": "Say how to store it."}))
    });
    let job = world.json(&["write", LONG]).await;
    assert_has(path(&job), "gather outline precheck outline precheck outline precheck draft");
    assert_has(&world.model.calls_at("outline")[1].prompt, "Say how to store it.");
}

#[tokio::test]
async fn only_the_section_in_another_language_is_written_again() {
    let world = world().await;
    world.model.at("draft", |call| match call.earlier {
        1 => Reply::text(inkloop_testkit::model::filler(
            call.words(),
            true,
            &mut fastrand::Rng::with_seed(1),
        )),
        _ => Reply::Usual,
    });
    let job = world.json(&["write", LONG]).await;
    assert_eq!((string(&job["status"]), world.model.calls_at("rewrite").len()), ("done", 1));
    assert!(!string(&job["text"]).contains(text::is_ideograph));
}
