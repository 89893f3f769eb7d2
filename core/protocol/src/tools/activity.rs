//! The tools for a symbol's commits, the event stream and local counts.

tools! {}
