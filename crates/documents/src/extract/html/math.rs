//! MathML, written on one line.

use scraper::ElementRef;

use crate::extract::inline::{fraction, root, scripted};

/// Deeper than this, an equation is not worth the stack.
const DEEPEST_NESTING: usize = 64;

pub(super) fn text(element: ElementRef, depth: usize) -> String {
    if depth > DEEPEST_NESTING {
        return String::new();
    }
    let parts: Vec<_> = element.child_elements().map(|child| text(child, depth + 1)).collect();
    let is_strike = || element.attr("notation").is_some_and(|it| it.contains("strike"));
    match (element.value().name(), &parts[..]) {
        ("annotation" | "annotation-xml" | "mphantom", _) => String::new(),
        ("menclose", _) if is_strike() => String::new(),
        // Without the invisible signs for "times" and "plus".
        (_, []) => element
            .text()
            .collect::<String>()
            .trim()
            .replace(|c| matches!(c, '\u{2061}'..='\u{2064}'), ""),
        ("mfrac", [above, below]) => fraction(above, below),
        ("msup" | "mover", [base, above]) => scripted(base, "", above),
        ("msub" | "munder", [base, below]) => scripted(base, below, ""),
        ("msubsup" | "munderover", [base, below, above]) => scripted(base, below, above),
        ("mroot", [radicand, degree]) => root(radicand, degree),
        ("msqrt", _) => root(&row(&parts), ""),
        ("mfenced", _) => format!("({})", parts.join(", ")),
        ("mtable", _) => parts.join("; "),
        ("mtr", _) => parts.join(", "),
        _ => row(&parts),
    }
}

fn row(terms: &[String]) -> String {
    let mut row = String::new();
    for term in terms {
        if row.ends_with(char::is_alphanumeric) && term.starts_with(char::is_alphanumeric) {
            row.push(' ');
        }
        row.push_str(term);
    }
    row
}
