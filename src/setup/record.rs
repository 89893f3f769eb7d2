//! What `init` changed for a project, kept so that `remove` can undo it. That it exists marks the project as set up.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_protocol::places::{Places, open_lock};
use pillion_workspace::{Digest, Text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::settings::{self, Settings};

const VERSION: u64 = 1;

/// Holds what `remove` could not undo, or was not allowed to. Under its usual name, the record would keep the project set up.
const LEFT_OVER: &str = "setup-left-over.json";

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u64,
    root: PathBuf,
    /// The oldest first.
    pub changes: Vec<Change>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub subject: String,
    pub file: PathBuf,
    pub content: Content,
    /// The outermost of the file and its folders that was made for it.
    pub created: Option<PathBuf>,
    /// The digest of the text that was written.
    written: String,
    /// The way back from that text. A copy of the file would also copy its secrets.
    start: usize,
    inserted_bytes: usize,
    removed: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    /// `depth` names of `key` were there before.
    Entry {
        key: Vec<String>,
        depth: usize,
        previous: Option<Value>,
    },
    Hooks {
        command: String,
    },
    /// A whole file.
    Draft,
}

impl Record {
    pub fn load(places: &Places) -> Result<Record, String> {
        let file = Some(places.setup_record()).filter(|file| file.exists()).unwrap_or(places.state.join(LEFT_OVER));
        let record = Record::read(&file).map_err(|problem| format!("{}: {problem}.", file.display()))?;
        Ok(record.unwrap_or_else(|| Record { version: VERSION, root: places.root.clone(), changes: Vec::new() }))
    }

    /// The changes of the other projects that are still there, each with its project.
    pub fn of_others(places: &Places) -> Vec<(PathBuf, Change)> {
        let own = places.setup_record();
        let folders = places.state.parent().and_then(|all| fs::read_dir(all).ok()).into_iter().flatten().flatten();
        let files = folders.filter_map(|folder| Some(folder.path().join(own.file_name()?))).filter(|file| *file != own);
        let records = files.filter_map(|file| Record::read(&file).ok()?).filter(|record| record.root.is_dir());
        records
            .flat_map(|Record { root, changes, .. }| changes.into_iter().map(move |change| (root.clone(), change)))
            .collect()
    }

    /// Keeps two set-up commands from changing one project at once.
    pub fn lock(places: &Places) -> Result<File, String> {
        let take = || {
            os::create_private_folder(&places.state)?;
            let lock = open_lock(&places.state.join("setup.lock"))?;
            lock.lock().map(|()| lock)
        };
        take().map_err(|cause| unusable(places, cause))
    }

    pub fn save(&self, places: &Places) -> Result<(), String> {
        let bytes = serde_json::to_vec_pretty(self).map_err(|error| error.to_string())?;
        settings::replace(&places.setup_record(), &bytes).map_err(|cause| unusable(places, cause))
    }

    pub fn save_as_left_over(&self, places: &Places) -> Result<(), String> {
        os::create_private_folder(&places.state).map_err(|cause| unusable(places, cause))?;
        self.save(places)?;
        fs::rename(places.setup_record(), places.state.join(LEFT_OVER)).map_err(|cause| unusable(places, cause))
    }

    /// Records the change before it is made, so that a crash leaves nothing that `remove` does not know of.
    pub fn write(&mut self, places: &Places, change: Change, file: &Settings, text: &str) -> Result<(), String> {
        // A host goes on to keep credentials in the user's own settings.
        let is_private = change.created.is_some() && !settings::destination(&file.path).starts_with(&self.root);
        self.changes.push(change);
        let written = self.save(places).and_then(|()| file.write(text));
        if written.is_err() {
            self.changes.pop();
            self.save(places)?;
        } else if is_private {
            os::set_file_mode(&file.path, 0o600).map_err(|error| error.to_string())?;
        }
        written
    }

    fn read(file: &Path) -> Result<Option<Record>, String> {
        let damaged = |error| format!("it is damaged ({error}). Delete it, and run `pillion remove --all`");
        let value: Value = match fs::read(file) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(damaged)?,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) => return Err(error.to_string()),
        };
        if value["version"].as_u64() > Some(VERSION) {
            return Err("a later release of Pillion wrote it. Use that release".to_owned());
        }
        serde_json::from_value(value).map_err(damaged)
    }
}

impl Change {
    pub fn new(subject: &str, content: Content, file: &Settings, new: &str) -> Change {
        fn common(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
            one.zip(other).take_while(|(one, other)| one == other).map(|(same, _)| same.len_utf8()).sum()
        }
        let old = file.text.as_deref().unwrap_or_default();
        let start = common(old.chars(), new.chars());
        let tail = common(old[start..].chars().rev(), new[start..].chars().rev());
        let destination = settings::destination(&file.path);
        Change {
            subject: subject.to_owned(),
            file: file.path.clone(),
            content,
            created: destination.ancestors().take_while(|path| !path.exists()).last().map(Path::to_owned),
            written: digest(new),
            start,
            inserted_bytes: new.len() - start - tail,
            removed: old[start..old.len() - tail].to_owned(),
        }
    }

    /// The file's earlier text, if nobody has changed it since.
    pub fn text_before(&self, now: &Text) -> Option<String> {
        let kept = now.get(..self.start).zip(now.get(self.start + self.inserted_bytes..));
        kept.filter(|_| digest(now) == self.written).map(|(head, tail)| [head, &self.removed, tail].concat())
    }

    pub fn is_entry(&self, file: &Path, wanted: &[String]) -> bool {
        self.file == file && matches!(&self.content, Content::Entry { key, .. } if key == wanted)
    }
}

fn digest(text: &str) -> String {
    Digest::of(text.as_bytes()).to_string()
}

fn unusable(places: &Places, cause: std::io::Error) -> String {
    pillion_protocol::client::ConnectError::State { folder: places.state.clone(), cause }.to_string()
}
