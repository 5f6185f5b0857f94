//! Tables without a grid, which only the places of their cells give away.

use std::collections::HashSet;

use super::pieces::{Piece, bands, step};
use crate::extract::columns::{Cell, align};
use crate::extract::table::{are_names, is_number};
use crate::script::{append_wrapped, is_wide};

// In font sizes.
const OVERLAPPING_STEP: f64 = 0.85;
const LINE_STEP: f64 = 1.6;
const USUAL_ROW_STEP: f64 = 2.7;
const LONGEST_ROW_STEP: f64 = 4.5;
/// Each may be tried as the first of a table.
const MOST_BANDS: usize = 400;

type Band<'a> = Vec<&'a Piece>;

pub(super) struct Table {
    pub rows: Vec<Vec<Cell>>,
    pub is_ruled: bool,
    /// That of its first piece.
    pub order: usize,
}

impl Table {
    /// Takes over the rows of the next page's table, if they fall into the same columns.
    pub fn continue_with(&mut self, next: &Self) -> bool {
        let width = |rows: &[Vec<Cell>]| align(rows, self.is_ruled).map(|grid| grid[0].len());
        let texts = |row: &[Cell]| Vec::from_iter(row.iter().map(|cell| cell.text.clone()));
        let (header, first) = (texts(&self.rows[0]), texts(&next.rows[0]));
        let has_own_header = first != header
            && are_names(&first)
            && next.rows[1..].iter().all(|row| !are_names(&texts(row)));
        let sample = &self.rows[..self.rows.len().min(MOST_BANDS)];
        let fits = self.is_ruled == next.is_ruled
            && !has_own_header
            && width(&[sample, &next.rows].concat()) == width(sample);
        if fits {
            self.rows.extend_from_slice(&next.rows);
        }
        fits
    }
}

/// Takes the pieces that line up as tables out of `pieces`.
pub(super) fn take(pieces: &mut Vec<Piece>) -> Vec<Table> {
    let (mut tables, mut taken) = (Vec::new(), HashSet::new());
    let bands = bands(&*pieces);
    let (mut at, mut free) = (0, 0);
    while at < bands.len() && bands.len() <= MOST_BANDS {
        let (mut start, end) = (at, if bands[at].len() > 1 { end(&bands, at) } else { at });
        while start > free && is_same_row(&bands[start - 1], &bands[start]) {
            start -= 1;
        }
        at += 1;
        if let Some(table) = (end > at).then(|| table(&bands[start..end])).flatten() {
            tables.push(table);
            taken.extend(bands[start..end].iter().flatten().map(|piece| piece.order));
            (at, free) = (end, end);
        }
    }
    pieces.retain(|piece| !taken.contains(&piece.order));
    tables
}

pub(super) fn cell_text(pieces: &[&Piece]) -> String {
    let mut text = String::new();
    for piece in bands(pieces.iter().copied()).into_iter().flatten() {
        append_wrapped(&mut text, &piece.text);
    }
    text
}

/// A list item's number or bullet.
pub(super) fn is_label(text: &str) -> bool {
    match text.chars().count() {
        1 => !text.starts_with(|c: char| c.is_ascii_digit() || c.is_uppercase() || is_wide(c)),
        count => count <= 6 && text.ends_with(['.', ')', '）', '、', '条', '章']),
    }
}

fn texts(band: &[&Piece]) -> Vec<String> {
    band.iter().map(|piece| piece.text.clone()).collect()
}

fn overlap(a: &Piece, b: &Piece) -> bool {
    a.left < b.right && b.left < a.right
}

/// A row is drawn cell by cell, so the lines of its wrapped cells come out of turn. Lines that
/// overlap in height are of cells that are centred in one row.
fn is_same_row(upper: &[&Piece], lower: &[&Piece]) -> bool {
    let last = upper.iter().map(|piece| piece.order).max();
    let is_out_of_turn = lower.iter().map(|piece| piece.order).min() < last;
    step(upper, lower) < if is_out_of_turn { LINE_STEP } else { OVERLAPPING_STEP }
}

/// The wrapped line of a row's last cell, which comes in turn.
fn is_overflow(upper: &[&Piece], lower: &[&Piece], left: f64) -> bool {
    let [line] = lower else { return false };
    step(upper, lower) < LINE_STEP
        && upper.iter().any(|it| {
            it.order + 1 == line.order
                && overlap(it, line)
                && it.left > left
                && !is_number(&it.text)
        })
}

/// Where the table that starts at `start` would end.
fn end(bands: &[Band], start: usize) -> usize {
    let (mut end, mut fullest, mut last_row, mut longest) = (start + 1, &bands[start], start, 0.0);
    for (at, band) in bands.iter().enumerate().skip(start + 1) {
        let (above, step) = (&bands[at - 1], step(&bands[at - 1], band));
        let most =
            if at == start + 1 { LONGEST_ROW_STEP } else { USUAL_ROW_STEP.max(longest * 1.5) };
        let is_text =
            band.len() == 1 && fullest.iter().filter(|it| overlap(it, band[0])).count() > 1;
        let is_next_header = band.len() > 1
            && (at > end || (at > start + 1 && step > longest * 1.3))
            && are_names(&texts(band))
            && !are_names(&texts(&bands[last_row]))
            && bands[last_row].len() <= band.len() + 1
            && !bands.get(at + 1).is_some_and(|below| is_same_row(band, below));
        let is_heading = band.len() == 1 && band[0].size > fullest[0].size * 1.15;
        if step > most.min(LONGEST_ROW_STEP) || is_text || is_next_header || is_heading {
            break;
        }
        longest = step.max(longest);
        if band.len() > 1 {
            (end, last_row) = (at + 1, at);
            fullest = if band.len() > fullest.len() { band } else { fullest };
        } else if at == end {
            let so_far: Band = bands[last_row..at].iter().rev().flatten().copied().collect();
            let is_cell = is_same_row(&so_far, band)
                || is_overflow(above, band, fullest[0].right)
                || (is_number(&band[0].text) && band[0].left > fullest[0].right);
            end += usize::from(is_cell);
        }
    }
    end
}

