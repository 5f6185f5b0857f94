//! What a page's CSS does to the meaning of its text: strikes it out, raises it, or numbers it.

use std::collections::{HashMap, HashSet};
use std::ptr;
use std::sync::LazyLock;

use regex::Regex;
use scraper::node::Element;
use scraper::{ElementRef, Html, Selector};

use super::{named, pattern};
use crate::extract::inline::Position;
use crate::extract::numbering::Numerals;
use crate::extract::symbols::Font;

/// Each is matched against the whole page.
const MOST_RULES: usize = 200;
const LONGEST_DECLARATIONS: usize = 2000;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)/\*.*?\*/|<!--|-->"));
static BEARS_ON_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)line-through|vertical-align\s*:\s*su|list-style|rotate|position\s*:\s*fixed|font-family\s*:[\s"']*(symbol|wingdings)"#,
    )
});

/// How an element's text is set. Its descendants inherit this.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::extract) struct Setting {
    pub position: Position,
    pub font: Font,
}

#[derive(Default)]
pub(super) struct Styles {
    /// Each element's declarations from the style sheets, in their order.
    declared: HashMap<*const Element, String>,
    /// The numbers of the items of ordered lists.
    labels: HashMap<*const Element, String>,
}

/// The selectors and declarations of a page's own style sheets. Rules inside `@media` hold only
/// for some screens, so only the top level counts.
pub(super) fn rules(page: &Html) -> Vec<(String, String)> {
    let mut rules = Vec::new();
    for style in named(page.root_element(), "style").filter(|it| it.attr("media") != Some("print"))
    {
        let mut depth = 0usize;
        for rule in COMMENT.replace_all(&style.text().collect::<String>(), "").split('}') {
            if let (0, [selectors, declarations]) =
                (depth, &rule.split('{').collect::<Vec<_>>()[..])
            {
                let selectors = selectors.rsplit(';').next().unwrap_or_default();
                rules.push((selectors.trim().to_owned(), (*declarations).to_owned()));
            }
            depth = (depth + rule.matches('{').count()).saturating_sub(1);
        }
    }
    rules
}

impl Styles {
    pub fn of(page: &Html, rules: &[(String, String)]) -> Self {
        let mut styles = Self::default();
        let bearing = rules.iter().filter(|(_, declarations)| BEARS_ON_TEXT.is_match(declarations));
        let parsed =
            bearing.filter_map(|(selectors, it)| Some((Selector::parse(selectors).ok()?, it)));
        let mut parsed: Vec<_> = parsed.collect();
        // A site's own rules come after those of its framework.
        parsed.drain(..parsed.len().saturating_sub(MOST_RULES));
        for (selector, declarations) in parsed {
            for element in page.select(&selector) {
                let all = styles.declared.entry(ptr::from_ref(element.value())).or_default();
                if all.len() + declarations.len() <= LONGEST_DECLARATIONS {
                    all.push_str(declarations);
                    all.push(';');
                }
            }
        }
        let draws_numbers = rules.iter().any(|(_, declarations)| declarations.contains("counter"));
        for list in named(page.root_element(), "ol") {
            styles.number(list, draws_numbers);
        }
        styles
    }

    pub fn label(&self, item: ElementRef) -> Option<&str> {
        self.labels.get(&ptr::from_ref(item.value())).map(String::as_str)
    }

    pub fn is_struck(&self, element: ElementRef) -> bool {
        let tag = element.value();
        match self.value(element, &["text-decoration", "text-decoration-line"]) {
            Some(decoration) if decoration.contains("line-through") => true,
            Some(decoration) if decoration == "none" && tag.name() == "s" => false,
            // Tailwind's and Bootstrap's classes, whose style sheets are seldom in the page.
            _ => {
                matches!(tag.name(), "s" | "strike" | "del")
                    || tag
                        .classes()
                        .any(|it| matches!(it, "line-through" | "text-decoration-line-through"))
            }
        }
    }

