//! Checkpoints, what changed, and revert.

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
