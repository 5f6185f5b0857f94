//! The built-in writer and embedder, which run on this machine's CPU.

mod checkpoint;
mod embedder;
mod failure;
mod hub;
mod kernels;
mod source;
#[cfg(test)]
mod testing;
mod worker;
mod writer;

pub use embedder::SentenceEmbedder;
pub use hub::Hub;
pub use writer::Writer;

pub const DEFAULT_WRITER: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
pub const DEFAULT_EMBEDDER: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
