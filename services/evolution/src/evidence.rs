//! Evidence names a lesson by its id, so that a forgotten one is gone everywhere. Readers get its words.

use std::collections::HashMap;

use inkloop_text as text;

use crate::{Evolution, Result};

/// The id of the lesson that a line opens with, and the rest of the line.
fn lesson_in(line: &str) -> Option<(i64, &str)> {
    let named = line.strip_prefix("lesson ")?;
    let (id, rest) = named.split_at(named.find([' ', ','])?);
    Some((id.parse().ok()?, rest))
}

pub fn lessons_in(evidence: &[impl AsRef<str>]) -> Vec<i64> {
    evidence.iter().filter_map(|line| Some(lesson_in(line.as_ref())?.0)).collect()
}

impl Evolution {
    pub(crate) async fn name_lessons(
        &self,
        workspace: &str,
        lines: Vec<&mut String>,
    ) -> Result<()> {
        let ids = lessons_in(&lines);
        let query = sqlx::query_as(
            "SELECT id, lesson FROM experiences WHERE workspace = $1 AND id = ANY($2)",
        );
        let lessons: HashMap<i64, String> = query
            .bind(workspace)
            .bind(ids)
            .fetch_all(self.store().pool())
            .await?
            .into_iter()
            .collect();
        for line in lines {
            let Some((id, rest)) = lesson_in(line) else { continue };
            *line = match lessons.get(&id).map(|lesson| text::one_line(lesson, 200)) {
                Some(lesson) => {
                    format!("lesson “{lesson}”{}", rest.replacen("(*)", "(all jobs)", 1))
                }
                None => "a lesson since forgotten".to_owned(),
            };
        }
        Ok(())
    }
}
