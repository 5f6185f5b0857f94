//! Bytes to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::{DocumentError, clean};

/// The detector is slow, and sure long before this much text that is not ASCII.
const SAMPLE_BYTES: usize = 64 << 10;

/// Without this hint, the £ and µ of a short English file are taken for Polish or Chinese.
const WESTERN_DOMAIN: &[u8] = b"uk";

/// Decodes a text file, with `\n` for every kind of line end and no control characters but tabs.
pub fn decode(bytes: &[u8]) -> Result<String, DocumentError> {
    decode_declared(bytes, None)
}

/// As [`decode`], for a page that names its encoding. UTF-8 outranks the name, because pages are
/// converted without their label being changed.
pub(crate) fn decode_declared(
    bytes: &[u8],
    declared: Option<&'static Encoding>,
) -> Result<String, DocumentError> {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    let guess = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow);
    let (text, ..) = declared.filter(|_| guess != UTF_8).unwrap_or(guess).decode(bytes);
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 0x0E..=0x19)).count();
    if controls * 20 > text.len() { Err(DocumentError::binary()) } else { Ok(clean(&text)) }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, GB18030, WINDOWS_1252};

    use super::*;

    #[test]
    fn reads_what_editors_and_spreadsheets_save() {
        let cases = [
            (GB18030, "写一篇关于咖啡的文章"),
            (GB18030, "新款 X200 售价 1,299 元。\n续航六十分钟。"),
            (BIG5, "這款吸塵器重兩公斤，充滿電後可以連續使用一個小時，濾網可以水洗。"),
            (WINDOWS_1252, "It’s “fine” – €5"),
            (WINDOWS_1252, "Model,Price\nA1,£40"),
            (WINDOWS_1252, "Take 50 µg at 18°C."),
        ];
        for (encoding, text) in cases {
            let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
            let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
            for bytes in [
                encoding.encode(text).0.into_owned(),
                text.into(),
                marked.clone().into(),
                utf16(u16::to_le_bytes),
                utf16(u16::to_be_bytes),
            ] {
                assert_eq!(decode(&bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn refuses_binary() {
        for bytes in [&b"\x7FELF\x02\x01\x01\0\0\0"[..], b"n\0o\0 \0m\0a\0r\0k\0"] {
            assert_eq!(decode(bytes), Err(DocumentError::binary()));
        }
    }
}
