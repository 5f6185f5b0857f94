//! Finds the standing orders in a brief or a comment: "remember that …", "from now on …", 记住, 以后都.

use std::sync::LazyLock;

use inkloop_core::{pattern, text};
use regex::Regex;

use super::Book;

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $source:expr;)*) => {$(
        $(#[$doc])*
        static $name: LazyLock<Regex> = LazyLock::new(|| pattern(concat!("(?xi)", $source)));
    )*};
}

patterns! {
    /// What may come before an order in its clause.
    PREAMBLE = r"^(?:[\s\-*•(（,，]|[0-9]{1,2}[.)、]
        |(?:please|also|and|but|so|oh|just|btw|by\ the\ way|(?:can|could)\ you|i\ (?:want|need)\ you\ to)(?-u:\b)
        |(?:note|ps|p\.s\.|important|one\ more\ thing|注意|备注)\ ?[:：]
        |请|麻烦|另外|还有|对了|顺便|你|帮我|给我|务必|一定|要|也)*";
    REMEMBER = r"^(?:(?<always>always\ )?(?:remember|(?:keep|bear)\ in\ mind)(?-u:\b)(?:\ this(?-u:\b))?
        |记住|牢记|记一下|记下来?|(?<weak>记得))(?:了|这?一点|一下)?
        (?<later>,?\ for\ (?:next\ time|later|(?:the\ )?future(?:\ [a-z]+)?))?
        (?<link>\ *[:：]|\ *[,，—–]|\ that(?-u:\b)|\ to(?-u:\b))?";
    HENCEFORTH = r"^(?:(?<sure>from\ now\ on|from\ here\ on(?:\ out)?|going\ forward|henceforth
          |(?:for|in)\ (?:all\ )?future\ (?:posts|articles|jobs|pieces|drafts|briefs|reference)
          |从现在(?:起|开始)|从今(?:天起|天开始|以后|往后))
        |in\ (?:the\ )?future(?-u:\b)|(?:我们|咱们)?(?:以后|今后|往后))[\ ,，:：]*";
    HENCEFORTH_LAST = r",?\ (?:from\ now\ on|going\ forward|in\ (?:all\ )?future(?:\ (?:posts|articles))?)(?:,?\ please)?[.!]?$";
    /// Words that make an order hold beyond this job.
    STANDING = r"(?-u:\b)(?:always|never|every|from\ now\ on|going\ forward|in\ (?:the\ )?future|all\ (?:our|my|posts|articles))(?-u:\b)
        |以后|今后|每次|每篇|一律|永远|总是|始终|所有|统一";
    THIS_JOB = r"(?-u:\b)(?:this\ (?:one|time|post|article|piece|draft|brief|report|email|week)|today|tomorrow|tonight|deadline
          |(?:by|on|ends|due)\ [a-z]+day)(?-u:\b)
        |这篇|本篇|本文|这次|本次|今天|明天|本周|截止";
    OURS = r"(?-u:\b)(?:we|our|i|my|me)(?-u:\b)|我|咱|公司|团队|品牌名";
    /// The start of an instruction on writing.
    ORDER = r"^(?:please\ )?(?:always|never|do\ not|don['’]t|no|only|use|write|keep|avoid|call|spell|sign|put|add|include
          |end|start|open|close|make|refer|cite|stop|address|say|mention|leave|skip|drop|give|format|capitali[sz]e|limit|link)(?-u:\b)
        |^(?:请|不要|别|用|写|叫|称)|都[^市会是]|一律|统一|不要|不再|不用|别再|必须|禁止|避免|只用|改用|记得";
    /// What may follow "remember" with no "that" or colon.
    STATEMENT = r"^(?:we|i|our|my)\ [a-z]|^the\ (?:[a-z]+\ ){1,3}(?:is|are|must|should)\ |^我|^咱
        |^[^，。的]{1,10}(?:不要|不能|不用|必须|叫|是)";
    /// A story or a forecast.
    NARRATIVE = r"^(?:he|she|they|it|life|nothing|everything|things|people|when|how|what|why|the\ (?:days?|times?)|those)(?-u:\b)
        |(?-u:\b)(?:will|would)(?-u:\b)|^(?:他|她|人们|那)|将会|将成|会越来越|都[会将能]";
    /// A brief asking for a piece, whose last words may be its topic.
    COMMISSION = r"(?-u:\b)(?:about|titled|called|on\ (?:how|why|what)|how\ to|why)(?-u:\b)|关于|主题";
    /// What follows is for the piece to say.
    MESSAGE = r"(?-u:\b)(?:tell|remind|urg)(?:s|e|es|ing)?\ (?:the\ )?(?:readers|customers|everyone|people|them)
        |(?:告诉|提醒|呼吁|号召)(?:读者|大家|用户|客户|顾客|人们)|(?:题目|标题|主题)[是为]";
    PERSONAL = r"(?-u:\b)(?:i(?:['’]m|['’]d|\ am|\ [a-z]+)|(?:call|address|send|give|show)\ me
          |my\ (?:name|role|job|title|pronouns|prefer[a-z]*|style|taste|time\ ?zone|favou?rite|byline))(?-u:\b)
        |我(?:个人|本人|比较|更|最|很|不太?|一般|通常)*(?:喜欢|偏好|偏爱|讨厌|习惯|倾向|希望|爱|想|是|叫|负责)|[叫称]呼?我(?:[^们]|$)
        |我的(?:名字|偏好|习惯|风格|职位|署名)";
}

