//! Supervises the local NATS and Postgres, and lets several commands share one stack.
//!
//! Everything lives in `stack/` under the [`Home`], a folder that only its user can enter.
//! Every claim on it is a file lock, so `kill -9` leaves nothing to clean up by hand.

mod account;
mod address;
mod cluster;
mod error;
mod files;
mod home;
mod lease;
mod leftovers;
mod log;
mod nats;
mod ownership;
mod postgres;
mod process;
mod programs;
mod supervisor;
#[cfg(test)]
mod tests;

pub use error::StackError;
pub use home::Home;
pub use lease::{Lease, Need};
pub use nats::Nats;
pub use ownership::{Ownership, Record};
pub use postgres::Postgres;
pub use programs::{find_nats, find_postgres};