    /// A few words that are named so, or that are laid over or under the page, slanted or faint.
    pub fn is_watermark(&self, element: ElementRef) -> bool {
        let (tag, value) =
            (element.value(), |property| self.value(element, &[property]).unwrap_or_default());
        let is_slanted = || value("transform").contains("rotate") || !value("rotate").is_empty();
        let is_under = |most: f32| value("opacity").parse::<f32>().is_ok_and(|it| it <= most);
        let is_inert = || value("color").starts_with("rgba") || value("pointer-events") == "none";
        let is_overlay = match value("position").as_str() {
            "fixed" => is_slanted() || is_under(0.35) || value("z-index").starts_with('-'),
            "absolute" => is_under(0.35) || (is_slanted() && (is_under(0.5) || is_inert())),
            _ => false,
        };
        let is_named = matches!(tag.name(), "div" | "span" | "p")
            && tag.classes().chain(tag.id()).any(|name| name.starts_with("watermark"));
        // A wrapper around the content may have the same name or style.
        let is_brief = || {
            let mut inner = element.descendent_elements().skip(1);
            !inner.any(|it| matches!(it.value().name(), "p" | "table" | "li" | "h1"))
                && element
                    .text()
                    .collect::<HashSet<_>>()
                    .iter()
                    .map(|it| it.trim().len())
                    .sum::<usize>()
                    < 200
        };
        (is_overlay || is_named) && is_brief()
    }

    pub fn setting(&self, element: ElementRef, outer: Setting) -> Setting {
        let name = element.value().name();
        let position = match (self.value(element, &["vertical-align"]).as_deref(), name) {
            (Some("super"), _) | (_, "sup") => Position::Raised,
            (Some("sub"), _) | (_, "sub") => Position::Lowered,
            _ => outer.position,
        };
        let face = self.value(element, &["font-family"]);
        let font = face.as_deref().or(element.attr("face")).map_or(outer.font, Font::named);
        Setting { position, font }
    }

    /// The last value that any of these properties is given, in lower case.
    fn value(&self, element: ElementRef, properties: &[&str]) -> Option<String> {
        let sheets = self.declared.get(&ptr::from_ref(element.value())).map(String::as_str);
        let declarations =
            sheets.into_iter().chain(element.attr("style")).flat_map(|it| it.split(';'));
        let mut pairs = declarations.filter_map(|declaration| declaration.split_once(':'));
        let (_, value) = pairs
            .rfind(|(name, _)| properties.iter().any(|it| name.trim().eq_ignore_ascii_case(it)))?;
        Some(value.split('!').next()?.trim().to_lowercase())
    }

    /// A list without markers of its own may have them drawn by a CSS counter.
    fn number(&mut self, list: ElementRef, draws_numbers: bool) {
        let items: Vec<_> = list.child_elements().filter(|it| it.value().name() == "li").collect();
        let number =
            |it: ElementRef, name| it.attr(name)?.trim().parse::<i32>().ok().map(i64::from);
        let (first, step) =
            if list.attr("reversed").is_some() { (items.len() as i64, -1) } else { (1, 1) };
        let mut next = number(list, "start").unwrap_or(first);
        for item in items {
            let count = number(item, "value").unwrap_or(next);
            next = count + step;
            let kind = |it: ElementRef| {
                let styled = self.value(it, &["list-style", "list-style-type"]);
                styled
                    .filter(|kind| kind != "none" || !draws_numbers)
                    .or(it.attr("type").map(str::to_owned))
            };
            let kind = kind(item).or_else(|| kind(list)).unwrap_or_default();
            let kind = kind.split(' ').find(|word| !word.ends_with("side")).unwrap_or_default();
            if let Some(numerals) = Numerals::named(kind) {
                let number = numerals.write(count);
                let mark = if number.is_ascii() { '.' } else { '、' };
                self.labels.insert(ptr::from_ref(item.value()), format!("{number}{mark}"));
            }
        }
    }
}
