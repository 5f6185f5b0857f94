//! Checks the arithmetic by which a model says that it worked a figure out.

use serde::Deserialize;

use super::{Facts, figures::Figure, support, units::Kind};
use crate::names::names;

/// Per cent, and the calendar's and the clock's factors, which no source needs to state.
const CONSTANTS: [f64; 9] = [1.0, 4.0, 7.0, 12.0, 24.0, 52.0, 60.0, 100.0, 365.0];

names!(Operation {
    Rounding,
    Sum,
    Difference,
    Product,
    Quotient,
    Mean,
    /// From the first to the second, as a share of the first.
    Change,
});

#[derive(Debug, Deserialize)]
pub struct Working {
    pub operation: Operation,
    pub operands: Vec<String>,
    pub result: String,
}

/// The results that follow from figures in the passages, or from earlier results.
pub fn sound_results<'a>(workings: &'a [Working], passages: &[&str]) -> Vec<&'a str> {
    if workings.is_empty() {
        return Vec::new();
    }
    let stated = Facts::in_all(passages).figures;
    let mut known: Vec<_> = stated.iter().flat_map(spellings).chain(CONSTANTS).collect();
    let mut sound = Vec::new();
    for working in workings {
        if let Some(result) = result_of(working, &known) {
            known.extend(spellings(&result));
            sound.push(&*working.result);
        }
    }
    sound
}

/// A table often gives the scale once, in its heading.
fn spellings(figure: &Figure) -> [f64; 2] {
    let value = figure.readings[0].value.abs();
    [value, value / figure.scale]
}

fn result_of(working: &Working, known: &[f64]) -> Option<Figure> {
    let read = |text: &String| Facts::of(text).figures.into_iter().next();
    let is_known = |figure: &Figure| {
        spellings(figure).iter().any(|&own| known.iter().any(|&it| support::is_equal(own, it)))
    };
    let operands: Vec<_> =
        working.operands.iter().map(|it| read(it).filter(is_known)).collect::<Option<_>>()?;
    let values: Vec<_> = operands.iter().map(|figure| figure.readings[0].value).collect();
    let is_share = |figure: &Figure| figure.readings[0].kind == Kind::Share;
    let result = read(&working.result)?;
    let percent = if is_share(&result) { 100.0 } else { 1.0 };
    let computed = match (working.operation, &values[..]) {
        (Operation::Rounding, [value]) => *value,
        (Operation::Sum, [_, ..]) => values.iter().sum(),
        (Operation::Mean, [_, ..]) => values.iter().sum::<f64>() / values.len() as f64,
        (Operation::Difference, [first, rest @ ..]) => first - rest.iter().sum::<f64>(),
        (Operation::Product, [_, ..]) => {
            let shares = operands.iter().filter(|figure| is_share(figure)).count() as i32;
            percent * values.iter().product::<f64>() / 100_f64.powi(shares)
        }
        (Operation::Quotient, [part, whole]) => percent * part / whole,
        (Operation::Change, [from, to]) => 100.0 * (to - from) / from,
        _ => return None,
    };
    support::rounds_to(computed.abs(), &result).then_some(result)
}

#[cfg(test)]
mod tests {
    use super::{Operation::*, *};

    #[test]
    fn a_result_must_follow_from_stated_figures() {
        let source = ["Of 86 shops, 61 replied. Sales went from $1.2 million to $1.5 million."];
        for (operation, operands, result, is_sound) in [
            (Quotient, ["61", "86"], "七成", true),
            (Quotient, ["61", "86"], "70.9%", true),
            (Quotient, ["61", "86"], "72%", false),
            (Difference, ["86", "61"], "25", true),
            (Difference, ["90", "61"], "29", false),
            (Change, ["$1.2 million", "$1.5 million"], "25%", true),
            (Difference, ["$1.5 million", "$1.2 million"], "$300,000", true),
            (Difference, ["$1.5 million", "$1.2 million"], "$3 million", false),
        ] {
            let operands = operands.map(String::from).into();
            let working = Working { operation, operands, result: result.into() };
            assert_eq!(sound_results(&[working], &source).len(), usize::from(is_sound), "{result}");
        }
    }
}
