//! What may become a lesson, and how lessons merge, supersede one another and retire.
//! Nothing here reads a clock, a store or a model.

mod consolidate;
mod figures;
mod lexicon;
mod rank;
mod reading;
mod relate;
mod screen;
mod secrets;
mod settle;
#[cfg(test)]
mod tests;

pub use consolidate::{Action, Change, Pair, Record, consolidate};
pub use rank::rank;
pub use relate::{NOMINATED, Relation, relate};
pub use screen::{Refusal, screen};
pub use secrets::{holds_secret, redact};
pub use settle::{Decision, Neighbour, settle};

/// From this similarity of situations, two lessons can be recalled together.
const RECALLED_TOGETHER: f64 = 0.65;
/// Over this, their situations are the same kind of job.
const SAME_KIND: f64 = 0.85;

/// Who stands behind a lesson. An editor outranks the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    Model,
    Editor,
}

/// Whether a lesson may be folded into the same one from another situation. The model does not
/// learn again what it can recall, but an editor's lesson must stay binding for its own kind of job.
fn may_fold(author: Author, situation: f64) -> bool {
    situation > SAME_KIND || (author == Author::Model && situation >= RECALLED_TOGETHER)
}
