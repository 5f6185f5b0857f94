//! PDF files with a text layer.

mod content;
mod fonts;
mod layout;
mod lines;

use std::io::{self, Read};
use std::sync::LazyLock;

use flate2::read::ZlibDecoder;
use pdf_extract::content::{Content, Operation};
use pdf_extract::{Document, Object, decode_text_string, output_doc};
use regex::bytes::Regex;

use super::blocks::Blocks;
use super::{RUN_OCR, panics};
use crate::DocumentError;
use lines::Lines;

/// The most that a file's streams may unpack to, pictures aside.
const UNPACKED_LIMIT: u64 = 256 << 20;

static HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m-u)^(?:\xEF\xBB\xBF)?\s*(%PDF-[12]\.)"));
static STREAM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(/Subtype\s*/Image)|>>\s*stream\r?\n?"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn damaged() -> DocumentError {
    DocumentError::damaged("PDF")
}

/// The PDF in `bytes`, which may follow a few lines that a web server let slip.
pub(super) fn find(bytes: &[u8]) -> Option<&[u8]> {
    let start = HEADER.captures(&bytes[..bytes.len().min(1024)])?.get(1)?.start();
    (start == 0 || STREAM.is_match(bytes)).then_some(&bytes[start..])
}

pub(super) fn read(bytes: &[u8], out: &mut Blocks) -> Result<(), DocumentError> {
    check_unpacked_size(bytes)?;
    let mut document = load(bytes)?;
    fonts::repair(&mut document);
    content::keep_only_text(&mut document)?;

    let mut lines = Lines::default();
    let outcome = panics::catch(|| output_doc(&document, &mut lines));
    if lines.is_overfull() {
        return Err(DocumentError::too_much_text());
    }
    if !matches!(outcome, Some(Ok(()))) {
        let cause = format!("page {} of the PDF cannot be read", lines.page.max(1));
        return Err(DocumentError::new(
            cause,
            "print it to a new PDF, or export it as DOCX or text",
        ));
    }
    if lines.is_garbled() {
        return Err(DocumentError::new(
            "the PDF's fonts do not say which characters they draw",
            RUN_OCR,
        ));
    }
    layout::write(lines.finish(), out);
    if out.is_empty() {
        return Err(DocumentError::new("the PDF has no text, so it is probably a scan", RUN_OCR));
    }
    out.title(&stored_title(&document).unwrap_or_default());
    Ok(())
}

/// A file that only restricts printing or copying opens with the empty password.
fn load(bytes: &[u8]) -> Result<Document, DocumentError> {
    let is_locked = || bytes.windows(8).any(|window| window == b"/Encrypt");
    let parse = || {
        let document = Document::load_mem(bytes)?;
        with_indirect_encryption(bytes, &document)
            .map_or(Ok(document), |updated| Document::load_mem(&updated))
    };
    match panics::catch(parse) {
        Some(Ok(document)) if !document.is_encrypted() && has_every_page(&document) => Ok(document),
        _ if is_locked() => Err(DocumentError::encrypted()),
        _ => Err(damaged()),
    }
}

/// The parser skips a page that it cannot find.
fn has_every_page(document: &Document) -> bool {
    let tree =
        document.catalog().and_then(|catalog| catalog.get_deref(b"Pages", document)?.as_dict());
    let declared = tree.and_then(|tree| tree.get_deref(b"Count", document)?.as_i64()).unwrap_or(1);
    document.get_pages().len() as i64 >= declared.max(1)
}

/// The parser finds encryption settings only in an object of their own. If they are in the
/// trailer, this appends an update that moves them.
fn with_indirect_encryption(bytes: &[u8], document: &Document) -> Option<Vec<u8>> {
    let settings =
        document.trailer.get(b"Encrypt").ok().filter(|settings| settings.as_dict().is_ok())?;
    let followed_by = |object: Object, keyword| {
        Content { operations: [Operation::new(keyword, vec![object])] }.encode().ok()
    };
    let id = document.max_id.checked_add(1)?;
    let mut trailer = document.trailer.clone();
    trailer.set("Encrypt", (id, 0));
    trailer.set("Size", i64::from(id) + 1);
    trailer.set("Prev", document.xref_start as i64);

    let mut updated =
        [bytes, format!("\n{id} 0 obj\n").as_bytes(), &followed_by(settings.clone(), "endobj\n")?]
            .concat();
    let table_at = updated.len();
    updated.extend(format!("xref\n{id} 1\n{:010} 00000 n \ntrailer\n", bytes.len() + 1).bytes());
    updated.extend(followed_by(trailer.into(), "\nstartxref")?);
    updated.extend(format!("\n{table_at}\n%%EOF\n").bytes());
    Some(updated)
}

/// The parser unpacks streams into memory without a limit, so they are measured first.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), DocumentError> {
    let mut left = UNPACKED_LIMIT;
    let mut is_picture = false;
    for found in STREAM.find_iter(bytes) {
        let was_picture = std::mem::replace(&mut is_picture, found.as_bytes().starts_with(b"/"));
        if is_picture || was_picture {
            continue;
        }
        let mut stream = ZlibDecoder::new(&bytes[found.end()..]).take(left);
        // A stream that is not deflated fails at once, and has unpacked to nothing.
        io::copy(&mut stream, &mut io::sink()).ok();
        left = stream.limit();
        if left == 0 {
            return Err(DocumentError::unpacks_too_large(UNPACKED_LIMIT));
        }
    }
    Ok(())
}

fn stored_title(document: &Document) -> Option<String> {
    let info = document.trailer.get_deref(b"Info", document).ok()?.as_dict().ok()?;
    let title = decode_text_string(info.get_deref(b"Title", document).ok()?).ok()?;
    let is_placeholder = ["untitled", "(anonymous)", "microsoft word - "]
        .iter()
        .any(|p| title.to_lowercase().starts_with(p));
    (!is_placeholder).then_some(title)
}

#[cfg(test)]
mod tests {
    use pdf_extract::xref::XrefType;
    use pdf_extract::{
        Dictionary, Document, EncryptionVersion, Object, Permissions, Stream, dictionary,
    };

    use crate::extract::{extract, text_of};

    fn chinese_font(encoding: &str) -> Dictionary {
        let glyphs =
            dictionary! { "Subtype" => "CIDFontType0", "FontDescriptor" => dictionary! {} };
        dictionary! {
            "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "STSong-Light",
            "Encoding" => encoding, "DescendantFonts" => vec![glyphs.into()],
        }
    }

    /// Pages may use the fonts `/E`, `/U`, `/G` and `/X`, and the form `/Loop`, which draws itself.
    fn pdf(pages: &[&str]) -> Vec<u8> {
        let mut document = Document::with_version("1.5");
        let fonts = dictionary! {
            "E" => document.add_object(dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Courier" }),
            "U" => document.add_object(chinese_font("UniGB-UCS2-H")),
            "G" => document.add_object(chinese_font("GBK-EUC-H")),
            "X" => document.add_object(chinese_font("Unheard-Of")),
        };
        let form = document
            .add_object(Stream::new(dictionary! { "Subtype" => "Form" }, b"/Loop Do".to_vec()));
        let tree = document.new_object_id();
        let mut kids: Vec<Object> = Vec::new();
        for page in pages {
            let content =
                document.add_object(Stream::new(dictionary! {}, page.as_bytes().to_vec()));
            kids.push(
                document
                    .add_object(
                        dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => content },
                    )
                    .into(),
            );
        }
        let resources =
            dictionary! { "Font" => fonts, "XObject" => dictionary! { "Loop" => form } };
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
}
