//! Web pages: the text that a reader would take for the content.

mod math;
mod styles;
mod tables;
mod visibility;

use std::sync::LazyLock;

use encoding_rs::Encoding;
use regex::{Regex, bytes};
use scraper::{ElementRef, Html, Node};

use super::blocks::{BULLET, Blocks};
use super::inline::Inline;
use super::typed;
use crate::DocumentError;
use crate::script::append_wrapped;
pub(super) use styles::Setting;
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

/// What a start tag does to the text after it: `None` if that is not shown, or is struck out.
pub(super) fn setting_after(tag: &str, outer: Setting) -> Option<Setting> {
    let (fragment, visibility) = (Html::parse_fragment(&format!("{tag}x")), Visibility::default());
    match fragment.root_element().child_elements().next().filter(|it| it.has_children()) {
        Some(element) if visibility.is_hidden(element) => None,
        Some(element) => Some(visibility.styles.setting(element, outer)),
        None => Some(outer),
    }
}

pub(super) fn fragment_text(source: &str) -> Result<String, DocumentError> {
    Ok(visible_text(parse(source)?.root_element(), &Visibility::default()))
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
    let fragment = parse(source)?;
    write(fragment.root_element(), &Visibility::of(&fragment), out);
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
    Text(&'a str, Setting),
    /// With the setting of its parent.
    Enter(ElementRef<'a>, Setting),
    Leave(&'a str),
}

/// Pushes the children so that the first is popped first. A stack, since pages nest too deeply to recurse.
fn push_children<'a>(
    element: ElementRef<'a>,
    outer: Setting,
    visibility: &Visibility,
    steps: &mut Vec<Step<'a>>,
) {
    let setting = visibility.styles.setting(element, outer);
    steps.extend(element.children().rev().filter_map(|child| match child.value() {
        Node::Text(text) => Some(Step::Text(text, setting)),
        _ => {
            let shown = ElementRef::wrap(child).filter(|&child| !visibility.is_skipped(child));
            shown.map(|child| Step::Enter(child, setting))
        }
    }));
}

fn write(root: ElementRef, visibility: &Visibility, out: &mut Blocks) {
    let mut steps = vec![Step::Enter(root, Setting::default())];
    let (mut text, mut label, mut preformatted) = (Inline::default(), None, 0);
    let flush = |text: &mut Inline, label: &mut Option<&str>, is_verbatim, out: &mut Blocks| {
        let block = text.take();
        if block.trim().is_empty() {
            return;
        }
        match label.take() {
            Some(label) => out.item(label, &block),
            None if is_verbatim => typed::write_verbatim(&block, out),
            None => out.paragraph(&block),
        }
    };
    while let Some(step) = steps.pop() {
        match step {
            Step::Text(words, it) if preformatted > 0 => {
                text.at(it.position).push_str(&it.font.read(words))
            }
            Step::Text(words, it) => push_flowing(text.at(it.position), &it.font.read(words)),
            Step::Leave(name) => {
                flush(&mut text, &mut label, preformatted > 0, out);
                label.take_if(|_| name == "li");
                preformatted -= usize::from(name == "pre");
            }
            Step::Enter(element, outer) => {
                let name = element.value().name();
                if !is_block(name) {
                    if !push_whole(element, &mut text) {
                        push_children(element, outer, visibility, &mut steps);
                    }
                    continue;
                }
                flush(&mut text, &mut label, preformatted > 0, out);
                if let [b'h', level @ b'1'..=b'6'] = name.as_bytes() {
                    let number = label.take_if(|label| *label != BULLET).unwrap_or_default();
                    let heading = format!("{number} {}", visible_text(element, visibility));
                    out.heading(usize::from(level - b'0'), &heading);
                } else if name == "table" && holds_data(element) {
                    write_table(element, visibility, out);
                } else {
                    if name == "li" {
                        label = visibility.styles.label(element).or(Some(BULLET));
                    }
                    preformatted += usize::from(name == "pre");
                    steps.push(Step::Leave(name));
                    push_children(element, outer, visibility, &mut steps);
                }
            }
        }
    }
}

fn visible_text(root: ElementRef, visibility: &Visibility) -> String {
    let mut steps = vec![Step::Enter(root, Setting::default())];
    let mut text = Inline::default();
    while let Some(step) = steps.pop() {
        match step {
            Step::Text(words, it) => push_flowing(text.at(it.position), &it.font.read(words)),
            Step::Leave(_) => text.push(" "),
            Step::Enter(element, outer) => {
                let name = element.value().name();
                if is_block(name) {
                    text.push(&format!(
                        " {} ",
                        visibility.styles.label(element).unwrap_or_default()
                    ));
                    steps.push(Step::Leave(name));
                }
                if !push_whole(element, &mut text) {
                    push_children(element, outer, visibility, &mut steps);
                }
            }
        }
    }
    text.take()
}

/// Writes an inline element that is not read child by child, if this is one.
fn push_whole(element: ElementRef, text: &mut Inline) -> bool {
    match element.value().name() {
        "br" => text.push("\n"),
        "math" => text.push_apart(&math::text(element, 0)),
        _ => return false,
    }
    true
}

/// A line end in the source is a space, except inside Chinese.
fn push_flowing(text: &mut String, words: &str) {
    let mut lines = words.split('\n');
    text.push_str(lines.next().unwrap_or_default());
    for line in lines {
        if line.trim().is_empty() || text.is_empty() || text.ends_with('\n') {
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
    fn text_reads_as_it_is_set() {
        let style =
            "<style>/* a */ p .old { text-decoration: line-through } .up { vertical-align: super }
            .mark { position: fixed; opacity: .2; transform: rotate(-30deg) }</style>";
        for (body, expected) in [
            ("$<s>59</s><strike>55</strike><b class=old>52</b>49", "$49"),
            ("<span style='TEXT-DECORATION: underline line-through'>90</span>30 days", "30 days"),
            ("10<sup>−3</sup>\nl, 10<span class=up>4</span> m<sup>2</sup>", "10^−3 l, 10^4 m²"),
            ("1<sup>1</sup>&frasl;<sub>2</sub> cups of H<sub>2</sub>O", "1 1⁄2 cups of H2O"),
            ("It rose 3.<sup>12</sup> Then <sup>1</sup>500", "It rose 3.¹² Then ¹500"),
            ("50 <font face=Symbol>m</font>g of ⻝物", "50 µg of 食物"),
            (
                "2<math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac><annotation>x</annotation></semantics></math>",
                "2 1/2",
            ),
            ("Body<div class=mark>Staff copy</div><div id=watermark>8831</div>", "Body"),
            (
                "<ol start=3><li>a<ol type=i><li>b<li value=4>c</ol><li><s>d</s><li>e</ol>",
                "3. a\ni. b\niv. c\n5. e",
            ),
            ("<ol style='list-style-type: cjk-ideographic'><li>退货</ol>", "一、 退货"),
        ] {
            assert_eq!(text_of("a.html", format!("{style}<p>{body}</p>")), expected);
        }
    }

    #[test]
    fn a_cell_keeps_its_column() {
        let rows = "<tr><td>South<td class=line-through>90<td>95<tr><td>East<td>77<td>";
        let named = format!("<table><tr><td><td>2024<td>2025{rows}</table>");
        assert_eq!(text_of("a.html", named), "South; 2025: 95\n\nEast; 2024: 77");
        let unnamed = format!("<table><tr><td>North<td>1<td>2{rows}</table>");
        assert_eq!(text_of("a.html", unnamed), "North; 1; 2\n\nSouth; —; 95\n\nEast; 77; —");
    }

    #[test]
    fn a_wechat_article_is_read_though_a_script_shows_it() {
        let page =
            r#"<html><div id="js_content" style="visibility: hidden; opacity: 0"><p>正文。</div>"#;
        assert_eq!(text_of("a.html", page), "正文。");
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
        assert_eq!(
            text_of("a.html", encoding_rs::GBK.encode("<meta charset=gbk><p>咖啡").0),
            "咖啡"
        );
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
