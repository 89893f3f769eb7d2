//! Groups of arguments that several tools share.

arguments! {
    /// Bounds a list or a body.
    Paging {
        /// The most tokens that the reply may take. By default it stays within what the host shows whole.
        budget: Option<usize> = [rare()],
        /// The handle from a reply that was cut. No other argument needs repeating.
        resume: Option<String> = [named("continue")],
    }
}

arguments! {
    /// Names one declaration.
    SymbolArguments {
        /// `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling.
        symbol: Option<String> = [alias("symbolName")],
        /// The same as `symbol`.
        symbol_id: Option<String> = [rare()],
        /// The file or folder that declares it.
        path: Option<String>,
    }
}
