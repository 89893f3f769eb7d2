//! Affected tests.
