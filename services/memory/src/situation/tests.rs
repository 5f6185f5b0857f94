use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use inkloop_core::{brief::understand, text};
use inkloop_models::{Caller, Embedder, ModelError, cosine};
use inkloop_proto::Brief;

use super::*;

/// A bag of hashed words, on top of a part that all texts share.
#[derive(Default)]
struct Words {
    shared: f32,
    embedded: AtomicUsize,
}

#[async_trait::async_trait]
impl Embedder for Words {
    fn name(&self) -> &str {
        "words"
    }

    async fn embed(&self, texts: &[String], _: &Caller) -> Result<Vec<Vec<f32>>, ModelError> {
        self.embedded.fetch_add(texts.len(), Ordering::Relaxed);
        let embed = |text: &String| {
            let mut bag = vec![self.shared; 256];
            for word in text::words(&text.to_lowercase()) {
                let mut hasher = DefaultHasher::new();
                word.hash(&mut hasher);
                bag[hasher.finish() as usize % 256] += 1.0;
            }
            vector::unit(bag)
        };
        Ok(texts.iter().map(embed).collect())
    }
}

fn reader(shared: f32) -> Reader {
    Reader::new(Arc::new(Words { shared, ..Words::default() }))
}

/// After the text, each following a `|`: the channel, audience and tone that a model has read in it.
async fn read(reader: &Reader, text: &str) -> Situation {
    let mut fields = text.split('|').map(str::to_owned);
    let [text, channel, audience, tone] = [(); 4].map(|()| fields.next().unwrap_or_default());
    let brief = understand(Brief { text, channel, audience, tone, ..Brief::default() }).unwrap();
    reader.read(&brief, &Caller::default()).await.unwrap()
}

#[tokio::test]
async fn facets_are_labelled_alike_in_both_languages() {
    let reader = reader(0.0);
    for (text, labels) in [
        ("Write a 120-word post about cold brew", "article|cold brew"),
        (
            "A casual WeChat tutorial on knitting, for beginners",
            "tutorial|wechat|beginners|casual|knitting",
        ),
        (
            "写一篇时间管理教程，面向新手，语气轻松，发在公众号|公众号|新手|轻松",
            "tutorial|wechat|beginners|casual|时间管理",
        ),
        ("寫一篇關於茶的演講稿", "speech|茶"),
        ("A literature review of soil erosion", "academic paper|soil erosion"),
        ("A story for five-year-olds", "story|children"),
        ("A press release on the merger", "news|merger"),
        ("Moss. Not a poem, a speech", "speech|moss. not a poem"),
        ("all WeChat posts", "wechat"),
        ("每次写周报、月报这类材料时", "work summary"),
        ("A product copy job: the client insisted on no exaggeration", "product copy"),
    ] {
        let situation = read(&reader, text).await;
        let found: Vec<_> = situation.labels().into_iter().map(|(_, label)| label).collect();
        assert_eq!(found.join("|"), labels, "{text}");
    }
    assert_eq!(read(&reader, "A TikTok market analysis").await.kind(), "analysis");
    assert_eq!(
        read(&reader, "写一篇小红书种草笔记，推荐防晒霜").await.kind(),
        "product copy/xiaohongshu"
    );
}

#[tokio::test]
async fn pairs_fall_in_their_bands() {
    const BREW: &str = "Write a 120-word post about cold brew";
    const COPY: &str = "A product copy job: the client insisted on no exaggeration";
    const LAUNCH: &str = "A casual launch post for a vacuum";
    // The second embedder puts any two texts at a cosine of about 0.9.
    for reader in [reader(0.001), reader(0.4)] {
        for (job, stored, band) in [
            ("Write a 120-word post about iced cold brew", BREW, "constraint"),
            ("Quarterly tax filing deadlines", BREW, "none"),
            ("Write a 120-word post about Roman roads", BREW, "none"),
            ("Write a sonnet about cold brew", "A tutorial on cold brew", "none"),
            ("A formal recall notice for a vacuum", LAUNCH, "none"),
            ("A formal launch post for a vacuum", LAUNCH, "reference"),
            ("给咖啡机写一篇产品文案", LAUNCH, "reference"),
            ("A WeChat post about kites|WeChat", "写一篇关于秋天的公众号文章|公众号", "reference"),
            ("写一段诚实的产品介绍，保温杯", COPY, "constraint"),
            ("Write a poem about a client", COPY, "none"),
            ("写一首关于月亮的诗，发在公众号|公众号", "all WeChat posts", "constraint"),
            ("A LinkedIn post about hiring|LinkedIn", "all WeChat posts", "none"),
            (BREW, "all WeChat posts", "none"),
            (BREW, "all jobs", "constraint"),
            (BREW, "Anything about cold brew", "constraint"),
            (BREW, "Anything about taxes", "none"),
            (BREW, "Write a post", "none"),
            (BREW, "Everything you need to know about taxes", "none"),
            ("A speech on courage", "all poems and speeches", "constraint"),
            ("A story about a fox", "all stories for children", "reference"),
        ] {
            let (ours, theirs) = (read(&reader, job).await, read(&reader, stored).await);
            let score = similarity(&ours, &theirs, &Calibration::default());
            let found = ["none", "reference", "constraint"]
                [usize::from(score >= 0.65) + usize::from(score > 0.85)];
            assert_eq!(found, band, "{job} / {stored}: {score}");
        }
    }
}

