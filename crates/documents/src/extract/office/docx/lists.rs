//! Word's automatic numbering, counted as Word counts it.

use std::collections::{HashMap, HashSet};

use super::styles::Styles;
use crate::extract::blocks::BULLET;
use crate::extract::numbering::Numerals;
use crate::extract::office::xml::Element;

const LEVELS: usize = 9;

pub(super) struct Lists<'a> {
    instances: HashMap<&'a str, &'a Element>,
    definitions: HashMap<&'a str, &'a Element>,
    /// By definition, since the lists that share one count on from each other.
    counters: HashMap<&'a str, [Option<i64>; LEVELS]>,
    /// The lists and levels that have had an item.
    started: HashSet<(&'a str, usize)>,
}

impl<'a> Lists<'a> {
    pub fn new(root: &'a Element) -> Self {
        let by = |name, id| root.all(name).filter_map(|it| Some((it.attribute(id)?, it))).collect();
        Self {
            instances: by("num", "numId"),
            definitions: by("abstractNum", "abstractNumId"),
            counters: HashMap::new(),
            started: HashSet::new(),
        }
    }

    /// Counts a paragraph, and gives its number or bullet if it has one.
    pub fn label(&mut self, properties: &'a Element, styles: &Styles<'a>) -> Option<String> {
        let style = properties.child_value("pStyle");
        let inherited = styles.lineage(style).filter_map(|style| style.child("pPr"));
        let layers = [properties].into_iter().chain(inherited);
        let layers: Vec<_> = layers.filter_map(|layer| layer.child("numPr")).collect();
        let id =
            layers.iter().find_map(|layer| layer.child_value("numId")).filter(|id| *id != "0")?;
        let level = layers.iter().find_map(|layer| layer.child_number("ilvl"));
        let label = self.count(id, level, style, styles).unwrap_or_else(|| BULLET.to_owned());
        Some(label).filter(|label| !label.trim().is_empty())
    }

    /// `None` for a bullet.
    fn count(
        &mut self,
        id: &'a str,
        level: Option<i64>,
        style: Option<&str>,
        styles: &Styles<'a>,
    ) -> Option<String> {
        let instance = *self.instances.get(id)?;
        let definition = self.definition(instance, styles)?;
        let of_style = || {
            let mut levels = definition.all("lvl");
            levels.find(|it| style.is_some() && it.child_value("pStyle") == style)?.number("ilvl")
        };
        let level = level.or_else(of_style).unwrap_or(0).clamp(0, LEVELS as i64 - 1) as usize;
        let at = |parent: &'a Element, name: &'a str, level: usize| {
            parent.all(name).find(|it| it.number("ilvl") == Some(level as i64))
        };
        let format = |level| {
            let overridden = at(instance, "lvlOverride", level).and_then(|it| it.child("lvl"));
            overridden.or_else(|| at(definition, "lvl", level))
        };
        let restart = |level| at(instance, "lvlOverride", level)?.child_number("startOverride");
        let start = |level| restart(level).or_else(|| format(level)?.child_number("start"));

        let counters = self.counters.entry(definition.attribute("abstractNumId")?).or_default();
        if self.started.insert((id, level)) && restart(level).is_some() {
            counters[level] = None;
        }
        for (other, counter) in counters.iter_mut().enumerate() {
            let restarts_after = || format(other).and_then(|it| it.child_number("lvlRestart"));
            *counter = match *counter {
                None if other <= level => start(other).or(Some(1)),
                Some(count) if other == level => Some(count + 1),
                _ if other > level && restarts_after().is_none_or(|it| it > level as i64) => None,
                count => count,
            };
        }

        let own = format(level)?;
        if own.child_value("numFmt") == Some("bullet") {
            return None;
        }
        let mut label: String = own.child_value("lvlText")?.chars().take(100).collect();
        for (other, count) in counters.iter().enumerate().take(level + 1) {
            let name = format(other).and_then(|it| it.child_value("numFmt"));
            let numerals = Numerals::named(name.filter(|_| !own.has("isLgl")).unwrap_or("decimal"));
            let number = numerals.zip(*count).map(|(numerals, count)| numerals.write(count));
            label = label.replace(&format!("%{}", other + 1), &number.unwrap_or_default());
        }
        Some(label)
    }

    /// A definition may only point to a list style, which has the real one.
    fn definition(&self, instance: &'a Element, styles: &Styles<'a>) -> Option<&'a Element> {
        let of = |it: &Element| self.definitions.get(it.child_value("abstractNumId")?).copied();
        let own = of(instance)?;
        let linked = styles.lineage(own.child_value("numStyleLink")).find_map(|style| {
            of(self.instances.get(style.at(&["pPr", "numPr"])?.child_value("numId")?)?)
        });
        linked.or(Some(own))
    }
}
