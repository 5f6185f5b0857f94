//! The model hub, and the cache that its clients share.

mod cache;
mod download;
mod remote;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use cache::{Repository, lock};

/// Where models come from and where they are kept.
#[derive(Clone)]
pub struct Hub {
    endpoint: String,
    token: Option<String>,
    offline: bool,
    cache: PathBuf,
    /// The hub clients' place for files that a program derives from a model.
    assets: PathBuf,
}

impl Hub {
    /// Reads `HF_ENDPOINT`, `HF_HOME`, `HF_HUB_CACHE`, `HF_ASSETS_CACHE`, `HF_TOKEN` and
    /// `HF_HUB_OFFLINE`.
    pub fn from_env() -> Self {
        Self::from_settings(|name| std::env::var(name).ok())
    }

    pub(crate) fn from_settings(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let setting =
            |name| lookup(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let user_home = std::env::home_dir().unwrap_or_default();
        let path = |name| {
            let path = PathBuf::from(setting(name)?);
            Some(path.strip_prefix("~").map_or(path.clone(), |rest| user_home.join(rest)))
        };
        let user_cache = path("XDG_CACHE_HOME").unwrap_or_else(|| user_home.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| user_cache.join("huggingface"));
        let endpoint = setting("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let offline = setting("HF_HUB_OFFLINE").unwrap_or_default().to_ascii_lowercase();
        Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            token: setting("HF_TOKEN"),
            offline: matches!(offline.as_str(), "1" | "on" | "yes" | "true"),
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            assets: path("HF_ASSETS_CACHE").unwrap_or_else(|| home.join("assets")),
        }
    }

    pub(crate) fn derived_files(&self) -> PathBuf {
        self.assets.join("inkloop")
    }
}

/// Whether `name` is safe as one segment of both a path and a URL.
pub fn is_plain_name(name: &str) -> bool {
    (1..=128).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
