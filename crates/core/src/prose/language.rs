//! The language that a brief asks for, else the one that it is written in.

use super::folded::{Folded, pattern};

const NAMES: &[(&str, &[&str])] = &[
    ("en", &["english", "英文", "英语"]),
    ("zh", &["chinese", "mandarin", "中文", "汉语"]),
    ("ja", &["japanese", "日文", "日语"]),
    ("ko", &["korean", "韩文", "韩语"]),
    ("fr", &["french", "法文", "法语"]),
    ("de", &["german", "德文", "德语"]),
    ("es", &["spanish", "西班牙文", "西班牙语"]),
    ("pt", &["portuguese", "葡萄牙文", "葡萄牙语"]),
    ("ru", &["russian", "俄文", "俄语"]),
];

// The small words that hold a sentence together. Names of products and people have few.
const ENGLISH_GLUE: &str = "a an the of to and for in on about with is are it this that how what why \
    write draft explain review summarize summarise please words";
const CHINESE_GLUE: &str = "的了是在和与请写篇字把给用关于介绍什么如何吗怎评测比";

pub fn of(brief: &Folded) -> &'static str {
    requested(brief).unwrap_or_else(|| own(brief))
}

fn requested(brief: &Folded) -> Option<&'static str> {
    let names = NAMES.iter().flat_map(|(code, names)| names.iter().map(move |name| (*code, *name)));
    let mentions = names.flat_map(|(code, name)| {
        brief.text.match_indices(name).map(move |(at, name)| (at, name, code))
    });
    let requests = mentions.filter(|(at, name, _)| {
        let (before, after) = (brief.before(*at), brief.after(at + name.len()));
        let alone =
            pattern!(r"^((output )?language( is|:)? ?|(输出)?语言[:为是]? ?|简体|繁体|[全纯])?$");
        alone.is_match(before) && matches!(after.trim(), "" | "please" | "only" | "版" | "即可")
            || if name.is_ascii() {
                asks_in_english(before, after)
            } else {
                asks_in_chinese(before, after)
            }
    });
    // The last, as in "the notes are in English; write in Chinese".
    requests.max().map(|(_, _, code)| code)
}

fn asks_in_english(before: &str, after: &str) -> bool {
    let variety = pattern!(
        r"((simplified|traditional|mandarin|british|american|plain|simple|fluent|natural|standard|formal|clear|good)( and [a-z]+)? )*$"
    );
    let before = &before[..variety.find(before).map_or(before.len(), |found| found.start())];
    is_the_medium(before, after) || describes_the_piece(before, after)
}

/// "Write it in Chinese", but not "trends in Chinese cooking" or "how to count in Chinese".
fn is_the_medium(before: &str, after: &str) -> bool {
    let led = pattern!(r"(\b(in|into|use)|translate.* to) $|用 ?$");
    let stands_alone = pattern!(
        r"^( language)?( ?($|:|[用写])| (about|on|for|with|that|to|of|and|in|please|only|using|explaining|describing)\b)"
    );
    let topic = pattern!(
        r"\b(how to|not|don't|(say|count|think|speak)(ing)?)\b[^0-9]*$|[^0-9] words in $",
        r"|\b(is|are|was|idioms|loanwords|phrases|verbs|tones|tenses|grammar|mistakes|greetings|fluen(t|cy)|degree|major) (written )?in $",
    );
    led.is_match(before) && stands_alone.is_match(after) && !topic.is_match(before)
}

/// "Write a Chinese article", but not "a Chinese New Year post".
fn describes_the_piece(before: &str, after: &str) -> bool {
    if after.starts_with(" characters") {
        return pattern!(r"\b(in|of|write) [0-9,]+ $").is_match(before);
    }
    let ordered = pattern!(
        r"^(an? )?$|\b(write|draft|create|produce|need|want|me) (an? |the )?([^ ]+[ -]words? )?$"
    );
    let piece = pattern!(
        r"^-language |^ (blog post|(news )?article|news|press release|post|essay|version|translation|copy|e-?mail|letter|speech|",
        r"summary|report|introduction|description|announcement)($| (about|on|for|of|that|to)\b)",
    );
    ordered.is_match(before) && piece.is_match(after)
}

