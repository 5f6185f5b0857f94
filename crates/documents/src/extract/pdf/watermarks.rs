//! Drops text that is laid over or under a page's own.

use std::collections::{HashMap, HashSet};

use super::commonest;
use super::glyphs::Page;
use super::pieces::Piece;
use crate::script::columns;

/// Times the body's size.
const LARGE: f64 = 1.5;
const HUGE: f64 = 3.0;
/// Of one page, compared each with each.
const MOST_COMPARED: usize = 3000;

/// Where one text occurs in the manner of a watermark.
#[derive(Default)]
struct Uses {
    by_page: HashMap<u32, usize>,
    covers_text: bool,
}

pub(super) fn remove(pages: &mut [Page]) {
    // Each text counts once, as a watermark may be tiled until it outweighs the body.
    let mut seen = HashSet::new();
    let upright = pages.iter().flat_map(|page| &page.pieces).filter(|piece| !is_slanted(piece));
    let distinct: Vec<_> = upright.filter(|piece| seen.insert(&piece.text)).collect();
    let body_size = commonest(distinct.iter().map(|piece| (piece.size, piece.text.len())));
    let pale_bytes: usize = distinct.iter().filter(|it| is_pale(it)).map(|it| it.text.len()).sum();
    let is_light_on_dark = pale_bytes * 2 > distinct.iter().map(|it| it.text.len()).sum();

    let is_faint = |piece: &Piece| is_see_through(piece) || (is_pale(piece) && !is_light_on_dark);
    let is_large = |piece: &Piece| piece.size >= body_size * LARGE;
    let is_suspect = |piece: &Piece| is_slanted(piece) || is_faint(piece) || is_large(piece);
    let key = |piece: &Piece| (piece.text.clone(), piece.angle, piece.size.round() as i64);
    let mut uses: HashMap<_, Uses> = HashMap::new();
    for page in pages.iter() {
        for piece in page.pieces.iter().filter(|piece| is_suspect(piece)).take(MOST_COMPARED) {
            let mut body =
                page.pieces.iter().take(MOST_COMPARED).filter(|other| !is_suspect(other));
            let uses = uses.entry(key(piece)).or_default();
            *uses.by_page.entry(page.number).or_default() += 1;
            uses.covers_text = uses.covers_text || body.any(|other| covers(piece, other));
        }
    }

    let page_count = pages.len();
    let is_watermark = |piece: &Piece| {
        let Some(uses) = is_suspect(piece).then(|| uses.get(&key(piece))).flatten() else {
            return false;
        };
        let recurs = uses.by_page.len() > 1 && uses.by_page.len() * 2 >= page_count;
        let is_tiled = uses.by_page.values().any(|&count| count >= 3);
        let is_repeated = (recurs || is_tiled) && columns(&piece.text) >= 4;
        let has_figure = piece.text.contains(|c: char| c.is_ascii_digit());
        // A slanted label of a chart or a column is small, dark and said once.
        match (is_slanted(piece), is_faint(piece), is_large(piece)) {
            (_, true, _)
                if is_washed_out(piece) && (is_repeated || piece.size >= body_size * HUGE) =>
            {
                true
            }
            (true, faint, large) => faint || large || is_repeated,
            (false, true, true) => {
                is_repeated || uses.covers_text || (is_see_through(piece) && !has_figure)
            }
            (false, true, false) => is_repeated && (uses.covers_text || is_see_through(piece)),
            (false, false, _) => is_repeated && uses.covers_text,
        }
    };
    pages.iter_mut().for_each(|page| page.pieces.retain(|piece| !is_watermark(piece)));
}

fn is_slanted(piece: &Piece) -> bool {
    piece.angle % 90 != 0
}

fn is_see_through(piece: &Piece) -> bool {
    piece.ink.transparency >= 0.5 && piece.ink.lightness() >= 0.6
}

/// Words in a grey that is too light to be meant for reading.
fn is_washed_out(piece: &Piece) -> bool {
    let words: String = piece.text.chars().filter(|c| c.is_alphabetic()).collect();
    !piece.ink.is_tinted && (0.68..0.92).contains(&piece.ink.lightness()) && columns(&words) >= 5
}

/// White text stands on a dark ground.
fn is_pale(piece: &Piece) -> bool {
    (0.49..0.97).contains(&piece.ink.lightness())
}

fn covers(piece: &Piece, other: &Piece) -> bool {
    let height = other.baseline - piece.baseline;
    piece.angle == other.angle
        && piece.right.min(other.right) - piece.left.max(other.left) > other.size
        && (-0.6 * other.size..0.6 * piece.size).contains(&height)
}
