//! What kind of work a brief orders, where its verbs and their objects leave no doubt.

use super::folded::{Folded, pattern};
use crate::Intent;

/// A question that wants more words than this wants an article.
const LONGEST_ANSWER: u32 = 400;

/// Verbs beyond these belong to pasted material.
const MOST_VERBS: usize = 200;

struct Order {
    intent: Intent,
    at: usize,
    /// Its object names the kind of work, as "a post" does and "something" does not.
    named: bool,
}

pub fn asked(brief: &Folded, words: Option<u32>) -> Vec<Intent> {
    let orders = orders(brief);
    let research = research(brief);
    let Some(first) = orders.first() else {
        return research
            .map(|_| Intent::Report)
            .or_else(|| unordered(brief, words))
            .into_iter()
            .collect();
    };
    let comes_first = pattern!(r"\b(first|after|before)\b|先");
    let researches_first = research.is_some_and(|at| {
        at < first.at
            || comes_first.is_match(brief.before(at))
            || brief.after(at).ends_with(" first")
    });
    if researches_first && first.intent != Intent::Report {
        return vec![Intent::Report, first.intent];
    }
    let next = pattern!(
        r"(\b(then|after that|afterwards|next|finally)\b,?|然后|再|接着|之后|随后|最后)[^.。\n]{0,24}$"
    );
    let second = orders.iter().find(|order| {
        order.intent != first.intent && order.named && next.is_match(brief.near_before(order.at))
    });
    [Some(first), second].into_iter().flatten().map(|order| order.intent).collect()
}

/// Where the brief orders research, as a verb and not as in "research shows".
fn research(brief: &Folded) -> Option<usize> {
    let verb = pattern!(r"\b(research(ing)?|investigate|look into|dig into)\b|调研|调查|研究");
    let ordered = pattern!(
        r"^((please|first|but|can you|could you|help me|do|some|deep) )*$|\bafter $",
        "|^(请你?|帮我|帮忙|麻烦|首先|先|深入|去|写之前)*$",
    );
    let noun = pattern!(
        r"^ (shows?|suggests?|says|finds|has|is|papers?|reports?|proposal|methods?|skills)\b|^ ?$",
        "|^(生|员|所|院|者|表明|显示|发现|报告|方法|问卷|背景|目的|内容|对象)",
    );
    let found = verb.find_iter(&brief.text).find(|verb| {
        ordered.is_match(brief.before(verb.start())) && !noun.is_match(brief.after(verb.end()))
    });
    found.map(|verb| verb.start())
}

fn orders(brief: &Folded) -> Vec<Order> {
    let verbs = pattern!(
        r"\b(?<writes>write|draft|compose|rewrite)\b|\b(create|generate|produce|prepare|make|build|implement|develop|",
        r"provide|craft|give me|tell me|(i|we) (need|want|would like)|i'd like|turn (it|this|that) into)\b",
        "|(?<writes_zh>写|起草|创作)|生成|实现|开发|输出|整理成|[做来出拟编给要讲][我个]?一?[篇份个段首封]",
    );
    let not_an_order = pattern!(
        r"\b(how|why|what|when|who|which|not|don't|never)\b|如何|怎么|怎样|为什么|不要|别|[描书手填特速大小]$"
    );
    let orders = verbs.captures_iter(&brief.text).take(MOST_VERBS).filter_map(|found| {
        let verb = found.get(0)?;
        let after = brief.after(verb.end());
        if not_an_order.is_match(brief.before(verb.start()))
            || after.starts_with(['字', '的', '了'])
        {
            return None;
        }
        let named = match kind_of(brief, verb.end()) {
            Kind::Named(intent) => Some(intent),
            Kind::Unclear => return None,
            Kind::Unnamed => None,
        };
        let writes = found.name("writes").or(found.name("writes_zh")).is_some();
        let prose =
            after.starts_with(" about") || after.contains('篇') || verb.as_str().ends_with('篇');
        let builds = writes || matches!(verb.as_str(), "implement" | "build" | "实现" | "开发");
        let implied = if !prose && names_a_language(brief, verb.start()) {
            builds.then_some(Intent::Code)
        } else {
            (writes || prose && !verb.as_str().is_ascii()).then_some(Intent::Article)
        };
        Some(Order { intent: named.or(implied)?, at: verb.start(), named: named.is_some() })
    });
    orders.collect()
}

