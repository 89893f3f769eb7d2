//! Commits, events and counts.
