use pdf_extract::xref::XrefType;
use pdf_extract::{
    Dictionary, Document, EncryptionVersion, Object, Permissions, Stream, dictionary,
};

use crate::extract::{extract, text_of};

fn chinese_font(encoding: &str) -> Dictionary {
    let glyphs = dictionary! { "Subtype" => "CIDFontType0", "FontDescriptor" => dictionary! {} };
    dictionary! {
        "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "STSong-Light",
        "Encoding" => encoding, "DescendantFonts" => vec![glyphs.into()],
    }
}

/// Pages may use the fonts `/E`, `/S`, `/U`, `/G` and `/X`, and the form `/Loop`, which draws itself.
fn pdf(pages: &[&str]) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let fonts = dictionary! {
        "E" => document.add_object(dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Courier" }),
        "S" => document.add_object(dictionary! {
            "Type" => "Font", "Subtype" => "TrueType", "BaseFont" => "ABCDEF+SymbolMT",
            "FirstChar" => 109, "LastChar" => 109, "Widths" => vec![576.into()],
        }),
        "U" => document.add_object(chinese_font("UniGB-UCS2-H")),
        "G" => document.add_object(chinese_font("GBK-EUC-H")),
        "X" => document.add_object(chinese_font("Unheard-Of")),
    };
    let form =
        document.add_object(Stream::new(dictionary! { "Subtype" => "Form" }, b"/Loop Do".to_vec()));
    let tree = document.new_object_id();
    let mut kids: Vec<Object> = Vec::new();
    for page in pages {
        let content = document.add_object(Stream::new(dictionary! {}, page.as_bytes().to_vec()));
        kids.push(
            document
                .add_object(
                    dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => content },
                )
                .into(),
        );
    }
    let resources = dictionary! { "Font" => fonts, "ExtGState" => dictionary! { "Faint" => dictionary! { "ca" => 0.2 } }, "XObject" => dictionary! { "Loop" => form } };
    let node = dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids, "Resources" => resources };
    document.set_object(tree, node);
    let catalog = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    document.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn rebuilds_headings_and_paragraphs_across_pages() {
    let file = pdf(&[
        "BT /E 18 Tf 50 700 Td (Kettle) Tj /E 10 Tf 12 TL 0 -20 Td (The kettle boils a litre of water in) '
         (three minutes.) ' (Its filter comes out for washing and) ' 0 -600 Td (1) Tj ET",
        "BT /E 10 Tf 50 700 Td (lasts a year.) Tj 0 -650 Td (2) Tj ET",
    ]);
    let expected = "# Kettle\n\nThe kettle boils a litre of water in three minutes.\n\n\
        Its filter comes out for washing and lasts a year.";
    assert_eq!(text_of("a.pdf", file), expected);
}

#[test]
fn reads_chinese_fonts_that_are_not_embedded() {
    let file = pdf(&["BT /U 10 Tf 12 TL 50 700 Td <54965561> Tj /G 10 Tf <BBFA41> ' ET"]);
    assert_eq!(text_of("a.pdf", file), "咖啡机A");
}

#[test]
fn only_a_password_to_open_refuses_a_file() {
    let encrypted = |user_password| {
        let mut document = Document::load_mem(&pdf(&["BT /E 10 Tf (Kettle) Tj ET"])).unwrap();
        document.trailer.set("ID", vec![Object::string_literal("id"); 2]);
        let version = EncryptionVersion::V2 {
            document: &document,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions: Permissions::empty(),
        };
        let state = version.try_into().unwrap();
        document.encrypt(&state).unwrap();
        let settings = document.get_encrypted().unwrap().clone();
        document.trailer.set("Encrypt", settings);
        document.reference_table.cross_reference_type = XrefType::CrossReferenceTable;
        let mut bytes = Vec::new();
        document.save_to(&mut bytes).unwrap();
        extract("a.pdf", None, &bytes).map(|document| document.text)
    };
    assert_eq!(encrypted(""), Ok("Kettle".to_owned()));
    assert_eq!(encrypted("secret"), Err(crate::DocumentError::encrypted()));
}

