use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use inkloop_testkit::{
    model::{Gate, Reply},
    site::Site,
    until,
};
use serde_json::json;

use crate::*;

const ALLOWED: &str = "[fetch]\nallow_hosts = [\"127.0.0.1\"]\n";
const PAGE: &str =
    "<html><title>Steeping</title><nav>Home</nav><p>Cold brew steeps for 16 hours.</p></html>";

#[tokio::test]
async fn url_sources_are_fetched_all_at_once() {
    let (world, site, gate) = (world().await, Site::start().await, Gate::new());
    world.settings(ALLOWED);
    let page = |number| {
        let reply = Reply::text(format!("Batch {number} of the cold brew was smooth.")).held(&gate);
        site.page(&format!("/notes/{number}"), move || reply.clone())
    };
    let urls: Vec<_> = (1..=6).map(page).collect();
    let sources = urls.iter().flat_map(|url| ["--source", url]);
    let write =
        world.spawn(&["write", SHORT, "--json"].into_iter().chain(sources).collect::<Vec<_>>());
    until("six fetches at once", async || (site.visits("/notes") == 6).then_some(())).await;
    gate.cancel();

    let job = write.finish().await.exits(0).json();
    assert_eq!(
        (string(&job["status"]), world.model.calls_at("draft")[0].passages().len()),
        ("done", 6)
    );
    assert_has(&job["text"], &format!("<{}>, read 20", string(&job["citations"][0]["source"])));
}

#[tokio::test]
async fn a_loopback_url_is_refused_unless_allowed_and_the_job_says_so() {
    let (world, site) = (world().await, Site::start().await);
    world.file("notes.md", NOTES);
    let job = world
        .json(&[
            "write",
            SHORT,
            "--source",
            &site.page("/page", || Reply::text(PAGE)),
            "--source",
            "notes.md",
        ])
        .await;
    assert_eq!(
        (string(&job["status"]), site.visits("/"), string(&job["citations"][0]["source"])),
        ("needs_review", 0, "notes.md")
    );
    assert_has(&job["review"], "fetch.allow_private");
}

#[tokio::test]
async fn search_falls_from_provider_to_provider_and_then_to_its_cache() {
    let (world, site) = (world().await, Site::start().await);
    let page = site.page("/page", || Reply::text(PAGE));
    let searxng =
        site.page("/searxng/search", || Reply::status(403, "Forbidden")).replace("/search", "");
    let results = json!({"results": [{"url": page, "title": "Steeping", "content": "A snippet."}]});
    let tavily = site.page("/tavily/search", move || Reply::text(&results)).replace("/search", "");
    world.settings(&format!("{ALLOWED}[[search]]\nprovider = \"searxng\"\nurl = \"{searxng}\"\n[[search]]\nprovider = \"tavily\"\nurl = \"{tavily}\"\nkey = \"k\"\n"));
    let _up = world.up(&[]).await;

    let job = world.json(&["write", SHORT]).await;
    assert_has(path(&job), "gather:escalate recover:switch gather digest draft");
    assert_eq!(
        (string(&job["status"]), string(&job["citations"][0]["source"])),
        ("done", page.as_str())
    );
    assert_eq!(job["citations"][0]["passage"], "Cold brew steeps for 16 hours.");

    world.json(&["library", "remove", &page]).await;
    site.page("/tavily/search", || Reply::status(432, json!({"detail": {"error": "plan limit"}})));
    let cached = world.json(&["write", SHORT]).await;
    assert_has(path(&cached), "recover:switch gather:escalate recover:degrade gather digest draft");
    assert_eq!((&cached["citations"], site.visits("/page")), (&job["citations"], 1));
    assert_has(&cached["degraded"], "cached sources");
}

#[tokio::test]
async fn a_secret_in_a_url_is_sent_and_never_shown() {
    let (cluster, site) = (cluster().await, Site::start().await);
    cluster.world.settings(ALLOWED);
    let _services = cluster.serve_all_but(&[]).await;
    let url = site.page("/page", || Reply::text(PAGE));
    let job = cluster
        .world
        .json(&["write", SHORT, "--source", &format!("{url}?id=7&token=hunter2")])
        .await;
    assert_eq!(
        (site.visits("/page?id=7&token=hunter2"), string(&job["citations"][0]["source"])),
        (1, &*format!("{url}?id=7"))
    );
    assert!(!job.to_string().contains("hunter2"));
    assert_eq!(
        cluster
            .count("SELECT count(*) FROM checkpoints WHERE position('hunter2' IN body) > 0")
            .await,
        0
    );
}

