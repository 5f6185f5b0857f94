//! Writes a table of any format so that each row can be read, and cited, alone.

use super::blocks::{Blocks, one_line};

/// Holds the place of an empty cell in a row whose columns have no names.
const EMPTY_CELL: &str = "—";

/// What the format says about the first full row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Header {
    Marked,
    /// As in a CSV file: it names the columns unless it looks like data.
    Likely,
    /// As on a page, where two columns are usually labels and their values.
    Unmarked,
}

/// A longer cell is content, not the name of a column.
const LONGEST_NAME_CHARS: usize = 120;

pub(super) fn write(mut rows: Vec<Vec<String>>, header: Header, out: &mut Blocks) {
    rows.iter_mut().flatten().for_each(|cell| *cell = one_line(cell));
    let blank_first_row = rows.first().is_some_and(|row| filled(row).count() == 0);
    rows.retain(|row| filled(row).count() > 0);

    merge_header_rows(&mut rows);

    let width = rows.iter().take(50).map(|row| filled(row).count()).max().unwrap_or(0);
    let is_title = |row: &&Vec<String>| {
        let count = filled(row).count();
        header != Header::Marked && count < width && (count == 1 || count * 2 <= width)
    };
    let (titles, body) = rows.split_at(rows.iter().take_while(is_title).count());
    for (position, row) in titles.iter().enumerate() {
        let text = filled(row).collect::<Vec<_>>().join(" ");
        let is_note = text.starts_with('#') || text.contains([':', '：']);
        let text = text.trim_start_matches("# ");
        if position == 0 && header == Header::Likely && !is_note {
            out.heading(1, text)
        } else {
            out.paragraph(text)
        }
    }

    let used: Vec<usize> = (0..body.iter().map(Vec::len).max().unwrap_or(0))
        .filter(|&at| body.iter().take(50).any(|row| row.get(at).is_some_and(|it| !it.is_empty())))
        .collect();
    // Under a header with an empty corner, every row may have a gap.
    let has_corner = body
        .first()
        .zip(used.first())
        .is_some_and(|(row, &at)| row.get(at).is_some_and(String::is_empty));
    let width = if has_corner { used.len() } else { width };
    let has_names = |first: &[String]| match header {
        Header::Marked => !blank_first_row,
        Header::Likely => width > 1 && are_names(first),
        Header::Unmarked => {
            are_names(first) && (width > 2 || width == 2 && are_all_numbers(&body[1..]))
        }
    };
    let (names, data) = match body {
        [first, data @ ..] if !data.is_empty() && has_names(first) => (first.as_slice(), data),
        _ => (&[][..], body),
    };
    // Printed reports repeat the header on every page.
    for row in data.iter().filter(|row| row.as_slice() != names) {
        if out.is_overfull() {
            return;
        }
        out.paragraph(&describe(names, row, if width > 2 { &used } else { &[] }));
    }
}

/// A table inside another's cell, on one line.
pub(super) fn nested(rows: Vec<Vec<String>>, header: Header) -> String {
    let mut inner = Blocks::default();
    write(rows, header, &mut inner);
    format!("({})", inner.into_text().replace("\n\n", ") ("))
}

/// Whether rows that follow a gap start another table: they open with names that are wider than
/// the table, or that stand under its figures.
pub(super) fn is_new(table: &[Vec<String>], rows: &[Vec<String>]) -> bool {
    let count = |row: &Vec<String>| filled(row).count();
    let mut full = rows.iter().filter(|row| count(row) > 1);
    let Some(names) = full.next().filter(|row| are_names(row) && full.next().is_some()) else {
        return false;
    };
    let last = table.iter().rev().take(50);
    let stands_under_figures = last.clone().find(|row| count(row) > 1).is_some_and(|above| {
        let mut under = above.iter().zip(names).filter(|(figure, _)| is_number(figure));
        !are_names(above) && under.any(|(_, name)| !name.is_empty())
    });
    stands_under_figures || (table.len() <= 50 && last.map(count).all(|width| width < count(names)))
}

