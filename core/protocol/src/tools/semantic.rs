//! The tools that ask language servers.

use super::common::Paging;

tools! {
    /// List errors and warnings, fresh from the language servers.
    ///
    /// The last lines say which server checked, and what was not checked and why.
    Diagnostics = "diagnostics", Reads {
        /// A file or folder; the whole workspace by default.
        path: Option<String>,
        /// Only what appeared since this connection last asked.
        new: bool,
        paging: Paging,
    }
}
