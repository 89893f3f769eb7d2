//! The tools that change code.

tools! {}
