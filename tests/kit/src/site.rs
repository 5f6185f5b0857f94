//! A web site on loopback: pages to fetch, and search providers' endpoints.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{Router, extract::Request};
use tokio_util::task::AbortOnDropHandle;

use crate::model::Reply;

type Page = Arc<dyn Fn() -> Reply + Send + Sync>;

pub struct Site {
    pub url: String,
    pages: Arc<Mutex<HashMap<String, Page>>>,
    visits: Arc<Mutex<Vec<String>>>,
    _server: AbortOnDropHandle<()>,
}

impl Site {
    pub async fn start() -> Self {
        let (pages, visits) =
            (Arc::<Mutex<HashMap<String, Page>>>::default(), Arc::<Mutex<Vec<String>>>::default());
        let (served, seen) = (pages.clone(), visits.clone());
        let answer = async move |request: Request| {
            seen.lock().unwrap().push(request.uri().to_string());
            let page = served.lock().unwrap().get(request.uri().path()).cloned();
            page.map_or(Reply::status(404, "no such page"), |page| page()).resolve().await.raw()
        };
        let (url, _server) = crate::serve(Router::new().fallback(answer)).await;
        Self { url, pages, visits, _server }
    }

    /// Gives the page's URL.
    pub fn page(&self, path: &str, reply: impl Fn() -> Reply + Send + Sync + 'static) -> String {
        self.pages.lock().unwrap().insert(path.to_owned(), Arc::new(reply));
        format!("{}{path}", self.url)
    }

    pub fn visits(&self, path: &str) -> usize {
        self.visits.lock().unwrap().iter().filter(|visit| visit.starts_with(path)).count()
    }
}
