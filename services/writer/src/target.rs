//! Reads from an editor's instruction which part is meant, and how long it should become.

use std::sync::LazyLock;

use inkloop_core::{pattern, prose, text};
use inkloop_proto::Draft;
use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Title,
    Opening,
    Ending,
    /// From 0, as a reader counts sections.
    Chapter(usize),
}

static NAMED: LazyLock<[(Regex, Part); 3]> = LazyLock::new(|| {
    [
        (r"\b(?:the|its|a \w+|new) (?:title|headline)\b|\bretitle\b|(?:^|[^小])标题", Part::Title),
        (r"\b(?:opening|intro|introduction|lede|beginning|(?:the|its) (?:lead|start)|first paragraph)\b|开头|开篇|引言|导语|第一段|首段", Part::Opening),
        (r"\b(?:ending|conclusion|closing|outro|(?:the|its) end|(?:last|final) (?:paragraph|section))\b|结尾|结语|收尾|文末|最后一[段节]", Part::Ending),
    ]
    .map(|(source, part)| (pattern(source), part))
});
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:section|part) ([0-9]{1,2})\b|第 ?([0-9]{1,2}|[一二三四五六七八九十]) ?(?:节|部分|小节|章)",
    )
});
/// Here a part is named as what must stay, or as a measure for the rest, which rules cannot sort out.
static TANGLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:keep|leave|except|apart from|like the|match|rest|everything|throughout)\b|保留|不变|不动|除了|其余|全文|通篇|一样",
    )
});
static SHORTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:shorte[nr]|tighte[nr]|trim|condense|concise|too long|cut (?:it )?down)\b|缩短|精简|简短|压缩|太长|短一[点些]|改短",
    )
});
static LONGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:lengthen|longer|expand|elaborate|too short|flesh)\b|扩写|展开|加长|太短|长一[点些]|详细",
    )
});
static TO_A_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:to|under|within|about|around|than)\b|[到至]|以内|左右|不超过"));

/// Empty when rules cannot tell.
pub fn parts(instruction: &str, draft: &Draft) -> Vec<Part> {
    let (lower, chapters) = (instruction.to_lowercase(), draft.chapters());
    if TANGLED.is_match(&lower) {
        return Vec::new();
    }
    let named = NAMED.iter().filter(|(words, _)| words.is_match(&lower)).map(|&(_, part)| part);
    let numbered = NUMBERED.captures_iter(&lower).filter_map(|found| {
        let number = found.get(1).or(found.get(2))?.as_str();
        let spelt = || "一二三四五六七八九十".chars().position(|c| number.starts_with(c));
        number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).or_else(spelt)
    });
    let folded = format!(" {} ", text::fold(instruction));
    let headed = (0..chapters.len()).filter(|&number| {
        let heading = text::fold(&draft.sections[chapters[number].start].heading);
        heading.contains(' ') && folded.contains(&format!(" {heading} "))
    });
    named
        .chain(numbered.chain(headed).filter(|&number| number < chapters.len()).map(Part::Chapter))
        .collect()
}

/// The words that a part of this size should come to, if the instruction is about its length.
pub fn resized(instruction: &str, words: u32) -> Option<u32> {
    let lower = instruction.to_lowercase();
    let stated = prose::read(instruction).words.filter(|_| TO_A_NUMBER.is_match(&lower));
    let scaled = match (SHORTER.is_match(&lower), LONGER.is_match(&lower)) {
        (true, false) => Some(words * 65 / 100),
        (false, true) => Some(words * 140 / 100),
        _ => None,
    };
    stated.or(scaled).map(|words| words.clamp(1, inkloop_core::brief::MAX_WORDS))
}

#[cfg(test)]
mod tests {
    use inkloop_proto::Section;

    use super::{Part::*, *};

    #[test]
    fn a_part_is_found_by_name_number_or_heading() {
        let sections = ["Why bother", "", "Which beans", "Serving"]
            .map(|heading| Section { heading: heading.into(), ..Section::default() });
        let draft = Draft { sections: sections.into(), ..Draft::default() };
        for (instruction, expected) in [
            ("Shorten the opening", &[Opening][..]),
            ("结尾加一句号召，第二节换个例子", &[Ending, Chapter(1)]),
            (
                "Add prices to \"Which beans\" and section 3, and section 9",
                &[Chapter(2), Chapter(1)],
            ),
            ("Give it a punchier title", &[Title]),
            ("Make it warmer", &[]),
            ("Keep the opening and cut the jargon", &[]),
        ] {
            assert_eq!(parts(instruction, &draft), expected, "{instruction}");
        }
    }

    #[test]
    fn a_length_is_read_from_the_instruction() {
        let sizes =
            ["shorten it", "展开写", "shorten it to 50 words", "缩短到八十字", "make it warmer"];
        assert_eq!(
            sizes.map(|instruction| resized(instruction, 200)),
            [Some(130), Some(280), Some(50), Some(80), None]
        );
    }
}
