//! What the brief asks of the rules.

use std::collections::HashSet;
use std::sync::LazyLock;

use inkloop_documents::topic;
use inkloop_proto::Brief;

use super::lexicon::{COMMON, Lexicon, Tokens};

macro_rules! cues {
    ($($name:ident = $list:expr;)*) => {
        $(static $name: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new($list));)*
    };
}
cues! {
    CASUAL = "casual; conversational; friendly; informal; playful; chatty; relaxed; light-hearted; lighthearted
        witty; humorous; funny; 口语; 口語; 轻松; 輕鬆; 幽默; 风趣; 亲切; 親切; 活泼; 活潑; 接地气; 聊天; 朋友; 非正式";
    FORMAL = "formal; academic; official; professional; serious; authoritative; scholarly; objective
        正式; 严谨; 嚴謹; 严肃; 嚴肅; 专业; 專業; 学术; 书面; 客观; 庄重; 公文";
    LIVELY = "upbeat; enthusiastic; excited; energetic; 热情; 激情; 兴奋";
    SALES = "sales copy; sales page; sales email; sales letter; sales pitch; salesy; ad copy; an ad; advert
        an advertisement; marketing copy; marketing email; promotional; promo; landing page; flash sale
        广告文案; 广告语; 广告词; 营销文案; 促销; 促銷; 带货; 种草; 推广文案; 宣传文案; 销售文案; 卖货; 详情页";
    HYPE = "hype; exaggerat*; superlative; salesy; hard sell; overselling; 夸大; 誇大; 夸张; 浮夸; 吹嘘; 硬广; 营销腔";
    STORY = "story; tale; fiction; novel; poem; screenplay; 故事; 小说; 小說; 诗; 散文; 剧本; 童话";
    NEGATION = "no; not; never; avoid; without; less; don't; isn't; 不; 别; 避免; 勿; 杜绝";
    // What a brief says of the piece, beyond what `topic` knows.
    NOT_SUBJECT = "word; need; want; give; tell; help; cover*; discuss*; research*; section; title; heading
        keyword; avoid; text; copy; content; topic; piece; story; poem; email; letter; speech; answer; question
        around; least; length; detailed; clear; simple; launch; announc*; team; company
        字; 内容; 主题; 题目; 标题; 关键词; 关键字; 避免; 包括; 包含; 故事; 小说; 作文; 邮件; 笔记; 研究; 详细; 分析; 生成; 给";
}
const NEGATION_REACH: usize = 4;

pub struct Wishes {
    /// The brief's text and keywords. A phrase that it uses is never held against the draft.
    pub given: Tokens,
    /// The brief without its words about the piece itself.
    pub subject: String,
    pub is_casual: bool,
    pub is_formal: bool,
    pub is_lively: bool,
    pub is_story: bool,
    pub sells: bool,
    pub forbids_hype: bool,
}

impl Wishes {
    pub fn of(brief: &Brief) -> Self {
        let given = Tokens::new(&format!("{}\n{}", brief.text, brief.keywords.join(", ")));
        let tone = Tokens::new(&brief.tone);
        let is_cued = |cues: &Lexicon, as_wanted: bool| {
            [&given, &tone].iter().any(|tokens| mentions(cues, tokens).contains(&as_wanted))
        };
        let in_tone = |cues: &Lexicon| mentions(cues, &tone).contains(&true);
        let forbids_hype =
            is_cued(&HYPE, false) || HYPE.is_in(&Tokens::new(&brief.avoid.join(", ")));
        Self {
            subject: subject(brief),
            is_casual: in_tone(&CASUAL),
            is_formal: in_tone(&FORMAL),
            is_lively: in_tone(&CASUAL) || in_tone(&LIVELY),
            is_story: is_cued(&STORY, true),
            sells: is_cued(&SALES, true) && !forbids_hype,
            forbids_hype,
            given,
        }
    }
}

/// For each cue, whether it is wanted: "not too formal" is a mention that is not.
fn mentions(cues: &Lexicon, tokens: &Tokens) -> Vec<bool> {
    let negations: HashSet<_> =
        NEGATION.find(tokens).iter().map(|found| found.tokens.end).collect();
    let is_negated = |start: usize| {
        let in_clause =
            |&at: &usize| at == start || tokens.list[at].folded.starts_with(char::is_alphanumeric);
        (start.saturating_sub(NEGATION_REACH)..=start)
            .rev()
            .take_while(in_clause)
            .any(|at| negations.contains(&at))
    };
    cues.find(tokens).iter().map(|found| !is_negated(found.tokens.start)).collect()
}

fn subject(brief: &Brief) -> String {
    let facets = [&brief.tone, &brief.audience, &brief.channel].into_iter().chain(&brief.avoid);
    let facets: Vec<_> = facets.map(|facet| Lexicon::literal(facet)).collect();
    let bare = Tokens::new(&brief.text).without(&facets.iter().collect::<Vec<_>>());
    // Given no subject, `topic` returns the whole brief; a function word at the end prevents that.
    let topic = topic(&format!("{bare} itself"));
    Tokens::new(&topic).without(&[&COMMON, &NOT_SUBJECT, &SALES])
}
