//! Whether a brief recalls the lessons that apply to it, by facets and by raw cosine.
//!
//! Usage: `cargo bench -p inkloop-benchmarks --bench recall -- [--crowd] [--stsb FILE]`
//!
//! The briefs and lessons in `data/recall` are model-written and model-labelled, and were split
//! before the rules were written. A lesson applies to a brief that has all of its labels; the label
//! `implicit` marks a brief that does not name its genre. Rules and weights were tuned on the tuning
//! part, STS-B and 60 briefs of LongBench-Write, but by the model that wrote the whole set.

mod crowd;
mod latency;
mod set;
mod tally;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use clap::Parser;
use inkloop_builtin::{DEFAULT_EMBEDDER, Hub, SentenceEmbedder};
use inkloop_memory::situation::{Calibration, Reader, calibrate, similarity};
use inkloop_models::{Caller, Embedder, cosine};
use serde::Deserialize;

use crate::{
    set::Item,
    tally::{CONSTRAINT, REFERENCE, Score, Share},
};

#[derive(Parser)]
struct Arguments {
    /// Report on the tuning part alone, and list its errors.
    #[arg(long)]
    tuning: bool,
    /// Also search a crowd of 50,000 situations by key, and time a recall among them.
    #[arg(long)]
    crowd: bool,
    /// Also check sentence similarity on STS-B pairs, one a line:
    /// `{"en1": "…", "en2": "…", "zh1": "…", "zh2": "…", "score": 3.6}`.
    #[arg(long)]
    stsb: Option<PathBuf>,
    /// A sentence-transformers model. Any but the built-in one gets the default calibration.
    #[arg(long, default_value = DEFAULT_EMBEDDER)]
    embedder: String,
    /// Passed by cargo.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let embedder = Arc::new(SentenceEmbedder::new(&arguments.embedder, Hub::from_env())?);
    let shipped = Calibration::shipped(embedder.name());
    let measured = calibrate(embedder.as_ref(), &Caller::default()).await?;
    println!("Shipped:  {}", serde_json::to_string(&shipped)?);
    println!("Measured: {}\n", serde_json::to_string(&measured)?);

    let reader = Reader::new(embedder.clone());
    let briefs = set::load(set::BRIEFS, &reader, embedder.as_ref()).await?;
    let lessons = set::load(set::LESSONS, &reader, embedder.as_ref()).await?;
    let asked = part(&briefs, |brief| brief.held_out != arguments.tuning);
    let stored = part(&lessons, |lesson| !(arguments.tuning && lesson.held_out));
    let unseen = part(&lessons, |lesson| lesson.held_out != arguments.tuning);
    let (implicit, explicit): (Vec<&Item>, Vec<&Item>) =
        asked.iter().partition(|brief| brief.labels.contains(&"implicit"));

    let facets: Score = &|brief, lesson| similarity(&brief.situation, &lesson.situation, &shipped);
    let refitted: Score =
        &|brief, lesson| similarity(&brief.situation, &lesson.situation, &measured);
    let raw: Score = &|brief, lesson| cosine(&brief.vector, &lesson.vector).into();
    let scaled: Score = &|brief, lesson| shipped.meaning(cosine(&brief.vector, &lesson.vector));
    let unbanded: Score = &|brief, lesson| REFERENCE + (1.0 + raw(brief, lesson)) / 100.0;
    println!("| Method | Briefs | Lessons {}\n{}|", tally::HEADER, "|---".repeat(10));
    for (method, briefs, lessons, score) in [
        ("Facets", &asked, &stored, facets),
        ("Facets, lessons of this part only", &asked, &unseen, facets),
        ("Facets, genre named", &explicit, &stored, facets),
        ("Facets, genre not named", &implicit, &stored, facets),
        ("Facets, after `memory calibrate`", &asked, &stored, refitted),
        ("Raw cosine", &asked, &stored, raw),
        ("Calibrated cosine", &asked, &stored, scaled),
        ("Raw cosine, top 5 with no bands", &asked, &stored, unbanded),
    ] {
        let cells = tally::row(briefs, lessons, score);
        println!("| {method} | {} | {} {cells}", briefs.len(), lessons.len());
    }
    if arguments.tuning {
        list_errors(&asked, &stored, facets);
    }
    if let Some(file) = &arguments.stsb {
        report_sentences(file, embedder.as_ref(), &shipped).await?;
    }
    if arguments.crowd {
        let crowd = crowd::make(embedder.clone(), &part(&briefs, |brief| !brief.held_out)).await?;
        latency::report(embedder, &crowd, &asked).await?;
        crowd::report(crowd, &stored, &asked, &shipped);
    }
    Ok(())
}

fn part(items: &[Item], keep: impl Fn(&Item) -> bool) -> Vec<&Item> {
    items.iter().filter(|item| keep(item)).collect()
}

fn list_errors(briefs: &[&Item], lessons: &[&Item], score: Score) {
    for brief in briefs {
        for (lesson, similarity) in tally::recall(brief, lessons, score) {
            let error = match lesson.applies_to(brief) {
                true if similarity < REFERENCE => "Missed",
                false if similarity > CONSTRAINT => "Wrong constraint",
                false if similarity >= REFERENCE => "Wrong reference",
                _ => continue,
            };
            println!("\n{error} at {:.2}", score(brief, lesson));
            for item in [brief, lesson] {
                println!("  {} {:?}", item.text, item.situation.labels());
            }
        }
    }
}

#[derive(Deserialize)]
struct Pair {
    en1: String,
    en2: String,
    zh1: String,
    zh2: String,
    score: f64,
}

/// Where pairs that people scored from 0 to 5 fall among the bands.
async fn report_sentences(
    file: &Path,
    embedder: &dyn Embedder,
    calibration: &Calibration,
) -> Result<()> {
    let lines =
        std::fs::read_to_string(file).with_context(|| format!("reading {}", file.display()))?;
    let mut shares = <[[Share; 2]; 5]>::default();
    for line in lines.lines() {
        let Pair { en1, en2, zh1, zh2, score } = serde_json::from_str(line)?;
        let vectors = embedder.embed(&[en1, en2, zh1, zh2], &Caller::default()).await?;
        let [related, near] = &mut shares[(score as usize).min(4)];
        for (a, b) in [(0, 1), (2, 3), (0, 3)] {
            let meaning = calibration.meaning(cosine(&vectors[a], &vectors[b]));
            related.add(meaning >= REFERENCE);
            near.add(meaning > CONSTRAINT);
        }
    }
    println!(
        "\n| STS-B score (English, Chinese and mixed) | From 0.65 | Over 0.85 |\n|---|---|---|"
    );
    for (score, [related, near]) in shares.iter().enumerate() {
        println!("| {score} to {} | {related} | {near} |", score + 1);
    }
    Ok(())
}
