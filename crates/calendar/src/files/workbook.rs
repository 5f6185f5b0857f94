//! XLSX workbooks. Cells are streamed, as a grid would be as large as its farthest cell.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Cursor, Read},
    panic,
};

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};
use inkloop_documents::{MAX_FILE_BYTES, clean, styled_cells};
use zip::ZipArchive;

use super::{
    MOST_CELLS, SAVE_AS,
    table::{self, Record, Table},
};
use crate::{
    Problem,
    dates::serial_text,
    entry::{Found, UNCALCULATED},
    problem::{Place, quoted},
};

/// The most that the archive may unpack to, whatever sizes it claims.
const MOST_UNPACKED_BYTES: u64 = 100 << 20;
const MOST_SHEETS: usize = 200;

/// Opens a value that is struck out. No cell's own text has a control character.
const STRUCK: char = '\u{1}';

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn read(content: &[u8]) -> Result<Found, Problem> {
    check_archive(content)?;
    // The parser trusts some of the numbers in a file.
    panic::catch_unwind(|| sheets(content)).unwrap_or_else(|_| Err(damaged()))
}

fn damaged() -> Problem {
    Problem::of_file("the XLSX file is damaged or incomplete; download or save it again")
}

fn check_archive(content: &[u8]) -> Result<(), Problem> {
    let mut archive = ZipArchive::new(Cursor::new(content)).map_err(|_| damaged())?;
    let (mut room, mut is_workbook) = (MOST_UNPACKED_BYTES, false);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|_| damaged())?;
        is_workbook |= part.name_raw().to_ascii_lowercase().ends_with(b"workbook.xml");
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(|_| damaged())?;
        room = room.checked_sub(size).ok_or_else(Problem::too_large)?;
    }
    let other = || Problem::of_file(format!("the file is not an XLSX workbook; {SAVE_AS}"));
    is_workbook.then_some(()).ok_or_else(other)
}

fn sheets(content: &[u8]) -> Result<Found, Problem> {
    let mut workbook = Workbook::new(Cursor::new(content)).map_err(|_| damaged())?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if sheets.len() > MOST_SHEETS {
        return Err(Problem::too_large());
    }
    let mut styled = styled_cells(content).map_err(|error| Problem::of_file(error.to_string()))?;
    let (mut found, mut room, mut tables) = (Found::default(), Room::default(), Vec::new());
    for sheet in sheets {
        if sheet.visible != SheetVisible::Visible {
            found
                .warnings
                .push(format!("sheet {} is skipped, as it is hidden", quoted(&sheet.name)));
            continue;
        }
        let styled = styled.remove(&sheet.name).unwrap_or_default();
        let mut records = records(&mut workbook, &sheet.name, &styled, &mut room)?;
        if table::header(&records).is_some() {
            drop_struck(&mut records, &sheet.name, &mut found.warnings)?;
        }
        if !records.is_empty() {
            tables.push((sheet.name, records));
        }
    }
    let Some((_, first)) = tables.first() else {
        return Err(Problem::of_file(
            "the workbook is empty; check that it was saved with its rows",
        ));
    };
    let (no_header, has_several) = (table::no_header(first), tables.len() > 1);
    for (name, records) in tables {
        let sheet = has_several.then(|| name.as_str().into());
        let table =
            Table { sheet, records, is_delimited: false, is_1904: workbook.has_1904_epoch() };
        if !table::read(&table, &mut found)? {
            let name = quoted(&name);
            found.warnings.push(format!("sheet {name} is skipped, as it has no column of briefs"));
        }
    }
    if found.sheets.is_empty() { Err(no_header) } else { Ok(found) }
}

