use super::*;

const TEA: &str = "Write a 300-word post about tea";
const TAX: &str = "Write a 300-word post about tax";

/// Rows are written as `text@day#key`, and a known one that has started opens with `!`.
fn sent(row: &str) -> Sent<'_> {
    let (row, key) = row.split_once('#').unwrap_or((row, ""));
    let (text, day) = row.split_once('@').unwrap_or((row, ""));
    let due =
        day.parse().ok().map(|day: i64| Due { ms: day * DAY_MS, local_ms: Some(day * DAY_MS) });
    Sent { key, text: text.trim_start_matches('!'), due }
}

fn file(calendar: &str, rows: &[impl AsRef<str>]) -> Vec<Known> {
    let known = |(line, row): (u32, &str)| {
        let Sent { key, text, due } = sent(row);
        let (calendar, started) = (calendar.into(), row.starts_with('!'));
        Known { calendar, sending: 1, line, key: key.into(), text: text.into(), due, started }
    };
    (2..).zip(rows.iter().map(AsRef::as_ref)).map(known).collect()
}

/// Two files of one name, sent in turn.
fn in_turn(first: &[&str], second: &[&str]) -> Vec<Known> {
    let second = file("plan", second).into_iter().map(|row| Known { sending: 2, ..row });
    file("plan", first).into_iter().chain(second).collect()
}

/// The known row of each sent one, `+` for a new row, or `?` for one that may be either.
fn against(known: &[Known], rows: &[&str]) -> String {
    let rows: Vec<_> = rows.iter().map(|row| sent(row)).collect();
    let sign = |found| match found {
        Match::New => "+".into(),
        Match::Same(k) => k.to_string(),
        Match::Unsure(_) => "?".to_owned(),
    };
    pair("plan", known, &rows).into_iter().map(sign).collect()
}

fn again(known: &[&str], rows: &[&str]) -> String {
    against(&file("plan", known), rows)
}

#[test]
fn keys_decide_first() {
    assert_eq!(again(&["tea@1#a", "tax@2#b"], &["tea@1#b", "tin@9#a"]), "10");
    assert_eq!(again(&["tin", "tea@1#a"], &["tin", "tea@1#b"]), "0+");
    assert_eq!(again(&["tea@1", "tax@2#b"], &["tea@1#a", "tax@2"]), "01");
}

#[test]
fn an_unchanged_row_is_found_in_any_calendar() {
    let known =
        [file("other", &["green tea@1", "tax@2"]), file("plan", &["!green tea@1"])].concat();
    assert_eq!(against(&known, &[" green\n tea@1", "tax@2"]), "21");
    assert_eq!(against(&known, &["tax@3"]), "+");
    assert_eq!(again(&["tea@1", "tea@1"], &["tea@1", "tea@1", "tea@1"]), "01+");
}

#[test]
fn a_new_date_moves_a_row_until_it_starts() {
    assert_eq!(again(&["tin@1", "roundup@2"], &["tin@1", "roundup@9"]), "01");
    assert_eq!(again(&["tin@1", "!roundup@2"], &["tin@1", "roundup@9"]), "0+");
}

#[test]
fn an_edited_row_is_found() {
    assert_eq!(again(&["!How to brew green tea@1"], &["How to steep green tea@1"]), "0");
    assert_eq!(again(&["冬季手冲咖啡指南@1"], &["冬季手冲咖啡入门指南，讲清水温@1"]), "0");
    assert_eq!(
        again(&["a@1", "tea@2", "c@3"], &["a@1", "tin@5", "something else@2", "c@3"]),
        "0+12"
    );
    assert_eq!(again(&["a", TEA, "c"], &["a", TAX, "c"]), "012");
    assert_eq!(again(&["a", TEA], &["a", TAX, &format!("{TEA} and cake")]), "0+1");
    let moved = ["a@1", "how to brew green tea well@3", "what a tax return is for@4"];
    assert_eq!(again(&["a@1", "how to brew green tea@2", "what a tax return is@3"], &moved), "012");
}

#[test]
fn a_lone_row_may_be_touched_up() {
    assert_eq!(again(&[TEA], &["Write a 500-word post about tea"]), "0");
    assert_eq!(again(&[TEA], &[&format!("{TEA}, with prices")]), "0");
    assert_eq!(again(&["A guide to cofee"], &["A guide to coffee"]), "0");
}

#[test]
fn other_rows_are_new() {
    assert_eq!(again(&[TEA], &[TAX]), "+");
    assert_eq!(again(&["Tea, part 1", "Tea, part 2"], &["Tea, part 3", "Tea, part 4"]), "++");
    assert_eq!(again(&[&format!("{TEA}@1")], &[&format!("{TAX}@8")]), "+");
    assert_eq!(again(&["tea@1", "tax@2"], &["tin@1", "tar@2"]), "++");
    assert_eq!(again(&["a", "tea", "c"], &["a", "tin", "c"]), "0+2");
    assert_eq!(again(&[TEA, "b"], &[TAX, TEA, TAX, "b", TAX]), "+0+1+");
    assert_eq!(again(&[TEA, "b"], &["b", TAX]), "1+");
}

