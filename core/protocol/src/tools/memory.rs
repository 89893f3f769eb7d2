//! The tools of paged memory.

tools! {}
