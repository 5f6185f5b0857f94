//! Every ordinary way of saving the example gives the same rows.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

use super::*;

const ENGLISH: [&str; 5] = ["Topic", "Publish Date", "WORD_COUNT", "Platform", " Keyword(s) "];
const CHINESE: [&str; 5] = ["选题", "发布日期", "字数（约）", "渠道", "关键词"];

fn grid(header: [&str; 5], date_form: &str, words: fn(u32) -> String) -> Vec<[String; 5]> {
    let rows = calendar(EXAMPLE).rows.into_iter().map(|Row { brief, due, .. }| {
        let due =
            options().now.time_zone().to_datetime(due.unwrap()).strftime(date_form).to_string();
        [brief.text, due, words(brief.words.unwrap()), brief.channel, brief.keywords.join("、")]
    });
    std::iter::once(header.map(String::from)).chain(rows).collect()
}

fn plain(header: [&str; 5]) -> Vec<[String; 5]> {
    grid(header, "%F %R", |words| words.to_string())
}

fn delimited(grid: &[[String; 5]], delimiter: &str) -> String {
    let cell =
        |cell: &String| match cell.contains(delimiter.trim_matches(' ')) || cell.contains('"') {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
    grid.iter().map(|row| row.each_ref().map(cell).join(delimiter) + "\n").collect()
}

fn objects() -> Vec<Value> {
    let object = |Row { brief, due, .. }| {
        json!({"Brief": brief.text, "due": due.map(|due| due.to_string()), "words": brief.words,
            "channel": brief.channel, "keywords": brief.keywords, "lang": null})
    };
    calendar(EXAMPLE).rows.into_iter().map(object).collect()
}

fn workbook(is_typed: bool) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 1, 0, 5, "一月内容排期", &Format::new()).unwrap();
    let as_date = Format::new().set_num_format("dd/mm/yyyy");
    for (row, cells) in (2..).zip(plain(CHINESE)) {
        for (column, cell) in (1..).zip(cells) {
            match column {
                2 if is_typed && row > 2 => {
                    let moment = ExcelDateTime::parse_from_str(&cell).unwrap();
                    sheet.write_datetime_with_format(row, column, moment, &as_date)
                }
                3 if is_typed && row > 2 => sheet.write(row, column, cell.parse::<f64>().unwrap()),
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn savings() -> Vec<(&'static str, Vec<u8>)> {
    let (english, chinese) = (plain(ENGLISH), plain(CHINESE));
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let grouped = |words: u32| match words {
        ..1000 => words.to_string(),
        _ => format!("{},{:03}", words / 1000, words % 1000),
    };
    let in_chinese = grid(CHINESE, "%Y年%-m月%-d日 %-H:%M", |words| format!("{words}字"));
    let texts = [
        ("BOM and CRLF", format!("\u{FEFF}{}", EXAMPLE.replace('\n', "\r\n"))),
        ("pasted", EXAMPLE.replace(' ', "\u{A0}").replace('é', "e\u{301}")),
        ("CR", EXAMPLE.replace('\n', "\r")),
        ("blank rows", EXAMPLE.replace('\n', "\n,,,,\n\n")),
        ("title", format!("[Draft] Topics; January,,,,\nTopics\n\n{EXAMPLE}")),
        ("totals", format!("{EXAMPLE}Total,,\"4,900\",,\n\nNote: dates may move\n")),
        ("semicolons", delimited(&english, ";")),
        ("sep", format!("sep=^\n{}", delimited(&english, "^"))),
        ("tabs", delimited(&chinese, "\t")),
        ("typed", delimited(&english, ", ")),
        ("wide commas", delimited(&chinese, "，")),
        (
            "pages",
            delimited(&english[..3], ",")
                + &delimited(&[&english[..1], &english[3..]].concat(), ","),
        ),
        ("American", delimited(&grid(ENGLISH, "%-m/%-d/%y %-I:%M %p", grouped), ",")),
        ("European", delimited(&grid(ENGLISH, "%d.%m.%Y %R", |words| format!("{words},00")), ";")),
        ("long dates", delimited(&grid(ENGLISH, "%A, %B %-d, %Y %R", |it| format!("{it}.0")), ",")),
        ("JSON Lines", objects().iter().map(|row| format!("{row}\n\n")).collect()),
        ("JSON array", format!("{:#}", json!(objects()))),
        ("wrapped JSON", json!({"title": "January", "rows": objects(), "total": 6}).to_string()),
    ];
    let others = [
        ("GB18030", encoding_rs::GB18030.encode(&delimited(&in_chinese, ",")).0.into_owned()),
        ("UTF-16LE", utf16(&format!("\u{FEFF}{}", delimited(&english, "\t")), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&format!("\u{FEFF}{EXAMPLE}"), u16::to_be_bytes)),
        ("XLSX", workbook(true)),
        ("XLSX of text", workbook(false)),
    ];
    texts.into_iter().map(|(way, text)| (way, text.into_bytes())).chain(others).collect()
}

#[test]
fn the_example_is_read_as_written() {
    let Calendar { rows, ignored, warnings } = calendar(EXAMPLE);
    assert_eq!((rows.len(), ignored.len(), warnings.len()), (6, 0, 0));
    assert_eq!((rows[1].line, local_due(&rows[1]).as_str()), (3, "2027-01-06 09:00"));
    let brief = &rows[1].brief;
    assert_eq!(
        (brief.words, brief.lang.as_str(), brief.channel.as_str()),
        (Some(1500), "zh", "公众号")
    );
    assert_eq!(brief.keywords, ["手冲", "水温"]);
}

#[test]
fn every_saving_gives_the_same_rows() {
    let unnumbered = |calendar: Calendar| -> Vec<Row> {
        calendar.rows.into_iter().map(|row| Row { line: 0, ..row }).collect()
    };
    let meant = unnumbered(calendar(EXAMPLE));
    for (way, content) in savings() {
        let rows = read("calendar.csv", &content, &options()).map(unnumbered);
        assert_eq!(rows.as_ref(), Ok(&meant), "{way}");
    }
}

mod damaged {
    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    static SAVINGS: std::sync::LazyLock<Vec<(&str, Vec<u8>)>> = std::sync::LazyLock::new(savings);

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

        #[test]
        fn no_file_panics(way: Index, edits in prop::collection::vec((any::<Index>(), 0..20usize, r#"["\\,;\n{}\[\]0-9:/年，\x00]{0,6}"#), 1..5)) {
            let mut content = way.get(&SAVINGS).1.clone();
            for (at, cut, put) in edits {
                let at = at.index(content.len());
                content.splice(at..content.len().min(at + cut), put.into_bytes());
            }
            let _ = read("calendar.json", &content, &options());
        }

        #[test]
        fn no_value_panics(value in "([0-9]{1,5}|[-/.:, tz+kh年月日点٣]|jan|pm|周一|下午){0,10}") {
            let cells = format!("\t{value}").repeat(6);
            let content = format!("brief\tdue\ttime\twords\tmax-cost\tdeadline\tmax-tokens\ntea{cells}");
            let _ = read(&crate::name_of(&value), content.as_bytes(), &options());
            let _ = crate::due(&value, &options().now, None);
        }
    }
}
