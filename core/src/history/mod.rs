//! The tools that show or undo what changed.

mod authors;
pub mod changes;
pub mod checkpoint;
pub mod log;
mod patch;
pub mod revert;
pub mod show;
pub mod symbols;
