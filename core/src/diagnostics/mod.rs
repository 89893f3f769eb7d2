//! Errors and warnings, each with proof of how fresh it is: on request, and around every edit.

mod baseline;
mod delta;
mod dependents;
mod findings;
mod interface;
mod masked;
mod remainder;
mod syntax;
mod tool;
mod tracking;

pub use baseline::{Baseline, FileChange, dry_run, of_syntax};
pub use delta::{Delta, list};
pub use findings::{Checked, Coverage, Finding};
pub(crate) use remainder::news;
pub use tracking::Renaming;

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![Handler::new(tool::diagnostics)]
}
