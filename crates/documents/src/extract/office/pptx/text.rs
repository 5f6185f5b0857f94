//! The paragraphs of a shape or a cell.

use crate::extract::blocks::BULLET;
use crate::extract::inline::{Inline, Position};
use crate::extract::numbering::Numerals;
use crate::extract::office::math;
use crate::extract::office::xml::Element;
use crate::extract::symbols::Font;

const LEVELS: usize = 9;

/// Each paragraph's number or bullet, and its text. `inherited` are the list styles of the
/// placeholders that the shape takes after.
pub(super) fn paragraphs(body: &Element, inherited: &[&Element]) -> Vec<(Option<String>, String)> {
    let mut counters: [Option<(&str, i64, i64)>; LEVELS] = Default::default();
    let mut paragraphs = Vec::new();
    for paragraph in body.all("p") {
        let own = paragraph.child("pPr");
        let level = own.and_then(|it| it.number("lvl")).unwrap_or(0).clamp(0, LEVELS as i64 - 1);
        let (level, name) = (level as usize, format!("lvl{}pPr", level + 1));
        let styles = body.child("lstStyle").into_iter().chain(inherited.iter().copied());
        let mut layers = own.into_iter().chain(styles.filter_map(|style| style.child(&name)));
        let bullet = layers.find_map(|layer| {
            ["buNone", "buAutoNum", "buChar"].into_iter().find_map(|name| layer.child(name))
        });
        if !paragraph.has("r") && paragraph.find("t").is_empty() {
            continue;
        }
        counters[level + 1..].fill(None);
        let scheme =
            bullet.and_then(|it| Some((it.attribute("type")?, it.number("startAt").unwrap_or(1))));
        counters[level] = scheme.map(|(kind, start)| match counters[level] {
            Some((last_kind, last_start, count)) if (last_kind, last_start) == (kind, start) => {
                (kind, start, count + 1)
            }
            _ => (kind, start, start),
        });
        let label = match counters[level] {
            Some((kind, _, count)) => Some(label(kind, count)),
            None => bullet.filter(|it| it.name == "buChar").map(|_| BULLET.to_owned()),
        };
        paragraphs.push((label, text(paragraph)));
    }
    paragraphs
}

/// Of a title, a cell or a note.
pub(super) fn joined(body: &Element) -> String {
    let line = |(label, text): (Option<String>, String)| match label.filter(|it| it != BULLET) {
        Some(label) => format!("{label} {text}"),
        None => text,
    };
    Vec::from_iter(paragraphs(body, &[]).into_iter().map(line)).join("\n")
}

/// A scheme is named for its numerals and its marks: `alphaLcParenR`.
fn label(scheme: &str, count: i64) -> String {
    let kinds = [
        ("alphaLc", Numerals::LowerLetter),
        ("alphaUc", Numerals::UpperLetter),
        ("romanLc", Numerals::LowerRoman),
        ("romanUc", Numerals::UpperRoman),
        ("circleNum", Numerals::Circled),
        ("ea1", Numerals::Chinese),
    ];
    let kind = kinds.into_iter().find(|(prefix, _)| scheme.starts_with(prefix));
    let number = kind.map_or(Numerals::Arabic, |(_, numerals)| numerals).write(count);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => format!("{number})"),
        _ if scheme.ends_with("Period") => format!("{number}."),
        _ => number,
    }
}

fn text(paragraph: &Element) -> String {
    let mut line = Inline::default();
    for run in &paragraph.children {
        let properties = run.child("rPr");
        let is_struck =
            properties.and_then(|it| it.attribute("strike")).is_some_and(|it| it != "noStrike");
        match (run.name.as_str(), run.child("t")) {
            ("br", _) => line.push("\n"),
            ("r" | "fld", Some(text)) if !is_struck => {
                let position = match properties.and_then(|it| it.attribute("baseline")) {
                    Some(shift) if shift.starts_with('-') => Position::Lowered,
                    Some(shift) if !shift.starts_with('0') => Position::Raised,
                    _ => Position::Baseline,
                };
                let font =
                    |kind| Some(Font::named(properties?.child(kind)?.attribute("typeface")?));
                for c in text.text.chars() {
                    let is_private = ('\u{F000}'..='\u{F0FF}').contains(&c);
                    let font = font("sym").filter(|_| is_private).or_else(|| font("latin"));
                    line.at(position).push_str(&font.unwrap_or_default().read(&c.to_string()));
                }
            }
            _ => run.find("oMath").into_iter().for_each(|it| line.push_apart(&math::text(it))),
        }
    }
    line.take()
}
