//! All that a job is told about how to write, with contradictions settled.

use std::collections::HashMap;

use inkloop_brief as brief;
use inkloop_flow::playbook::{Rule, Skill};
use inkloop_proto::{self as proto, JobState, Recalled, names::Source};

use crate::{Check, Feature, Piece, checks};

/// By the words of a playbook's rule, or of a learned skill's line.
pub type RuleChecks = HashMap<String, Vec<proto::Check>>;

#[derive(Clone, Debug, Default)]
pub struct Directions {
    pub rules: Vec<String>,
    pub skill: String,
    /// Editors' constraints first.
    pub lessons: Vec<Recalled>,
    pub expected: Vec<Expected>,
}

#[derive(Clone, Debug)]
pub struct Expected {
    pub check: Check,
    /// The lesson's id. Empty for a line of the playbook.
    pub lesson: String,
    /// An editor or the playbook asks for it, so a draft that breaks it is rewritten.
    pub is_binding: bool,
    pub may_fix: bool,
}

impl Directions {
    pub fn is_binding(lesson: &Recalled) -> bool {
        lesson.by_editor && lesson.tier == "constraint"
    }

    /// Of two that oppose each other, the earlier of these holds: the brief, a pinned rule, an
    /// editor's lesson, the skill, any other rule, any other lesson.
    pub fn settle(
        state: &JobState,
        rules: &[Rule],
        skill: Option<&Skill>,
        rule_checks: &RuleChecks,
        lessons: &[Recalled],
    ) -> Self {
        let mut settled = Settled {
            held: demanded(state),
            chinese: brief::counts_characters(&state.brief().lang),
            expected: Vec::new(),
            rule_checks,
        };
        let (mut directions, (pinned, others)) =
            (Self::default(), rules.iter().partition::<Vec<_>, _>(|rule| rule.pinned));
        let (binding, tips): (Vec<_>, Vec<_>) = lessons.iter().partition(|it| Self::is_binding(it));
        directions.rules = settled.rules(pinned);
        directions.lessons = settled.lessons(binding);
        if let Some(skill) = skill {
            // Somebody's own skill is free prose, in which a line may be an example or a case.
            let is_kept = |line: &&str| {
                line.strip_prefix("- ")
                    .filter(|_| skill.is_learned())
                    .is_none_or(|it| settled.line(it))
            };
            directions.skill = skill.body.lines().filter(is_kept).collect::<Vec<_>>().join("\n");
        }
        directions.rules.extend(settled.rules(others));
        directions.lessons.extend(settled.lessons(tips));
        Self { expected: settled.expected, ..directions }
    }

    /// The binding checks that the text breaks, each once, with the places.
    pub fn broken<'a>(&self, piece: &'a Piece, brief: &str) -> Vec<(&Check, Vec<&'a str>)> {
        let mut broken: Vec<(&Check, Vec<&str>)> = Vec::new();
        for Expected { check, .. } in self.expected.iter().filter(|it| it.is_binding) {
            let places = check.breaches(piece, brief);
            if !places.is_empty() && broken.iter().all(|(listed, _)| *listed != check) {
                broken.push((check, places));
            }
        }
        broken
    }

    /// `None` for a lesson that no rule can check, or that gave way to another.
    pub fn obeyed(&self, lesson: &str, piece: &Piece, brief: &str) -> Option<bool> {
        let own = self.expected.iter().filter(|it| it.lesson == lesson);
        own.map(|it| it.check.breaches(piece, brief).is_empty()).reduce(|a, b| a && b)
    }
}

fn demanded(state: &JobState) -> Vec<Check> {
    let brief = state.brief();
    let mut demanded = checks(&state.route().checks);
    demanded.extend(brief.keywords.iter().cloned().map(Check::Mention));
    demanded.extend(brief.avoid.iter().cloned().map(Check::Avoid));
    demanded.extend(brief.no_headings.then_some(Check::Without(Feature::Heading)));
    demanded
}

struct Settled<'a> {
    held: Vec<Check>,
    chinese: bool,
    expected: Vec<Expected>,
    rule_checks: &'a RuleChecks,
}

