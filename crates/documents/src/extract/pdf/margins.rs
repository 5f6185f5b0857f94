//! Drops running heads and page numbers.

use std::collections::{HashMap, HashSet};

use super::glyphs::Page;
use super::pieces::{Piece, bands};

/// A page's top or bottom line, if it stands apart.
struct Edge {
    page: usize,
    /// The `order` of its pieces.
    pieces: HashSet<usize>,
    is_numbering: bool,
    /// Its words without their digits, and its height.
    key: (String, i64),
    has_company: bool,
}

pub(super) fn remove(pages: &mut [Page]) {
    let edges: Vec<Edge> =
        pages.iter().enumerate().flat_map(|(at, page)| edges(at, page)).collect();
    let mut repeats = HashMap::new();
    for edge in edges.iter().filter(|edge| edge.has_company) {
        *repeats.entry(&edge.key).or_insert(0) += 1;
    }
    let page_count = pages.iter().filter(|page| !page.pieces.is_empty()).count();
    for edge in &edges {
        let recurs =
            repeats.get(&edge.key).is_some_and(|&count| count >= 3 && count * 3 >= page_count);
        if edge.is_numbering || recurs {
            pages[edge.page].pieces.retain(|piece| !edge.pieces.contains(&piece.order));
        }
    }
}

fn edges(at: usize, page: &Page) -> Vec<Edge> {
    let bands = bands(page.pieces.iter().filter(|piece| piece.angle == page.angle));
    let edge = |(outer, inner): (usize, usize)| {
        let band: &Vec<&Piece> = bands.get(outer)?;
        let stands_apart = bands.get(inner).is_none_or(|inner| {
            // The rows of a table stand further apart than lines do.
            let least = if band.len() > 1 && inner.len() > 1 { 3.2 } else { 2.0 };
            (inner[0].baseline - band[0].baseline).abs() > band[0].size * least
        });
        let text: String = band.iter().map(|piece| piece.text.as_str()).collect();
        let words = text.replace(|c: char| c.is_ascii_digit() || c == ' ', "").to_lowercase();
        let is_numbering = text == page.number.to_string()
            || matches!(
                words.as_str(),
                "--" | "——" | "page" | "pageof" | "第页" | "第页共页" | "第页/共页"
            );
        stands_apart.then(|| Edge {
            page: at,
            pieces: band.iter().map(|piece| piece.order).collect(),
            is_numbering,
            key: (words, band[0].baseline.round() as i64),
            has_company: bands.len() > 1,
        })
    };
    let last = bands.len().wrapping_sub(1);
    [(0, 1), (last, last.wrapping_sub(1))].into_iter().filter_map(edge).collect()
}
