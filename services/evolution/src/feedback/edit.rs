//! What an editor's changes show. A model reads them, and rules hold its reading to the two texts.

use inkloop_article::marks;
use inkloop_engine::Step;
use inkloop_flow::Failure;
use inkloop_guidance::{Check, Feature, Piece, checks};
use inkloop_prompting::{Asking, Context, Prompt};
use inkloop_proto::{
    Remark,
    names::{About, Reach, Role, Source},
};
use inkloop_text::{self as text, blocks::Kind};
use serde_json::json;
use similar::{ChangeTag, TextDiff};

use super::reading::Reading;
use crate::screen::Screen;

/// A text before and after, without citation marks.
pub struct Edit {
    pub before: String,
    pub after: String,
}

impl Edit {
    /// `None` if the two differ only as a text does that was saved in another format.
    pub fn between(before: &str, after: &str) -> Option<Self> {
        let [mut before, after] = [before, after].map(|it| marks::replace(it, |_| String::new()));
        let after = with_markup_of(&Piece::read(&before), &after);
        if !after.starts_with("# ") && before.starts_with("# ") {
            before = before.split_once('\n').map_or("", |(_, body)| body).trim().to_owned();
        }
        let signature = |markdown: &str| {
            let piece = Piece::read(markdown);
            let words: Vec<_> = piece.lines().flat_map(text::words).map(str::to_owned).collect();
            let features =
                Feature::all().filter(Feature::is_lasting).map(|it| it.found(&piece).len());
            let stops: Vec<_> =
                piece.paragraphs().map(|it| it.sentences.len()).filter(|&it| it > 1).collect();
            (words, features.collect::<Vec<_>>(), stops)
        };
        (signature(&before) != signature(&after)).then_some(Self { before, after })
    }

    pub async fn read(
        &self,
        step: &mut Step,
        kind: &str,
        comment: &str,
        screen: &Screen,
    ) -> Result<Vec<Remark>, Failure> {
        let room = step.text_room(Role::Reflect);
        let is_whole =
            [&self.before, &self.after].iter().all(|it| text::estimate_tokens(it) <= room);
        let [before, after] = match is_whole {
            true => [self.before.clone(), self.after.clone()],
            false => self.changed_lines().map(|lines| text::abridge(&lines, room)),
        };
        let values = json!({"before": before, "after": after, "is_whole": is_whole, "kind": kind, "comment": comment});
        let reading =
            step.answer(Role::Reflect, Prompt::new("edit", values), Reading::form()).await?;
        let (pieces, brief) =
            ([&self.before, &self.after].map(|it| Piece::read(it)), &step.state.brief().text);
        Ok(reading.remarks(Source::Edit).map(|it| verified(it, &pieces, brief, screen)).collect())
    }

    fn changed_lines(&self) -> [String; 2] {
        let diff = TextDiff::from_lines(&self.before, &self.after);
        [ChangeTag::Delete, ChangeTag::Insert].map(|tag| {
            diff.iter_all_changes().filter(|it| it.tag() == tag).map(|it| it.value()).collect()
        })
    }
}

/// A text that was saved without markup has its title and headings as plain lines.
fn with_markup_of(draft: &Piece, edited: &str) -> String {
    if edited.lines().any(|line| line.starts_with('#')) {
        return edited.to_owned();
    }
    let headings: Vec<_> =
        draft.of_kind(Kind::Heading).map(|it| text::fold(&it.markdown)).collect();
    let marked = |(index, line): (usize, &str)| match text::fold(line) {
        folded if folded.is_empty() => format!("{line}\n"),
        folded if index == 0 && folded == text::fold(&draft.title) => format!("# {line}\n"),
        folded if headings.contains(&folded) => format!("## {line}\n"),
        _ => format!("{line}\n"),
    };
    edited.lines().enumerate().map(marked).collect()
}

/// A check stays only if the editor's text obeys it. A lesson that the edit does not bear out, or
/// that would carry a source's words to other jobs, is for this text alone.
fn verified(
    mut remark: Remark,
    [before, after]: &[Piece; 2],
    brief: &str,
    screen: &Screen,
) -> Remark {
    let stated = checks(&remark.checks);
    let breaches = |check: &Check| [before, after].map(|piece| check.breaches(piece, brief).len());
    let is_shown = |check: &Check| {
        let [was, is] = breaches(check);
        is < was && !matches!(check, Check::Without(feature) if !feature.is_lasting())
    };
    let is_private = !screen.admits(&remark.advice)
        || stated.iter().flat_map(Check::phrases).any(|phrase| screen.is_given(phrase));
    let refusal = match () {
        () if remark.scope == Reach::Text.name() => "",
        () if remark.about == About::Fact.name() => "a fact goes to the notes only if it is stated",
        () if is_private => "it repeats words of the job's own sources",
        () if !stated.is_empty() && !stated.iter().any(is_shown) => "the edit does not bear it out",
        () => "",
    };
    if !refusal.is_empty() {
        (remark.scope, remark.refusal) = (Reach::Text.to_string(), refusal.into());
    }
    remark.checks = stated.iter().filter(|it| breaches(it)[1] == 0).map(Check::stored).collect();
    remark
}

#[cfg(test)]
mod tests {
    use inkloop_guidance::{Limit, Unit};
    use inkloop_proto::Evidence;

    use super::*;

    const DRAFT: &str =
        "# Tea at home\n\nOur users love tea! It is easy to brew [1]. Warm the pot.\n\nPour it!";

    #[test]
    fn another_way_of_saving_is_no_edit_and_a_changed_mark_is_one() {
        for (edited, is_edit) in [
            (DRAFT.replace(" [1]", "").replace("# Tea at home\n\n", ""), false),
            (DRAFT.replace("to brew", "to\nbrew").replace("# ", ""), false),
            (DRAFT.replace('!', "."), true),
            (DRAFT.replace(". Warm", ".\n\nWarm"), true),
            (DRAFT.replace("Our users love tea", "Tea love our users"), true),
        ] {
            assert_eq!(Edit::between(DRAFT, &edited).is_some(), is_edit, "{edited}");
        }
    }

    #[test]
    fn a_reading_is_held_to_the_two_texts() {
        let pieces =
            [DRAFT, &DRAFT.replacen('!', ".", 1).replace("users", "members")].map(Piece::read);
        let read = |check: Check| {
            let remark =
                Remark { scope: "kind".into(), checks: vec![check.stored()], ..Remark::default() };
            let remark = verified(
                remark,
                &pieces,
                "",
                &Screen::new(&Evidence::default(), &Default::default()),
            );
            (remark.scope, remark.checks.len())
        };
        assert_eq!(read(Check::Avoid("users".into())), ("kind".into(), 1));
        assert_eq!(read(Check::Without(Feature::Exclamation)), ("kind".into(), 0));
        assert_eq!(read(Check::With(Feature::Emoji)).0, "text");
        assert_eq!(read(Check::Title(Limit(9, Unit::Words))).0, "text");
    }
}
