//! Takes the positioned characters from the extractor, a page at a time.

use std::collections::BTreeMap;
use std::mem::take;
use std::rc::Rc;

use compact_str::CompactString;
use pdf_extract::{MediaBox, OutputDev, OutputError, Transform};

use super::paint::{Drawing, Ink, Paint};
use super::pieces::{self, Piece};
use super::rules::Rules;
use crate::MAX_TEXT_BYTES;
use crate::extract::symbols::Font;

const MOST_GLYPHS_A_PAGE: usize = 1_000_000;
/// Degrees by which text may be off a right angle, as in a scan, and still be upright.
const SKEW: i32 = 10;

/// Measured along the text's own direction, so that a turned page reads like any other.
#[derive(Clone)]
pub(super) struct Glyph {
    /// Empty for one that takes room and says nothing.
    pub text: CompactString,
    pub left: f64,
    pub right: f64,
    /// Grows up the page.
    pub baseline: f64,
    pub size: f64,
    pub angle: i32,
    pub ink: Ink,
    pub tag: Option<i64>,
}

pub(super) struct Page {
    pub number: u32,
    /// The direction of most of its text.
    pub angle: i32,
    pub pieces: Vec<Piece>,
    pub rules: Rules,
}

#[derive(Default)]
pub(super) struct Pages {
    pub done: Vec<Page>,
    drawings: std::vec::IntoIter<Drawing>,
    drawing: Drawing,
    /// The strings begun on this page.
    strings: usize,
    last_actual_text: Option<Rc<str>>,
    glyphs: Vec<Glyph>,
    bytes: usize,
    is_overfull: bool,
    has_garbled_page: bool,
}

impl Pages {
    pub fn new(drawings: Vec<Drawing>) -> Self {
        Self { drawings: drawings.into_iter(), ..Self::default() }
    }

    pub fn is_overfull(&self) -> bool {
        self.is_overfull
    }

    /// Such a page is left empty.
    pub fn has_garbled_page(&self) -> bool {
        self.has_garbled_page
    }

    fn text(&mut self, glyph: &str, paint: &Paint) -> CompactString {
        let last = std::mem::replace(&mut self.last_actual_text, paint.tag.actual_text.clone());
        let text = match &paint.tag.actual_text {
            Some(actual) if last.is_some_and(|last| Rc::ptr_eq(&last, actual)) => return "".into(),
            Some(actual) => paint.font.read(actual),
            None => paint.font.read(glyph),
        };
        let is_unknown = |c: char| {
            (c.is_control() && !c.is_whitespace())
                || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{FFFD}')
        };
        match text.as_str() {
            // Word's bullets and its commonest signs, where the font's name does not tell.
            "\u{F0B7}" | "\u{F0A7}" | "\u{F06C}" | "\u{F0D8}" | "\u{7F}" => "•".into(),
            sign @ ("\u{F02D}" | "\u{F06D}" | "\u{F0A3}" | "\u{F0B0}" | "\u{F0B1}" | "\u{F0B3}"
            | "\u{F0B4}") => Font::Symbol.read(sign).into(),
            text if text.chars().all(is_unknown) => UNKNOWN.into(),
            text => text.into(),
        }
    }
}

/// A glyph whose font does not say which character it draws.
pub(super) const UNKNOWN: &str = "\u{FFFD}";

impl OutputDev for Pages {
    fn begin_page(
        &mut self,
        _: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        (self.drawing, self.strings) = (self.drawings.next().unwrap_or_default(), 0);
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        self.strings += 1;
        Ok(())
    }

    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        _: f64,
        font_size: f64,
        glyph: &str,
    ) -> Result<(), OutputError> {
        self.bytes += glyph.len().max(1);
        self.is_overfull = self.bytes > MAX_TEXT_BYTES || self.glyphs.len() > MOST_GLYPHS_A_PAGE;
        if self.is_overfull {
            return Err(std::fmt::Error.into());
        }
        let paint = self.drawing.paints.get(self.strings - 1).cloned().unwrap_or_default();
        let scale = at.m11.hypot(at.m12);
        let (cos, sin) = (at.m11 / scale, at.m12 / scale);
        let left = at.m31 * cos + at.m32 * sin;
        let baseline = at.m32 * cos - at.m31 * sin;
        let size = font_size.abs() * at.m21.hypot(at.m22);
        let right = left + (width * font_size).abs() * scale;
        if size > 0.0 && (size + left + right + baseline).is_finite() && !paint.tag.is_watermark {
            let degrees = sin.atan2(cos).to_degrees();
            let (exact, upright) = (degrees.round() as i32, (degrees / 90.0).round() as i32 * 90);
            let angle =
                if (exact - upright).abs() < SKEW { upright } else { exact }.rem_euclid(360);
            let (text, ink, tag) = (self.text(glyph, &paint), paint.ink, paint.tag.id);
            self.glyphs.push(Glyph { text, left, right, baseline, size, angle, ink, tag });
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        let mut glyphs = take(&mut self.glyphs);
        if glyphs.iter().filter(|glyph| glyph.text == UNKNOWN).count() * 3 > glyphs.len() {
            self.has_garbled_page = true;
            glyphs.clear();
        }
        let mut counts = BTreeMap::new();
        for glyph in glyphs.iter().filter(|glyph| glyph.angle % 90 == 0) {
            *counts.entry(glyph.angle).or_insert(0) += 1;
        }
        let angle =
            counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(angle, _)| angle);
        let rules = Rules::new(&self.drawing.rules, angle);
        let pieces = pieces::gather(rules.apply(glyphs, angle), &rules);
        self.done.push(Page { number: self.done.len() as u32 + 1, angle, pieces, rules });
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}
