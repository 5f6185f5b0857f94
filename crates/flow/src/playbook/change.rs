//! What differs between two playbooks, and making the same change to a third.

use std::collections::{BTreeMap, BTreeSet};

use inkloop_text::{self as text, fingerprint};

use super::{Document, Rule, patch::patched};

/// One thing that a version changes.
#[derive(Debug, PartialEq)]
pub struct Difference {
    /// The same whenever this change is made, so that one that failed is known again.
    pub key: String,
    pub summary: String,
}

impl Difference {
    pub fn adds(&self) -> bool {
        self.key.starts_with('+')
    }
}

impl Document {
    /// Makes here the change from `from` to `to`. Where this document has its own change to the
    /// same prompt, rule, node or skill, that stays.
    pub fn carrying(&self, from: &Self, to: &Self) -> Self {
        let mut graphs = carry(&self.graphs, &from.graphs, &to.graphs);
        for (name, graph) in &mut graphs {
            if let Some((from, to)) = from.graphs.get(name).zip(to.graphs.get(name)) {
                if graph.prompt_tokens == from.prompt_tokens {
                    graph.prompt_tokens = to.prompt_tokens;
                }
                let mut merged = graph.clone();
                merged.nodes = carry(&graph.nodes, &from.nodes, &to.nodes);
                if merged.validate().is_ok() {
                    *graph = merged;
                }
            }
        }
        let mut rules: Vec<Rule> = Vec::new();
        for rule in &self.rules {
            let is_untouched = from.rules.contains(rule);
            rules.extend(if is_untouched { to.rule(&rule.text) } else { Some(rule) }.cloned());
        }
        let is_new = |rule: &&Rule| from.rule(&rule.text).or(self.rule(&rule.text)).is_none();
        rules.extend(to.rules.iter().filter(is_new).cloned());
        Self {
            format: self.format.max(to.format),
            prompts: carry(&self.prompts, &from.prompts, &to.prompts),
            skills: carry(&self.skills, &from.skills, &to.skills),
            rules,
            graphs,
        }
    }

    /// Like `carrying`, but a prompt or skill that has changed here too takes the change line by
    /// line, if those lines are still there.
    pub fn merging(&self, from: &Self, to: &Self) -> Self {
        let mut merged = self.carrying(from, to);
        let mend = |here: &mut String, old: &str, new: &str| {
            if here != new
                && let Some(text) = patched(here, old, new)
            {
                *here = text;
            }
        };
        for (name, old, new) in changed(&from.prompts, &to.prompts) {
            if let (Some(here), Some(old), Some(new)) = (merged.prompts.get_mut(name), old, new) {
                mend(here, old, new);
            }
        }
        for (name, old, new) in changed(&from.skills, &to.skills) {
            match (merged.skills.get_mut(name), old, new) {
                (Some(here), Some(old), Some(new)) => mend(&mut here.body, &old.body, &new.body),
                (Some(_), Some(old), None) => merged.strike_from_skill(name, &old.lessons()),
                _ => {}
            }
        }
        merged
    }

    /// Takes these lessons out of a learned skill, which goes with its last one.
    pub fn strike_from_skill(&mut self, name: &str, lessons: &[&str]) {
        let is_struck =
            |line: &&str| line.strip_prefix("- ").is_some_and(|it| lessons.contains(&it));
        let skill = self.skills.get_mut(name).filter(|it| it.is_learned() && !it.pinned);
        let Some(skill) = skill.filter(|it| it.body.lines().any(|line| is_struck(&line))) else {
            return;
        };
        skill.body = Vec::from_iter(skill.body.lines().filter(|line| !is_struck(line))).join("\n");
        if skill.lessons().is_empty() {
            self.skills.remove(name);
        }
    }

