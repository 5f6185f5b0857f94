//! The one writer of extracted text, so that every format comes out alike.

use unicode_normalization::UnicodeNormalization;

use super::Document;
use super::symbols::without_private_codes;
use crate::characters::{clean, without_lookalikes};
use crate::{DocumentError, MAX_TEXT_BYTES};

pub(super) const BULLET: &str = "-";

#[derive(Default)]
pub(super) struct Blocks {
    title: Option<String>,
    text: String,
    is_in_list: bool,
    blank_pages: Vec<u32>,
}

impl Blocks {
    /// The first title offered wins.
    pub fn title(&mut self, title: &str) {
        if self.title.is_none() {
            self.title = Some(one_line(title)).filter(|title| !title.is_empty());
        }
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        let text = one_line(text);
        if text.is_empty() {
            return;
        }
        if level <= 1 && self.text.is_empty() {
            self.title(&text);
        }
        self.push("\n\n", &format!("{} {text}", "#".repeat(level.clamp(1, 6))));
        self.is_in_list = false;
    }

    /// Line breaks in `text` are kept.
    pub fn paragraph(&mut self, text: &str) {
        let mut separator = "\n\n";
        for line in text.lines().map(one_line).filter(|line| !line.is_empty()) {
            // The indent keeps a comment in code from passing for a heading.
            self.push(separator, &if line.starts_with('#') { format!(" {line}") } else { line });
            self.is_in_list = false;
            separator = "\n";
        }
    }

    /// `label` is its number, or [`BULLET`].
    pub fn item(&mut self, label: &str, text: &str) {
        let text = one_line(text);
        if !text.is_empty() {
            self.push(
                if self.is_in_list { "\n" } else { "\n\n" },
                &format!("{} {text}", one_line(label)),
            );
            self.is_in_list = true;
        }
    }

    pub fn append(&mut self, other: Self) {
        if !other.is_empty() {
            self.push("\n\n", &other.text);
            self.is_in_list = false;
        }
    }

    pub fn blank_page(&mut self, number: u32) {
        self.blank_pages.push(number);
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Past the limit nothing more is kept, and [`Self::finish`] refuses the document.
    pub fn is_overfull(&self) -> bool {
        self.text.len() > MAX_TEXT_BYTES
    }

    pub fn finish(self) -> Result<Document, DocumentError> {
        if self.is_overfull() {
            return Err(DocumentError::too_much_text());
        }
        if self.is_empty() {
            return Err(DocumentError::empty());
        }
        Ok(Document {
            title: self.title.as_deref().map(without_lookalikes),
            text: without_lookalikes(&self.text),
            blank_pages: self.blank_pages,
        })
    }

    fn push(&mut self, separator: &str, line: &str) {
        if self.is_overfull() {
            return;
        }
        if !self.is_empty() {
            self.text.push_str(separator);
        }
        self.text.push_str(line);
    }
}

/// Single spaces, composed accents and nothing invisible.
pub(super) fn one_line(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ") {
        return text.trim().to_owned();
    }
    let spaced = clean(text).split_whitespace().collect::<Vec<_>>().join(" ");
    without_private_codes(&spaced).nfc().collect()
}
