//! The tools that change code, and the one journalled path by which anything is written.
//!
//! A tool turns its arguments into operations on a draft in memory. `run` checks the draft, hands it to
//! `transaction`, and reports what it did.

mod anchor;
mod behind;
mod buffer;
mod claim;
mod damage;
mod declaration;
mod disk;
mod draft;
mod echo;
pub mod endings;
mod expectation;
mod fault;
mod format;
mod formatter;
mod indentation;
mod layout;
mod leftovers;
mod moving;
mod operation;
mod parameter;
mod refactor;
mod rename;
mod replacement;
mod report;
mod resume;
mod run;
mod seen;
mod site;
mod tools;
mod transaction;

pub(crate) use buffer::holds_change;
pub use resume::resume;
pub(crate) use seen::Seen;
pub(crate) use tools::handlers;
pub use transaction::recover;
pub(crate) use transaction::{Step, commit, earlier_attempt};
