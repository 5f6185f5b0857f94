//! Which parts of a page are hidden, which are the site around the content, and which is the content.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};

use super::styles::{self, Styles};
use super::{named, pattern, visible_text};

static HIDING_STYLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)(^|[;\s])(display\s*:\s*none | visibility\s*:\s*hidden | (left|top|text-indent)\s*:\s*-[0-9]{4})
        | (^|[;\s])opacity\s*:\s*0\s*(;|!|$)",
    )
});
static NO_FONT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)font-size\s*:\s*0(px|pt|r?em|%)?\s*(;|!|$)"));

/// WeChat serves an article's body hidden, and shows it by script.
const REVEALED_ID: &str = "js_content";

/// Wikipedia shows a picture of an equation, and hides its text.
const EQUATION_CLASS: &str = "mwe-math-mathml-a11y";

#[derive(Default)]
pub(super) struct Visibility {
    /// Selectors such as `.name` and `#name` that the page's own style sheets hide.
    hidden: HashSet<String>,
    pub styles: Styles,
}

impl Visibility {
    pub fn of(page: &Html) -> Self {
        let rules = styles::rules(page);
        let hiding = rules.iter().filter(|(_, declarations)| HIDING_STYLE.is_match(declarations));
        let selectors = hiding.flat_map(|(selectors, _)| selectors.split(','));
        Self {
            hidden: selectors.map(|selector| selector.trim().to_owned()).collect(),
            styles: Styles::of(page, &rules),
        }
    }

    /// The element that the page marks as its content, else the whole page.
    pub fn main_content<'a>(&self, page: &'a Html) -> ElementRef<'a> {
        let root = page.root_element();
        let only = |is_marked: &dyn Fn(ElementRef) -> bool| {
            let is_shown = |element: ElementRef| {
                !self.is_skipped(element)
                    && !element.ancestors().filter_map(ElementRef::wrap).any(|e| self.is_skipped(e))
            };
            let mut marked = root
                .descendent_elements()
                .filter(|&element| is_marked(element) && is_shown(element));
            marked.next().filter(|_| marked.next().is_none())
        };
        let length = |element: ElementRef| {
            visible_text(element, self).split_whitespace().map(str::len).sum::<usize>()
        };
        let main = only(&|element| {
            element.value().name() == "main" || element.attr("role") == Some("main")
        });
        // A lone `article` may be a teaser beside the real text.
        let article = || {
            only(&|element| element.value().name() == "article")
                .filter(|&a| length(a) * 2 > length(root))
        };
        main.filter(|&main| length(main) > 0).or_else(article).unwrap_or(root)
    }

    pub fn is_skipped(&self, element: ElementRef) -> bool {
        // Pages hide the whole body until their scripts have run.
        !matches!(element.value().name(), "html" | "body")
            && (self.is_hidden(element) || is_furniture(element))
    }

    /// A cell that is struck out or blanked still has its place in its row.
    pub fn takes_room(&self, cell: ElementRef) -> bool {
        let style = cell.attr("style").unwrap_or_default();
        !self.is_skipped(cell)
            || self.styles.is_struck(cell)
            || cell.attr("aria-hidden").is_some()
            || (HIDING_STYLE.is_match(style) || NO_FONT.is_match(style))
                && !style.contains("display")
    }

    pub fn is_hidden(&self, element: ElementRef) -> bool {
        let tag = element.value();
        if tag.id() == Some(REVEALED_ID) || tag.classes().any(|it| it == EQUATION_CLASS) {
            return false;
        }
        let style = tag.attr("style").unwrap_or_default();
        let is_responsive =
            tag.classes().any(|class| class.contains(':') || class.starts_with("d-md-"));
        matches!(tag.name(), "head" | "script" | "style" | "template" | "noscript" | "iframe" | "svg" | "rt" | "rp")
            || self.styles.is_struck(element)
            || self.styles.is_watermark(element)
            || tag.attr("hidden").is_some_and(|value| value != "until-found")
            || tag.attr("aria-hidden") == Some("true")
            || HIDING_STYLE.is_match(style)
            // On a wrapper, a zero font only closes the gaps between children that set their own.
            || (NO_FONT.is_match(style) && element.child_elements().all(|child| child.attr("style").is_none()))
            || tag.classes().any(|class| matches!(class, "hidden" | "d-none" | "sr-only") && !is_responsive)
            || tag.classes().any(|class| self.hidden.contains(&format!(".{class}")))
            || tag.id().is_some_and(|id| self.hidden.contains(&format!("#{id}")))
    }
}

fn is_furniture(element: ElementRef) -> bool {
    let tag = element.value();
    let is_in_content = || {
        let mut ancestors = element.ancestors().filter_map(ElementRef::wrap);
        ancestors.any(|ancestor| {
            matches!(ancestor.value().name(), "article" | "main" | "section" | "blockquote")
        })
    };
    let has_title = || named(element, "h1").next().is_some();
    match tag.name() {
        "nav" | "button" | "select" | "textarea" | "dialog" | "video" | "audio" | "canvas" => true,
        "header" | "footer" | "aside" => !is_in_content() && !has_title(),
        _ if matches!(
            tag.attr("role"),
            Some("navigation" | "banner" | "contentinfo" | "search" | "dialog")
        ) =>
        {
            true
        }
        "div" | "ul" | "ol" | "span" | "sup" | "a" => {
            tag.classes().chain(tag.id()).any(names_furniture) && !has_title()
        }
        _ => false,
    }
}

#[rustfmt::skip]
fn names_furniture(name: &str) -> bool {
    matches!(name,
        "nav" | "navbar" | "navigation" | "navbox" | "sidebar" | "footer" | "site-footer" | "site-header"
        | "breadcrumb" | "breadcrumbs" | "pagination" | "comments" | "share" | "advertisement" | "cookie-banner"
        | "cookie-notice" | "cookie-consent" | "skip-link" | "headerlink" | "mw-editsection" | "mw-ref")
}
