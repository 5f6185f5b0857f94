//! PDF files with a text layer.

mod content;
mod flows;
mod fonts;
mod glyphs;
mod grids;
mod layout;
mod margins;
mod order;
mod paint;
mod pieces;
mod rules;
mod tables;
#[cfg(test)]
mod tests;
mod watermarks;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::LazyLock;

use flate2::read::ZlibDecoder;
use pdf_extract::content::{Content, Operation};
use pdf_extract::{Document, Object, decode_text_string, output_doc};
use regex::bytes::Regex;

use super::blocks::Blocks;
use super::{RUN_OCR, panics};
use crate::DocumentError;
use glyphs::Pages;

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

/// The value, to the nearest half, that carries the most weight; the smallest on a tie.
fn commonest(weighted: impl Iterator<Item = (f64, usize)>) -> f64 {
    let mut weights = BTreeMap::new();
    for (value, weight) in weighted {
        *weights.entry((value * 2.0).round() as i64).or_insert(0) += weight;
    }
    weights
        .into_iter()
        .rev()
        .max_by_key(|&(_, weight)| weight)
        .map_or(0.0, |(value, _)| value as f64 / 2.0)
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
    let mut pages = Pages::new(content::keep_only_text(&mut document)?);
    let outcome = panics::catch(|| output_doc(&document, &mut pages));
    if pages.is_overfull() {
        return Err(DocumentError::too_much_text());
    }
    if !matches!(outcome, Some(Ok(()))) {
        let cause = format!("page {} of the PDF cannot be read", pages.done.len() + 1);
        return Err(DocumentError::new(
            cause,
            "print it to a new PDF, or export it as DOCX or text",
        ));
    }
    let cause = match pages.has_garbled_page() {
        true => "the PDF's fonts do not say which characters they draw",
        false => "the PDF has no text, so it is probably a scan",
    };
    let mut pages = pages.done;
    watermarks::remove(&mut pages);
    margins::remove(&mut pages);
    pages.iter().filter(|page| page.pieces.is_empty()).for_each(|page| out.blank_page(page.number));
    layout::write(order::read(pages), out);
    if out.is_empty() {
        return Err(DocumentError::new(cause, RUN_OCR));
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
