//! Puts the pages' lines and tables in the order in which they are read.

use super::glyphs::Page;
use super::pieces::{Piece, is_space};
use super::tables::{self, Table};
use super::{commonest, flows, grids};

/// Stands for a gap of over two font sizes in a line that is in no table.
pub(super) const GAP: &str = " | ";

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
pub(super) struct Reading {
    /// The size of most of the text.
    pub body_size: f64,
    pub lines: Vec<Line>,
    /// Each with the number of lines that come before it.
    pub tables: Vec<(usize, Table)>,
}

pub(super) fn read(pages: Vec<Page>) -> Reading {
    let sizes = pages.iter().flat_map(|page| &page.pieces).map(|it| (it.size, it.text.len()));
    let mut reading = Reading { body_size: commonest(sizes), ..Reading::default() };
    for page in pages {
        let (mut upright, mut pieces): (Vec<_>, Vec<_>) =
            page.pieces.into_iter().partition(|piece| piece.angle == page.angle);
        let mut tables = grids::take(&mut upright, &page.rules);
        for mut flow in flows::flows(upright, 0) {
            tables.extend(tables::take(&mut flow));
            pieces.append(&mut flow);
        }
        tables.sort_by_key(|table| table.order);
        pieces.sort_by_key(|piece| piece.order);

        let mut rest = &pieces[..];
        let open = reading.tables.last_mut().filter(|(place, _)| *place == reading.lines.len());
        if let Some((_, open)) = open
            && let Some((row, count)) = tables::stray_row(rest, open.is_ruled)
            && tables.first().is_none_or(|table| table.order > row.order)
            && open.continue_with(&row)
        {
            rest = &rest[count..];
        }
        for (at, table) in tables.into_iter().enumerate() {
            let before;
            (before, rest) = rest.split_at(rest.partition_point(|piece| piece.order < table.order));
            reading.lines.extend(lines(before, page.number));
            let place = reading.lines.len();
            let last = reading.tables.last_mut().filter(|(last, _)| at == 0 && *last == place);
            if !last.is_some_and(|(_, last)| last.continue_with(&table)) {
                reading.tables.push((place, table));
            }
        }
        reading.lines.extend(lines(rest, page.number));
    }
    reading
}

fn lines(pieces: &[Piece], page: u32) -> impl Iterator<Item = Line> {
    let is_same_line = |a: &Piece, b: &Piece| {
        let larger = a.size.max(b.size);
        a.angle == b.angle
            && (a.baseline - b.baseline).abs() < larger * 0.6
            && b.left > a.right - larger * 3.0
    };
    pieces.chunk_by(is_same_line).map(move |line| {
        let mut text = line[0].text.clone();
        for (at, pair) in line.windows(2).enumerate() {
            let gap = (pair[1].left - pair[0].right) / pair[1].size;
            let is_label = at == 0 && tables::is_label(&text);
            if gap > 2.0 && !is_label {
                text.push_str(GAP);
            } else if is_space(gap, &text, &pair[1].text) {
                text.push(' ');
            }
            text.push_str(&pair[1].text);
        }
        let main = line.iter().max_by_key(|piece| piece.text.len()).unwrap_or(&line[0]);
        let (left, right) = (line[0].left, line[line.len() - 1].right);
        Line { text, page, left, right, baseline: main.baseline, size: main.size }
    })
}
