//! The files as they will be once a call's edits are made. Nothing here writes.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pillion_analysis::diagnostics::Renaming;
use pillion_analysis::references::{Unseen, Use};
use pillion_analysis::symbol::Symbol;
use pillion_journal::FileWrite;
use pillion_workspace::content::FileContent;
use pillion_workspace::disk::{MAX_FILE_BYTES, Unreadable};
use pillion_workspace::file_state::FileState;
use pillion_workspace::text::{Splice, TextEdit, endings};
use pillion_workspace::{Digest, Error, Result, Text, WorkPath};

use crate::Call;

/// What one transaction may hold in memory and in the journal.
const MAX_DRAFT_BYTES: usize = 256 << 20;
const MAX_FILES_MOVED: usize = 5_000;
pub const PLACES_SHOWN: usize = 20;

pub struct Draft<'a> {
    pub call: &'a Call,
    pub files: BTreeMap<WorkPath, DraftFile>,
    /// What the reply should say besides the changes.
    pub notes: Vec<String>,
    /// Words for the reply's first line, where the change may be partial.
    pub cautions: Vec<String>,
    pub deleted: Vec<Deleted>,
    /// The code that has left each file.
    pub removed: BTreeMap<WorkPath, String>,
    /// The lines that only moved, which no formatter is to change.
    pub carried: BTreeSet<String>,
    pub renamed: Vec<Renaming>,
    /// What each operation did, for the log.
    pub deeds: Vec<Deed>,
    bytes_read: usize,
}

pub struct Deleted {
    pub symbol: Symbol,
    /// Its file just after the deletion.
    pub without: Text,
    /// A use that remains refuses the call.
    pub is_safe: bool,
}

pub enum Deed {
    Described(String),
    /// The symbols that changed say it best.
    EditedText(WorkPath),
}

pub struct DraftFile {
    pub seen: FileState,
    pub node: Option<FileContent>,
    pub moved_from: Option<WorkPath>,
    /// The folder that moves away with it.
    pub emptied_folder: Option<WorkPath>,
    /// An operation replaces text in it that the caller did not quote.
    pub is_overwritten: bool,
    /// The text before the call, under whichever path, and the edits made since, each with what it was made to.
    origin: Option<Text>,
    edits: Vec<(Digest, TextEdit)>,
}

