//! A small tree of the WordprocessingML elements that bear on the text.

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

/// The tree is walked by recursion, and no real document nests this deep.
const DEEPEST_NESTING: usize = 128;

/// Other elements are wrappers, and their children move up to take their place.
#[rustfmt::skip]
const KEPT: [&str; 33] = [
    "p", "r", "t", "tab", "br", "cr", "noBreakHyphen", "pPr", "pStyle", "numId", "outlineLvl", "vanish",
    "vertAlign", "tbl", "tr", "tc", "tblHeader", "gridSpan", "vMerge", "txbxContent", "style", "name",
    "basedOn", "footnote", "endnote", "footnoteReference", "endnoteReference", "title",
    "del", "moveFrom", "Fallback", "pPrChange", "rPrChange",
];
/// Deleted and superseded content, and the second copy that a text box keeps for old readers.
const DROPPED: [&str; 5] = ["del", "moveFrom", "Fallback", "pPrChange", "rPrChange"];

#[derive(Default)]
pub(super) struct Element {
    pub name: &'static str,
    /// The `val`, `id` or `styleId` attribute.
    pub value: Option<String>,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn child_value(&self, name: &str) -> Option<&str> {
        self.child(name)?.value.as_deref()
    }

    /// Whether a property is present and not switched off.
    pub fn has(&self, name: &str) -> bool {
        self.child(name)
            .is_some_and(|child| !matches!(child.value.as_deref(), Some("0" | "false" | "off")))
    }

    fn new(tag: &BytesStart) -> Self {
        let local = tag.local_name();
        let Some(name) = KEPT.into_iter().find(|&name| name == local.as_ref()) else {
            return Self::default();
        };
        let mut attributes = tag.attributes().flatten();
        let value = attributes.find(|attribute| {
            matches!(attribute.key.local_name().as_ref(), "val" | "id" | "styleId")
        });
        Self { name, value: value.map(|attribute| attribute.value.into_owned()), ..Self::default() }
    }

    fn adopt(&mut self, child: Element) {
        match child.name {
            "" => self.children.extend(child.children),
            name if DROPPED.contains(&name) => {}
            _ => self.children.push(child),
        }
    }
}

/// `None` if the XML is malformed.
pub(super) fn parse(source: &str) -> Option<Element> {
    let mut reader = Reader::from_str(source);
    let mut open = vec![Element::default()];
    while open.len() <= DEEPEST_NESTING {
        match reader.read_event().ok()? {
            Event::Start(tag) => open.push(Element::new(&tag)),
            Event::Empty(tag) => open.last_mut()?.adopt(Element::new(&tag)),
            Event::End(_) => {
                let closed = open.pop()?;
                open.last_mut()?.adopt(closed);
            }
            Event::Text(text) => open.last_mut()?.text.push_str(&text),
            Event::CData(text) => open.last_mut()?.text.push_str(&text),
            Event::GeneralRef(entity) => {
                let text = &mut open.last_mut()?.text;
                match entity.resolve_char_ref().ok()? {
                    Some(c) => text.push(c),
                    None => text.push_str(resolve_predefined_entity(&entity)?),
                }
            }
            Event::Eof => return open.pop().filter(|_| open.is_empty()),
            _ => {}
        }
    }
    None
}
