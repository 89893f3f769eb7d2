//! What the inventory knows of one file or link: enough to tell whether it has changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pillion_os as os;
use pillion_os::FileStamp;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// Larger files are told apart by their stamp alone.
const MAX_HASHED_BYTES: u64 = 4 << 20;

/// The order of the fields is part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub stamp: FileStamp,
    /// Known once the file has changed, so that writing the same bytes again is no change.
    digest: Option<Digest>,
    /// Whether any later write is sure to move the stamp.
    settled: bool,
    pub mode: Option<u32>,
    pub is_link: bool,
}

impl Entry {
    /// None unless it is a regular file, or a link that a revert could make again.
    pub(super) fn of(file: &Path) -> Option<Entry> {
        let metadata = fs::symlink_metadata(file).ok()?;
        let (is_link, mode) = (metadata.is_symlink(), Some(os::file_mode(&metadata)));
        let entry = Entry { stamp: FileStamp::of(&metadata), digest: None, settled: false, mode, is_link };
        (metadata.is_file() || (is_link && os::CAN_RESTORE_LINKS)).then_some(entry)
    }

    /// For a file of which no more than this is known.
    pub fn of_stamp(stamp: FileStamp, mode: Option<u32>, is_link: bool) -> Entry {
        Entry { stamp, digest: None, settled: false, mode, is_link }
    }

    /// Of its bytes, or of a link's target.
    pub fn digest(&self) -> Option<Digest> {
        self.digest
    }

    /// Adds the digest: the earlier one while that must still hold, or else one of the file as it is now.
    pub(super) fn with_digest(self, file: impl Fn() -> PathBuf, earlier: Option<Entry>, is_first_sight: bool) -> Entry {
        if let Some(Entry { digest, settled, .. }) = earlier.filter(|it| it.stamp == self.stamp && it.settled) {
            return Entry { digest, settled, ..self };
        }
        let settled = is_settled(&self.stamp);
        let bytes = match self.stamp.size <= MAX_HASHED_BYTES && !(settled && is_first_sight) {
            true if self.is_link => {
                fs::read_link(file()).ok().map(|target| target.into_os_string().into_encoded_bytes())
            }
            true => fs::read(file()).ok(),
            false => None,
        };
        Entry { digest: bytes.map(|bytes| Digest::of(&bytes)), settled, ..self }
    }

    pub(super) fn differs_from(&self, earlier: &Entry) -> bool {
        let digests = self.digest.zip(earlier.digest);
        digests.map_or(self.stamp != earlier.stamp, |(now, then)| now != then)
            || self.is_link != earlier.is_link
            || self.mode != earlier.mode
    }
}

/// When a file was made, or else last written, in milliseconds since 1970. A move changes neither.
pub fn birth_of(file: &Path) -> Option<u64> {
    let metadata = fs::symlink_metadata(file).ok()?;
    Some(nanos(metadata.created().or_else(|_| metadata.modified()).ok()?) as u64 / 1_000_000)
}

/// Whether a file was last written long enough ago for the next write to get another time.
pub fn is_settled(stamp: &FileStamp) -> bool {
    let now = nanos(SystemTime::now());
    now.abs_diff(stamp.changed_nanos) > tick(stamp) as u64
}

/// Whether that held at `moment` already, so that whoever read the file after it saw this stamp's text.
pub(super) fn was_settled_at(stamp: &FileStamp, moment: SystemTime) -> bool {
    let is_from_another_clock = stamp.changed_nanos > nanos(SystemTime::now()) + tick(stamp);
    stamp.changed_nanos + tick(stamp) < nanos(moment) || is_from_another_clock
}

fn tick(stamp: &FileStamp) -> i64 {
    let has_coarse_clock = stamp.changed_nanos % 1_000_000_000 == 0;
    let tick = if has_coarse_clock { Duration::from_secs(2) } else { Duration::from_millis(20) };
    tick.as_nanos() as i64
}

fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}