impl<'a> Draft<'a> {
    pub fn new(call: &'a Call) -> Draft<'a> {
        Draft {
            call,
            files: BTreeMap::new(),
            notes: Vec::new(),
            cautions: Vec::new(),
            deleted: Vec::new(),
            removed: BTreeMap::new(),
            carried: BTreeSet::new(),
            renamed: Vec::new(),
            deeds: Vec::new(),
            bytes_read: 0,
        }
    }

    /// The call, with the texts as the edits so far leave them for all that it reads and asks.
    pub fn view(&self) -> Call {
        let changed = self.files.iter().filter(|(_, file)| file.is_changed());
        let overlay = changed.map(|(path, file)| (path.clone(), file.text().cloned())).collect();
        self.call.with_view(self.call.view.with_overlay(overlay))
    }

    pub fn file(&mut self, path: &WorkPath) -> Result<&mut DraftFile> {
        let vacant = match self.files.entry(path.clone()) {
            Entry::Occupied(file) => return Ok(file.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let seen = FileState::read(&self.call.workspace, path).map_err(|reason| reason.into_error(path))?;
        let (node, origin) = (seen.node(), seen.text());
        self.bytes_read += node.as_ref().map_or(0, |node| node.bytes().len());
        if self.bytes_read > MAX_DRAFT_BYTES {
            let limit = MAX_DRAFT_BYTES >> 20;
            return Err(Error::limit(format!("one call may change {limit} MiB of files. Split it into several.")));
        }
        Ok(vacant.insert(DraftFile {
            seen,
            node,
            moved_from: None,
            emptied_folder: None,
            is_overwritten: false,
            origin,
            edits: Vec::new(),
        }))
    }

    pub fn node(&mut self, path: &WorkPath) -> Result<FileContent> {
        self.file(path)?.node.clone().ok_or_else(|| match self.new_path_of(path) {
            Some(new_path) => Error::not_found(format!("an earlier edit moved {path}. Name it as {new_path}.")),
            None => self.call.missing(path),
        })
    }

    pub fn text(&mut self, path: &WorkPath) -> Result<Text> {
        let node = self.node(path)?;
        node.text().cloned().ok_or_else(|| match node.decoded() {
            Some((_, encoding)) => Error::refused(format!(
                "{path} has bytes that are not {}, which writing it back would change. Convert it to one encoding first.",
                encoding.name()
            )),
            None => Unreadable::Binary.into_error(path),
        })
    }

    /// Makes each range read as `new`, with the file's own line endings.
    pub fn replace(&mut self, path: &WorkPath, ranges: &[Range<usize>], new: &str) -> Result<()> {
        let text = self.text(path)?;
        check_size(path, new.len().saturating_mul(ranges.len()))?;
        self.splice(path, ranges.iter().flat_map(|range| endings::replacement(&text, range.clone(), new)).collect())
    }

    pub fn splice(&mut self, path: &WorkPath, splices: Vec<Splice>) -> Result<()> {
        let (text, node) = (self.text(path)?, self.node(path)?);
        let (file, edit) = (self.file(path)?, TextEdit::new(&text, splices)?);
        // An unsaved buffer will be saved in its file's encoding.
        let encoding = file.seen.disk.as_ref().filter(|_| file.seen.unsaved.is_some()).unwrap_or(&node).encoding();
        let unfit = |character: char| {
            Error::refused(format!(
                "{path} is in {}, which cannot hold `{character}` (U+{:04X}). Write it as an escape, or convert the file.",
                encoding.name(),
                character as u32
            ))
        };
        for splice in edit.splices() {
            check_text(path, &splice.text)?;
            encoding.encode(&splice.text).map_err(unfit)?;
        }
        let new = edit.apply(&text);
        check_size(path, new.len())?;
        file.node = Some(node.with_text(new).map_err(unfit)?);
        file.edits.push((text.digest(), edit));
        Ok(())
    }

    /// Makes a text file where nothing is.
    pub fn create(&mut self, path: &WorkPath, text: Text) -> Result<()> {
        check_text(path, &text)?;
        let file = self.file(path)?;
        if file.node.is_some() {
            return Err(Error::refused(format!("{path} exists. To overwrite it, use `replace_file`.")));
        }
        (file.node, file.origin, file.edits) = (Some(FileContent::of_text(text.clone())), Some(text), Vec::new());
        Ok(())
    }

    pub fn delete(&mut self, path: &WorkPath) -> Result<()> {
        self.node(path)?;
        let file = self.file(path)?;
        (file.node, file.moved_from) = (None, None);
        file.seen.check_writable(path, None)
    }

    pub fn move_file(&mut self, from: &WorkPath, to: &WorkPath) -> Result<()> {
        let node = self.node(from)?;
        if self.file(to)?.node.is_some() {
            return Err(Error::refused(format!("{to} exists. Delete it first, or choose another path.")));
        }
        let old = self.file(from)?;
        let moved_from = old.moved_from.take().or_else(|| old.seen.disk.as_ref().map(|_| from.clone()));
        let (origin, edits) = (old.origin.take(), std::mem::take(&mut old.edits));
        let is_overwritten = std::mem::take(&mut old.is_overwritten);
        self.delete(from)?;
        let new = self.file(to)?;
        (new.node, new.origin, new.edits) = (Some(node), origin, edits);
        new.is_overwritten |= is_overwritten;
        new.moved_from = moved_from.filter(|path| path != to);
        Ok(())
    }

    /// Moves a file, or everything in a folder.
    pub fn move_entry(&mut self, from: &WorkPath, to: &WorkPath) -> Result<()> {
        if !self.is_folder(from) {
            return self.move_file(from, to);
        }
        let (mut folders, mut files) = (vec![from.clone()], Vec::new());
        while let Some(folder) = folders.pop() {
            let unreadable = |cause| Error::io(format_args!("read {folder}"), cause);
            for entry in std::fs::read_dir(self.call.workspace.root.join(&folder)).map_err(unreadable)? {
                let name = entry.map_err(unreadable)?.file_name();
                let path = name.to_str().and_then(|name| folder.join(name)).ok_or_else(|| {
                    Error::refused(format!(
                        "{folder} holds {}, which no tool touches. Move it in a shell.",
                        name.display()
                    ))
                })?;
                if self.is_folder(&path) { &mut folders } else { &mut files }.push(path);
            }
            if files.len() > MAX_FILES_MOVED {
                return Err(Error::limit(format!("{from} has over {MAX_FILES_MOVED} files. Move it in a shell.")));
            }
        }
        files.extend(self.files.keys().filter(|path| path.is_within(from)).cloned());
        for file in files {
            let Some(new_path) = file.strip_folder(from).and_then(|rest| to.join(rest)) else { continue };
            if self.file(&file)?.node.is_some() {
                self.move_file(&file, &new_path)?;
            }
            self.file(&file)?.emptied_folder = Some(from.clone());
        }
        Ok(())
    }

    pub fn is_folder(&self, path: &WorkPath) -> bool {
        self.call.workspace.root.join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    /// Tells of the likely uses that an edit through a server did not reach.
    pub fn note_unseen(&mut self, unseen: &Unseen) {
        if !unseen.is_empty() {
            self.cautions.push("may be incomplete".to_owned());
            self.notes.push(unseen.text());
        }
    }

    /// A note with a line for each place, if there is any.
    pub fn list(&mut self, heading: &str, places: Vec<Use>) {
        let lines =
            places.iter().take(PLACES_SHOWN).map(|used| format!("\n {}:{} {}", used.path, used.line, used.source));
        let rest =
            places.len().checked_sub(PLACES_SHOWN).filter(|rest| *rest > 0).map(|rest| format!("\n … {rest} more"));
        self.notes.extend((!places.is_empty()).then(|| format!("{heading}:{}", String::from_iter(lines.chain(rest)))));
    }

    /// Where an earlier edit moved a file to.
    fn new_path_of(&self, path: &WorkPath) -> Option<WorkPath> {
        self.files.iter().find(|(_, file)| file.moved_from.as_ref() == Some(path)).map(|(path, _)| path.clone())
    }

    /// What a file is called after the moves so far.
    pub fn current_path(&self, path: &WorkPath) -> WorkPath {
        let is_vacated = self.files.get(path).is_some_and(|file| file.node.is_none());
        is_vacated.then(|| self.new_path_of(path)).flatten().unwrap_or_else(|| path.clone())
    }

    /// What a file was called before the call.
    pub fn earlier_path<'p>(&'p self, path: &'p WorkPath) -> &'p WorkPath {
        self.files.get(path).and_then(|file| file.moved_from.as_ref()).unwrap_or(path)
    }

    /// What a file of the draft was before the call, under whichever path.
    pub fn before(&self, path: &WorkPath) -> Option<FileContent> {
        self.files[self.earlier_path(path)].seen.node()
    }

    /// The files that end up different. A moved one comes once, under its new path.
    pub fn changed_files(&self) -> impl Iterator<Item = (&WorkPath, &DraftFile)> {
        let vacated: BTreeSet<&WorkPath> = self.files.values().filter_map(|file| file.moved_from.as_ref()).collect();
        self.files
            .iter()
            .filter(move |(path, file)| file.is_changed() && (file.node.is_some() || !vacated.contains(path)))
    }

    /// One for each path that ends up different.
    pub fn steps(&self) -> Vec<FileWrite> {
        let step = |(path, file): (&WorkPath, &DraftFile)| FileWrite {
            path: path.clone(),
            seen: file.seen.clone(),
            after: file.node.clone(),
            emptied_folder: file.emptied_folder.clone(),
        };
        self.files.iter().filter(|(_, file)| file.is_changed()).map(step).collect()
    }

    /// Whether every file still is as it was read.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, file)| file.seen.is_current(&self.call.workspace, path))
    }
}

impl DraftFile {
    pub fn is_changed(&self) -> bool {
        self.node != self.seen.node()
    }

    pub fn text(&self) -> Option<&Text> {
        self.node.as_ref()?.text()
    }

    pub fn origin(&self) -> Option<&Text> {
        self.origin.as_ref()
    }

    /// Where a range of the original text is now. None when an earlier edit changed something in it.
    pub fn follow(&self, range: Range<usize>) -> Option<Range<usize>> {
        self.follow_from(self.origin.as_ref()?, range)
    }

    /// Like [`DraftFile::follow`], for a range of any text that the file has had in this draft.
    pub fn follow_from(&self, earlier: &Text, range: Range<usize>) -> Option<Range<usize>> {
        self.edits_since(earlier)?.try_fold(range, |range, edit| {
            let cuts_in = |splice: &Splice| splice.range.start < range.end && range.start < splice.range.end;
            let start = edit.map_offset(range.start);
            (!edit.splices().iter().any(cuts_in)).then(|| start..start + range.len())
        })
    }

    /// None for a text that the file has not had.
    pub fn edits_since(&self, earlier: &Text) -> Option<impl Iterator<Item = &TextEdit>> {
        let first = match self.text() == Some(earlier) {
            true => self.edits.len(),
            false => self.edits.iter().rposition(|(base, _)| *base == earlier.digest())?,
        };
        Some(self.edits[first..].iter().map(|(_, edit)| edit))
    }
}

fn check_text(path: &WorkPath, text: &str) -> Result<()> {
    if text.contains('\0') {
        return Err(Error::refused(format!("a NUL character would make {path} a binary file. Write it as an escape.")));
    }
    check_size(path, text.len())
}

fn check_size(path: &WorkPath, size: usize) -> Result<()> {
    let limit = MAX_FILE_BYTES >> 20;
    match size as u64 > MAX_FILE_BYTES {
        true => {
            Err(Error::limit(format!("{path} would be over the limit of {limit} MiB. Split it into several files.")))
        }
        false => Ok(()),
    }
}
