//! The reading tools.
