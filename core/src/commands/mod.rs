//! The tools that run a project's commands.

pub mod catalog;
pub mod check;
pub mod declare;
pub mod run_tests;
pub mod status;

pub use catalog::{Catalog, catalog};
pub use check::{AfterEdit, check_after_edit};
