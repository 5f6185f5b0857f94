//! How well the rules, with no judge, agree with professional writers.
//!
//! Takes a folder that holds `pairs.jsonl` (`better`, `worse`) and `scores.jsonl` (`text`, `score`).
//! The full set is LAMP, in the GitHub repository salesforce/creativity_eval.
//!
//! Even pairs are for tuning and odd pairs for reporting. A scored text goes with its pair, or else
//! by its own line. The baseline says that the shorter text is better. The brief names no length
//! and no subject, since the data has none.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use inkloop_core::{brief, flow, rubric, text};
use inkloop_evaluator::score_by_rules;
use inkloop_proto::Brief;
use serde::{Deserialize, de::DeserializeOwned};

#[derive(Parser)]
struct Arguments {
    /// Holds pairs.jsonl and scores.jsonl.
    folder: PathBuf,
    /// Runs the tuning half.
    #[arg(long)]
    tuning: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Deserialize)]
struct Pair {
    better: String,
    worse: String,
}

#[derive(Deserialize)]
struct Scored {
    text: String,
    score: f64,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let half = usize::from(!arguments.tuning);
    let all_pairs: Vec<Pair> = read(&arguments.folder.join("pairs.jsonl"))?;
    let mut scored = Vec::new();
    for (line, Scored { text, score }) in
        read(&arguments.folder.join("scores.jsonl"))?.into_iter().enumerate()
    {
        let pair = all_pairs.iter().position(|pair| pair.better == text || pair.worse == text);
        if pair.unwrap_or(line) % 2 == half {
            scored.push((text, score));
        }
    }
    let pairs: Vec<_> = all_pairs.iter().skip(half).step_by(2).collect();
    ensure!(!pairs.is_empty() && scored.len() > 3, "too few texts to compare");

    let brief = brief::understand(Brief { text: "Write a paragraph.".into(), ..Brief::default() })?;
    let score = |markdown: &str| score_by_rules(markdown, &brief, &rubric::standard(), &[]);
    let share = |name: &str, prefers: &dyn Fn(&str, &str) -> bool| {
        let right = pairs.iter().filter(|pair| prefers(&pair.better, &pair.worse)).count();
        let wrong = pairs.iter().filter(|pair| prefers(&pair.worse, &pair.better)).count();
        let (ties, [low, high]) = (pairs.len() - right - wrong, wilson(right, pairs.len()));
        let share = 100.0 * right as f64 / pairs.len() as f64;
        println!(
            "  {name}: {share:.0}% ({low:.0} to {high:.0}); {right} right, {wrong} wrong, {ties} tied"
        );
    };
    println!("{} pairs, with ties as misses and 95% intervals", pairs.len());
    share("rules and gates", &|a, b| flow::is_better(&score(a), &score(b)));
    share("rules alone", &|a, b| score(a).total > score(b).total);
    share("length only", &|a, b| text::count_words(a) < text::count_words(b));

    let column =
        |of: &dyn Fn(&str) -> f64| scored.iter().map(|(text, _)| of(text)).collect::<Vec<_>>();
    let writers: Vec<_> = scored.iter().map(|(_, score)| *score).collect();
    println!("{} scored texts, by Spearman's correlation with 95% intervals", scored.len());
    for (name, values) in [
        ("rules alone", column(&|text| score(text).total)),
        ("length only", column(&|text| -f64::from(text::count_words(text)))),
    ] {
        let rho = correlation(&ranks(&values), &ranks(&writers));
        let [low, high] =
            [-1.96, 1.96].map(|z| (rho.atanh() + z / (scored.len() as f64 - 3.0).sqrt()).tanh());
        println!("  {name}: {rho:.2} ({low:.2} to {high:.2})");
    }
    Ok(())
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file = std::fs::read_to_string(path).with_context(cannot_read)?;
    let lines = serde_json::Deserializer::from_str(file.trim_start_matches('\u{feff}'));
    lines.into_iter().collect::<Result<_, _>>().with_context(cannot_read)
}

/// In percent.
fn wilson(right: usize, of: usize) -> [f64; 2] {
    let (right, of) = (right as f64, of as f64);
    [-1.96_f64, 1.96].map(|z| {
        let spread = z * (right * (of - right) / of + z * z / 4.0).sqrt();
        100.0 * (right + z * z / 2.0 + spread) / (of + z * z)
    })
}

/// Equal values share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        sorted.partition_point(|other| other < value)
            + sorted.partition_point(|other| other <= value)
    };
    values.iter().map(|value| rank(value) as f64 / 2.0).collect()
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (centred(a), centred(b));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}
