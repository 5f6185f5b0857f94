use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::*;

fn sheet(name: &str, rows: &[&[&str]]) -> Worksheet {
    let mut sheet = Worksheet::new();
    sheet.set_name(name).unwrap();
    for (row, cells) in (0..).zip(rows) {
        sheet.write_row(row, 0, cells.iter().copied()).unwrap();
    }
    sheet
}

fn saved(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    sheets.into_iter().for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer().unwrap()
}

/// For what the writer has no call for.
fn with_xml_replaced(workbook: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let mut archive = ZipArchive::new(Cursor::new(workbook)).unwrap();
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let (mut part, mut xml) = (archive.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut xml).unwrap();
        copy.start_file(String::from_utf8_lossy(part.name_raw()), SimpleFileOptions::default())
            .unwrap();
        copy.write_all(xml.replace(old, new).as_bytes()).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

#[test]
fn each_visible_sheet_is_read_or_named() {
    let mut old = sheet("Old", &[&["brief"], &["Tin"]]);
    old.set_hidden(true);
    let read = calendar(saved([
        sheet("About", &[&["How to fill this in"]]),
        sheet("Jan", &[&["brief"], &["Tea"]]),
        old,
        sheet("Feb", &[&[], &["字数", "选题"], &["300", "茶"]]),
    ]));
    let rows: Vec<_> = read.rows.iter().map(|row| (row.line, &*row.brief.text)).collect();
    assert_eq!(rows, [(2, "Tea"), (3, "茶")]);
    assert_says(&read.warnings, &["`Old` is skipped, as it is hidden", "`About` is skipped"]);

    let bad = saved([
        sheet("Jan", &[&["brief"], &["Tea"]]),
        sheet("Feb", &[&["brief", "due"], &["Tax", "?"]]),
    ]);
    assert_says(&problems(bad), &["line 2: in sheet `Feb`, `?` is not a date"]);
}

#[test]
fn a_merged_date_stands_for_each_of_its_rows() {
    let mut plan =
        sheet("Plan", &[&["due", "brief"], &[], &["", "Tea"], &["", "Tax"], &[], &["", "Tin"]]);
    plan.merge_range(1, 0, 1, 1, "Launch week", &Format::new()).unwrap();
    plan.merge_range(2, 0, 4, 0, "2027-01-04", &Format::new()).unwrap();
    let dues: Vec<_> = calendar(saved([plan])).rows.iter().map(local_due).collect();
    assert_eq!(dues, ["2027-01-04 00:00", "2027-01-04 00:00", ""]);
}

#[test]
fn days_may_count_from_1904() {
    let mut plan = sheet("Plan", &[&["brief", "date", "time"], &["Tea"], &["Tax"]]);
    plan.write_with_format(1, 1, 44_929, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
    plan.write_with_format(1, 2, 0.375, &Format::new().set_num_format("h:mm")).unwrap();
    plan.write(2, 1, 44_930).unwrap();
    let workbook = with_xml_replaced(saved([plan]), "<workbookPr ", "<workbookPr date1904=\"1\" ");
    let dues: Vec<_> = calendar(workbook).rows.iter().map(local_due).collect();
    assert_eq!(dues, ["2027-01-04 09:00", "2027-01-05 00:00"]);
}

#[test]
fn a_formula_needs_its_value() {
    let mut plan = sheet("Plan", &[&["brief", "due"], &["Tea"]]);
    plan.write_formula(1, 1, "=DATE(2027,1,4)").unwrap();
    let workbook = with_xml_replaced(
        saved([plan]),
        "<v>0</v></c></row></sheetData>",
        "<v/></c></row></sheetData>",
    );
    assert_says(&problems(workbook), &["line 2: a formula has no value"]);
}

#[test]
fn a_small_file_cannot_fill_the_memory() {
    let mut far = sheet("Far", &[&["brief"], &["Tea"]]);
    far.write(1_048_575, 16_383, "x").unwrap();
    assert_eq!(calendar(saved([far])).ignored, ["column XFD"]);

    let mut wide = sheet("Wide", &[&["brief"]]);
    wide.write_column(1, 16_383, ["x"; 200]).unwrap();
    assert_says(&problems(saved([wide])), &["holds too much"]);
}

#[test]
fn what_is_struck_out_is_not_written() {
    let (plain, struck) = (Format::new(), Format::new().set_font_strikethrough());
    let plan = |is_date_struck: bool| {
        let mut plan = sheet("Jan", &[&["brief", "due"], &["", "2027-01-04"], &["", "2027-01-05"]]);
        plan.write_with_format(1, 0, "A cancelled post on tin", &struck).unwrap();
        let parts = [(&plain, "A kettle for $"), (&struck, "59"), (&plain, "49")];
        plan.write_rich_string(2, 0, &parts).unwrap();
        if is_date_struck {
            plan.write_with_format(2, 1, "2027-01-05", &struck).unwrap();
        }
        saved([plan])
    };
    let read = calendar(plan(false));
    assert_eq!(Vec::from_iter(read.rows.iter().map(|row| &row.brief.text)), ["A kettle for $49"]);
    assert!(read.warnings[0].ends_with("struck out are skipped: 2"), "{:?}", read.warnings);
    assert_says(&problems(plan(true)), &["line 3: `2027-01-05` in sheet `Jan` is struck out"]);
}
