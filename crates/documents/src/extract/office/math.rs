//! Office's equations, written on one line.

use super::xml::Element;
use crate::extract::inline::{fraction, grouped, root, scripted};

pub(super) fn text(equation: &Element) -> String {
    let mut line = String::new();
    let mut was_run = false;
    for child in &equation.children {
        let term = term(child);
        if term.is_empty() {
            continue;
        }
        // A number may be split over runs, but 1 before ½ is not 11/2, nor is ½ before x 1/2x.
        let is_run = child.name == "r" || child.name == "t";
        let needs_space = !(is_run && was_run)
            && line.ends_with(char::is_alphanumeric)
            && term.starts_with(char::is_alphanumeric);
        if needs_space {
            line.push(' ');
        }
        line.push_str(&term);
        was_run = is_run;
    }
    line
}

fn term(element: &Element) -> String {
    let part = |name| element.child(name).map(text).unwrap_or_default();
    let property = |name| element.child(&format!("{}Pr", element.name))?.child_value(name);
    let parts = |name, separator| Vec::from_iter(element.all(name).map(text)).join(separator);
    match element.name.as_str() {
        "t" => element.text.to_string(),
        "r" if element.all("rPr").any(is_struck) => String::new(),
        "borderBox" if element.child("borderBoxPr").is_some_and(|it| it.has("strikeH")) => {
            String::new()
        }
        "f" => fraction(&part("num"), &part("den")),
        "sSup" | "sSub" | "sSubSup" => scripted(&part("e"), &part("sub"), &part("sup")),
        "sPre" => format!("{} {}", scripted("", &part("sub"), &part("sup")), part("e")),
        "limLow" => scripted(&part("e"), &part("lim"), ""),
        "limUpp" => scripted(&part("e"), "", &part("lim")),
        "rad" => root(&part("e"), &part("deg")),
        "nary" => {
            let sign = scripted(property("chr").unwrap_or("∫"), &part("sub"), &part("sup"));
            format!("{sign} {}", part("e"))
        }
        "func" => format!("{} {}", part("fName"), grouped(&part("e"))),
        "d" => {
            let (open, close) =
                (property("begChr").unwrap_or("("), property("endChr").unwrap_or(")"));
            format!("{open}{}{close}", parts("e", property("sepChr").unwrap_or("|")))
        }
        "acc" => part("e") + property("chr").unwrap_or("\u{302}"),
        "eqArr" => parts("e", "; "),
        "oMathPara" => parts("oMath", "; "),
        "m" => Vec::from_iter(element.all("mr").map(term)).join("; "),
        "mr" => parts("e", ", "),
        _ => text(element),
    }
}

fn is_struck(properties: &Element) -> bool {
    properties.has("strike")
        || properties.has("dstrike")
        || properties.attribute("strike").is_some_and(|strike| strike != "noStrike")
}
