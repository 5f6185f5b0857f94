use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use inkloop_models::ModelErrorKind;
use sha2::Digest;

use crate::checkpoint::{CONFIG, SHARD_INDEX, TOKENIZER, WEIGHTS};
use crate::failure::Result;
use crate::source::{Needs, Source};
use crate::testing::{hub, offline_hub};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const NEEDS: Needs = Needs { optional: &["extra/absent.json"], check: |_| Ok(()) };

#[derive(Default)]
struct Served {
    files: HashMap<String, Vec<u8>>,
    storage_url: String,
    /// Storage sends at most this much at a time.
    cut_after: Option<usize>,
    corrupt: Option<&'static str>,
    ignore_ranges: bool,
    /// The offset that each download of weights asked for.
    downloads: Vec<usize>,
    tokens_at_hub: usize,
    tokens_at_storage: usize,
}

/// A hub that redirects weights to storage on another port, as the real one does to another host.
struct StandIn {
    served: Arc<Mutex<Served>>,
    url: String,
    home: tempfile::TempDir,
}

fn weights() -> Vec<u8> {
    (0..1000u32).flat_map(u32::to_le_bytes).collect()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(sha2::Sha256::digest(bytes))
}

async fn answer(State(served): State<Arc<Mutex<Served>>>, request: Request) -> Response {
    let mut served = served.lock().unwrap();
    let (path, headers) = (request.uri().path(), request.headers());
    let stored = path.strip_prefix("/storage/");
    let has_token = usize::from(headers.contains_key("authorization"));
    *(if stored.is_some() { &mut served.tokens_at_storage } else { &mut served.tokens_at_hub }) +=
        has_token;
    let resolved = || Some(path.strip_prefix("/acme/tiny/resolve/")?.split_once('/')?.1);
    let name = stored.or_else(resolved).unwrap_or_default();
    let Some(mut body) = served.files.get(name).cloned() else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if stored.is_none() && name.ends_with(".safetensors") {
        let headers = [
            ("location", format!("{}/storage/{name}", served.storage_url)),
            ("x-linked-etag", format!("\"{}\"", sha256(&body))),
            ("x-linked-size", body.len().to_string()),
        ];
        return (StatusCode::FOUND, headers).into_response();
    }
    let object = [format!("blob {}\0", body.len()).as_bytes(), &body].concat();
    let etag = format!("W/\"{}\"", hex::encode(sha1::Sha1::digest(object)));
    if served.corrupt == Some(name) && request.method() == Method::GET {
        body[0] ^= 1;
    }
    if stored.is_none() {
        return ([("etag", etag), ("x-repo-commit", COMMIT.into())], body).into_response();
    }
    let range = headers.get("range").map_or("0", |range| range.to_str().unwrap());
    let offset: usize = range.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
    served.downloads.push(offset);
    if served.ignore_ranges {
        return body.into_response();
    }
    let rest = body[offset..].iter().take(served.cut_after.unwrap_or(usize::MAX));
    (StatusCode::PARTIAL_CONTENT, rest.copied().collect::<Vec<_>>()).into_response()
}

impl StandIn {
    async fn start(adjust: impl FnOnce(&mut Served)) -> Self {
        let files = [(CONFIG, b"{}".to_vec()), (TOKENIZER, b"[]".to_vec()), (WEIGHTS, weights())];
        let files = files.map(|(name, bytes)| (name.to_owned(), bytes)).into();
        let served = Arc::new(Mutex::new(Served { files, ..Default::default() }));
        let serve = async || {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let router = axum::Router::new().fallback(answer).with_state(served.clone());
            tokio::spawn(axum::serve(listener, router).into_future());
            url
        };
        let (url, storage_url) = (serve().await, serve().await);
        served.lock().unwrap().storage_url = storage_url;
        adjust(&mut served.lock().unwrap());
        Self { served, url, home: tempfile::tempdir().unwrap() }
    }

    async fn fetch(&self, model: &str) -> Result<PathBuf> {
        let hub = hub(self.home.path(), &[("HF_ENDPOINT", &self.url), ("HF_TOKEN", "secret")]);
        Source::new(model, &hub)?.fetch(&NEEDS).await
    }

    /// Expects whole weights, and gives the offsets from which they were downloaded.
    async fn downloads(&self) -> Vec<usize> {
        let folder = self.fetch("acme/tiny").await.unwrap();
        assert_eq!(std::fs::read(folder.join(WEIGHTS)).unwrap(), weights());
        self.served.lock().unwrap().downloads.clone()
    }

    fn root(&self) -> PathBuf {
        self.home.path().join("hub/models--acme--tiny")
    }

    fn leave_blob(&self, suffix: &str, bytes: &[u8]) {
        let blobs = self.root().join("blobs");
        std::fs::create_dir_all(&blobs).unwrap();
        std::fs::write(blobs.join(sha256(&weights()) + suffix), bytes).unwrap();
    }
}

