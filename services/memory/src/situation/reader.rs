//! From a brief to its situation: rules first, then the embedder.

use std::{collections::HashMap, sync::Arc};

use inkloop_core::text;
use inkloop_models::{Caller, Embedder, ModelError, cosine};
use inkloop_proto::Brief;
use tokio::sync::OnceCell;

use super::{
    Situation,
    lexicon::{self, GENRES},
    rules::{self, Reading},
    vector::{self, Centre},
};

/// A longer brief is mostly pasted material, with the order at its start or its end.
const READ_TOKENS: u32 = 200;

/// Keep one for the life of the process: it embeds its fixed sentences once, when first needed.
pub struct Reader {
    embedder: Arc<dyn Embedder>,
    centre: OnceCell<Centre>,
    /// The mean of each genre's prototypes.
    prototypes: OnceCell<Vec<Vec<f32>>>,
}

impl Reader {
    pub fn new(embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder, centre: OnceCell::new(), prototypes: OnceCell::new() }
    }

    /// Takes a brief, or a description of a class of jobs, as `brief::understand` returns it.
    pub async fn read(&self, brief: &Brief, caller: &Caller) -> Result<Situation, ModelError> {
        let abridged = text::abridge(&brief.text, READ_TOKENS);
        let Reading { mut situation, topic, doubt } = rules::read(brief, &abridged);

        let mut texts = vec![if topic.is_empty() { abridged.clone() } else { topic }];
        texts.extend(doubt.is_some().then_some(abridged));
        let embedder = self.embedder.as_ref();
        let vectors = vector::embed(embedder, &texts, caller).await?;
        let centre = self.centre.get_or_try_init(|| Centre::of(embedder, caller)).await?;
        situation.vector = vector::quantise(&centre.remove(&vectors[0]));

        if let Some(mut evidence) = doubt {
            let whole = centre.remove(&vectors[1]);
            let prototypes =
                self.prototypes.get_or_try_init(|| self.embed_prototypes(centre, caller));
            evidence.add_nearness(prototypes.await?.iter().map(|genre| cosine(genre, &whole)));
            situation.genres = evidence.guesses();
        }
        Ok(situation)
    }

    async fn embed_prototypes(
        &self,
        centre: &Centre,
        caller: &Caller,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut by_label: HashMap<String, Vec<String>> =
            lexicon::parse(include_str!("data/prototypes.yaml"));
        let groups: Vec<_> =
            GENRES.iter().map(|genre| by_label.remove(&genre.label).unwrap_or_default()).collect();
        let vectors = vector::embed(self.embedder.as_ref(), &groups.concat(), caller).await?;
        let mut centred = vectors.iter().map(|vector| centre.remove(vector));
        let means = groups
            .iter()
            .map(|group| vector::mean(&centred.by_ref().take(group.len()).collect::<Vec<_>>()));
        Ok(means.collect())
    }
}