fn searching(provider: &str, site: &Site) -> String {
    format!("[[search]]\nprovider = \"{provider}\"\nurl = \"{}\"\nkey = \"key-1\"\n", site.url)
}

#[tokio::test]
async fn a_verification_or_login_page_is_never_a_sources_text() {
    let (world, site) = (world().await, Site::start().await);
    let html = |path, body: &'static str| {
        site.page(path, move || Reply::text(format!("<!DOCTYPE html><html><body>{body}")))
    };
    let wechat = html(
        "/s/abc",
        r#"<div class="weui-msg"><h2>环境异常</h2><p>当前环境异常，完成验证后即可继续访问。</p><a id="js_verify">去验证</a></div>"#,
    );
    let (unmarked, page) =
        (html("/members", "<p>Members only.</p>"), site.page("/page", || Reply::text(PAGE)));
    let hit = json!({"url": "https://a.example/", "raw_content": "Members only. Cold brew club."});
    site.page("/search", move || Reply::text(json!({"results": [hit]})));
    world.settings(&format!("{ALLOWED}{}", searching("tavily", &site)));
    world.model.at("gather", |call| {
        let kind = |page: &str| if page.contains("Members only") { "gate" } else { "content" };
        let pages = (1..).zip(call.tagged("text"));
        call.answering(pages.map(|(n, page)| (format!("page_{n}"), kind(page))).collect())
    });

    let sources = ["--source", &wechat, "--source", &unmarked, "--source", &page];
    let job = world.json(&[&["write", SHORT], &sources[..]].concat()).await;
    assert_eq!(job["status"], "needs_review");
    for (note, url) in items(&job["review"]).iter().zip([&wechat, &unmarked]) {
        assert_has(note, &format!("{url} was left out (the site sent a login or verification"));
    }
    assert_eq!(items(&job["review"]).len(), 2);
    let draft = world.model.calls_at("draft").remove(0);
    assert_eq!(draft.passages(), [(1, "Cold brew steeps for 16 hours.")]);
}

#[tokio::test]
async fn a_throttled_search_is_paced_and_pages_that_cannot_be_read_are_reported() {
    let (world, site) = (world().await, Site::start().await);
    let (answered, url) = (Arc::<Mutex<Vec<Instant>>>::default(), site.url.clone());
    let times = answered.clone();
    site.page("/search", move || {
        let mut times = times.lock().unwrap();
        if times.last().is_some_and(|last| last.elapsed() < Duration::from_secs(1)) {
            return Reply::status(429, "");
        }
        times.push(Instant::now());
        let number = times.len();
        let snippet = format!("Cold brew batch {number} was smooth.");
        Reply::text(json!({"results": [{"url": format!("{url}/{number}"), "content": snippet}]}))
    });
    world.settings(&searching("tavily", &site));
    let queries = json!({"queries": ["cold brew beans", "cold brew water", "cold brew jars"]});
    world.model.at("plan", move |call| call.answering(queries.clone()));

    let job = world.json(&["write", SHORT, "--intent", "report"]).await;
    assert_has(path(&job), "plan gather digest");
    assert!(answered.lock().unwrap().len() == 4 && site.visits("/search") > 4);
    assert_has(&job["degraded"], "4 of 4 pages could not be read");
    assert_has(&job["degraded"], "fetch.allow_hosts");
}

#[tokio::test]
async fn a_query_that_keeps_failing_is_tried_again_and_then_reported() {
    let (world, site) = (world().await, Site::start().await);
    let is_first = AtomicBool::new(true);
    let hit = json!({"url": "https://a.example/", "raw_content": "Cold brew keeps for a week."});
    site.page("/search", move || match is_first.swap(false, Ordering::SeqCst) {
        true => Reply::text(json!({"results": [hit]})),
        false => Reply::status(502, ""),
    });
    world.settings(&searching("tavily", &site));
    world.model.at("plan", |call| call.answering(json!({"queries": ["cold brew jars"]})));

    let job = world.json(&["write", SHORT, "--intent", "report"]).await;
    assert_has(path(&job), "plan gather:retry gather:retry gather digest");
    assert_has(&job["degraded"], "1 of 2 searches were given up (tavily search failed: HTTP 502");
    assert_has(last_draft_prompt(&world), "Cold brew keeps for a week.");
}
