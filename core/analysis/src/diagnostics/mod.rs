//! Errors and warnings, each with proof of how fresh it is: on request, and around every edit.

mod advice;
mod baseline;
mod delta;
mod dependents;
pub mod findings;
mod heard;
mod interface;
mod masked;
mod remainder;
pub mod syntax;
pub mod tracking;

pub use baseline::{Baseline, FileChange, dry_run, of_syntax};
pub use delta::{Delta, list};
pub use findings::{Checked, Coverage, Finding};
pub use remainder::{check_unasked, news, unheard};
pub use tracking::Renaming;
pub(crate) use {masked::MaskedWarnings, remainder::LaterChecks};
