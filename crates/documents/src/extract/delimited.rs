//! CSV and its relatives, whichever delimiter the spreadsheet chose.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::DocumentError;

/// In rising order of preference: commas also turn up in prose and numbers.
const DELIMITERS: [char; 6] = ['；', '，', ',', '|', ';', '\t'];
const SAMPLE_ROWS: usize = 50;

/// `a, "b, c"`, as people type it. The parser wants the quote straight after the delimiter.
static SPACED_QUOTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"([,;|]) +"([^",;|\n][^"]*")"#).expect("the pattern is valid"));

/// The rows of `text`, if it is a table. One that is not named as a table must be very regular.
pub(super) fn rows(
    text: &str,
    is_named_table: bool,
) -> Result<Option<Vec<Vec<String>>>, DocumentError> {
    let text = without_fence(text).filter(|_| is_named_table).unwrap_or(text);
    let (declared, body) =
        declared_delimiter(text).map_or((None, text), |(d, body)| (Some(d), body));
    let body =
        if is_named_table { SPACED_QUOTE.replace_all(body, "$1\"$2") } else { Cow::Borrowed(body) };
    let Some(delimiter) = declared.or_else(|| detect(&body, is_named_table)) else {
        return Ok(None);
    };

    let rows = parse(&body, delimiter, usize::MAX);
    let last_cell = rows.last().and_then(|row| row.last());
    if let Some(cell) =
        last_cell.filter(|cell| cell.trim_end().contains('\n') && !body.trim_end().ends_with('"'))
    {
        let line = text.lines().count().saturating_sub(cell.lines().count()) + 1;
        let unclosed = DocumentError::new(
            format!("the quote on line {line} is never closed"),
            "close or remove it",
        );
        return if is_named_table { Err(unclosed) } else { Ok(None) };
    }
    Ok(Some(rows))
}

/// A table copied out of a chat comes in a code fence.
fn without_fence(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix("```")?.strip_suffix("```")?.split_once('\n')?.1)
}

/// Excel's `sep=;` line.
fn declared_delimiter(text: &str) -> Option<(char, &str)> {
    let (first, body) = text.split_once('\n')?;
    let (key, value) = first.trim_start_matches('"').split_once('=')?;
    let delimiter = value.chars().next().filter(|c| !c.is_alphanumeric())?;
    key.eq_ignore_ascii_case("sep").then_some((delimiter, body))
}

fn detect(text: &str, is_named_table: bool) -> Option<char> {
    let sample = &text[..text.floor_char_boundary(256 << 10)];
    let regularity = |delimiter: char| {
        let mut rows = parse(sample, delimiter, SAMPLE_ROWS);
        rows.retain(|row| row.iter().any(|cell| !cell.trim().is_empty()));
        let rows_of = |width: usize| rows.iter().filter(|row| row.len() == width).count();
        let width = rows
            .iter()
            .map(Vec::len)
            .filter(|&width| width > 1)
            .max_by_key(|&width| rows_of(width))?;
        let regular = rows_of(width);
        let is_table = if is_named_table {
            rows.iter().filter(|row| row.len() > 1).count() * 2 >= rows.len().min(4)
        } else {
            regular == rows.len() && is_unlike_prose(&rows, delimiter)
        };
        is_table.then_some((regular, width))
    };
    let scored =
        DELIMITERS.into_iter().filter_map(|delimiter| Some((regularity(delimiter)?, delimiter)));
    scored
        .max_by_key(|&((regular, width), delimiter)| (regular, delimiter.is_ascii(), width))
        .map(|(_, d)| d)
}

fn is_unlike_prose(rows: &[Vec<String>], delimiter: char) -> bool {
    let is_tight = rows[0]
        .iter()
        .all(|cell| !cell.is_empty() && !cell.starts_with(' ') && !cell.contains('。'));
    is_tight && delimiter.is_ascii() && rows.len() >= if delimiter == '\t' { 2 } else { 3 }
}

fn parse(text: &str, delimiter: char, most_rows: usize) -> Vec<Vec<String>> {
    // The parser takes one byte, so a wide delimiter is swapped for a control that decoding removed.
    const STAND_IN: &str = "\u{1F}";
    let wide = delimiter.to_string();
    let (text, byte) = match u8::try_from(delimiter) {
        Ok(byte) if byte.is_ascii() => (Cow::Borrowed(text), byte),
        _ => (Cow::Owned(text.replace(delimiter, STAND_IN)), STAND_IN.as_bytes()[0]),
    };
    let mut builder = csv::ReaderBuilder::new();
    let reader =
        builder.delimiter(byte).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Valid UTF-8 in memory, with rows of any length, leaves the reader no way to fail.
    let records = reader.into_records().flatten().take(most_rows);
    records
        .map(|record| record.iter().map(|cell| cell.replace(STAND_IN, &wide)).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::extract::{extract, text_of};

    const ROWS: &str = "Model: A1; Price: 1,5\n\nModel: B2; Price: 40";

    #[test]
    fn every_dialect_reads_alike() {
        for csv in [
            "Model,Price\nA1,\"1,5\"\nB2,40\n",
            "Model, Price\nA1, \"1,5\"\nB2, 40",
            "Model;Price\r\nA1;1,5\r\n;\r\n\r\nB2;40\r\n",
            "sep=^\nModel^Price\nA1^1,5\nB2^40",
            "\tModel\tPrice\t\n\tA1\t1,5\t\n\tModel\tPrice\t\n\tB2\t40\t",
            "```csv\nModel;Price\nA1;1,5\nB2;40\n```\n",
            "Model，Price\nA1，1,5\nB2，40",
        ] {
            assert_eq!(text_of("a.csv", csv), ROWS, "{csv:?}");
        }
    }

    #[test]
    fn a_title_is_not_the_header() {
        let text = text_of("a.csv", "Prices, spring\n\nModel;Price\nA1;1,5\nB2;40");
        assert_eq!(text, format!("# Prices, spring\n\n{ROWS}"));
    }

    #[test]
    fn a_header_may_take_two_rows() {
        assert_eq!(text_of("a.csv", "Model,Price\n,$\nA1,40"), "Model: A1; Price ($): 40");
        let years = text_of("a.csv", "Shop,2024,2025\n,%,%\nSouth,,95");
        assert_eq!(years, "Shop: South; 2025 (%): 95");
        let narrow = text_of("a.csv", "Details,Values,\ncity,sales,cost\nOslo,56,7");
        assert!(narrow.ends_with("city: Oslo; sales: 56; cost: 7"), "{narrow}");
        let groups = ",2023,,2024,\nModel,H1,H2,H1,H2\nA1,1,2,3,4";
        assert_eq!(
            text_of("a.csv", groups),
            "Model: A1; 2023 H1: 1; 2023 H2: 2; 2024 H1: 3; 2024 H2: 4"
        );
    }

    #[test]
    fn data_is_not_the_header() {
        assert_eq!(text_of("a.csv", "A1,red,40\nB2,blue,50"), "A1; red; 40\n\nB2; blue; 50");
    }

    #[test]
    fn an_unclosed_quote_is_located() {
        let error = extract("a.csv", None, b"a,b\n1,\"two\n3,4\n").unwrap_err();
        assert!(error.to_string().contains("line 2"), "{error}");
    }
}