enum Kind {
    Named(Intent),
    /// A script or a program, which may be for people or for a computer.
    Unclear,
    Unnamed,
}

/// Goes by the last noun of the object: a "Python tutorial" is prose, a "report parser" is code.
fn kind_of(brief: &Folded, at: usize) -> Kind {
    let object_end = pattern!(
        r" (about|on|for|of|that|which|to|in|with|from|where|and|titled|(explain|describ|compar|show|us|cover|discuss|introduc|analy[sz])ing)\b",
        r"| [a-z]+ing (an?|the|our|my|its|their|how|why|what)\b|:|用[于来]|来|然后|再|并",
    );
    let nouns = pattern!(
        r"(?<prose>\b(post|article|essay|story|stories|copy|blog|tutorial|guide|e-?mail|newsletter|letter|speech|poem|novel|",
        r"review|description|release|announcement|tweet|thread|caption|piece|summary|introduction|bio|ad|screenplay|play|",
        r"landing page|tagline|slogan|headline|notice|memo|proposal|plan|outline|explainer|documentation|readme|(news|book) report|case study)s?\b",
        "|文章|文案|推文|软文|作文|散文|议论文|短文|长文|博客|博文|笔记|故事|小说|剧本|诗|稿|邮件|教程|指南|攻略|简介|",
        "总结|方案|计划|心得|读后感|游记|日记|评测|测评|报道|公告|通知|帖子|文档|(述职|工作|实习|读书)报告)",
        r"|(?<report>\b(report|white ?paper|analysis|(literature|systematic) review|paper)s?\b|报告|白皮书|综述|研报|论文)",
        r"|(?<code>\b(function|code|regex|regular expression|unit test|parser|scraper|crawler|dockerfile|makefile|cli|snippet)s?\b|代码|函数|正则|爬虫|单元测试)",
        r"|(?<either>\b(script|program|class|query|module|component|app|tool|method|test)s?\b|脚本|程序|接口|组件|算法|插件|语句)",
    );
    let clause = brief.after(at);
    let object = &clause[..object_end.find(clause).map_or(clause.len(), |end| end.start())];
    // In Chinese, what follows "介绍" is the topic unless a "的" leads on to the noun.
    let topic = pattern!("(介绍|讲解|讲讲|分析|解释|说明)[^的]*$").find(object);
    let topic = topic.filter(|topic| nouns.is_match(&object[..topic.start()]));
    let object = &object[..topic.map_or(object.len(), |topic| topic.start())];
    let Some(head) = nouns.captures_iter(object).last() else { return Kind::Unnamed };
    let performed = pattern!(
        r"\b(video|podcast|film|movie|youtube|tiktok|sales|radio|tv|scene|episode|play|comedy|training|commercial)\b|视频|直播|抖音|口播|电影|广告|播客|剧"
    );
    if head.name("report").is_some() {
        Kind::Named(Intent::Report)
    } else if head.name("prose").is_some()
        || object.contains('篇')
        || clause.starts_with(" code of ")
    {
        Kind::Named(Intent::Article)
    } else if head.name("code").is_some() || names_a_language(brief, at) {
        Kind::Named(Intent::Code)
    } else if performed.is_match(clause) {
        Kind::Named(Intent::Article)
    } else {
        Kind::Unclear
    }
}

/// Whether the clause around `at` names a programming language.
fn names_a_language(brief: &Folded, at: usize) -> bool {
    let language = pattern!(
        r"\b(python|javascript|typescript|java|rust|golang|in go|sql|bash|shell|powershell|php|ruby|kotlin|react|vue|html|css|node\.?js)\b",
        r"|\bc(\+\+|#|语言)|go语言",
    );
    let clause = brief.after(at);
    let outside_topic = language.find(clause).is_some_and(|name| {
        let lead = &clause[..name.start()];
        let purpose = lead.contains(" for ") && !lead.ends_with(" in ");
        !purpose && !brief.in_topic(at + name.start())
    });
    outside_topic || language.is_match(brief.before(at))
}

