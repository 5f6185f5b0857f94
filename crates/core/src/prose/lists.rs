//! The keywords that a brief wants, and the things that it wants left out.

use super::folded::{Folded, pattern};

const MOST_ITEMS: usize = 40;
const LONGEST_ITEM: usize = 80;

pub fn keywords(brief: &Folded) -> Vec<String> {
    let cue = pattern!(
        r"\b(key ?words?|key ?phrases?)( to (use|include))?( ?:| are| is| include) ?",
        r"|\b(include|including|use|using|with|target|targeting) (the |these )?(seo )?(key ?words?|key ?phrases?):? ",
        "|关键[词字](有|是|为|包括|包含|[: ])+|(包含|包括|带上|植入|使用|围绕)(以下)?关键[词字]:? ?",
        r#"|(?<quoted>(\b(include|mention|use) (the (word|phrase|term)s? )?|包含|提到|出现|带上)["“「])"#,
    );
    let negated = pattern!(r"\b(not|never|avoid|without|banned|negative)\b|n't|不|别|勿|禁|避免");
    let lists = cue.captures_iter(&brief.text).filter_map(|found| {
        let cue = found.get(0)?;
        let quote = found.name("quoted").and_then(|_| cue.as_str().chars().next_back());
        let start = cue.end() - quote.map_or(0, char::len_utf8);
        let wanted = !negated.is_match(brief.before(cue.start()));
        wanted.then(|| items(brief, start, quote.is_none()))
    });
    distinct(lists.flatten())
}

pub fn avoid(brief: &Folded) -> Vec<String> {
    let cue = pattern!(
        r"\b(avoid(ing)?|(do not|don't|never|must not|should not) (use|mention|include|say|discuss|name|be|sound)|",
        r"without (using|mentioning)|steer clear of|leave out|no|(banned|forbidden) (words|phrases))\b:? ?",
        r"((any|the (word|phrase|term)s?|(words|phrases|terms) (like|such as)) )?",
        "|(不要|不得|不能|不许|不准|避免|禁止|严禁|切勿|请勿|切忌|别|禁用词?)(使用|出现|提及|提到|涉及|包含|[用提写有带])?:? ?",
    );
    // An order starts its clause; "how to avoid burnout" is a topic.
    let orders = pattern!(
        r"^[-*0-9 ]*((please|and|but|also|you|it|should|must|try to|be sure to|(things|words|topics) to) )*$|\b(and|but|please) $",
        "|^[-*0-9、 ]*(请|但是?|也|并且?|且|注意|尽量|千万|一定|要求?|文中|文章|内容|全文|语气|:)*$",
    );
    let not_a_ban = pattern!(
        r"^(more|less|fewer|longer|shorter|one|matter|need|\d)\b|^\d",
        "|^太?(超过|超出|少于|多于|低于|忘|漏|遗漏|人|的|墅|名|不)",
    );
    let lists = cue.find_iter(&brief.text).filter(|cue| {
        let before = brief.before(cue.start());
        let joined_to_topic = before.ends_with("and ") && brief.in_topic(cue.start());
        let ordered =
            orders.is_match(before) && !joined_to_topic || cue.as_str().starts_with("without");
        ordered && !not_a_ban.is_match(brief.after(cue.end()))
    });
    distinct(lists.flat_map(|cue| items(brief, cue.end(), cue.as_str().contains(':'))))
}

