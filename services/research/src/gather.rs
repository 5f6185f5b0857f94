//! The `gather` node: supplied sources, the web and the library, in parallel, into evidence.

use std::collections::HashSet;

use inkloop_bus::{Step, calls};
use inkloop_core::{Intent, Origin, Signal, Tool, flow::Failure, text};
use inkloop_proto::{FindPassages, Passage};
use prost::Message;

use crate::{
    Research,
    read::{Supplied, Text},
    select::{self, Vectors},
};

/// The built-in embedder reads this many in about half a minute on two cores.
const MOST_EMBEDDED: usize = 400;
const BESIDES_SUPPLIED: usize = 4;
const QUERY_TOKENS: u32 = 100;

impl Research {
    pub(crate) async fn gather(&self, step: &mut Step) -> Result<Signal, Failure> {
        let (queries, most) = (queries(step), quota(step));
        let provider = if step.may_use(Tool::Web) {
            step.choose(&self.search, |provider| provider.name().to_string())
        } else {
            None
        };
        let (supplied, found, stored) = tokio::join!(
            async {
                if step.may_use(Tool::Sources) {
                    self.read_supplied(step).await
                } else {
                    Ok(Supplied::default())
                }
            },
            async {
                let Some(provider) = provider else { return Ok(Vec::new()) };
                self.search_web(step, provider, &queries).await
            },
            stored_passages(step, &queries, most),
        );
        let (Supplied { texts, unread }, found, stored) = (supplied?, found?, stored?);
        let fresh = self.rank(step, texts, found, &queries, most).await?;

        let mut evidence = step.store().evidence(&step.state).await?;
        let new = select::merge(&evidence.passages, fresh, stored, most);
        for note in unread.into_iter().take(10) {
            if !step.state.degraded.contains(&note) {
                step.state.review.push(note.clone());
                step.state.degraded.push(note);
            }
        }
        step.state.research.get_or_insert_default().queries.clear();
        if new.is_empty() {
            return Ok(Signal::Empty);
        }
        evidence.passages.extend(new);
        let blob = step.put_blob(&evidence.encode_to_vec()).await?;
        let research = step.state.research.get_or_insert_default();
        research.evidence = blob;
        research.passages = evidence.passages.len() as u32;
        research.sources =
            evidence.passages.iter().map(|passage| &passage.source).collect::<HashSet<_>>().len()
                as u32;
        Ok(Signal::Ok)
    }

    async fn rank(
        &self,
        step: &Step,
        supplied: Vec<Text>,
        found: Vec<Text>,
        queries: &[String],
        most: usize,
    ) -> Result<Vec<Passage>, Failure> {
        let (searched, wanted) = (!found.is_empty(), queries.to_vec());
        let split = move || {
            let own = supplied.iter().flat_map(|text| text.passages(Origin::Supplied));
            let mut passages = select::shortlist(own.collect(), &wanted, MOST_EMBEDDED);
            let web = found.iter().flat_map(|text| text.passages(Origin::Web));
            passages.extend(select::shortlist(web.collect(), &wanted, MOST_EMBEDDED / 2));
            passages
        };
        let passages = tokio::task::spawn_blocking(split).await.map_err(Failure::transient)?;
        // When all of them will be taken, their meaning would decide nothing.
        if step.is_offline() || passages.is_empty() || (!searched && passages.len() <= most) {
            return Ok(select::rank(&passages, queries, None));
        }
        let texts: Vec<_> =
            passages.iter().map(Passage::searchable).chain(queries.iter().cloned()).collect();
        let embedded = self.embedder.embed(&texts, &step.caller()).await;
        let mut vectors =
            embedded.map_err(|error| calls::failure(error, step.state.attempt().made))?;
        let vectors = Vectors { queries: vectors.split_off(passages.len()), passages: vectors };
        Ok(select::rank(&passages, queries, Some(&vectors)))
    }
}

/// The planned queries. The first round also asks for the brief's own subject, which does not
/// depend on a model and so can be found in the cache again.
fn queries(step: &Step) -> Vec<String> {
    let brief = text::one_line(text::head(&step.state.brief().text, QUERY_TOKENS), 400);
    let subject =
        if step.intent() == Intent::Answer { brief } else { inkloop_documents::topic(&brief) };
    let planned = &step.state.research().queries;
    let subject = (step.visit() == 1 || planned.is_empty()).then_some(subject);
    subject.into_iter().chain(planned.iter().cloned()).collect()
}

/// The passages that one round may add. A report cites more heavily.
fn quota(step: &Step) -> usize {
    let words_per_passage = if step.intent() == Intent::Report { 60 } else { 100 };
    let for_length = (step.leg().words as usize / words_per_passage).clamp(10, 100);
    let for_sources = step.state.sources.len() + BESIDES_SUPPLIED;
    for_length.max(for_sources) / step.visit() as usize
}

async fn stored_passages(
    step: &Step,
    queries: &[String],
    most: usize,
) -> Result<Vec<Passage>, Failure> {
    if !step.may_use(Tool::Library) {
        return Ok(Vec::new());
    }
    let request = FindPassages {
        workspace: step.state.workspace.clone(),
        job_id: step.state.job_id.clone(),
        queries: queries.to_vec(),
        limit_per_query: most as u32,
        keywords_only: step.is_offline(),
    };
    match step.bus().ask(&request).await {
        Ok(mut reply) => {
            // What an earlier job read of a source that this one brings may be out of date.
            let is_brought =
                |name: &str| step.state.sources.iter().any(|source| source.name == name);
            reply.passages.retain(|found| {
                found.origin != Origin::Earlier.name() || !is_brought(&found.source)
            });
            Ok(reply.passages)
        }
        Err(_) if step.is_offline() => Ok(Vec::new()),
        Err(error) => Err(error.into()),
    }
}
