//! The projector and the sweeper.
