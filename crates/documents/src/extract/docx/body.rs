//! Paragraphs, tables and notes of a Word document.

use std::collections::HashMap;
use std::mem::take;

use super::xml::Element;
use crate::extract::blocks::Blocks;
use crate::extract::table::{self, Header};

/// Word's own limit on the columns of a table.
const WIDEST_SPAN: usize = 63;

#[derive(Clone, Copy)]
pub(super) enum Role {
    Heading(usize),
    Item,
    Prose,
}

impl Role {
    /// What a paragraph's or a style's properties make it, if they say.
    pub fn of(properties: &Element) -> Option<Self> {
        match properties.child_value("outlineLvl").and_then(|level| level.parse::<usize>().ok()) {
            Some(level @ 0..9) => Some(Self::Heading(level + 1)),
            _ if properties.has("numId") => Some(Self::Item),
            Some(_) => Some(Self::Prose),
            None => None,
        }
    }
}

pub(super) struct Body<'a> {
    pub styles: HashMap<String, Role>,
    /// By kind and id.
    pub notes: HashMap<(&'a str, &'a str), &'a Element>,
    /// Notes and text boxes of the open block, which are written after it.
    pub cited: Vec<&'a Element>,
}

impl<'a> Body<'a> {
    pub fn write(&mut self, container: &'a Element, out: &mut Blocks) {
        for block in &container.children {
            match block.name {
                "p" => self.write_paragraph(block, out),
                "tbl" => self.write_table(block, out),
                _ => {}
            }
            while !self.cited.is_empty() {
                for aside in take(&mut self.cited) {
                    let text = self.text(aside);
                    let is_note = aside.name != "txbxContent" && !text.trim().is_empty();
                    out.paragraph(&if is_note { format!("({})", text.trim()) } else { text });
                }
            }
        }
    }

    fn write_paragraph(&mut self, paragraph: &'a Element, out: &mut Blocks) {
        let properties = paragraph.child("pPr");
        let styled = properties.and_then(|p| self.styles.get(p.child_value("pStyle")?).copied());
        let text = self.text(paragraph);
        match (styled, properties.and_then(Role::of)) {
            (Some(Role::Heading(level)), _) | (_, Some(Role::Heading(level))) => {
                out.heading(level, &text)
            }
            (Some(Role::Item), _) | (_, Some(Role::Item)) => out.item(&text),
            _ => out.paragraph(&text),
        }
    }

    fn write_table(&mut self, element: &'a Element, out: &mut Blocks) {
        let mut rows: Vec<Vec<String>> = Vec::new();
        for row_element in element.children.iter().filter(|child| child.name == "tr") {
            let mut row = Vec::new();
            for cell in row_element.children.iter().filter(|child| child.name == "tc") {
                let column = row.len();
                let continues_above =
                    cell.has("vMerge") && cell.child_value("vMerge") != Some("restart");
                let above =
                    rows.last().and_then(|above| above.get(column)).filter(|_| continues_above);
                row.push(above.cloned().unwrap_or_else(|| self.text(cell)));
                let span =
                    cell.child_value("gridSpan").and_then(|span| span.parse().ok()).unwrap_or(1);
                row.resize(column + span.clamp(1, WIDEST_SPAN), String::new());
            }
            rows.push(row);
        }
        let is_marked = element.child("tr").is_some_and(|first| first.has("tblHeader"));
        table::write(rows, if is_marked { Header::Marked } else { Header::Unmarked }, out);
    }

    fn text(&mut self, element: &'a Element) -> String {
        let mut text = String::new();
        self.collect(element, &mut text);
        text
    }

    fn collect(&mut self, element: &'a Element, text: &mut String) {
        if element.child_value("vertAlign") == Some("superscript")
            && element.child("t").is_some_and(|t| t.text.starts_with(|c: char| c.is_ascii_digit()))
            && text.ends_with(|c: char| c.is_ascii_digit())
        {
            text.push('^');
        }
        for child in &element.children {
            match child.name {
                "t" => text.push_str(&child.text),
                "tab" => text.push(' '),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "pPr" => {}
                "r" if child.has("vanish") => {}
                "txbxContent" => self.cited.push(child),
                "footnoteReference" | "endnoteReference" => {
                    let key = (
                        child.name.trim_end_matches("Reference"),
                        child.value.as_deref().unwrap_or_default(),
                    );
                    self.cited.extend(self.notes.remove(&key));
                }
                "p" => {
                    self.collect(child, text);
                    text.push('\n');
                }
                _ => self.collect(child, text),
            }
        }
    }
}
