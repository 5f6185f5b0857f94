//! The time and memory of a whole recall among the crowd, from Postgres, with embedding left out.

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result};
use inkloop_memory::{
    Memory, Options,
    index::{self, Space},
    situation::Situation,
};
use inkloop_models::{Caller, Embedder};
use inkloop_stack::{Home, Postgres};
use inkloop_store::Store;

use crate::set::{self, Item};

const WORKSPACE: &str = "crowd";
const RECALLS: usize = 2000;
const BATCH: usize = 1000;

/// Reads /proc, so it needs Linux.
pub async fn report(
    embedder: Arc<dyn Embedder>,
    crowd: &[Situation],
    jobs: &[&Item],
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let postgres = Postgres::start(&Home::open(&folder.path().join("home"))?).await?;
    let store = Store::open(&postgres.url()).await?;
    fill(&store, embedder.as_ref(), crowd).await?;

    let before = resident_megabytes()?;
    let memory = Memory::new(store, embedder, Options::default())?;
    let (mut times, mut recalled) = (Vec::new(), 0);
    for job in jobs.iter().cycle().take(RECALLS + 1) {
        let began = Instant::now();
        recalled += memory.recall_in(WORKSPACE, &job.situation).await?.len();
        times.push(began.elapsed());
    }
    let loading = times.remove(0);
    times.sort();
    println!(
        "\n{RECALLS} recalls among {} experiences: p50 {:.1?}, p99 {:.1?}, {:.1} lessons each",
        crowd.len(),
        times[RECALLS / 2],
        times[RECALLS * 99 / 100],
        recalled as f64 / (RECALLS + 1) as f64,
    );
    println!(
        "The first, which loads the index: {loading:.1?}. Resident memory grew by {:.0} MB.",
        resident_megabytes()? - before
    );
    Ok(())
}

/// Each situation gets one of the set's lessons, in turn.
async fn fill(store: &Store, embedder: &dyn Embedder, crowd: &[Situation]) -> Result<()> {
    let sentences = set::LESSONS.lines().skip(1).filter_map(|row| row.rsplit('\t').next());
    let lessons: Vec<String> = sentences.map(String::from).collect();
    let vectors = embedder.embed(&lessons, &Caller::default()).await?;
    let mut connection = store.pool().acquire().await?;
    sqlx::query("INSERT INTO workspaces (name) VALUES ($1)")
        .bind(WORKSPACE)
        .execute(&mut *connection)
        .await?;

    for batch in crowd.chunks(BATCH) {
        let insert = sqlx::query_scalar(
            "INSERT INTO experiences (workspace, situation, channel, audience, tone, intent, problem, handling, result, lesson,
                                      negative, author, count, helped, hurt, status, reason, facets, embedder, created_at, seen_at)
             SELECT $1, repeat('brief ', 30), '', '', '', '', repeat('fault ', 15), '', '', lesson,
                    false, 'model', 1, 0, 0, 'live', '', facets, $2, now(), now() - n % 300 * interval '1 day'
             FROM unnest($3::text[], $4::bytea[]) WITH ORDINALITY AS given (lesson, facets, n) ORDER BY n RETURNING id",
        );
        let ids: Vec<i64> = insert
            .bind(WORKSPACE)
            .bind(embedder.name())
            .bind(lessons.iter().cycle().take(batch.len()).cloned().collect::<Vec<_>>())
            .bind(batch.iter().map(Situation::to_bytes).collect::<Vec<_>>())
            .fetch_all(&mut *connection)
            .await?;
        let keys: Vec<_> = ids.iter().copied().zip(batch.iter().map(Situation::key)).collect();
        let meanings: Vec<_> = ids.into_iter().zip(vectors.iter().cloned().cycle()).collect();
        for (space, vectors) in [(Space::Situation, keys), (Space::Lesson, meanings)] {
            index::put(&mut connection, WORKSPACE, space, embedder.name(), &vectors).await?;
        }
    }
    Ok(())
}

fn resident_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let resident =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(resident.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}
