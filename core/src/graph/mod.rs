//! The symbol graph.
