//! Makes a text obey a check, where that takes no judgement and changes no meaning.

use std::sync::LazyLock;

use inkloop_article::marks;
use inkloop_text::{
    self as text,
    blocks::{Kind, blocks},
    pattern,
};
use regex::{Captures, Regex};

use crate::{Check, Feature, Limit, Piece, piece::whole_words};

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Within,
    /// The text ends the piece.
    Last,
}

pub fn fix(check: &Check, markdown: &str, position: Position) -> String {
    static EMOJI: LazyLock<Regex> = LazyLock::new(|| {
        let one =
            r"(?:\p{Emoji_Presentation}|\p{Extended_Pictographic}\x{FE0F})[\x{200D}\x{FE0F}]*";
        pattern(&format!("(?m)^(?:{one} ?)+|(?: ?{one})+"))
    });
    static EXCLAMATION: LazyLock<Regex> = LazyLock::new(|| pattern("([?？]?)[!！]+"));
    // Any other dash may be a range, a route, a credit or an empty cell, and is left to the rewrite.
    static DASH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\p{Ll}) *— *(\p{Ll})"));
    let chinese = inkloop_text::is_chinese(markdown);
    let stop = if chinese { "。" } else { "." };
    match check {
        Check::Without(Feature::Emoji) => {
            in_own_words(markdown, |it| EMOJI.replace_all(it, "").into())
        }
        Check::Without(Feature::Bold) => marks::map_prose(markdown, |it| it.replace("**", "")),
        Check::Without(Feature::Exclamation) => in_own_words(markdown, |it| {
            let calm =
                |found: &Captures| if found[1].is_empty() { stop } else { &found[1] }.to_owned();
            EXCLAMATION.replace_all(it, calm).into()
        }),
        Check::Without(Feature::Dash) => {
            in_own_words(markdown, |it| DASH.replace_all(it, "$1, $2").into())
        }
        Check::Swap { from, to } if !to.to_lowercase().contains(&from.to_lowercase()) => {
            swapped(markdown, from, to)
        }
        Check::Paragraph(limit) => split_paragraphs(markdown, *limit),
        Check::EndsWith(line)
            if position == Position::Last
                && !check.breaches(&Piece::read(markdown), "").is_empty() =>
        {
            let stop = if line.ends_with(char::is_alphanumeric) { stop } else { "" };
            format!("{markdown}\n\n{line}{stop}")
        }
        _ => markdown.to_owned(),
    }
}

/// Leaves code, quotations, images and addresses as they are.
fn in_own_words(markdown: &str, change: impl Fn(&str) -> String) -> String {
    static NOT_OWN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)“[^”]*”|"[^"\n]*"|「[^」]*」|《[^》]*》|^>.*$|!\[|\]\([^)]*\)|https?://[!-~]+|[\w.]+@[\w.]+"#,
        )
    });
    marks::map_prose(markdown, |prose| {
        let (mut changed, mut copied) = (String::new(), 0);
        for kept in NOT_OWN.find_iter(prose) {
            changed.extend([&change(&prose[copied..kept.start()]), kept.as_str()]);
            copied = kept.end();
        }
        changed + &change(&prose[copied..])
    })
}

/// Whole words only, and "US" is not "us". One that is given with a capital is swapped only as it is
/// spelt. One after "a" or "an" is left to the rewrite.
fn swapped(markdown: &str, from: &str, to: &str) -> String {
    let case = if from.contains(char::is_uppercase) { "" } else { "(?i)" };
    let stop = if to.ends_with('.') { r"\.?" } else { "" };
    let old = format!(r"((?-u:\b)[Aa]n? )?({case}{}){stop}", regex::escape(from));
    let Ok(old) = Regex::new(&old) else { return markdown.to_owned() };
    in_own_words(markdown, |prose| {
        let is_whole = whole_words(prose);
        let new = |found: &Captures| {
            let Some(word) = found.get(2).filter(|it| is_whole(it.range())) else {
                return found[0].to_owned();
            };
            let (said, before) = (word.as_str(), prose[..word.start()].trim_end_matches(' '));
            let is_acronym = said != from && said.chars().skip(1).any(char::is_uppercase);
            let opens = before.is_empty() || before.ends_with(['.', '!', '?', '\n', '#', '-', '*']);
            let is_capital = said.starts_with(char::is_uppercase) && (said != from || opens);
            let mut letters = to.chars();
            match letters.next() {
                _ if found.get(1).is_some() || is_acronym => found[0].to_owned(),
                Some(initial) if is_capital && to == to.to_lowercase() => {
                    initial.to_uppercase().chain(letters).collect()
                }
                _ => to.to_owned(),
            }
        };
        old.replace_all(prose, new).into()
    })
}

