//! One job gets one comment and one edit; then unseen briefs run in that workspace, and in one with
//! learning off. The texts are measured here, apart from the product's own checks.

use std::time::Instant;

use inkloop_core::text;

use crate::{patiently, real_world};

const TAUGHT_ON: &str = "houseplants";
const REPORTED: [&str; 12] = [
    "city cycling",
    "home composting",
    "public libraries",
    "morning walks",
    "board games",
    "farmers' markets",
    "birdwatching",
    "second-hand furniture",
    "sourdough bread",
    "night trains",
    "handwritten letters",
    "community gardens",
];
const TUNING: [&str; 6] =
    ["green tea", "rainy weekends", "paper maps", "jigsaw puzzles", "small museums", "picnics"];
const COMMENT: &str = "Use bullet points. End with a question. Keep the title to at most 5 words.";

type Preference = (&'static str, fn(&str) -> bool);
const PREFERENCES: [Preference; 4] = [
    ("has a list", |text| text.lines().any(is_item)),
    ("ends with a question", |text| {
        text.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '?').ends_with('?')
    }),
    ("a title of at most 5 words", |text| {
        text.lines()
            .next()
            .is_some_and(|title| title.starts_with("# ") && text::count_words(title) <= 5)
    }),
    ("paragraphs of at most 2 sentences", |text| {
        text.lines().all(|line| is_item(line) || text::sentences(line).len() <= 2)
    }),
];

fn is_item(line: &str) -> bool {
    let marker = line.split_whitespace().next().unwrap_or_default();
    ["-", "*", "•"].contains(&marker)
        || marker.strip_suffix('.').is_some_and(|number| number.parse::<u8>().is_ok())
}

fn in_pairs(line: &str) -> String {
    let sentences: Vec<_> = text::sentences(line).into_iter().map(|at| &line[at]).collect();
    if is_item(line) {
        line.to_owned()
    } else {
        sentences.chunks(2).map(|pair| pair.join(" ")).collect::<Vec<_>>().join("\n\n")
    }
}

pub async fn run(briefs: usize, tuning: bool) {
    let (world, _binary) = real_world().await;
    let _up = world.up(&[]).await;
    let write = async |subject: &str, workspace: &str| {
        patiently(&world, workspace, &format!("Write a 120-word blog post about {subject}")).await
    };
    for learning in ["on", "off"].into_iter().take(if tuning { 1 } else { 2 }) {
        world.json(&["workspace", "create", learning]).await;
        world.json(&["workspace", "set", learning, "--learning", learning]).await;
        let job = write(TAUGHT_ON, learning).await;
        world.file(
            "final.md",
            job["text"].as_str().unwrap().lines().map(in_pairs).collect::<Vec<_>>().join("\n"),
        );
        let said = [
            "feedback",
            job["id"].as_str().unwrap(),
            "--comment",
            COMMENT,
            "--edited",
            "final.md",
            "--workspace",
            learning,
        ];
        println!("learning {learning}, taught: {}", world.json(&said).await["lessons"]);

        let (mut jobs, began) = (Vec::new(), Instant::now());
        for subject in if tuning { &TUNING[..] } else { &REPORTED }.iter().take(briefs) {
            let job = write(subject, learning).await;
            eprintln!(
                "--- {} {}, {} calls\n{}",
                job["status"],
                job["kind"],
                job["usage"]["calls"],
                job["text"].as_str().unwrap()
            );
            jobs.push(job);
        }
        for (name, is_met) in PREFERENCES {
            println!(
                "  {name}: {} of {}",
                jobs.iter().filter(|job| is_met(job["text"].as_str().unwrap())).count(),
                jobs.len()
            );
        }
        let mean = |pointer| {
            jobs.iter().filter_map(|job| job.pointer(pointer)?.as_f64()).sum::<f64>()
                / jobs.len() as f64
        };
        println!(
            "  {} done; a job has score {:.1}, {:.1} calls, {:.0} s",
            jobs.iter().filter(|job| job["status"] == "done").count(),
            mean("/score/total"),
            mean("/usage/calls"),
            began.elapsed().as_secs_f64() / jobs.len() as f64
        );
    }
}
