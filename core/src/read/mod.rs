//! The tools that read code.

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
