//! Restates the composite fonts that the extractor misreads, which most Chinese PDFs use.

use std::collections::HashMap;
use std::fmt::Write;

use encoding_rs::{BIG5, Encoding, GBK, SHIFT_JIS, UTF_16BE};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};

/// One byte for ASCII and two for the rest, each code standing for itself.
const MIXED_WIDTH_CODES: &str = "2 begincodespacerange\n<00> <80>\n<8140> <FEFE>\nendcodespacerange\n\
    2 begincidrange\n<00> <80> 0\n<8140> <FEFE> 0\nendcidrange\n";

pub(super) fn repair(document: &mut Document) {
    let is_composite = |font: &Dictionary| font.has(b"DescendantFonts");
    let fonts =
        document.objects.iter().filter_map(|(&id, object)| Some((id, object.as_dict().ok()?)));
    let fonts: Vec<_> =
        fonts.filter(|(_, font)| is_composite(font)).map(|(id, font)| (id, font.clone())).collect();
    let mut unicode_maps = HashMap::new();
    for (id, mut font) in fonts {
        let Some(mut glyphs) = descendant(document, &font) else { continue };
        let name =
            font.get_deref(b"Encoding", document).and_then(Object::as_name).unwrap_or_default();
        let widths = match predefined(&String::from_utf8_lossy(name)) {
            Some(encoding) => {
                let map = *unicode_maps
                    .entry(encoding)
                    .or_insert_with(|| add_stream(document, unicode_map(encoding)));
                font.set("ToUnicode", map);
                if encoding == UTF_16BE {
                    font.set("Encoding", "Identity-H");
                } else {
                    font.set("Encoding", add_stream(document, MIXED_WIDTH_CODES.to_owned()));
                }
                // The font's own widths go by glyph, not by code. ASCII is about half as wide.
                vec![0.into(), vec![Object::from(500); 128].into()]
            }
            None => listed_widths(document, &glyphs),
        };
        glyphs.set("W", widths);
        font.set("DescendantFonts", vec![glyphs.into()]);
        document.set_object(id, font);
    }
}

fn add_stream(document: &mut Document, content: String) -> ObjectId {
    document.add_object(Stream::new(Dictionary::new(), content.into_bytes()))
}

fn descendant(document: &Document, font: &Dictionary) -> Option<Dictionary> {
    let first = font.get_deref(b"DescendantFonts", document).ok()?.as_array().ok()?.first()?;
    document.dereference(first).ok()?.1.as_dict().ok().cloned()
}

/// The text encoding behind one of Adobe's named character maps.
fn predefined(name: &str) -> Option<&'static Encoding> {
    let families = [
        ("UCS2", UTF_16BE),
        ("UTF16", UTF_16BE),
        ("GBK", GBK),
        ("GB-EUC", GBK),
        ("GBpc", GBK),
        ("B5", BIG5),
        ("RKSJ", SHIFT_JIS),
    ];
    families.into_iter().find(|(part, _)| name.contains(part)).map(|(_, encoding)| encoding)
}

fn unicode_map(encoding: &'static Encoding) -> String {
    if encoding == UTF_16BE {
        return "2 beginbfrange\n<0000> <D7FF> <0000>\n<E000> <FFFF> <E000>\nendbfrange\n"
            .to_owned();
    }
    let (mut entries, mut count) = (String::new(), 0);
    for code in (0x20..0x7F_u16).chain(0x8140..=0xFEFE) {
        let bytes = &code.to_be_bytes()[usize::from(code < 0x80)..];
        let text =
            encoding.decode_without_bom_handling_and_without_replacement(bytes).unwrap_or_default();
        if let [unit] = text.encode_utf16().collect::<Vec<_>>()[..] {
            writeln!(entries, "<{code:04X}> <{unit:04X}>").ok();
            count += 1;
        }
    }
    format!("{count} beginbfchar\n{entries}endbfchar\n")
}

/// Widths with every `first last width` run spelled out, the only form that the extractor reads.
fn listed_widths(document: &Document, glyphs: &Dictionary) -> Vec<Object> {
    let entries =
        glyphs.get_deref(b"W", document).and_then(Object::as_array).map_or(&[][..], Vec::as_slice);
    let entries: Vec<&Object> =
        entries.iter().filter_map(|entry| Some(document.dereference(entry).ok()?.1)).collect();
    let mut listed = Vec::new();
    let mut rest = &entries[..];
    let mut glyphs_left = 1 << 16;
    loop {
        match *rest {
            [first, widths @ Object::Array(_), ..] => {
                listed.extend([first.clone(), widths.clone()]);
                rest = &rest[2..];
            }
            [&Object::Integer(first), &Object::Integer(last), width, ..] => {
                let count = last.saturating_sub(first).saturating_add(1).clamp(0, glyphs_left);
                glyphs_left -= count;
                listed.extend([first.into(), vec![width.clone(); count as usize].into()]);
                rest = &rest[3..];
            }
            _ => return listed,
        }
    }
}
