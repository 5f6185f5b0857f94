//! Reads a model folder: its JSON settings, tokenizer and safetensors weights.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor, safetensors::MmapedSafetensors};
use serde::{Deserialize, de::DeserializeOwned};
use tokenizers::Tokenizer;

use crate::failure::{Result, damaged};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const SHARD_INDEX: &str = "model.safetensors.index.json";

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read_to_string(path).map_err(|cause| damaged(path, cause))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| damaged(path, cause))
}

/// A tokenizer that neither pads nor truncates, and reads special tokens in text as text.
pub fn read_tokenizer(folder: &Path) -> Result<Tokenizer> {
    let path = folder.join(TOKENIZER);
    let mut tokenizer = Tokenizer::from_file(&path).map_err(|cause| damaged(&path, cause))?;
    tokenizer.with_padding(None).with_truncation(None).map_err(|cause| damaged(&path, cause))?;
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}

/// The names of the files that hold, or will hold, the folder's weights.
pub fn weight_files(folder: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    let path = folder.join(SHARD_INDEX);
    if folder.join(WEIGHTS).is_file() || !path.is_file() {
        return Ok(vec![WEIGHTS.to_owned()]);
    }
    let shards: BTreeSet<String> = read_json::<Index>(&path)?.weight_map.into_values().collect();
    if shards.is_empty() || !shards.iter().all(|shard| crate::hub::is_plain_name(shard)) {
        return Err(damaged(&path, "it must name files in its own folder"));
    }
    Ok(shards.into_iter().collect())
}

/// Mapped weights, of which only the parts asked for are ever read.
pub struct Checkpoint {
    folder: PathBuf,
    tensors: MmapedSafetensors,
}

impl Checkpoint {
    #[allow(unsafe_code)]
    pub fn open(folder: &Path) -> Result<Self> {
        let paths: Vec<_> = weight_files(folder)?.iter().map(|name| folder.join(name)).collect();
        // SAFETY: the files must not change while mapped. Hub clients replace files by rename.
        let tensors = unsafe { MmapedSafetensors::multi(&paths) };
        Ok(Self {
            tensors: tensors.map_err(|cause| damaged(folder, cause))?,
            folder: folder.into(),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.get(name).is_ok()
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        self.rows(name, &[length], 0..length)
    }

    /// The chosen rows, end to end, of a tensor that must have `shape`.
    pub fn rows(
        &self,
        name: &str,
        shape: &[usize],
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<f32>> {
        let read = || {
            let view = self.tensors.get(name)?;
            if view.shape() != shape {
                candle_core::bail!("{name} is {:?} but {CONFIG} implies {shape:?}", view.shape());
            }
            let dtype = DType::try_from(view.dtype())?;
            if !matches!(dtype, DType::F32 | DType::F16 | DType::BF16) {
                candle_core::bail!("{name} is {dtype:?}, not F32, F16 or BF16");
            }
            let row_bytes = shape[1..].iter().product::<usize>() * dtype.size_in_bytes();
            let mut bytes = Vec::new();
            for row in rows {
                let Some(row) = view.data().get(row * row_bytes..(row + 1) * row_bytes) else {
                    candle_core::bail!("{name} has no row {row}");
                };
                bytes.extend_from_slice(row);
            }
            let count = bytes.len() / dtype.size_in_bytes();
            let values = Tensor::from_raw_buffer(&bytes, dtype, &[count], &Device::Cpu)?;
            values.to_dtype(DType::F32)?.to_vec1()
        };
        read().map_err(|cause| damaged(&self.folder, cause))
    }
}
