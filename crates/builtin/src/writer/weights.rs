//! The writer's quantised weights, and the file that caches them.
//!
//! The file is a 64-byte header, then the parts in the order of `parts`: matrices as Q8_0 panels
//! and norms as little-endian f32. Its name and header carry the format's version.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use sha2::{Digest, Sha256};

use super::config::Config;
use crate::checkpoint::{CONFIG, Checkpoint, weight_files};
use crate::failure::{Result, crashed, damaged, unwritable};
use crate::kernels::{Matrix, SharedBytes, pack, packed_len};
use crate::worker::Abandoned;

const FORMAT: &str = "q8-v1";
const HEADER_BYTES: usize = 64;
/// A multiple of the panel height that keeps memory use small while quantising.
const ROWS_AT_ONCE: usize = 512;

pub struct Layer {
    pub attention_norm: Vec<f32>,
    pub query: Matrix,
    pub key: Matrix,
    pub value: Matrix,
    pub attended: Matrix,
    pub feed_norm: Vec<f32>,
    pub gate: Matrix,
    pub up: Matrix,
    pub down: Matrix,
}

pub struct Weights {
    pub embedding: Matrix,
    pub layers: Vec<Layer>,
    pub final_norm: Vec<f32>,
    /// `None` when the embedding serves for it.
    pub output: Option<Matrix>,
}

struct Part {
    name: String,
    shape: Vec<usize>,
}

impl Part {
    fn bytes(&self) -> usize {
        match self.shape[..] {
            [rows, columns] => packed_len(rows, columns),
            _ => self.shape[0] * size_of::<f32>(),
        }
    }
}

fn parts(config: &Config) -> Vec<Part> {
    let Config { width, inner_width, vocabulary, .. } = *config;
    let (queries, keys) = (config.heads * config.head_width, config.key_heads * config.head_width);
    let part =
        |name: &str, shape: &[usize]| Part { name: format!("{name}.weight"), shape: shape.into() };
    let mut parts = vec![part("model.embed_tokens", &[vocabulary, width])];
    for layer in 0..config.layers {
        let part = |name, shape: &[usize]| part(&format!("model.layers.{layer}.{name}"), shape);
        parts.extend([
            part("input_layernorm", &[width]),
            part("self_attn.q_proj", &[queries, width]),
            part("self_attn.k_proj", &[keys, width]),
            part("self_attn.v_proj", &[keys, width]),
            part("self_attn.o_proj", &[width, queries]),
            part("post_attention_layernorm", &[width]),
            part("mlp.gate_proj", &[inner_width, width]),
            part("mlp.up_proj", &[inner_width, width]),
            part("mlp.down_proj", &[width, inner_width]),
        ]);
    }
    parts.push(part("model.norm", &[width]));
    parts.extend((!config.tied_output).then(|| part("lm_head", &[vocabulary, width])));
    parts
}

fn header() -> Vec<u8> {
    format!("{:HEADER_BYTES$}", format!("inkloop {FORMAT}")).into_bytes()
}

/// The quantised form of one model folder, whether or not it has been made yet.
#[derive(Clone)]
pub struct Quantized {
    pub path: PathBuf,
    pub folder: PathBuf,
    pub config: Config,
}

impl Quantized {
    /// The name changes whenever the folder's weights or settings do.
    pub fn locate(folder: &Path, cache: &Path) -> Result<Self> {
        let config = Config::read(folder)?;
        let mut identity = Sha256::new();
        identity.update(fs::read(folder.join(CONFIG)).map_err(|cause| damaged(folder, cause))?);
        for name in weight_files(folder)? {
            let file = folder.join(name);
            identity.update(fingerprint(&file).map_err(|cause| damaged(&file, cause))?);
        }
        let name = format!("{}.{FORMAT}", hex::encode(&identity.finalize()[..12]));
        Ok(Self { path: cache.join(name), folder: folder.into(), config })
    }

