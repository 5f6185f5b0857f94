use super::{Author::*, Relation::*, *};

/// At a cosine that would merge every pair, so that the rules alone decide.
fn check(expected: Relation, pairs: &[&str]) {
    let wrong = pairs.iter().copied().filter(|pair| {
        let (a, b) = pair.split_once(" | ").unwrap();
        [relate(a, b, 0.9), relate(b, a, 0.9)] != [expected; 2]
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn paraphrases_are_the_same() {
    check(
        Same,
        &[
            "Do not use emoji. | Leave emojis out.",
            "Don’t use emoji | 不要使用表情符号。",
            "Keep sentences short. | Avoid long sentences.",
            "The title was too long. | 标题要简短。",
            "Don't forget to state the price. | 写明价格。",
            "Keep it within 100 words. | 不要超过一百字。",
            "Never give a figure without a source. | 数据要注明来源。",
            "删掉不必要的形容词。 | Cut unnecessary adjectives.",
            "Use the active voice, not the passive. | 把被动句改成主动句。",
            "Use plain words to avoid confusion. | Use plain words.",
            "Note the price. | State the price.",
        ],
    );
}

#[test]
fn opposites_contradict() {
    check(
        Contradicts,
        &[
            "Use plenty of emoji | Do not use emoji",
            "Use more examples. | Use fewer examples.",
            "多用表情符号。 | Never use emoji.",
            "多用成语。 | 少用成语。",
            "Keep paragraphs short. | 段落要长。",
            "Keep the tone formal. | 语气要轻松。",
            "Keep it within 100 words. | Keep it within 300 words.",
            "控制在一百字以内。 | Stay under 300 words.",
            "Write at least 800 words. | Write at most 500 words.",
            "Say \"guests\", not \"visitors\". | Say \"visitors\", not \"guests\".",
            "用“你”而不是“您”。 | 用“您”而不是“你”。",
            "称“学员”，不要称“学生”。 | 称“学生”，不要称“学员”。",
            "Lead with benefits, not specifications. | 先讲参数，再讲好处。",
            "把好处放在参数前面。 | 把参数放在好处前面。",
            "Mention the warranty. | Do not mention the warranty.",
            "Mention the warranty. | 不要提保修。",
            "Use emoji. | Avoid emoji and hashtags.",
            "Write in the first person. | 用第三人称写。",
        ],
    );
}

#[test]
fn different_lessons_are_kept_apart_however_close() {
    check(
        Unrelated,
        &[
            "Do not use emoji. | Do not use hashtags.",
            "Do not use emoji. | Do not use emoji or hashtags.",
            "Use emoji. | Do not use emoji in the title.",
            "Open with a question. | 以提问收尾。",
            "Keep sentences short. | Keep paragraphs short.",
            "Give prices in euros. | State the price in dollars.",
            "Give prices in €. | Give prices in $.",
            "价格用欧元表示。 | 价格用美元表示。",
            "Explain the return policy. | Explain the shipping policy.",
            "Explain jargon. | Avoid jargon.",
            "Write at least 500 words. | Keep it under 900 words.",
            "Use at most 3 sentences. | Use at most 60 words.",
            "Be formal for investors. | Be casual for students.",
            "Use hashtags on Instagram. | 不要在Facebook上用标签。",
            "Say \"guests\", not \"visitors\". | 称“访客”，不要称“来宾”。",
            "Write samples in C++. | Write samples in C#.",
        ],
    );
}

#[test]
fn the_cosine_must_nominate_unless_the_text_is_the_same() {
    assert_eq!(relate("Mention the warranty.", "写明配送范围。", 0.4), Unrelated);
    assert_eq!(relate("Be brief.", "be  brief", 0.0), Same);
}

#[test]
fn any_text_can_be_read_and_the_relation_is_symmetric() {
    let words = "not never to into without before 前面 在 不 的 , . 3 一 百 within emoji long un İ 🎉 \
        replace prefer what so title sentence explain X guests 、 out keep";
    let words: Vec<&str> = words.split(' ').collect();
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| {
            (0..rng.usize(..7))
                .map(|_| words[rng.usize(..words.len())])
                .collect::<Vec<_>>()
                .join(" ")
        });
        assert_eq!(relate(&a, &b, 0.8), relate(&b, &a, 0.8), "{a} | {b}");
    }
}

const EMOJI: &str = "Use emoji.";
const MORE_EMOJI: &str = "多用表情符号。";
const NO_EMOJI: &str = "Do not use emoji.";

#[test]
fn a_new_lesson_settles_among_its_neighbours() {
    let old = |id, lesson, author, situation| {
        let count = id as u32;
        Neighbour { id, lesson, cosine: 0.8, situation, author, count, age_days: id as f64 }
    };
    let insert = |ids: &[i64]| Decision::Insert { supersedes: ids.into() };
    let sighting = |of, absorbs: &[i64], supersedes: &[i64]| Decision::Sighting {
        of,
        absorbs: absorbs.into(),
        supersedes: supersedes.into(),
    };
    for (author, neighbours, expected) in [
        (Model, vec![], insert(&[])),
        (Model, vec![old(1, MORE_EMOJI, Model, 0.9)], sighting(1, &[], &[])),
        (Model, vec![old(1, EMOJI, Model, 0.7)], sighting(1, &[], &[])),
        (Editor, vec![old(1, EMOJI, Model, 0.7)], insert(&[])),
        (Model, vec![old(1, EMOJI, Model, 0.6)], insert(&[])),
        (Model, vec![old(1, NO_EMOJI, Model, 0.9)], insert(&[1])),
        (Model, vec![old(1, NO_EMOJI, Editor, 0.8)], insert(&[])),
        (
            Model,
            vec![
                old(1, NO_EMOJI, Editor, 0.9),
                old(2, EMOJI, Model, 0.9),
                old(3, EMOJI, Model, 0.7),
            ],
            Decision::Outranked { by: 1, along_with: vec![2] },
        ),
        (Editor, vec![old(1, NO_EMOJI, Editor, 0.9)], insert(&[1])),
        (
            Model,
            vec![old(1, EMOJI, Editor, 0.9), old(2, NO_EMOJI, Editor, 0.9)],
            sighting(1, &[], &[2]),
        ),
        (
            Model,
            vec![old(1, NO_EMOJI, Editor, 0.9), old(2, EMOJI, Editor, 0.9)],
            Decision::Outranked { by: 1, along_with: vec![] },
        ),
        (Model, vec![old(1, NO_EMOJI, Model, 0.9), old(2, EMOJI, Model, 0.7)], insert(&[1])),
        (
            Model,
            vec![
                old(1, EMOJI, Editor, 0.9),
                old(2, MORE_EMOJI, Model, 0.9),
                old(3, NO_EMOJI, Model, 0.9),
            ],
            sighting(1, &[2], &[3]),
        ),
    ] {
        assert_eq!(settle(EMOJI, author, &neighbours), expected, "{author:?} {neighbours:?}");
    }
}

fn record(id: i64, lesson: &str, author: Author, age_days: f64) -> Record<'_> {
    Record { id, lesson, author, count: 1, helped: 0, hurt: 0, age_days, unused_days: None }
}

