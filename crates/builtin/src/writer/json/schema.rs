//! Compiles a JSON schema into the pieces of its one spelling, `{"a": [1, 2], "b": "c"}`.

use std::ops::RangeInclusive;

use serde_json::Value;

/// Bounds what a schema can demand before the token budget is consulted.
const MAX_MINIMUM: usize = 10_000;

pub enum Piece {
    /// One of these texts, none of which starts another.
    OneOf(Vec<String>),
    /// A string's content and closing quote, with a range of lengths in characters.
    Text(RangeInclusive<usize>),
    Integer(RangeInclusive<i128>),
    /// An array's items and closing bracket.
    List(List),
}

pub struct List {
    pub item: Vec<Piece>,
    pub count: RangeInclusive<usize>,
}

/// The error says what in the schema cannot be kept to.
pub fn compile(schema: &Value) -> Result<Vec<Piece>, String> {
    match pieces(schema)? {
        // Nothing would show where its digits end.
        root if matches!(root[..], [Piece::Integer(_)]) => Err("a bare integer".into()),
        root => Ok(root),
    }
}

fn pieces(schema: &Value) -> Result<Vec<Piece>, String> {
    if let Some(options) = options(schema) {
        if options.is_empty() || options.iter().any(|option| option.is_number()) {
            return Err("an empty or numeric enum".into());
        }
        return Ok(vec![Piece::OneOf(options.iter().map(ToString::to_string).collect())]);
    }
    match schema["type"].as_str() {
        Some("object") => object(schema),
        Some("boolean") => Ok(vec![Piece::OneOf(vec!["true".into(), "false".into()])]),
        Some("integer") => Ok(vec![Piece::Integer(integers(schema)?)]),
        Some("string") => Ok(vec![literal("\""), Piece::Text(sizes(schema, "Length")?)]),
        Some("array") => {
            let list = List { item: pieces(&schema["items"])?, count: sizes(schema, "Items")? };
            Ok(vec![literal("["), Piece::List(list)])
        }
        _ => Err(format!("the type {}", schema["type"])),
    }
}

fn literal(text: &str) -> Piece {
    Piece::OneOf(vec![text.into()])
}

/// An enum whose variants have descriptions arrives as `oneOf` constants.
fn options(schema: &Value) -> Option<Vec<&Value>> {
    if let Some(variants) = schema["oneOf"].as_array() {
        return Some(variants.iter().map(options).collect::<Option<Vec<_>>>()?.concat());
    }
    let listed = schema["enum"].as_array().map(|options| options.iter().collect());
    listed.or_else(|| Some(vec![schema.get("const")?]))
}

fn object(schema: &Value) -> Result<Vec<Piece>, String> {
    let mut all = vec![literal("{")];
    for (index, (key, value)) in schema["properties"].as_object().into_iter().flatten().enumerate()
    {
        let comma = if index == 0 { "" } else { ", " };
        all.push(literal(&format!("{comma}{}: ", Value::from(key.as_str()))));
        all.extend(pieces(value)?);
    }
    all.push(literal("}"));
    Ok(all)
}

fn sizes(schema: &Value, unit: &str) -> Result<RangeInclusive<usize>, String> {
    let bound = |end| schema[format!("{end}{unit}")].as_f64().map(|bound| bound as usize);
    let range = bound("min").unwrap_or(0)..=bound("max").unwrap_or(usize::MAX);
    if range.is_empty() || *range.start() > MAX_MINIMUM {
        return Err(format!("min{unit} {}", range.start()));
    }
    Ok(range)
}

/// An open end stays within 32 bits, which any integer field without stated bounds can hold.
fn integers(schema: &Value) -> Result<RangeInclusive<i128>, String> {
    let bound = |key: &str, round: fn(f64) -> f64| {
        let number = schema[key].as_number()?;
        number.as_i128().or_else(|| Some(i128::from(round(number.as_f64()?) as i64)))
    };
    let (low, high) = (bound("minimum", f64::ceil), bound("maximum", f64::floor));
    let low = low.unwrap_or(high.unwrap_or(0).min(i32::MIN.into()));
    let high = high.unwrap_or(low.max(i32::MAX.into()));
    if low > high {
        return Err(format!("minimum {low} above maximum {high}"));
    }
    Ok(low..=high)
}
