use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use super::SearchKind::{Brave, Searxng, Tavily, Wikipedia};
use super::*;
use crate::web::WebErrorKind::{Permanent, Throttled, Transient};
use crate::web::test_server::{Seen, TestServer, reply, stalled};

const KEY: &str = "key-0123456789";
const PATIENCE: Duration = Duration::from_secs(60);

fn paced(kind: SearchKind, server: &TestServer) -> SearchProvider {
    SearchProvider::new(kind, Some(&server.url), Some(KEY)).unwrap()
}

/// One that waits for nothing.
fn provider(kind: SearchKind, server: &TestServer) -> SearchProvider {
    let mut provider = paced(kind, server);
    provider.api.pace = pace::Pace::new(None, Duration::ZERO).into();
    provider
}

fn hit(url: &str, title: &str, snippet: &str, text: Option<&str>) -> Hit {
    Hit {
        url: url.into(),
        title: title.into(),
        snippet: snippet.into(),
        text: text.map(Into::into),
    }
}

/// The hits made of a fixed reply, and the request that asked for them.
async fn search(kind: SearchKind, query: &str, lang: &str, answer: Value) -> (Vec<Hit>, Seen) {
    let server = TestServer::start(move |_| reply(200, &[], answer.to_string())).await;
    let hits = provider(kind, &server).search(query, lang, 2, PATIENCE).await;
    (hits.unwrap(), server.seen().remove(0))
}

fn nothing() -> Value {
    json!({"results": [], "query": {"search": []}})
}

#[tokio::test]
async fn searxng_hits_are_distinct_web_pages_up_to_the_count() {
    let answer = json!({"unresponsive_engines": [["bing", "timeout"]], "results": [
        {"url": "magnet:?xt=1", "title": "Not a page"},
        {"title": "No address"},
        {"url": "https://a.example/", "title": "A", "content": "Vec<T>\n grows\u{0}"},
        {"url": "https://a.example/", "title": "A again"},
        {"url": "https://b.example/", "title": null, "content": null},
        {"url": "https://c.example/", "title": "C"},
    ]});
    let (hits, request) = search(Searxng, "!!g 墨水 :fr a&b=c", "zh", answer).await;
    let expected = [
        hit("https://a.example/", "A", "Vec<T> grows", None),
        hit("https://b.example/", "b.example", "", None),
    ];
    assert_eq!(hits, expected);
    assert_eq!(request.path, "/search");
    assert_eq!(request.query["q"], "g 墨水 fr a&b=c");
    assert_eq!(request.query["format"], "json");
}

#[tokio::test]
async fn tavily_gives_whole_pages() {
    let answer = json!({"results": [
        {"url": "https://a.example/", "title": "A", "content": "a", "raw_content": "all\nof a"},
        {"url": "https://b.example/", "title": "B", "content": "b", "raw_content": null},
    ]});
    let (hits, request) = search(Tavily, &"墨".repeat(500), "zh", answer).await;
    assert_eq!(hits[0], hit("https://a.example/", "A", "a", Some("all\nof a")));
    assert_eq!(hits[1].text, None);
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    assert_eq!(body["query"], "墨".repeat(400));
    assert_eq!(body["max_results"], 2);
    assert_eq!(body["include_raw_content"], true);
}

#[tokio::test]
async fn brave_snippets_become_plain_text() {
    let answer = json!({"web": {"results": [{
        "url": "https://a.example/", "title": "Q&amp;A",
        "description": "It&#x27;s <strong>ink</strong> &lt;3",
    }]}});
    let (hits, request) = search(Brave, "ink", "en", answer).await;
    assert_eq!(hits, [hit("https://a.example/", "Q&A", "It's ink <3", None)]);
    assert_eq!(request.path, "/res/v1/web/search");
    assert_eq!(request.headers["x-subscription-token"], KEY);
}