/// Each order without its opening words, and the book that it belongs in.
pub fn requested(text: &str) -> Vec<(Book, String)> {
    let text = text::clean(text);
    let mut notes = Vec::new();
    let (mut in_code, mut in_list) = (false, false);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        in_code ^= line.starts_with("```");
        if in_code || line.starts_with(['>', '#']) {
            continue;
        }
        let item = line.strip_prefix(['-', '*', '•']).or_else(|| after_number(line));
        if let Some(item) = item.filter(|_| in_list) {
            notes.push(item.trim().to_owned());
            continue;
        }
        in_list = false;
        for sentence in text::sentences(line) {
            let note = order_in(&line[sentence]);
            // "Remember:" alone heads a list.
            in_list = note.as_deref() == Some("");
            notes.extend(note);
        }
    }
    notes.retain(|note| text::words(note).nth(1).is_some());
    notes.into_iter().map(|note| (Book::suited_to(&note), capitalised(&note))).collect()
}

impl Book {
    /// USER.md for what a person says of themselves, else MEMORY.md.
    pub fn suited_to(note: &str) -> Self {
        if PERSONAL.is_match(note) { Self::User } else { Self::Memory }
    }
}

fn after_number(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(|c: char| c.is_ascii_digit())?;
    rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')', '、'])
}

/// Leaves a name such as "iPhone" or "inkloop" as it is.
fn capitalised(note: &str) -> String {
    let is_plain_word = ORDER.find(note).or(OURS.find(note)).is_some_and(|word| word.start() == 0);
    let mut note = note.to_owned();
    if let Some(first) = note.get_mut(..1).filter(|_| is_plain_word) {
        first.make_ascii_uppercase();
    }
    note
}

fn order_in(sentence: &str) -> Option<String> {
    /// Bounds the work on a sentence that never ends.
    const MOST_CLAUSES: usize = 24;
    let is_polite = sentence.to_lowercase().contains(" you remember");
    if sentence.ends_with(['?', '？']) && !is_polite {
        return None;
    }
    let mut is_quoted = false;
    let later_clauses = sentence.char_indices().filter_map(|(at, c)| {
        is_quoted ^= matches!(c, '"' | '“' | '”' | '「' | '」' | '《' | '》');
        (!is_quoted && matches!(c, ',' | '，' | ';' | '；' | '—' | '(' | '（'))
            .then(|| at + c.len_utf8())
    });
    let opening = std::iter::once(0).chain(later_clauses).take(MOST_CLAUSES).find_map(|at| {
        let clause = without_preamble(&sentence[at..]);
        if MESSAGE.is_match(&sentence[..at]) {
            return None;
        }
        let may_be_topic = COMMISSION.is_match(&sentence[..at]);
        remembered(clause, may_be_topic).or_else(|| henceforth(clause, may_be_topic))
    });
    let closing = || {
        let order = without_preamble(&sentence[..HENCEFORTH_LAST.find(sentence)?.start()]);
        let is_order =
            ORDER.is_match(order) || OURS.find(order).is_some_and(|word| word.start() == 0);
        (is_order && !COMMISSION.is_match(order)).then(|| order.to_owned())
    };
    let note = opening.or_else(closing)?;
    let is_unopened = |close: char| matches!(close, ')' | '）') && !note.contains(['(', '（']);
    Some(note.trim_end_matches(|c| c == '?' || is_unopened(c)).to_owned())
}

fn without_preamble(clause: &str) -> &str {
    &clause[PREAMBLE.find(clause).map_or(0, |preamble| preamble.end())..]
}

fn remembered(clause: &str, may_be_topic: bool) -> Option<String> {
    let found = REMEMBER.captures(clause)?;
    let rest = clause[found[0].len()..].trim();
    let link = found.name("link").map_or("", |link| link.as_str().trim()).to_lowercase();
    let is_standing =
        found.name("always").or(found.name("later")).is_some() || STANDING.is_match(rest);
    let is_ours = OURS.is_match(rest);
    let is_order = match link.as_str() {
        _ if !is_standing && THIS_JOB.is_match(rest) => false,
        _ if link == "to" || found.name("weak").is_some() => is_standing && !may_be_topic,
        ":" | "：" => true,
        _ if NARRATIVE.is_match(rest) && !is_ours => false,
        _ if may_be_topic && !is_ours => false,
        "" => is_standing || STATEMENT.is_match(rest),
        _ => true,
    };
    is_order.then(|| henceforth(rest, false).unwrap_or_else(|| rest.to_owned()))
}

fn henceforth(clause: &str, may_be_topic: bool) -> Option<String> {
    let found = HENCEFORTH.captures(clause)?;
    let rest = clause[found[0].len()..].trim().trim_start_matches('的');
    let is_order = match found.name("sure") {
        _ if NARRATIVE.is_match(rest) => found.name("sure").is_some() && OURS.is_match(rest),
        Some(_) if !may_be_topic => true,
        _ => ORDER.is_match(rest),
    };
    is_order.then(|| rest.trim_start_matches("please ").trim_start_matches(['都', '请']).to_owned())
}
