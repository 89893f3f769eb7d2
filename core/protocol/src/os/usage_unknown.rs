//! Stands in where Pillion cannot tell what a process has used.

use std::time::Duration;

use super::Usage;

pub fn usage(_pid: u32) -> Option<Usage> {
    None
}

pub fn family_processor_time(_pid: u32) -> Option<Duration> {
    None
}
