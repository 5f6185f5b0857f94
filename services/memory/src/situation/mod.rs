//! What kind of job a brief is, and how alike two jobs are.
//!
//! An embedder hears a brief's topic far louder than its genre, so the facets are read and
//! compared one by one.

mod calibration;
mod genre;
mod key;
mod lexicon;
mod reader;
mod rules;
mod similarity;
#[cfg(test)]
mod tests;
mod topic;
mod vector;

use prost::Message;

pub use calibration::{Calibration, calibrate};
pub use reader::Reader;
pub use similarity::{INSIDE, PERHAPS, similarity};
pub(crate) use vector::embed;

const FORMAT: u8 = 1;

/// A brief's facets. Only situations read with one embedder can be compared.
#[derive(Clone, PartialEq, Message)]
pub struct Situation {
    /// The likeliest first. Empty when a description leaves the genre open.
    #[prost(message, repeated, tag = "1")]
    genres: Vec<genre::Guess>,
    #[prost(string, optional, tag = "2")]
    channel: Option<String>,
    #[prost(string, optional, tag = "3")]
    audience: Option<String>,
    #[prost(string, optional, tag = "4")]
    tone: Option<String>,
    /// The first words of the topic, for people to read.
    #[prost(string, optional, tag = "5")]
    topic: Option<String>,
    /// Of the topic, or of the whole text when it has none. One signed byte a dimension.
    #[prost(bytes = "vec", tag = "6")]
    vector: Vec<u8>,
    /// It describes a class of jobs ("all WeChat posts"), and is not one job's brief.
    #[prost(bool, tag = "7")]
    is_class: bool,
}

impl Situation {
    /// Each facet that is not open, as in `("genre", "product copy")`. Known values are in
    /// English, whatever the brief's language; the topic is in the brief's own words.
    pub fn labels(&self) -> Vec<(&'static str, &str)> {
        let facets = [
            ("genre", self.genre()),
            ("channel", self.channel.as_deref()),
            ("audience", self.audience.as_deref()),
            ("tone", self.tone.as_deref()),
            ("topic", self.topic.as_deref()),
        ];
        facets.into_iter().filter_map(|(facet, value)| Some((facet, value?))).collect()
    }

    /// An exact key for this kind of job, such as `product copy/wechat` or `poem`.
    pub fn kind(&self) -> String {
        let genre = self.genre().unwrap_or(genre::PLAIN);
        self.channel.as_ref().map_or(genre.to_owned(), |channel| format!("{genre}/{channel}"))
    }

    /// Of the embedder that read it.
    pub fn dimension(&self) -> usize {
        self.vector.len()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [vec![FORMAT], self.encode_to_vec()].concat()
    }

    /// `None` for damaged bytes or another format: read the situation's text again.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let situation = Self::decode(bytes.strip_prefix(&[FORMAT])?).ok()?;
        (!situation.vector.is_empty()).then_some(situation)
    }

    /// The likeliest genre, unless it is a mere guess.
    fn genre(&self) -> Option<&str> {
        let likeliest = self.genres.first()?;
        Some(if likeliest.chance() >= 0.4 { &likeliest.label } else { genre::PLAIN })
    }
}
