//! Paged memory.
