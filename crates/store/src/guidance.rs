//! What memory adds to a job's prompts. Checkpoints only point to it, so that a lesson or a job
//! that is erased leaves no copy in other jobs.

use std::collections::{BTreeSet, HashMap};

use inkloop_proto::{Check, JobState, Recalled, Voice};
use inkloop_text as text;

use crate::{
    Pool, Result, Store,
    batch::{Query, column},
    from_json, read_checkpoint,
};

const LATEST_PARTS: i64 = 12;
const PARTS_WITH_SOURCES: i64 = 200;
const LATEST_TITLES: i64 = 60;
const MOST_NAMES: i64 = 200;
const GOAL_TOKENS: u32 = 150;
const PART_TOKENS: u32 = 120;

#[derive(Clone, Debug, Default)]
pub struct Guidance {
    pub lessons: Vec<Recalled>,
    pub notes: Vec<String>,
    pub series: Option<Series>,
    /// What its schedule has written before, newest first.
    pub earlier_titles: Vec<String>,
    pub voice: Option<Voice>,
}

#[derive(Clone, Debug)]
pub struct Series {
    /// The brief of its first part.
    pub goal: String,
    /// A summary of each earlier part, in order.
    pub parts: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Vocabulary {
    /// Those that editors' lessons are for come first.
    pub genres: Vec<String>,
    /// The classes of jobs that editors have named, each with the id of a lesson for it.
    pub classes: Vec<(i64, String)>,
    pub has_checks: bool,
}

pub(crate) struct Lessons {
    workspace: String,
    job: String,
    ids: Vec<i64>,
}

impl Query for Lessons {
    /// With their ids, texts, sources and checks alone. A problem comes only if an editor typed it,
    /// since one that was found in a job can name what that job was to keep private.
    type Answer = Vec<Recalled>;

    fn job(&self) -> &str {
        &self.job
    }

    async fn run(pool: &Pool, asked: &[Self]) -> Result<Vec<Self::Answer>> {
        let ids: BTreeSet<_> = asked.iter().flat_map(|it| &it.ids).copied().collect();
        let query = sqlx::query_as(
            "SELECT workspace, id, lesson, CASE WHEN author = 'editor' AND job_id IS NULL AND topic = '' THEN problem ELSE '' END, source, checks::text
             FROM unnest((SELECT $1::bigint[])) AS wanted,
                  LATERAL (SELECT * FROM experiences WHERE id = wanted LIMIT 1) AS found",
        );
        let rows: Vec<(String, i64, String, String, String, Option<String>)> =
            query.bind(Vec::from_iter(ids)).fetch_all(pool).await?;
        Ok(column(asked, |it| {
            let own = rows.iter().filter(|row| row.0 == it.workspace && it.ids.contains(&row.1));
            own.cloned()
                .map(|(_, id, lesson, problem, source, checks)| Recalled {
                    id: id.to_string(),
                    checks: from_json(checks.as_deref()),
                    lesson,
                    problem,
                    source,
                    ..Recalled::default()
                })
                .collect()
        }))
    }
}

impl Store {
    pub async fn guidance(&self, state: &JobState) -> Result<Guidance> {
        let mut lessons = self.lessons(state).await?;
        lessons.retain(|recalled| !recalled.lesson.is_empty());
        let notes = match state.notes.as_str() {
            "" => String::new(),
            blob => self.text_blob(&state.workspace, &state.job_id, blob).await?,
        };
        let notes = notes.lines().map(str::to_owned).collect();
        Ok(Guidance {
            lessons,
            notes,
            series: self.series(state).await?,
            earlier_titles: self.earlier_titles(state).await?,
            voice: self.voice(state).await?,
        })
    }

    /// What the job recalled, with the texts of those that have not been forgotten.
    pub async fn lessons(&self, state: &JobState) -> Result<Vec<Recalled>> {
        let mut recalled = state.recalled.clone();
        if recalled.is_empty() {
            return Ok(recalled);
        }
        let ids = recalled.iter().filter_map(|each| each.id.parse().ok()).collect();
        let asked = Lessons { workspace: state.workspace.clone(), job: state.job_id.clone(), ids };
        for read in self.batches.lessons.ask(&self.pool, asked).await? {
            if let Some(each) = recalled.iter_mut().find(|each| each.id == read.id) {
                (each.lesson, each.problem) = (read.lesson, read.problem);
                (each.source, each.checks) = (read.source, read.checks);
            }
        }
        Ok(recalled)
    }