fn asks_in_chinese(before: &str, after: &str) -> bool {
    let topic_before =
        pattern!("(如何|怎么|怎样|关于|有关|学会|学习|不要|不能|别|勿|不)[^的]{0,3}$");
    let topic_after = pattern!(
        "^(作文|写作|邮件|论文)?的?(教|学|老师|课|考试|语法|口语|技巧|能力|水平|专业|单词|名|授课|交流|为母语|怎么)"
    );
    if topic_before.is_match(before) || topic_after.is_match(after) {
        return false;
    }
    let by_means = pattern!(
        "([用以]|[译写换改转][成为]|输出为?|语言[:为是]) ?(简体|繁体|[全纯]|地道的?|简单的?)?$"
    );
    let piece = pattern!(
        "^版?的?.{0,4}?(版|文章|作文|短文|邮件|文案|博客|报告|论文|摘要|稿|信|故事|介绍|简介|帖子|推文|诗|描述)"
    );
    let ordered = pattern!("([篇封份个段首则条写的]|生成|输出)(简体|繁体|[全纯])?$");
    let supplied = pattern!("([这那该][篇封份个段]|以下|下面|根据|把|将)[^写]*$");
    by_means.is_match(before)
        || pattern!("^(撰写|输出|回答|回复|写($|一))").is_match(after)
        || piece.is_match(after)
            && (ordered.is_match(before) || before.is_empty())
            && !supplied.is_match(before)
}

pub fn own(brief: &Folded) -> &'static str {
    // Pasted material may outweigh the request, which stands first or last.
    let request =
        pattern!(r"^(please|write|draft|summari[sz]e|rewrite|explain)\b|^(请|帮|写|把|根据|总结)");
    let mut parts = brief.text.split(['\n', ':']).map(str::trim).filter(|part| !part.is_empty());
    let ends = [parts.next(), parts.next_back()];
    let instruction = ends.into_iter().flatten().find(|part| request.is_match(part));
    by_script(instruction.unwrap_or(&brief.text))
        .or_else(|| by_script(brief.original))
        .unwrap_or("en")
}

fn by_script(text: &str) -> Option<&'static str> {
    let count = |wanted: fn(char) -> bool| text.chars().filter(|c| wanted(*c)).count();
    let han = count(|c| ('\u{3400}'..='\u{9fff}').contains(&c));
    let kana = count(|c| matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ヺ'));
    let hangul = count(|c| ('가'..='힣').contains(&c));
    let (code, glue) = if hangul > han + kana {
        ("ko", count(|c| "을를은는에의해줘요".contains(c)))
    } else if kana > 1 && kana * 4 >= han {
        ("ja", count(|c| "をのはにがでてく".contains(c)))
    } else {
        ("zh", count(|c| CHINESE_GLUE.contains(c)))
    };
    let words = || text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let english_glue =
        words().filter(|word| ENGLISH_GLUE.split(' ').any(|glue| glue == *word)).count();
    let (eastern, english) = ((glue, han + kana + hangul), (english_glue, words().count()));
    if eastern.1 + english.1 == 0 {
        return None;
    }
    // A stray "a" or "of" in a name does not outweigh a line of Chinese.
    let swamped = english_glue < 2 && eastern.1 > 4 * english.1;
    Some(if eastern >= english || swamped { code } else { "en" })
}

#[cfg(test)]
mod tests {
    use crate::prose::read;

    #[test]
    fn the_language_asked_for_wins() {
        for (text, lang) in [
            ("用英文写一篇咖啡的文章", "en"),
            ("寫一篇關於環保的英語作文", "en"),
            ("介绍绿茶，英文，300词", "en"),
            ("把这篇英文文章翻译成日语", "ja"),
            ("Write a post about tea in Simplified Chinese.", "zh"),
            ("Write 500 words in Chinese about tea", "zh"),
            ("Write a Chinese article about tea", "zh"),
            ("Write a 300 words Chinese press release for us", "zh"),
            ("Explain why tea is bitter in clear and simple Japanese", "ja"),
            ("Tea. Language: French", "fr"),
            ("The notes are in English; write in Chinese", "zh"),
        ] {
            assert_eq!(read(text).lang, lang, "{text}");
        }
    }

    #[test]
    fn otherwise_it_is_the_briefs_own() {
        for (text, lang) in [
            ("写一篇关于英语教学的文章", "zh"),
            ("写一篇英语学习方法的文章", "zh"),
            ("如何用英文写邮件", "zh"),
            ("总结这篇英文报告", "zh"),
            ("写 iPhone 15 Pro Max vs Samsung Galaxy S24 Ultra 评测", "zh"),
            ("请总结：The history of tea is long, and it is a story of trade.", "zh"),
            ("Write about trends in Chinese cooking", "en"),
            ("How to say thanks in Japanese", "en"),
            ("Write a Chinese New Year post", "en"),
            ("Write a review of 小米汽车和比亚迪海豹", "en"),
            ("Summarise this:\n茶的历史很长，是一部关于贸易的历史。", "en"),
            ("奈雪の茶新品文案", "zh"),
            ("お茶についての記事を書いてください", "ja"),
            ("녹차에 대한 글을 써 주세요", "ko"),
            ("《红楼梦》", "zh"),
            ("", "en"),
        ] {
            assert_eq!(read(text).lang, lang, "{text}");
        }
    }
}