fn split_paragraphs(markdown: &str, limit: Limit) -> String {
    let (mut split, mut copied) = (String::new(), 0);
    for block in blocks(markdown).iter().filter(|it| it.kind == Kind::Paragraph && it.indent == 0) {
        let (paragraph, mut held) = (&markdown[block.text.clone()], Vec::new());
        if paragraph.starts_with("![") {
            continue;
        }
        for sentence in text::sentences(paragraph) {
            held.push(text::plain(&paragraph[sentence.clone()]));
            let before = &paragraph[..sentence.start];
            let is_inside = ["**", "\""].iter().any(|mark| before.matches(mark).count() % 2 == 1)
                || before.matches('“').count() > before.matches('”').count();
            if held.len() > 1 && !limit.admits(&held) && !is_inside {
                let at = block.text.start + sentence.start;
                split.extend([markdown[copied..at].trim_end(), "\n\n"]);
                copied = at;
                held.drain(..held.len() - 1);
            }
        }
    }
    split + &markdown[copied..]
}

#[cfg(test)]
mod tests {
    use super::{Check::*, Feature::*, *};
    use crate::Unit;

    #[test]
    fn a_fix_changes_the_authors_own_words_only() {
        let swap = |from: &str, to: &str| Swap { from: from.into(), to: to.into() };
        let (two, warm) = (Limit(2, Unit::Sentences), || EndsWith("Stay warm".into()));
        for (check, before, after) in [
            (
                Without(Exclamation),
                "Go! Really?! She said \"Stop!\" `a!`",
                "Go. Really? She said \"Stop!\" `a!`",
            ),
            (Without(Exclamation), "太好了！！快来！", "太好了。快来。"),
            (Without(Emoji), "🎉 Tea 🍵❤️ is 1 © thing.", "Tea is 1 © thing."),
            (Without(Dash), "Tea — hot — wins in 1990—1995.", "Tea, hot, wins in 1990—1995."),
            (
                swap("users", "members"),
                "Users and superusers, users: https://a.example/users",
                "Members and superusers, members: https://a.example/users",
            ),
            (swap("US", "U.S."), "Ask us in the US.", "Ask us in the U.S."),
            (swap("app", "tool"), "An app, the app's apps.", "An app, the tool's apps."),
            (swap("用户", "读者"), "用户可以使用户外电源。", "读者可以使用户外电源。"),
            (swap("us", "the team"), "Ask us in the US.", "Ask the team in the US."),
            (swap("Web", "site"), "Web pages. The Web.", "Site pages. The site."),
            (
                Without(Dash),
                "2020年—2025年，北京——上海，5%—10%",
                "2020年—2025年，北京——上海，5%—10%",
            ),
            (Without(Dash), "Monday – Friday | Tea | — | 4 |", "Monday – Friday | Tea | — | 4 |"),
            (swap("c++", "$1 (a)"), "We use c++.", "We use $1 (a)."),
            (Paragraph(two), "一。二。[1]三。四。五。", "一。二。[1]\n\n三。四。\n\n五。"),
            (Paragraph(two), "![一。二。三。](picture:a)", "![一。二。三。](picture:a)"),
            (ParagraphAtLeast(two), "一。二。三。四。五。", "一。二。三。四。五。"),
            (warm(), "Brew it.", "Brew it.\n\nStay warm."),
            (warm(), "Brew it. Stay warm!", "Brew it. Stay warm!"),
            (Without(List), "- a\n- b", "- a\n- b"),
        ] {
            assert_eq!(fix(&check, before, Position::Last), after);
        }
        assert_eq!(fix(&warm(), "Brew it.", Position::Within), "Brew it.");
    }
}
