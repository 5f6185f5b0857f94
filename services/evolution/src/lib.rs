//! The evolution service.
