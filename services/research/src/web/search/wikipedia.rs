//! Wikipedia, or any MediaWiki with the TextExtracts extension.

use serde_json::Value;
use url::Url;

use super::api::{Api, Reply, field, results};
use super::language::Language;
use super::{Hit, Query, text};
use crate::web::error::{WebError, WebErrorKind};

const MAX_QUERY_CHARS: usize = 300;
/// They make keywords such as `insource:`, wildcards and fuzzy matches.
const OPERATORS: [char; 4] = [':', '*', '~', '\\'];
const NEGATIONS: [char; 2] = ['-', '!'];

pub(super) async fn search(api: &Api, query: &Query<'_>) -> Result<Vec<Hit>, WebError> {
    let wiki = Wiki { api, query, endpoint: endpoint(api, query.language.as_ref())? };
    let words = text::without_prefixes(&query.text.replace(OPERATORS, " "), &NEGATIONS);
    let count = query.count.to_string();
    let parameters = [
        ("list", "search"),
        ("srsearch", text::shorten(&words, MAX_QUERY_CHARS)),
        ("srlimit", &count),
        ("srprop", "snippet"),
    ];
    let listing = wiki.ask(&parameters).await?;
    let found = results(&listing["query"]["search"])?;
    let found = &found[..found.len().min(query.count)];

    let mut hits: Vec<_> = found.iter().map(|result| wiki.hit(result)).collect();
    // The API gives one whole extract a request. A hit without one still has its address.
    for (hit, result) in hits.iter_mut().zip(found) {
        let Err(error) = wiki.add_extract(hit, &result["pageid"]).await else {
            continue;
        };
        let error = api.redact(error);
        tracing::debug!(%error, "no Wikipedia extract");
        if error.kind != WebErrorKind::Permanent {
            break;
        }
    }
    Ok(hits)
}

pub(super) fn endpoint(api: &Api, language: Option<&Language>) -> Result<Url, WebError> {
    let edition = match language.map(|language| language.code.as_str()) {
        None => "en",
        Some("nb") => "no",
        Some(code) => code,
    };
    api.endpoint(&format!("https://{edition}.wikipedia.org"), &["w", "api.php"])
}

struct Wiki<'a> {
    api: &'a Api,
    query: &'a Query<'a>,
    endpoint: Url,
}

impl Wiki<'_> {
    async fn ask(&self, parameters: &[(&str, &str)]) -> Result<Value, WebError> {
        let common = [("action", "query"), ("format", "json"), ("formatversion", "2")];
        let request = self.api.client.get(self.endpoint.clone());
        let mut request = request.query(&common).query(parameters);
        // Chinese articles are stored in a mix of both scripts.
        if let Some(language) = &self.query.language
            && language.code == "zh"
        {
            let variant = if language.is_traditional() { "zh-tw" } else { "zh-cn" };
            request = request.query(&[("variant", variant)]);
        }
        Ok(self.api.send(request, self.query, check).await?.json)
    }

    fn hit(&self, result: &Value) -> Hit {
        let title = field(result, "title");
        let mut url = self.endpoint.clone();
        url.set_query(None);
        url.set_path(&format!("/wiki/{}", title.replace('%', "%25").replace(' ', "_")));
        Hit {
            url: url.into(),
            title,
            snippet: text::from_html(&field(result, "snippet")),
            text: None,
        }
    }

    async fn add_extract(&self, hit: &mut Hit, page_id: &Value) -> Result<(), WebError> {
        let page_id = page_id.to_string();
        let parameters = [
            ("pageids", page_id.as_str()),
            ("prop", "extracts|info"),
            ("explaintext", "1"),
            ("exsectionformat", "plain"),
            ("inprop", "url"),
        ];
        let reply = self.ask(&parameters).await?;
        // An old wiki ignores `formatversion` and keys the pages by id.
        let pages = &reply["query"]["pages"];
        let page = pages.get(0).unwrap_or(&pages[&page_id]);
        hit.text = Some(field(page, "extract"));
        if let Some(url) = page["fullurl"].as_str().and_then(|url| self.endpoint.join(url).ok()) {
            hit.url = url.into();
        }
        Ok(())
    }
}

fn check(reply: &Reply) -> Result<(), WebError> {
    let error = &reply.json["error"];
    reply.check_status(&error["info"])?;
    let Some(code) = error["code"].as_str() else {
        return Ok(());
    };
    let retry_after = inkloop_models::retry_after(&reply.headers);
    let kind = match code {
        "ratelimited" | "maxlag" => WebErrorKind::Throttled { retry_after },
        "cirrussearch-too-busy-error" | "cirrussearch-backend-error" => WebErrorKind::Transient,
        _ if code.starts_with("internal_api_error") => WebErrorKind::Transient,
        _ => WebErrorKind::Permanent,
    };
    Err(WebError::new(kind, format!("{code}: {}", field(error, "info"))))
}
