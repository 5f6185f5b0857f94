//! Gathers positioned characters into lines, in the order that the file draws them.

use pdf_extract::{MediaBox, OutputDev, OutputError, Transform};
use unicode_normalization::UnicodeNormalization;

use crate::MAX_TEXT_BYTES;
use crate::script::is_wide;

// Gaps between characters, in font sizes.
const WORD_GAP: f64 = 0.15;
const CELL_GAP: f64 = 2.0;

pub(super) const CELL_SEPARATOR: &str = " | ";

pub(super) struct Line {
    pub text: String,
    pub page: u32,
    pub left: f64,
    pub right: f64,
    /// Grows up the page.
    pub baseline: f64,
    pub size: f64,
}

#[derive(Default)]
pub(super) struct Lines {
    pub page: u32,
    lines: Vec<Line>,
    /// The last character and where it started.
    last: (String, f64),
    bytes: usize,
    glyphs: usize,
    unknown_glyphs: usize,
}

impl Lines {
    pub fn is_overfull(&self) -> bool {
        self.bytes > MAX_TEXT_BYTES
    }

    pub fn is_garbled(&self) -> bool {
        self.unknown_glyphs * 3 > self.glyphs
    }

    pub fn finish(mut self) -> Vec<Line> {
        self.lines.iter_mut().for_each(|line| line.text.truncate(line.text.trim_end().len()));
        self.lines
    }

    fn place(&mut self, glyph: &str, left: f64, right: f64, baseline: f64, size: f64) {
        let is_blank = glyph.trim().is_empty();
        let is_same_line = |line: &&mut Line| {
            let larger = size.max(line.size);
            line.page == self.page
                && (line.baseline - baseline).abs() < larger * 0.6
                && left > line.right - larger * 3.0
        };
        let Some(line) = self.lines.last_mut().filter(is_same_line) else {
            if !is_blank {
                self.lines.push(Line {
                    text: glyph.to_owned(),
                    page: self.page,
                    left,
                    right,
                    baseline,
                    size,
                });
            }
            return;
        };
        // Bold is sometimes faked by drawing a character twice.
        if self.last.0 == glyph && (left - self.last.1).abs() < (right - left) * 0.2 {
            return;
        }
        let gap = (left - line.right) / size;
        let touches_chinese = line.text.ends_with(is_wide) || glyph.starts_with(is_wide);
        let is_digit = |c: char| c.is_ascii_digit();
        let is_raised = baseline > line.baseline + size * 0.25
            && left > self.last.1
            && !line.text.ends_with('^');
        if is_blank {
            line.text.push(' ');
        } else if gap > CELL_GAP && line.text.trim_end().chars().nth(1).is_some() {
            line.text.push_str(CELL_SEPARATOR);
        } else if gap > if touches_chinese { 0.8 } else { WORD_GAP } {
            line.text.push(' ');
        } else if is_raised && glyph.starts_with(is_digit) && line.text.ends_with(is_digit) {
            // A footnote mark or an exponent must not become a digit of the number before it.
            if !line.text.trim_end_matches(is_digit).ends_with('^') {
                line.text.push('^');
            }
        }
        line.text.push_str(glyph.trim());
        line.right = right;
        // A bullet or a drop capital does not set the size of its line.
        if line.text.len() <= 8 && !is_blank && !is_raised {
            (line.size, line.baseline) = (size, baseline);
        }
    }
}

/// Ligatures and look-alike radicals as ordinary characters, and Word's symbol bullets as bullets.
fn plain(glyph: &str) -> String {
    match glyph.chars().next() {
        Some('\u{FB00}'..='\u{FB06}' | '\u{2E80}'..='\u{2FDF}') => glyph.nfkc().collect(),
        Some('\u{F0B7}' | '\u{F0A7}' | '\u{F06C}' | '\u{F0D8}' | '\u{7F}') => "•".to_owned(),
        _ => glyph.to_owned(),
    }
}

impl OutputDev for Lines {
    fn begin_page(
        &mut self,
        page: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        self.page = page;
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
        let glyph = plain(glyph);
        self.bytes += glyph.len();
        if self.is_overfull() {
            return Err(std::fmt::Error.into());
        }
        self.glyphs += 1;
        let is_unknown = |c: char| {
            (c.is_control() && !c.is_whitespace())
                || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{FFFD}')
        };
        if glyph.chars().all(is_unknown) {
            self.unknown_glyphs += 1;
            return Ok(());
        }
        // Measured along the text's own direction, so that a turned page reads like any other.
        let scale = at.m11.hypot(at.m12);
        let (cos, sin) = (at.m11 / scale, at.m12 / scale);
        let left = at.m31 * cos + at.m32 * sin;
        let baseline = at.m32 * cos - at.m31 * sin;
        let size = font_size.abs() * at.m21.hypot(at.m22);
        if size > 0.0 && left.is_finite() && baseline.is_finite() {
            self.place(&glyph, left, left + width * font_size.abs() * scale, baseline, size);
            self.last = (glyph, left);
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}
