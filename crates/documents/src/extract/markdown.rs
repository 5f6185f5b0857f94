//! Markdown, reduced to its words and structure.

use std::borrow::Cow;
use std::mem::take;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::{Captures, Regex};

use super::blocks::{BULLET, Blocks};
use super::html::Setting;
use super::inline::Inline;
use super::table::{self, Header};
use super::{html, plain, typed};
use crate::DocumentError;
use crate::passages::heading;
use crate::script::append_wrapped;

/// Chinese writers often leave out the space that Markdown wants after `#`.
static TIGHT_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(#{1,6})\x{3000}?(\p{Han}[^#\n]*)$").expect("the pattern is valid")
});

/// The parser's own rule takes the `~` of "3~5天，7~9天" for a mark, and misses a `~~` that has
/// Chinese on one side and punctuation on the other.
static STRUCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"~~([^\s~](?:(?:[^\n|]|\n[^\n|])*?[^\s~])??)~~").expect("the pattern is valid")
});

pub(super) fn is_likely(text: &str) -> bool {
    front_matter(text).is_some()
        || text.lines().any(|line| heading(line).is_some() || line.starts_with("```"))
}

pub(super) fn read(text: &str, out: &mut Blocks) -> Result<(), DocumentError> {
    let (fields, body) = front_matter(text).unwrap_or(("", text));
    let title = fields
        .lines()
        .find_map(|line| line.strip_prefix("title")?.trim_start().strip_prefix([':', '=']));
    out.title(title.unwrap_or_default().trim().trim_matches(['"', '\'', '>', '|']));

    let body = TIGHT_HEADING.replace_all(body, "$1 $2");
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    let mut reader = Reader::default();
    Parser::new_ext(&with_del_tags(&body), options).try_for_each(|event| reader.read(event, out))
}

/// `~~a~~` as `<del>a</del>`, outside code.
fn with_del_tags(text: &str) -> Cow<'_, str> {
    if !text.contains("~~") {
        return text.into();
    }
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let events = Parser::new(text).into_offset_iter();
    let code: Vec<_> = events.filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect();
    let is_literal = |at: usize| {
        let next = code.get(code.partition_point(|range| range.end <= at));
        next.is_some_and(|range| range.contains(&at)) || text[..at].ends_with('\\')
    };
    STRUCK.replace_all(text, |found: &Captures| {
        let whole = found.get_match();
        match is_literal(whole.start()) || is_literal(whole.end() - 2) {
            true => whole.as_str().to_owned(),
            false => format!("<del>{}</del>", &found[1]),
        }
    })
}

/// The fields and the body. A rule at the top of a page, with prose under it, is no front matter.
fn front_matter(text: &str) -> Option<(&str, &str)> {
    let (opening, rest) = text.trim_start().split_once('\n')?;
    let fence = ["---", "+++"].into_iter().find(|&fence| opening.trim_end() == fence)?;
    let (fields, body) = rest.split_once(&format!("\n{fence}"))?;
    let (key, _) = fields.lines().find(|line| !line.starts_with('#'))?.split_once([':', '='])?;
    (!key.trim().contains(' ')).then_some((fields, body))
}

#[derive(Default)]
struct Reader {
    /// The source lines of the open block.
    lines: Vec<String>,
    line: Inline,
    /// The next number of each open list, if it has numbers.
    lists: Vec<Option<u64>>,
    /// Of the item whose first block is open.
    label: Option<String>,
    /// The end tags of the inline HTML elements that change how text is set, innermost last.
    settings: Vec<(String, Setting)>,
    is_verbatim: bool,
    /// The end tag of an inline HTML element that is hidden.
    hidden_until: Option<String>,
    row: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Reader {
    fn read(&mut self, event: Event, out: &mut Blocks) -> Result<(), DocumentError> {
        let Setting { position, font } = self.setting();
        let line = self.line.at(position);
        match event {
            Event::InlineHtml(tag) => self.inline_html(&tag),
            Event::Text(_) | Event::Code(_) if self.hidden_until.is_some() => {}
            // Bold that ends in Chinese punctuation is not parsed, and leaves its stars behind.
            Event::Text(text) if !self.is_verbatim && &*text == "*" && line.ends_with('*') => {
                line.pop();
            }
            Event::Text(text) | Event::Code(text) | Event::Html(text) => {
                line.push_str(&font.read(&text))
            }
            Event::SoftBreak => self.lines.push(self.line.take()),
            Event::HardBreak => line.push('\n'),
            Event::Start(Tag::List(first)) => self.lists.push(first),
            Event::End(TagEnd::List(_)) => _ = self.lists.pop(),
            Event::Start(Tag::Item) => {
                self.end_block(out);
                self.label = Some(match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}.", std::mem::replace(next, *next + 1)),
                    _ => BULLET.to_owned(),
                });
            }
            Event::Start(
                tag @ (Tag::Paragraph
                | Tag::Heading { .. }
                | Tag::Table(_)
                | Tag::CodeBlock(_)
                | Tag::HtmlBlock),
            ) => {
                self.end_block(out);
                self.is_verbatim = matches!(tag, Tag::CodeBlock(_));
            }
            Event::End(TagEnd::Paragraph | TagEnd::CodeBlock | TagEnd::Item) => {
                self.end_block(out);
                self.label = None;
            }
            Event::End(TagEnd::Heading(level)) => {
                let number = self.label.take_if(|label| label != BULLET).unwrap_or_default();
                out.heading(level as usize, &format!("{number} {}", self.take_text()));
            }
            Event::End(TagEnd::HtmlBlock) => html::read_fragment(&self.take_text(), out)?,
            Event::End(TagEnd::TableCell) => {
                let cell = self.take_text();
                self.row.push(cell);
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => self.rows.push(take(&mut self.row)),
            Event::End(TagEnd::Table) => table::write(take(&mut self.rows), Header::Marked, out),
            _ => {}
        }
        Ok(())
    }