fn table(bands: &[Band]) -> Option<Table> {
    let first_column = bands.iter().flatten().min_by(|a, b| a.left.total_cmp(&b.left))?;
    let mut groups: Vec<Vec<&Band>> = Vec::new();
    for band in bands {
        let belongs = |group: &&mut Vec<&Band>| {
            let so_far: Band = group.iter().rev().flat_map(|band| band.iter().copied()).collect();
            is_same_row(&so_far, band)
                || is_overflow(group[group.len() - 1], band, first_column.right)
        };
        match groups.last_mut().filter(belongs) {
            Some(group) => group.push(band),
            None => groups.push(vec![band]),
        }
    }
    // Lists that stand side by side are drawn one after the other.
    let count = |test: fn(&&&Piece) -> bool| bands.iter().flatten().filter(test).count();
    let orders = |group: &[&Band]| {
        Vec::from_iter(group.iter().flat_map(|band| band.iter().map(|it| it.order)))
    };
    let out_of_turn =
        groups.windows(2).filter(|it| orders(&it[1]).iter().min() < orders(&it[0]).iter().max());
    if out_of_turn.count() * 2 >= groups.len()
        && count(|it| is_number(&it.text)) * 4 < count(|_| true)
    {
        return None;
    }
    // Figures under figures are rows, in whatever order they are drawn.
    let has_figure =
        |band: &&&Band| band.len() > 1 && band.iter().any(|piece| is_number(&piece.text));
    let mut rows = Vec::new();
    for group in groups {
        match group.iter().filter(has_figure).count() {
            0 | 1 => rows.push(row(&group)),
            _ => rows.extend(group.into_iter().map(|band| row(&[band]))),
        }
    }

    let full: Vec<_> = rows.iter().filter(|row| row.len() > 1).collect();
    let is_list = full.iter().all(|row| row.len() == 2 && is_label(&row[0].text));
    // Two loose lines of justified text can line up by chance.
    let is_airy = |row: &&Vec<Cell>| {
        row.windows(2).all(|it| it[1].left - it[0].right > first_column.size * 1.2)
    };
    let is_table = !is_list && (full.len() > 2 || (full.len() == 2 && full.iter().all(is_airy)));
    // Code is indented into columns too, but leaves most of them empty.
    let is_dense = |grid: Vec<Vec<String>>| {
        grid.iter().flatten().filter(|cell| !cell.is_empty()).count() * 3
            > grid.len() * grid[0].len()
    };
    let order = bands.iter().flatten().map(|piece| piece.order).min()?;
    (is_table && !is_justified(bands) && align(&rows, false).is_some_and(is_dense))
        .then_some(Table { rows, is_ruled: false, order })
}

/// Lines of words that are spread from margin to margin, with nothing between the lines.
fn is_justified(bands: &[Band]) -> bool {
    let ends = |band: &Band| (band[0].left, band[band.len() - 1].right);
    let is_flush = |pair: &[Band]| {
        let (upper, lower) = (ends(&pair[0]), ends(&pair[1]));
        (upper.0 - lower.0).abs() + (upper.1 - lower.1).abs() < pair[0][0].size * 0.4
            && step(&pair[0], &pair[1]) < LINE_STEP
    };
    let pieces = || bands.iter().flatten();
    bands.windows(2).all(is_flush)
        && pieces().filter(|piece| piece.text.contains(|c: char| c.is_ascii_digit())).count() * 4
            < pieces().count()
}

/// A page's first line as the last row of a table, which alone is no table.
pub(super) fn stray_row(pieces: &[Piece], is_ruled: bool) -> Option<(Table, usize)> {
    let first = pieces.first()?;
    let is_level = |piece: &&Piece| (piece.baseline - first.baseline).abs() < first.size * 0.4;
    let band: Band = pieces.iter().take_while(is_level).collect();
    let table = Table { rows: vec![row(&[&band])], is_ruled, order: first.order };
    (band.len() > 1).then_some((table, band.len()))
}

/// The pieces that stand above one another are one cell.
fn row(bands: &[&Band]) -> Vec<Cell> {
    let mut pieces: Band = bands.iter().flat_map(|band| band.iter().copied()).collect();
    pieces.sort_by(|a, b| a.left.total_cmp(&b.left));
    let mut stacks: Vec<(Band, f64)> = Vec::new();
    for piece in pieces {
        match stacks.last_mut().filter(|(_, right)| piece.left < *right) {
            Some((stack, right)) => {
                stack.push(piece);
                *right = right.max(piece.right);
            }
            None => stacks.push((vec![piece], piece.right)),
        }
    }
    let cell =
        |(stack, right): (Band, f64)| Cell { text: cell_text(&stack), left: stack[0].left, right };
    stacks.into_iter().map(cell).collect()
}
