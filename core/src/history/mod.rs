//! The tools that show or undo what changed.

pub mod changes;
pub mod checkpoint;
pub mod revert;
pub mod symbols;
