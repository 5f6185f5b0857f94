//! Web pages: the text that a reader would take for the content.

mod tables;
mod visibility;

use std::mem::take;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use regex::{Regex, bytes};
use scraper::{ElementRef, Html, Node};

use super::blocks::Blocks;
use crate::DocumentError;
use crate::script::append_wrapped;
use tables::{holds_data, write_table};
use visibility::Visibility;

/// The parser's time grows with the square of the nesting.
const DEEPEST_NESTING: usize = 4_000;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static PAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)^\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html|head|body)[\s>]")
});
static TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)(?:\s[^<>]*)?>"));
static CHARSET: LazyLock<bytes::Regex> = LazyLock::new(|| {
    let source = r#"(?i-u)(?:^[a-z/+-]+\s*;.*|<meta[^>]*|<\?xml[^>]*)(?:charset|encoding)\s*=\s*["']?([\w-]+)"#;
    bytes::Regex::new(source).expect("the pattern is valid")
});

pub(super) fn declared_encoding(content_type: &str, bytes: &[u8]) -> Option<&'static Encoding> {
    // The page first, since servers name Latin-1 by default, whatever they send.
    [&bytes[..bytes.len().min(4096)], content_type.as_bytes()]
        .into_iter()
        .find_map(|place| Encoding::for_label(&CHARSET.captures(place)?[1]))
        .map(Encoding::output_encoding)
}

pub(super) fn is_page(text: &str) -> bool {
    PAGE.is_match(text)
}

pub(super) fn is_fragment(text: &str, is_named_html: bool) -> bool {
    let is_wrapped_in_tags = text.trim_start().starts_with('<') && text.trim_end().ends_with('>');
    (is_named_html || is_wrapped_in_tags) && TAG.is_match(text)
}

/// Whether `tag` starts an element whose content is not shown.
pub(super) fn opens_hidden(tag: &str) -> bool {
    let fragment = Html::parse_fragment(&format!("{tag}x"));
    let element = fragment.root_element().child_elements().next();
    element
        .is_some_and(|element| element.has_children() && Visibility::default().is_hidden(element))
}

pub(super) fn read(source: &str, out: &mut Blocks) -> Result<(), DocumentError> {
    let page = parse(source)?;
    let visibility = Visibility::of(&page);
    let content = visibility.main_content(&page);
    for title in [
        named(content, "h1").find(|&h1| !visibility.is_skipped(h1)),
        named(page.root_element(), "title").next(),
    ] {
        out.title(&title.map(|title| visible_text(title, &visibility)).unwrap_or_default());
    }
    write(content, &visibility, out);
    if out.is_empty() {
        let remedy = "if scripts draw it, save it from a browser as PDF or text";
        return Err(DocumentError::new("the page has no text", remedy));
    }
    Ok(())
}

pub(super) fn read_fragment(source: &str, out: &mut Blocks) -> Result<(), DocumentError> {
    write(parse(source)?.root_element(), &Visibility::default(), out);
    Ok(())
}