    pub fn rule(&self, text: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.text == text)
    }

    /// With every rule and skill that the other has pinned.
    pub fn with_pins_of(mut self, other: &Self) -> Self {
        for pinned in other.rules.iter().filter(|rule| rule.pinned) {
            match self.rules.iter_mut().find(|rule| rule.text == pinned.text) {
                Some(rule) => rule.pinned = true,
                None => self.rules.push(pinned.clone()),
            }
        }
        self.skills.extend(other.skills.clone().into_iter().filter(|(_, skill)| skill.pinned));
        self
    }

    /// The differences, on one line.
    pub fn change_to(&self, to: &Self) -> String {
        let summaries: Vec<_> = self.differences(to).into_iter().map(|it| it.summary).collect();
        text::one_line(&summaries.join("; "), 600)
    }

    pub fn differences(&self, to: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        let mut note = |key: String, summary: String| found.push(Difference { key, summary });
        for rule in &to.rules {
            let (folded, said) = (text::fold(&rule.text), &rule.text);
            match self.rule(said) {
                None => note(format!("+rule {folded}"), format!("adds the rule “{said}”")),
                Some(old) if old != rule => {
                    let verb = if rule.pinned { "pins" } else { "unpins" };
                    note(format!("{verb} {folded}"), format!("{verb} the rule “{said}”"));
                }
                Some(_) => {}
            }
        }
        for Rule { text: said, .. } in self.rules.iter().filter(|it| to.rule(&it.text).is_none()) {
            note(format!("-rule {}", text::fold(said)), format!("drops the rule “{said}”"));
        }
        for (name, old, new) in changed(&self.skills, &to.skills) {
            match (old, new) {
                (None, Some(new)) => note(
                    format!("+skill {name} {}", hash(&new.lessons().join("\n"))),
                    format!("adds the skill {name}"),
                ),
                (_, None) => note(format!("-skill {name}"), format!("retires the skill {name}")),
                (_, Some(new)) => note(
                    format!("skill {name} {}", hash(&new.body)),
                    format!("changes the skill {name}"),
                ),
            }
        }
        for (name, _, new) in changed(&self.prompts, &to.prompts) {
            let text = new.map_or("", String::as_str);
            note(format!("prompt {name} {}", hash(text)), format!("changes the prompt {name}"));
        }
        for (name, old, new) in changed(&self.graphs, &to.graphs) {
            let nodes =
                old.zip(new).map(|(old, new)| changed(&old.nodes, &new.nodes)).unwrap_or_default();
            let mut is_explained = false;
            for (node, old, new) in nodes {
                let skips = |kind: &&String| old.is_some_and(|old| !old.skip_for.contains(kind));
                for kind in new.iter().flat_map(|new| &new.skip_for).filter(skips) {
                    note(format!("+skip {name} {node} {kind}"), format!("skips {node} for {kind}"));
                    is_explained = true;
                }
                if let Some(rule) = new.and_then(|new| new.rule.as_ref()).filter(|_| old.is_none())
                {
                    note(
                        format!("+check {name} {rule}"),
                        format!("adds a {rule} check to the {name} graph"),
                    );
                    is_explained = true;
                }
            }
            if !is_explained {
                let stored = serde_json::to_string(&new).unwrap_or_default();
                note(
                    format!("graph {name} {}", hash(&stored)),
                    format!("changes the {name} graph"),
                );
            }
        }
        found
    }
}

fn hash(text: &str) -> String {
    format!("{:016x}", fingerprint::hash(text.bytes()))
}

type Named<T> = BTreeMap<String, T>;

fn changed<'a, T: PartialEq>(
    from: &'a Named<T>,
    to: &'a Named<T>,
) -> Vec<(&'a String, Option<&'a T>, Option<&'a T>)> {
    let names: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let pairs = names.into_iter().map(|name| (name, from.get(name), to.get(name)));
    pairs.filter(|(_, old, new)| old != new).collect()
}

fn carry<T: Clone + PartialEq>(here: &Named<T>, from: &Named<T>, to: &Named<T>) -> Named<T> {
    let mut carried = here.clone();
    for (name, _, new) in
        changed(from, to).into_iter().filter(|(name, old, _)| here.get(*name) == *old)
    {
        match new {
            Some(new) => carried.insert(name.clone(), new.clone()),
            None => carried.remove(name),
        };
    }
    carried
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(rules: &[(&str, bool)], prompt: Option<(&str, &str)>) -> Document {
        let mut document = Document::shipped().clone();
        document.rules =
            rules.iter().map(|&(text, pinned)| Rule { text: text.into(), pinned }).collect();
        document.prompts.extend(prompt.map(|(name, text)| (name.into(), text.into())));
        document
    }

    #[test]
    fn undoing_a_change_leaves_later_changes_and_pins() {
        let (before, after) = (
            with(&[("a", false)], None),
            with(&[("b", false), ("c", false)], Some(("plan", "new"))),
        );
        let now = with(&[("b", false), ("c", true), ("d", false)], Some(("plan", "newer")));
        let undone = with(&[("c", true), ("d", false), ("a", false)], Some(("plan", "newer")));
        assert_eq!(now.carrying(&after, &before), undone);
        assert_eq!(after.carrying(&after, &before), before);
        let keys: Vec<_> = now.differences(&undone).into_iter().map(|it| it.key).collect();
        assert_eq!(keys, ["+rule a", "-rule b"]);
    }

    #[test]
    fn a_line_of_a_prompt_is_undone_after_a_later_change_to_that_prompt() {
        let [before, after, now, undone] =
            ["Plan.\n", "Plan.\nBoast.\n", "Plan well.\nBoast.\n", "Plan well.\n"]
                .map(|text| with(&[], Some(("plan", text))));
        assert_eq!(now.merging(&after, &before), undone);
    }

    #[test]
    fn a_skill_is_undone_after_it_has_lost_or_gained_a_lesson() {
        let skilled = |body: &str| {
            let (mut document, description) = (with(&[], None), String::new());
            let skill = super::super::Skill {
                description,
                body: body.into(),
                kind: "news".into(),
                pinned: false,
            };
            document.skills.insert("news".into(), skill);
            document
        };
        let (before, after) = (with(&[], None), skilled("- a\n- b"));
        assert_eq!(skilled("- b").merging(&after, &before), before);
        assert_eq!(skilled("- a\n- b\n- c").merging(&after, &before), skilled("- c"));
    }

    #[test]
    fn changes_to_two_nodes_of_one_graph_both_hold() {
        let skipping = |nodes: &[&str]| {
            let mut document = Document::shipped().clone();
            for node in nodes {
                let graph = document.graphs.get_mut("article").unwrap();
                graph.nodes.get_mut(*node).unwrap().skip_for.push("poem".into());
            }
            document
        };
        let both = skipping(&["plan"]).carrying(&skipping(&[]), &skipping(&["digest"]));
        assert_eq!(both, skipping(&["plan", "digest"]));
        assert_eq!(skipping(&["plan"]).differences(&both)[0].summary, "skips digest for poem");
    }
}
