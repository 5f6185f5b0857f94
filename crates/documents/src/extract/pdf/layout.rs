//! Recovers headings, paragraphs and tables from lines, and drops running heads and page numbers.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::lines::{CELL_SEPARATOR, Line};
use crate::extract::blocks::Blocks;
use crate::extract::plain::is_list_item;
use crate::extract::table::{self, Header};
use crate::script::{append_wrapped, columns, is_wide};
use crate::sentences::ends_sentence;

/// How much larger than the body a heading's type is.
const HEADING_SCALE: f64 = 1.12;
const LONGEST_HEADING_COLUMNS: usize = 160;

pub(super) fn write(lines: Vec<Line>, out: &mut Blocks) {
    let lines = without_margins(lines);
    let body_size = commonest(lines.iter().map(|line| (line.size, line.text.len())));
    let steps =
        lines.windows(2).map(|pair| (pair[0].baseline - pair[1].baseline) / pair[1].size * 10.0);
    let leading =
        commonest(steps.filter(|step| (9.0..26.0).contains(step)).map(|step| (step, 1))) / 10.0;
    let hyphens = Hyphens::of(&lines);

    let mut blocks: Vec<&[Line]> = Vec::new();
    let mut start = 0;
    for end in 1..=lines.len() {
        if end == lines.len() || !continues(&lines, end, leading) {
            blocks.push(&lines[start..end]);
            start = end;
        }
    }
    let is_heading = |block: &[Line]| {
        let width: usize = block.iter().map(|line| columns(&line.text)).sum();
        block[0].size > body_size * HEADING_SCALE && width <= LONGEST_HEADING_COLUMNS
    };
    let mut sizes: Vec<i64> = blocks
        .iter()
        .filter(|block| is_heading(block))
        .map(|block| block[0].size.round() as i64)
        .collect();
    sizes.sort_unstable();
    sizes.dedup();

    for block in blocks {
        if block.len() > 1 && cells(&block[0]) > 1 {
            let rows = block
                .iter()
                .map(|line| line.text.split(CELL_SEPARATOR).map(str::to_owned).collect());
            table::write(rows.collect(), Header::Unmarked, out);
            continue;
        }
        let text = hyphens.join(block);
        if is_heading(block) {
            let larger =
                sizes.len() - sizes.partition_point(|&size| size <= block[0].size.round() as i64);
            out.heading(larger + 1, &text);
        } else if let Some(item) = text.strip_prefix(['•', '●', '▪', '◦']) {
            out.item(item);
        } else {
            out.paragraph(&text);
        }
    }
}

/// The value, to the nearest half, that carries the most weight; the smallest on a tie.
fn commonest(weighted: impl Iterator<Item = (f64, usize)>) -> f64 {
    let mut weights = BTreeMap::new();
    for (value, weight) in weighted {
        *weights.entry((value * 2.0).round() as i64).or_insert(0) += weight;
    }
    weights
        .into_iter()
        .rev()
        .max_by_key(|&(_, weight)| weight)
        .map_or(0.0, |(value, _)| value as f64 / 2.0)
}

fn cells(line: &Line) -> usize {
    line.text.split(CELL_SEPARATOR).count()
}

/// Whether `lines[at]` belongs to the block of the line before it.
fn continues(lines: &[Line], at: usize, leading: f64) -> bool {
    let (above, line) = (&lines[at - 1], &lines[at]);
    if cells(above) > 1 || cells(line) > 1 {
        return cells(above) == cells(line);
    }
    if (above.size - line.size).abs() > line.size * 0.08 || is_list_item(&line.text) {
        return false;
    }
    let step = (above.baseline - line.baseline) / line.size;
    let is_new_column = above.page != line.page || step < 0.0;
    if !is_new_column && step > leading.max(1.2) * 1.2 {
        return false;
    }
    let is_indented = line.left > above.left + line.size * 0.8;
    if ends_sentence(&above.text) && (is_new_column || is_indented) {
        return false;
    }
    // A line was wrapped if the next word would not have fitted on it.
    let neighbours = lines[at.saturating_sub(6)..lines.len().min(at + 6)].iter();
    let same_column = neighbours.filter(|other| (other.left - above.left).abs() < above.size * 3.0);
    let margin = same_column.map(|other| other.right).fold(above.right, f64::max);
    let next_word = line.text.split(|c| c == ' ' || is_wide(c)).next().unwrap_or_default();
    let was_full = margin - above.right < line.size * (2.5 + columns(next_word) as f64 * 0.55);
    // Widths are only estimates for fonts that are not embedded.
    let was_nearly_full = above.right - above.left > (margin - above.left) * 0.75;
    was_full
        || (!ends_sentence(&above.text)
            && (was_nearly_full || next_word.starts_with(char::is_lowercase)))
}