fn parse(source: &str) -> Result<Html, DocumentError> {
    const SELF_ENDING: &str = "area base br col dd dt embed hr img input li link meta option p param path source td th tr track use wbr";
    let mut depth = 0usize;
    for tag in TAG.find_iter(source).map(|tag| tag.as_str()).filter(|tag| !tag.ends_with("/>")) {
        let name = tag
            .trim_start_matches(['<', '/'])
            .split(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        if !SELF_ENDING.split(' ').any(|known| known.eq_ignore_ascii_case(name)) {
            depth = if tag.starts_with("</") { depth.saturating_sub(1) } else { depth + 1 };
        }
        if depth > DEEPEST_NESTING {
            return Err(DocumentError::new(
                "the page's tags are nested too deeply",
                "save it as PDF or text",
            ));
        }
    }
    Ok(Html::parse_document(source))
}

fn named<'a>(root: ElementRef<'a>, name: &'a str) -> impl Iterator<Item = ElementRef<'a>> {
    root.descendent_elements().filter(move |element| element.value().name() == name)
}

enum Step<'a> {
    Text(&'a str),
    Enter(ElementRef<'a>),
    Leave(&'a str),
}

/// Pushes the children so that the first is popped first. A stack, since pages nest too deeply to recurse.
fn push_children<'a>(element: ElementRef<'a>, visibility: &Visibility, steps: &mut Vec<Step<'a>>) {
    steps.extend(element.children().rev().filter_map(|child| match child.value() {
        Node::Text(text) => Some(Step::Text(text)),
        _ => {
            ElementRef::wrap(child).filter(|&child| !visibility.is_skipped(child)).map(Step::Enter)
        }
    }));
}

fn write(root: ElementRef, visibility: &Visibility, out: &mut Blocks) {
    let mut steps = vec![Step::Enter(root)];
    let mut text = String::new();
    let mut is_item = false;
    let flush = |text: &mut String, is_item: &mut bool, out: &mut Blocks| {
        let block = take(text);
        if block.trim().is_empty() {
            return;
        }
        if take(is_item) { out.item(&block) } else { out.paragraph(&block) }
    };
    let mut preformatted = 0;
    while let Some(step) = steps.pop() {
        match step {
            Step::Text(words) if preformatted > 0 => text.push_str(words),
            Step::Text(words) => push_flowing(&mut text, words),
            Step::Leave(name) => {
                flush(&mut text, &mut is_item, out);
                is_item &= name != "li";
                preformatted -= usize::from(name == "pre");
            }
            Step::Enter(element) => {
                let name = element.value().name();
                if !is_block(name) {
                    text.push_str(inline_prefix(name, &text));
                    push_children(element, visibility, &mut steps);
                    continue;
                }
                flush(&mut text, &mut is_item, out);
                if let [b'h', level @ b'1'..=b'6'] = name.as_bytes() {
                    out.heading(usize::from(level - b'0'), &visible_text(element, visibility));
                } else if name == "table" && holds_data(element) {
                    write_table(element, visibility, out);
                } else {
                    is_item |= name == "li";
                    preformatted += usize::from(name == "pre");
                    steps.push(Step::Leave(name));
                    push_children(element, visibility, &mut steps);
                }
            }
        }
    }
}

fn visible_text(root: ElementRef, visibility: &Visibility) -> String {
    let mut steps = vec![Step::Enter(root)];
    let mut text = String::new();
    while let Some(step) = steps.pop() {
        match step {
            Step::Text(words) => push_flowing(&mut text, words),
            Step::Leave(_) => text.push(' '),
            Step::Enter(element) => {
                let name = element.value().name();
                text.push_str(inline_prefix(name, &text));
                if is_block(name) {
                    text.push(' ');
                    steps.push(Step::Leave(name));
                }
                push_children(element, visibility, &mut steps);
            }
        }
    }
    text
}

/// A raised digit after a number must not become part of it.
fn inline_prefix(name: &str, before: &str) -> &'static str {
    match name {
        "br" => "\n",
        "sup" if before.ends_with(|c: char| c.is_ascii_digit()) => "^",
        _ => "",
    }
}

/// A line end in the source is a space, except inside Chinese.
fn push_flowing(text: &mut String, words: &str) {
    let mut lines = words.split('\n');
    text.push_str(lines.next().unwrap_or_default());
    for line in lines {
        if line.trim().is_empty() || text.ends_with('\n') {
            text.push(' ');
            text.push_str(line);
        } else {
            append_wrapped(text, line);
        }
    }
}

#[rustfmt::skip]
fn is_block(name: &str) -> bool {
    matches!(name,
        "address" | "article" | "blockquote" | "body" | "caption" | "center" | "dd" | "details" | "div"
        | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3"
        | "h4" | "h5" | "h6" | "header" | "hr" | "html" | "li" | "main" | "ol" | "p" | "pre" | "section"
        | "summary" | "table" | "td" | "th" | "tr" | "ul" | "aside")
}

#[cfg(test)]
mod tests {
    use crate::extract::{extract, text_of};

    #[test]
    fn keeps_only_what_a_reader_sees_as_content() {
        let page = r#"<!doctype html><title>Shop</title><style>.x, #y { display: none }</style>
            <header>Log in</header><nav>Home</nav><div class="cookie-banner">Accept</div>
            <h1>Kettle</h1><!-- draft --><script>track()</script>
            <p>Boils <b>1.5</b>&nbsp;l
               fast.<span style="font-size: 0">no</span><i hidden>no</i><i class="x">no</i></p>
            <ul><li><p>Red</p><li>Blue</ul><p>水壶
            很轻<br>10<sup>3</sup></p><footer>Legal</footer>"#;
        let document = extract("a.html", None, page.as_bytes()).unwrap();
        assert_eq!(document.title.as_deref(), Some("Kettle"));
        assert_eq!(
            document.text,
            "# Kettle\n\nBoils 1.5 l fast.\n\n- Red\n- Blue\n\n水壶很轻\n10^3"
        );
        assert_eq!(
            text_of("a.html", "<div>Offers</div><main><p>The story itself.</main>"),
            "The story itself."
        );
    }

    #[test]
    fn rows_carry_their_column_names() {
        let spans = "<table><tr><th>Line<th>Model<th>Price<tr><td rowspan=2>Home<td>A1<td>40<tr><td>B2<td>50</table>";
        assert_eq!(
            text_of("a.html", spans),
            "Line: Home; Model: A1; Price: 40\n\nLine: Home; Model: B2; Price: 50"
        );
        let labels = "<table><tr><th>Colour<td>Red<tr><th>Weight<td>2 kg</table>";
        assert_eq!(text_of("a.html", labels), "Colour: Red\n\nWeight: 2 kg");
    }

    #[test]
    fn a_declared_charset_is_used_unless_it_is_wrong() {
        let page = "<meta charset=big5><p>茶</p>";
        assert_eq!(text_of("a.html", encoding_rs::BIG5.encode(page).0), "茶");
        assert_eq!(text_of("a.html", page), "茶");
        let served =
            extract("a", Some("text/html; charset=KOI8-R"), &encoding_rs::KOI8_R.encode("<p>да").0);
        assert_eq!(served.unwrap().text, "да");
    }

    #[test]
    fn endless_nesting_is_refused() {
        let error = extract("a.html", None, "<div>".repeat(5_000).as_bytes()).unwrap_err();
        assert!(error.to_string().contains("nested"));
    }
}