fn actions(records: &[Record], situation: f64) -> Vec<(i64, Action)> {
    let pair = |a: &Record, b: &Record| Pair { ids: [a.id, b.id], cosine: 0.8, situation };
    let pairs = records.iter().flat_map(|a| records.iter().map(move |b| pair(a, b)));
    consolidate(records, pairs).into_iter().map(|change| (change.id, change.action)).collect()
}

#[test]
fn consolidation_merges_and_then_lets_the_latest_sighting_win() {
    let records = [
        record(1, EMOJI, Model, 30.0),
        record(2, NO_EMOJI, Model, 20.0),
        record(3, MORE_EMOJI, Model, 1.0),
    ];
    assert_eq!(
        actions(&records, 0.9),
        [(3, Action::Merge { into: 1 }), (2, Action::Supersede { by: 1 })]
    );
    assert_eq!(actions(&records, 0.7), [(3, Action::Merge { into: 1 })]);
    assert_eq!(actions(&records, 0.5), []);

    let records = [record(1, EMOJI, Editor, 900.0), record(2, NO_EMOJI, Model, 0.0)];
    assert_eq!(actions(&records, 0.9), [(2, Action::Supersede { by: 1 })]);
}

#[test]
fn only_the_clearly_harmful_and_the_long_idle_retire() {
    for (author, helped, hurt, age_days, unused_days, expected) in [
        (Model, 0, 5, 0.0, None, Some(Action::RetireHarmful)),
        (Model, 0, 3, 0.0, None, None),
        (Model, 450, 550, 0.0, None, None),
        (Model, 0, 0, 400.0, None, Some(Action::RetireStale)),
        (Model, 0, 0, 400.0, Some(10.0), None),
        (Model, 0, 0, 10.0, Some(400.0), None),
        (Editor, 0, 50, 4000.0, None, None),
    ] {
        let record = Record { helped, hurt, unused_days, ..record(1, EMOJI, author, age_days) };
        assert_eq!(actions(&[record], 0.9).pop().map(|(_, action)| action), expected, "{record:?}");
    }
}

#[test]
fn a_harmful_lesson_supersedes_nothing() {
    let records =
        [record(1, EMOJI, Model, 9.0), Record { hurt: 9, ..record(2, NO_EMOJI, Model, 0.0) }];
    assert_eq!(actions(&records, 0.9), [(2, Action::RetireHarmful)]);
}

#[test]
fn fifty_thousand_records_need_only_their_candidate_pairs() {
    let records: Vec<_> = (0..50_000).map(|id| record(id, EMOJI, Model, 0.0)).collect();
    let pairs = (0..500).map(|id| Pair { ids: [id, id + 25_000], cosine: 1.0, situation: 1.0 });
    let changes = consolidate(&records, pairs);
    assert_eq!(changes.len(), 500);
    assert_eq!(changes[0].reason, "says the same as “Use emoji.”");
}
