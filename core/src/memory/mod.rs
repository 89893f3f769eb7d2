//! Paged memory.

mod inspect;
mod scratch;
mod swap;

pub use swap::{Swap, SwapEntry, SwapKind};

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![Handler::new(scratch::write_scratch), Handler::new(inspect::inspect_swap)]
}
