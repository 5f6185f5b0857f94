/// The starting point of every HTTP client in inkloop: one TLS provider, and a User-Agent.
pub fn http_client() -> reqwest::ClientBuilder {
    // Fails only when the provider is already installed.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but every client here uses it"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("inkloop/", env!("CARGO_PKG_VERSION")))
}
