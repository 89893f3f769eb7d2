//! Errors and warnings, each with proof of how fresh it is: on request, and around every edit.

mod delta;
mod dependents;
mod findings;
mod tool;
mod tracking;

pub use delta::{Baseline, Delta, FileChange, dry_run};
pub use findings::{Checked, Coverage, Finding};
pub use tracking::Renaming;

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![Handler::new(tool::diagnostics)]
}
