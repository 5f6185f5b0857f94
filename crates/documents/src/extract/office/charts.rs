//! A chart, as the table of the values that it draws.

use std::collections::BTreeMap;

use super::xlsx::shown;
use super::xml::Element;
use crate::extract::blocks::Blocks;
use crate::extract::table::{self, Header};

/// Excel's own limit.
const MOST_SERIES: usize = 255;

pub(super) fn write(chart: &Element, out: &mut Blocks) {
    for title in chart.find("title") {
        out.paragraph(&words(title));
    }
    let all_series = chart.find("ser");
    let mut names = vec![String::new()];
    // A series may name its own categories, and leaves out the points that are empty.
    let mut rows: BTreeMap<(i64, String), Vec<String>> = BTreeMap::new();
    for series in all_series.into_iter().take(MOST_SERIES) {
        let data = |names: [&str; 2]| names.iter().find_map(|name| series.child(name)).map(points);
        let categories = data(["cat", "xVal"]).unwrap_or_default();
        for (index, value) in data(["val", "yVal"]).unwrap_or_default() {
            let category = categories.get(&index).cloned().unwrap_or_default();
            let row = rows.entry((index, category.clone())).or_insert_with(|| vec![category]);
            row.resize(names.len(), String::new());
            row.push(value);
        }
        names.push(series.child("tx").map(words).unwrap_or_default());
    }
    if !rows.is_empty() {
        table::write([names].into_iter().chain(rows.into_values()).collect(), Header::Marked, out);
    }
}

fn words(element: &Element) -> String {
    element.find("t").into_iter().chain(element.find("v")).map(|it| it.text.as_str()).collect()
}

/// By index. Categories in several levels come innermost first, and a group names only its start.
fn points(data: &Element) -> BTreeMap<i64, String> {
    let format = data.find("formatCode").first().map(|code| code.text.as_str());
    let level = |level: &Element| -> BTreeMap<i64, String> {
        let point = |point: &Element| {
            let value = point.child("v")?.text.as_str();
            let format = point.attribute("formatCode").or(format);
            let number = value.parse().ok().zip(format);
            let text = number.map_or(value.to_owned(), |(number, code)| shown(number, code, false));
            Some((point.number("idx")?, text))
        };
        level.find("pt").into_iter().filter_map(point).collect()
    };
    let levels = data.find("lvl");
    let mut points = level(levels.first().unwrap_or(&data));
    for groups in levels.iter().skip(1).take(3).map(|groups| level(groups)) {
        for (index, name) in &mut points {
            if let Some((_, group)) = groups.range(..=*index).next_back() {
                *name = format!("{group} {name}");
            }
        }
    }
    points
}
