//! The Qdrant client, with one deadline for each call and errors that say what to do.

use std::time::Duration;

use qdrant_client::{Qdrant, QdrantError};
use tonic::{Code, transport::Uri};

use crate::index::{IndexError, Result};

const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Connection {
    pub client: Qdrant,
    pub timeout: Duration,
}

impl Connection {
    /// Checks the settings itself, because the client's errors would quote their secrets.
    pub fn new(url: &str, api_key: Option<&str>) -> Result<Self> {
        const BAD_URL: IndexError = IndexError::BadSetting(
            "INKLOOP_QDRANT_URL must look like http://host:6334 or https://host:6334, \
             with any key in INKLOOP_QDRANT_API_KEY",
        );
        let is_plain = |uri: Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|host| !host.is_empty())
                && !url.contains(['@', '?'])
        };
        if !url.parse().is_ok_and(is_plain) {
            return Err(BAD_URL);
        }
        let api_key = api_key.map(str::trim).filter(|key| !key.is_empty());
        if api_key.is_some_and(|key| !key.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
            return Err(IndexError::BadSetting("INKLOOP_QDRANT_API_KEY must be printable ASCII"));
        }
        // The compatibility check would block on the network, and print to stdout.
        let config = Qdrant::from_url(url).api_key(api_key).skip_compatibility_check();
        // Sooner than our deadline, so that the client replaces a connection that has gone dead.
        let config = config.timeout(TIMEOUT * 4 / 5).connect_timeout(TIMEOUT * 4 / 5);
        Ok(Self { client: config.build().map_err(|_| BAD_URL)?, timeout: TIMEOUT })
    }

    /// None if the collection is missing, or is there already when it was to be created.
    /// The deadline covers the client's silent retry. A write that misses it may still land.
    pub async fn call<T>(
        &self,
        call: impl Future<Output = std::result::Result<T, QdrantError>>,
    ) -> Result<Option<T>> {
        let status = match tokio::time::timeout(self.timeout, Box::pin(call)).await {
            Ok(Ok(reply)) => return Ok(Some(reply)),
            Ok(Err(
                QdrantError::ResponseError { status }
                | QdrantError::ResourceExhaustedError { status, .. },
            )) => status,
            Ok(Err(other)) => return Err(IndexError::Refused(other.to_string())),
            Err(_) => {
                return Err(IndexError::Unavailable(format!("no answer in {:?}", self.timeout)));
            }
        };
        let cause = self.cause(status.message());
        match status.code() {
            Code::NotFound | Code::AlreadyExists => Ok(None),
            Code::Unauthenticated | Code::PermissionDenied => Err(IndexError::Denied(cause)),
            // The client reports a failure to connect as `Internal`, and a timeout as `Cancelled`.
            Code::Unavailable
            | Code::Internal
            | Code::Cancelled
            | Code::Unknown
            | Code::DeadlineExceeded
            | Code::ResourceExhausted => Err(IndexError::Unavailable(cause)),
            _ => Err(IndexError::Refused(cause)),
        }
    }

    /// A failure to connect comes as nested debug output, whose last quotation is the reason.
    fn cause(&self, message: &str) -> String {
        match message.rsplit('"').nth(1) {
            Some(reason) if message.starts_with("Failed to connect") => {
                format!("{}: {reason}", self.client.config.uri)
            }
            _ => message.to_owned(),
        }
    }
}