/// The list that starts at `start`. A comma ends it unless it is labelled or plainly goes on.
fn items(brief: &Folded, start: usize, labelled: bool) -> Vec<String> {
    if labelled && brief.text[start..].starts_with('\n') {
        return bullets(brief, start);
    }
    let sentence = brief.sentence_after(start);
    let separator = pattern!(
        r#",? (and|or) |[,，、;] ?|以及|或者?|[和与及]["“「]|["”」][和与及]|["”」] ?["“「]"#
    );
    let instruction = pattern!(
        r"^ ?(and|but|please|keep|use|make|write|include|mention|add|end|focus|be|avoid|do|don't|no|never|in|for|about|under)\b",
        r"|:|\d ?(字|words?\b)|^(不要|不得|避免|请|要求|语气|风格|面向|字数|写|用|并|但)",
    );
    let commas_join = if labelled {
        !sentence.contains('、')
    } else {
        pattern!(r#"^[^,]+(, [^ ,]+( [^ ,]+)?)+,? (and|or) |^["“]_+["”], ?["“]"#).is_match(sentence)
    };
    let ends = separator.find_iter(sentence).map(|found| (found.start(), found.as_str()));
    let mut items = Vec::new();
    let mut from = 0;
    for (end, separator) in ends.chain([(sentence.len(), "")]) {
        let item = &sentence[from..end];
        if from > 0 && instruction.is_match(item) {
            break;
        }
        // In `"cheap" in the title`, only the quoted words are the item.
        let quoted =
            pattern!(r#"^ ?["“「]?_+"#).find(item).map_or(item.len(), |quoted| quoted.end());
        let item_end = item[..quoted].find(')').filter(|_| !item.contains('(')).unwrap_or(quoted);
        items.extend(brief.spelled(start + from..start + from + item_end));
        let semicolons_join = labelled && !sentence[..end].contains([',', '，', '、']);
        if separator.starts_with([',', '，']) && !commas_join
            || separator.starts_with(';') && !semicolons_join
        {
            break;
        }
        from = end + separator.len();
    }
    items
}

fn bullets(brief: &Folded, start: usize) -> Vec<String> {
    let bullet = pattern!(r"^\n+([-*•]|\d+[.)、]) ?([^\n]+)");
    let mut items = Vec::new();
    let mut at = start;
    while let Some(item) = bullet.captures(&brief.text[at..]).and_then(|found| found.get(2)) {
        items.extend(brief.spelled(at + item.start()..at + item.end()));
        at += item.end();
        if items.len() == MOST_ITEMS {
            break;
        }
    }
    items
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    for item in items.filter(|item| item.chars().count() <= LONGEST_ITEM) {
        if !kept.contains(&item) {
            kept.push(item);
        }
        if kept.len() == MOST_ITEMS {
            break;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use crate::prose::read;

    #[test]
    fn keywords_are_listed_as_spelled() {
        let cases: &[(&str, &[&str])] = &[
            (
                "Keywords: cold brew, Node.js and C++. Keep it short",
                &["cold brew", "Node.js", "C++"],
            ),
            ("Keywords: green tea; oat milk", &["green tea", "oat milk"]),
            ("Keywords: tea, milk; something upbeat", &["tea", "milk"]),
            ("Keywords: tea, milk, 300 words", &["tea", "milk"]),
            ("A post (keywords: tea, milk) for Monday", &["tea", "milk"]),
            ("Keywords:\r\n- green tea\r\n- Matcha\r\nThanks", &["green tea", "Matcha"]),
            ("Include the phrase \"salt and pepper\" twice", &["salt and pepper"]),
            ("关键词：和田玉、保养，轻松一些", &["和田玉", "保养"]),
            ("关键词：露营，帐篷，800字", &["露营", "帐篷"]),
            ("必须包含“静音”和“省电”两个词", &["静音", "省电"]),
            ("Write about keyword research. Don't use \"cheap\"", &[]),
            ("写一篇关键词优化的文章", &[]),
        ];
        for (text, keywords) in cases {
            assert_eq!(read(text).keywords, *keywords, "{text}");
        }
    }

    #[test]
    fn only_orders_are_things_to_avoid() {
        let cases: &[(&str, &[&str])] = &[
            ("Tea. Avoid jargon, hype and emoji.", &["jargon", "hype", "emoji"]),
            ("Avoid jargon, short sentences are best", &["jargon"]),
            ("Don’t mention Acme or prices, no emoji", &["Acme", "prices", "emoji"]),
            ("Never use the word \"delve\" anywhere", &["delve"]),
            ("介绍绿茶，不要提竞品、价格，多举例子", &["竞品", "价格"]),
            ("避免使用“最好”“第一”等词", &["最好", "第一"]),
            ("How to avoid burnout, no more than 300 words", &[]),
            ("Ten mistakes to avoid in interviews", &[]),
            ("如何避免拖延，不要超过500字，别忘了标题", &[]),
        ];
        for (text, avoid) in cases {
            assert_eq!(read(text).avoid, *avoid, "{text}");
        }
    }
}
