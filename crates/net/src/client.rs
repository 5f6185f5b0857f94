//! An HTTP client that connects only where the guard lets it.

use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Method, RequestBuilder};
use url::Url;

use crate::{Guard, GuardError};

/// A resolver is not told the scheme, so each scheme has a client of its own.
#[derive(Clone, Debug)]
pub struct GuardedClient {
    guard: Guard,
    plain: Client,
    secure: Client,
}

impl GuardedClient {
    pub fn new(guard: Guard, builder: impl Fn() -> ClientBuilder) -> reqwest::Result<Self> {
        // A proxy or a redirect would lead past the guard.
        let guarded = |guard| builder().no_proxy().redirect(Policy::none()).dns_resolver(guard);
        Ok(Self {
            plain: guarded(guard.clone()).tls_certs_only([]).build()?,
            secure: guarded(guard.over_tls()).build()?,
            guard,
        })
    }

    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, GuardError> {
        self.guard.check(&url)?;
        let client = if url.scheme() == "https" { &self.secure } else { &self.plain };
        Ok(client.request(method, url))
    }
}
