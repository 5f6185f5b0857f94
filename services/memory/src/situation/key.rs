//! Vectors whose dot product nominates the situations that are worth a full comparison.
//!
//! A vector has a block for each facet. A class of jobs leaves most blocks empty, and would lose
//! to any crowd of past briefs, so it marks the facets that it leaves open, and a query credits
//! the marks as if they were shared.

use super::{Situation, genre, vector};

const GENRE_SLOTS: usize = 36;
/// For each of channel, audience and tone. Labels that share a slot only cost a comparison.
const LABEL_SLOTS: usize = 29;

const GENRE: f32 = 1.0;
const LABEL: f32 = 0.35;
const TOPIC: f32 = 0.7;
/// How near the topics of a job and of its best candidates usually are.
const NEAR_TOPIC: f32 = 0.6;

impl Situation {
    /// What an index stores: a unit vector, 128 longer than the embedder's.
    pub fn key(&self) -> Vec<f32> {
        let marks = self.blocks().map(|(weight, block)| {
            let open = self.is_class && block.iter().all(|&x| x == 0.0);
            if open { weight } else { 0.0 }
        });
        self.join(marks)
    }

    /// What a job searches the keys with: a unit vector of the same length.
    pub fn query(&self) -> Vec<f32> {
        self.join([GENRE, LABEL / 2.0, LABEL / 2.0, LABEL / 2.0, TOPIC * NEAR_TOPIC])
    }

    fn join(&self, marks: [f32; 5]) -> Vec<f32> {
        let blocks = self.blocks().into_iter();
        let weighted =
            blocks.flat_map(|(weight, block)| block.into_iter().map(move |x| x * weight));
        vector::unit(weighted.chain(marks).collect())
    }

    /// Each facet's weight and unit vector, or zeros where it is open.
    fn blocks(&self) -> [(f32, Vec<f32>); 5] {
        let mut genres = vec![0.0; GENRE_SLOTS];
        for guess in &self.genres {
            genres[genre::position(&guess.label) % GENRE_SLOTS] += guess.chance() as f32;
        }
        let topic = match self.is_class && self.topic.is_none() {
            true => vec![0.0; self.vector.len()],
            false => vector::restore(&self.vector),
        };
        [
            (GENRE, vector::unit(genres)),
            (LABEL, slot(self.channel.as_deref())),
            (LABEL, slot(self.audience.as_deref())),
            (LABEL, slot(self.tone.as_deref())),
            (TOPIC, topic),
        ]
    }
}

fn slot(label: Option<&str>) -> Vec<f32> {
    let mut block = vec![0.0; LABEL_SLOTS];
    if let Some(label) = label {
        // Keys are stored, so the hash must not change with the compiler.
        let hash =
            label.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        block[hash as usize % LABEL_SLOTS] = 1.0;
    }
    block
}
