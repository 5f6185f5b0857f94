//! Gathers glyphs into pieces: a line of a paragraph, or of a table's cell.

use super::commonest;
use super::glyphs::{Glyph, UNKNOWN};
use super::paint::Ink;
use super::rules::Rules;
use crate::extract::inline::{Inline, Position};
use crate::script::is_wide;

// Gaps between characters, in font sizes.
const WORD_GAP: f64 = 0.15;
const WIDE_WORD_GAP: f64 = 0.8;
const CELL_GAP: f64 = 0.8;

#[derive(Clone)]
pub(super) struct Piece {
    pub text: String,
    pub left: f64,
    pub right: f64,
    /// Grows up the page.
    pub baseline: f64,
    pub size: f64,
    pub angle: i32,
    pub ink: Ink,
    /// Its turn in the reading of the page: at first, the order in which the file draws it.
    pub order: usize,
}

pub(super) fn gather(mut glyphs: Vec<Glyph>, rules: &Rules) -> Vec<Piece> {
    // Bold is sometimes faked by drawing a character twice.
    glyphs.dedup_by(|next, last| {
        next.text == last.text
            && (next.left - last.left).abs() < (next.right - next.left) * 0.2
            && (next.baseline - last.baseline).abs() < next.size * 0.2
    });
    let mut pieces = Vec::new();
    let mut rest = &glyphs[..];
    while let Some(start) = rest.iter().position(|glyph| !is_blank(glyph)) {
        let run;
        (run, rest) = rest[start..].split_at(length(&rest[start..], rules));
        pieces.extend(piece(run, pieces.len()));
    }
    pieces
}

fn is_blank(glyph: &Glyph) -> bool {
    !glyph.text.is_empty() && glyph.text.trim().is_empty()
}

/// How many glyphs the first piece has.
fn length(glyphs: &[Glyph], rules: &Rules) -> usize {
    let (mut last, mut largest) = (0, &glyphs[0]);
    for (at, glyph) in glyphs.iter().enumerate().skip(1).filter(|(_, glyph)| !is_blank(glyph)) {
        let (before, size) = (&glyphs[last], glyph.size.max(largest.size));
        let is_same_line = glyph.angle == before.angle
            && (glyph.baseline - largest.baseline).abs() < size * 0.6
            && glyph.left > before.right - size * 3.0;
        let is_overlaid = (glyph.ink.lightness() - before.ink.lightness()).abs() > 0.3
            && glyph.left < before.right - size * 0.5;
        let gap = (glyph.left - before.right) / size;
        let (after_wide, is_wide) =
            (before.text.ends_with(is_wide), glyph.text.starts_with(is_wide));
        let is_next_cell = match &glyphs[last + 1..at] {
            // A name of two characters is often spread to the width of three.
            [] if last == 0 && after_wide && is_wide && before.tag == glyph.tag => gap > 1.3,
            [] if before.tag != glyph.tag && after_wide == is_wide => gap > 0.2,
            [space] => (glyph.left - space.right) / size > 0.6,
            _ => gap > CELL_GAP,
        };
        if !is_same_line || is_overlaid || is_next_cell || rules.parts(before, glyph) {
            break;
        }
        last = at;
        largest = if glyph.size > largest.size { glyph } else { largest };
    }
    last + 1
}

/// A gap is a space, unless it is only the little room that is left around Chinese.
pub(super) fn is_space(gap: f64, before: &str, after: &str) -> bool {
    gap > if before.ends_with(is_wide) || after.starts_with(is_wide) {
        WIDE_WORD_GAP
    } else {
        WORD_GAP
    }
}

fn piece(glyphs: &[Glyph], order: usize) -> Option<Piece> {
    // A bullet or a drop capital does not set the size of a line, nor an exponent that of a cell.
    let size = match glyphs.len() {
        ..=8 => glyphs.iter().map(|glyph| glyph.size).fold(0.0, f64::max),
        _ => commonest(glyphs.iter().map(|glyph| (glyph.size, 1))),
    };
    let base = glyphs.iter().find(|glyph| (glyph.size - size).abs() < 0.3)?;
    let mut line = Inline::default();
    for (at, glyph) in glyphs.iter().enumerate() {
        let before = &glyphs[at.saturating_sub(1)];
        if is_blank(glyph)
            || is_space((glyph.left - before.right) / glyph.size, &before.text, &glyph.text)
        {
            line.push(" ");
        }
        let (rise, is_small) =
            ((glyph.baseline - base.baseline) / base.size, glyph.size < base.size * 0.9);
        let position = match rise {
            _ if glyph.size > base.size * 1.1 => Position::Baseline,
            0.25.. => Position::Raised,
            0.15.. if is_small => Position::Raised,
            ..-0.05 if is_small => Position::Lowered,
            _ => Position::Baseline,
        };
        // An icon is left out, but "50 ?g" must not pass for "50 g".
        let touches_next = glyphs.get(at + 1).is_some_and(|next| {
            next.text.starts_with(char::is_alphanumeric)
                && next.left - glyph.right < glyph.size * WORD_GAP
        });
        let starts_unit =
            is_blank(before) || before.text.ends_with(|c: char| c.is_ascii_digit() || is_wide(c));
        let is_sign = starts_unit && touches_next && glyph.right - glyph.left > glyph.size * 0.4;
        if glyph.text == UNKNOWN && !is_sign {
            line.push(" ");
        } else if !is_blank(glyph) {
            line.at(position).push_str(&glyph.text);
        }
    }
    let text = line.take().trim().to_owned();
    let darkest = glyphs
        .iter()
        .map(|glyph| glyph.ink)
        .min_by(|a, b| a.lightness().total_cmp(&b.lightness()))?;
    let (left, right) =
        (glyphs[0].left, glyphs.iter().map(|glyph| glyph.right).fold(f64::MIN, f64::max));
    let Glyph { baseline, size, angle, .. } = *base;
    (!text.is_empty()).then_some(Piece {
        text,
        left,
        right,
        baseline,
        size,
        angle,
        ink: darkest,
        order,
    })
}

/// The pieces that share a baseline, from the top of the page down and each from the left.
pub(super) fn bands<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Vec<Vec<&'a Piece>> {
    let mut sorted = Vec::from_iter(pieces);
    sorted.sort_by(|a, b| b.baseline.total_cmp(&a.baseline));
    let mut bands: Vec<Vec<&Piece>> = Vec::new();
    for piece in sorted {
        let is_level = |band: &&mut Vec<&Piece>| {
            band[0].baseline - piece.baseline < piece.size.min(band[0].size) * 0.4
        };
        match bands.last_mut().filter(is_level) {
            Some(band) => band.push(piece),
            None => bands.push(vec![piece]),
        }
    }
    bands.iter_mut().for_each(|band| band.sort_by(|a, b| a.left.total_cmp(&b.left)));
    bands
}

/// From one band down to the next, in font sizes.
pub(super) fn step(upper: &[&Piece], lower: &[&Piece]) -> f64 {
    (upper[0].baseline - lower[0].baseline).abs() / upper[0].size.min(lower[0].size)
}
