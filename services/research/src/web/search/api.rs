//! The HTTP side that the providers share.

use std::net::IpAddr;
use std::sync::Arc;

use inkloop_net::special_class;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue, USER_AGENT};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use super::pace::{PATIENCE, Pace};
use super::{Query, text};
use crate::web::error::{WebError, WebErrorKind};
use crate::web::reply::read_body;

/// Room for twenty whole pages.
pub(super) const MAX_REPLY_BYTES: usize = 32_000_000;
const MAX_ERROR_BYTES: usize = 64_000;
const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Clone)]
pub(super) struct Api {
    pub client: Client,
    pub key: String,
    pub user_agent: HeaderValue,
    pub pace: Arc<Pace>,
    base: Option<Url>,
}

pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// `Null` if the body is not JSON.
    pub json: Value,
}

pub(super) fn user_agent(about: &str) -> String {
    format!("inkloop/{} ({about})", env!("CARGO_PKG_VERSION"))
}

impl Api {
    pub fn new(base: Option<&str>, key: Option<&str>) -> Result<Self, WebError> {
        let base = base.map(parse_base).transpose()?;
        let key = key.unwrap_or_default().to_owned();
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = "its `key` holds a space or a character that no key has; copy it again";
            return Err(WebError::permanent(message));
        }
        let mut client = inkloop_models::http_client();
        if !key.is_empty() {
            // A redirect would take Brave's key header to another host.
            client = client.redirect(Policy::none());
        }
        if base.as_ref().is_some_and(is_local) {
            client = client.no_proxy();
        }
        let user_agent = HeaderValue::try_from(user_agent("finds sources for cited articles"));
        Ok(Self {
            client: client.build()?,
            key,
            user_agent: user_agent.map_err(|error| WebError::permanent(error.to_string()))?,
            base,
            pace: Arc::new(Pace::new(None, PATIENCE)),
        })
    }

    /// The operator's base address, else the vendor's, followed by as much of `path` as it lacks.
    pub fn endpoint(&self, vendor: &str, path: &[&str]) -> Result<Url, WebError> {
        let mut url = self.base.clone().map_or_else(|| parse_base(vendor), Ok)?;
        let given = url.path().trim_end_matches('/').to_owned();
        let is_given = |parts: &[&str]| given.ends_with(&format!("/{}", parts.join("/")));
        // Each wiki keeps `api.php` where it likes, so an address that names the last part is whole.
        let present = match path.split_last() {
            Some((last, _)) if is_given(&[last]) => path.len(),
            _ => (1..path.len()).rfind(|n| is_given(&path[..*n])).unwrap_or(0),
        };
        url.set_path(&[&[given.as_str()], &path[present..]].concat().join("/"));
        Ok(url)
    }

    /// At the provider's pace. `check` finds the errors in a reply, a throttle among them.
    pub async fn send(
        &self,
        request: RequestBuilder,
        query: &Query<'_>,
        check: impl Fn(&Reply) -> Result<(), WebError> + Sync,
    ) -> Result<Reply, WebError> {
        let request =
            request.header(ACCEPT, "application/json").header(USER_AGENT, &self.user_agent);
        let (request, limit) = (request.build()?, query.timeout);
        let send = || async {
            let copy = request.try_clone().expect("no search sends a stream");
            let exchange = exchange(RequestBuilder::from_parts(self.client.clone(), copy));
            let reply =
                timeout(limit, exchange).await.map_err(|_| WebError::timed_out(limit))??;
            check(&reply).map(|()| reply)
        };
        self.pace.run(send).await
    }

    /// Makes a message that quotes the provider safe to show: some echo the key that they refuse.
    pub fn redact(&self, error: WebError) -> WebError {
        let password = self.base.as_ref().and_then(Url::password);
        let secrets = [self.key.as_str(), password.unwrap_or_default()];
        let mut message = text::one_line(&error.message);
        for secret in secrets.into_iter().filter(|secret| !secret.is_empty()) {
            message = message.replace(secret, "[hidden]");
        }
        WebError::new(error.kind, text::first_chars(&message, MAX_MESSAGE_CHARS))
    }
}

async fn exchange(request: RequestBuilder) -> Result<Reply, WebError> {
    let response = request.send().await?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = if status.is_success() {
        read_body(response, MAX_REPLY_BYTES).await?
    } else {
        // The status matters more than a body that cannot be read.
        read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default()
    };
    let body = String::from_utf8_lossy(&body);
    let json = serde_json::from_str(body.trim_start_matches('\u{feff}')).unwrap_or_default();
    Ok(Reply { status, headers, json })
}

impl Reply {
    /// The error for a status that means nothing special to this provider.
    pub fn check_status(&self, detail: &Value) -> Result<(), WebError> {
        if self.status.is_success() {
            return Ok(());
        }
        let status = self.status.as_u16();
        let detail = detail.as_str().map(|detail| format!(" ({detail})"));
        let remedy = match status {
            300..=399 | 401 | 404 | 405 => "; check its `url`",
            _ => "",
        };
        let message = format!("HTTP {status}{}{remedy}", detail.unwrap_or_default());
        let kind = WebErrorKind::of_status(self.status, &self.headers);
        Err(WebError::new(kind, message))
    }
}

/// The list of results, whose absence means that something else answered.
pub(super) fn results(list: &Value) -> Result<&[Value], WebError> {
    list.as_array().map(Vec::as_slice).ok_or_else(not_results)
}

pub(super) fn not_results() -> WebError {
    WebError::permanent("the reply is not search results in JSON; check its `url`")
}

/// A field's text; empty if it is missing or null.
pub(super) fn field(value: &Value, name: &str) -> String {
    value[name].as_str().unwrap_or_default().to_owned()
}

fn parse_base(text: &str) -> Result<Url, WebError> {
    let url = Url::parse(text).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| WebError::permanent("its `url` must be a whole http:// or https:// address"))
}

/// A proxy for the internet cannot reach an instance on this machine or network.
fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().ok().and_then(special_class).is_some()
}
