//! The one way to write, and the past.

mod behind;
pub mod buffer;
mod claim;
mod disk;
mod fault;
pub mod history;
pub mod resume;
pub mod transaction;
