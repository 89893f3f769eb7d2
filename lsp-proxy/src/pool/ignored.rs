//! Tells servers of changes to ignored files, which get no revisions: generated code, and installed packages.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_workspace::Workspace;
use pillion_workspace::files::IgnoredFiles;

use crate::multiplexer::FileEvent;
use crate::pool::Pool;

/// Lets a build's writes reach an editor's server in a few batches.
const SETTLE_TIME: Duration = Duration::from_millis(200);

pub struct IgnoredFeed {
    files: IgnoredFiles,
    /// When a file with each extension last changed. It is held while servers are told.
    changed: Mutex<HashMap<OsString, Instant>>,
}

impl IgnoredFeed {
    /// Call it before the first server starts, since only later changes are news.
    pub fn start(workspace: &Workspace, pool: Weak<Pool>) -> Arc<IgnoredFeed> {
        let feed = Arc::new(IgnoredFeed { files: workspace.files.follow_ignored(), changed: Mutex::default() });
        let sighting = |files: &IgnoredFiles| {
            files.await_sighting();
            true
        };
        for wait in [sighting, IgnoredFiles::await_event] {
            let (feed, pool) = (feed.clone(), pool.clone());
            std::thread::spawn(move || {
                while wait(&feed.files) {
                    std::thread::sleep(SETTLE_TIME);
                    let Some(pool) = pool.upgrade() else { break };
                    feed.catch_up(&pool);
                }
            });
        }
        feed
    }

    /// Returns once every server has been told of each write that has finished.
    pub fn catch_up(&self, pool: &Pool) {
        let mut changed = self.changed.lock();
        let instances = pool.instances();
        let elsewhere: Vec<PathBuf> = instances.iter().flat_map(|it| it.launch().package_folders.clone()).collect();
        let changes = self.files.changes(&elsewhere);
        let events: Vec<FileEvent> = changes.into_iter().filter_map(|(path, kind)| FileEvent::of(path, kind)).collect();
        let now = Instant::now();
        changed.extend(events.iter().filter_map(|event| Some((event.path.extension()?.to_owned(), now))));
        // An editor that is itself the server watches what its extensions ask for.
        instances.iter().filter(|instance| instance.host().is_none()).for_each(|it| it.files_changed(&events));
    }

    pub fn has_changed(&self, extensions: &[String], since: Instant) -> bool {
        let changed = self.changed.lock();
        extensions
            .iter()
            .filter_map(|extension| changed.get(std::ffi::OsStr::new(extension)))
            .any(|when| *when >= since)
    }
}
