//! The tools that change code, and the one journalled path by which anything is written.
//!
//! A tool turns its arguments into operations on a draft in memory. `run` checks the draft, hands it to
//! `transaction`, and reports what it did.

mod anchor;
mod damage;
mod declaration;
mod draft;
mod echo;
mod expectation;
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
mod run;
mod site;
pub mod tools;
