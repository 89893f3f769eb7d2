//! The tools that look back at what has happened.

use super::common::{Paging, SymbolArguments};

tools! {
    /// The commits that changed a symbol, newest first, through renames and moves.
    ///
    /// Uncommitted changes come first. Merge commits are left out.
    History = "history", Reads {
        symbol: SymbolArguments,
        /// The most commits to show; 10 by default.
        limit: Option<usize>,
        /// Show each commit's change to the symbol.
        include_patch: bool,
        paging: Paging,
    }

    /// The stream of revisions with their authors, checkpoints, jobs, servers and clients.
    ///
    /// Each reply gives a cursor for `after`, which stays valid across restarts. The last 10,000 events are kept.
    Events = "events", Reads {
        /// Only the events after this cursor. Left out, the latest are shown.
        after: Option<u64> = [takes_blank()],
        /// The most events to show; 20 by default.
        limit: Option<usize>,
        paging: Paging,
    }

    /// Counts, sizes, times and failure kinds of the calls in this workspace.
    ///
    /// They stay on this machine, and hold no arguments or text. `PILLION_TELEMETRY=0` keeps a client's calls out.
    Telemetry = "telemetry", Records {
        /// Start counting afresh.
        reset: bool,
    }
}