/// Joins a header that takes two rows: groups above the names, or units below them.
fn merge_header_rows(rows: &mut Vec<Vec<String>>) {
    let has_numbers = |row: &[String]| filled(row).any(is_number);
    let Some(data_at) = rows.iter().take(10).skip(2).position(|row| has_numbers(row)) else {
        return;
    };
    let widest_above = rows[..data_at].iter().map(|row| filled(row).count()).max().unwrap_or(0);
    let [upper, lower, data, ..] = &mut rows[data_at..] else { return };
    if has_numbers(lower)
        || !are_names(upper)
        || widest_above >= filled(upper).count().max(filled(lower).count())
    {
        return;
    }
    let (above, below) = (filled(upper).count(), filled(lower).count());
    let is_unit = |(unit, value): (&String, &String)| {
        unit.is_empty() || (unit.chars().count() <= 12 && (is_number(value) || value.is_empty()))
    };
    if below < above
        && lower
            .first()
            .is_some_and(|label| label.is_empty() || data.first().is_some_and(|it| is_number(it)))
        && lower.iter().zip(data.iter()).all(is_unit)
    {
        for (name, unit) in upper.iter_mut().zip(lower.iter()).filter(|(_, unit)| !unit.is_empty())
        {
            *name = format!("{name} ({})", unit.trim_matches(['(', ')', '（', '）']));
        }
        rows.remove(data_at + 1);
    } else if above >= 2 && below > above && upper.iter().skip(2).any(|cell| !cell.is_empty()) {
        let mut group = "";
        for (column, name) in lower.iter_mut().enumerate() {
            group = upper.get(column).filter(|cell| !cell.is_empty()).map_or(group, String::as_str);
            if name != group {
                *name = format!("{group} {name}").trim().to_owned();
            }
        }
        rows.remove(data_at);
    } else if above == 2 && below > above {
        // Two groups, or a label and its value. Either way the names are in the row below.
        *upper = vec![filled(upper).collect::<Vec<_>>().join(" ")];
    }
}

fn filled(row: &[String]) -> impl Iterator<Item = &str> {
    row.iter().map(String::as_str).filter(|cell| !cell.is_empty())
}

pub(super) fn is_number(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

fn are_all_numbers(rows: &[Vec<String>]) -> bool {
    rows.iter().all(|row| filled(row).last().is_some_and(is_number))
}

pub(super) fn are_names(row: &[String]) -> bool {
    let is_period = |cell: &str| {
        let cell = cell.split(['(', '（', '*']).next().unwrap_or(cell).trim_end();
        (cell.starts_with("19") || cell.starts_with("20")) && matches!(cell.len(), 4 | 7)
    };
    let numbers = filled(row).filter(|cell| is_number(cell) && !is_period(cell)).count();
    numbers * 4 < filled(row).count()
        && filled(row).all(|cell| cell.chars().count() <= LONGEST_NAME_CHARS)
}

/// Without names, an empty cell in one of the `kept` columns holds its place.
fn describe(names: &[String], row: &[String], kept: &[usize]) -> String {
    if names.is_empty() {
        let cells: Vec<&str> = filled(row).collect();
        return match cells[..] {
            [only] => only.to_owned(),
            [label, value] if kept.is_empty() => {
                format!("{}: {value}", label.trim_end_matches([':', '：']))
            }
            _ => {
                let placed = row.iter().enumerate().filter_map(|(at, cell)| match cell.as_str() {
                    "" => kept.binary_search(&at).is_ok().then_some(EMPTY_CELL),
                    cell => Some(cell),
                });
                placed.collect::<Vec<_>>().join("; ")
            }
        };
    }
    let cells = row.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let named =
        cells.map(|(column, cell)| match names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("{name}: {cell}"),
            None => cell.clone(),
        });
    named.collect::<Vec<_>>().join("; ")
}
