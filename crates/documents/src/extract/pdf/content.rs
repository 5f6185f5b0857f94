//! Rewrites each page as the few text operators that the extractor handles well.
//!
//! Left alone, it panics on some colour spaces, parses pictures as text, skips the `'` and `"`
//! operators, misplaces forms, and overflows the stack on a form that draws itself.

use std::collections::HashMap;
use std::io::{self, Read};

use encoding_rs::Encoding;
use flate2::read::ZlibDecoder;
use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream, dictionary};

use super::{UNPACKED_LIMIT, damaged, fonts};
use crate::DocumentError;

const DEEPEST_NESTING: usize = 16;
/// What drawing a form costs beyond its bytes, so that empty forms cannot multiply for ever.
const FORM_COST: u64 = 256;

pub(super) fn keep_only_text(document: &mut Document) -> Result<(), DocumentError> {
    let mut budget = UNPACKED_LIMIT;
    for page_id in document.get_pages().into_values() {
        let mut page = Page {
            document,
            budget,
            operations: Vec::new(),
            fonts: Dictionary::new(),
            names: HashMap::new(),
            encoding: None,
            saved_encodings: Vec::new(),
        };
        let content = page_content(document, page_id).ok_or_else(damaged)?;
        page.add(&content, inherited_resources(document, page_id), 0)?;
        budget = page.budget;
        let resources = dictionary! { "Font" => page.fonts };
        let content = Content { operations: page.operations }.encode().map_err(|_| damaged())?;
        let content_id = document.add_object(Stream::new(Dictionary::new(), content));
        let dictionary = document.get_dictionary_mut(page_id).map_err(|_| damaged())?;
        dictionary.set("Contents", content_id);
        dictionary.set("Resources", resources);
        // Required by the extractor, though only relative positions are used.
        dictionary.set("MediaBox", [0, 0, 1, 1].map(Object::from).to_vec());
    }
    Ok(())
}

fn page_content(document: &Document, page: ObjectId) -> Option<Vec<u8>> {
    let ids = document.get_page_contents(page);
    let streams =
        ids.iter().map(|&id| unpacked(document.get_object(id).and_then(Object::as_stream).ok()?));
    Some(streams.collect::<Option<Vec<_>>>()?.join(&b'\n'))
}

/// `None` for a corrupt stream, of which the parser would quietly keep the start.
fn unpacked(stream: &Stream) -> Option<Vec<u8>> {
    let filters = stream.filters().unwrap_or_default();
    if let [outer @ .., b"FlateDecode"] = &filters[..] {
        let outer: Vec<Object> = outer.iter().map(|name| Object::Name(name.to_vec())).collect();
        let deflated = Stream::new(dictionary! { "Filter" => outer }, stream.content.clone())
            .get_plain_content()
            .ok()?;
        let mut inflated = ZlibDecoder::new(&deflated[..]).take(UNPACKED_LIMIT);
        let outcome = io::copy(&mut inflated, &mut io::sink());
        // Some writers leave out the final checksum.
        if outcome.is_err_and(|error| error.kind() != io::ErrorKind::UnexpectedEof)
            || inflated.limit() == 0
        {
            return None;
        }
    }
    stream.get_plain_content().ok()
}

fn entry<'a>(
    document: &'a Document,
    dictionary: &'a Dictionary,
    key: &[u8],
) -> Option<&'a Dictionary> {
    dictionary.get_deref(key, document).and_then(Object::as_dict).ok()
}

fn inherited_resources(document: &Document, page: ObjectId) -> Option<&Dictionary> {
    let lineage = std::iter::successors(document.get_dictionary(page).ok(), |node| {
        entry(document, node, b"Parent")
    });
    lineage.take(DEEPEST_NESTING).find_map(|node| entry(document, node, b"Resources"))
}

struct Page<'a> {
    document: &'a Document,
    budget: u64,
    operations: Vec<Operation>,
    fonts: Dictionary,
    /// New names by font, since a form may use a page's name for another font.
    names: HashMap<*const Object, String>,
    /// Of the current font's strings, and of those that `q` saved.
    encoding: Option<&'static Encoding>,
    saved_encodings: Vec<Option<&'static Encoding>>,
}

impl<'a> Page<'a> {
    fn add(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        depth: usize,
    ) -> Result<(), DocumentError> {
        if depth > DEEPEST_NESTING {
            return Err(damaged());
        }
        let left = self.budget.checked_sub(content.len() as u64 + FORM_COST);
        self.budget = left.ok_or_else(|| DocumentError::unpacks_too_large(UNPACKED_LIMIT))?;
        for Operation { operator, operands } in
            Content::decode(content).map_err(|_| damaged())?.operations
        {
            match (operator.as_str(), &operands[..]) {
                ("BT" | "ET" | "q" | "Q" | "cm" | "Tc" | "Tw" | "Tz" | "TL" | "Ts", _)
                | ("Tm" | "Td" | "TD" | "T*" | "Tj" | "TJ", _) => self.push(&operator, operands),
                ("'" | "\"", [.., text]) => {
                    self.push("T*", Vec::new());
                    self.push("Tj", vec![text.clone()]);
                }
                ("Tf", [name, size]) => {
                    if let Some((listed, font)) = self.resource(resources, b"Font", name) {
                        let name = self.font_name(listed);
                        self.encoding = fonts::string_encoding(font);
                        self.push("Tf", vec![name.into(), size.clone()]);
                    }
                }
                ("Do", [name]) => {
                    if let Some((_, Object::Stream(form))) =
                        self.resource(resources, b"XObject", name)
                    {
                        self.add_form(form, resources, depth)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_form(
        &mut self,
        form: &'a Stream,
        outer: Option<&'a Dictionary>,
        depth: usize,
    ) -> Result<(), DocumentError> {
        if !matches!(form.dict.get(b"Subtype").and_then(Object::as_name), Ok(b"Form")) {
            return Ok(());
        }
        self.push("q", Vec::new());
        if let Ok(matrix) = form.dict.get(b"Matrix").and_then(Object::as_array) {
            self.push("cm", matrix.clone());
        }
        let content = unpacked(form).ok_or_else(damaged)?;
        self.add(&content, entry(self.document, &form.dict, b"Resources").or(outer), depth + 1)?;
        self.push("Q", Vec::new());
        Ok(())
    }

    /// A resource as it is listed, which is usually a reference, and the resource itself.
    fn resource(
        &self,
        resources: Option<&'a Dictionary>,
        kind: &[u8],
        name: &Object,
    ) -> Option<(&'a Object, &'a Object)> {
        let listed = entry(self.document, resources?, kind)?.get(name.as_name().ok()?).ok()?;
        Some((listed, self.document.dereference(listed).ok()?.1))
    }

    fn font_name(&mut self, font: &'a Object) -> String {
        let next_name = format!("F{}", self.names.len());
        let name = self.names.entry(font).or_insert_with(|| {
            self.fonts.set(next_name.as_str(), font.clone());
            next_name
        });
        name.clone()
    }

    fn push(&mut self, operator: &str, mut operands: Vec<Object>) {
        match (operator, self.encoding) {
            ("q", current) => self.saved_encodings.push(current),
            ("Q", current) => self.encoding = self.saved_encodings.pop().unwrap_or(current),
            ("Tj" | "TJ", Some(encoding)) => {
                operands.iter_mut().for_each(|text| fonts::transcode(text, encoding))
            }
            _ => {}
        }
        self.operations.push(Operation::new(operator, operands));
    }
}
