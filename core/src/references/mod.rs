//! The uses of a symbol.

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
