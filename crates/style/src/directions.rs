//! All that a job is told about how to write, with contradictions settled.

use inkloop_core::{
    brief,
    playbook::{Rule, Skill},
    text,
};
use inkloop_proto::{Brief, Recalled};

use crate::{Check, Piece, checks, stated::is_tentative};

#[derive(Clone, Debug, Default)]
pub struct Directions {
    pub rules: Vec<String>,
    pub skill: String,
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
    pub may_mend: bool,
}

impl Directions {
    /// Of two that oppose each other, the earlier of these holds: the brief, a pinned rule, an
    /// editor's lesson, the skill, any other rule, any other lesson.
    pub fn settle(
        brief: &Brief,
        rules: &[Rule],
        skill: Option<&Skill>,
        lessons: &[Recalled],
    ) -> Self {
        let mut settled = Settled {
            held: checks(text::head(&brief.text, 300)),
            chinese: brief::counts_characters(&brief.lang),
            expected: Vec::new(),
        };
        let mut directions = Self::default();
        let is_editors = |lesson: &&Recalled| lesson.by_editor && lesson.tier == "constraint";
        for rule in rules.iter().filter(|rule| rule.pinned) {
            directions
                .rules
                .extend(settled.admits(&rule.text, "", true).then(|| rule.text.clone()));
        }
        for lesson in lessons.iter().filter(is_editors) {
            directions
                .lessons
                .extend(settled.admits(&lesson.lesson, &lesson.id, true).then(|| lesson.clone()));
        }
        if let Some(skill) = skill {
            // Somebody's own skill is free prose, in which a line may be an example or a case.
            let is_kept = |line: &&str| match line.strip_prefix("- ").filter(|_| skill.is_learned())
            {
                Some(lesson) => settled.admits(lesson, "", true),
                None => true,
            };
            directions.skill = skill.body.lines().filter(is_kept).collect::<Vec<_>>().join("\n");
        }
        for rule in rules.iter().filter(|rule| !rule.pinned) {
            directions
                .rules
                .extend(settled.admits(&rule.text, "", true).then(|| rule.text.clone()));
        }
        for lesson in lessons.iter().filter(|lesson| !is_editors(lesson)) {
            directions
                .lessons
                .extend(settled.admits(&lesson.lesson, &lesson.id, false).then(|| lesson.clone()));
        }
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

struct Settled {
    held: Vec<Check>,
    chinese: bool,
    expected: Vec<Expected>,
}

impl Settled {
    fn admits(&mut self, said: &str, lesson: &str, is_binding: bool) -> bool {
        let own = checks(said);
        if !own.iter().all(|check| check.suits(self.chinese)) || Check::any_oppose(&self.held, &own)
        {
            return false;
        }
        let may_mend = is_binding && !is_tentative(said);
        let expect = |check: &Check| Expected {
            check: check.clone(),
            lesson: lesson.into(),
            is_binding,
            may_mend,
        };
        self.expected.extend(own.iter().map(expect));
        self.held.extend(own);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(brief: &str, rule: Rule, editors: &str) -> Vec<String> {
        let brief = Brief { text: brief.into(), lang: "en".into(), ..Brief::default() };
        let lesson = Recalled {
            lesson: editors.into(),
            by_editor: true,
            tier: "constraint".into(),
            ..Recalled::default()
        };
        let Directions { rules, lessons, .. } =
            Directions::settle(&brief, &[rule], None, &[lesson]);
        rules.into_iter().chain(lessons.into_iter().map(|it| it.lesson)).collect()
    }

    #[test]
    fn an_editor_overrules_a_rule_unless_it_is_pinned_and_the_brief_overrules_both() {
        let rule = |pinned| Rule { text: "No emoji.".into(), pinned };
        assert_eq!(told("On tea.", rule(false), "Use emoji."), ["Use emoji."]);
        assert_eq!(told("On tea.", rule(true), "Use emoji."), ["No emoji."]);
        assert_eq!(told("On tea. Add emoji.", rule(true), "Be brief."), ["Be brief."]);
        assert_eq!(told("On tea.", rule(true), "以“再见”结尾"), ["No emoji."]);
    }
}
