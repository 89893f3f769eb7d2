//! Runs the project's own commands.
//!
//! A tool turns its request into a plan of steps, from `declared` and project.json or else from `discovery`. A `job`
//! runs the steps, `output` reads what they print, and the `report` is the reply.

mod catalog;
mod check;
mod declare;
mod declared;
mod discovery;
mod environment;
mod filter;
mod job;
mod log;
pub mod output;
mod plan;
pub mod program;
mod report;
mod run_tests;
mod status;
mod step;
mod template;

pub use catalog::{Catalog, catalog};
pub use check::{AfterEdit, check_after_edit};
pub use environment::environment_for;
pub use job::running_jobs;
pub use report::{Report, Verdict};

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![
        Handler::new(check::check),
        Handler::new(run_tests::run_tests),
        Handler::new(catalog::run_command),
        Handler::new(declare::declare_command),
        Handler::new(status::job_status),
        Handler::new(status::job_output),
    ]
}