/// A brief that orders nothing to be made: a question, a repair, or just the name of a piece.
fn unordered(brief: &Folded, words: Option<u32>) -> Option<Intent> {
    let text = brief.text.trim();
    let repair = pattern!(r"^(please )?(fix|debug|refactor)\b|^(请|帮我)*(修复|调试|重构)");
    let source = pattern!(r"```|\b(code|function|bug|script)\b|代码|函数|脚本");
    if repair.is_match(text) && source.is_match(text) {
        return Some(Intent::Code);
    }
    let question = pattern!(
        r"^(what|who|when|where|which|is|are|does|do|did|should|explain|define|how (do|does|many|much|long|can|is))\b",
        r"|(\?|吗|呢|是什么|是谁|是多少)。?$|^(请问|什么是|为什么|请?解释)|\? ?(answer|请?回答)",
    );
    if question.is_match(text) {
        return Some(if words > Some(LONGEST_ANSWER) { Intent::Article } else { Intent::Answer });
    }
    match kind_of(brief, 0) {
        // "Code review" and "函数" alone are as likely topics as orders.
        Kind::Named(intent @ (Intent::Article | Intent::Report)) => Some(intent),
        _ if text.contains('?') && words <= Some(LONGEST_ANSWER) => None,
        _ => words.map(|_| Intent::Article),
    }
}

#[cfg(test)]
mod tests {
    use crate::Intent::{self, Answer, Article, Code, Report};
    use crate::prose::intents;

    fn check(expected: &[Intent], texts: &[&str]) {
        let read = texts.iter().map(|text| (text, intents(text)));
        let wrong: Vec<_> = read.filter(|(_, intents)| intents != expected).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }

    #[test]
    fn articles() {
        check(
            &[Article],
            &[
                "Write a blog post about Python functions",
                "Can you write a short story?",
                "Write a Rust tutorial with code samples",
                "Write about Java",
                "Write a haiku",
                "Write something for our Java coffee launch",
                "Create a landing page for our CRM",
                "Write a script for a YouTube video",
                "Draft a post announcing our annual report",
                "Research shows that naps help. Write an essay on it.",
                "Write an essay. First describe the problem, then research its causes.",
                "Product copy for a kettle",
                "Green tea, 300 words",
                "Why is the sky blue? 1500 words",
                "写一篇关于Python代码规范的文章",
                "写一篇文章介绍这份报告",
                "寫一篇議論文",
                "写一篇读书报告",
                "写一个短视频脚本",
                "小红书文案：新款咖啡机",
            ],
        );
    }

    #[test]
    fn reports() {
        check(
            &[Report],
            &[
                "Write a market report on heat pumps",
                "Research the heat pump market",
                "Research heat pumps and write a report",
                "写一份新能源汽车行业研究报告",
                "帮我调研一下储能市场",
            ],
        );
    }

    #[test]
    fn answers() {
        check(
            &[Answer],
            &[
                "What is a heat pump?",
                "How do I write a good essay?",
                "Explain inflation in 100 words",
                "绿茶和红茶有什么区别？",
                "怎么写好一篇文章？",
            ],
        );
    }

    #[test]
    fn code() {
        check(
            &[Code],
            &[
                "Write a function that counts the words in an article",
                "Write a Python script to rename video files",
                "Implement quicksort in Rust",
                "Fix this:\n```\nprint(\n```",
                "用Python写一个快速排序",
                "写一个函数来生成报告",
            ],
        );
    }

    #[test]
    fn two_in_order() {
        check(
            &[Report, Article],
            &[
                "Research heat pumps, then write a post",
                "Write a post after researching heat pumps",
                "Write a report on tea. Then, turn it into a newsletter.",
                "先调研储能市场再写一篇公众号文章",
                "先調研儲能市場，然後寫一篇推文",
            ],
        );
        check(&[Code, Article], &["Write a Python parser, then write a tutorial about it"]);
    }

    #[test]
    fn undecided() {
        check(&[], &["", "Heat pumps", "Write a script", "Compare tea and coffee", "写字楼租金"]);
    }
}
