//! The cells of a page's tables, with their spans laid out.

use scraper::ElementRef;

use super::visibility::Visibility;
use super::{named, visible_text};
use crate::extract::blocks::Blocks;
use crate::extract::table::{self, Header};

const WIDEST_SPAN: usize = 50;

/// Old pages and emails use tables for layout; those are read as ordinary blocks.
pub(super) fn holds_data(table: ElementRef) -> bool {
    let mut inside = table.descendent_elements().skip(1);
    table.attr("role") != Some("presentation")
        && !inside.any(|element| matches!(element.value().name(), "table" | "h1" | "h2" | "h3"))
        && named(table, "tr").nth(1).is_some()
        && named(table, "tr").any(|row| row.child_elements().nth(1).is_some())
}

pub(super) fn write_table(element: ElementRef, visibility: &Visibility, out: &mut Blocks) {
    if let Some(caption) =
        named(element, "caption").find(|&caption| !visibility.is_skipped(caption))
    {
        out.paragraph(&visible_text(caption, visibility));
    }
    let is_shown = |element: &ElementRef| !visibility.is_skipped(*element);
    let sections = element.child_elements().filter(is_shown);
    let row_elements: Vec<_> =
        sections.flat_map(|section| named(section, "tr")).filter(is_shown).collect();
    let span = |cell: ElementRef, name| {
        cell.attr(name).and_then(|n| n.parse().ok()).unwrap_or(1).clamp(1, WIDEST_SPAN)
    };

    let mut rows: Vec<Vec<String>> = Vec::new();
    // For each column, how many more rows its last cell covers.
    let mut covered: Vec<usize> = Vec::new();
    for row_element in &row_elements {
        let mut cells = row_element.child_elements().filter(|&cell| visibility.takes_room(cell));
        let mut row = Vec::new();
        loop {
            let column = row.len();
            if let Some(left) = covered.get_mut(column).filter(|left| **left > 0) {
                *left -= 1;
                row.push(
                    rows.last().and_then(|above| above.get(column)).cloned().unwrap_or_default(),
                );
                continue;
            }
            let Some(cell) = cells.next() else { break };
            row.push(if is_shown(&cell) { visible_text(cell, visibility) } else { String::new() });
            row.resize(column + span(cell, "colspan"), String::new());
            covered.resize(covered.len().max(row.len()), 0);
            covered[column..row.len()].fill(span(cell, "rowspan") - 1);
        }
        rows.push(row);
    }
    let is_marked = row_elements
        .first()
        .is_some_and(|row| named(*row, "th").count() > 1 && named(*row, "td").count() <= 1);
    table::write(rows, if is_marked { Header::Marked } else { Header::Unmarked }, out);
}
