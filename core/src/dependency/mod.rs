//! The sources of locked dependencies.
