//! One sheet's cells, put in their rows and columns.

use std::collections::{BTreeMap, BTreeSet};

use super::cells::Cells;
use crate::extract::office::Package;
use crate::extract::office::xml::Element;
use crate::extract::table::is_new;
use crate::{DocumentError, MAX_TEXT_BYTES};

/// Of the grid that the filled rows and columns span.
const MOST_CELLS: usize = 5_000_000;

type Rows = BTreeMap<i64, BTreeMap<i64, String>>;

/// The sheet's tables, each as its rows.
pub(super) fn tables(
    package: &mut Package,
    part: &str,
    cells: &Cells,
) -> Result<Vec<Vec<Vec<String>>>, DocumentError> {
    let mut sheet = Sheet::default();
    let root = package.stream(part, |element| {
        if element.name == "row" && sheet.bytes <= MAX_TEXT_BYTES {
            sheet.add(element, cells);
        }
        element.name != "row"
    })?;
    if let Some(cell) = sheet.uncalculated {
        return Err(DocumentError::new(
            format!("the formula in cell {cell} was saved without its result"),
            "open the workbook in a spreadsheet program and save it again",
        ));
    }
    for merged in root.find("mergeCell").into_iter().filter_map(|it| it.attribute("ref")) {
        sheet.spread(merged);
    }
    // A filter hides rows for the moment; a row that was hidden by hand is not meant to be read.
    if !root.has("autoFilter") && !root.has("tableParts") {
        sheet.hidden.iter().for_each(|row| _ = sheet.rows.remove(row));
    }
    let mut columns: BTreeSet<i64> =
        sheet.rows.values().flat_map(|row| row.keys()).copied().collect();
    for hidden in root.find("col").into_iter().filter(|it| is_hidden(it)) {
        let range = hidden.number("min").unwrap_or(0)..=hidden.number("max").unwrap_or(0);
        columns.retain(|column| !range.contains(column));
    }
    if sheet.bytes > MAX_TEXT_BYTES || columns.len() * sheet.rows.len() > MOST_CELLS {
        return Err(DocumentError::too_much_text());
    }
    Ok(split(sheet.rows, &columns))
}

#[derive(Default)]
struct Sheet {
    rows: Rows,
    hidden: Vec<i64>,
    last_row: i64,
    bytes: usize,
    /// The first formula that has no result.
    uncalculated: Option<String>,
}

impl Sheet {
    fn add(&mut self, row: &Element, cells: &Cells) {
        self.last_row = row.number("r").unwrap_or(self.last_row + 1);
        if is_hidden(row) {
            self.hidden.push(self.last_row);
        }
        let mut column = 0;
        for cell in row.all("c") {
            let reference = cell.attribute("r");
            column = reference.and_then(place).map_or(column + 1, |(column, _)| column);
            match cells.text(cell) {
                None => _ = self.uncalculated.get_or_insert(reference.unwrap_or("?").to_owned()),
                Some(text) if text.trim().is_empty() => {}
                Some(text) => {
                    self.bytes += text.len();
                    self.rows.entry(self.last_row).or_default().insert(column, text);
                }
            }
            if self.bytes > MAX_TEXT_BYTES {
                return;
            }
        }
    }

    /// A cell that is merged downwards holds for each row beside it.
    fn spread(&mut self, range: &str) -> Option<()> {
        let (first, last) = range.split_once(':')?;
        let ((column, top), (_, bottom)) = (place(first)?, place(last)?);
        let value = self.rows.get(&top)?.get(&column).filter(|_| top < bottom)?.clone();
        for row in self.rows.range_mut(top + 1..=bottom).map(|(_, row)| row) {
            self.bytes += value.len();
            (self.bytes <= MAX_TEXT_BYTES).then_some(())?;
            row.insert(column, value.clone());
        }
        Some(())
    }
}

/// A collapsed group is not hidden, only folded.
fn is_hidden(line: &Element) -> bool {
    line.is_set("hidden") && line.number("outlineLevel").unwrap_or(0) == 0
}

/// The column and the row of `B3`, counted from 1.
pub(super) fn place(reference: &str) -> Option<(i64, i64)> {
    let (letters, row) = reference.split_at(reference.find(|c: char| c.is_ascii_digit())?);
    let digits = letters.chars().filter_map(|letter| letter.to_digit(36)).take(3);
    let column = digits.fold(0, |column, digit| column * 26 + i64::from(digit) - 9);
    Some((column, i64::from(row.parse::<i32>().ok()?)))
}

/// Tables that stand under one another are parted by empty rows, but so are the sections of one.
fn split(rows: Rows, columns: &BTreeSet<i64>) -> Vec<Vec<Vec<String>>> {
    let mut groups: Vec<Vec<Vec<String>>> = Vec::new();
    let mut last = None;
    for (number, mut cells) in rows {
        let row = columns.iter().map(|column| cells.remove(column).unwrap_or_default()).collect();
        match groups.last_mut().filter(|_| last == Some(number - 1)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
        last = Some(number);
    }
    let mut tables: Vec<Vec<Vec<String>>> = Vec::new();
    for group in groups {
        match tables.last_mut().filter(|table| !is_new(table, &group)) {
            Some(table) => table.extend(group),
            None => tables.push(group),
        }
    }
    tables
}