#[tokio::test]
async fn a_download_has_the_standard_layout_and_then_needs_no_network() {
    let stand_in = StandIn::start(|_| {}).await;
    let offline = Source::new("acme/tiny", &offline_hub(stand_in.home.path())).unwrap();
    assert!(offline.fetch(&NEEDS).await.unwrap_err().message.contains("HF_HUB_OFFLINE"));

    assert_eq!(stand_in.downloads().await, [0]);
    let snapshot = stand_in.root().join("snapshots").join(COMMIT);
    assert_eq!(offline.fetch(&NEEDS).await.unwrap(), snapshot);
    assert_eq!(std::fs::read_to_string(stand_in.root().join("refs/main")).unwrap(), COMMIT);
    let blob = Path::new("../../blobs").join(sha256(&weights()));
    assert_eq!(snapshot.join(WEIGHTS).read_link().unwrap(), blob);
}

#[tokio::test]
async fn what_another_client_left_is_used_if_it_is_sound() {
    let cases: [(_, &[u8], &[usize]); 5] = [
        ("", &weights(), &[]),
        ("", &weights()[..10], &[0]),
        (".incomplete", &weights(), &[]),
        (".incomplete", &weights()[..1500], &[1500]),
        (".incomplete", b"wrong", &[5, 0]),
    ];
    for (suffix, left, expected) in cases {
        let stand_in = StandIn::start(|_| {}).await;
        stand_in.leave_blob(suffix, left);
        assert_eq!(stand_in.downloads().await, expected, "{suffix} of {}", left.len());
    }
}

#[tokio::test]
async fn a_download_that_keeps_breaking_off_resumes() {
    let stand_in = StandIn::start(|served| served.cut_after = Some(900)).await;
    assert_eq!(stand_in.downloads().await, [0, 900, 1800, 2700, 3600]);
}

#[tokio::test]
async fn a_mirror_that_ignores_ranges_starts_over() {
    let stand_in = StandIn::start(|served| served.ignore_ranges = true).await;
    stand_in.leave_blob(".incomplete", &weights()[..1500]);
    assert_eq!(stand_in.downloads().await, [1500]);
}

#[tokio::test]
async fn a_damaged_file_never_enters_the_cache() {
    for file in [TOKENIZER, WEIGHTS] {
        let stand_in = StandIn::start(|served| served.corrupt = Some(file)).await;
        let error = stand_in.fetch("acme/tiny").await.unwrap_err();
        assert!(error.message.contains(&format!("damaged {file}")), "{error}");
        assert!(!stand_in.root().join("snapshots").join(COMMIT).join(file).exists());
    }
}

#[tokio::test]
async fn simultaneous_starts_download_once() {
    let stand_in = StandIn::start(|_| {}).await;
    let all = tokio::join!(stand_in.downloads(), stand_in.downloads(), stand_in.downloads());
    assert_eq!(all, (vec![0], vec![0], vec![0]));
}

#[tokio::test]
async fn the_token_goes_to_the_hub_alone() {
    let stand_in = StandIn::start(|_| {}).await;
    stand_in.downloads().await;
    let served = stand_in.served.lock().unwrap();
    assert!(served.tokens_at_hub > 0);
    assert_eq!(served.tokens_at_storage, 0);
}

#[tokio::test]
async fn shards_are_fetched_from_their_own_folder_only() {
    for (shard, accepted) in [("part-1.safetensors", true), ("../part-1.safetensors", false)] {
        let index = serde_json::json!({"weight_map": {"tensor": shard}}).to_string();
        let stand_in = StandIn::start(|served| {
            served.files.remove(WEIGHTS);
            served.files.insert(SHARD_INDEX.into(), index.into_bytes());
            served.files.insert("part-1.safetensors".into(), weights());
        })
        .await;
        match stand_in.fetch("acme/tiny").await {
            Ok(folder) => assert!(accepted && folder.join(shard).is_file()),
            Err(error) => assert!(!accepted && error.message.contains("own folder"), "{error}"),
        }
    }
}

#[tokio::test]
async fn failures_name_the_remedies_and_no_secret() {
    let mut stand_in = StandIn::start(|_| {}).await;
    let unknown = stand_in.fetch("acme/other").await.unwrap_err();
    assert_eq!(unknown.kind, ModelErrorKind::Unusable);

    // Bound but not listening, so it refuses connections and nobody else can have the port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    stand_in.url = format!("http://user:secret@{}", closed.local_addr().unwrap());
    let unreachable = stand_in.fetch("acme/tiny").await.unwrap_err();
    assert_eq!(unreachable.kind, ModelErrorKind::Unreachable);

    for message in [unknown.message, unreachable.message] {
        assert!(message.contains("HF_ENDPOINT") && message.contains("folder"), "{message}");
        assert!(!message.contains("secret"), "{message}");
    }
}

#[test]
fn only_model_folders_and_hub_names_are_accepted() {
    let empty = tempfile::tempdir().unwrap();
    let hub = offline_hub(empty.path());
    assert!(Source::new("Acme-1/tiny_v1.5", &hub).is_ok());
    let folder = empty.path().to_str().unwrap();
    for model in ["", "gpt-4o", "a/b/c", "../b", "./b", "a/b?c", "a b/c", "a--b/c", folder] {
        assert!(Source::new(model, &hub).is_err(), "{model}");
    }
}
