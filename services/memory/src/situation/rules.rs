//! What can be read of a situation without an embedder.

use std::sync::LazyLock;

use inkloop_core::{Intent, pattern, text};
use inkloop_proto::Brief;
use regex::Regex;

use super::{
    Situation,
    genre::{Evidence, Guess, PLAIN},
    lexicon::{FACETS, Value, fold},
    topic,
};

const LABEL_CHARACTERS: usize = 60;
const CLASS_WORDS: usize = 30;

pub struct Reading {
    /// Without its vector, and without its genre while that is in doubt.
    pub situation: Situation,
    pub topic: String,
    /// The evidence so far, when the rules are not sure of the genre.
    pub doubt: Option<Evidence>,
}

pub fn read(brief: &Brief, abridged: &str) -> Reading {
    let folded = fold(abridged);
    let class = class(&folded);
    let said = class.unwrap_or(&folded);
    let mut evidence = Evidence::in_text(said);
    match brief.intent.parse().ok() {
        Some(Intent::Code) => evidence.add_name("code"),
        Some(Intent::Report) => evidence.add_hint("analysis"),
        _ => {}
    }
    // A brief files a press release under channels; here it is a genre.
    let is_release = inkloop_core::brief::known_channel(&brief.channel) == Some("press release");
    if is_release {
        evidence.add_name("news");
    }

    // In the few words that name a class or qualify a genre, any mention of a facet counts.
    let qualifiers = class.or_else(|| qualifiers(said, &evidence));
    let facet = |values, field| label(values, field).or_else(|| known(values, qualifiers?));
    let channel = facet(&FACETS.channel, &brief.channel)
        .or_else(|| channel_of_piece(said))
        .filter(|_| !is_release);
    let audience = label(&FACETS.audience, &brief.audience)
        .or_else(|| known(&FACETS.audience, class?))
        .or_else(|| addressee(said));
    let tone = facet(&FACETS.tone, &brief.tone);

    let facets =
        [(&FACETS.channel, &channel), (&FACETS.audience, &audience), (&FACETS.tone, &tone)];
    let stated = facets.iter().flat_map(|&(values, label)| {
        values.iter().filter(move |value| class.is_some() || Some(&value.label) == label.as_ref())
    });
    let facet_words = stated.flat_map(|value| value.words.0.find_iter(said).map(|at| at.range()));
    let names = evidence.names.iter().map(|(_, place)| place.clone());
    let topic = topic::of(said, class.is_some(), facet_words.chain(names));

    // "Xiaohongshu notes" or "a casual poem" is all facets and no topic, so it is a class too.
    let has_facet = !evidence.names.is_empty() || facets.iter().any(|(_, label)| label.is_some());
    let is_class = class.is_some() || topic.is_empty() && has_facet;
    let mut genres = Vec::from_iter(evidence.sure());
    if is_class {
        genres.retain(|guess| guess.label != PLAIN);
        for named in evidence.names.iter().map(|(label, _)| Guess::certain(label)) {
            if !genres.contains(&named) {
                genres.push(named);
            }
        }
    }
    let doubt = (genres.is_empty() && !is_class).then_some(evidence);
    let (shown, vector) = (shortened(&topic), Vec::new());
    let situation = Situation { genres, channel, audience, tone, topic: shown, vector, is_class };
    Reading { situation, topic, doubt }
}

fn known(values: &[Value], folded: &str) -> Option<String> {
    values.iter().find(|value| value.words.0.is_match(folded)).map(|value| value.label.clone())
}

/// A brief's field as a known value, or else in its own words.
fn label(values: &[Value], field: &str) -> Option<String> {
    let folded = fold(field);
    known(values, &folded).or_else(|| shortened(&folded))
}

fn shortened(words: &str) -> Option<String> {
    Some(text::one_line(words, LABEL_CHARACTERS)).filter(|line| !line.is_empty())
}

/// The words just before the genre's name, as in "a casual WeChat tutorial". Those before the name
/// of a study, as in "a TikTok market analysis", are its topic.
fn qualifiers<'a>(folded: &'a str, evidence: &Evidence) -> Option<&'a str> {
    static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|(?-u:\b)an? |[篇份封个条])((?:[a-z0-9-]+,? ){1,3}|[^ -~的。]{1,5})$")
    });
    let (genre, name) = evidence.names.first()?;
    let words = PHRASE.captures(&folded[..name.start])?.get(1)?.as_str();
    (!["analysis", "academic paper", "case study", "review"].contains(genre)).then_some(words)
}

/// The channel in the piece's own name, as in 公众号文章, for a brief that no model has read.
fn channel_of_piece(folded: &str) -> Option<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"([a-z]+) (?:post|article)(?-u:\b)|(\p{Han}{2,3})(?:文章|推文|笔记)")
    });
    let mut names = NAMED.captures_iter(folded).filter_map(|found| found.get(1).or(found.get(2)));
    names.find_map(|name| known(&FACETS.channel, name.as_str()))
}

/// A known audience that is named in passing, as in "a story for five-year-olds".
fn addressee(folded: &str) -> Option<String> {
    static ADDRESSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:^|[ ,])(?:(looking|gifts?|ideas|tools?|apps?|made|built) )?(?:for|tell|teach|show) ((?:[a-z0-9'-]+ ?){1,3})",
            r"|[给教]([^,。;:]{2,10}?)[看听读讲写编用]",
        ))
    });
    let phrases = ADDRESSED.captures_iter(folded).filter(|found| found.get(1).is_none());
    let mut people = phrases.filter_map(|found| found.get(2).or(found.get(3)));
    people.find_map(|people| known(&FACETS.audience, people.as_str()))
}

/// The part of a text that names a class of jobs, without any remark after it: "a product copy
/// job" of "a product copy job: the client insisted on no exaggeration".
fn class(folded: &str) -> Option<&str> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(for |in |on )?((anything|everything)( (we|i|you) write| written)?($| (about|on|for|to|aimed|posted|published|in) ))",
            r"|^(when(ever)? (we |i |you )?(writ|draft)|writing (for|about) |always$)",
            r"|^(for |in |on )?(all|any|every) ([a-z'-]+ ){0,4}(post|article|piece|job|brief|copy|content|writing|text|e-?mail|[a-z]{3,}s$)",
            r"|^(an? )?([a-z-]+ ){0,2}(copy|writing|post|article) (job|task)s?$|^(posts|articles|pieces|content|briefs) (about|on|for) ",
            r"|^(凡是|每次写|但凡|只要是)|^(所有|任何|一切|每篇|涉及).*(内容|文章|文案|推文|笔记|稿件?|写作|任务)$",
            r"|^[^写]*(类|相关|方面)的?(内容|文章|稿件|写作|任务)$|^(面向|写给|给|关于|有关).*的(内容|稿件)$|^在?写.*(时|的时候)$",
        ))
    });
    static ORDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[0-9][ -]?(word|字)|一[篇份封首]|帮我|(^|[.?] )(please )?(write|draft) ")
    });
    let head = folded.split([':', ';', ',', '.', '。', '\n', '(', '—']).next()?.trim();
    let is_class = MARK.is_match(head) && text::words(head).count() <= CLASS_WORDS;
    // A remark may well speak of lengths or say "write", so only a brief's way of going on counts.
    let ordering = folded.split(':').next()?;
    (is_class && !ORDER.is_match(ordering)).then_some(head)
}
