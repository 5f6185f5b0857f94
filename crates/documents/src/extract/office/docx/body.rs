//! Paragraphs, tables and notes of a Word document.

use std::collections::HashMap;
use std::mem::take;

use super::fields;
use super::lists::Lists;
use super::styles::Styles;
use crate::extract::blocks::{BULLET, Blocks};
use crate::extract::inline::Inline;
use crate::extract::office::xml::Element;
use crate::extract::office::{charts, math};
use crate::extract::symbols::Font;
use crate::extract::table::{self, Header};
use crate::extract::typed;

/// Word's own limit on the columns of a table.
const WIDEST_SPAN: i64 = 63;

pub(super) struct Body<'a> {
    pub styles: Styles<'a>,
    pub lists: Lists<'a>,
    /// By kind and id.
    pub notes: HashMap<(&'a str, &'a str), &'a Element>,
    /// By relationship id.
    pub charts: HashMap<&'a str, &'a Element>,
    /// Notes, text boxes and charts of the open block, which are written after it.
    pub cited: Vec<&'a Element>,
}

#[derive(Default)]
struct Paragraph<'a> {
    style: Option<&'a str>,
    text: Inline,
    field_code: String,
}

impl<'a> Body<'a> {
    pub fn write(&mut self, container: &'a Element, out: &mut Blocks) {
        // Paragraphs with tabs, which may be the rows of a table.
        let mut tabbed = Vec::new();
        for block in &container.children {
            let (label, text) =
                if block.name == "p" { self.paragraph(block) } else { (None, String::new()) };
            let level = block.child("pPr").and_then(|it| self.styles.heading_level(it));
            if text.contains('\t') && label.is_none() && level.is_none() && self.cited.is_empty() {
                tabbed.push(text);
                continue;
            }
            write_tabbed(&take(&mut tabbed), out);
            match (level, label) {
                _ if block.name == "tbl" => {
                    let (rows, header) = self.table(block);
                    table::write(rows, header, out);
                }
                (Some(level), label) => out.heading(level, &numbered(label, &text, false)),
                (None, Some(label)) => out.item(&label, &text),
                (None, None) => out.paragraph(&text),
            }
            self.write_cited(out);
        }
        write_tabbed(&tabbed, out);
    }

    fn write_cited(&mut self, out: &mut Blocks) {
        for aside in take(&mut self.cited) {
            match aside.name.as_str() {
                "chartSpace" => charts::write(aside, out),
                "txbxContent" => self.write(aside, out),
                _ => match self.text(aside).trim() {
                    "" => {}
                    note => out.paragraph(&format!("({note})")),
                },
            }
        }
    }

    fn table(&mut self, element: &'a Element) -> (Vec<Vec<String>>, Header) {
        let columns = |properties: Option<&Element>, name| {
            Some(properties?.child_number(name)?.clamp(0, WIDEST_SPAN) as usize)
        };
        let mut rows: Vec<Vec<String>> = Vec::new();
        for row_element in element.all("tr").filter(|row| row.at(&["trPr", "del"]).is_none()) {
            let skipped = columns(row_element.child("trPr"), "gridBefore").unwrap_or(0);
            let mut row = vec![String::new(); skipped];
            for cell in row_element.all("tc") {
                let (column, properties) = (row.len(), cell.child("tcPr"));
                let merge = properties.and_then(|properties| properties.child("vMerge"));
                let continues =
                    merge.is_some_and(|merge| merge.attribute("val") != Some("restart"));
                let above = rows.last().and_then(|above| above.get(column)).filter(|_| continues);
                row.push(above.cloned().unwrap_or_else(|| self.text(cell)));
                row.resize(
                    column + columns(properties, "gridSpan").unwrap_or(1).max(1),
                    String::new(),
                );
            }
            rows.push(row);
        }
        let is_marked = element.at(&["tr", "trPr"]).is_some_and(|first| first.has("tblHeader"));
        (rows, if is_marked { Header::Marked } else { Header::Unmarked })
    }

