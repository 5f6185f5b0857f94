//! A server's port and password, kept between runs so that clients can reconnect to a new one.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::error::StackError;

/// Below the ports that systems give to outgoing connections, one of which could otherwise take
/// a server's port while it restarts.
const PORTS: Range<u16> = 20_000..30_000;
const TRIES: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) port: u16,
    /// Hex digits, so it needs no quoting in a URL, a setting or SQL.
    pub(crate) password: String,
}

impl Address {
    pub(crate) fn random() -> Self {
        Self { port: fastrand::u16(PORTS), password: Uuid::new_v4().simple().to_string() }
    }

    /// Keeps the port if it is free, else moves to one that is.
    pub(crate) fn settle(&mut self) -> Result<(), StackError> {
        let mut tries = 0;
        while let Err(error) = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)) {
            tries += 1;
            if tries == TRIES {
                return Err(StackError::NoPort(error));
            }
            self.port = fastrand::u16(PORTS);
        }
        Ok(())
    }
}
