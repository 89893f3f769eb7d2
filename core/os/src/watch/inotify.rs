//! Watches folders with inotify. The kernel queues an event before the write returns, so an emptied queue is proof.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use ::inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};
use rustix::event::{PollFd, PollFlags, poll};

use super::{Drained, Watcher};

pub struct InotifyWatcher {
    state: Mutex<State>,
    readable: OwnedFd,
}

struct State {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
}

impl InotifyWatcher {
    pub fn new() -> io::Result<InotifyWatcher> {
        let inotify = Inotify::init()?;
        let readable = inotify.as_fd().try_clone_to_owned()?;
        Ok(InotifyWatcher { state: Mutex::new(State { inotify, folders: HashMap::new() }), readable })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Watcher for InotifyWatcher {
    fn watch(&self, folder: &Path) -> io::Result<()> {
        let changes = WatchMask::CREATE | WatchMask::DELETE | WatchMask::MODIFY | WatchMask::ATTRIB | WatchMask::MOVE;
        let mut state = self.state();
        // A file written through a memory map reports only its closing.
        let mask = changes | WatchMask::CLOSE_WRITE | WatchMask::MOVE_SELF | WatchMask::ONLYDIR;
        let descriptor = state.inotify.watches().add(folder, mask)?;
        state.folders.insert(descriptor, folder.to_owned());
        Ok(())
    }

    fn retain(&self, keep: &dyn Fn(&Path) -> bool) {
        let State { inotify, folders } = &mut *self.state();
        for (descriptor, _) in folders.extract_if(|_, folder| !keep(folder)) {
            let _ = inotify.watches().remove(descriptor);
        }
    }

    fn watch_count(&self) -> usize {
        self.state().folders.len()
    }

    fn wait(&self) {
        let _ = poll(&mut [PollFd::new(&self.readable, PollFlags::IN)], None);
    }

    fn drain(&self) -> Drained {
        let State { inotify, folders } = &mut *self.state();
        let (mut paths, mut complete) = (Vec::new(), true);
        let mut buffer = [0; 16 << 10];
        loop {
            let events = match inotify.read_events(&mut buffer) {
                Ok(events) => events,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && complete => return Drained::Complete(paths),
                Err(_) => return Drained::Unknown,
            };
            for event in events {
                complete &= !event.mask.contains(EventMask::Q_OVERFLOW);
                match (folders.get(&event.wd), event.name) {
                    (Some(folder), Some(name)) => paths.push(folder.join(name)),
                    (Some(folder), None) => paths.push(folder.clone()),
                    (None, _) => {}
                }
                if event.mask.contains(EventMask::IGNORED) {
                    folders.remove(&event.wd);
                }
            }
            // A writer that never pauses must not hold the drain forever.
            if paths.len() > 100_000 {
                return Drained::Unknown;
            }
        }
    }
}
