//! Runs the project's own commands.
//!
//! A tool turns its request into a plan of steps, from `declared` and project.json or else from `discovery`. A `job`
//! runs the steps, a `reporter` or `output` gives their `results`, and the `report` is the reply.

pub mod declared;
pub mod discovery;
pub mod doctests;
mod environment;
mod export;
pub mod filter;
pub mod instrument;
pub mod job;
mod log;
pub mod output;
pub mod plan;
pub mod report;
mod reporter;
pub mod results;
pub mod step;
mod template;

pub use environment::environment_for;
pub use job::Jobs;
pub use report::{Report, Verdict};
