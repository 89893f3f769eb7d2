//! A symbol's commits, the event stream and local counts.

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