/// Drops a page's top and bottom line if it stands apart and is a page number or recurs.
fn without_margins(lines: Vec<Line>) -> Vec<Line> {
    let without_digits =
        |line: &Line| line.text.replace(|c: char| c.is_ascii_digit() || c == ' ', "");
    let mut edges = Vec::new();
    let mut page_count = 0;
    let mut first = 0;
    for page in lines.chunk_by(|a, b| a.page == b.page) {
        let mut order: Vec<usize> = (first..first + page.len()).collect();
        order.sort_by(|&a, &b| lines[a].baseline.total_cmp(&lines[b].baseline));
        for (edge, inner) in [(0, 1), (page.len() - 1, page.len().wrapping_sub(2))] {
            let line = &lines[order[edge]];
            if order.get(inner).is_none_or(|&inner| {
                (lines[inner].baseline - line.baseline).abs() > line.size * 2.0
            }) {
                edges.push((order[edge], page.len() > 1));
            }
        }
        first += page.len();
        page_count += 1;
    }
    let key = |line: &Line| (without_digits(line), line.baseline.round() as i64);
    let mut repeats = HashMap::new();
    for &(at, _) in edges.iter().filter(|(_, has_company)| *has_company) {
        *repeats.entry(key(&lines[at])).or_insert(0) += 1;
    }
    let is_margin = |line: &Line| {
        let words = without_digits(line).to_lowercase();
        let is_numbering = matches!(
            words.as_str(),
            "--" | "——" | "page" | "pageof" | "第页" | "第页共页" | "第页/共页"
        ) || line.text == line.page.to_string();
        is_numbering
            || repeats.get(&key(line)).is_some_and(|&count| count >= 3 && count * 3 >= page_count)
    };
    let dropped: HashSet<usize> =
        edges.into_iter().map(|(at, _)| at).filter(|&at| is_margin(&lines[at])).collect();
    lines
        .into_iter()
        .enumerate()
        .filter(|(at, _)| !dropped.contains(at))
        .map(|(_, line)| line)
        .collect()
}

/// Tells a word that was broken at a line's end from one that has a hyphen of its own.
struct Hyphens {
    words: HashSet<String>,
    /// Some broken word is whole elsewhere, so the typesetter does break words.
    breaks_words: bool,
}

impl Hyphens {
    fn of(lines: &[Line]) -> Self {
        let words =
            lines.iter().flat_map(|line| line.text.split(|c: char| !c.is_alphabetic() && c != '-'));
        let words: HashSet<String> = words.map(str::to_lowercase).collect();
        let mut halves = lines.windows(2).filter_map(|pair| halves(&pair[0].text, &pair[1].text));
        let breaks_words = halves.any(|(head, tail)| words.contains(&format!("{head}{tail}")));
        Self { words, breaks_words }
    }

    fn join(&self, block: &[Line]) -> String {
        let mut text = block[0].text.clone();
        for line in &block[1..] {
            let is_broken =
                |(head, tail)| self.breaks_words && !self.words.contains(&format!("{head}-{tail}"));
            if halves(&text, &line.text).is_some_and(is_broken) {
                text.pop();
                text.push_str(&line.text);
            } else {
                append_wrapped(&mut text, &line.text);
            }
        }
        text
    }
}

fn halves<'a>(line: &str, next: &'a str) -> Option<(String, &'a str)> {
    let head = line.strip_suffix('-')?.rsplit(|c: char| !c.is_alphabetic()).next()?;
    let tail = next.split(|c: char| !c.is_lowercase()).next()?;
    (!head.is_empty() && !tail.is_empty()).then(|| (head.to_lowercase(), tail))
}
