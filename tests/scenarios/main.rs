//! Scenarios through the real binary. They are one test program, because linking is the slow part.

#[macro_use]
mod harness;

mod activity;
mod affected;
mod boundaries;
mod commands;
mod compatibility;
mod coverage;
mod daemon;
mod editors;
mod edits;
mod endurance;
mod environments;
mod faults;
mod history;
mod hooks;
mod index;
mod memory;
mod reading;
mod refactoring;
mod review;
mod servers;
mod setup;
mod sharing;
