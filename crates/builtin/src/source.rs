//! Finds a model's files, in a folder or through the hub.

use std::path::{Path, PathBuf};

use crate::checkpoint::{CONFIG, SHARD_INDEX, TOKENIZER, WEIGHTS, weight_files};
use crate::failure::{Result, unusable};
use crate::hub::{Hub, Repository};

/// What a kind of model needs besides its config, tokenizer and weights.
pub struct Needs {
    pub optional: &'static [&'static str],
    /// Refuses an unsupported model from its settings, before its weights are downloaded.
    pub check: fn(&Path) -> Result<()>,
}

#[derive(Clone)]
pub enum Source {
    Folder(PathBuf),
    Hub(Repository),
}

impl Source {
    pub fn new(model: &str, hub: &Hub) -> Result<Self> {
        let folder = Path::new(model);
        if folder.join(CONFIG).is_file()
            && let Ok(folder) = folder.canonicalize()
        {
            return Ok(Self::Folder(folder));
        }
        Repository::new(hub, model).map(Self::Hub).ok_or_else(|| {
            unusable(format!(
                "{model:?} is not a model; give a folder that holds {CONFIG}, or a hub name such \
                 as owner/model"
            ))
        })
    }

    /// The folder with the model's settings, which may lack the rest. Uses no network.
    pub fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => Some(folder.clone()),
            Self::Hub(repository) => repository.cached_snapshot(),
        }
    }

    /// The model's folder, if nothing is left to download. Uses no network.
    pub fn complete(&self, needs: &Needs) -> Option<PathBuf> {
        let folder = self.folder()?;
        let settled = match self {
            Self::Folder(_) => true,
            Self::Hub(hub) => needs.optional.iter().all(|file| hub.is_settled(&folder, file)),
        };
        (settled && require_files(&folder).is_ok()).then_some(folder)
    }

    pub async fn fetch(&self, needs: &Needs) -> Result<PathBuf> {
        let folder = match (self.complete(needs), self) {
            (Some(folder), _) => folder,
            (None, Self::Folder(folder)) => folder.clone(),
            (None, Self::Hub(repository)) => download(repository, needs).await?,
        };
        (needs.check)(&folder)?;
        require_files(&folder)?;
        Ok(folder)
    }
}

async fn download(repository: &Repository, needs: &Needs) -> Result<PathBuf> {
    let revision = repository.latest(CONFIG).await?;
    let folder = revision.folder();
    for file in [CONFIG].iter().chain(needs.optional) {
        revision.fetch(file).await?;
    }
    (needs.check)(&folder)?;
    if revision.fetch(TOKENIZER).await?
        && !revision.fetch(WEIGHTS).await?
        && revision.fetch(SHARD_INDEX).await?
    {
        for shard in weight_files(&folder)? {
            revision.fetch(&shard).await?;
        }
    }
    require_files(&folder)?;
    revision.make_current()?;
    Ok(folder)
}

fn require_files(folder: &Path) -> Result<()> {
    let weights = weight_files(folder)?;
    let mut files = [CONFIG, TOKENIZER].into_iter().chain(weights.iter().map(String::as_str));
    match files.find(|file| !folder.join(file).is_file()) {
        None => Ok(()),
        Some(file) => Err(unusable(format!(
            "{} has no {file}; choose a model with {TOKENIZER} and safetensors weights",
            folder.display()
        ))),
    }
}
