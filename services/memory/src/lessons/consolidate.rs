//! The periodic clean-up of one workspace's lessons.

use std::{
    cell::OnceCell,
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::{
    Author, RECALLED_TOGETHER, SAME_KIND, may_fold,
    reading::Reading,
    relate::{NOMINATED, Relation, compare},
};

/// Four half-lives.
const STALE_DAYS: f64 = 360.0;
/// Standard deviations of a fair coin by which `hurt` must lead: five to none, or nine to two.
const BEYOND_NOISE: f64 = 2.0;

/// A live record.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub id: i64,
    pub lesson: &'a str,
    pub author: Author,
    pub count: u32,
    pub helped: u32,
    pub hurt: u32,
    /// Since it was last seen.
    pub age_days: f64,
    /// Since it was last recalled, if it ever was.
    pub unused_days: Option<f64>,
}

/// Two records that may be related, in either order.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub ids: [i64; 2],
    /// Between their lessons.
    pub cosine: f32,
    /// The calibrated similarity of their situations.
    pub situation: f64,
}

/// A record that stops being live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub id: i64,
    pub action: Action,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Its count and outcomes are added to a record that stays live.
    Merge {
        into: i64,
    },
    Supersede {
        by: i64,
    },
    RetireStale,
    RetireHarmful,
}

/// At most one change for each record, in time near linear in records and pairs.
pub fn consolidate(records: &[Record], pairs: impl IntoIterator<Item = Pair>) -> Vec<Change> {
    let links = links(records, pairs);
    let mut upkeep = Upkeep { pooled: records.to_vec(), gone: HashSet::new(), changes: Vec::new() };
    // A harmful lesson must not take a sound one with it, so those go first.
    upkeep.retire(harmful);
    let kept_as = upkeep.merge(&links);
    upkeep.supersede(&links, &kept_as);
    upkeep.retire(stale);
    upkeep.changes
}

struct Link {
    other: usize,
    relation: Relation,
    situation: f64,
}

/// For each record, those that it repeats or contradicts.
fn links(records: &[Record], pairs: impl IntoIterator<Item = Pair>) -> Vec<Vec<Link>> {
    let place: HashMap<i64, usize> = records.iter().zip(0..).map(|(r, at)| (r.id, at)).collect();
    let readings: Vec<OnceCell<_>> = records.iter().map(|_| OnceCell::new()).collect();
    let reading = |at: usize| readings[at].get_or_init(|| Reading::of(records[at].lesson));
    let mut links: Vec<Vec<Link>> = records.iter().map(|_| Vec::new()).collect();
    for Pair { ids, cosine, situation } in pairs {
        let [Some(&a), Some(&b)] = ids.map(|id| place.get(&id)) else { continue };
        if a == b || cosine < NOMINATED || situation < RECALLED_TOGETHER {
            continue;
        }
        let relation = compare(reading(a), reading(b), cosine);
        if relation != Relation::Unrelated {
            links[a].push(Link { other: b, relation, situation });
            links[b].push(Link { other: a, relation, situation });
        }
    }
    links
}

struct Upkeep<'a> {
    /// The records, each with the evidence of those merged into it.
    pooled: Vec<Record<'a>>,
    gone: HashSet<usize>,
    changes: Vec<Change>,
}

