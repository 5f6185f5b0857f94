//! Where a piece will appear, who will read it and how it should sound.

use super::folded::{Folded, pattern};

/// Platforms come before formats, so that a "LinkedIn newsletter" is for LinkedIn.
const PLATFORMS: &[(&str, &[&str])] = &[
    ("wechat", &["wechat", "公众号", "微信", "朋友圈"]),
    ("xiaohongshu", &["xiaohongshu", "rednote", "小红书"]),
    ("weibo", &["weibo", "微博"]),
    ("zhihu", &["zhihu", "知乎"]),
    ("douyin", &["douyin", "抖音"]),
    ("bilibili", &["bilibili", "b站"]),
    ("toutiao", &["toutiao", "今日头条", "头条号"]),
    ("linkedin", &["linkedin", "领英"]),
    ("twitter", &["twitter", "推特"]),
    ("instagram", &["instagram"]),
    ("facebook", &["facebook"]),
    ("tiktok", &["tiktok"]),
    ("youtube", &["youtube"]),
    ("reddit", &["reddit"]),
];
const FORMATS: &[(&str, &[&str])] = &[
    ("twitter", &["tweet"]),
    ("newsletter", &["newsletter"]),
    ("press release", &["press release", "新闻稿", "通稿"]),
    ("blog", &["blog", "博客", "博文"]),
    ("email", &["email", "e-mail", "邮件"]),
    ("website", &["landing page", "website", "官网", "落地页", "详情页"]),
];
const LONGEST_VALUE: usize = 80;

pub fn known_channel(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let mut known = PLATFORMS.iter().chain(FORMATS);
    known.find(|(_, names)| names.iter().any(|known| name.contains(known))).map(|it| it.0)
}

pub fn channel(brief: &Folded) -> Option<String> {
    let known = PLATFORMS.iter().chain(FORMATS);
    if let Some(label) = pattern!(r"(\b(channel|platform)|渠道|平台) ?: ?").find(&brief.text) {
        let value = brief.after(label.end());
        return known_channel(value).map(str::to_owned).or_else(|| value_at(brief, label.end()));
    }
    let mut channels = known.enumerate().filter(|(i, (_, names))| {
        let mut mentions = names.iter().flat_map(|name| brief.text.match_indices(name));
        mentions.any(|(at, name)| is_destination(brief, at, at + name.len(), *i >= PLATFORMS.len()))
    });
    channels.next().map(|(_, (channel, _))| channel.to_string())
}

fn is_destination(brief: &Folded, start: usize, end: usize, is_format: bool) -> bool {
    let (before, after) = (brief.before(start), brief.after(end));
    let bound_for = pattern!(
        r"\b(for|(post|posted|publish|published|share|shared)( it)? (on|to)) ((our|my|the) ([a-z]+ )?)?$",
        "|(发[在到布表]?[在到于]?|用[于在]|适合|投放)(我们的?|微信)?$",
    );
    let piece = pattern!(
        r"^ ?(post|article|thread|caption|copy|script|video|update|ad|story|newsletter)s?\b",
        "|^ ?(公众号)?(上发|的?.{0,2}(文章|推文|文案|笔记|风格|帖|回答|脚本|长文|软文))",
    );
    let ends_phrase =
        pattern!(r"^s? ?($|:)|^s? (about|on|for|to|that|with|of|in|[a-z]+[a-z]{3}ing)\b");
    if bound_for.is_match(before) && (ends_phrase.is_match(after) || !before.is_ascii()) {
        return true;
    }
    let is_object =
        ends_phrase.is_match(after) && (is_format || !before.is_ascii() || before.is_empty());
    (piece.is_match(after) || is_object) && !brief.in_topic(start) && !before.ends_with(" on ")
}