#[tokio::test]
async fn requests_keep_to_each_providers_limits_and_codes() {
    let (words, han) = ("ink ".repeat(60), "墨".repeat(500));
    let cases = [
        (Brave, words.as_str(), "en", "q", Some(words[..199].to_owned())),
        (Brave, &han, "zh", "q", Some("墨".repeat(400))),
        (Brave, "ink", "zh", "search_lang", Some("zh-hans".into())),
        (Brave, "ink", "zh_TW", "search_lang", Some("zh-hant".into())),
        (Brave, "ink", "ja", "search_lang", Some("jp".into())),
        (Brave, "ink", "de-AT", "search_lang", Some("de".into())),
        (Brave, "ink", "sw", "search_lang", None),
        (Searxng, "ink", "zh", "language", Some("zh-CN".into())),
        (Searxng, "ink", "", "language", Some("all".into())),
        (Wikipedia, &han, "zh", "srsearch", Some("墨".repeat(300))),
        (Wikipedia, "ink", "zh", "variant", Some("zh-cn".into())),
        (Wikipedia, "prefix:a -b", "en", "srsearch", Some("prefix a b".into())),
    ];
    for (kind, query, lang, parameter, expected) in cases {
        let (hits, mut request) = search(kind, query, lang, nothing()).await;
        assert_eq!(request.query.remove(parameter), expected, "{kind:?} {lang}");
        assert_eq!(hits, []);
    }
}

#[tokio::test]
async fn an_empty_search_sends_nothing_and_a_large_one_is_capped() {
    let server = TestServer::start(|_| reply(200, &[], "{}")).await;
    let brave = provider(Brave, &server);
    for (query, count) in [(" ?\n", 5), ("ink", 0), ("ink", 99)] {
        assert_eq!(brave.search(query, "en", count, Duration::MAX).await, Ok(vec![]));
    }
    let counts: Vec<_> = server.seen().iter().map(|seen| seen.query["count"].clone()).collect();
    assert_eq!(counts, ["20"]);
}

fn wiki(request: &Seen) -> axum::response::Response {
    let answer = match request.query.get("pageids").map(String::as_str) {
        None => json!({"query": {"search": [
            {"pageid": 1, "title": "Ink", "snippet": "<span class=\"searchmatch\">Ink</span> is"},
            {"pageid": 2, "title": "Pen"},
            {"pageid": 3, "title": "Why 100% ink?"},
            {"pageid": 4, "title": "Quill"},
        ]}}),
        Some("1") => json!({"query": {"pages": [
            {"extract": "All of ink.", "fullurl": "https://wiki.example/Ink"},
        ]}}),
        Some("2") => json!({"query": {"pages": {"2": {"extract": "All of pens."}}}}),
        Some(_) => json!({"error": {"code": "ratelimited"}}),
    };
    reply(200, &[], answer.to_string())
}

#[tokio::test]
async fn wikipedia_asks_for_each_extract_until_it_is_throttled() {
    let server = TestServer::start(wiki).await;
    let wikipedia = provider(Wikipedia, &server).with_contact("ops@example.com");
    let hits = wikipedia.unwrap().search("ink", "en", 4, PATIENCE).await;
    let page = |name| format!("{}/wiki/{name}", server.url);
    let expected = [
        hit("https://wiki.example/Ink", "Ink", "Ink is", Some("All of ink.")),
        hit(&page("Pen"), "Pen", "", Some("All of pens.")),
        hit(&page("Why_100%25_ink%3F"), "Why 100% ink?", "", None),
        hit(&page("Quill"), "Quill", "", None),
    ];
    assert_eq!(hits.unwrap(), expected);
    assert_eq!(server.seen().len(), 4);
    for request in server.seen() {
        let agent = request.headers["user-agent"].to_str().unwrap();
        assert!(agent.starts_with("inkloop/") && agent.ends_with("(ops@example.com)"));
        assert_eq!(request.path, "/w/api.php");
    }
}

async fn search_together(provider: &SearchProvider, searches: usize) -> Vec<Vec<Hit>> {
    let searches = (0..searches).map(|_| provider.search("ink", "en", 2, PATIENCE));
    futures::future::try_join_all(searches).await.unwrap()
}

