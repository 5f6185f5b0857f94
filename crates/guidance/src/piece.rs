//! A text as checks see it: a title and blocks of sentences, without code or pictures.

use std::{cell::LazyCell, ops::Range};

use icu_segmenter::WordSegmenter;
use inkloop_text::{
    self as text,
    blocks::{Kind, blocks},
};

#[derive(Debug, Default)]
pub struct Piece {
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Block {
    pub kind: Kind,
    pub markdown: String,
    /// As a reader sees them.
    pub sentences: Vec<String>,
}

impl Piece {
    pub fn read(markdown: &str) -> Self {
        let (mut piece, markdown) =
            (Self::default(), &*inkloop_article::pictures::without(markdown));
        for (index, block) in blocks(markdown).into_iter().enumerate() {
            let source = &markdown[block.text];
            let plain = text::one_line(&text::prose(source), usize::MAX);
            if index == 0 && source.starts_with("# ") {
                piece.title = plain;
            } else if !plain.is_empty() && !matches!(block.kind, Kind::Code | Kind::Divider) {
                let sentences = text::sentences(&plain).into_iter().map(|at| plain[at].to_owned());
                let (kind, markdown) = (block.kind, source.to_owned());
                piece.blocks.push(Block { kind, markdown, sentences: sentences.collect() });
            }
        }
        piece
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    pub fn paragraphs(&self) -> impl Iterator<Item = &Block> {
        self.of_kind(Kind::Paragraph)
    }

    /// Those of paragraphs and lists.
    pub fn sentences(&self) -> impl DoubleEndedIterator<Item = &str> {
        let prose = self.blocks.iter().filter(|it| matches!(it.kind, Kind::Paragraph | Kind::Item));
        prose.flat_map(|block| &block.sentences).map(String::as_str)
    }

    /// The title, and the sentences of every block.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let sentences = self.blocks.iter().flat_map(|block| &block.sentences);
        [&self.title].into_iter().chain(sentences).map(String::as_str)
    }

    pub fn has_phrase(&self, phrase: &str) -> bool {
        self.lines().any(|line| holds(line, phrase))
    }

    pub fn words(&self) -> usize {
        self.sentences().map(|sentence| text::words(sentence).count()).sum()
    }

    pub fn is_chinese(&self) -> bool {
        inkloop_text::is_chinese(&self.lines().collect::<String>())
    }
}

/// Tells whether a stretch of the text begins and ends where words do, also in Chinese.
pub fn whole_words(text: &str) -> impl Fn(Range<usize>) -> bool {
    let edges =
        LazyCell::new(move || Vec::from_iter(WordSegmenter::new_dictionary().segment_str(text)));
    move |stretch| {
        let is_edge = |at: &usize| {
            edges.binary_search(at).is_ok() || text[*at..].starts_with(['\'', '’', '_'])
        };
        [stretch.start, stretch.end].iter().all(is_edge)
    }
}

/// As whole words, whatever the case and punctuation.
pub fn holds(line: &str, phrase: &str) -> bool {
    match text::fold(phrase) {
        folded if folded.is_empty() => line.contains(phrase),
        folded => format!(" {} ", text::fold(line)).contains(&format!(" {folded} ")),
    }
}