pub fn audience(brief: &Folded) -> Option<String> {
    let label = pattern!(
        r"\b(audience|readers|readership)( ?:| is| are| of) ?|\b(aimed at|targeted at|targeting|(written|intended) for|geared (to|towards?)) ",
        "|(受众|读者|目标(用户|人群|客户))(群体?)?(主要)?[:是为] ?|面向|写给",
    );
    let technical = |end: usize| pattern!("^(对象|未来|过程|世界)").is_match(brief.after(end));
    let mut labels = label.find_iter(&brief.text);
    let labelled = labels.find(|label| !technical(label.end()) && !brief.in_topic(label.start()));
    let readers = labelled.and_then(|label| {
        // In 一篇面向开发者的博客, what follows the last 的 is the piece, whatever it is called.
        let describes_piece =
            brief.before(label.start()).ends_with(['篇', '份', '封', '条', '段', '则', '个']);
        let clause = brief.after(label.end());
        let last = clause.rfind('的').filter(|_| describes_piece).unwrap_or(clause.len());
        value_within(brief, label.end(), last)
    });
    readers.or_else(|| people_served(brief))
}

/// "For small business owners", where that is said of the piece and not in pasted material.
fn people_served(brief: &Folded) -> Option<String> {
    let people = pattern!(
        r"\bfor ((?:[a-z0-9'-]+ ){0,3}?(?:(?:beginner|reader|student|parent|developer|engineer|manager|executive|owner|",
        r"founder|customer|user|professional|teacher|investor|marketer|kid|teen|teenager|senior|adult|expert|buyer|",
        r"leader|employee|newcomer|traveller|traveler|year-old)s|children|people|women|men|audience)\b(?: who [^,.;\n]+)?)",
        "|给([^，,。;\n给我]{2,16}?)(?:看|阅读|读)",
        "|(?:针对|适合)([^，,。;\n的]{0,12}(?:人群|用户|学生|家长|新手|妈妈|白领|年轻人|孩子|客户|者))",
    );
    let piece = pattern!(
        r"\b(write|draft|explain|post|article|guide|overview|piece|copy|it)\b|写|文章|文案|内容"
    );
    let found = people.captures_iter(&brief.text).find(|found| {
        let at = found.get_match().start();
        let before = brief.before(at);
        before.is_empty() || before.len() == at || piece.is_match(before)
    })?;
    brief.spelled(found.iter().skip(1).flatten().next()?.range()).filter(|value| is_short(value))
}

pub fn tone(brief: &Folded) -> Option<String> {
    let described = pattern!(
        r"\b(?:in|with|use|using|keep|adopt|maintain) an? ((?:[a-z-]+,? ){1,4}?)(?:tone|voice|style)\b",
        "|[用以]([^，,。;\n用以]{2,16}?)的?(?:语气|口吻|笔调|文风|风格)",
    );
    let label = pattern!(
        r"\b(tone( of voice)?|voice|style) ?: ?|\btone (should be|must be|is) |\bkeep the tone ",
        "|(语气|口吻|文风|调性|语言风格)(要求?|需要|应该?|尽量|保持|[:是为 ])*|风格(要求?|[: ])+",
    );
    let labelled = || {
        let mut labels =
            label.find_iter(&brief.text).filter(|label| !brief.in_topic(label.start()));
        labels.find_map(|label| value_at(brief, label.end()))
    };
    let description =
        described.captures(&brief.text).and_then(|found| found.get(1).or(found.get(2)));
    description
        .and_then(|words| brief.spelled(words.range()))
        .or_else(labelled)
        .or_else(|| adjective(brief))
}

fn adjective(brief: &Folded) -> Option<String> {
    let adjectives = pattern!(
        r"\b(casual|conversational|friendly|formal|informal|playful|witty|humorous|funny|persuasive|",
        r"light-?hearted|upbeat|authoritative|professional|serious|warm|neutral|inspiring)\b",
        "|口语化|轻松|幽默|风趣|正式|严谨|严肃|亲切|活泼|温暖|客观|接地气|通俗易懂|专业",
    );
    let leads = pattern!(
        r"(^|\b(write|draft|create|need|want|me) an? ([a-z0-9,-]+ )?|^an? |\b(keep|make) (it|this) |\b(be|sound) |",
        "[篇份封段条个要得]|语言|尽量|字的?)$",
    );
    let follows = pattern!(
        r"^ ?$|^ (and|but|yet)\b|^ ([a-z0-9-]+ ){0,2}(post|article|essay|email|letter|story|copy|piece|speech|notice|guide|intro[a-z]*|description|announcement)\b",
        "|^(的|一?[点些]|[^，]{0,2}$|幽默|活泼|风趣|严谨)",
    );
    let negated = pattern!(r"\b(not|never|avoid)\b|n't|不|别|避免");
    let found = adjectives.find_iter(&brief.text).find(|word| {
        let before = brief.before(word.start());
        let led = leads.find(before).is_some_and(|lead| before.is_empty() || !lead.is_empty());
        led && follows.is_match(brief.after(word.end()))
            && !negated.is_match(before)
            && !brief.in_topic(word.start())
    })?;
    brief.spelled(found.range())
}

