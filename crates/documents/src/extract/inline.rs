//! A line whose raised and lowered parts must not run into the figures beside them.

const PLAIN: &str = "0123456789+-−";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻";

/// Longer text that is off the baseline is a passage in small print, not an exponent or a mark.
const LONGEST_SCRIPT_CHARS: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Position {
    #[default]
    Baseline,
    Raised,
    Lowered,
}

#[derive(Default)]
pub(super) struct Inline {
    runs: Vec<(Position, String)>,
}

impl Inline {
    /// The text to append to at this position.
    pub fn at(&mut self, position: Position) -> &mut String {
        self.runs.pop_if(|(last, text)| *last != position && text.is_empty());
        if self.runs.last().is_none_or(|(last, _)| *last != position) {
            self.runs.push((position, String::new()));
        }
        let last = self.runs.len() - 1;
        &mut self.runs[last].1
    }

    pub fn push(&mut self, text: &str) {
        self.at(Position::Baseline).push_str(text);
    }

    /// For an equation, which must not take the digit before it or after it for its own.
    pub fn push_apart(&mut self, text: &str) {
        self.runs.push((Position::Baseline, text.to_owned()));
        self.runs.push((Position::Baseline, String::new()));
    }

    /// Takes the text: `10^4`, `m²`, `H2O`, `101_2`, `1 1/2`, `21st`.
    pub fn take(&mut self) -> String {
        let runs = std::mem::take(&mut self.runs);
        // Text is only raised or lowered beside other text.
        let has_base =
            runs.iter().any(|(it, text)| *it == Position::Baseline && !text.trim().is_empty());
        let mut line = String::new();
        for (at, (position, text)) in runs.iter().enumerate() {
            let script = text.trim();
            let is_script = has_base && *position != Position::Baseline && !script.is_empty();
            if !is_script {
                push_apart(&mut line, text);
                continue;
            }
            line.push_str(&text[..text.len() - text.trim_start().len()]);
            let after_digit = line.ends_with(is_digit);
            let is_short = script.chars().count() <= LONGEST_SCRIPT_CHARS;
            match position {
                Position::Lowered if after_digit && is_short && script.starts_with(is_digit) => {
                    line.push_str(&format!("_{}", grouped(script)));
                }
                Position::Raised if is_short && !is_numerator(script, &runs[at + 1..]) => {
                    line.push_str(&raised(script, after_digit));
                }
                _ => push_apart(&mut line, script),
            }
            line.push_str(&text[text.trim_end().len()..]);
        }
        line
    }
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// Appends, with a space where two numbers would become one.
fn push_apart(line: &mut String, text: &str) {
    if line.ends_with(is_digit) && text.starts_with(is_digit) {
        line.push(' ');
    }
    line.push_str(text);
}

/// As in ¹/₂, but not in 10³/ml.
fn is_numerator(script: &str, after: &[(Position, String)]) -> bool {
    let is_whole = script.chars().all(is_digit);
    match after {
        [(_, slash), (Position::Lowered, _), ..] if slash == "/" => is_whole,
        [(Position::Lowered, rest), ..] if rest.starts_with('/') => is_whole,
        [(_, rest), ..] if rest.starts_with('⁄') => is_whole,
        [(Position::Lowered, _), ..] => script.ends_with(['/', '⁄']),
        _ => false,
    }
}

fn raised(script: &str, after_digit: bool) -> String {
    let as_raised = |c| RAISED.chars().nth(PLAIN.chars().position(|plain| plain == c)?);
    let has_digit = script.contains(is_digit);
    let is_lone_letter = matches!(script.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    // Ordinal endings, signs such as ® and *, and citation marks read the same on the baseline.
    if !(has_digit || is_lone_letter) || script.starts_with(['[', '【', '［']) {
        return script.to_owned();
    }
    match script.chars().map(as_raised).collect() {
        Some(raised) if !after_digit => raised,
        _ => format!("^{}", grouped(script)),
    }
}

/// In brackets, unless it is one number or one name.
pub(super) fn grouped(term: &str) -> String {
    let term = term.trim();
    let unsigned = term.strip_prefix(['-', '−', '–', '+']).unwrap_or(term);
    let is_number = unsigned.chars().all(|c| is_digit(c) || c == '.');
    let is_bracketed = term.starts_with('(') && term.find(')') == Some(term.len() - 1);
    if is_number || is_bracketed || unsigned.chars().all(char::is_alphabetic) {
        term.to_owned()
    } else {
        format!("({term})")
    }
}

pub(super) fn fraction(numerator: &str, denominator: &str) -> String {
    format!("{}/{}", grouped(numerator), grouped(denominator))
}

/// A base with its subscript and its exponent, of which either may be empty.
pub(super) fn scripted(base: &str, below: &str, above: &str) -> String {
    let script = |mark, script: &str| match script.trim() {
        "" => String::new(),
        script => format!("{mark}{}", grouped(script)),
    };
    format!("{base}{}{}", script('_', below), script('^', above))
}

pub(super) fn root(radicand: &str, degree: &str) -> String {
    match degree.trim() {
        "" | "2" => format!("√{}", grouped(radicand)),
        degree => format!("{}^(1/{})", grouped(radicand), grouped(degree)),
    }
}
