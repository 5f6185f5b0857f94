//! Real processes and a scripted model for the system tests.
