//! A calendar as the API takes it.

use std::collections::HashMap;

use inkloop_proto::{BatchRow, Source, SubmitBatchRequest};
use jiff::{Timestamp, tz::TimeZone};

use crate::{Calendar, Problem};

impl Calendar {
    /// `zone` is the one that it was read in. `open` gives a file that a row names, or why it cannot. It is asked once for each.
    pub fn request(
        &self,
        name: String,
        zone: &TimeZone,
        mut open: impl FnMut(&str) -> Result<Source, String>,
    ) -> Result<SubmitBatchRequest, Vec<Problem>> {
        let mut request = SubmitBatchRequest { name, ..Default::default() };
        let (mut places, mut problems) = (HashMap::new(), Vec::new());
        let local = |due: Timestamp| due.display_with_offset(zone.to_offset(due)).to_string();
        for row in &self.rows {
            let mut sources = Vec::new();
            let cited = row.sources.iter().map(|given| (given, false));
            for (given, background) in cited.chain(row.background.iter().map(|it| (it, true))) {
                let place = places.entry((given, background)).or_insert_with(|| {
                    let source = match given.contains("://") {
                        true => Source { url: given.clone(), ..Source::default() },
                        false => open(given)?,
                    };
                    request.sources.push(Source { background, ..source });
                    Ok::<_, String>(request.sources.len() as u32 - 1)
                });
                match place {
                    Ok(place) => sources.push(*place),
                    Err(why) => {
                        problems.push(Problem { line: Some(row.line), message: why.clone() })
                    }
                }
            }
            request.rows.push(BatchRow {
                line: row.line,
                key: row.key.clone(),
                workspace: row.workspace.clone(),
                due_at: row.due.map(local).unwrap_or_default(),
                brief: Some(row.brief.clone()),
                layout: Some(row.layout.clone()),
                budget: Some(row.budget),
                sources,
            });
        }
        if problems.is_empty() { Ok(request) } else { Err(problems) }
    }
}