    pub fn exists(&self) -> bool {
        let Ok(mut file) = File::open(&self.path) else { return false };
        let length = HEADER_BYTES + parts(&self.config).iter().map(Part::bytes).sum::<usize>();
        let mut start = [0; HEADER_BYTES];
        file.metadata().is_ok_and(|file| file.len() == length as u64)
            && file.read_exact(&mut start).is_ok()
            && start[..] == header()
    }

    /// The caller holds the file's lock.
    pub fn create(&self, abandoned: &Abandoned) -> Result<()> {
        let draft = self.path.with_added_extension("incomplete");
        if let Err(error) = self.write(&draft, abandoned) {
            let _ = fs::remove_file(&draft);
            return Err(error);
        }
        fs::rename(&draft, &self.path).map_err(|cause| unwritable(&self.path, cause))
    }

    fn write(&self, draft: &Path, abandoned: &Abandoned) -> Result<()> {
        let disk = |cause| unwritable(draft, cause);
        let checkpoint = Checkpoint::open(&self.folder)?;
        let mut file = File::create(draft).map_err(disk)?;
        file.write_all(&header()).map_err(disk)?;
        for Part { name, shape } in parts(&self.config) {
            for first in (0..shape[0]).step_by(ROWS_AT_ONCE) {
                abandoned.check()?;
                let rows = first..shape[0].min(first + ROWS_AT_ONCE);
                let values = checkpoint.rows(&name, &shape, rows)?;
                let bytes = match shape[..] {
                    [_, columns] => pack(&values, columns),
                    _ => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
                };
                file.write_all(&bytes).map_err(disk)?;
            }
        }
        file.sync_all().map_err(disk)
    }

    /// Maps the file, so that loading is quick and processes share one copy.
    #[allow(unsafe_code)]
    pub fn load(&self) -> Result<Weights> {
        if !self.exists() {
            return Err(damaged(&self.path, "it is incomplete"));
        }
        // SAFETY: the file is never changed once it has this name, only replaced by rename.
        let map = File::open(&self.path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let bytes = Arc::new(map.map_err(|cause| damaged(&self.path, cause))?);
        let mut reader = Reader { bytes, parts: parts(&self.config), next: 0, at: HEADER_BYTES };
        Ok(Weights {
            embedding: reader.matrix()?,
            layers: (0..self.config.layers).map(|_| reader.layer()).collect::<Result<_>>()?,
            final_norm: reader.norm(),
            output: (!self.config.tied_output).then(|| reader.matrix()).transpose()?,
        })
    }
}

/// A blob in the hub cache is named for its hash, and so stays the same when the cache is copied.
fn fingerprint(file: &Path) -> std::io::Result<String> {
    let real = file.canonicalize()?;
    if real.parent().is_some_and(|parent| parent.ends_with("blobs")) {
        return Ok(real.file_name().unwrap_or_default().to_string_lossy().into_owned());
    }
    let metadata = real.metadata()?;
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{} {} {}", real.display(), metadata.len(), modified.as_secs()))
}

struct Reader {
    bytes: SharedBytes,
    parts: Vec<Part>,
    next: usize,
    at: usize,
}

impl Reader {
    fn advance(&mut self) -> (usize, Vec<usize>) {
        let (start, part) = (self.at, &self.parts[self.next]);
        self.at += part.bytes();
        self.next += 1;
        (start, part.shape.clone())
    }

    fn matrix(&mut self) -> Result<Matrix> {
        let (start, shape) = self.advance();
        Matrix::packed(self.bytes.clone(), start, shape[0], shape[1]).map_err(crashed)
    }

    fn norm(&mut self) -> Vec<f32> {
        let (start, _) = self.advance();
        let values = (*self.bytes).as_ref()[start..self.at].as_chunks().0;
        values.iter().copied().map(f32::from_le_bytes).collect()
    }

    fn layer(&mut self) -> Result<Layer> {
        Ok(Layer {
            attention_norm: self.norm(),
            query: self.matrix()?,
            key: self.matrix()?,
            value: self.matrix()?,
            attended: self.matrix()?,
            feed_norm: self.norm(),
            gate: self.matrix()?,
            up: self.matrix()?,
            down: self.matrix()?,
        })
    }
}
