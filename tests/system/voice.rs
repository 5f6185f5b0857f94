use serde_json::json;

use crate::*;

fn chatty(thing: &str) -> String {
    format!(
        "# Our {thing}\n\nYou'll love this {thing}! We tried it 47 times. It's great. Want one?\n\nWe think you will. Grab \
         your {thing} and go. Don't wait. You can thank us later!\n\nIt's small. It's light. We use ours daily. You can \
         too.\n\nSee you on the trail."
    )
}

#[tokio::test]
async fn a_teams_articles_give_each_channel_and_language_a_voice_that_is_never_cited() {
    let world = world().await;
    let _up = world.up(&[]).await;
    for thing in ["stove", "tent", "lamp"] {
        world.file(&format!("old/2025/{thing}.md"), chatty(thing));
    }
    let chinese = "姐妹们，这个小炉子真的太好用啦！我们试了好多次，每次都很稳。你想不想要一个呢？赶紧带上它去露营吧，别再等啦！";
    world.file("old/公众号/炉子.txt", encoding_rs::GB18030.encode(chinese).0);
    world.file("old/broken.pdf", "not a PDF");

    world.model.at("reflect", |call| call.answering(json!({"humour": "Tease the weather."})));
    let learned = world.run(&["voice", "learn", "old", "--json"]).await.exits(0);
    assert_has(&learned.stderr, "broken.pdf");
    assert_eq!(
        (column(&learned.json(), "/channel"), column(&learned.json(), "/lang")),
        (vec!["".into(), "wechat".into()], vec!["en".into(), "zh".into()])
    );

    let job = world.json(&["write", "Write a 120-word post about our stove"]).await;
    world.file("final.md", "The stove is small.");
    teach(&world, &job, &["--edited", "final.md"]).await;
    for node in ["draft", "evaluate", "compare"] {
        let prompt = &world.model.calls_at(node)[0].prompt;
        assert_has(prompt, "- Humour: Tease the weather.");
        assert_has(prompt, "We tried it 47 times.");
    }
    assert!(job["citations"] == json!([]) && !last_draft_prompt(&world).contains("<sources>"));
    for (channel, has_voice) in [("微信", true), ("zhihu", false)] {
        world.json(&["write", "写一篇120字的文章介绍露营", "--channel", channel]).await;
        assert_eq!(last_draft_prompt(&world).contains("姐妹们"), has_voice);
    }

    world.pipe(&["voice", "set", "-", "--lang", "en"], "Sound like a ranger.").await.exits(0);
    world.json(&["voice", "learn", "old"]).await;
    assert_eq!(
        world.run(&["voice", "show", "--guide", "--lang", "en"]).await.stdout,
        "Sound like a ranger.\n"
    );
    assert_eq!(
        column(&world.json(&["voice", "remove", "--channel", "WeChat"]).await, "/lang"),
        ["en"]
    );
    world
        .run(&["voice", "learn", "old/broken.pdf"])
        .await
        .refuses("no article could be learned from");
}
