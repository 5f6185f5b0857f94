//! Excel workbooks, as their visible sheets show.

mod cells;
mod sheet;

use std::collections::HashMap;
use std::io::Cursor;

use zip::ZipArchive;

use super::{Package, UNPACKED_LIMIT};
use crate::extract::blocks::Blocks;
use crate::extract::table::{self, Header};
use crate::{DocumentError, MAX_TEXT_BYTES, clean};
use cells::Cells;
pub(super) use cells::shown;

pub(super) fn read(
    package: &mut Package,
    main: &str,
    out: &mut Blocks,
) -> Result<(), DocumentError> {
    each_sheet(package, main, |package, name, part, cells| {
        let tables = sheet::tables(package, part, cells)?;
        if !tables.is_empty() {
            out.heading(2, name);
        }
        tables.into_iter().for_each(|rows| table::write(rows, Header::Unmarked, out));
        Ok(())
    })
}

/// By sheet, and by row and column counted from 0.
pub type StyledCells = HashMap<String, HashMap<(u32, u32), String>>;

/// What a workbook's cells show where a font changes their meaning, for a reader that takes the
/// other cells' values as they are stored. A cell that is all struck out shows nothing.
pub fn styled_cells(bytes: &[u8]) -> Result<StyledCells, DocumentError> {
    let archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|_| DocumentError::damaged("XLSX"))?;
    let mut package = Package { archive, format: "XLSX", room: UNPACKED_LIMIT };
    let (mut styled, mut size) = (StyledCells::new(), 0);
    each_sheet(&mut package, "xl/workbook.xml", |package, name, part, cells| {
        let found = styled.entry(name.to_owned()).or_default();
        package.stream(part, |element| {
            if element.name == "c"
                && size <= MAX_TEXT_BYTES
                && cells.is_styled(element)
                && let Some((column, row)) = element.attribute("r").and_then(sheet::place)
            {
                let text = clean(&cells.text(element).unwrap_or_default());
                size += text.len();
                found.insert(((row - 1) as u32, (column - 1) as u32), text);
            }
            element.name != "row"
        })?;
        Ok(())
    })?;
    if size > MAX_TEXT_BYTES { Err(DocumentError::too_much_text()) } else { Ok(styled) }
}

/// Gives `visit` the name and the part of each sheet that is not hidden.
fn each_sheet(
    package: &mut Package,
    main: &str,
    mut visit: impl FnMut(&mut Package, &str, &str, &Cells) -> Result<(), DocumentError>,
) -> Result<(), DocumentError> {
    let (workbook, links) = (package.part(main)?, package.links(main)?);
    let strings = package.part("xl/sharedStrings.xml")?;
    let styles = package.part("xl/styles.xml")?;
    let is_1904 = workbook.child("workbookPr").is_some_and(|it| it.is_set("date1904"));
    let cells = Cells::new(&strings, &styles, is_1904);
    for sheet in workbook.find("sheet") {
        if sheet.attribute("state").is_none_or(|state| state == "visible") {
            let part = package.linked(sheet, &links)?;
            visit(package, sheet.attribute("name").unwrap_or_default(), &part, &cells)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::extract::office::zip;
    use crate::extract::{extract, text_of};

    /// Styles 1 to 4 are a percentage, a date, yuan, and struck out.
    fn workbook(rows: &[&str], after: &str) -> Vec<u8> {
        let cell = |row: usize, (column, cell): (char, &str)| {
            let (value, style) = cell.split_once('@').unwrap_or((cell, "0"));
            let (kind, content) = match value {
                "" => return String::new(),
                "shared" => ("s", "<v>0</v>".to_owned()),
                "=" => ("n", "<f>1+1</f><v/>".to_owned()),
                _ if value.parse::<f64>().is_ok() => ("n", format!("<v>{value}</v>")),
                _ => ("inlineStr", format!("<is><t>{value}</t></is>")),
            };
            format!(r#"<c r="{column}{row}" s="{style}" t="{kind}">{content}</c>"#)
        };
        let row = |(number, row): (usize, &&str)| {
            let cells: String = ('A'..).zip(row.split('|')).map(|it| cell(number, it)).collect();
            format!(r#"<row r="{number}">{cells}</row>"#)
        };
        let rows: String = (1..).zip(rows).map(row).collect();
        zip(&[
            (
                "xl/workbook.xml",
                r#"<workbook><sheets><sheet name="Costs" state="hidden" r:id="a"/><sheet name="Sales" r:id="a"/></sheets></workbook>"#,
            ),
            ("xl/_rels/workbook.xml.rels", r#"<R><Relationship Id="a" Target="/xl/1.xml"/></R>"#),
            ("xl/1.xml", &format!("<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>")),
            (
                "xl/styles.xml",
                r#"<s><numFmts><numFmt numFmtId="164" formatCode="&quot;¥&quot;#,##0.00"/></numFmts>
                <fonts><font/><font><strike/></font></fonts>
                <cellXfs><xf/><xf numFmtId="10"/><xf numFmtId="14"/><xf numFmtId="164"/><xf fontId="1"/></cellXfs></s>"#,
            ),
            (
                "xl/sharedStrings.xml",
                r#"<sst><si><r><rPr><strike/></rPr><t>5</t></r><r><t>10</t></r>
                <r><rPr><vertAlign val="superscript"/></rPr><t>4 </t></r>
                <r><rPr><rFont val="Symbol"/></rPr><t>m</t></r><r><t>g</t></r><rPh><t>x</t></rPh></si></sst>"#,
            ),
        ])
    }

    #[test]
    fn cells_read_as_they_are_shown() {
        let rows = [
            "Share|Day|Price|Old|Dose|Sum",
            "0.125@1|46391@2|1234.5@3|59@4|shared|0.30000000000000004",
        ];
        assert_eq!(
            text_of("a.xlsx", workbook(&rows, "")),
            "## Sales\n\nShare: 12.50%; Day: 2027-01-04; Price: ¥1,234.50; Dose: 10^4 µg; Sum: 0.3"
        );
    }

    #[test]
    fn cells_keep_their_columns_and_tables_their_headers() {
        let rows = [
            "Shop|2024|2025|Cost",
            "South||95|1",
            "|77||2",
            "",
            "East|3|4",
            "",
            "Model|Price|Stock",
            "A1||8",
        ];
        let after = r#"<cols><col min="4" max="4" hidden="1"/></cols><mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#;
        assert_eq!(
            text_of("a.xlsx", workbook(&rows, after)),
            "## Sales\n\nShop: South; 2025: 95\n\nShop: South; 2024: 77\n\n\
             Shop: East; 2024: 3; 2025: 4\n\nModel: A1; Stock: 8"
        );
    }

    #[test]
    fn a_formula_without_a_result_is_named() {
        let error = extract("a.xlsx", None, &workbook(&["Total|="], "")).unwrap_err();
        assert!(error.to_string().contains("cell B1"), "{error}");
    }
}
