//! Finds the columns of a table that is only text in places, so that an empty cell stays empty.

use std::cmp::Reverse;
use std::collections::HashSet;

const MOST_COLUMNS: usize = 100;

#[derive(Clone)]
pub(super) struct Cell {
    pub text: String,
    pub left: f64,
    pub right: f64,
}

struct Column {
    left: f64,
    right: f64,
    /// Those that have a cell in it.
    rows: HashSet<usize>,
}

impl Column {
    fn meets(&self, cell: &Cell) -> bool {
        self.left < cell.right && cell.left < self.right
    }
}

/// Each cell under its column; `None` if the cells do not line up. The edges of ruled cells are
/// those of their columns, and the others' are those of their text.
pub(super) fn align(rows: &[Vec<Cell>], is_ruled: bool) -> Option<Vec<Vec<String>>> {
    let mut columns = columns(rows)?;
    let is_group_row = rows.get(1).is_some_and(|second| rows[0].len() + 1 < second.len());
    if !is_ruled {
        // Which of two ways fits is not known until both are tried.
        let [left, right] = [true, false].map(|name_is_left| pairs(&columns, name_is_left));
        let best = if left.len() > right.len() || (left.len() == right.len() && !is_group_row) {
            left
        } else {
            right
        };
        for at in best.into_iter().rev() {
            columns[at].right = columns.remove(at + 1).right;
        }
    }
    let (mut grid, mut misfits) = (Vec::new(), 0);
    for (number, row) in rows.iter().enumerate() {
        let mut cells = vec![String::new(); columns.len()];
        for cell in row {
            let at = columns.iter().position(|column| column.meets(cell))?;
            let spans = columns.get(at + 1).is_some_and(|next| next.meets(cell));
            // Two names may be set so close that they pass for one.
            let words: Vec<&str> = cell.text.split(' ').collect();
            let spanned = columns[at..].iter().take_while(|column| column.meets(cell)).count();
            if spans && number == 0 && !is_group_row && words.len() == spanned {
                cells[at..].iter_mut().zip(words).for_each(|(cell, word)| cell.push_str(word));
                continue;
            }
            let may_span = row.len() == 1 || (number == 0 && rows.len() > 2);
            misfits += usize::from((spans && !may_span) || !cells[at].is_empty());
            cells[at] = format!("{} {}", cells[at], cell.text).trim().to_owned();
        }
        grid.push(cells);
    }
    if !is_ruled {
        place_groups(&rows[0], &columns, &mut grid);
    }
    let (count, fullest) = (rows.iter().flatten().count(), rows.iter().map(Vec::len).max()?);
    (is_ruled || (misfits * 8 <= count && columns.len() <= fullest + 2)).then_some(grid)
}

/// The fullest rows lay the columns out, and the others widen them or add to them.
fn columns(rows: &[Vec<Cell>]) -> Option<Vec<Column>> {
    let mut order: Vec<_> = rows.iter().enumerate().collect();
    order.sort_by_key(|(_, row)| Reverse(row.len()));
    let mut columns: Vec<Column> = Vec::new();
    for (number, cell) in order.into_iter().flat_map(|(at, row)| row.iter().map(move |it| (at, it)))
    {
        let at = columns.partition_point(|column| column.right <= cell.left);
        match columns[at..].iter().take_while(|column| column.meets(cell)).count() {
            0 if columns.len() == MOST_COLUMNS => return None,
            0 => columns
                .insert(at, Column { left: cell.left, right: cell.right, rows: HashSet::new() }),
            1 => {
                let column = &mut columns[at];
                (column.left, column.right) =
                    (column.left.min(cell.left), column.right.max(cell.right));
            }
            _ => {}
        }
        columns[at].rows.insert(number);
    }
    Some(columns)
}

/// In a wide column, a name that is set left may not reach over figures that are set right. Gives
/// the first of each two neighbours that are such halves of one column.
fn pairs(columns: &[Column], name_is_left: bool) -> Vec<usize> {
    let are_halves = |pair: &[Column]| {
        pair[0].rows.contains(&0) == name_is_left
            && pair[1].rows.contains(&0) != name_is_left
            && pair[0].rows.is_disjoint(&pair[1].rows)
    };
    columns.windows(2).enumerate().filter(|(_, pair)| are_halves(pair)).map(|(at, _)| at).collect()
}

/// Moves names that are centred over equal groups of columns to the first column of each.
fn place_groups(first_row: &[Cell], columns: &[Column], grid: &mut [Vec<String>]) -> Option<()> {
    let (label, named) = columns.split_first()?;
    let groups: Vec<_> = first_row.iter().filter(|cell| cell.left >= label.right).collect();
    let share = named.len().checked_div(groups.len()).filter(|&share| share > 1)?;
    let is_centred = |(group, under): (&&Cell, &[Column])| {
        let (left, right) = (under[0].left, under[under.len() - 1].right);
        (group.left + group.right - left - right).abs() < (right - left) * 0.4
    };
    if named.len() % share == 0 && groups.iter().zip(named.chunks(share)).all(is_centred) {
        grid[0][1..].fill(String::new());
        for (at, group) in groups.iter().enumerate() {
            grid[0][1 + at * share].clone_from(&group.text);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::extract::text_of;

    #[test]
    fn a_typed_table_keeps_its_empty_cells() {
        let expected = "Shop: South; 2025: 95\n\nShop: East; 2024: 77";
        for table in [
            "Shop    2024   2025\n-----   ----   ----\nSouth            95\nEast      77",
            "Shop   2024      2025\nSouth                  95\nEast         77",
            "Shop\t2024\t2025\nSouth\t\t95\nEast\t77",
        ] {
            let page = format!("Sales.\n\n{table}");
            assert_eq!(text_of("a.txt", &page), format!("Sales.\n\n{expected}"), "{table}");
            assert_eq!(text_of("a.html", format!("<pre>{table}</pre>")), expected, "{table}");
            assert_eq!(text_of("a.md", format!("```\n{table}\n```")), expected, "{table}");
        }
    }

    #[test]
    fn a_centred_name_covers_its_group() {
        let table = "            2023           2024\nModel   A    B    C    A    B    C\nX1      1         3    4    5    6";
        assert_eq!(
            text_of("a.txt", table),
            "Model: X1; 2023 A: 1; 2023 C: 3; 2024 A: 4; 2024 B: 5; 2024 C: 6"
        );
    }
}
