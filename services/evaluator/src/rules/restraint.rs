//! No more salesy than the brief asks.

use super::Penalty;
use super::lexicon::{BOOSTERS, HYPE, URGENCY};
use super::prose::Prose;
use super::tally::{Rule, listed, marked};
use super::wishes::Wishes;

const fn rule(points: f64, most: f64, advice: &'static str) -> Rule {
    Rule::new("restraint", points, most, advice)
}
const HYPED: Rule = rule(10.0, 60.0, "Replace hype with a fact that the reader can check.");
const GUSHING: Rule = rule(5.0, 35.0, "Cut the intensifiers and let the facts carry the claim.");
const PUSHY: Rule = rule(12.0, 40.0, "Do not press the reader to act; say what the next step is.");
const SHOUTING: Rule = rule(6.0, 35.0, "Use fewer exclamation marks.");

pub fn check(prose: &Prose, wishes: &Wishes) -> Vec<Penalty> {
    let [hype, boosters, urgency, exclamations] = match wishes {
        Wishes { sells: true, .. } => [1.0, 2.0, 1.4, 2.0],
        Wishes { forbids_hype: true, .. } => [0.0, 0.35, 0.0, 0.35],
        Wishes { is_lively: true, .. } => [0.0, 1.2, 0.0, 1.4],
        _ => [0.0, 0.7, 0.0, 0.35],
    };
    let found = |lexicon| listed(prose, lexicon, &wishes.given);
    [
        HYPED.allowing(hype).charge(prose, found(&HYPE)),
        GUSHING.allowing(boosters).charge(prose, found(&BOOSTERS)),
        PUSHY.allowing(urgency).charge(prose, found(&URGENCY)),
        SHOUTING.allowing(exclamations).charge(prose, marked(prose, |c| c == '!')),
    ]
    .concat()
}
