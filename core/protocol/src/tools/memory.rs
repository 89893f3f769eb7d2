//! The tools of paged memory.

use super::common::Paging;

tools! {
    /// Save a note that outlives this conversation. Empty content deletes it.
    ///
    /// A note is on disk before the reply. Writing a name again replaces its note.
    WriteScratch = "write_scratch", Records {
        /// Its name, which is also its id in swap.
        name: String,
        /// Its text, up to `maxScratchBytes`.
        content: String,
    }

    /// Read or search a saved log, diff or note; with no id, list them.
    InspectSwap = "inspect_swap", Reads {
        /// `s` and a number, or a note's name.
        id: Option<String>,
        /// `280-400`, `280-`, `280`, or `-40` for the last 40.
        lines: Option<String> = [hint("280-400")],
        /// Only the lines that hold this text, in any case. With no id, every entry is searched.
        query: Option<String>,
        paging: Paging,
    }
}
