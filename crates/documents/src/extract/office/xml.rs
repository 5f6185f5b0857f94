//! A small tree of a part's XML, by local names.

use compact_str::CompactString;
use quick_xml::Reader;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

/// The tree is walked by recursion, and no real document nests this deep.
const DEEPEST_NESTING: usize = 128;

/// Deleted and superseded content, phonetic guides, and the second copy that is kept for old
/// readers. They stay in the tree, but empty.
const EMPTIED: [&str; 9] = [
    "del",
    "moveFrom",
    "pPrChange",
    "rPrChange",
    "trPrChange",
    "tcPrChange",
    "rt",
    "rPh",
    "Fallback",
];
/// Their children move up to take their place.
const WRAPPERS: [&str; 6] = ["sdt", "sdtContent", "customXml", "ins", "AlternateContent", "Choice"];

#[derive(Default)]
pub(super) struct Element {
    pub name: CompactString,
    attributes: Box<[(CompactString, CompactString)]>,
    pub text: CompactString,
    pub children: Vec<Element>,
}

impl Element {
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Element> {
        path.iter().try_fold(self, |element, name| element.child(name))
    }

    /// The outermost elements of this name, at any depth.
    pub fn find(&self, name: &str) -> Vec<&Element> {
        let each = self.children.iter();
        each.flat_map(|child| if child.name == name { vec![child] } else { child.find(name) })
            .collect()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        let mut attributes = self.attributes.iter();
        attributes.find(|(key, _)| key.rsplit(':').next() == Some(name)).map(|(_, it)| it.as_str())
    }

    /// The `r:id` attribute, which may stand beside a plain `id`.
    pub fn relationship(&self) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.ends_with(":id")).map(|(_, it)| it.as_str())
    }

    pub fn number(&self, attribute: &str) -> Option<i64> {
        self.attribute(attribute)?.parse::<i32>().ok().map(i64::from)
    }

    pub fn is_set(&self, attribute: &str) -> bool {
        matches!(self.attribute(attribute), Some("1" | "true"))
    }

    pub fn child_value(&self, name: &str) -> Option<&str> {
        self.child(name)?.attribute("val")
    }

    pub fn child_number(&self, name: &str) -> Option<i64> {
        self.child(name)?.number("val")
    }

    /// Whether a property is switched on, if it is there.
    pub fn switch(&self, name: &str) -> Option<bool> {
        Some(!matches!(self.child(name)?.attribute("val"), Some("0" | "false" | "off")))
    }

    pub fn has(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    fn new(tag: &BytesStart) -> Self {
        let mut attributes = tag.attributes();
        let attributes = attributes.with_checks(false).flatten().filter_map(|attribute| {
            let key: &str = attribute.key.as_ref();
            Some((key.into(), CompactString::new(unescape(&attribute.value).ok()?)))
        });
        let local = tag.local_name();
        let name: &str = local.as_ref();
        Self { name: name.into(), attributes: attributes.collect(), ..Self::default() }
    }

    fn adopt(&mut self, mut child: Element) {
        if WRAPPERS.contains(&child.name.as_str()) {
            return self.children.append(&mut child.children);
        }
        if EMPTIED.contains(&child.name.as_str()) {
            child.children.clear();
        }
        child.children.shrink_to_fit();
        self.children.push(child);
    }
}

/// The root element; `None` if the XML is malformed. Each element is shown to `keep` as it ends,
/// so that a long sheet can be read without being held whole.
pub(super) fn parse(source: &str, mut keep: impl FnMut(&Element) -> bool) -> Option<Element> {
    let mut reader = Reader::from_str(source);
    let mut open = vec![Element::default()];
    while open.len() <= DEEPEST_NESTING {
        let mut closed = None;
        match reader.read_event().ok()? {
            Event::Start(tag) => open.push(Element::new(&tag)),
            Event::Empty(tag) => closed = Some(Element::new(&tag)),
            Event::End(_) => closed = open.pop(),
            Event::Text(text) => open.last_mut()?.text.push_str(&text),
            Event::CData(text) => open.last_mut()?.text.push_str(&text),
            Event::GeneralRef(entity) => {
                let text = &mut open.last_mut()?.text;
                match entity.resolve_char_ref().ok()? {
                    Some(c) => text.push(c),
                    None => text.push_str(resolve_predefined_entity(&entity)?),
                }
            }
            Event::Eof => return open.pop().filter(|_| open.is_empty())?.children.pop(),
            _ => {}
        }
        if let Some(closed) = closed.filter(&mut keep) {
            open.last_mut()?.adopt(closed);
        }
    }
    None
}
