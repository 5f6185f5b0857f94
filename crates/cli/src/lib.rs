//! Turns briefs into finished, cited articles with nobody watching.
