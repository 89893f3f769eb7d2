//! What has happened: a symbol's commits, the workspace's events, and the figures of its calls.

mod events;
mod history;
mod telemetry;

pub use events::{EventKind, emit};
pub use telemetry::record_call;

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![Handler::new(history::history), Handler::new(events::events), Handler::new(telemetry::telemetry)]
}
