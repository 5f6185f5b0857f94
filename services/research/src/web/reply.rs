use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;

use super::error::WebError;

/// The whole body, decompressed. Reading stops as soon as it passes the limit.
pub(super) async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, WebError> {
    // The client removes this header from a body that it decompresses.
    if let Some(encoding) = response.headers().get(CONTENT_ENCODING)
        && let Ok(name @ ("br" | "compress" | "deflate" | "zstd")) = encoding.to_str()
    {
        let message = format!("the reply is compressed with {name}, which was not asked for");
        return Err(WebError::permanent(message));
    }
    let too_large = || WebError::permanent(format!("the reply is over the limit of {limit} bytes"));
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if chunk.len() > limit - body.len() {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
