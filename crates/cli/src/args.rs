//! The command line.

use std::{ffi::OsString, path::PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum};
use inkloop_core::{Service, brief};

/// Turns briefs into finished, cited articles with nobody watching.
#[derive(Parser)]
#[command(
    name = "inkloop",
    version,
    after_help = "Example:\n  inkloop write \"A 250-word post about cold brew\" --source notes.md"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The workspace to work in
    #[arg(long, global = true, default_value = inkloop_gateway::DEFAULT_WORKSPACE, value_name = "NAME")]
    pub workspace: String,
    /// The settings file [default: INKLOOP_CONFIG, else inkloop.toml in INKLOOP_HOME]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Ask for a provider and key, test them, and write the settings
    Init(Init),
    /// Run one job to its end and print the text
    Write(Write),
    /// Queue a job and print its id
    Submit(Submit),
    /// Follow, inspect and steer jobs
    #[command(subcommand)]
    Jobs(Jobs),
    /// One for each brand; workspaces share nothing
    #[command(subcommand)]
    Workspace(Workspace),
    /// The workspace's own documents, which every job searches
    #[command(subcommand)]
    Library(Library),
    /// What earlier jobs have taught
    #[command(subcommand)]
    Memory(Memory),
    /// Run the whole system on this machine, in the foreground
    Up {
        /// Leave a service to `inkloop serve` (repeatable)
        #[arg(long, value_name = "SERVICE")]
        without: Vec<Part>,
        /// Run only while client commands need the stack
        #[arg(long, hide = true)]
        passing: bool,
    },
    /// Run one service
    Serve { service: Part },
    /// Exit 0 only if a stack is running and ready
    Status,
    /// Check each dependency, and say how to mend it
    Doctor,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Gateway,
    Router,
    Research,
    Writer,
    Evaluator,
    Memory,
    Evolution,
}

impl Part {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// `None` for the gateway, which runs no nodes.
    pub fn service(self) -> Option<Service> {
        self.name().parse().ok()
    }
}

#[derive(Args)]
pub struct Init {
    /// Asked for if left out, as are the others
    #[arg(long)]
    pub provider: Option<Provider>,
    /// The base URL, ending in /v1
    #[arg(long)]
    pub url: Option<String>,
    /// The model's name
    #[arg(long)]
    pub model: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Provider {
    Openai,
    Deepseek,
    Anthropic,
    Ollama,
    /// Any OpenAI-compatible server
    Other,
    /// The built-in model
    Builtin,
}

#[derive(Args)]
pub struct Order {
    /// What to write; - reads it from standard input
    pub brief: OsString,
    /// A file or URL to draw on and cite (repeatable)
    #[arg(long = "source", value_name = "FILE|URL")]
    pub sources: Vec<PathBuf>,
    /// The length, in words or 字
    #[arg(long, value_name = "N", value_parser = words, allow_negative_numbers = true)]
    pub words: Option<u32>,
    /// The language to write in, such as en or zh
    #[arg(long, value_name = "CODE")]
    pub lang: Option<String>,
    /// A word or phrase that the text must use (repeatable)
    #[arg(long = "keyword", value_name = "K")]
    pub keywords: Vec<String>,
    /// Where it will be published
    #[arg(long)]
    pub channel: Option<String>,
    /// Who will read it
    #[arg(long)]
    pub audience: Option<String>,
    /// article, report, answer or code [default: read from the brief]
    #[arg(long)]
    pub intent: Option<String>,
    /// Sending the same key again gives the same job
    #[arg(long, value_name = "IDEMPOTENCY_KEY")]
    pub key: Option<String>,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
pub struct Limits {
    /// Stop at this many tokens, input and output together
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
    /// Stop at this cost; needs prices in the settings
    #[arg(long, value_name = "AMOUNT")]
    pub max_cost: Option<f64>,
    /// Stop this long after submission, such as 90s, 20m or 8h
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub deadline: Option<u32>,
}

#[derive(Args)]
pub struct Write {
    #[command(flatten)]
    pub order: Order,
    /// Write the text to a file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Exit 3 if the job needs review
    #[arg(long)]
    pub strict: bool,
}

#[derive(Args)]
pub struct Submit {
    #[command(flatten)]
    pub order: Order,
    /// Wait for the job to end
    #[arg(long)]
    pub wait: bool,
    /// With --wait, exit 3 if the job needs review
    #[arg(long)]
    pub strict: bool,
    /// Print the brief as understood, and queue nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Subcommand)]
pub enum Jobs {
    /// Newest first
    List {
        /// Only jobs with this status (repeatable)
        #[arg(long)]
        status: Vec<String>,
        /// At most this many [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// A job's status, score and text
    Show { id: String },
    /// Wait for these jobs to end; without ids, for all
    Wait {
        ids: Vec<String>,
        /// Exit 3 if a job needs review
        #[arg(long)]
        strict: bool,
    },
    /// Every step, with its climbs of the recovery ladder
    Trace { id: String },
    /// End a job, and keep its finished sections
    Cancel { id: String },
    /// Resume a failed, cancelled or stopped job from its checkpoint
    Retry {
        id: String,
        #[command(flatten)]
        limits: Limits,
        /// Wait for the job to end
        #[arg(long)]
        wait: bool,
    },
    /// Run again from a node, as a new job
    Fork {
        id: String,
        /// A node that `jobs trace` shows
        #[arg(long, value_name = "NODE")]
        from: String,
        /// Wait for the new job to end
        #[arg(long)]
        wait: bool,
    },
}

#[derive(Subcommand)]
pub enum Workspace {
    /// Add a workspace
    Create { name: String },
    /// Every workspace and its limits
    List,
    /// One workspace [default: --workspace]
    Show { name: Option<String> },
    /// Change a workspace's limits [default: --workspace]
    Set {
        name: Option<String>,
        /// Tokens for each day from midnight UTC; 0 removes the limit
        #[arg(long, value_name = "N", required_unless_present = "daily_cost")]
        daily_tokens: Option<u64>,
        /// Cost for each day from midnight UTC; 0 removes the limit
        #[arg(long, value_name = "AMOUNT")]
        daily_cost: Option<f64>,
    },
}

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

fn words(given: &str) -> Result<u32, String> {
    given
        .replace(',', "")
        .parse()
        .map_err(|_| format!("give a number from {} to {}", brief::MIN_WORDS, brief::MAX_WORDS))
}

fn seconds(given: &str) -> Result<u32, &'static str> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
    let (number, unit) = units
        .into_iter()
        .find_map(|(suffix, unit)| Some((given.strip_suffix(suffix)?, unit)))
        .unwrap_or((given, 1));
    number
        .parse::<u32>()
        .ok()
        .and_then(|number| number.checked_mul(unit))
        .ok_or("give a time such as 90s, 20m or 8h")
}