/// The phrase after a label, up to where the brief moves on.
fn value_at(brief: &Folded, at: usize) -> Option<String> {
    value_within(brief, at, usize::MAX)
}

fn value_within(brief: &Folded, at: usize, bytes: usize) -> Option<String> {
    let moves_on = pattern!(
        r" (about|on (how|why|the)|that|explaining|in an?|with an?|and (keep|use|make|write|include|avoid))\b",
        r"|的?(\d+字|一[篇份封]|关于)|写|介绍|的[^的]{0,6}(文章|文案|推文|笔记|报告|指南|教程|信|稿|(博客|博文|邮件|帖子|通知|脚本)$)|一?[点些]$",
    );
    let clause = brief.after(at);
    let length = moves_on.find(clause).map_or(clause.len(), |next| next.start()).min(bytes);
    brief.spelled(at..at + length).filter(|value| is_short(value))
}

fn is_short(value: &str) -> bool {
    value.chars().count() <= LONGEST_VALUE
}

#[cfg(test)]
mod tests {
    use crate::prose::read;

    #[test]
    fn a_channel_is_a_destination_and_not_a_topic() {
        for (text, channel) in [
            ("Write a LinkedIn post about hiring", Some("linkedin")),
            ("A piece about tea for our company blog", Some("blog")),
            ("Draft an email announcing the sale", Some("email")),
            ("Tea. Channel: Staff intranet", Some("Staff intranet")),
            ("写一篇关于露营的微信公众号文章", Some("wechat")),
            ("介绍绿茶，发在知乎上", Some("zhihu")),
            ("Write an article about Twitter", None),
            ("Write an essay on email marketing", None),
            ("写一篇分析小红书商业模式的文章", None),
        ] {
            assert_eq!(read(text).channel.as_deref(), channel, "{text}");
        }
    }

    #[test]
    fn the_audience_keeps_its_spelling() {
        for (text, audience) in [
            ("A post aimed at busy CFOs about cash flow", Some("busy CFOs")),
            ("Audience: nurses on night shifts. 300 words", Some("nurses on night shifts")),
            ("A guide to tax for small business owners", Some("small business owners")),
            ("写一篇面向大学生的理财文章", Some("大学生")),
            ("用英文写一篇面向开发者的博客，两千字左右", Some("开发者")),
            ("写一份面向刚入职的工程师的清单", Some("刚入职的工程师")),
            ("写一篇面向家长的关于睡眠的科普", Some("家长")),
            ("面向老客户的邮件", Some("老客户")),
            ("写篇文章，面向有经验的博客作者", Some("有经验的博客作者")),
            ("目标读者是年轻白领，800字", Some("年轻白领")),
            ("给小学生看的科普", Some("小学生")),
            ("Explain tax for people who have never filed", Some("people who have never filed")),
            ("A recipe for pancakes", None),
            ("Write a release. Acme makes tools for developers.", None),
            ("要适合快速阅读，让人愿意读", None),
            ("讲讲面向对象编程", None),
        ] {
            assert_eq!(read(text).audience.as_deref(), audience, "{text}");
        }
    }

    #[test]
    fn the_tone_is_the_one_asked_for() {
        for (text, tone) in [
            ("Write about tea in a warm, witty tone", Some("warm, witty")),
            ("Tone: dry and precise. 200 words", Some("dry and precise")),
            ("Write a casual launch post", Some("casual")),
            ("Tea. Keep it friendly.", Some("friendly")),
            ("用朋友聊天的口吻介绍绿茶", Some("朋友聊天")),
            ("介绍绿茶，语气要轻松一点", Some("轻松")),
            ("写一篇口语化的文案", Some("口语化")),
            ("Write about formal verification", None),
            ("Don't be formal", None),
            ("新品正式发布，介绍北欧风格家具", None),
        ] {
            assert_eq!(read(text).tone.as_deref(), tone, "{text}");
        }
    }
}
