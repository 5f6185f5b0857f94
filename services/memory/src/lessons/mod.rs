//! What may become a lesson, and how lessons merge, supersede one another and retire.
//! Nothing here reads a clock, a store or a model.

mod rank;
mod retire;
mod screen;
mod secrets;
mod settle;

pub use rank::rank;
pub use retire::{Record, Retire, retirement};
pub use screen::{Refusal, screen};
pub use secrets::{holds_secret, redact};
pub use settle::{
    Decision, Inference, Neighbour, Relation, Standing, inferences, nominate, settle,
};

/// Who stands behind a lesson, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Authority {
    Model,
    /// An editor did it, and a model inferred why.
    Edit,
    Editor,
}