#[tokio::test]
async fn prototypes_are_embedded_once_and_only_when_rules_are_unsure() {
    let embedder = Arc::new(Words::default());
    let reader = Reader::new(embedder.clone());
    let mut counts = Vec::new();
    for text in ["A haiku on frost", "A post about frost", "Frost damage", "Hail damage"] {
        read(&reader, text).await;
        counts.push(embedder.embedded.swap(0, Ordering::Relaxed));
    }
    assert!(matches!(counts[..], [..10, 1, 50..100, 2]), "{counts:?}");
}

#[tokio::test]
async fn the_nearest_prototype_names_a_genre_that_no_rule_does() {
    let situation = read(&reader(0.0), "The sights to see in the city").await;
    assert_eq!(situation.kind(), "travel guide");
}

#[test]
fn every_genre_has_prototypes_and_known_kin() {
    let prototypes: HashMap<String, Vec<String>> =
        lexicon::parse(include_str!("data/prototypes.yaml"));
    assert_eq!(prototypes.len(), lexicon::GENRES.len());
    for genre in lexicon::GENRES.iter() {
        assert!(genre.kin.iter().chain([&genre.label]).all(|label| prototypes.contains_key(label)));
    }
}

#[tokio::test]
async fn a_query_ranks_genre_and_a_fitting_class_above_topic() {
    let reader = reader(0.0);
    let query = read(&reader, "A WeChat tutorial on cold brew").await.query();
    let mut scores = Vec::new();
    for stored in [
        "A tutorial on cold brew",
        "all WeChat posts",
        "A tutorial on knots",
        "A poem on cold brew",
    ] {
        scores.push(cosine(&query, &read(&reader, stored).await.key()));
    }
    assert!(scores[0].min(scores[1]) > scores[2] && scores[2] > scores[3], "{scores:?}");
}

#[tokio::test]
async fn any_jumble_is_read_stored_and_found_again() {
    let pieces: Vec<&str> =
        "all |write |a |post|poem|review |写|一篇|的|时|公众号|關於|about |for |kids|\
        not |casual |tea|茶|: |，|。|\n|İ|😀|Ａ|给|看"
            .split('|')
            .collect();
    let (reader, mut random) = (reader(0.0), fastrand::Rng::with_seed(3));
    let mut previous = read(&reader, &"poem 诗 ".repeat(7000)).await;
    for _ in 0..200 {
        let jumble = (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]);
        let text: String = jumble.chain([" a"]).collect();
        let situation = read(&reader, &text).await;
        let stored = Situation::from_bytes(&situation.to_bytes()).unwrap();
        assert_eq!(stored, situation, "{text}");
        assert_eq!(similarity(&situation, &stored, &Calibration::default()), 1.0, "{text}");
        assert!((0.0..=1.0).contains(&similarity(&situation, &previous, &Calibration::default())));
        for vector in [situation.key(), situation.query()] {
            assert!((cosine(&vector, &vector) - 1.0).abs() < 1e-4 && vector.len() == 384, "{text}");
        }
        previous = situation;
    }
}

#[tokio::test]
async fn foreign_bytes_are_refused() {
    let bytes = read(&reader(0.0), "A haiku on frost").await.to_bytes();
    for foreign in [&[][..], &bytes[..1], &bytes[..100], &[&[FORMAT + 1], &bytes[1..]].concat()] {
        assert_eq!(Situation::from_bytes(foreign), None);
    }
}

#[tokio::test]
async fn calibration_finds_an_embedders_own_scale() {
    let embedder = Words { shared: 0.4, ..Words::default() };
    let texts =
        ["Wild ducks fly south before winter comes", "Copper pans conduct heat very well indeed"]
            .map(String::from);
    let vectors = embedder.embed(&texts, &Caller::default()).await.unwrap();
    let unrelated = cosine(&vectors[0], &vectors[1]);

    let measured = calibrate(&embedder, &Caller::default()).await.unwrap();
    assert!(Calibration::default().meaning(unrelated) > 0.85);
    assert!(measured.meaning(unrelated) < 0.65);
    assert_eq!((measured.meaning(-1.0), measured.meaning(1.0)), (0.0, 1.0));

    let json = serde_json::to_string(&measured).unwrap();
    assert_eq!(serde_json::from_str::<Calibration>(&json).unwrap(), measured);
    for (good, bad) in [("\"format\":1", "\"format\":2"), ("\"same\":0", "\"same\":-0")] {
        assert!(serde_json::from_str::<Calibration>(&json.replace(good, bad)).is_err(), "{bad}");
    }
}

#[test]
fn the_built_in_embedder_has_its_own_calibration() {
    let shipped = Calibration::shipped("models/paraphrase-multilingual-MiniLM-L12-v2");
    assert!(shipped.meaning(0.54) >= 0.65 && Calibration::shipped("another").meaning(0.54) < 0.65);
}