impl Settled<'_> {
    /// `None` if the checks give way. Words in the piece's own language are kept for the writer to
    /// weigh, even if their check is for another.
    fn admitted(&self, words: &str, stored: &[proto::Check]) -> Option<Vec<Check>> {
        let mut own = checks(stored);
        own.retain(|check| check.suits(self.chinese));
        let is_for_another_language =
            own.is_empty() && !stored.is_empty() && inkloop_text::is_chinese(words) != self.chinese;
        Some(own).filter(|own| !is_for_another_language && !Check::any_oppose(&self.held, own))
    }

    fn line(&mut self, line: &str) -> bool {
        let Some(own) = self.admitted(line, self.rule_checks.get(line).map_or(&[], Vec::as_slice))
        else {
            return false;
        };
        self.expected.extend(own.iter().cloned().map(|check| Expected {
            check,
            lesson: String::new(),
            is_binding: true,
            may_fix: true,
        }));
        self.held.extend(own);
        true
    }

    fn rules(&mut self, rules: Vec<&Rule>) -> Vec<String> {
        rules.into_iter().filter(|rule| self.line(&rule.text)).map(|it| it.text.clone()).collect()
    }

    /// Memory has settled them among themselves.
    fn lessons(&mut self, lessons: Vec<&Recalled>) -> Vec<Recalled> {
        let (mut kept, first) = (Vec::new(), self.expected.len());
        for lesson in lessons {
            let Some(own) = self.admitted(&lesson.lesson, &lesson.checks) else { continue };
            let (is_binding, is_inferred) =
                (Directions::is_binding(lesson), lesson.source == Source::Edit.name());
            self.expected.extend(own.into_iter().map(|check| Expected {
                // A word that an editor changed in one text may be right in another.
                may_fix: is_binding && (!is_inferred || check.phrases().is_empty()),
                lesson: lesson.id.clone(),
                is_binding,
                check,
            }));
            kept.push(lesson.clone());
        }
        self.held.extend(self.expected[first..].iter().map(|it| it.check.clone()));
        kept
    }
}

#[cfg(test)]
mod tests {
    use inkloop_proto::{Brief, Route};

    use super::*;

    fn told(brief: &[Check], pinned: bool, editors: Check) -> Vec<String> {
        told_in("lesson", brief, pinned, editors)
    }

    fn told_in(words: &str, brief: &[Check], pinned: bool, editors: Check) -> Vec<String> {
        let state = JobState {
            brief: Some(Brief { lang: "en".into(), ..Brief::default() }),
            route: Some(Route {
                checks: brief.iter().map(Check::stored).collect(),
                ..Route::default()
            }),
            ..JobState::default()
        };
        let lesson = Recalled {
            lesson: words.into(),
            checks: vec![editors.stored()],
            by_editor: true,
            tier: "constraint".into(),
            ..Recalled::default()
        };
        let read = [("rule".into(), vec![Check::Without(Feature::Emoji).stored()])].into();
        let rule = Rule { text: "rule".into(), pinned };
        let Directions { rules, lessons, .. } =
            Directions::settle(&state, &[rule], None, &read, &[lesson]);
        rules.into_iter().chain(lessons.into_iter().map(|it| it.lesson)).collect()
    }

    #[test]
    fn an_editor_overrules_a_rule_unless_it_is_pinned_and_the_brief_overrules_both() {
        let emoji = || Check::With(Feature::Emoji);
        assert_eq!(told(&[], false, emoji()), ["lesson"]);
        assert_eq!(told(&[], true, emoji()), ["rule"]);
        assert_eq!(told(&[emoji()], true, Check::With(Feature::List)), ["lesson"]);
    }

    #[test]
    fn a_sign_off_in_another_script_reaches_only_the_pieces_in_its_lessons_language() {
        let told = |words| told_in(words, &[], true, Check::EndsWith("再见".into()));
        assert_eq!(told("以“再见”结尾。"), ["rule"]);
        assert_eq!(told("Always sign off with 再见."), ["rule", "Always sign off with 再见."]);
    }
}
