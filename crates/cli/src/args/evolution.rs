use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use inkloop_proto::names::Reach;

#[derive(Args)]
#[command(group = ArgGroup::new("said").required(true).multiple(true))]
pub struct Feedback {
    /// A job's id, or its start
    pub id: String,
    /// From 1 (unusable) to 5
    #[arg(long, group = "said", value_name = "1..5", value_parser = clap::value_parser!(u32).range(1..=5))]
    pub rating: Option<u32>,
    /// What to do differently, such as "No exclamation marks"
    #[arg(long, group = "said", value_name = "TEXT", allow_hyphen_values = true)]
    pub comment: Option<String>,
    /// The text as it was published; - is standard input
    #[arg(long, group = "said", value_name = "FILE")]
    pub edited: Option<PathBuf>,
    /// It is fit to publish
    #[arg(long, group = "said", conflicts_with = "reject")]
    pub approve: bool,
    /// It is not; withdraws what was delivered
    #[arg(long, group = "said")]
    pub reject: bool,
    /// A readership figure, such as read_through=62% (repeatable)
    #[arg(long, group = "said", value_name = "NAME=VALUE", value_parser = metric)]
    pub metric: Vec<(String, f64)>,
    /// Withhold the approval, and exit 3, if the edit brings a claim that the sources do not bear out
    #[arg(long, requires = "approve")]
    pub strict: bool,
    /// Make remark N hold for this text, this kind of job or all, as in 4=all (repeatable)
    #[arg(long, group = "said", value_name = "N=text|kind|all", value_parser = scope, conflicts_with_all = SAID_NOW)]
    pub scope: Vec<(u32, Reach)>,
    /// Take back what remark N taught (repeatable)
    #[arg(long, group = "said", value_name = "N", conflicts_with_all = SAID_NOW)]
    pub undo: Vec<u32>,
    /// Refuse if the job has changed since this version, which `jobs show` gives
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub from_version: Option<u32>,
}

const SAID_NOW: [&str; 6] = ["rating", "comment", "edited", "approve", "reject", "metric"];

fn scope(given: &str) -> Result<(u32, Reach), &'static str> {
    let read = |(number, scope): (&str, &str)| {
        Some((number.trim().parse().ok()?, scope.trim().parse().ok()?))
    };
    given
        .split_once('=')
        .and_then(read)
        .ok_or("write it as a remark's number, =, and text, kind or all")
}

fn metric(given: &str) -> Result<(String, f64), &'static str> {
    let read = |(name, value): (&str, &str)| {
        let value = value.trim();
        let (digits, unit) =
            value.strip_suffix(['%', '％']).map_or((value, 1.0), |digits| (digits, 100.0));
        // A comma parts thousands only; 0,62 is refused rather than read as 62.
        let is_grouped = digits.split('.').next()?.split(',').skip(1).all(|group| group.len() == 3)
            && !digits.starts_with("0,");
        let number: f64 = digits.trim().replace(',', "").parse().ok()?;
        (is_grouped && number.is_finite()).then(|| (name.trim().to_owned(), number / unit))
    };
    given
        .split_once('=')
        .and_then(read)
        .ok_or("write it as a name, =, and a number, such as read_through=0.62")
}

#[derive(Subcommand)]
pub enum Guide {
    /// Keep the rules of a style guide or glossary; adding it again replaces them
    Add { file: PathBuf },
    /// The guides that lessons are from
    List,
    /// Erase a guide's lessons, by the name that `guide list` shows
    Remove { name: String },
    /// All that a job with this brief would be told about how to write, and why
    Show {
        brief: String,
        #[arg(long)]
        channel: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum Voice {
    /// Learn a style guide and exemplars for each channel and language
    Learn {
        /// Its subfolders that are named after a channel, such as wechat, are for that channel
        dir: PathBuf,
        /// The channel that all of them are for [default: any]
        #[arg(long)]
        channel: Option<String>,
    },
    /// The guides and exemplars
    Show {
        #[command(flatten)]
        which: WhichVoice,
        /// Print the guide alone, to edit it
        #[arg(long)]
        guide: bool,
    },
    /// Replace a guide with your own; - is standard input
    Set {
        file: PathBuf,
        #[command(flatten)]
        which: WhichVoice,
    },
    /// Stop writing in a voice
    Remove {
        #[command(flatten)]
        which: WhichVoice,
    },
}

#[derive(Args)]
pub struct WhichVoice {
    /// Needed only if there are several voices
    #[arg(long)]
    pub channel: Option<String>,
    /// Needed only if there are several voices
    #[arg(long, value_name = "CODE")]
    pub lang: Option<String>,
}

#[derive(Subcommand)]
pub enum Playbook {
    /// Print it as YAML, which `apply` takes back
    Show {
        /// [default: the current one]
        version: Option<u32>,
    },
    /// Every version, with its reason, evidence and scores
    Log,
    /// What one version changed, or the difference between two [default: the latest change]
    Diff {
        #[arg(num_args = 0..=2, value_name = "VERSION")]
        versions: Vec<u32>,
        /// What a trial would change
        #[arg(long, value_name = "ID", conflicts_with = "versions")]
        trial: Option<u64>,
    },
    /// Make a new version from a YAML or JSON file, whole or in part; - is standard input
    Apply {
        file: PathBuf,
        /// Why, for the log
        #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
        reason: String,
        /// Ship it only if it wins a trial, and wait for the verdict
        #[arg(long)]
        trial: bool,
    },
    /// Keep a rule or skill from being evolved away, or add such a rule
    Pin {
        /// A rule's number, a part of one rule, a skill's name, or a new rule
        rule: String,
        /// Take the pin off
        #[arg(long)]
        unpin: bool,
    },
    /// Try the best candidate now, and wait for the verdict
    Evolve,
    /// Trials so far, and candidates with what each still needs and would cost
    Trials,
    /// Promote a trial that has won and waits for a person
    Approve { id: u64 },
    /// End a trial without promoting it
    Decline { id: u64 },
    /// Undo the latest change, or return to a version. That is a new version too
    Rollback {
        version: Option<u32>,
        /// Why, for the log
        #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
        reason: String,
    },
    /// Which memories support which rules and skills, as Markdown with Mermaid
    Graph,
}
