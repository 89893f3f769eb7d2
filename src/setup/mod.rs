//! The commands that set a project up, check the set-up and undo it.

pub mod dialect;
pub mod doctor;
mod draft;
mod editors;
mod hooks;
pub mod hosts;
pub mod init;
mod languages;
mod launcher;
pub mod prompt;
mod record;
pub mod remove;
mod report;
pub mod servers;
pub mod settings;
