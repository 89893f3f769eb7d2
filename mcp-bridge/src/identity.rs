//! Who an agent is, in a way that outlasts its connection.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_os as os;
use pillion_os::{Ancestor, Environment};
use pillion_protocol::places::{Places, open_lock};

const STALE_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_SLOTS: usize = 256;

/// The host's process and name, and a number, since one host can run several agents. A bridge that the host starts
/// again gets the number that is free, so it carries on as the agent whose bridge ended. None where that cannot be told.
pub fn lasting_id(name: &str, root: &Path, environment: &Environment) -> Option<String> {
    let own = std::env::args().skip(1).collect::<Vec<_>>().join(" ");
    let host = host(|line| line.trim_end_matches(['"', '\'', ' ']).ends_with(&own));
    let folder = folder(root, environment).filter(|folder| os::create_private_folder(folder).is_ok());
    let id = choose_id(name, host.as_ref().zip(folder.as_deref()), environment)?;
    if let Some((host, folder)) = host.zip(folder) {
        let _ = fs::write(note(&folder, &host), format!("{id} {name}"));
    }
    Some(id)
}

/// The id and name of the agent whose bridge this process started last. Its hooks go by them too.
pub fn agent_of(host: &Ancestor, root: &Path, environment: &Environment) -> Option<(String, String)> {
    let note = fs::read_to_string(note(&folder(root, environment)?, host)).ok()?;
    note.split_once(' ').map(|(id, name)| (id.to_owned(), name.to_owned()))
}

/// The nearest ancestor that is more than a launcher, such as npx or a shell, of this very command.
pub fn host(is_launcher: impl Fn(&str) -> bool) -> Option<Ancestor> {
    let mut ancestors = os::ancestors().into_iter().skip_while(|process| is_launcher(&process.command_line));
    let nearest = ancestors.next()?;
    // A subshell stands for the process that forked it.
    ancestors.take_while(|process| process.command_line == nearest.command_line).last().or(Some(nearest))
}

fn folder(root: &Path, environment: &Environment) -> Option<PathBuf> {
    Some(Places::of(root, environment).ok()?.shared_state.join("agents"))
}

fn note(folder: &Path, host: &Ancestor) -> PathBuf {
    folder.join(host.key.replace(' ', "-"))
}

fn choose_id(name: &str, place: Option<(&Ancestor, &Path)>, environment: &Environment) -> Option<String> {
    let id = |text: &str| blake3::hash(format!("{name} {text}").as_bytes()).to_hex()[..16].to_owned();
    if let Some(given) = environment.get("PILLION_SESSION") {
        return Some(id(given));
    }
    let (Ancestor { key: host, .. }, folder) = place?;
    let claim = |file: &Path| open_lock(file).ok().filter(|lock| lock.try_lock().is_ok());
    let is_old = |lock: &File| Some(lock.metadata().ok()?.modified().ok()?.elapsed().ok()? > STALE_AGE);
    for file in fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()) {
        if File::open(&file).is_ok_and(|file| is_old(&file) == Some(true)) && claim(&file).is_some() {
            let _ = fs::remove_file(file);
        }
    }
    let mut ids = (0..MAX_SLOTS).map(|slot| id(&format!("{host} {slot}")));
    // The lock goes when the process does.
    ids.find(|id| claim(&folder.join(id)).map(std::mem::forget).is_some())
}
