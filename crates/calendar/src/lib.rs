//! Reads a content calendar, and matches one that is sent again against the rows already known.
//! Nothing here reads a clock, a file or the network.
//!
//! A large calendar takes seconds of CPU, so async callers run [`read`] on a blocking thread.

mod columns;
mod dates;
mod entry;
mod files;
mod name;
mod numbers;
mod pairing;
mod problem;
mod request;
mod row;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use inkloop_proto::{Brief, Budget, Layout};
use jiff::{Timestamp, ZonedDateTime};

use columns::Field;
use dates::DateColumn;
pub use dates::due;
use entry::Found;
pub use name::name_of;
pub use pairing::{Due, Known, Match, Sent, pair};
pub use problem::Problem;
use problem::{Place, quoted};

pub const MOST_ROWS: usize = 20_000;
/// A date further back is more likely mistyped than late.
pub const OVERDUE_DAYS: i64 = 31;

pub fn is_overdue(due_ms: i64, now_ms: i64) -> bool {
    now_ms - due_ms > OVERDUE_DAYS * pairing::DAY_MS
}

/// How to read a date such as 03/04/2027.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Its zone applies to times without an offset.
    pub now: ZonedDateTime,
    pub date_order: Option<DateOrder>,
    /// What a row leaves empty is taken from here.
    pub usual: Row,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// The line of a text file, or the row of a sheet, from 1.
    pub line: u32,
    pub key: String,
    pub workspace: String,
    pub due: Option<Timestamp>,
    /// As a job will see it.
    pub brief: Brief,
    pub layout: Layout,
    pub budget: Budget,
    /// File names or URLs, as written.
    pub sources: Vec<String>,
    pub background: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calendar {
    pub rows: Vec<Row>,
    /// The columns that were not read.
    pub ignored: Vec<String>,
    pub warnings: Vec<String>,
}

/// Every row of the file, or everything that is wrong with it.
pub fn read(name: &str, content: &[u8], options: &Options) -> Result<Calendar, Vec<Problem>> {
    let Found { sheets, mut ignored, mut warnings, mut problems, .. } =
        files::read(name, content).map_err(|problem| vec![problem])?;
    let mut rows = Vec::new();
    let mut keys: HashMap<(String, String), &Place> = HashMap::new();
    for entries in &sheets {
        let written = entries.iter().filter_map(|entry| entry.get(Field::Due));
        let dates = DateColumn::new(written, &options.now, options.date_order);
        warnings.extend(dates.warning());
        warnings.extend(entries.iter().find(|it| it.has_remark_for_background()).map(|entry| {
            let place = &entry.place;
            format!(
                "a background cell that is no list of files and URLs is not read, as on {place}"
            )
        }));
        for entry in entries {
            match row::read(entry, &dates, &options.usual) {
                Ok(row) => rows.push(row),
                Err(faults) => problems.extend(faults.iter().map(|it| entry.place.problem(it))),
            }
            let key = entry.text_or(Field::Key, &options.usual.key);
            if key.is_empty() {
                continue;
            }
            let workspace = entry.text_or(Field::Workspace, &options.usual.workspace);
            if let Some(earlier) = keys.insert((workspace, key.clone()), &entry.place) {
                problems.push(entry.place.problem(&format!(
                    "the key {} is also on {earlier}; give each row a key of its own, or none",
                    quoted(&key)
                )));
            }
        }
    }
    if !problems.is_empty() {
        problems.sort_by_key(|problem| problem.line);
        return Err(problems);
    }
    if rows.is_empty() {
        return Err(vec![Problem::of_file("the calendar has no rows; add one for each article")]);
    }
    let mut listed = HashSet::new();
    ignored.retain(|column| listed.insert(column.clone()));
    Ok(Calendar { rows, ignored, warnings })
}
