//! Restates the composite fonts that the extractor misreads, which most Chinese PDFs use.

use std::sync::LazyLock;

use encoding_rs::{BIG5, Encoding, GB18030, SHIFT_JIS, UTF_16BE};
use pdf_extract::{Dictionary, Document, Object, Stream};
use regex::bytes::{Captures, Regex};

use crate::extract::symbols::Font;

/// Each two-byte code stands for the character with that number.
const UTF16_MAP: &[u8] =
    b"2 beginbfrange\n<0000> <D7FF> <0000>\n<E000> <FFFF> <E000>\nendbfrange\n";

/// Where a restated font keeps the name of its own character map.
const ORIGINAL_MAP: &str = "OriginalEncoding";

/// The extractor knows none of Adobe's named character maps. A font that uses one is turned into
/// a UTF-16 font, and [`transcode`] turns its strings into UTF-16.
pub(super) fn repair(document: &mut Document) {
    let fonts =
        document.objects.iter().filter_map(|(&id, object)| Some((id, object.as_dict().ok()?)));
    let composite = fonts.filter_map(|(id, font)| {
        descendant(document, font).map(|glyphs| (id, font.clone(), glyphs))
    });
    let composite: Vec<_> = composite.collect();
    let utf16_map = document.add_object(Stream::new(Dictionary::new(), UTF16_MAP.to_vec()));
    for (id, mut font, mut glyphs) in composite {
        let map = font.get_deref(b"Encoding", document).cloned().unwrap_or(Object::Null);
        if predefined(&map).is_some() {
            font.set(ORIGINAL_MAP, map);
            font.set("Encoding", "Identity-H");
            font.set("ToUnicode", utf16_map);
            // The font's own widths go by glyph, not by character. ASCII is about half as wide.
            glyphs.set("W", vec![0.into(), vec![Object::from(500); 128].into()]);
        } else {
            glyphs.set("W", listed_widths(document, &glyphs));
            repair_unicode_map(document, &font);
        }
        font.set("DescendantFonts", vec![glyphs.into()]);
        document.set_object(id, font);
    }
}

/// The encoding of the strings shown in `font`, if they need [`transcode`].
pub(super) fn string_encoding(font: &Object) -> Option<&'static Encoding> {
    predefined(font.as_dict().ok()?.get(ORIGINAL_MAP.as_bytes()).ok()?)
}

pub(super) fn kind(font: &Object) -> Font {
    let name = font.as_dict().and_then(|font| font.get(b"BaseFont")?.as_name());
    Font::named(&String::from_utf8_lossy(name.unwrap_or_default()))
}

pub(super) fn transcode(operand: &mut Object, encoding: &'static Encoding) {
    match operand {
        Object::Array(parts) => parts.iter_mut().for_each(|part| transcode(part, encoding)),
        Object::String(bytes, _) => {
            let text = encoding.decode_without_bom_handling(bytes).0.into_owned();
            *bytes = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        }
        _ => {}
    }
}

/// Some writers give a character beyond U+FFFF as five digits, where UTF-16 is due.
fn repair_unicode_map(document: &mut Document, font: &Dictionary) -> Option<()> {
    static CODE_POINT: LazyLock<Regex> = LazyLock::new(|| super::pattern("<([0-9a-fA-F]{5})>"));
    let id = font.get(b"ToUnicode").ok()?.as_reference().ok()?;
    let stream = document.get_object_mut(id).ok()?.as_stream_mut().ok()?;
    let map = stream.get_plain_content().ok()?;
    let repaired = CODE_POINT.replace_all(&map, |found: &Captures| {
        let code = u32::from_str_radix(&String::from_utf8_lossy(&found[1]), 16).ok();
        let text = code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        format!("<{}>", text.encode_utf16().map(|unit| format!("{unit:04X}")).collect::<String>())
    });
    stream.set_plain_content(repaired.into_owned());
    Some(())
}

fn descendant(document: &Document, font: &Dictionary) -> Option<Dictionary> {
    let first = font.get_deref(b"DescendantFonts", document).ok()?.as_array().ok()?.first()?;
    document.dereference(first).ok()?.1.as_dict().ok().cloned()
}

fn predefined(map: &Object) -> Option<&'static Encoding> {
    let name = str::from_utf8(map.as_name().ok()?).ok()?;
    let families = [
        ("UCS2", UTF_16BE),
        ("UTF16", UTF_16BE),
        ("GBK", GB18030),
        ("GB-EUC", GB18030),
        ("GBpc", GB18030),
        ("B5", BIG5),
        ("RKSJ", SHIFT_JIS),
    ];
    families.into_iter().find(|(part, _)| name.contains(part)).map(|(_, encoding)| encoding)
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
