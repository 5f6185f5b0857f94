//! Downloads one blob: resumed, checked, then renamed into place.

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use inkloop_models::{ModelError, ModelErrorKind};
use reqwest::StatusCode;
use sha2::Digest;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::remote::{Described, Remote};
use crate::failure::{Result, unwritable};
use crate::worker;

const BIG_FILE: u64 = 20 << 20;
const BUFFER: usize = 1 << 20;
/// Attempts that bring the file no nearer to complete.
const MAX_SETBACKS: u32 = 3;

/// The caller holds the blob's lock.
pub async fn download(remote: &Remote<'_>, described: &Described, blob: &Path) -> Result<()> {
    let partial = blob.with_added_extension("incomplete");
    let progress = progress(remote.model, described);
    let (mut setbacks, mut furthest) = (0, length(&partial));
    while let Err(error) = attempt(remote, described, &partial, &progress).await {
        setbacks += u32::from(length(&partial) <= furthest);
        furthest = furthest.max(length(&partial));
        if setbacks == MAX_SETBACKS || !matches!(error.kind, ModelErrorKind::Transient { .. }) {
            return Err(error);
        }
    }
    std::fs::rename(&partial, blob).map_err(|cause| unwritable(blob, cause))
}

async fn attempt(
    remote: &Remote<'_>,
    described: &Described,
    partial: &Path,
    progress: &ProgressBar,
) -> Result<()> {
    if described.size.is_none_or(|size| size == 0 || length(partial) < size) {
        receive(remote, described, partial, progress).await?;
    }
    let (path, etag) = (partial.to_owned(), described.etag.clone());
    let hash_matches =
        worker::run(move |_| matches_etag(&path, &etag).map_err(|cause| unwritable(&path, cause)));
    if described.size.is_none_or(|size| size == length(partial)) && hash_matches.await? {
        return Ok(());
    }
    std::fs::remove_file(partial).map_err(|cause| unwritable(partial, cause))?;
    Err(transient(remote, &format!("sent a damaged {}", described.file)))
}

async fn receive(
    remote: &Remote<'_>,
    described: &Described,
    partial: &Path,
    progress: &ProgressBar,
) -> Result<()> {
    let disk = |cause| unwritable(partial, cause);
    let offset = described.size.map_or(0, |_| length(partial));
    let mut response = remote.open(described, offset).await?;
    let mut received = if response.status() == StatusCode::PARTIAL_CONTENT { offset } else { 0 };
    let file = tokio::fs::File::options().create(true).append(true).open(partial).await;
    let file = file.map_err(disk)?;
    file.set_len(received).await.map_err(disk)?;
    let mut file = BufWriter::with_capacity(BUFFER, file);
    let expected = described.size.unwrap_or(u64::MAX);
    let ended = loop {
        progress.set_position(received);
        match response.chunk().await {
            Ok(Some(chunk)) if received <= expected => {
                file.write_all(&chunk).await.map_err(disk)?;
                received += chunk.len() as u64;
            }
            Ok(_) => break described.size.is_none_or(|size| received >= size),
            Err(_) => break false,
        }
    };
    file.flush().await.map_err(disk)?;
    file.get_ref().sync_all().await.map_err(disk)?;
    if !ended {
        return Err(transient(remote, &format!("broke off {}", described.file)));
    }
    Ok(())
}

fn transient(remote: &Remote<'_>, problem: &str) -> ModelError {
    remote.failure(ModelErrorKind::Transient { retry_after: None }, problem)
}

fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

fn matches_etag(path: &Path, etag: &str) -> io::Result<bool> {
    let Ok(expected) = hex::decode(etag) else { return Ok(true) };
    let git_header = format!("blob {}\0", length(path));
    match expected.len() {
        32 => Ok(digest(sha2::Sha256::new(), path)? == expected),
        20 => Ok(digest(sha1::Sha1::new_with_prefix(git_header), path)? == expected),
        // Some mirrors make up their own tags, which leaves only the size to check.
        _ => Ok(true),
    }
}

fn digest(mut hasher: impl Digest, path: &Path) -> io::Result<Vec<u8>> {
    let mut file = std::fs::File::open(path)?;
    let mut buffer = vec![0; BUFFER];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().to_vec()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

fn progress(model: &str, described: &Described) -> ProgressBar {
    let Some(size) = described.size.filter(|size| *size >= BIG_FILE) else {
        return ProgressBar::hidden();
    };
    let message = format!("Downloading {model} {} ({})", described.file, HumanBytes(size));
    if !io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "{message}");
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg}\n{wide_bar} {bytes} {bytes_per_sec} {eta}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(size).with_style(style).with_message(message)
}
