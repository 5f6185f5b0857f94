//! A draft as the rules see it: sentences, without code.

use inkloop_core::text;
use inkloop_documents::terms;

use super::lexicon::{COMMON, Tokens};

/// Short enough that a finding holds it whole.
const QUOTE_TOKENS: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block {
    Paragraph,
    Item,
    Heading,
    Quotation,
    Row,
}

pub struct Sentence {
    /// From 1.
    pub section: u32,
    /// Counts blocks through the section.
    pub paragraph: usize,
    pub block: Block,
    pub tokens: Tokens,
    /// Stems and pairs of characters, without function words.
    pub terms: Vec<String>,
    pub size: f64,
    markdown: String,
}

impl Sentence {
    /// Its start, exactly as the draft has it.
    pub fn quote(&self) -> &str {
        text::head(&self.markdown, QUOTE_TOKENS)
    }

    /// Whether the author says it, as opposed to quoting or labelling something.
    pub fn is_statement(&self) -> bool {
        matches!(self.block, Block::Paragraph | Block::Item)
    }
}

pub struct Prose {
    pub sentences: Vec<Sentence>,
    pub size: f64,
    section_sizes: Vec<f64>,
}

impl Prose {
    pub fn read(sections: &[&str]) -> Self {
        let mut sentences = Vec::new();
        let mut section_sizes = Vec::new();
        for (markdown, section) in sections.iter().zip(1..) {
            let first = sentences.len();
            for (paragraph, (block, body)) in blocks(markdown).into_iter().enumerate() {
                for range in text::sentences(&body) {
                    let markdown = body[range].to_owned();
                    let tokens = Tokens::new(text::plain(&markdown).trim());
                    let (size, terms) = (size(tokens.text()), content_terms(&tokens));
                    if size > 0.0 {
                        sentences.push(Sentence {
                            section,
                            paragraph,
                            block,
                            tokens,
                            terms,
                            size,
                            markdown,
                        });
                    }
                }
            }
            section_sizes.push(total_size(&sentences[first..]));
        }
        Self { size: total_size(&sentences), sentences, section_sizes }
    }

    pub fn section_size(&self, section: u32) -> f64 {
        self.section_sizes[section as usize - 1]
    }

    pub fn sections(&self) -> impl Iterator<Item = &[Sentence]> {
        self.sentences.chunk_by(|a, b| a.section == b.section)
    }

    pub fn paragraphs(&self) -> impl Iterator<Item = &[Sentence]> {
        self.sentences.chunk_by(|a, b| (a.section, a.paragraph) == (b.section, b.paragraph))
    }

    pub fn statements(&self) -> impl Iterator<Item = &Sentence> {
        self.sentences.iter().filter(|sentence| sentence.is_statement())
    }

    pub fn own_words(&self) -> impl Iterator<Item = &Sentence> {
        self.sentences.iter().filter(|sentence| sentence.block != Block::Quotation)
    }
}

/// In English words, so that one set of thresholds serves both languages.
pub fn size(plain: &str) -> f64 {
    inkloop_style::Unit::Words.of(plain)
}

pub fn total_size<'a>(sentences: impl IntoIterator<Item = &'a Sentence>) -> f64 {
    sentences.into_iter().map(|sentence| sentence.size).sum()
}

pub fn content_terms(tokens: &Tokens) -> Vec<String> {
    terms(&tokens.without(&[&COMMON]))
}

/// Each block on one line, without its marker.
fn blocks(markdown: &str) -> Vec<(Block, String)> {
    let mut found: Vec<(Block, String)> = Vec::new();
    let mut fence: Option<&str> = None;
    let mut is_open = false;
    for line in markdown.lines() {
        let bare = line.trim();
        let last = found.last().map(|(block, _)| *block);
        let is_indented = line.starts_with("    ") || line.starts_with('\t');
        if let Some(opener) = fence {
            fence = fence.filter(|_| !bare.starts_with(opener));
        } else if bare.starts_with("```") || bare.starts_with("~~~") {
            let marks = bare.bytes().take_while(|&mark| mark == bare.as_bytes()[0]).count();
            fence = Some(&bare[..marks]).filter(|_| !bare[marks..].contains("```"));
            is_open = false;
        } else if bare.is_empty() || (is_indented && !is_open && last != Some(Block::Item)) {
            is_open = false;
        } else {
            let (block, body) = classify(bare);
            let continues =
                block == Block::Paragraph || (block == Block::Quotation && last == Some(block));
            match found.last_mut() {
                Some((_, text)) if is_open && continues => text.extend([" ", body]),
                _ => found.push((block, body.to_owned())),
            }
            is_open = !matches!(block, Block::Heading | Block::Row);
        }
    }
    found
}

fn classify(line: &str) -> (Block, &str) {
    let (marker, rest) = line.split_once(' ').unwrap_or((line, ""));
    let number = marker.strip_suffix(['.', ')']).filter(|number| number.len() <= 3);
    if marker.bytes().all(|byte| byte == b'#') {
        (Block::Heading, rest)
    } else if matches!(marker, "-" | "*" | "+") || number.is_some_and(|n| n.parse::<u16>().is_ok())
    {
        (Block::Item, rest)
    } else if let Some(quoted) = line.strip_prefix('>') {
        (Block::Quotation, quoted)
    } else if line.starts_with('|') {
        (Block::Row, line)
    } else {
        (Block::Paragraph, line)
    }
}

#[cfg(test)]
mod tests {
    use super::{Block::*, *};

    #[test]
    fn blocks_are_told_apart_and_code_is_left_out() {
        let markdown = "One\ntwo.\n\n    code\n\n````\n```\ncode\n````\n### Head\nText.\n1. Item\n    more\n\n> Said\n> so\n\n| a |\n~~~\nnever closed";
        let found = blocks(markdown);
        let found: Vec<_> = found.iter().map(|(block, body)| (*block, text::fold(body))).collect();
        let expected = [
            (Paragraph, "one two"),
            (Heading, "head"),
            (Paragraph, "text"),
            (Item, "item more"),
            (Quotation, "said so"),
            (Row, "a"),
        ];
        assert_eq!(found, expected.map(|(block, body)| (block, body.to_owned())));
    }
}
