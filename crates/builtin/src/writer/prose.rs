//! Writes free text, held near a length if one is asked for.

use inkloop_models::Finish;

use super::Decoder;
use super::boundaries::{count_words, ends_list_item, ends_sentence};
use crate::failure::{Result, crashed};

/// Shares of the words asked for. Finishing the sentence adds a few more.
const MAY_END_AT: f32 = 0.85;
const MUST_END_FROM: f32 = 0.96;

pub fn write(decoder: &mut Decoder, words: Option<u32>) -> Result<(Vec<u32>, Finish)> {
    let vocabulary = decoder.vocabulary;
    let mut written = Vec::new();
    while written.len() < decoder.max_tokens {
        let text = vocabulary.text(&written);
        let progress = words.map(|words| count_words(&text) as f32 / words.max(1) as f32);
        let may_end = progress.is_none_or(|progress| progress >= MAY_END_AT);
        let after_gap = text.ends_with("\n\n");
        let allowed = |token| match vocabulary.bytes(token) {
            [] => token == vocabulary.end && may_end,
            // Denied its ending, a model tends to pad with blank lines.
            bytes if !may_end && after_gap && bytes.trim_ascii().is_empty() => false,
            // Once it opens with a tag like those in its prompt, it writes the whole piece as XML.
            bytes if text.trim().is_empty() && bytes.trim_ascii().starts_with(b"<") => false,
            bytes => !bytes.contains(&0),
        };
        let mut logits = (decoder.predict)(&written)?;
        decoder.sampler.discourage_repeats(&mut logits, &written);
        let token = decoder.sampler.sample(&logits, allowed);
        let token = token.ok_or_else(|| crashed("its output is not a number"))?;
        let next = vocabulary.bytes(token);
        let long_enough = progress.is_some_and(|progress| progress >= MUST_END_FROM)
            && (ends_sentence(&text, next) || ends_list_item(&text, next));
        if token == vocabulary.end || long_enough {
            return Ok((written, Finish::Complete));
        }
        written.push(token);
    }
    Ok((written, Finish::Truncated))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::writer::scripted::{decoder, following, vocabulary};

    fn recite(script: &str, words: Option<u32>, max_tokens: usize) -> (String, Finish) {
        let vocabulary = vocabulary(&[" It", " [", "。", "好", "用", "很"]);
        let mut predict = |written: &[u32]| Ok(following(&vocabulary, script, written));
        let mut decoder = decoder(&vocabulary, max_tokens, &mut predict);
        let (written, finish) = write(&mut decoder, words).unwrap();
        (vocabulary.text(&written), finish)
    }

    #[test]
    fn prose_stops_at_the_first_ending_past_its_length() {
        let english = "It runs. It costs 3.5 dollars. [1] It is good.";
        let cases = [
            (english, None, english),
            (english, Some(2), "It runs."),
            (english, Some(4), "It runs. It costs 3.5 dollars. [1]"),
            ("很好。好用。很好用。", Some(3), "很好。好用。"),
            ("- light\n- quiet one\n- cheap", Some(2), "- light\n- quiet one"),
        ];
        for (script, words, expected) in cases {
            assert_eq!(recite(script, words, 100), (expected.into(), Finish::Complete));
        }
    }

    #[test]
    fn prose_may_not_end_far_short() {
        let (text, finish) = recite("It runs.", Some(20), 2000);
        assert!(count_words(&text) >= 17, "{text}");
        assert_eq!(finish, Finish::Complete);
    }

    #[test]
    fn prose_never_opens_with_a_tag() {
        assert!(!recite("<post>It runs.", None, 20).0.trim_start().starts_with('<'));
        assert_eq!(recite("1 < 2.", None, 20).0, "1 < 2.");
    }

    #[test]
    fn truncation_leaves_no_half_character() {
        assert_eq!(recite("ab界", None, 4), ("ab".into(), Finish::Truncated));
    }
}