#[test]
fn a_corrupt_page_is_not_left_out_quietly() {
    let page = "BT /E 10 Tf (Kettle) Tj ET ".repeat(20);
    let mut document = Document::load_mem(&pdf(&[&page, &page])).unwrap();
    document.compress();
    let last = document.get_page_contents(document.get_pages()[&2])[0];
    document.get_object_mut(last).unwrap().as_stream_mut().unwrap().content[12] ^= 0x55;
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    assert_eq!(extract("a.pdf", None, &bytes), Err(super::damaged()));
}

#[test]
fn says_what_is_wrong() {
    for (pages, expected) in [
        (&["0 0 9 9 re f"][..], "OCR"),
        (&["", "BT /X 10 Tf (a) Tj ET"], "page 2"),
        (&["/Loop Do"], "damaged"),
    ] {
        let message = extract("a.pdf", None, &pdf(pages)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// Courier at 10 points, so each character is 6 wide.
fn at(x: u32, y: u32, text: &str) -> String {
    format!("BT /E 10 Tf {x} {y} Td ({text}) Tj ET ")
}

/// Cells parted by `|`, set right at 70, 140, 210 and so on.
fn row(y: u32, cells: &str) -> String {
    let cell = |(column, text): (u32, &str)| at(70 * column - 6 * text.len() as u32, y, text);
    (1..).zip(cells.split('|')).map(cell).collect()
}

#[test]
fn a_line_through_text_strikes_it_out_and_other_lines_do_not() {
    let text = at(50, 700, "Now $5949 each");
    for (rule, expected) in [
        ("80 703 m 92 703 l S", "Now $49 each"),
        ("q 2 0 0 2 0 0 cm 40 351 6 0.4 re f Q", "Now $49 each"),
        ("80 698 m 92 698 l S", "Now $5949 each"),
        ("0 703 m 500 703 l S", "Now $5949 each"),
        ("80 703 m 92 703 l n", "Now $5949 each"),
    ] {
        assert_eq!(text_of("a.pdf", pdf(&[&format!("{text} {rule}")])), expected, "{rule}");
    }
}

#[test]
fn scripts_fractions_and_symbols_keep_their_meaning() {
    let small = |x: u32, y: u32, text| at(x, y, text).replace("10 Tf", "7 Tf");
    for (page, expected) in [
        (at(50, 700, "10") + &small(62, 704, "-12") + &at(81, 700, "l"), "10^-12 l"),
        (at(50, 700, "5 m") + &small(68, 704, "2"), "5 m²"),
        (
            at(50, 700, "Use 2")
                + &small(81, 705, "1")
                + &small(81, 696, "2")
                + &at(92, 700, "cups")
                + "81 703 m 85 703 l S",
            "Use 2 1/2 cups",
        ),
        ("BT /E 10 Tf (50 ) Tj /S 10 Tf (m) Tj /E 10 Tf (g) Tj ET".into(), "50 µg"),
        (
            "BT /U 10 Tf <2EC42ED4> Tj /Span <</ActualText <FEFF6237>>> BDC <2F3E> Tj EMC ET"
                .into(),
            "西门户",
        ),
    ] {
        assert_eq!(text_of("a.pdf", pdf(&[&page])), expected);
    }
}

#[test]
fn an_empty_cell_stays_empty_across_pages() {
    let first = row(700, "Shop|2024|2025") + &row(685, "North|310|410") + &row(670, "South||95");
    let second = row(700, "East|77|") + &row(685, "West||33");
    assert_eq!(
        text_of("a.pdf", pdf(&[&first, &second])),
        "Shop: North; 2024: 310; 2025: 410\n\nShop: South; 2025: 95\n\n\
         Shop: East; 2024: 77\n\nShop: West; 2025: 33"
    );
}

#[test]
fn ruled_cells_may_wrap_and_be_merged() {
    let grid = "40 640 180 72 re 100 640 m 100 712 l 160 640 m 160 712 l 40 696 m 220 696 l 100 668 m 220 668 l S ";
    let cells = [
        (42, 700, "Shop"),
        (102, 700, "2024"),
        (162, 700, "2025"),
        (42, 670, "Old"),
        (42, 659, "Town"),
        (162, 680, "95"),
        (102, 650, "77"),
    ];
    let page = grid.to_owned() + &cells.map(|(x, y, text)| at(x, y, text)).concat();
    assert_eq!(
        text_of("a.pdf", pdf(&[&page])),
        "Shop: Old Town; 2025: 95\n\nShop: Old Town; 2024: 77"
    );
}

#[test]
fn columns_read_alike_in_whichever_order_they_are_drawn() {
    let columns = [
        ["The north shop opened in", "March and sold kettles to", "students who live nearby."],
        ["The south shop closed in", "June after a flood shut", "the street for a month."],
        ["The east shop has moved", "into the old corn market", "beside the bus station."],
    ];
    let line = |column: u32, line: u32| {
        at(20 + 170 * column, 700 - 12 * line, columns[column as usize][line as usize])
    };
    let by_row: String = (0..9).map(|n| line(n % 3, n / 3)).collect();
    let by_column: String = (0..9).map(|n| line(n / 3, n % 3)).collect();
    for page in [by_row, by_column] {
        assert_eq!(
            text_of("a.pdf", pdf(&[&page])),
            columns.map(|lines| lines.join(" ")).join("\n\n")
        );
    }
}

#[test]
fn a_watermark_goes_and_a_slanted_label_stays() {
    let body = at(50, 700, "The kettle boils a litre of water in three minutes.");
    let slanted = |text| format!("q .8 .6 -.6 .8 0 0 cm {} Q ", at(300, 100, text));
    let expected = text_of("a.pdf", pdf(&[&body]));
    for mark in [
        format!("0.8 g {}", slanted("Staff copy")),
        slanted("Staff copy").replace("10 Tf", "40 Tf"),
        format!("0.85 g {}", at(60, 690, "DRAFT").replace("10 Tf", "60 Tf")),
        format!("/Faint gs {}", [100, 300, 500].map(|y| at(60, y, "Staff copy")).concat()),
        format!("0.85 g {}", at(60, 300, "DRAFT 8831").replace("10 Tf", "60 Tf")),
        format!("0.8 g {}", [100, 300, 500].map(|y| at(60, y, "Staff copy")).concat()),
        format!("/Artifact <</Subtype /Watermark>> BDC {} EMC", at(60, 300, "Staff copy")),
    ] {
        assert_eq!(text_of("a.pdf", pdf(&[&format!("{body}{mark}")])), expected, "{mark}");
    }
    assert!(text_of("a.pdf", pdf(&[&(body + &slanted("March"))])).ends_with("March"));
}

#[test]
fn pages_without_text_are_counted() {
    let file =
        pdf(&[&at(50, 700, "Kettle"), "0 0 90 90 re f", &at(300, 20, "3"), &at(50, 700, "Lid")]);
    assert_eq!(extract("a.pdf", None, &file).unwrap().blank_pages, [2, 3]);
}

#[test]
fn a_last_row_alone_on_its_page_keeps_its_columns() {
    let first = row(700, "Shop|2024|2025") + &row(685, "North|310|410") + &row(670, "East|77|");
    let text = text_of("a.pdf", pdf(&[&first, &row(700, "South||95")]));
    assert!(text.ends_with("Shop: South; 2025: 95"), "{text}");
}

#[test]
fn loosely_justified_lines_are_no_table() {
    let page = row(700, "walk|past|the") + &row(688, "shop|next|day") + &row(676, "when|they|can");
    assert!(!text_of("a.pdf", pdf(&[&page])).contains(':'));
}

#[test]
fn rows_that_are_not_ruled_off_stay_apart() {
    let grid = "10 660 210 52 re 75 660 m 75 712 l 145 660 m 145 712 l 10 696 m 220 696 l S ";
    let rows = row(700, "Shop|2024|2025") + &row(685, "South||95") + &row(670, "East|77|");
    let text = text_of("a.pdf", pdf(&[&format!("{grid}{rows}")]));
    assert_eq!(text, "Shop: South; 2025: 95\n\nShop: East; 2024: 77");
}

#[test]
fn a_column_may_wrap_before_names() {
    let left = ["It is run by Bo and Ann", "Lee, who came in May to", "Leeds from York."];
    let right = ["A flood shut all of the", "High Street for 95 days.", "Nobody was hurt."];
    let line =
        |n: u32| at(20, 700 - 12 * n, left[n as usize]) + &at(200, 700 - 12 * n, right[n as usize]);
    let text = text_of("a.pdf", pdf(&[&(0..3).map(line).collect::<String>()]));
    assert!(
        text.starts_with(&format!("{}\n\nA flood shut all of the High", left.join(" "))),
        "{text}"
    );
}