    /// Of those lines of a playbook that a model has read.
    pub async fn rule_checks(
        &self,
        workspace: &str,
        lines: &[&str],
    ) -> Result<HashMap<String, Vec<Check>>> {
        if lines.is_empty() {
            return Ok(HashMap::new());
        }
        let query = sqlx::query_as(
            "SELECT rule, checks::text FROM rule_checks WHERE workspace = $1 AND rule = ANY($2)",
        );
        let rows: Vec<(String, String)> =
            query.bind(workspace).bind(lines).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(rule, checks)| (rule, from_json(Some(&checks)))).collect())
    }

    /// What a brief is read against, so that jobs and lessons go by the same names.
    pub async fn vocabulary(&self, workspace: &str) -> Result<Vocabulary> {
        let query = sqlx::query_as(
            "WITH own AS (SELECT id, scope, situation, source, checks FROM experiences WHERE workspace = $1 AND author = 'editor' AND status = 'live')
             (SELECT min(id) AS id, situation AS name, 0 AS rank FROM own WHERE scope = '' AND source IN ('added', 'guide')
              GROUP BY situation ORDER BY 1 DESC LIMIT $2)
             UNION SELECT NULL, split_part(scope, '/', 1), 1 FROM own WHERE scope NOT IN ('', '*')
             UNION SELECT NULL, split_part(kind, '/', 1), 2 FROM (SELECT kind FROM outcomes WHERE workspace = $1 ORDER BY ended_at DESC LIMIT $2) AS latest
             UNION SELECT NULL, NULL, 3 FROM own WHERE checks <> '[]'
             ORDER BY rank, id, name",
        );
        let rows: Vec<(Option<i64>, Option<String>, i32)> =
            query.bind(workspace).bind(MOST_NAMES).fetch_all(&self.pool).await?;
        let mut known = Vocabulary::default();
        for (id, name, _) in rows {
            match (id, name) {
                (Some(id), Some(class)) => known.classes.push((id, class)),
                (None, Some(genre)) => known.genres.push(genre),
                (_, None) => known.has_checks = true,
            }
        }
        Ok(known)
    }

    /// MEMORY.md's entries, then USER.md's.
    pub async fn note_texts(&self, workspace: &str) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT unnest(texts) FROM notes WHERE workspace = $1 ORDER BY book",
        );
        Ok(query.bind(workspace).fetch_all(&self.pool).await?)
    }

    /// Earlier parts of the job's series that have not ended.
    pub async fn open_parts_before(&self, state: &JobState) -> Result<u32> {
        let Some(sequence) = state.sequence() else { return Ok(0) };
        let query = sqlx::query_scalar(
            "SELECT count(*) FROM jobs WHERE workspace = $1 AND series = $2 AND id < $3 AND open AND NOT held",
        );
        let query = query.bind(&state.workspace).bind(sequence).bind(state.root());
        let open: i64 = query.fetch_one(&self.pool).await?;
        Ok(open as u32)
    }

    /// Of the parts that were written before this one, the first and the latest.
    pub async fn series_parts(&self, state: &JobState) -> Result<Vec<String>> {
        if state.brief().series.is_empty() {
            return Ok(Vec::new());
        }
        let query = sqlx::query_scalar(
            "WITH parts AS (SELECT id FROM jobs WHERE workspace = $1 AND series = $2 AND id < $3 AND status IN ('done', 'needs_review'))
             (SELECT id FROM parts ORDER BY id LIMIT 1) UNION (SELECT id FROM parts ORDER BY id DESC LIMIT $4) ORDER BY id",
        );
        let query = query.bind(&state.workspace).bind(&state.brief().series).bind(state.root());
        Ok(query.bind(LATEST_PARTS).fetch_all(&self.pool).await?)
    }

    /// The earlier parts of the job's series that were given sources, the latest first.
    pub async fn parts_with_sources(&self, state: &JobState) -> Result<Vec<JobState>> {
        if state.brief().series.is_empty() {
            return Ok(Vec::new());
        }
        let query = sqlx::query_scalar(
            "SELECT body FROM jobs j JOIN checkpoints c ON c.job_id = j.id AND c.position = j.head_position
             WHERE j.workspace = $1 AND series = $2 AND id < $3 AND status IN ('done', 'needs_review') ORDER BY id DESC LIMIT $4",
        );
        let query = query.bind(&state.workspace).bind(&state.brief().series).bind(state.root());
        let heads: Vec<Vec<u8>> = query.bind(PARTS_WITH_SOURCES).fetch_all(&self.pool).await?;
        let mut parts = Vec::new();
        for head in heads {
            parts.extend(read_checkpoint(&head)?.state.filter(|part| !part.sources.is_empty()));
        }
        Ok(parts)
    }

    async fn earlier_titles(&self, state: &JobState) -> Result<Vec<String>> {
        if state.schedule.is_none() || !state.brief().series.is_empty() {
            return Ok(Vec::new());
        }
        let query = sqlx::query_scalar(
        "SELECT title FROM jobs j JOIN endings e ON e.job_id = j.id AND e.run = j.run
             WHERE j.workspace = $1 AND series = $2 AND id < $3 AND title <> '' ORDER BY id DESC LIMIT $4",
    );
        let query = query.bind(&state.workspace).bind(state.sequence()).bind(state.root());
        Ok(query.bind(LATEST_TITLES).fetch_all(&self.pool).await?)
    }

    async fn series(&self, state: &JobState) -> Result<Option<Series>> {
        let mut series = None;
        for id in &state.series_parts {
            let Some(part) = self.job(id).await? else { continue };
            let goal = text::one_line(
                text::head(&part.head.state().brief().text, GOAL_TOKENS),
                usize::MAX,
            );
            let article = part.article.unwrap_or_default();
            let headings = article.body.lines().filter_map(|line| line.strip_prefix("## "));
            let summary = format!(
                "{}: {} {}",
                article.title,
                article.digest,
                headings.collect::<Vec<_>>().join("; ")
            );
            let summary = text::one_line(text::head(&summary, PART_TOKENS), usize::MAX);
            series.get_or_insert(Series { goal, parts: Vec::new() }).parts.push(summary);
        }
        Ok(series)
    }
}
