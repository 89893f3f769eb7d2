//! The facts of every source file, kept fresh and stored.
