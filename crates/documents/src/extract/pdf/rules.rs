//! A page's straight lines, and what they do to its text: strike it out, or make a fraction of it.

use super::glyphs::Glyph;
use super::paint::Rule;
use crate::extract::inline::fraction;

/// In points: lines this close are one.
const TOUCHING: f64 = 1.5;
const LONGEST_FRACTION: usize = 40;
/// More are a drawing, not text with lines through it.
const MOST_CROSSINGS: usize = 20_000_000;

#[derive(Clone, Copy)]
pub(super) struct Segment {
    /// Across its length: the height of a horizontal one.
    pub at: f64,
    pub start: f64,
    pub end: f64,
}

/// As they lie to the page's text, each kind in order of `at`.
#[derive(Default)]
pub(super) struct Rules {
    pub horizontal: Vec<Segment>,
    pub vertical: Vec<Segment>,
}

impl Rules {
    pub fn new(rules: &[Rule], angle: i32) -> Self {
        let (sin, cos) = f64::from(angle).to_radians().sin_cos();
        let turned = |(x, y): (f64, f64)| (x * cos + y * sin, y * cos - x * sin);
        let segment = |at, a: f64, b: f64| Segment { at, start: a.min(b), end: a.max(b) };
        let (mut horizontal, mut vertical) = (Vec::new(), Vec::new());
        for ((x1, y1), (x2, y2)) in rules.iter().map(|&(from, to)| (turned(from), turned(to))) {
            if (y1 - y2).abs() < 0.5 && (x1 - x2).abs() > 1.0 {
                horizontal.push(segment(y1, x1, x2));
            } else if (x1 - x2).abs() < 0.5 && (y1 - y2).abs() > 1.0 {
                vertical.push(segment(x1, y1, y2));
            }
        }
        Self { horizontal: joined(horizontal), vertical: joined(vertical) }
    }

    /// Whether a vertical line runs between two neighbours.
    pub fn parts(&self, before: &Glyph, after: &Glyph) -> bool {
        let first = self.vertical.partition_point(|rule| rule.at < before.right - 0.1);
        let mut between =
            self.vertical[first..].iter().take_while(|rule| rule.at < after.left + 0.1);
        between
            .any(|rule| rule.start < after.baseline && rule.end > after.baseline + after.size * 0.6)
    }

    pub fn apply(&self, mut glyphs: Vec<Glyph>, angle: i32) -> Vec<Glyph> {
        let mut by_height: Vec<usize> =
            (0..glyphs.len()).filter(|&at| glyphs[at].angle == angle).collect();
        by_height.sort_by(|&a, &b| glyphs[a].baseline.total_cmp(&glyphs[b].baseline));
        let heights: Vec<f64> = by_height.iter().map(|&at| glyphs[at].baseline).collect();
        let reach = by_height.iter().map(|&at| glyphs[at].size).fold(0.0, f64::max) * 1.5;
        let mut budget = MOST_CROSSINGS;
        for rule in &self.horizontal {
            let [low, high] =
                [-reach, reach].map(|it| heights.partition_point(|&y| y < rule.at + it));
            let Some(left) = budget.checked_sub(high - low) else { break };
            budget = left;
            let is_along = |&at: &usize| {
                (rule.start..=rule.end).contains(&((glyphs[at].left + glyphs[at].right) / 2.0))
            };
            let mut near: Vec<usize> =
                by_height[low..high].iter().copied().filter(is_along).collect();
            near.sort_unstable();
            if strike(rule, &near, &mut glyphs).is_none() {
                divide(rule, &near, &mut glyphs);
            }
        }
        glyphs
    }
}

/// Joins the segments that continue each other, as the borders of a row of cells do.
fn joined(mut segments: Vec<Segment>) -> Vec<Segment> {
    segments.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut joined: Vec<Segment> = Vec::new();
    for line in segments.chunk_by_mut(|a, b| b.at - a.at < 0.3) {
        let (at, first) = (line[0].at, joined.len());
        line.sort_by(|a, b| a.start.total_cmp(&b.start));
        for segment in line {
            match joined[first..].last_mut().filter(|last| segment.start <= last.end + TOUCHING) {
                Some(last) => last.end = last.end.max(segment.end),
                None => joined.push(Segment { at, ..*segment }),
            }
        }
    }
    joined
}

/// How far the rule runs on past these glyphs at its farther end, in their size.
fn overhang(rule: &Segment, chosen: &[usize], glyphs: &[Glyph]) -> Option<f64> {
    let left = chosen.iter().map(|&at| glyphs[at].left).reduce(f64::min)?;
    let right = chosen.iter().map(|&at| glyphs[at].right).reduce(f64::max)?;
    Some((left - rule.start).max(rule.end - right) / glyphs[chosen[0]].size)
}

/// A line through text strikes it out if it starts and ends with it. A chart's grid runs on.
fn strike(rule: &Segment, near: &[usize], glyphs: &mut [Glyph]) -> Option<()> {
    let is_crossed =
        |&at: &usize| (0.14..0.58).contains(&((rule.at - glyphs[at].baseline) / glyphs[at].size));
    let crossed: Vec<usize> = near.iter().copied().filter(is_crossed).collect();
    overhang(rule, &crossed, glyphs).filter(|&overhang| overhang < 1.0)?;
    crossed.into_iter().for_each(|at| glyphs[at].text.clear());
    Some(())
}

/// A line with text right above and below it, set in a line of other text, is a fraction's bar.
fn divide(rule: &Segment, near: &[usize], glyphs: &mut [Glyph]) -> Option<()> {
    let within = |low: f64, high: f64| -> Vec<usize> {
        let height = |glyph: &Glyph| (glyph.baseline - rule.at) / glyph.size;
        near.iter().copied().filter(|&at| (low..high).contains(&height(&glyphs[at]))).collect()
    };
    let (above, below) = (within(0.0, 0.8), within(-1.35, -0.5));
    let (first, last) = (*above.first()?.min(below.first()?), *above.last()?.max(below.last()?));
    let count = above.len() + below.len();
    let fit = overhang(rule, &above, glyphs)?.min(overhang(rule, &below, glyphs)?);
    if last - first + 1 != count || count > LONGEST_FRACTION || fit > 0.6 {
        return None;
    }
    let is_beside = |glyph: &&Glyph| {
        let gap = (rule.start - glyph.right).max(glyph.left - rule.end);
        (0.1..0.5).contains(&((rule.at - glyph.baseline) / glyph.size)) && gap < glyph.size * 1.5
    };
    let neighbours = [first.wrapping_sub(1), last + 1].into_iter().filter_map(|at| glyphs.get(at));
    let line = neighbours.into_iter().find(is_beside)?.clone();
    let words =
        |part: &[usize]| part.iter().map(|&at| glyphs[at].text.as_str()).collect::<String>();
    let text = fraction(&words(&above), &words(&below));
    glyphs[first..=last].fill(Glyph { text: "".into(), left: rule.start, right: rule.end, ..line });
    let follows_digit = first > 0 && glyphs[first - 1].text.ends_with(|c: char| c.is_ascii_digit());
    glyphs[first].text = if follows_digit { format!(" {text}") } else { text }.into();
    Some(())
}
