//! Several people in the console at once, and pages that are left and come back to.

use inkloop_testkit::{browser::Browser, model::Reply, until};
use serde_json::json;

use crate::*;

/// The browser stays on the first page that it is sent to, once the console knows its time zone.
async fn browser(world: &World) -> Browser {
    let browser = Browser::start().await;
    open(&browser, world, "/login/icon.svg").await;
    browser.script("document.cookie = `inkloop_zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}; path=/`").await;
    browser
}

async fn open(browser: &Browser, world: &World, page: &str) {
    browser.client.goto(&format!("{}{page}", world.http().server)).await.unwrap();
}

/// The id and the page of a job that needs review, with one finding.
async fn for_review(world: &World) -> (String, String) {
    world.model.script(|call| match call.node.as_str() {
        "draft" | "rewrite" => call.writing("# Cold brew\n\nIt is here and it is cold."),
        "evaluate" if call.asks_for("versions") => call.ranking(|_| 40),
        "evaluate" => judged(40, &[("It is here", "Open with something specific.")]),
        _ => Reply::Usual,
    });
    let id = string(&world.json(&["write", SHORT]).await["id"]).to_owned();
    (id.clone(), format!("/jobs/{id}"))
}

async fn append(browser: &Browser, text: &str) {
    browser.click("#edit").await;
    browser.script("editor.setSelectionRange(editor.value.length, editor.value.length)").await;
    browser.type_in("#editor", text).await;
}

async fn value(browser: &Browser, css: &str) -> String {
    browser.find(css).await.prop("value").await.unwrap().unwrap()
}

#[tokio::test]
async fn an_old_page_neither_undoes_an_edit_nor_loses_its_own() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let ((id, page), first, second) =
        tokio::join!(for_review(&world), browser(&world), browser(&world));
    let job = async || world.json(&["jobs", "show", &id]).await;
    open(&first, &world, &page).await;
    open(&second, &world, &page).await;
    append(&first, "\n\n## References\n\n- Lee, K. (2020). Coffee.").await;
    first.click("#save").await;
    first.sees("#article", "Lee, K.").await;

    second.type_in("#comment", "Looks fine.").await;
    second.click("#approve").await;
    second.sees("[role=alert] .diff", "In the latest: - Lee, K.").await;
    assert_eq!(job().await["verdict"], "");
    second.click("#latest").await;
    second.sees("#article", "Lee, K.").await;
    assert_eq!(value(&second, "#comment").await, "Looks fine.");
    second.click("#approve").await;
    second.sees("#status", "Approved").await;
    assert_has(&job().await["edited_text"], "Lee, K.");

    append(&first, "\n- Roe, J. (2021). Ice.").await;
    first.click("#save").await;
    first.sees("[role=alert]", "Approved").await;
    assert_has(value(&first, "#editor").await, "Roe, J.");
    first.click("#overrule").await;
    first.click("#save").await;
    first.sees("#article", "Roe, J.").await;
    first.sees("#unapproved", "not delivered").await;
    first.sees("#status", "Needs review").await;

    // Without the script, the answer itself holds the text.
    let form = "version=1&edited=My+own+words.&verdict=approve";
    let refused = world.http().send(&format!("POST {page}/feedback"), |it| it.body(form)).await;
    assert_has(refused.is(409).text, ">My own words.</textarea>");
}

#[tokio::test]
async fn an_unsaved_edit_is_shown_on_return_and_is_what_is_copied_and_revised() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let ((id, page), browser) = tokio::join!(for_review(&world), browser(&world));
    let copied = async || {
        browser.script("window.copied = null; addEventListener('copy', ({ clipboardData }) => { window.copied = ['text/plain', 'text/html'].map((it) => clipboardData.getData(it)) })").await;
        browser.click("#copy").await;
        until("the copy", async || {
            Some(browser.script("return window.copied").await).filter(Value::is_array)
        })
        .await
    };
    open(&browser, &world, &page).await;
    browser.sees("#article .flag", "1").await;
    assert_has(&copied().await[0], "It is here and it is cold.");

    append(&browser, " Typed, not saved.").await;
    for form in items(&copied().await) {
        assert_has(form, "Typed, not saved.");
    }
    browser.script("URL.createObjectURL = (file) => { file.text().then((text) => { window.file = text }); return '#' }").await;
    browser.click(".head .dropdown summary").await;
    browser.click("a[download]").await;
    let file = until("the file", async || {
        Some(browser.script("return window.file").await).filter(Value::is_string)
    });
    assert_has(file.await, "Typed, not saved.");

    open(&browser, &world, "/jobs").await;
    world.json(&["feedback", &id, "--reject"]).await;
    browser.client.back().await.unwrap();
    browser.sees("#status", "Rejected").await;
    browser.sees("#restored", "not saved yet").await;
    assert!(browser.find("#editor").await.is_displayed().await.unwrap());
    assert_has(value(&browser, "#editor").await, "Typed, not saved.");
    // The edit was made before the rejection, though the page is new.
    browser.click("#approve").await;
    browser.sees("[role=alert]", "has changed since").await;

    browser.type_in("#instruction", "shorten the opening").await;
    browser.click("#revise").await;
    browser.click("#revision #overrule").await;
    browser.click("#revise").await;
    browser.sees("#status", "The version before").await;
    assert_has(&world.json(&["jobs", "show", &id]).await["edited_text"], "Typed, not saved.");
    open(&browser, &world, &page).await;
    browser.sees("#article", "Typed, not saved.").await;
}

