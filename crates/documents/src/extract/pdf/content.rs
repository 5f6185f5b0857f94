//! Rewrites each page as the few text operators that the extractor handles well, and notes what
//! the other operators say of the text.
//!
//! Left alone, it panics on some colour spaces, parses pictures as text, skips the `'` and `"`
//! operators, misplaces forms, and overflows the stack on a form that draws itself.

use std::collections::HashMap;
use std::io::{self, Read};

use encoding_rs::Encoding;
use flate2::read::ZlibDecoder;
use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream, decode_text_string, dictionary};

use super::paint::{self, Drawing, Matrix, Paint, Path, Tag};
use super::{UNPACKED_LIMIT, damaged, fonts};
use crate::DocumentError;
use crate::extract::symbols::Font;

const DEEPEST_NESTING: usize = 16;
/// What drawing a form costs beyond its bytes, so that empty forms cannot multiply for ever.
const FORM_COST: u64 = 256;
/// A longer replacement text may span lines, whose layout it would lose.
const LONGEST_ACTUAL_TEXT: usize = 4;

pub(super) fn keep_only_text(document: &mut Document) -> Result<Vec<Drawing>, DocumentError> {
    let (mut budget, mut drawings) = (UNPACKED_LIMIT, Vec::new());
    for page_id in document.get_pages().into_values() {
        let mut page = Page {
            document,
            budget,
            operations: Vec::new(),
            fonts: Dictionary::new(),
            names: HashMap::new(),
            state: State::default(),
            saved: Vec::new(),
            tags: Vec::new(),
            path: Path::default(),
            drawing: Drawing::default(),
        };
        let content = page_content(document, page_id).ok_or_else(damaged)?;
        page.add(&content, inherited_resources(document, page_id), 0)?;
        budget = page.budget;
        page.add_strike_outs(page_id);
        drawings.push(page.drawing);
        let resources = dictionary! { "Font" => page.fonts };
        let content = Content { operations: page.operations }.encode().map_err(|_| damaged())?;
        let content_id = document.add_object(Stream::new(Dictionary::new(), content));
        let dictionary = document.get_dictionary_mut(page_id).map_err(|_| damaged())?;
        dictionary.set("Contents", content_id);
        dictionary.set("Resources", resources);
        // Required by the extractor, though only relative positions are used.
        dictionary.set("MediaBox", [0, 0, 1, 1].map(Object::from).to_vec());
    }
    Ok(drawings)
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
    state: State,
    saved: Vec<State>,
    /// Of the marked content that is open, innermost last.
    tags: Vec<Tag>,
    path: Path,
    drawing: Drawing,
}

/// What `q` saves.
#[derive(Clone, Copy, Default)]
struct State {
    /// Of the current font's strings.
    encoding: Option<&'static Encoding>,
    font: Font,
    matrix: Matrix,
    ink: paint::Ink,
    /// Of the forms that are being drawn, which fade all that they hold.
    outer_transparency: f64,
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
                        self.state.encoding = fonts::string_encoding(font);
                        self.state.font = fonts::kind(font);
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
                ("g" | "rg" | "k" | "sc" | "scn", colour) => {
                    self.state.ink.set_colour(&paint::numbers(colour));
                }
                ("gs", [name]) => {
                    let settings = self.resource(resources, b"ExtGState", name);
                    if let Some(Ok(alpha)) =
                        settings.map(|(_, it)| it.as_dict()?.get(b"ca")?.as_float())
                    {
                        self.state.ink.transparency =
                            1.0 - f64::from(alpha) * (1.0 - self.state.outer_transparency);
                    }
                }
                ("BMC" | "BDC", [.., last]) => {
                    let named = self.resource(resources, b"Properties", last).map(|(_, it)| it);
                    self.open_tag(named.unwrap_or(last).as_dict().ok());
                }
                ("EMC", _) => _ = self.tags.pop(),
                (operator, operands) => {
                    let (operands, rules) = (paint::numbers(operands), &mut self.drawing.rules);
                    self.path.follow(operator, &operands, &self.state.matrix, rules);
                }
            }
        }
        Ok(())
    }

    fn open_tag(&mut self, properties: Option<&Dictionary>) {
        let (outer, get) =
            (self.tags.last().cloned().unwrap_or_default(), |key: &[u8]| properties?.get(key).ok());
        let actual_text = get(b"ActualText").and_then(|text| decode_text_string(text).ok());
        let actual_text =
            actual_text.filter(|text| (1..=LONGEST_ACTUAL_TEXT).contains(&text.chars().count()));
        self.tags.push(Tag {
            id: get(b"MCID").and_then(|id| id.as_i64().ok()).or(outer.id),
            is_watermark: outer.is_watermark
                || matches!(get(b"Subtype").map(Object::as_name), Some(Ok(b"Watermark"))),
            actual_text: outer.actual_text.or(actual_text.map(Into::into)),
        });
    }

    /// A reviewer's strike-out is no part of the page's content, but is a line all the same.
    fn add_strike_outs(&mut self, page: ObjectId) {
        for annotation in self.document.get_page_annotations(page).unwrap_or_default() {
            let is_strike =
                matches!(annotation.get(b"Subtype").and_then(Object::as_name), Ok(b"StrikeOut"));
            let corners =
                annotation.get_deref(b"QuadPoints", self.document).and_then(Object::as_array);
            let corners = corners.ok().filter(|_| is_strike).map(|it| paint::numbers(it));
            for [x1, y1, x2, y2, x3, y3, x4, y4] in corners.unwrap_or_default().as_chunks::<8>().0 {
                let y = (y1 + y2 + y3 + y4) / 4.0;
                let (left, right) = (x1.min(*x2).min(x3.min(*x4)), x1.max(*x2).max(x3.max(*x4)));
                self.drawing.rules.push(((left, y), (right, y)));
            }
        }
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
        if form.dict.has(b"Group") {
            self.state.outer_transparency = self.state.ink.transparency;
        }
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
        match operator {
            "q" => self.saved.push(self.state),
            "Q" => self.state = self.saved.pop().unwrap_or(self.state),
            "cm" => self.state.matrix.concatenate(&paint::numbers(&operands)),
            "Tj" | "TJ" => {
                let State { encoding, font, ink, .. } = self.state;
                if let Some(encoding) = encoding {
                    operands.iter_mut().for_each(|text| fonts::transcode(text, encoding));
                }
                let strings = match operands.first() {
                    Some(Object::Array(parts)) => {
                        parts.iter().filter(|it| it.as_str().is_ok()).count()
                    }
                    _ => usize::from(operator == "Tj"),
                };
                let paint = Paint { font, ink, tag: self.tags.last().cloned().unwrap_or_default() };
                self.drawing.paints.extend(std::iter::repeat_n(paint, strings));
            }
            _ => {}
        }
        self.operations.push(Operation::new(operator, operands));
    }
}