    /// Of a cell or a note.
    fn text(&mut self, container: &'a Element) -> String {
        let mut lines = Vec::new();
        for block in &container.children {
            if block.name == "p" {
                let (label, text) = self.paragraph(block);
                // A column of running numbers has nothing else in its cells.
                lines.push(numbered(label, &text, container.all("p").count() == 1));
            } else if block.name == "tbl" {
                let (rows, header) = self.table(block);
                lines.push(table::nested(rows, header));
            }
        }
        lines.join("\n")
    }

    /// Its number or bullet, and its text.
    fn paragraph(&mut self, element: &'a Element) -> (Option<String>, String) {
        let properties = element.child("pPr");
        let style = properties.and_then(|properties| properties.child_value("pStyle"));
        let mut paragraph = Paragraph { style, ..Paragraph::default() };
        self.collect(element, &mut paragraph);
        let text = paragraph.text.take();
        let is_deleted = |properties: &&Element| {
            let mark = properties.child("rPr");
            text.is_empty()
                && mark.is_some_and(|it| it.has("del") || it.has("moveFrom") || it.has("vanish"))
        };
        let counted = properties.filter(|properties| !is_deleted(properties));
        (counted.and_then(|properties| self.lists.label(properties, &self.styles)), text)
    }

    fn collect(&mut self, element: &'a Element, paragraph: &mut Paragraph<'a>) {
        for child in &element.children {
            match child.name.as_str() {
                "pPr" => {}
                _ if is_watermark(child) => {}
                "r" => self.collect_run(child, paragraph),
                "oMath" => paragraph.text.push_apart(&math::text(child)),
                "txbxContent" => self.cited.push(child),
                "chart" => {
                    self.cited.extend(child.relationship().and_then(|id| self.charts.remove(id)))
                }
                _ => match child.attribute("instr").and_then(fields::drawn) {
                    Some(drawn) => paragraph.text.push_apart(&drawn),
                    None => self.collect(child, paragraph),
                },
            }
        }
    }

    fn collect_run(&mut self, run: &'a Element, paragraph: &mut Paragraph<'a>) {
        let style = self.styles.of_run(run, paragraph.style);
        if !style.is_current {
            return;
        }
        for child in &run.children {
            let text = paragraph.text.at(style.position);
            match child.name.as_str() {
                "rPr" => {}
                "t" => text.push_str(&style.font.read(&child.text)),
                "sym" => text.extend(symbol(child)),
                "noBreakHyphen" => text.push('-'),
                "tab" | "ptab" => paragraph.text.push("\t"),
                "br" | "cr" => paragraph.text.push("\n"),
                "instrText" => paragraph.field_code.push_str(&child.text),
                "fldChar" => {
                    let code = take(&mut paragraph.field_code);
                    let has_no_result = child.attribute("fldCharType") == Some("end");
                    if let Some(drawn) = fields::drawn(&code).filter(|_| has_no_result) {
                        paragraph.text.push_apart(&drawn);
                    }
                }
                name @ ("footnoteReference" | "endnoteReference") => {
                    let id = child.attribute("id").unwrap_or_default();
                    self.cited.extend(self.notes.remove(&(name.trim_end_matches("Reference"), id)));
                }
                _ => self.collect(child, paragraph),
            }
        }
    }
}

/// A watermark is usually in a page's header, which is not read. Elsewhere its name tells.
fn is_watermark(shape: &Element) -> bool {
    let name = match shape.name.as_str() {
        "shape" => shape.attribute("id"),
        "anchor" => shape.child("docPr").and_then(|naming| naming.attribute("name")),
        _ => None,
    };
    name.is_some_and(|name| name.to_lowercase().contains("watermark"))
}

fn symbol(element: &Element) -> Option<String> {
    let code = char::from_u32(u32::from_str_radix(element.attribute("char")?, 16).ok()?)?;
    Some(Font::named(element.attribute("font").unwrap_or("Symbol")).read(&code.to_string()))
}

fn numbered(label: Option<String>, text: &str, may_stand_alone: bool) -> String {
    match label.filter(|label| label != BULLET && (may_stand_alone || !text.trim().is_empty())) {
        Some(label) => format!("{label} {text}"),
        None => text.to_owned(),
    }
}

fn write_tabbed(paragraphs: &[String], out: &mut Blocks) {
    if !typed::write(paragraphs, out) {
        paragraphs.iter().for_each(|paragraph| out.paragraph(paragraph));
    }
}
