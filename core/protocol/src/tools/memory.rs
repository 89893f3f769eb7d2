//! The tools of paged memory.

use super::common::{Paging, SymbolArguments};

tools! {
    /// Signatures without bodies, ranked to fit the budget.
    ///
    /// It lists functions, types, constants and macros. Fields, variants and nested functions come with a body.
    GetPageTable = "get_page_table", Reads {
        /// Only this file or folder.
        path: Option<String>,
        /// Only symbols with one of these words in their name, path or signature; the best matches first.
        query: Option<String>,
        /// Show types too, not only the names of parameters.
        types: bool,
        paging: Paging,
    }

    /// Read symbols' exact bodies, with their callers and the likely next symbols.
    ///
    /// Each takes a frame in the working set.
    PageIn = "page_in", Records {
        single: SymbolArguments,
        /// Several symbols, up to 32.
        symbols: Vec<String>,
        paging: Paging,
    }

    /// Drop a symbol or note from the working set. It cannot remove text from your context.
    FreeFrame = "free_frame", Records {
        /// A symbol's id, the end of one, or a note's name.
        id: Option<String>,
        /// Free every frame.
        all: bool,
    }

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
