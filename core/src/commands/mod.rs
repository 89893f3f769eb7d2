//! Runs the project's own commands.

pub mod program;

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
