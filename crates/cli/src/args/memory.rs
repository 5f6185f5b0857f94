use std::path::PathBuf;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Library {
    /// Add files and folders; adding again replaces what has changed
    Add {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Every document
    List,
    /// Find passages by meaning and keywords
    Search {
        query: String,
        /// At most this many, up to 50
        #[arg(long, default_value_t = 5, value_name = "N")]
        limit: u32,
    },
    /// Remove a document or a folder, by the name that `library list` shows
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum Memory {
    /// What a job with this brief would recall
    Search { brief: String },
}
