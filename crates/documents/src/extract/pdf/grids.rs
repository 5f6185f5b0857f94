//! Tables whose cells are ruled off.

use std::collections::{BTreeMap, HashSet};

use super::pieces::{Piece, bands};
use super::rules::{Rules, Segment};
use super::tables::{Table, cell_text};
use crate::extract::columns::Cell;
use crate::extract::table::is_number;

/// In points: lines this close meet, or are the two strokes of one border.
const NEAR: f64 = 3.5;
/// More lines are a drawing.
const MOST_RULES: usize = 600;

/// Takes the pieces that lie in grids out of `pieces`.
pub(super) fn take(pieces: &mut Vec<Piece>, rules: &Rules) -> Vec<Table> {
    let mut tables = Vec::new();
    for grid in connected(rules) {
        if let Some((table, taken)) = table(&grid, pieces) {
            pieces.retain(|piece| !taken.contains(&piece.order));
            tables.push(table);
        }
    }
    tables
}

fn covers(rule: &Segment, at: f64) -> bool {
    (rule.start - NEAR..=rule.end + NEAR).contains(&at)
}

/// The sets of lines that cross each other.
fn connected(rules: &Rules) -> Vec<Rules> {
    if rules.horizontal.len().max(rules.vertical.len()) > MOST_RULES {
        return Vec::new();
    }
    let (mut horizontal, mut vertical) = (rules.horizontal.clone(), rules.vertical.clone());
    let crossing = |others: &mut Vec<Segment>, rule: Segment| -> Vec<Segment> {
        others.extract_if(.., |other| covers(other, rule.at) && covers(&rule, other.at)).collect()
    };
    let mut grids = Vec::new();
    while let Some(first) = vertical.pop() {
        let (mut grid, mut unvisited) = (Rules::default(), vec![first]);
        while let Some(upright) = unvisited.pop() {
            grid.vertical.push(upright);
            for level in crossing(&mut horizontal, upright) {
                grid.horizontal.push(level);
                unvisited.extend(crossing(&mut vertical, level));
            }
        }
        grids.extend((grid.horizontal.len() > 1).then_some(grid));
    }
    grids
}

/// Where these lines lie, and the ends of those across them, since an outer border may be missing.
fn edges(lines: &[Segment], across: &[Segment]) -> Vec<f64> {
    let start = across.iter().map(|rule| rule.start).reduce(f64::min);
    let end = across.iter().map(|rule| rule.end).reduce(f64::max);
    let mut edges: Vec<f64> = lines.iter().map(|rule| rule.at).chain(start).chain(end).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|next, last| *next - *last < NEAR * 1.5);
    edges
}

fn table(grid: &Rules, pieces: &[Piece]) -> Option<(Table, HashSet<usize>)> {
    let (xs, mut ys) =
        (edges(&grid.vertical, &grid.horizontal), edges(&grid.horizontal, &grid.vertical));
    ys.reverse();
    let (width, height) = (xs.len() - 1, ys.len() - 1);
    if width < 2 || height < 2 || width * height > 10_000 {
        return None;
    }
    let is_drawn = |lines: &[Segment], at: f64, along: f64| {
        lines.iter().any(|rule| {
            (rule.at - at).abs() < NEAR * 1.5 && (rule.start..=rule.end).contains(&along)
        })
    };
    // For each place, the top left place of the merged cell that it is part of.
    let mut origins: Vec<(usize, usize)> = Vec::new();
    for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
        let (x, y) = ((xs[column] + xs[column + 1]) / 2.0, (ys[row] + ys[row + 1]) / 2.0);
        origins.push(if column > 0 && !is_drawn(&grid.vertical, xs[column], y) {
            origins[row * width + column - 1]
        } else if row > 0 && !is_drawn(&grid.horizontal, ys[row], x) {
            origins[(row - 1) * width + column]
        } else {
            (row, column)
        });
    }

    let mut cells: BTreeMap<(usize, usize), Vec<&Piece>> = BTreeMap::new();
    for piece in pieces {
        let (x, y) = ((piece.left + piece.right) / 2.0, piece.baseline + piece.size * 0.3);
        let column = xs.partition_point(|&edge| edge < x).wrapping_sub(1);
        let row = ys.partition_point(|&edge| edge > y).wrapping_sub(1);
        if column < width && row < height {
            cells.entry(origins[row * width + column]).or_default().push(piece);
        }
    }
    if !are_cells(&cells, height) {
        return None;
    }
    let cell = |row: usize, column: usize| {
        let origin = Some(origins[row * width + column]).filter(|origin| origin.1 == column)?;
        Some(Cell { text: cell_text(cells.get(&origin)?), left: xs[column], right: xs[column + 1] })
    };
    let rows = (0..height).map(|row| (0..width).filter_map(|column| cell(row, column)).collect());
    let rows: Vec<Vec<Cell>> = rows.filter(|row: &Vec<Cell>| !row.is_empty()).collect();
    let taken: HashSet<usize> = cells.values().flatten().map(|piece| piece.order).collect();
    let order = *taken.iter().min()?;
    (rows.iter().filter(|row| row.len() > 1).count() > 1)
        .then_some((Table { rows, is_ruled: true, order }, taken))
}

/// Where only the header or some of the columns are ruled off, a box holds many cells.
fn are_cells(boxes: &BTreeMap<(usize, usize), Vec<&Piece>>, height: usize) -> bool {
    let is_scattered = |pieces: &Vec<&Piece>| {
        let orders = pieces.iter().map(|piece| piece.order);
        orders.clone().max() >= orders.min().map(|first| first + pieces.len())
    };
    let is_crowded = |pieces: &&Vec<&Piece>| {
        let has_gap = |line: &Vec<&Piece>| {
            line.windows(2).any(|it| it[1].left - it[0].right > it[0].size * 2.0)
        };
        let figures = pieces.iter().filter(|piece| is_number(&piece.text)).count();
        bands(pieces.iter().copied()).iter().any(has_gap) || (is_scattered(pieces) && figures > 1)
    };
    (height > 3 || !boxes.values().any(is_scattered))
        && boxes.values().filter(is_crowded).count() * 4 <= boxes.len()
}
