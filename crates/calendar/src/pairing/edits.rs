//! Pairs the rows whose text was edited, by their date, their wording and their neighbours.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashSet},
};

use super::{
    Due, Match, Pairs, closest,
    files::{self, File},
    moves,
    wording::{Likeness, Wording},
};

/// Sent and known rows that have a date or a neighbour in common, each in the order of its file.
#[derive(Default)]
struct Group {
    sent: Vec<usize>,
    known: Vec<usize>,
}

/// Under another name, a similar row on the same day is mostly another team's, from one template.
pub fn by_date(pairs: &mut Pairs) {
    let mut shares_rows = vec![false; pairs.known.len()];
    for file in files::of(pairs) {
        file.rows.iter().for_each(|&k| shares_rows[k] = file.found > 0);
    }
    for is_own in [true, false] {
        let judge = |_: &Pairs, _, k: usize, likeness: &Likeness| match (is_own, shares_rows[k]) {
            (true, _) if likeness.is_similar => Match::Same(k),
            (false, true) if likeness.is_touch_up => Match::Same(k),
            (false, true) if likeness.is_similar => Match::Unsure(k),
            (false, false) if likeness.is_touch_up || likeness.is_respelt_han => Match::Unsure(k),
            _ => Match::New,
        };
        for read in Due::READINGS {
            join_best(pairs, on_one_date(pairs, is_own, read), judge);
        }
    }
}

pub fn by_place(pairs: &mut Pairs) {
    let Some(file) = files::corrected(pairs).into_iter().next() else { return };
    let groups = at_one_place(pairs, &in_order(pairs, &file));
    join_best(pairs, groups, |pairs, s, k, likeness| {
        let (sent, known) = (&pairs.sent[s], &pairs.known[k]);
        let is_ours = file.is_own || file.is_sent_again();
        let is_sure = file.is_own && file.is_sent_again();
        let same_if = |is_sure| if is_sure { Match::Same(k) } else { Match::Unsure(k) };
        match (sent.due, known.due) {
            _ if !is_ours => Match::New,
            _ if pairs.has_same_date(s, k) && file.found > 0 => same_if(is_sure),
            (None, _) if likeness.is_touch_up => Match::Same(k),
            (None, None) if likeness.is_similar && file.is_sent_again() => same_if(is_sure),
            (Some(_), _) if likeness.is_touch_up && !known.started && file.anchors > 0 => {
                match moves::is_next_period(pairs, s, k) {
                    true if !file.has_kept_its_dates() => Match::New,
                    is_far => same_if(!is_far),
                }
            }
            _ => Match::New,
        }
    });
}

fn on_one_date(pairs: &Pairs, is_own: bool, read: fn(Due) -> Option<i64>) -> Vec<Group> {
    let mut groups: BTreeMap<i64, Group> = BTreeMap::new();
    for (k, row) in pairs.known.iter().enumerate() {
        let is_open = pairs.of_known[k].is_none() && (row.calendar == pairs.calendar) == is_own;
        if let Some(date) = row.due.filter(|_| is_open).and_then(read) {
            groups.entry(date).or_default().known.push(k);
        }
    }
    for (s, row) in pairs.sent.iter().enumerate() {
        if let Some(date) = row.due.filter(|_| pairs.of_sent[s] == Match::New).and_then(read) {
            groups.entry(date).or_default().sent.push(s);
        }
    }
    groups.into_values().collect()
}

/// Sheets number their rows anew, which leaves age as the only order.
fn in_order(pairs: &Pairs, file: &File) -> Vec<usize> {
    let (mut rows, mut lines) = (file.rows.clone(), HashSet::new());
    let line = |k: usize| pairs.known[k].line;
    if rows.iter().filter(|&&k| pairs.of_known[k].is_some()).all(|&k| lines.insert(line(k))) {
        rows.sort_by_key(|&k| line(k));
    }
    rows
}

/// Rows are at the same place if the same paired row, or the file's edge, is above or below them.
fn at_one_place(pairs: &Pairs, file: &[usize]) -> Vec<Group> {
    let in_file: HashSet<usize> = file.iter().copied().collect();
    let (mut known, mut sent) = (file.to_vec(), (0..pairs.sent.len()).collect::<Vec<_>>());
    let mut all = Vec::new();
    for _direction in ["down", "up"] {
        let mut groups: BTreeMap<Option<usize>, Group> = BTreeMap::new();
        let mut neighbour = None;
        for &k in &known {
            match pairs.of_known[k] {
                Some(_) => neighbour = Some(k),
                None => groups.entry(neighbour).or_default().known.push(k),
            }
        }
        neighbour = None;
        for &s in &sent {
            match pairs.of_sent[s] {
                Match::Same(k) | Match::Unsure(k) if in_file.contains(&k) => neighbour = Some(k),
                Match::Same(_) | Match::Unsure(_) => {}
                Match::New => groups.entry(neighbour).or_default().sent.push(s),
            }
        }
        all.extend(groups.into_values());
        known.reverse();
        sent.reverse();
    }
    all
}

/// Of the pairs that `judge` allows, the most alike go first, and then the nearest.
fn join_best(
    pairs: &mut Pairs,
    groups: Vec<Group>,
    judge: impl Fn(&Pairs, usize, usize, &Likeness) -> Match,
) {
    let (sent, known) = (pairs.sent, pairs.known);
    // Worked out only for the rows that are compared.
    let unread = |count| Vec::from_iter(std::iter::repeat_with(OnceCell::new).take(count));
    let (sent_wordings, known_wordings) = (unread(sent.len()), unread(known.len()));
    let (mut offers, mut compared) = (Vec::new(), HashSet::new());
    for group in groups.iter().filter(|group| !group.sent.is_empty() && !group.known.is_empty()) {
        let of_sent = |&s: &usize| sent_wordings[s].get_or_init(|| Wording::of(sent[s].text));
        let of_known = |&k: &usize| known_wordings[k].get_or_init(|| Wording::of(&known[k].text));
        let new: Vec<_> = group.sent.iter().map(of_sent).collect();
        let old: Vec<_> = group.known.iter().map(of_known).collect();
        for (new_at, old_at) in closest::candidates(&new, &old) {
            let (s, k) = (group.sent[new_at], group.known[old_at]);
            let keys_differ = !sent[s].key.is_empty() && !known[k].key.is_empty();
            if keys_differ || !compared.insert((s, k)) {
                continue;
            }
            let likeness = new[new_at].likeness(old[old_at]);
            // Words that unlike briefs share are chance, and say less than their order does.
            let share = if likeness.is_similar { likeness.share } else { 0.0 };
            offers.push((share, new_at.abs_diff(old_at), s, judge(pairs, s, k, &likeness)));
        }
    }
    offers.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    offers.into_iter().for_each(|(_, _, s, found)| pairs.offer(s, found));
}
