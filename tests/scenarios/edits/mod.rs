//! Edits as transactions.
