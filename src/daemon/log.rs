//! The daemon's log: one file and one predecessor, each of bounded size.

use std::path::Path;
use std::sync::Mutex;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use tracing::level_filters::LevelFilter;

const MAX_LOG_BYTES: usize = 2 << 20;

/// `level` is the value of `PILLION_LOG`.
pub fn start(file: &Path, level: Option<&str>) {
    let limit = ContentLimit::BytesSurpassed(MAX_LOG_BYTES);
    let writer = FileRotate::new(file, AppendCount::new(1), limit, Compression::None, None);
    let parsed = level.map(str::parse::<LevelFilter>);
    let filter = parsed.as_ref().and_then(|level| level.as_ref().ok()).copied().unwrap_or(LevelFilter::INFO);
    tracing_subscriber::fmt().with_writer(Mutex::new(writer)).with_max_level(filter).init();
    if let Some(Err(_)) = parsed {
        tracing::warn!("PILLION_LOG is not one of off, error, warn, info, debug and trace; using info");
    }
    // A panic's message can quote source text, which the log never holds.
    std::panic::set_hook(Box::new(|panic| match panic.location() {
        Some(location) => tracing::error!("panic at {location}"),
        None => tracing::error!("panic"),
    }));
}
