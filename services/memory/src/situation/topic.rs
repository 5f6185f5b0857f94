//! What a brief is about: its words, less those that order the piece or state another facet.

use std::{ops::Range, sync::LazyLock};

use inkloop_core::pattern;
use regex::Regex;

use super::lexicon::cues;

/// Words that say nothing of the topic wherever they stand.
const ORDERS: &str = r"(about |around |approximately |under |at least |at most |no (less|more) than )?[0-9][0-9,]*( ?(-|to) ?[0-9,]+)?[ -]?(word|character)
    ^(hello, )?(you are|you're|act as) an? [^,.]{1,60}
    ^你是[^,。 ]{1,24}
    please|help me|write|writing|draft|(can|could) you|(i|we) (need|want)|give me|keep it|aimed at|written|in (english|chinese)
    article|post|essay|piece|copy|content|tone|audience|anything|everything|whenever
    [0-9一二两三四五六七八九十百千万到至-]+字(左右|以内|以上)?|(请你?|[帮给]我|帮忙|麻烦)?((撰写|起草|创作|写|拟|编)一?[篇份封首段则个期条]|一[篇份封首])
    请你|帮我|关于|有关|文章|推文|文案|稿件|内容|写作|语气|口吻|风格|要求|面向|写给|用[中英]文|所有|任何|凡是|涉及";

/// Words that say nothing once the word beside them has gone.
const JOINTS: &str = "a|an|the|about|on|for|of|to|in|at|with|and|or|our|my|we|i|it|is|that|this|all|any|every|short|long|make";
/// Few, since a Chinese character may also be half of a word.
const LEADING: &str = "写|上?的|给|发[在到]|笔记$";
const TRAILING: &str = "写|看?的|发[在到]";
/// What else is left of "每次写……这类材料时".
const CLASS_JOINTS: &str = r"(?-u:\b)(?:when|always|job|task|brief|text|note)s?(?-u:\b)|每[次篇]|一切|但凡|只要是|这?类|材料|任务|笔记|时候?$|相关|方面|^[和或]$";

/// Empty when the text has no topic.
pub fn of(folded: &str, is_class: bool, facet_words: impl Iterator<Item = Range<usize>>) -> String {
    static ORDER: LazyLock<Regex> = LazyLock::new(|| cues(ORDERS));
    static BRIEF_ENDS: LazyLock<Regex> = LazyLock::new(|| loose_ends(""));
    static CLASS_ENDS: LazyLock<Regex> = LazyLock::new(|| loose_ends(&format!("|{CLASS_JOINTS}")));
    let mut cuts: Vec<_> = ORDER.find_iter(folded).map(|order| order.range()).collect();
    cuts.extend(facet_words);
    cuts.push(folded.len()..folded.len());
    cuts.sort_by_key(|cut| cut.start);

    let ends = if is_class { &CLASS_ENDS } else { &BRIEF_ENDS };
    let mut kept = Vec::new();
    let mut from = 0;
    for cut in cuts {
        kept.push(ends.replace_all(&folded[from..cut.start.max(from)], ""));
        from = from.max(cut.end);
    }
    kept.retain(|part| part.contains(char::is_alphanumeric));
    kept.join(" ")
}

fn loose_ends(more: &str) -> Regex {
    let joint = format!(r"(?-u:\b)(?:{JOINTS})(?-u:\b)|[[:space:][:punct:]。、]{more}");
    pattern(&format!("^(?:{joint}|{LEADING})+|(?:{joint}|{TRAILING})+$"))
}
