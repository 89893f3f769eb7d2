//! Gives one writer at a time a file, from reading its buffer until the editor has shown the result.
//!
//! Comparing texts is not enough. A revert can restore the very text that another writer planned its edit for.

use std::collections::BTreeSet;

use parking_lot::{Condvar, Mutex};
use pillion_workspace::WorkPath;

#[derive(Default)]
pub struct PathLocks {
    taken: Mutex<BTreeSet<WorkPath>>,
    released: Condvar,
}

/// Its holder must not wait for the right to write, nor take a second lock.
pub struct PathLock<'a> {
    locks: &'a PathLocks,
    paths: Vec<WorkPath>,
}

impl PathLocks {
    /// Waits until all the paths are free.
    pub fn lock(&self, paths: Vec<WorkPath>) -> PathLock<'_> {
        let mut taken = self.taken.lock();
        self.released.wait_while(&mut taken, |taken| paths.iter().any(|path| taken.contains(path)));
        taken.extend(paths.iter().cloned());
        PathLock { locks: self, paths }
    }
}

impl Drop for PathLock<'_> {
    fn drop(&mut self) {
        let mut taken = self.locks.taken.lock();
        self.paths.iter().for_each(|path| _ = taken.remove(path));
        self.locks.released.notify_all();
    }
}
