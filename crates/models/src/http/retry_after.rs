use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// How long a server asks to be left alone, up to a day.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| text(name)?.parse::<f64>().ok().filter(|n| n.is_finite());
    let date = |name: &str| httpdate::parse_http_date(text(name)?).ok();

    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or(number("retry-after"));
    if let Some(seconds) = seconds {
        return Some(Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT.as_secs_f64())));
    }
    // The server's own clock, where it gives it, cancels any skew.
    let now = date("date").unwrap_or_else(SystemTime::now);
    Some(date("retry-after")?.duration_since(now).unwrap_or_default().min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read() {
        let noon = "Tue, 01 Sep 2020 12:00:00 GMT";
        let later = "Tue, 01 Sep 2020 12:00:30 GMT";
        for (headers, milliseconds) in [
            (vec![], None),
            (vec![("retry-after", "7")], Some(7000)),
            (vec![("retry-after", "1.5")], Some(1500)),
            (vec![("retry-after", "7"), ("retry-after-ms", "250")], Some(250)),
            (vec![("retry-after", "7"), ("retry-after-ms", "soon")], Some(7000)),
            (vec![("retry-after", later), ("date", noon)], Some(30_000)),
            (vec![("retry-after", noon)], Some(0)),
            (vec![("retry-after", "-3")], Some(0)),
            (vec![("retry-after", "1e300")], Some(86_400_000)),
            (vec![("retry-after", "NaN")], None),
        ] {
            let map = headers.iter().map(|(k, v)| (k.parse().unwrap(), v.parse().unwrap()));
            let wait = retry_after(&map.collect());
            assert_eq!(wait, milliseconds.map(Duration::from_millis), "{headers:?}");
        }
    }
}
