use serde_json::json;

use crate::*;

#[tokio::test]
async fn adding_a_folder_again_replaces_what_changed_and_every_job_searches_it() {
    let world = world().await;
    let _up = world.up(&[]).await;
    world.file(
        "docs/brew.html",
        "<title>Brewing</title><script>x()</script><p>Cold brew steeps for 12 hours.</p>",
    );
    world.file(
        "docs/inner/机器.txt",
        encoding_rs::GB18030.encode("全自动咖啡机每个月需要除垢，否则水管会堵塞。").0,
    );
    world.file("docs/logo.png", "not text");
    assert_eq!(
        column(&world.json(&["library", "add", "docs"]).await, "/change"),
        ["added", "added"]
    );

    world.file("docs/brew.html", "<title>Brewing</title><p>Cold brew steeps for 16 hours.</p>");
    world.file("docs/empty.md", "");
    let again = world.run(&["library", "add", "./docs/", "--json"]).await.exits(2);
    assert_eq!(column(&again.json(), "/change"), ["replaced", "unchanged"]);
    assert_has(again.stderr, "docs/empty.md");
    assert_eq!(
        column(&world.json(&["library", "list"]).await, "/name"),
        ["docs/brew.html", "docs/inner/机器.txt"]
    );
    assert_eq!(
        column(&world.json(&["library", "search", "咖啡"]).await, "/source"),
        ["docs/inner/机器.txt"]
    );

    let job = world.json(&["write", SHORT]).await;
    assert_eq!(column(&job["citations"], "/passage"), ["Cold brew steeps for 16 hours."]);

    world.json(&["workspace", "create", "other"]).await;
    assert_eq!(world.json(&["write", SHORT, "--workspace", "other"]).await["citations"], json!([]));
    assert_eq!(world.json(&["library", "remove", "docs"]).await["removed"], 2);
    assert_eq!(world.json(&["write", SHORT]).await["citations"], json!([]));
    world.run(&["library", "remove", "docs"]).await.refuses("library list");
}

#[tokio::test]
async fn adding_a_folder_again_drops_only_what_was_deleted_from_it() {
    let world = world().await;
    let _up = world.up(&[]).await;
    for name in ["a/docs/1.md", "a/docs/2.md", "a/docs/3.md", "a/docs/in/4.md", "b/docs/5.md"] {
        world.file(name, NOTES);
    }
    world.file("docs-old/6.md", NOTES);
    let names = async || column(&world.json(&["library", "list"]).await, "/name").join(" ");
    for folder in ["a/docs", "b/docs", "docs-old"] {
        world.json(&["library", "add", folder]).await;
    }
    assert_eq!(names().await, "docs-old/6.md docs/1.md docs/2.md docs/3.md docs/5.md docs/in/4.md");

    std::fs::remove_dir_all(world.path("a/docs/in")).unwrap();
    let again = world.json(&["library", "add", "a/docs"]).await;
    assert_eq!(column(&again, "/change"), ["removed", "unchanged", "unchanged", "unchanged"]);
    assert_eq!(again[0]["document"]["name"], "docs/in/4.md");

    // Moved, and with a file that can no longer be read.
    std::fs::rename(world.path("a"), world.path("c")).unwrap();
    std::fs::remove_file(world.path("c/docs/3.md")).unwrap();
    world.file("c/docs/2.md", "");
    world.run(&["library", "add", "c/docs"]).await.exits(2);
    assert_eq!(names().await, "docs-old/6.md docs/1.md docs/2.md docs/5.md");

    std::fs::remove_file(world.path("b/docs/5.md")).unwrap();
    world.json(&["library", "add", "b/docs"]).await;
    assert_eq!(names().await, "docs-old/6.md docs/1.md docs/2.md");
    world.run(&["library", "add", "b/docs"]).await.exits(2);
}

#[tokio::test]
async fn a_source_reads_the_same_in_every_encoding() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let text = "The café’s “cold brew” costs €4, and it steeps for 16 hours.";
    let utf16: Vec<_> =
        format!("\u{FEFF}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{FEFF}{text}").into_bytes(),
        utf16,
        encoding_rs::WINDOWS_1252.encode(text).0.into(),
    ] {
        world.file("notes.txt", bytes);
        assert_eq!(
            column(
                &world.json(&["write", SHORT, "--source", "notes.txt"]).await["citations"],
                "/passage"
            ),
            [text]
        );
    }
}
