//! A finished article in the form that it is published in.

mod address;
mod delimiters;
mod document;
mod inert;
mod lines;
mod listed;
mod markup;
mod page;
mod plain;
mod privacy;
mod references;
mod tree;
mod wechat;
mod wording;

use inkloop_proto::Article;
use pulldown_cmark::Options as Extensions;

use self::document::Document;
pub use self::{inert::inert, listed::lists, wording::is_label};
use crate::{Citations, Format, article::marks};

const DIALECT: Extensions = Extensions::ENABLE_TABLES.union(Extensions::ENABLE_STRIKETHROUGH);

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub format: Format,
    pub citations: Citations,
    /// Adds a line that says that a model wrote it.
    pub label: bool,
    /// The article's language code.
    pub lang: &'a str,
}

#[derive(Debug, PartialEq)]
pub struct Published {
    pub content: String,
    /// Limits of the channel that the article breaks, and names left out, each with its remedy.
    pub warnings: Vec<String>,
}

pub fn render(article: &Article, options: Options) -> Published {
    if article.body.trim().is_empty() {
        return Published { content: String::new(), warnings: Vec::new() };
    }
    let write: fn(&Document) -> String = match options.format {
        Format::Md => {
            return Published { content: markdown(article, options), warnings: Vec::new() };
        }
        Format::Text => plain::render,
        Format::Html => page::render,
        Format::Wechat => wechat::render,
    };
    let document = Document::new(article, options);
    let content = write(&document);
    let mut warnings = document.warnings;
    if options.format == Format::Wechat {
        warnings.extend(wechat::warnings(article, &content));
    }
    Published { content, warnings }
}

/// The editor's copy, which alone names private files.
fn markdown(article: &Article, options: Options) -> String {
    let wording = wording::of(options.lang);
    let references = references::list(article, options.citations, wording);
    let mut blocks = vec![with_marks(&article.body, options.citations)];
    blocks.extend(references.first().map(|_| format!("## {}", wording.references)));
    blocks.extend(references.iter().map(|reference| reference.markdown(wording)));
    blocks.extend(options.label.then(|| format!("*{}*", wording.label)));
    inert(&blocks.join("\n\n"))
}

fn with_marks(body: &str, citations: Citations) -> String {
    match citations {
        Citations::Inline => body.to_owned(),
        Citations::End | Citations::None => marks::replace(body, |_| String::new()),
    }
}

#[cfg(test)]
mod tests;
