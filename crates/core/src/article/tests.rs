use inkloop_proto::{Brief, Research, Section, Verification};

use super::*;

const PASSAGES: [&str; 2] = ["Revenue grew 12% in 2025.", "负责人说：“我们不会为了速度牺牲质量。”"];

fn job(intent: Intent, text: &str) -> (JobState, Materials) {
    let passage = |text: &str| Passage {
        source: "notes.md".into(),
        text: text.into(),
        origin: Origin::Supplied.to_string(),
        ..Passage::default()
    };
    let materials = Materials {
        sections: HashMap::from([("a".into(), text.into())]),
        evidence: Evidence { passages: PASSAGES.map(passage).into() },
    };
    let sections = vec![Section { blob: "a".into(), ..Section::default() }, Section::default()];
    let state = JobState {
        brief: Some(Brief { lang: "en".into(), ..Brief::default() }),
        research: Some(Research { passages: 2, sources: 1, ..Research::default() }),
        draft: Some(Draft { intent: intent.to_string(), sections, ..Draft::default() }),
        ..JobState::default()
    };
    (state, materials)
}

fn shipped(text: &str) -> Article {
    let (state, materials) = job(Intent::Article, text);
    assemble(&state, &materials)
}

#[test]
fn marks_are_numbered_as_they_appear_and_the_list_comes_from_the_sources() {
    let article = shipped(
        "Quality comes first [2]. Revenue grew 12 percent [1, 2].\n\nSources:\n[1] A made-up book",
    );
    let expected = "Quality comes first [1]. Revenue grew 12 percent [2][1].\n\n## References\n\n[1] notes.md\n\n[2] notes.md";
    assert_eq!(article.text, expected);
    assert_eq!(article.words, 7);
    assert_eq!(article.citations[1].passage, PASSAGES[0]);
}

#[test]
fn a_wrong_figure_is_cut_and_a_dangling_mark_dropped() {
    let article = shipped("Revenue grew 47% [1]. Sales are strong [7]. It ends well [0].");
    assert_eq!(article.text, "Sales are strong. It ends well.");
    assert!(article.citations.is_empty());
}

#[test]
fn a_translated_quotation_says_so() {
    let article = shipped("The lead said \"we will not trade quality for speed\" [2].");
    assert!(
        article
            .text
            .starts_with("The lead said \"we will not trade quality for speed\" (translated) [1].")
    );
}

#[test]
fn a_claim_that_the_judge_refuted_loses_its_mark() {
    let (mut state, materials) = job(Intent::Article, "Revenue collapsed [1].");
    let unsupported = vec![claim_key("Revenue collapsed.")];
    state.draft.as_mut().unwrap().verification =
        Some(Verification { unsupported, ..Verification::default() });
    assert_eq!(assemble(&state, &materials).text, "Revenue collapsed.");
}

#[test]
fn a_thinly_sourced_report_says_so() {
    let (state, materials) = job(Intent::Report, "All is well.");
    assert!(assemble(&state, &materials).text.contains("Too few sources"));
}

#[test]
fn a_source_title_cannot_become_markup() {
    let passage = Passage {
        title: "<b>[x](y)".into(),
        heading: "<b>[x](y) > Taste".into(),
        source: "a.md".into(),
        origin: "supplied".into(),
        ..Passage::default()
    };
    assert_eq!(reference(1, &passage, false), r"[1] \<b\>\[x\](y) › Taste, a.md");
}

#[test]
fn no_text_panics_or_ships_a_dangling_mark() {
    let pieces = [
        "[1]",
        "[9]",
        "【2】",
        "[",
        "]",
        "(",
        ")",
        "\n",
        "\n\n",
        "“",
        "”",
        "\"",
        ". ",
        "。",
        "12%",
        "增长",
        "Word ",
        "# ",
        "http://a.b",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let text: String =
            (0..random.usize(1..25)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let article = shipped(&text);
        let cites = marks::claims(&article.text).into_iter().flat_map(|claim| claim.cites);
        assert!(
            cites.into_iter().all(|n| (1..=article.citations.len() as u32).contains(&n)),
            "{text:?}"
        );
    }
}