#[tokio::test]
async fn requests_take_turns_only_where_the_provider_needs_it() {
    for (kind, limit, serial) in
        [(Wikipedia, "", true), (Brave, "50, 0", false), (Tavily, "", false)]
    {
        let headers = [("x-ratelimit-limit", limit)];
        let server = TestServer::start(move |_| reply(200, &headers, nothing().to_string())).await;
        search_together(&paced(kind, &server), 4).await;
        assert_eq!(server.most_at_once() == 1, serial, "{kind:?}");
    }
}

/// Takes so many requests in any second, and throttles the rest.
async fn limited(
    most: usize,
    headers: &'static [(&str, &str)],
    answer: fn(&Seen) -> axum::response::Response,
) -> TestServer {
    let taken = Arc::<Mutex<Vec<Instant>>>::default();
    TestServer::start(move |request| {
        let mut taken = taken.lock().unwrap();
        taken.retain(|at| at.elapsed() < Duration::from_secs(1));
        if taken.len() == most {
            return reply(429, headers, "");
        }
        taken.push(Instant::now());
        answer(request)
    })
    .await
}

#[tokio::test]
async fn braves_free_plan_is_never_asked_twice_in_a_second() {
    let answer = |_: &Seen| reply(200, &[("x-ratelimit-limit", "1, 2000")], "{}");
    let server = limited(1, &[], answer).await;
    search_together(&paced(Brave, &server), 3).await;
    assert_eq!(server.seen().len(), 3);
}

