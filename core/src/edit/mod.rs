//! The tools that change code.
//!
//! A tool turns its arguments into operations on a draft in memory. `run` checks the draft, hands it to
//! the journal, and reports what it did.

mod action;
mod anchor;
mod calls;
mod code;
mod comments;
mod damage;
mod declaration;
mod draft;
mod expectation;
mod format;
mod formatter;
mod imports;
mod indentation;
mod inherited;
mod layout;
mod leftovers;
mod moving;
mod operation;
mod preview;
mod refactor;
mod relocation;
mod rename;
mod replacement;
mod report;
mod rewrite;
mod run;
mod signature;
mod site;
pub mod tools;
