//! Tells which known row each row of a calendar that is sent again is, or that it cannot tell.

mod closest;
mod edits;
mod files;
mod moves;
#[cfg(test)]
mod tests;
mod wording;

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    hash::Hash,
};

pub const DAY_MS: i64 = 24 * 3_600_000;
/// Every time zone is a multiple of this away from every other.
const ZONE_STEP_MS: i64 = 15 * 60_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Due {
    pub ms: i64,
    /// The date and time of day as written, counted as if in UTC. 0.1.0 did not store it.
    pub local_ms: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Known {
    pub calendar: String,
    /// The same for the rows that last came in one file, and higher for a later file.
    pub sending: i64,
    pub line: u32,
    pub key: String,
    pub text: String,
    pub due: Option<Due>,
    pub started: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sent<'a> {
    pub key: &'a str,
    pub text: &'a str,
    pub due: Option<Due>,
}

/// What a sent row is, with the index of the known one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    New,
    Same(usize),
    /// It may be that row, and only its sender can say.
    Unsure(usize),
}

impl Due {
    /// The same moment, or the same cell read in another zone.
    fn is(self, other: Self) -> bool {
        self.ms == other.ms || (self.local_ms.is_some() && self.local_ms == other.local_ms)
    }

    /// The two ways to compare dates.
    const READINGS: [fn(Self) -> Option<i64>; 2] = [|due| due.local_ms, |due| Some(due.ms)];
}

/// The rows are of one workspace, and `known` is oldest first.
pub fn pair(calendar: &str, known: &[Known], sent: &[Sent]) -> Vec<Match> {
    let mut pairs = Pairs {
        calendar,
        known,
        sent,
        known_texts: &Vec::from_iter(known.iter().map(|row| unspaced(&row.text))),
        sent_texts: &Vec::from_iter(sent.iter().map(|row| unspaced(row.text))),
        of_sent: vec![Match::New; sent.len()],
        of_known: vec![None; known.len()],
    };
    let all: Vec<usize> = (0..known.len()).collect();
    let own: Vec<usize> = all.iter().copied().filter(|&k| known[k].calendar == calendar).collect();
    for among in [&own, &all] {
        let keyed = among.iter().filter(|&&k| !known[k].key.is_empty());
        let found = pairs.find(keyed.map(|&k| (k, &*known[k].key)), |s| Some(sent[s].key));
        pairs.take(found);
    }
    pairs.join_unchanged(&own);
    pairs.join_from_another_zone(&own);
    pairs.join_unchanged(&all);
    edits::by_date(&mut pairs);
    moves::join(&mut pairs);
    edits::by_place(&mut pairs);
    pairs.of_sent
}

struct Pairs<'a> {
    calendar: &'a str,
    known: &'a [Known],
    sent: &'a [Sent<'a>],
    known_texts: &'a [String],
    sent_texts: &'a [String],
    of_sent: Vec<Match>,
    /// The sent row that each is, or may be.
    of_known: Vec<Option<usize>>,
}

impl Pairs<'_> {
    /// Rows with the same text and date.
    fn join_unchanged(&mut self, among: &[usize]) {
        let Self { known, sent, known_texts, sent_texts, .. } = *self;
        let whole = |due: Option<Due>| due.map(|due| (due.ms, due.local_ms));
        self.take(self.find_equal(
            among,
            |k| Some((&known_texts[k], whole(known[k].due))),
            |s| Some((&sent_texts[s], whole(sent[s].due))),
        ));
        for read in Due::READINGS {
            self.take(self.find_equal(
                among,
                |k| Some((&known_texts[k], read(known[k].due?)?)),
                |s| Some((&sent_texts[s], read(sent[s].due?)?)),
            ));
        }
    }

    /// Where a row's time of day is not known, the same text less than a day away stands for it.
    fn join_from_another_zone(&mut self, own: &[usize]) {
        let Self { known, sent, known_texts, sent_texts, .. } = *self;
        let open = own.iter().filter(|&&k| self.of_known[k].is_none() && known[k].key.is_empty());
        let mut rows: BTreeSet<_> = open
            .filter_map(|&k| known[k].due.filter(|due| due.local_ms.is_none()).map(|due| (k, due)))
            .map(|(k, due)| (&known_texts[k], due.ms % ZONE_STEP_MS, due.ms, k))
            .collect();
        for (s, row) in sent.iter().enumerate() {
            let Some(due) = row.due.filter(|_| self.of_sent[s] == Match::New) else { continue };
            let at = |ms| (&sent_texts[s], due.ms % ZONE_STEP_MS, ms, 0);
            if let Some(&near) = rows.range(at(due.ms - DAY_MS + 1)..at(due.ms + DAY_MS)).next() {
                rows.remove(&near);
                self.offer(s, Match::Same(near.3));
            }
        }
    }

    /// Free rows with the same mark, unless both have keys: equal keys have paired already.
    fn find_equal<M: Hash + Eq>(
        &self,
        among: &[usize],
        of_known: impl Fn(usize) -> Option<M>,
        of_sent: impl Fn(usize) -> Option<M>,
    ) -> Vec<(usize, usize)> {
        let (known, sent) = (self.known, self.sent);
        let marked = |&k: &usize| Some((k, of_known(k)?));
        let keyless = among.iter().filter(|&&k| known[k].key.is_empty());
        let mut found = self
            .find(keyless.filter_map(marked), |s| of_sent(s).filter(|_| !sent[s].key.is_empty()));
        let used: BTreeSet<_> = found.iter().map(|&(_, k)| k).collect();
        let rest = among.iter().filter(|k| !used.contains(k)).filter_map(marked);
        found.extend(self.find(rest, |s| of_sent(s).filter(|_| sent[s].key.is_empty())));
        found
    }

    /// Free sent and known rows with the same mark, each in turn.
    fn find<M: Hash + Eq>(
        &self,
        marked: impl Iterator<Item = (usize, M)>,
        mark: impl Fn(usize) -> Option<M>,
    ) -> Vec<(usize, usize)> {
        let mut queues: HashMap<M, VecDeque<usize>> = HashMap::new();
        for (k, mark) in marked.filter(|(k, _)| self.of_known[*k].is_none()) {
            queues.entry(mark).or_default().push_back(k);
        }
        let free = (0..self.sent.len()).filter(|&s| self.of_sent[s] == Match::New);
        free.filter_map(|s| Some((s, queues.get_mut(&mark(s)?)?.pop_front()?))).collect()
    }

    fn take(&mut self, found: Vec<(usize, usize)>) {
        found.into_iter().for_each(|(s, k)| self.offer(s, Match::Same(k)));
    }

    /// Pairs the two if both are free.
    fn offer(&mut self, s: usize, found: Match) {
        if let Match::Same(k) | Match::Unsure(k) = found
            && self.of_sent[s] == Match::New
            && self.of_known[k].is_none()
        {
            (self.of_sent[s], self.of_known[k]) = (found, Some(s));
        }
    }

    /// The sent row that a known one surely is.
    fn same(&self, k: usize) -> Option<usize> {
        self.of_known[k].filter(|&s| self.of_sent[s] == Match::Same(k))
    }

    fn has_same_date(&self, s: usize, k: usize) -> bool {
        self.sent[s].due.zip(self.known[k].due).is_some_and(|(new, old)| new.is(old))
    }
}

fn unspaced(text: &str) -> String {
    text.split_whitespace().collect()
}
