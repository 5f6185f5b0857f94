//! Tells a file's format by its content, and finds its rows.

mod asides;
mod delimited;
mod json;
mod table;
mod workbook;

use inkloop_documents::{MAX_FILE_BYTES, decode};

use crate::{Problem, entry::Found};

const SAVE_AS: &str = "save it as CSV, TSV, XLSX or JSON Lines";

/// A hundred columns for each of the most rows.
const MOST_CELLS: usize = 100 * crate::MOST_ROWS;

pub fn read(name: &str, content: &[u8]) -> Result<Found, Problem> {
    let refuse = |cause: &str, remedy: &str| Problem::of_file(format!("{cause}; {remedy}"));
    if content.len() > MAX_FILE_BYTES {
        return Err(refuse(&format!("the file is over {} MB", MAX_FILE_BYTES >> 20), "split it"));
    }
    if content.starts_with(b"PK\x03\x04") {
        return workbook::read(content);
    }
    if content.starts_with(b"\xD0\xCF\x11\xE0") {
        let cause = "the file is in an old Office format, or has a password";
        return Err(refuse(cause, "save it as XLSX or CSV without one"));
    }
    if content.starts_with(b"%PDF-") {
        return Err(refuse("the file is not a calendar", SAVE_AS));
    }
    let text = decode(content).map_err(|_| {
        refuse("the file is not a calendar, or is UTF-16 without a byte-order mark", SAVE_AS)
    })?;
    if text.trim().is_empty() {
        return Err(refuse("the file is empty", "check that it was saved with its rows"));
    }
    if json::is_json(&text) {
        return json::read(&text);
    }
    // JSON with a broken first line is better explained as JSON.
    let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    delimited::read(&text).or_else(|problem| {
        if ending.contains("json") && text.contains('{') { json::read(&text) } else { Err(problem) }
    })
}
