//! The research service: plans queries, gathers sources and digests them.

pub mod web;
