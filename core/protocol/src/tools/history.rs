//! The tools for checkpoints and what changed.

tools! {}
