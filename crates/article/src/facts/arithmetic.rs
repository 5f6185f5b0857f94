//! Checks the figures that a model vouches for, though no passage states them as written.

use inkloop_proto::closed_set;
use serde::Deserialize;

use super::{Facts, figures::Figure, support, units::Kind};

/// Per cent, and the calendar's and the clock's factors, which no source needs to state.
const CONSTANTS: [f64; 9] = [1.0, 4.0, 7.0, 12.0, 24.0, 52.0, 60.0, 100.0, 365.0];
/// What a table's heading may multiply its plain numbers by: "GBP thousands", 万元.
const HEADING_SCALES: [f64; 6] = [1.0, 1e3, 1e4, 1e6, 1e8, 1e9];

closed_set!(Operation {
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
pub fn sound_results(workings: &[Working], passages: &[&str]) -> Vec<String> {
    if workings.is_empty() {
        return Vec::new();
    }
    let (mut known, mut sound) = (Facts::in_all(passages).figures, Vec::new());
    for working in workings {
        if let Some(result) = result_of(working, &known) {
            known.push(result);
            sound.push(as_figure(&working.result));
        }
    }
    sound
}

/// The sentence's statistics whose number no passage has, whatever its unit or sign there.
pub fn absent_numbers(sentence: &str, passages: &[&str]) -> Vec<String> {
    let (stated, known) = (Facts::of(sentence), Facts::in_all(passages).figures);
    let absent = stated.figures.iter().filter(|it| it.is_statistic() && !has_number(&known, it));
    absent.map(|figure| stated.text.spelling(&figure.span)).collect()
}

/// "A third" is a figure only as a third of something.
fn as_figure(bare: &str) -> String {
    format!("{bare} of it")
}

fn value(figure: &Figure) -> f64 {
    figure.readings[0].value
}

fn has_number(known: &[Figure], figure: &Figure) -> bool {
    known.iter().any(|source| {
        let scales = if source.scale == 1.0 { &HEADING_SCALES[..] } else { &[1.0] };
        scales.iter().any(|scale| support::states(value(source).abs() * scale, figure))
    })
}

fn result_of(working: &Working, known: &[Figure]) -> Option<Figure> {
    let read = |text: &String| Facts::of(&as_figure(text)).figures.into_iter().next();
    let is_known = |it: &Figure| CONSTANTS.contains(&value(it)) || has_number(known, it);
    let operands: Vec<_> =
        working.operands.iter().map(|it| read(it).filter(is_known)).collect::<Option<_>>()?;
    let result = read(&working.result)?;
    // Plain numbers may come from a table whose heading gives their scale.
    let follows = |scale: f64| {
        let scaled =
            |it: &Figure| value(it) * if it.scale == 1.0 && !is_share(it) { scale } else { 1.0 };
        let values: Vec<_> = operands.iter().map(scaled).collect();
        let shares = operands.iter().filter(|it| is_share(it)).count() as i32;
        let percent = if is_share(&result) { 100.0 } else { 1.0 };
        let computed = match (working.operation, &values[..]) {
            (Operation::Rounding, [value]) => *value,
            (Operation::Sum, [_, ..]) => values.iter().sum(),
            (Operation::Mean, [_, ..]) => values.iter().sum::<f64>() / values.len() as f64,
            (Operation::Difference, [first, rest @ ..]) => first - rest.iter().sum::<f64>(),
            (Operation::Product, [_, ..]) => {
                percent * values.iter().product::<f64>() / 100_f64.powi(shares)
            }
            (Operation::Quotient, [part, whole]) => percent * part / whole,
            (Operation::Change, [from, to]) => 100.0 * (to - from) / from,
            _ => return false,
        };
        let is_plain = result.scale == 1.0 && !is_share(&result);
        let shown = [Some(computed), is_plain.then_some(computed / scale)];
        shown.into_iter().flatten().any(|value| support::rounds_to(value.abs(), &result))
    };
    HEADING_SCALES.into_iter().any(follows).then_some(result)
}

fn is_share(figure: &Figure) -> bool {
    matches!(figure.readings[0].kind, Kind::Share | Kind::Points)
}

#[cfg(test)]
mod tests {
    use super::{Operation::*, *};

    #[test]
    fn a_result_must_follow_from_stated_figures() {
        let source = [
            "Of 86 shops, 61 replied. Sales went from $1.2 million to $1.5 million.",
            "GBP thousands: Q2 4,480, Q3 4,655, margin 57.8%.",
            "Three of the nine seats are open.",
        ];
        for (operation, operands, result, is_sound) in [
            (Quotient, ["61", "86"], "七成", true),
            (Quotient, ["61", "86"], "70.9%", true),
            (Quotient, ["61", "86"], "72%", false),
            (Quotient, ["Three", "nine"], "a third", true),
            (Quotient, ["Three", "nine"], "a quarter", false),
            (Difference, ["86", "61"], "25", true),
            (Difference, ["90", "61"], "29", false),
            (Change, ["$1.2 million", "$1.5 million"], "25%", true),
            (Difference, ["$1.5 million", "$1.2 million"], "$300,000", true),
            (Difference, ["$1.5 million", "$1.2 million"], "$3 million", false),
            (Difference, ["$1.5 million", "$1.2 million"], "$0.3 billion", false),
            (Difference, ["4,655", "4,480"], "£175k", true),
            (Product, ["4,655", "57.8%"], "£2.7 million", true),
            (Product, ["4,655", "57.8%"], "£2,691k", true),
            (Change, ["4,655", "4,480"], "−3.8%", true),
        ] {
            let operands = operands.map(String::from).into();
            let working = Working { operation, operands, result: result.into() };
            assert_eq!(sound_results(&[working], &source).len(), usize::from(is_sound), "{result}");
        }
    }

    #[test]
    fn a_number_may_change_its_unit_but_not_its_digits_or_a_stated_scale() {
        let source = ["结余（万元）: -0.95; sixty in a hundred; $1.2 million"];
        let sentence = "It lost 9500元, not 9600元, at 60 per cent, of $1.2 billion.";
        assert_eq!(absent_numbers(sentence, &source), ["9600元", "$1.2 billion"]);
    }
}
