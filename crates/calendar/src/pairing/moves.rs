//! Tells a row that was moved to another date from the next one with the same brief.

use super::{
    DAY_MS, Match, Pairs,
    files::{self, File},
};

/// A week, less what time zones may take off.
const NEXT_PERIOD_MS: i64 = 6 * DAY_MS;

/// How much later the sent row is. 0 unless both have a date.
fn shift(pairs: &Pairs, s: usize, k: usize) -> i64 {
    pairs.sent[s].due.zip(pairs.known[k].due).map_or(0, |(new, old)| new.ms - old.ms)
}

pub fn is_next_period(pairs: &Pairs, s: usize, k: usize) -> bool {
    shift(pairs, s, k) >= NEXT_PERIOD_MS
}

pub fn join(pairs: &mut Pairs) {
    let Pairs { known, known_texts, sent_texts, .. } = *pairs;
    let files = files::corrected(pairs);
    let left: Vec<_> = files.iter().flat_map(|file| &file.left).copied().collect();
    let mut moved = vec![None; known.len()];
    for (s, k) in pairs.find_equal(&left, |k| Some(&known_texts[k]), |s| Some(&sent_texts[s])) {
        moved[k] = Some(s);
    }
    let start = pairs.sent.iter().filter_map(|row| row.due).map(|due| due.ms).min();
    let waiting = known.iter().filter(|row| row.calendar == pairs.calendar && !row.started).count();
    for file in &files {
        let period = Period::of(pairs, file, start, &moved, waiting);
        for (s, k) in file.left.iter().filter_map(|&k| Some((moved[k]?, k))) {
            pairs.offer(s, period.judge(pairs, s, k));
        }
    }
}

/// How the file that is sent lies to one that was.
struct Period<'a> {
    file: &'a File,
    /// The first date of the one that is sent.
    start: Option<i64>,
    /// How many waiting rows are before that.
    behind: usize,
    /// How long after the last waiting row it starts; negative if before.
    gap: i64,
    /// Every waiting row's brief is here again.
    is_whole: bool,
    /// The calendar has no waiting rows from any other file.
    is_alone: bool,
}

impl<'a> Period<'a> {
    fn of(
        pairs: &Pairs,
        file: &'a File,
        start: Option<i64>,
        moved: &[Option<usize>],
        waiting: usize,
    ) -> Self {
        let dates = || file.left.iter().filter_map(|&k| pairs.known[k].due).map(|due| due.ms);
        Self {
            file,
            start,
            behind: dates().filter(|&due| Some(due) < start).count(),
            gap: start.zip(dates().max()).map_or(0, |(start, end)| start - end),
            is_whole: file.left.iter().all(|&k| moved[k].is_some()),
            is_alone: waiting <= file.found + file.left.len(),
        }
    }

    fn judge(&self, pairs: &Pairs, s: usize, k: usize) -> Match {
        let Self { file, behind, gap, is_whole, is_alone, .. } = *self;
        let is_behind = pairs.known[k].due.is_some_and(|due| Some(due.ms) < self.start);
        let same_if = |is_sure| if is_sure { Match::Same(k) } else { Match::Unsure(k) };
        let unsure_if = |may_be| if may_be { Match::Unsure(k) } else { Match::New };
        match (is_next_period(pairs, s, k), file.anchors > 0) {
            // A window that rolls on drops several rows from its start.
            (true, true) if file.has_kept_its_dates() => same_if(!is_behind || behind == 1),
            (true, true) => unsure_if(file.is_own && !is_behind),
            (true, false) => unsure_if(file.is_own && is_whole && gap < 0),
            (false, true) => same_if(file.is_own || file.is_sent_again()),
            (false, false) if !file.is_own => unsure_if(file.is_sent_again()),
            // Tomorrow's file, or last week's sent late, looks like this one with other dates.
            (false, false) => {
                let is_near = shift(pairs, s, k) > -NEXT_PERIOD_MS;
                same_if(is_whole && gap < DAY_MS / 2 && (is_near || is_alone))
            }
        }
    }
}
