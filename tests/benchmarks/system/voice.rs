//! Each body of writing is learned from its first half. Its second half, which is on other subjects,
//! is ranked against the second halves of the others in its language, by `score --rules-only`.

use std::{collections::BTreeMap, path::Path};

use inkloop_core::text;
use inkloop_testkit::World;
use serde_json::Value;

use crate::world;

const FEWEST_WORDS: u32 = 45;
const FEWEST_TEXTS: usize = 8;

fn rows(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// By language and name.
fn bodies(data: &Path) -> BTreeMap<(&'static str, String), Vec<String>> {
    let mut bodies = BTreeMap::<_, Vec<_>>::new();
    let mut add = |name: &str, piece: &Value| {
        let piece = piece.as_str().unwrap();
        let lang =
            if piece.chars().filter(|&c| text::is_ideograph(c)).count() > 20 { "zh" } else { "en" };
        if text::count_words(piece) >= FEWEST_WORDS {
            bodies.entry((lang, name.to_owned())).or_default().push(piece.to_owned());
        }
    };
    for article in
        ["en", "zh"].iter().flat_map(|lang| rows(&data.join(format!("xquad/{lang}.jsonl"))))
    {
        article["paragraphs"]
            .as_array()
            .unwrap()
            .iter()
            .for_each(|paragraph| add("Wikipedia", paragraph));
    }
    // The same few models wrote all of its genres, so they are one voice.
    rows(&data.join("lamp/scores.jsonl")).iter().for_each(|row| add("LAMP", &row["text"]));
    rows(&data.join("longbench-write/longbench_write.jsonl"))
        .iter()
        .for_each(|row| add("Users' briefs", &row["prompt"]));
    bodies.retain(|_, texts| texts.len() >= FEWEST_TEXTS);
    bodies
}

async fn tones<'a>(
    world: &World,
    workspace: &str,
    lang: &str,
    texts: impl Iterator<Item = &'a String>,
) -> Vec<f64> {
    let mut tones = Vec::new();
    for text in texts {
        world.file("text.md", text);
        let args = [
            "score",
            "text.md",
            "--brief",
            "An article",
            "--lang",
            lang,
            "--rules-only",
            "--workspace",
            workspace,
        ];
        tones.push(world.json(&args).await["dimensions"]["tone"].as_f64().unwrap());
    }
    tones
}

/// The share of pairs in which the first ranks higher; a tie counts half.
fn ranks_above(own: &[f64], others: &[f64]) -> f64 {
    let pairs = own
        .iter()
        .flat_map(|a| others.iter().map(move |b| f64::from(a.total_cmp(b) as i8 + 1) / 2.0));
    100.0 * pairs.sum::<f64>() / (own.len() * others.len()) as f64
}

pub async fn run(data: &Path) {
    let (world, bodies) = (world().await, bodies(data));
    let _up = world.up(&[]).await;
    for (place, (key @ (lang, name), texts)) in bodies.iter().enumerate() {
        let (workspace, (learned, own)) =
            (format!("voice{place}"), texts.split_at(texts.len() / 2));
        learned
            .iter()
            .enumerate()
            .for_each(|(number, text)| world.file(&format!("{workspace}/{number}.md"), text));
        world.json(&["workspace", "create", &workspace]).await;
        world.json(&["voice", "learn", &workspace, "--workspace", &workspace]).await;

        let others = || {
            bodies
                .iter()
                .filter(|(other, _)| other.0 == *lang && *other != key)
                .flat_map(|(_, texts)| &texts[texts.len() / 2..])
        };
        let mut shares = Vec::new();
        for workspace in [&workspace, "default"] {
            shares.push(ranks_above(
                &tones(&world, workspace, lang, own.iter()).await,
                &tones(&world, workspace, lang, others()).await,
            ));
        }
        let size = |text: &String| f64::from(text::count_words(text));
        let usual = learned.iter().map(size).sum::<f64>() / learned.len() as f64;
        let nearness = |text: &String| -(size(text) / usual).ln().abs();
        let by_length = ranks_above(
            &Vec::from_iter(own.iter().map(nearness)),
            &Vec::from_iter(others().map(nearness)),
        );
        println!(
            "{lang} {name} ({} held out, {} others): {:.0}%; without the voice {:.0}%; by length alone {by_length:.0}%",
            own.len(),
            others().count(),
            shares[0],
            shares[1]
        );
    }
}
