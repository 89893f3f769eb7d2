//! Checkpoints, changes and revert.
