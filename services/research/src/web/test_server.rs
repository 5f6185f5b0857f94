//! A loopback HTTP server that records what it is asked.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

#[derive(Clone)]
pub(super) struct Seen {
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub(super) struct TestServer {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    most_at_once: Arc<AtomicUsize>,
    task: JoinHandle<()>,
}

impl TestServer {
    pub async fn start(answer: impl Fn(&Seen) -> Response + Clone + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let most_at_once = Arc::<AtomicUsize>::default();
        let (log, most, open) = (seen.clone(), most_at_once.clone(), Arc::<AtomicUsize>::default());
        let handler = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
            let request = Seen {
                path: uri.path().to_owned(),
                query: query.into_owned().collect(),
                headers,
                body,
            };
            log.lock().unwrap().push(request.clone());
            most.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
            // Gives requests that were sent together the chance to overlap.
            for _ in 0..50 {
                tokio::task::yield_now().await;
            }
            open.fetch_sub(1, SeqCst);
            answer(&request)
        };
        let app = axum::Router::new().fallback(handler);
        let task = tokio::spawn(async { axum::serve(listener, app).await.unwrap() });
        Self { url, seen, most_at_once, task }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn most_at_once(&self) -> usize {
        self.most_at_once.load(SeqCst)
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub(super) fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Response {
    let mut response = Response::builder().status(status);
    for (name, value) in headers {
        response = response.header(*name, value.as_bytes());
    }
    response.body(body.into()).unwrap()
}

/// A body that never arrives.
pub(super) fn stalled() -> Body {
    Body::from_stream(futures::stream::pending::<std::io::Result<Bytes>>())
}
