//! What docs/security.md promises, and the limits that it states.

mod limits;
mod privacy;
mod programs;
mod reading;
mod writing;
