//! The uses of a symbol.

pub(crate) mod mentions;

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
