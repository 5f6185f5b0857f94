//! The evaluator's advice as a check that the next job can be held to.

use inkloop_core::text;
use inkloop_style::{Check, Feature, Limit, Unit};

/// A quotation up to this long is the phrase at fault, not a sentence that holds it.
const PHRASE_WORDS: usize = 6;

pub fn sharpened(advice: &str, quote: &str, chinese: bool) -> Option<Check> {
    let size = |words: u32| {
        if chinese { Limit(words * 5 / 3, Unit::Han) } else { Limit(words, Unit::Words) }
    };
    let is_phrase = (1..=PHRASE_WORDS).contains(&text::words(quote).count());
    let opening: Vec<_> = advice.split(' ').take(3).collect();
    Some(match opening[..] {
        ["Come", "to", "the"] => Check::PointWithin(size(60)),
        ["Split", "long", _] => Check::Sentence(size(36)),
        ["Keep", "sentences", "short"] => Check::Sentence(size(24)),
        ["Break", "long", "paragraphs"] => Check::Paragraph(size(120)),
        ["Use", "fewer", "exclamation"] => Check::Without(Feature::Exclamation),
        ["Use", "fewer", "dashes."] => Check::Without(Feature::Dash),
        ["Replace", "stock" | "hype", _] | ["Cut", "filler", _] if is_phrase => {
            Check::Avoid(quote.to_owned())
        }
        _ => return None,
    })
}
