//! Files that are easy to misread, as a job's writer gets them.

use serde_json::json;

use crate::*;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/system/cases");
const NORTH: &str = "The north shop opened in March and sold 410 kettles in its first year, most of them to students who live nearby and walk past the window each day.";
const SOUTH: &str = "The south shop closed in June after losing 95 orders to a flood that shut the street for most of the spring and kept the delivery vans from the door.";

#[tokio::test]
async fn each_file_reaches_the_writer_as_a_reader_sees_it() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let cases: [(&str, &[&str], &str); 8] = [
        ("symbol.docx", &["50 µg", "20 µg", "−18 degrees"], "20 mg"),
        ("fraction.docx", &["1/2 teaspoon", "10^4 litres"], "104"),
        ("struck.docx", &["costs $49 in", "free for 30 days"], "90 days"),
        ("clauses.docx", &["第一条 购买", "第二条 退货", "第三条 定制"], "- 购买"),
        ("radicals.pdf", &["西安门店的汽车销量增长了12%，人民币收入见下页，食品风险较低。"], "⻄"),
        ("gaps.pdf", &["South; 2025: 95; 2026: 140", "East; 2024: 77; 2025: 88"], "South; 95"),
        ("columns-by-row.pdf", &[NORTH, SOUTH], "March and The"),
        ("watermark.pdf", &[NORTH], "Staff copy"),
    ];
    for (name, right, wrong) in cases {
        world.json(&["write", SHORT, "--source", &format!("{CASES}/{name}")]).await;
        let prompt = last_draft_prompt(&world);
        right.iter().for_each(|part| assert_has(&prompt, part));
        assert!(!prompt.contains(wrong), "{name}: {prompt}");
    }
}

#[tokio::test]
async fn a_page_with_no_text_is_reported_by_its_number() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let scan = format!("{CASES}/second-page-scanned.pdf");
    let job = world.json(&["write", SHORT, "--source", &scan]).await;
    assert_has(&job["degraded"][0], "second-page-scanned.pdf, page 2 has no text");

    let added = world.run(&["library", "add", &scan, "--json"]).await.exits(0);
    assert_eq!(added.json()[0]["blank_pages"], json!([2]));
    assert_has(added.stderr, "page 2 has no text");
}

#[tokio::test]
async fn a_folder_may_hold_workbooks_slides_and_subtitles() {
    let world = world().await;
    let _up = world.up(&[]).await;
    for name in ["sales.xlsx", "talk.pptx"] {
        world.file(&format!("docs/{name}"), std::fs::read(format!("{CASES}/{name}")).unwrap());
    }
    world.file("docs/a.srt", "1\n00:00:01,000 --> 00:00:02,000\nTeapots sell\n\n2\n00:00:02,000 --> 00:00:03,000\nwell.\n");
    world.file("docs/b.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Host>Grinders jam.\n");
    world.json(&["library", "add", "docs"]).await;
    for (query, passage) in [
        ("South share", "Shop: South; 2025: 95; Share: 50.0%"),
        ("filter", "The filter lasts a year."),
        ("teapots", "Teapots sell well."),
        ("grinders", "Host: Grinders jam."),
    ] {
        assert_has(&world.json(&["library", "search", query]).await[0]["text"], passage);
    }
}
