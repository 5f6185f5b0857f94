//! The public API: gRPC and the health routes, on one port. The keeper runs beside it.

mod errors;
mod evolution;
mod jobs;
mod library;
mod memory;
mod relay;
mod server;
mod system;
mod uploads;
mod voices;
mod workspaces;

use inkloop_bus::Bus;
use inkloop_core::Service;
use inkloop_store::Store;

pub use server::serve;

pub const DEFAULT_WORKSPACE: &str = "default";

#[derive(Clone, Debug)]
pub struct Options {
    /// Past this many open jobs, submissions are refused.
    pub max_open_jobs: u32,
    /// A model without a price, which makes a money budget meaningless.
    pub unpriced_model: Option<String>,
    /// The services without which the system is not ready.
    pub expected: Vec<Service>,
}

#[derive(Clone)]
pub struct Gateway {
    bus: Bus,
    options: Options,
}

impl Gateway {
    pub async fn new(bus: Bus, options: Options) -> inkloop_store::Result<Self> {
        bus.store().create_workspace(DEFAULT_WORKSPACE).await?;
        bus.store().adopt_shipped_playbook().await?;
        Ok(Self { bus, options })
    }

    fn store(&self) -> &Store {
        self.bus.store()
    }
}
