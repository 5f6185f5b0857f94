//! A paragraph's and a run's properties, which they may have from their styles.

use std::collections::HashMap;

use crate::extract::inline::Position;
use crate::extract::office::xml::Element;
use crate::extract::symbols::Font;

const LONGEST_LINEAGE: usize = 10;
/// A smaller shift, in half points, only lines text up with a picture or another font.
const SCRIPT_SHIFT: i64 = 5;

pub(super) struct Styles<'a> {
    by_id: HashMap<&'a str, &'a Element>,
}

pub(super) struct RunStyle {
    /// Neither hidden nor struck out.
    pub is_current: bool,
    pub position: Position,
    pub font: Font,
}

impl<'a> Styles<'a> {
    pub fn new(root: &'a Element) -> Self {
        let styles = root.all("style");
        Self { by_id: styles.filter_map(|it| Some((it.attribute("styleId")?, it))).collect() }
    }

    /// A style, and then those that it is based on.
    pub fn lineage(&self, id: Option<&str>) -> impl Iterator<Item = &'a Element> + use<'a, '_> {
        let first = id.and_then(|id| self.by_id.get(id).copied());
        std::iter::successors(first, |style| self.by_id.get(style.child_value("basedOn")?).copied())
            .take(LONGEST_LINEAGE)
    }

    /// Style ids vary with Word's language; the names of built-in styles do not.
    pub fn heading_level(&self, properties: &Element) -> Option<usize> {
        let outline = |properties: &Element| Some(properties.child_number("outlineLvl")? + 1);
        let of_style = |style: &Element| {
            let name = style.child_value("name").unwrap_or_default().to_lowercase();
            let level = name.strip_prefix("heading ").and_then(|level| level.parse().ok());
            level.or((name == "title").then_some(1)).or_else(|| outline(style.child("pPr")?))
        };
        let styled = self.lineage(properties.child_value("pStyle")).find_map(of_style);
        let mut levels = styled.into_iter().chain(outline(properties));
        levels.find(|level| (1..=9).contains(level)).map(|level| level as usize)
    }

    pub fn of_run(&self, run: &Element, paragraph_style: Option<&str>) -> RunStyle {
        let own = run.child("rPr");
        let styles = self.lineage(own.and_then(|own| own.child_value("rStyle")));
        let styles = styles.chain(self.lineage(paragraph_style));
        let inherited = styles.filter_map(|style| style.child("rPr"));
        let mut layers = Vec::from_iter(own);
        inherited.for_each(|layer| layers.push(layer));

        let is_on = |name| layers.iter().find_map(|layer| layer.switch(name)) == Some(true);
        let shift = layers.iter().find_map(|layer| layer.child_number("position")).unwrap_or(0);
        let position = match layers.iter().find_map(|layer| layer.child_value("vertAlign")) {
            Some("superscript") => Position::Raised,
            Some("subscript") => Position::Lowered,
            _ if shift >= SCRIPT_SHIFT => Position::Raised,
            _ if shift <= -SCRIPT_SHIFT => Position::Lowered,
            _ => Position::Baseline,
        };
        let font = layers.iter().filter_map(|layer| layer.child("rFonts")).find_map(|fonts| {
            ["asciiTheme", "ascii", "hAnsi"].into_iter().find_map(|name| fonts.attribute(name))
        });
        RunStyle {
            is_current: !["vanish", "strike", "dstrike"].into_iter().any(is_on),
            position,
            font: font.map(Font::named).unwrap_or_default(),
        }
    }
}
