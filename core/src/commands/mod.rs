//! The tools that run a project's commands.

pub mod catalog;
pub mod check;
mod choosing;
pub mod declare;
pub mod record;
pub mod run_tests;
pub mod shell;
pub mod status;

pub use catalog::{Catalog, catalog};
pub use check::check_after_edit;
