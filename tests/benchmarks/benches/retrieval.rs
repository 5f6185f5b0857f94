//! How often the paragraph that answers a question is among the top three passages.
//!
//! Usage: `cargo bench -p inkloop-benchmarks --bench retrieval -- FOLDER`
//!
//! The data is XQuAD (<https://github.com/google-deepmind/xquad>, CC BY-SA 4.0). FOLDER holds
//! `en.jsonl` and `zh.jsonl`, the same articles in the same order, one a line:
//! `{"paragraphs": ["…"], "questions": [{"question": "…", "paragraph": 0}]}`.
//!
//! All paragraphs of a language are pooled. The thresholds of the relevance floor were chosen on
//! the even articles, so its table is of the odd ones. The ranking's weights were not fitted.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use inkloop_builtin::{DEFAULT_EMBEDDER, Hub, SentenceEmbedder};
use inkloop_documents::{KeywordIndex, fuse, is_relevant, passages};
use inkloop_models::{Caller, Embedder};
use serde::Deserialize;

const TOP: usize = 3;

#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
    /// Passed by cargo.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Deserialize)]
struct Article {
    paragraphs: Vec<String>,
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    paragraph: usize,
}

/// A passage and where it is from, or a question and where its answer is.
struct Item {
    text: String,
    article: usize,
    paragraph: usize,
    vector: Vec<f32>,
}

struct Language {
    name: &'static str,
    passages: Vec<Item>,
    questions: Vec<Item>,
}

#[derive(Default)]
struct Share {
    hits: usize,
    all: usize,
}

impl Share {
    fn add(&mut self, hit: bool) {
        self.hits += usize::from(hit);
        self.all += 1;
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:.1}%", 100.0 * self.hits as f64 / self.all as f64)
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = Arguments::parse().folder;
    let embedder = SentenceEmbedder::new(DEFAULT_EMBEDDER, Hub::from_env())?;
    let en = load(&folder, "en", &embedder).await?;
    let zh = load(&folder, "zh", &embedder).await?;
    let pairs = [(&en, &en), (&zh, &zh), (&zh, &en), (&en, &zh)];

    println!("| Sources | Questions | Passages | Asked | Keywords | Meaning | Fused | ");
    println!("|---|---|---|---|---|---|---|");
    for (sources, asked) in pairs {
        report_ranking(sources, asked);
    }
    println!(
        "\n| Sources | Questions | Right paragraph is relevant | Best passage of other articles is |"
    );
    println!("|---|---|---|---|");
    for (sources, asked) in pairs {
        report_floor(sources, asked);
    }
    Ok(())
}

async fn load(folder: &Path, name: &'static str, embedder: &SentenceEmbedder) -> Result<Language> {
    let path = folder.join(format!("{name}.jsonl"));
    let file =
        std::fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
    let mut language = Language { name, passages: Vec::new(), questions: Vec::new() };
    for (article, line) in file.lines().enumerate() {
        let Article { paragraphs, questions } = serde_json::from_str(line)?;
        let item = |text, paragraph| Item { text, article, paragraph, vector: Vec::new() };
        for (paragraph, text) in paragraphs.iter().enumerate() {
            language.passages.extend(passages(text).into_iter().map(|p| item(p.text, paragraph)));
        }
        language.questions.extend(questions.into_iter().map(|q| item(q.question, q.paragraph)));
    }
    ensure!(!language.questions.is_empty(), "{} has no questions", path.display());
    for items in [&mut language.passages, &mut language.questions] {
        let texts: Vec<String> = items.iter().map(|item| item.text.clone()).collect();
        let vectors = embedder.embed(&texts, &Caller::default()).await?;
        items.iter_mut().zip(vectors).for_each(|(item, vector)| item.vector = vector);
    }
    Ok(language)
}

fn cosine(a: &Item, b: &Item) -> f32 {
    a.vector.iter().zip(&b.vector).map(|(x, y)| x * y).sum()
}

fn answers(passage: &Item, question: &Item) -> bool {
    (passage.article, passage.paragraph) == (question.article, question.paragraph)
}

/// The passages that scored at all, best first.
fn ranked<'a>(passages: &'a [Item], scores: &[f32]) -> impl Iterator<Item = &'a Item> + use<'a> {
    let mut order: Vec<usize> = (0..scores.len()).filter(|&at| scores[at] > 0.0).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order.into_iter().map(|at| &passages[at])
}

fn report_ranking(sources: &Language, asked: &Language) {
    let index = KeywordIndex::new(sources.passages.iter().map(|passage| passage.text.as_str()));
    let [mut keywords, mut meaning, mut fused] = <[Share; 3]>::default();
    for question in &asked.questions {
        let finds = |scores: &[f32]| {
            ranked(&sources.passages, scores).take(TOP).any(|p| answers(p, question))
        };
        let matches = index.scores(&question.text);
        let cosines: Vec<f32> = sources.passages.iter().map(|p| cosine(p, question)).collect();

        keywords.add(finds(&fuse(&matches, None)));
        meaning.add(finds(&cosines));
        fused.add(finds(&fuse(&matches, Some(&cosines))));
    }
    let counts = format!("{} | {}", sources.passages.len(), asked.questions.len());
    println!("| {} | {} | {counts} | {keywords} | {meaning} | {fused} |", sources.name, asked.name);
}

/// The floor should pass the right paragraph, and stop whatever ranks first when the whole
/// article is missing from the library.
fn report_floor(sources: &Language, asked: &Language) {
    let index = KeywordIndex::new(sources.passages.iter().map(|passage| passage.text.as_str()));
    let [mut right, mut unrelated] = <[Share; 2]>::default();
    for question in asked.questions.iter().filter(|question| question.article % 2 == 1) {
        let passes = |p: &Item| is_relevant(&question.text, &p.text, Some(cosine(p, question)));
        let cosines: Vec<f32> = sources.passages.iter().map(|p| cosine(p, question)).collect();
        let scores = fuse(&index.scores(&question.text), Some(&cosines));
        right.add(sources.passages.iter().any(|p| answers(p, question) && passes(p)));
        unrelated.add(
            ranked(&sources.passages, &scores)
                .find(|p| p.article != question.article)
                .is_some_and(passes),
        );
    }
    println!("| {} | {} | {right} | {unrelated} |", sources.name, asked.name);
}
