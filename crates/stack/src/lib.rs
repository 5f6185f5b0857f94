//! Supervises the local NATS and Postgres.
