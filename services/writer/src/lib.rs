//! The writer service.
