//! What the extractor does not report: how each string is painted, and the lines on a page.

use std::rc::Rc;

use pdf_extract::Object;

use crate::extract::symbols::Font;

/// A filled shape up to this thick, in points, is a line.
const THICKEST_RULE: f64 = 4.0;
const MOST_RULES: usize = 20_000;

pub(super) type Point = (f64, f64);
pub(super) type Rule = (Point, Point);

#[derive(Default)]
pub(super) struct Drawing {
    /// One for each string that is shown, in order.
    pub paints: Vec<Paint>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Default)]
pub(super) struct Paint {
    pub font: Font,
    pub ink: Ink,
    pub tag: Tag,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Ink {
    /// From 0 for black to 1 for white.
    pub grey: f64,
    /// Not a plain grey.
    pub is_tinted: bool,
    /// From 0 for opaque to 1.
    pub transparency: f64,
}

impl Ink {
    pub fn set_colour(&mut self, colour: &[f64]) {
        let [r, g, b] = match *colour {
            [grey] => [grey; 3],
            [r, g, b] => [r, g, b],
            [c, m, y, k] => [c, m, y].map(|ink| (1.0 - ink - k).max(0.0)),
            _ => [0.0; 3],
        };
        self.grey = 0.3 * r + 0.59 * g + 0.11 * b;
        self.is_tinted = r.max(g).max(b) - r.min(g).min(b) > 0.1;
    }

    /// As it shows on white paper.
    pub fn lightness(self) -> f64 {
        1.0 - (1.0 - self.grey) * (1.0 - self.transparency)
    }
}

/// What the marked content around a string says of it.
#[derive(Clone, Default)]
pub(super) struct Tag {
    /// Differs between the cells of a tagged table.
    pub id: Option<i64>,
    pub is_watermark: bool,
    /// The characters that the glyphs stand for.
    pub actual_text: Option<Rc<str>>,
}

#[derive(Clone, Copy)]
pub(super) struct Matrix([f64; 6]);

impl Default for Matrix {
    fn default() -> Self {
        Self([1.0, 0.0, 0.0, 1.0, 0.0, 0.0])
    }
}

impl Matrix {
    pub fn concatenate(&mut self, inner: &[f64]) {
        let &[a, b, c, d, e, f] = inner else { return };
        let [m, n, o, p, ..] = self.0;
        let (x, y) = self.apply(e, f);
        self.0 = [a * m + b * o, a * n + b * p, c * m + d * o, c * n + d * p, x, y];
    }

    fn apply(&self, x: f64, y: f64) -> Point {
        let [a, b, c, d, e, f] = self.0;
        (a * x + c * y + e, b * x + d * y + f)
    }
}

pub(super) fn numbers(operands: &[Object]) -> Vec<f64> {
    operands.iter().filter_map(|operand| operand.as_float().ok()).map(f64::from).collect()
}

/// The straight parts of the path that is being built.
#[derive(Default)]
pub(super) struct Path {
    parts: Vec<Vec<Point>>,
}

impl Path {
    /// Takes any operator, and adds to `rules` when it paints the path.
    pub fn follow(
        &mut self,
        operator: &str,
        operands: &[f64],
        matrix: &Matrix,
        rules: &mut Vec<Rule>,
    ) {
        match (operator, operands, self.parts.last_mut()) {
            ("l", &[x, y], Some(part)) => part.push(matrix.apply(x, y)),
            ("h", _, Some(part)) => part.push(part[0]),
            ("m" | "c" | "v" | "y", &[.., x, y], _) => self.parts.push(vec![matrix.apply(x, y)]),
            ("re", &[x, y, width, height], _) => {
                let corners =
                    [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)];
                self.parts.push(corners.map(|(x, y)| matrix.apply(x, y)).into());
            }
            ("S" | "s" | "B" | "B*" | "b" | "b*" | "f" | "F" | "f*", ..) => {
                let is_stroked = !operator.starts_with(['f', 'F']);
                for part in self.parts.drain(..) {
                    match middle_line(&part) {
                        Some(rule) => rules.push(rule),
                        None if is_stroked => {
                            rules.extend(part.windows(2).map(|it| (it[0], it[1])))
                        }
                        None => {}
                    }
                }
                rules.truncate(MOST_RULES);
            }
            ("n", ..) => self.parts.clear(),
            _ => {}
        }
    }
}

/// Of a shape that is long and thin.
fn middle_line(points: &[Point]) -> Option<Rule> {
    let span = |axis: fn(&Point) -> f64| {
        points
            .iter()
            .map(axis)
            .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)))
    };
    let ((left, right), (bottom, top)) = (span(|point| point.0), span(|point| point.1));
    let (width, height, x, y) =
        (right - left, top - bottom, (left + right) / 2.0, (bottom + top) / 2.0);
    let is_thin = width.min(height) <= THICKEST_RULE && width.max(height) > 2.0 * width.min(height);
    is_thin.then_some(if width > height {
        ((left, y), (right, y))
    } else {
        ((x, bottom), (x, top))
    })
}
