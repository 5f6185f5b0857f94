//! The evaluator service: scores drafts and verifies citations.
