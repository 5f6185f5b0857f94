//! Whether the best 200 keys of 50,000 hold the five situations that a full comparison would pick.
//!
//! The crowd is made up: each is one of the set's briefs with random facets, and with its topic
//! blended with another's, since embedding 50,000 texts would take an hour.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use inkloop_memory::situation::{Calibration, Reader, Situation, similarity};
use inkloop_models::{Caller, Embedder, ModelError, cosine};
use inkloop_proto::Brief;

use crate::{
    set::{self, Item},
    tally::{REFERENCE, Share},
};

const CROWD: usize = 50_000;
const CANDIDATES: usize = 200;
/// Comparing a job with the whole crowd is slow.
const EVERY_NTH_JOB: usize = 4;
const CHANNELS: [&str; 6] = ["wechat", "linkedin", "blog", "email", "xiaohongshu", "twitter"];
const AUDIENCES: [&str; 5] = ["children", "executives", "developers", "beginners", "customers"];
const TONES: [&str; 3] = ["casual", "formal", "humorous"];

/// Remembers the real embedder's vectors, and leans each towards `other`.
struct Blender {
    real: Arc<dyn Embedder>,
    known: Mutex<HashMap<String, Vec<f32>>>,
    other: Mutex<Vec<f32>>,
}

type Embedding<'a> = Pin<Box<dyn Future<Output = Result<Vec<Vec<f32>>, ModelError>> + Send + 'a>>;

impl Embedder for Blender {
    fn name(&self) -> &str {
        self.real.name()
    }

    fn embed<'a: 'f, 'b: 'f, 'c: 'f, 'f>(
        &'a self,
        texts: &'b [String],
        caller: &'c Caller,
    ) -> Embedding<'f> {
        Box::pin(async move {
            let mut vectors = Vec::new();
            for text in texts {
                if !self.known.lock().unwrap().contains_key(text) {
                    let vector =
                        self.real.embed(std::slice::from_ref(text), caller).await?.concat();
                    self.known.lock().unwrap().insert(text.clone(), vector);
                }
                vectors.push(self.known.lock().unwrap()[text].clone());
            }
            // The topic comes first.
            let topic = &mut vectors[0];
            topic.iter_mut().zip(self.other.lock().unwrap().drain(..)).for_each(|(x, y)| *x += y);
            let length = cosine(topic, topic).sqrt();
            topic.iter_mut().for_each(|x| *x /= length);
            Ok(vectors)
        })
    }
}

/// The lessons hide in the crowd.
pub fn report(
    mut stored: Vec<Situation>,
    lessons: &[&Item],
    jobs: &[&Item],
    calibration: &Calibration,
) {
    stored.extend(lessons.iter().map(|lesson| lesson.situation.clone()));
    let keys: Vec<_> = stored.iter().map(Situation::key).collect();

    let [mut nominated, mut as_good, mut classes] = <[Share; 3]>::default();
    for Item { situation: job, .. } in jobs.iter().step_by(EVERY_NTH_JOB) {
        let query = job.query();
        let candidates =
            best(keys.iter().map(|key| cosine(key, &query).into()).collect(), CANDIDATES);
        let scores: Vec<_> = stored.iter().map(|one| similarity(job, one, calibration)).collect();
        let rescored: Vec<_> = candidates.iter().map(|&at| scores[at]).collect();
        let found = best(rescored.clone(), 5);
        for (right, found) in best(scores.clone(), 5).into_iter().zip(found) {
            if scores[right] >= REFERENCE {
                nominated.add(candidates.contains(&right));
                as_good.add(rescored[found] >= scores[right] - 0.02);
                if right >= CROWD {
                    classes.add(candidates.contains(&right));
                }
            }
        }
    }
    println!(
        "\nOf the true top 5 among {}, in the best {CANDIDATES} keys: {nominated}",
        stored.len()
    );
    println!("Found, or replaced by one within 0.02: {as_good}");
    println!("The set's own lessons among them: {classes}");
}

pub async fn make(real: Arc<dyn Embedder>, seeds: &[&Item]) -> Result<Vec<Situation>> {
    let blender = Arc::new(Blender { real, known: Mutex::default(), other: Mutex::default() });
    let reader = Reader::new(blender.clone());
    let mut random = fastrand::Rng::with_seed(1);
    let briefs: Vec<Brief> =
        seeds.iter().map(|seed| set::brief(seed.text)).collect::<Result<_>>()?;
    let mut crowd = Vec::new();
    while crowd.len() < CROWD {
        let mut brief = briefs[random.usize(..briefs.len())].clone();
        let fields = [
            (&mut brief.channel, &CHANNELS[..]),
            (&mut brief.audience, &AUDIENCES[..]),
            (&mut brief.tone, &TONES[..]),
        ];
        for (field, values) in fields {
            if field.is_empty() && random.u8(..3) == 0 {
                *field = values[random.usize(..values.len())].into();
            }
        }
        let (other, weight) = (seeds[random.usize(..seeds.len())], 0.5 + 2.0 * random.f32());
        *blender.other.lock().unwrap() = other.vector.iter().map(|x| x * weight).collect();
        crowd.push(reader.read(&brief, &Caller::default()).await?);
    }
    Ok(crowd)
}

fn best(scores: Vec<f64>, count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let higher = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]);
    order.select_nth_unstable_by(count, higher);
    order.truncate(count);
    order.sort_by(higher);
    order
}