#[tokio::test]
async fn a_throttled_request_is_sent_again_whether_or_not_it_is_told_when() {
    let server = limited(4, &[("retry-after", "1")], wiki).await;
    let found = search_together(&paced(Wikipedia, &server), 3).await;
    assert_eq!(found.concat().iter().filter(|hit| hit.text.is_some()).count(), 6);
    assert!(server.seen().len() > 9);

    let answer = |_: &Seen| reply(200, &[], r#"{"results": [{"url": "https://a.example/"}]}"#);
    let server = limited(2, &[], answer).await;
    assert_eq!(search_together(&paced(Tavily, &server), 5).await.concat().len(), 5);
}

#[tokio::test]
async fn a_long_pause_is_not_waited_for_and_the_provider_is_left_alone() {
    let server = TestServer::start(|_| reply(429, &[("retry-after", "3600")], "")).await;
    let searxng = paced(Searxng, &server);
    for _ in 0..2 {
        let error = searxng.search("ink", "en", 2, PATIENCE).await.unwrap_err();
        assert!(matches!(error.kind, Throttled { retry_after: Some(_) }), "{error}");
    }
    assert_eq!(server.seen().len(), 1);
}

#[tokio::test]
async fn a_queue_does_not_sit_through_one_timeout_after_another() {
    let server = TestServer::start(|_| reply(200, &[], stalled())).await;
    let wikipedia = paced(Wikipedia, &server);
    let searches = (0..4).map(|_| wikipedia.search("ink", "en", 2, Duration::from_millis(200)));
    assert!(futures::future::join_all(searches).await.iter().all(Result::is_err));
    assert!(server.seen().len() <= 1);
}

#[test]
fn the_endpoint_follows_the_language_or_the_given_address() {
    let cases = [
        (None, "zh-TW", "https://zh.wikipedia.org/w/api.php"),
        (None, "other.example/", "https://en.wikipedia.org/w/api.php"),
        (Some("http://a.example/x/"), "zh", "http://a.example/x/w/api.php"),
        (Some("http://a.example/w"), "zh", "http://a.example/w/api.php"),
        (Some("http://a.example/api.php"), "zh", "http://a.example/api.php"),
    ];
    for (base, lang, expected) in cases {
        let api = Api::new(base, None).unwrap();
        let endpoint = wikipedia::endpoint(&api, Language::parse(lang).as_ref());
        assert_eq!(endpoint.unwrap().as_str(), expected);
    }
}

#[tokio::test]
async fn failures_say_whether_to_try_again_and_never_show_the_key() {
    let wait = |seconds| Throttled { retry_after: Some(Duration::from_secs(seconds)) };
    let none: &[(&str, &str)] = &[];
    let after: &[_] = &[("retry-after", "9")];
    let second: &[_] = &[("x-ratelimit-remaining", "0, 90"), ("x-ratelimit-reset", "1, 9999")];
    let month: &[_] = &[("x-ratelimit-remaining", "1, 0"), ("x-ratelimit-limit", "1, 2000")];
    let unlimited: &[_] = &[("x-ratelimit-remaining", "0, 0"), ("x-ratelimit-limit", "50, 0")];
    let moved: &[_] = &[("location", "/elsewhere")];
    let engines = r#"{"results":[],"unresponsive_engines":[["bing","timeout"]]}"#;
    let echo = r#"{"detail":{"error":"bad\nkey-0123456789"}}"#;
    let token = r#"{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}"#;
    let busy = r#"{"error":{"code":"cirrussearch-too-busy-error"}}"#;
    let lag = r#"{"error":{"code":"maxlag"}}"#;
    let denied = r#"{"error":{"code":"readapidenied","info":"Log in."}}"#;
    let cases = [
        (Searxng, 403, none, "", Permanent, "search.formats"),
        (Searxng, 429, after, "", wait(9), "limiter"),
        (Searxng, 200, none, engines, Transient, "bing"),
        (Searxng, 200, none, "<html>", Permanent, "`url`"),
        (Tavily, 401, none, echo, Permanent, "`key`"),
        (Tavily, 400, none, echo, Permanent, "bad [hidden]"),
        (Tavily, 432, none, "", Permanent, "usage limit"),
        (Tavily, 433, none, "", Permanent, "usage limit"),
        (Tavily, 429, after, "", wait(9), "429"),
        (Tavily, 502, none, "<html>", Transient, "502"),
        (Tavily, 200, none, "[]", Permanent, "`url`"),
        (Brave, 422, none, token, Permanent, "`key`"),
        (Brave, 429, second, "", wait(1), "429"),
        (Brave, 429, month, "", Permanent, "quota"),
        (Brave, 429, unlimited, "", Throttled { retry_after: None }, "429"),
        (Brave, 302, moved, "", Permanent, "`url`"),
        (Brave, 200, none, "<html>", Permanent, "`url`"),
        (Wikipedia, 200, none, busy, Transient, "too-busy"),
        (Wikipedia, 200, after, lag, wait(9), "maxlag"),
        (Wikipedia, 200, none, denied, Permanent, "Log in."),
    ];
    for (kind, status, headers, body, expected, cause) in cases {
        let server = TestServer::start(move |_| reply(status, headers, body)).await;
        let provider = provider(kind, &server);
        let error = provider.search("ink", "en", 3, PATIENCE).await.unwrap_err();
        assert_eq!(error.kind, expected, "{error}");
        assert!(error.message.starts_with(provider.name()), "{error}");
        assert!(error.message.contains(cause), "{error}");
        assert!(!format!("{error:?} {provider:?}").contains(KEY));
        assert_eq!(server.seen().len(), 1);
    }
}

#[tokio::test]
async fn a_reply_is_bounded_in_size_and_time() {
    let huge = TestServer::start(|_| reply(200, &[], vec![b' '; api::MAX_REPLY_BYTES + 1])).await;
    let outcome = provider(Tavily, &huge).search("ink", "en", 3, PATIENCE).await;
    assert!(outcome.unwrap_err().message.contains("over the limit"));

    let slow = TestServer::start(|_| reply(200, &[], stalled())).await;
    let brief = Duration::from_millis(50);
    for kind in [Searxng, Tavily, Brave, Wikipedia] {
        let outcome = provider(kind, &slow).search("ink", "en", 3, brief).await;
        assert_eq!(outcome.unwrap_err().kind, Transient);
    }
}

#[test]
fn incomplete_settings_name_what_is_wrong() {
    let cases = [
        (Searxng, None, None, "`url`"),
        (Searxng, Some("localhost:8888"), None, "http://"),
        (Tavily, None, None, "`key`"),
        (Brave, None, Some(" "), "`key`"),
        (Brave, None, Some("secret\nkey"), "copy it again"),
    ];
    for (kind, url, key, cause) in cases {
        let message = SearchProvider::new(kind, url, key).unwrap_err().message;
        assert!(message.contains(cause) && !message.contains("secret"), "{message}");
    }
}