#[test]
fn an_earlier_file_of_the_name_lends_no_place_and_no_row() {
    let known = in_turn(&["!a", "!b", &format!("!{TEA}")], &["x", "y"]);
    assert_eq!(against(&known, &["x", "y", TAX]), "34+");
    let known = in_turn(&["roundup@1", "tea@2"], &["roundup@8", "tax@9"]);
    assert_eq!(against(&known, &["roundup@10", "tax@9"]), "23");
    assert_eq!(against(&known, &["roundup@3", "tea@2"]), "01");
}

#[test]
fn next_weeks_file_replaces_nothing() {
    let [tea, tax] = [format!("{TEA}@2"), format!("{TAX}@9")];
    assert_eq!(again(&["roundup@1", &tea], &["roundup@8", &tax]), "++");
    assert_eq!(again(&["roundup@1", "tips@2"], &["roundup@8", "tips@9"]), "++");
    assert_eq!(again(&["tips@1", "tips@2", "tips@3"], &["tips@8", "tips@9", "tips@10"]), "+++");
    assert_eq!(again(&["roundup@1"], &["roundup, with photos@8"]), "+");
    assert_eq!(again(&["news", "roundup@1"], &["news", "roundup@8"]), "0+");
    assert_eq!(again(&["roundup@1", &tea, "report@30"], &["roundup@8", &tax, "report@30"]), "++2");
    assert_eq!(again(&["roundup@1", "report@30"], &["roundup@8", "tin@9"]), "++");
}

#[test]
fn a_calendar_may_shift_but_is_asked_about_if_it_could_be_the_next() {
    let week = ["a@11", "b@13", "c@15"];
    assert_eq!(again(&week, &["a@12", "b@14", "c@16"]), "012");
    assert_eq!(again(&week, &["a@1", "b@3", "c@5"]), "012");
    assert_eq!(again(&week, &["a@11", "b@20", "c@22"]), "0??");
    assert_eq!(again(&["a@1", "b@1"], &["a@2", "b@2"]), "??");
    assert_eq!(again(&["a@1", "b@20"], &["a@8", "b@27"]), "??");
    let window = ["a@1", "b@2", "c@8", "d@9"];
    assert_eq!(again(&window, &["c@8", "d@9", "a@15", "b@16"]), "23??");
    assert_eq!(against(&in_turn(&["a@1"], &["a@15"]), &["a@8"]), "?");
}

#[test]
fn the_same_cells_are_the_same_rows_in_any_zone() {
    for calendar in ["plan", "other"] {
        let mut known = file(calendar, &["!tips@1", "tips@2", "green tea@3"]);
        known.iter_mut().flat_map(|row| &mut row.due).for_each(|due| due.ms -= DAY_MS / 3);
        assert_eq!(against(&known, &["tips@1", "tips@2", "iced green tea@3"]), "012");
    }
    let mut stored_by_release = file("plan", &["!tea@1", "tax@2"]);
    for due in stored_by_release.iter_mut().flat_map(|row| &mut row.due) {
        *due = Due { ms: due.ms - DAY_MS / 3, local_ms: None };
    }
    assert_eq!(against(&stored_by_release, &["tea@1", "tax@2", "tea@3"]), "01+");
}

#[test]
fn a_file_is_known_by_its_rows_under_a_new_name() {
    let [tea, tax] = [TEA, TAX].map(|text| format!("{text}@3"));
    let known = file("other", &["a@1", "a guide to cofee@2", &tea, "d@4"]);
    assert_eq!(against(&known, &["a@1", "a guide to coffee@2", &tea, "d@5"]), "0123");
    assert_eq!(against(&known, &["a@1", "a guide to cofee@2", &tax, "tin@4"]), "01??");
    assert_eq!(against(&known, &["a guide to coffee@2", &tax]), "?+");
    assert_eq!(
        against(&file("other", &["冬季手冲咖非入门指南@1"]), &["冬季手冲咖啡入门指南@1"]),
        "?"
    );
}

#[test]
fn sheets_keep_their_own_places() {
    let known =
        [file("plan", &["a@1", "b@2", "c@3"]), file("plan", &["x@4", "y@5", "z@6"])].concat();
    assert_eq!(against(&known, &["a@1", "tea@2", "c@3", "x@4", "tax@5", "z@6"]), "012345");
}

#[test]
fn the_most_rows_pair_when_all_are_edited_and_shifted() {
    let rows = |numbers: std::ops::Range<usize>, ending: &str| -> Vec<String> {
        numbers.map(|n| format!("Review of model {n}{ending}@1")).collect()
    };
    let known = file("plan", &rows(0..crate::MOST_ROWS, ""));
    let edited = rows(100..crate::MOST_ROWS, " today");
    let edited: Vec<_> = edited.iter().rev().map(|row| sent(row)).collect();
    assert!(
        pair("plan", &known, &edited)
            .into_iter()
            .eq((100..crate::MOST_ROWS).rev().map(Match::Same))
    );
}
