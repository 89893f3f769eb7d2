//! The commands that set a project up, check the set-up and undo it.

pub mod doctor;
mod draft;
mod editors;
pub mod hook;
mod hosts;
pub mod init;
mod languages;
mod launcher;
mod prompt;
mod record;
pub mod remove;
mod report;
pub mod servers;
mod settings;