    fn inline_html(&mut self, tag: &str) {
        let name = tag[1..].split([' ', '>', '\n']).next().unwrap_or_default();
        let is_shouted = matches!(name, "SUP" | "SUB" | "DEL" | "STRIKE");
        if self.hidden_until.is_some() {
            self.hidden_until.take_if(|end| end.eq_ignore_ascii_case(tag));
        } else if name.trim_end_matches('/').eq_ignore_ascii_case("br") {
            self.line.push("\n");
        } else if name.starts_with('/') {
            self.settings.pop_if(|(end, _)| end.eq_ignore_ascii_case(tag));
        } else if tag.len() == name.len() + 2 && name.starts_with(char::is_uppercase) && !is_shouted
        {
            // Prose such as "Vec<String>", not a tag.
            self.line.push(tag);
        } else {
            let end = format!("</{name}>");
            match html::setting_after(tag, self.setting()) {
                None => self.hidden_until = Some(end),
                Some(setting) if setting != Setting::default() => {
                    self.settings.push((end, setting))
                }
                Some(_) => {}
            }
        }
    }

    fn setting(&self) -> Setting {
        self.settings.last().map(|(_, setting)| *setting).unwrap_or_default()
    }

    fn take_text(&mut self) -> String {
        self.lines.push(self.line.take());
        self.settings.clear();
        self.hidden_until = None;
        let lines = take(&mut self.lines);
        let mut text = lines[0].clone();
        for pair in lines.windows(2) {
            if plain::stands_alone(&pair[0], &pair[1]) {
                text.push('\n');
                text.push_str(&pair[1]);
            } else {
                append_wrapped(&mut text, &pair[1]);
            }
        }
        text
    }

    fn end_block(&mut self, out: &mut Blocks) {
        let text = self.take_text();
        let is_verbatim = take(&mut self.is_verbatim);
        if text.is_empty() {
            return;
        }
        match self.label.take() {
            Some(label) => out.item(&label, &text),
            None if is_verbatim => typed::write_verbatim(&text, out),
            None => out.paragraph(&text),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::extract::{extract, text_of};

    #[test]
    fn keeps_words_and_structure() {
        for (markdown, text) in [
            (
                "Care\n====\nSee [the *guide*](http://x.test)\nfirst.",
                "# Care\n\nSee the guide first.",
            ),
            ("##保养\n\n**注意：**每月\n清洗。", "## 保养\n\n注意：每月清洗。"),
            ("1. One\n   - Two\n\n2. Three", "1. One\n- Two\n2. Three"),
            ("7. One\n7. Two", "7. One\n8. Two"),
            ("$~~59~~49, 原价~~¥5~~¥4，<s>90</s>30天。~~旧。~~新", "$49, 原价¥4，30天。新"),
            ("3~5天，7~9天 `~~a~~` ~~b `c`~~", "3~5天，7~9天 ~~a~~"),
            ("10<sup>4</sup> m<sup>2</sup> of ⻄瓜", "10^4 m² of 西瓜"),
            ("|Shop|2024|2025|\n|-|-|-|\n|South|~~90~~|95|", "Shop: South; 2025: 95"),
            ("|Model|Price|\n|-|-|\n|A1|$40|", "Model: A1; Price: $40"),
            ("Run:\n```sh\n# set up\nmake\n```", "Run:\n\n # set up\nmake"),
            ("<!-- draft -->\n\nA<span hidden> secret</span> Vec<String>.", "A Vec<String>."),
            ("---\nNo fields here.\n\n---\nEnd.", "No fields here.\n\nEnd."),
        ] {
            assert_eq!(text_of("a.md", markdown), text);
        }
    }

    #[test]
    fn front_matter_gives_only_the_title() {
        let document =
            extract("a.md", None, b"---\r\ntitle: \"Kettle\"\r\ntags: [a]\r\n---\r\n# Care\r\n")
                .unwrap();
        assert_eq!((document.title.as_deref(), document.text.as_str()), (Some("Kettle"), "# Care"));
    }
}
