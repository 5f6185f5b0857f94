//! A simulation: what is left in memory after 2,000 jobs drawn from 30 true lessons.
//!
//! Usage: `cargo bench -p inkloop-benchmarks --bench upkeep [-- --set NAME --mistakes]`
//!
//! Each lesson has eight model-written, model-labelled wordings, half of them Chinese, and six
//! lessons are reversed part-way through. Cosines come from the built-in embedder; the similarity
//! of situations is drawn at random. The two tuning sets were written before the rules, which were
//! then tuned on them. `held-out` was written afterwards and never tuned on. One model wrote all
//! three and the rules, which flatters the rules' vocabulary.

mod data;
mod simulation;

use std::collections::BTreeSet;

use anyhow::Result;
use clap::Parser;
use inkloop_builtin::{DEFAULT_EMBEDDER, Hub, SentenceEmbedder};
use inkloop_memory::lessons::{Relation, relate, screen};

use crate::{
    data::Set,
    simulation::{JOBS, Outcome, Simulation},
};

const SETS: [(&str, &str); 3] = [
    ("tuning-1", include_str!("../../data/upkeep/tuning-1.txt")),
    ("tuning-2", include_str!("../../data/upkeep/tuning-2.txt")),
    ("held-out", include_str!("../../data/upkeep/held-out.txt")),
];
/// The baseline calls two lessons the same from this cosine.
const COSINE_ALONE: f32 = 0.7;

#[derive(Parser)]
struct Arguments {
    /// Only this set.
    #[arg(long, value_parser = SETS.map(|(name, _)| name))]
    set: Option<String>,
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// List each pair of wordings that is misjudged.
    #[arg(long)]
    mistakes: bool,
    /// Passed by cargo.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let embedder = SentenceEmbedder::new(DEFAULT_EMBEDDER, Hub::from_env())?;
    for (name, file) in SETS {
        if arguments.set.as_ref().is_none_or(|only| only == name) {
            let set = Set::load(file, &embedder).await?;
            println!("## {name}: a simulation of {JOBS} jobs, {} seeds\n", arguments.seeds);
            report_runs(&set, arguments.seeds);
            report_pairs(&set, arguments.mistakes);
        }
    }
    Ok(())
}

fn report_runs(set: &Set, seeds: u64) {
    let outcomes: Vec<Outcome> = (1..=seeds).map(|seed| Simulation::run(set, seed)).collect();
    let row = |name: &str, measure: fn(&Outcome) -> usize| {
        let values: Vec<usize> = outcomes.iter().map(measure).collect();
        let mean = values.iter().sum::<usize>() as f64 / seeds as f64;
        println!("| {name} | {mean:.1} | {} |", values.iter().max().unwrap_or(&0));
    };
    println!("| At the end | Mean | Worst |\n|---|---|---|");
    row("Live records", |outcome| outcome.live);
    row("Live contradictions", |outcome| outcome.contradictions);
    row("Live junk", |outcome| outcome.junk);
    row("True lessons lost", |outcome| outcome.lost);
    row("Reversals not in force", |outcome| outcome.outdated);
    row("True lessons ever wrongly merged or displaced", |outcome| outcome.confused.len());

    let confused = outcomes.iter().flat_map(|outcome| &outcome.confused);
    let names: BTreeSet<&str> = confused.map(|&lesson| set.lessons[lesson].name).collect();
    println!("\nEver wrongly merged or displaced: {names:?}");
    let junk = set.junk.iter().filter(|text| screen(text).is_err()).count();
    let sound = set.wordings.iter().filter(|wording| screen(wording.text).is_err()).count();
    let (all_junk, all_sound) = (set.junk.len(), set.wordings.len());
    println!(
        "The screen refuses {junk} of {all_junk} junk texts and {sound} of {all_sound} wordings.\n"
    );
}

/// Every pair of wordings within one kind of job, and then the traps.
fn report_pairs(set: &Set, list_mistakes: bool) {
    let [mut same, mut opposed, mut apart] = [const { Vec::new() }; 3];
    for (i, a) in set.wordings.iter().enumerate() {
        for (j, b) in set.wordings[..i].iter().enumerate() {
            let pairs = match (a.lesson == b.lesson, a.is_reversal == b.is_reversal) {
                _ if set.lessons[a.lesson].kind != set.lessons[b.lesson].kind => continue,
                (true, true) => &mut same,
                (true, false) => &mut opposed,
                (false, _) => &mut apart,
            };
            pairs.push((a.text, b.text, set.cosine(i, j)));
        }
    }
    println!("| Pairs | Called the same | Contradictory | Unrelated | Cosine ≥ {COSINE_ALONE} |");
    println!("|---|---|---|---|---|");
    for (name, truth, pairs) in [
        ("One lesson", Relation::Same, &same),
        ("A lesson and its reversal", Relation::Contradicts, &opposed),
        ("Different lessons", Relation::Unrelated, &apart),
        ("Different lessons on one subject", Relation::Unrelated, &set.traps),
    ] {
        let found: Vec<Relation> =
            pairs.iter().map(|&(a, b, cosine)| relate(a, b, cosine)).collect();
        for ((a, b, cosine), found) in pairs.iter().zip(&found) {
            if list_mistakes && *found != truth {
                eprintln!("{truth:?} taken as {found:?} at {cosine:.2}: {a} | {b}");
            }
        }
        let [same, opposed, apart] = [Relation::Same, Relation::Contradicts, Relation::Unrelated]
            .map(|relation| found.iter().filter(|found| **found == relation).count());
        let near = pairs.iter().filter(|pair| pair.2 >= COSINE_ALONE).count();
        println!("| {name} | {same} | {opposed} | {apart} | {near} |");
    }
    println!();
}
