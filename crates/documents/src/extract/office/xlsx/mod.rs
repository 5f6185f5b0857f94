//! Excel workbooks, as their visible sheets show.

mod cells;
mod sheet;

use super::Package;
use crate::DocumentError;
use crate::extract::blocks::Blocks;
use crate::extract::table::{self, Header};
use cells::Cells;
pub(super) use cells::shown;

pub(super) fn read(
    package: &mut Package,
    main: &str,
    out: &mut Blocks,
) -> Result<(), DocumentError> {
    let (workbook, links) = (package.part(main)?, package.links(main)?);
    let strings = package.part("xl/sharedStrings.xml")?;
    let styles = package.part("xl/styles.xml")?;
    let is_1904 = workbook.child("workbookPr").is_some_and(|it| it.is_set("date1904"));
    let cells = Cells::new(&strings, &styles, is_1904);
    for sheet in workbook.find("sheet") {
        if sheet.attribute("state").is_some_and(|state| state != "visible") {
            continue;
        }
        let part = package.linked(sheet, &links)?;
        let tables = sheet::tables(package, &part, &cells)?;
        if !tables.is_empty() {
            out.heading(2, sheet.attribute("name").unwrap_or_default());
        }
        tables.into_iter().for_each(|rows| table::write(rows, Header::Unmarked, out));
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
