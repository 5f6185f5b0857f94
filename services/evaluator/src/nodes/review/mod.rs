//! Evaluates a program, by reading it. Only its prompt differs from a text's.

pub use super::evaluate::run;
