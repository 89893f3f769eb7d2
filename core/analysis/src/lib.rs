//! What the code means: its index and symbol graph, references, diagnostics and affected tests.

pub mod affected;
pub mod dependency;
pub mod diagnostics;
pub mod graph;
pub mod index;
pub mod references;
pub mod search;
pub mod symbol;