#[tokio::test]
async fn old_settings_notes_lessons_and_playbook_pages_change_nothing_that_they_did_not_show() {
    let world = world().await;
    let _up = world.up(&[]).await;
    let browser = browser(&world).await;
    let settings = async || {
        let shown = world.json(&["workspace", "show"]).await;
        json!([
            shown["rubric"]["banned"],
            shown["rubric"]["pass_mark"],
            shown["learning"],
            shown["daily_tokens"]
        ])
    };
    open(&browser, &world, "/settings").await;
    world
        .json(&["workspace", "set", "--ban", "delve", "--pass-mark", "80", "--learning", "off"])
        .await;
    browser.type_in("[name=banned]", "synergy").await;
    browser.type_in("[name=daily_tokens]", "9000").await;
    browser.click("#save").await;
    browser.sees("[role=alert]", "nothing was saved").await;
    assert_eq!(settings().await, json!([["delve"], 80.0, false, null]));
    browser.click("#save").await;
    browser.sees(".notice.good", "Saved").await;
    assert_eq!(settings().await, json!([["delve", "synergy"], 80.0, false, 9000]));

    let legal = "In legal notices, never use emoji.";
    for note in ["Use emoji.", legal] {
        world.json(&["notes", "add", "memory", note]).await;
    }
    open(&browser, &world, "/memory/notes").await;
    world.json(&["notes", "remove", "memory", "Use emoji."]).await;
    browser.click(".editable summary").await;
    browser.click(".editable [name=remove]").await;
    browser.confirm().await;
    browser.sees("[role=alert]", "changed or removed").await;
    let form = "book=memory&old=Use emoji.&note=Use few emoji.";
    world.http().send("POST /memory/notes", |it| it.body(form)).await.is(409);
    assert_eq!(
        column(&world.json(&["notes", "show", "memory"]).await["entries"], "/body"),
        [legal]
    );

    let form = format!("situation={SHORT}&lesson=Use emoji.");
    world.http().send("POST /memory", |it| it.body(form)).await.is(303);
    open(&browser, &world, "/memory").await;
    world.json(&["memory", "edit", "1", "Use no emoji."]).await;
    browser.click(".editable summary").await;
    browser.type_in(".editable textarea", " Often.").await;
    browser.click(".editable .primary").await;
    browser.sees("[role=alert]", "changed or removed").await;
    assert_has(value(&browser, ".editable textarea").await, "Often.");
    world.http().send("POST /memory", |it| it.body("id=1&old=Use emoji.&forget=")).await.is(409);
    browser.click("#latest").await;
    browser.sees("#lessons", "Use no emoji.").await;
    browser.click(".editable summary").await;
    browser.click(".editable [name=forget]").await;
    browser.confirm().await;
    browser.sees(".notice.good", "Removed").await;

    let rules = async || column(&world.json(&["playbook", "show"]).await["rules"], "/text");
    let roll_back = async |css: &str, shown: &str| {
        browser.click("#roll-back").await;
        browser.confirm().await;
        browser.sees(css, shown).await;
    };
    world.json(&["playbook", "pin", "Name the roast."]).await;
    open(&browser, &world, "/playbook").await;
    world.json(&["playbook", "pin", "Name the farm."]).await;
    roll_back("[role=alert]", "nothing was rolled back").await;
    browser.click("#latest").await;
    browser.sees("#versions", "Version 3").await;
    roll_back("#versions", "Version 4").await;
    assert_eq!(rules().await, ["Name the roast."]);
    roll_back("#versions", "Version 5").await;
    assert_eq!(rules().await, [""; 0]);
    assert_eq!(browser.script("return document.getElementById('roll-back')").await, json!(null));
}
