//! Reads what a brief asks for from its own words, in Chinese and English.

mod facets;
mod folded;
mod intent;
mod language;
mod length;
mod lists;
mod mention;
mod number;

pub use self::facets::known_channel;
use self::folded::Folded;
use crate::Intent;

/// What the prose states. Anything that it leaves open is `None` or empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stated {
    /// The length to aim for: the middle of a range, or a little inside a lone bound.
    pub words: Option<u32>,
    pub min_words: Option<u32>,
    pub max_words: Option<u32>,
    /// The code of the language asked for, else of the brief's own.
    pub lang: String,
    pub channel: Option<String>,
    pub audience: Option<String>,
    pub tone: Option<String>,
    pub keywords: Vec<String>,
    pub avoid: Vec<String>,
}

pub fn read(text: &str) -> Stated {
    let brief = Folded::new(text);
    let lang = language::of(&brief);
    let length = length::asked(&brief, lang);
    Stated {
        words: length.target(),
        min_words: length.min,
        max_words: length.max,
        lang: lang.into(),
        channel: facets::channel(&brief),
        audience: facets::audience(&brief),
        tone: facets::tone(&brief),
        keywords: lists::keywords(&brief),
        avoid: lists::avoid(&brief),
    }
}

/// The language that a text is itself in.
pub fn language_of(text: &str) -> &'static str {
    language::own(&Folded::new(crate::text::head(text, 1000)))
}

/// The intents in the order asked, at most two. Empty when rules cannot tell.
pub fn intents(text: &str) -> Vec<Intent> {
    let brief = Folded::new(text);
    intent::asked(&brief, length::asked(&brief, language::of(&brief)).target())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_brief_is_read() {
        let stated = read(
            "寫一篇小紅書筆記，面向新手媽媽，語氣輕鬆，８００字以內。關鍵詞：輔食、DHA。不要誇大功效。",
        );
        let expected = Stated {
            words: Some(720),
            min_words: None,
            max_words: Some(800),
            lang: "zh".into(),
            channel: Some("xiaohongshu".into()),
            audience: Some("新手媽媽".into()),
            tone: Some("輕鬆".into()),
            keywords: vec!["輔食".into(), "DHA".into()],
            avoid: vec!["誇大功效".into()],
        };
        assert_eq!(stated, expected);
    }

    #[test]
    fn any_jumble_of_cues_gives_a_consistent_reading() {
        let pieces: Vec<&str> = "write |a |post|写|一篇|字| words|9999999999|800|１|.5|万|千|两|k|-|到|\
            hundred |and |each |每段|5 parts |under |至少|，|, |。|\n|“|”|\"|《|》|```|keywords:|不要|\
            avoid |for |用英文|tone: |面向|then |research |😀|İ|\u{200b}| "
            .split('|')
            .collect();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let Stated { words, min_words, max_words, keywords, avoid, .. } = read(&text);
            assert!([min_words, words, max_words].iter().flatten().is_sorted(), "{text}");
            assert!(keywords.iter().chain(&avoid).all(|item| text.contains(item)), "{text}");
            assert!(intents(&text).len() <= 2, "{text}");
        }
    }
}
