//! The files that the known rows last came in, and how much of each is in the one being sent.

use std::collections::BTreeMap;

use super::Pairs;

#[derive(Default)]
pub struct File {
    /// Oldest first.
    pub rows: Vec<usize>,
    /// It had the name that this one has.
    pub is_own: bool,
    /// How many of its rows were sent again, and how many of those on their date.
    pub found: usize,
    pub anchors: usize,
    /// Its rows that still wait, and were not found.
    pub left: Vec<usize>,
}

impl File {
    /// Enough of it is here that this is the same file, and not the next one from its template.
    pub fn is_sent_again(&self) -> bool {
        self.found >= self.left.len().max(1)
    }

    /// The same, going by dated rows alone.
    pub fn has_kept_its_dates(&self) -> bool {
        self.anchors >= self.left.len().max(1)
    }
}

/// Oldest first.
pub fn of(pairs: &Pairs) -> Vec<File> {
    let mut files: BTreeMap<_, File> = BTreeMap::new();
    for (k, row) in pairs.known.iter().enumerate() {
        let file = files.entry((row.sending, &row.calendar)).or_default();
        file.is_own = row.calendar == pairs.calendar;
        file.rows.push(k);
        match pairs.same(k) {
            Some(s) => {
                file.found += 1;
                file.anchors += usize::from(pairs.has_same_date(s, k));
            }
            None if row.started => {}
            None => file.left.push(k),
        }
    }
    files.into_values().collect()
}

/// The files that this one may be a correction of: those that it shares rows with, and else the
/// last one of its name. The likeliest comes first.
pub fn corrected(pairs: &Pairs) -> Vec<File> {
    let mut files = of(pairs);
    let has_own = files.iter().any(|file| file.is_own && file.found > 0);
    let last = files.iter().rposition(|file| file.is_own).filter(|_| !has_own);
    let last = last.map(|at| files.remove(at));
    files.retain(|file| file.found > 0);
    files.extend(last);
    files.sort_by_key(|file| std::cmp::Reverse((file.found, file.is_own)));
    files
}