impl Upkeep<'_> {
    fn change(&mut self, at: usize, action: Action, reason: String) {
        if self.gone.insert(at) {
            self.changes.push(Change { id: self.pooled[at].id, action, reason });
        }
    }

    fn retire(&mut self, judge: fn(&Record) -> Option<(Action, String)>) {
        for at in 0..self.pooled.len() {
            if let Some((action, reason)) = judge(&self.pooled[at]) {
                self.change(at, action, reason);
            }
        }
    }

    /// Each duplicate joins a record that it matches itself, so that meaning cannot drift along a
    /// chain. Returns the record that now stands for each.
    fn merge(&mut self, links: &[Vec<Link>]) -> Vec<usize> {
        let mut kept_as: Vec<usize> = (0..links.len()).collect();
        let mut order = kept_as.clone();
        order.sort_by_key(|&at| {
            let record = &self.pooled[at];
            (Reverse((record.author, record.count)), record.id)
        });
        let mut settled = HashSet::new();
        for at in order {
            if self.gone.contains(&at) {
                continue;
            }
            settled.insert(at);
            for link in links[at].iter().filter(|link| link.relation == Relation::Same) {
                let twin = self.pooled[link.other];
                let is_free = !settled.contains(&link.other) && !self.gone.contains(&link.other);
                // A lesson in dispute is settled within its own kind of job first.
                let may_leave = || link.situation > SAME_KIND || !is_disputed(&links[link.other]);
                if is_free && may_fold(twin.author, link.situation) && may_leave() {
                    let kept = &mut self.pooled[at];
                    kept.pool(&twin);
                    let (into, reason) = (kept.id, format!("says the same as “{}”", kept.lesson));
                    self.change(link.other, Action::Merge { into }, reason);
                    kept_as[link.other] = at;
                }
            }
        }
        kept_as
    }

    fn supersede(&mut self, links: &[Vec<Link>], kept_as: &[usize]) {
        let mut disputes = Vec::new();
        for (at, links) in links.iter().enumerate() {
            let opposed = links.iter().filter(|link| link.is_dispute());
            disputes.extend(opposed.map(|link| (kept_as[at], kept_as[link.other])));
        }
        let precedence = |a: usize, b: usize| {
            let (a, b) = (&self.pooled[a], &self.pooled[b]);
            a.author.cmp(&b.author).then(b.age_days.total_cmp(&a.age_days)).then(a.id.cmp(&b.id))
        };
        disputes.retain(|&(winner, loser)| precedence(winner, loser).is_gt());
        // The strongest first, so that a superseded lesson supersedes nothing.
        disputes.sort_by(|a, b| precedence(b.0, a.0));
        for (winner, loser) in disputes {
            if !self.gone.contains(&winner) {
                let Record { id: by, lesson, author, .. } = self.pooled[winner];
                let whose =
                    if author > self.pooled[loser].author { "an editor's" } else { "the newer" };
                self.change(
                    loser,
                    Action::Supersede { by },
                    format!("contradicts {whose} “{lesson}”"),
                );
            }
        }
    }
}

impl Link {
    fn is_dispute(&self) -> bool {
        self.relation == Relation::Contradicts && self.situation > SAME_KIND
    }
}

fn is_disputed(links: &[Link]) -> bool {
    links.iter().any(Link::is_dispute)
}

impl Record<'_> {
    fn pool(&mut self, twin: &Self) {
        self.count = self.count.saturating_add(twin.count);
        // The model repeating an editor's lesson does not make it newer than another editor's.
        if twin.author == self.author {
            self.age_days = self.age_days.min(twin.age_days);
        }
        self.unused_days = self.unused_days.into_iter().chain(twin.unused_days).reduce(f64::min);
    }
}

/// Scores are the model's opinion, which does not overrule an editor.
fn harmful(record: &Record) -> Option<(Action, String)> {
    let (helped, hurt) = (f64::from(record.helped), f64::from(record.hurt));
    let is_clear = hurt >= 2.0 * helped && hurt - helped > BEYOND_NOISE * (hurt + helped).sqrt();
    (is_clear && record.author == Author::Model)
        .then(|| (Action::RetireHarmful, format!("hurt {hurt} jobs and helped {helped}")))
}

fn stale(record: &Record) -> Option<(Action, String)> {
    let idle = record.unused_days.map_or(record.age_days, |days| days.min(record.age_days));
    (idle >= STALE_DAYS && record.author == Author::Model)
        .then(|| (Action::RetireStale, format!("neither seen nor recalled for {idle:.0} days")))
}
