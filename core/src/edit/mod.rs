//! The tools that change code.
//!
//! A tool turns its arguments into operations on a draft in memory. `run` checks the draft, hands it to
//! the journal, and reports what it did.

mod anchor;
mod damage;
mod declaration;
mod draft;
mod expectation;
mod format;
mod formatter;
mod indentation;
mod layout;
mod leftovers;
mod moving;
mod operation;
mod parameter;
mod preview;
mod refactor;
mod rename;
mod replacement;
mod report;
mod run;
mod site;
pub mod tools;