fn records(
    workbook: &mut Workbook,
    sheet: &str,
    styled: &HashMap<(u32, u32), String>,
    room: &mut Room,
) -> Result<Vec<Record>, Problem> {
    let mut rows: BTreeMap<u32, Record> = BTreeMap::new();
    let is_1904 = workbook.has_1904_epoch();
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(|_| damaged())?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(|_| damaged())? {
        let (row, column) = cell.pos;
        let value = match cell.value {
            DataRef::Empty if cell.formula.is_some() => UNCALCULATED.to_owned(),
            value => shown(&value, is_1904),
        };
        let value = match styled.get(&cell.pos) {
            _ if value.trim().is_empty() => continue,
            Some(shown) if shown.trim().is_empty() => format!("{STRUCK}{value}"),
            Some(shown) => shown.clone(),
            None => value,
        };
        let new = || Record { line: row.saturating_add(1), ..Record::default() };
        room.put(rows.entry(row).or_insert_with(new), column as usize, value)?;
    }
    drop(cells);
    for merged in workbook.merge_cells_by_sheet_name(sheet).map_err(|_| damaged())? {
        spread(merged, &mut rows, room)?;
    }
    Ok(rows.into_values().filter(|record| record.filled().next().is_some()).collect())
}

/// A row whose longest cell, which is its brief, is struck out has been cancelled. Elsewhere a
/// struck date must not leave its row undated, or it would start at once.
fn drop_struck(
    records: &mut Vec<Record>,
    sheet: &str,
    warnings: &mut Vec<String>,
) -> Result<(), Problem> {
    let is_cancelled = |record: &mut Record| {
        record.cells.iter().max_by_key(|cell| cell.len()).is_some_and(|it| it.starts_with(STRUCK))
    };
    let lines: Vec<_> =
        records.extract_if(.., is_cancelled).map(|it| it.line.to_string()).collect();
    if !lines.is_empty() {
        let (sheet, lines) = (quoted(sheet), lines.join(", "));
        warnings
            .push(format!("in sheet {sheet}, the rows that are struck out are skipped: {lines}"));
    }
    for record in records {
        for cell in record.cells.iter_mut().filter(|cell| cell.starts_with(STRUCK)) {
            if cell.contains(|c: char| c.is_ascii_digit()) {
                let (value, sheet) = (quoted(cell.trim_start_matches(STRUCK)), quoted(sheet));
                return Err(Place::line(record.line).problem(&format!(
                    "{value} in sheet {sheet} is struck out and its row is not; replace it, or strike out the row"
                )));
            }
            cell.clear();
        }
    }
    Ok(())
}

/// Gives a merged cell's value to the rows beside it, as when one date stands for three topics.
fn spread(
    merged: Dimensions,
    rows: &mut BTreeMap<u32, Record>,
    room: &mut Room,
) -> Result<(), Problem> {
    let (top, bottom, column) = (merged.start.0, merged.end.0, merged.start.1 as usize);
    let Some(first) = rows.get_mut(&top).filter(|_| top <= bottom) else { return Ok(()) };
    let Some(value) = first.cells.get(column).cloned() else { return Ok(()) };
    room.spend(1, value.len())?;
    first.merged_from_left.push(column + 1..=merged.end.1 as usize);
    for (_, record) in rows.range_mut(top..=bottom).skip(1) {
        room.put(record, column, value.clone())?;
        record.merged_from_above.push(column);
    }
    Ok(())
}

fn shown(value: &DataRef, is_1904: bool) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(words) => clean(words),
        DataRef::String(words) | DataRef::DateTimeIso(words) | DataRef::DurationIso(words) => {
            clean(words)
        }
        DataRef::DateTime(moment) => {
            let days = moment.as_f64();
            serial_text(days, is_1904).unwrap_or_else(|| days.to_string())
        }
        DataRef::Error(error) => error.to_string(),
    }
}

/// What the cells have taken. One shared string can fill any number of them.
#[derive(Default)]
struct Room {
    cells: usize,
    bytes: usize,
}

impl Room {
    fn put(&mut self, record: &mut Record, column: usize, value: String) -> Result<(), Problem> {
        let added = (column + 1).saturating_sub(record.cells.len());
        self.spend(added.max(1), value.len())?;
        record.cells.resize(record.cells.len() + added, String::new());
        record.cells[column] = value;
        Ok(())
    }

    fn spend(&mut self, cells: usize, bytes: usize) -> Result<(), Problem> {
        self.cells += cells;
        self.bytes += bytes;
        let fits = self.cells <= MOST_CELLS && self.bytes <= MAX_FILE_BYTES;
        fits.then_some(()).ok_or_else(Problem::too_large)
    }
}
