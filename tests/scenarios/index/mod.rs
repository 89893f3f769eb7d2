//! The index and the symbol graph.
