//! Turns a workspace edit, in whichever shape a server gave it, into core's file operations.

use std::collections::HashMap;
use std::path::PathBuf;

use pillion_workspace::servers::{FileOperation, ServerError};
use pillion_workspace::text::{Splice, TextEdit, with_line_ending};
use pillion_workspace::{Root, Text, WorkPath};
use serde_json::Value;

use super::guard::ServerGuard;
use super::lookup::bytes_of;
use crate::uri;

/// None when the server must be asked again, having been given texts that it lacked.
/// With `replacing`, edits of any other text are left out.
pub fn convert<'b>(
    guard: &'b mut ServerGuard<'_>,
    workspace_edits: &[Value],
    replacing: Option<&'b str>,
) -> Result<Option<Vec<FileOperation>>, ServerError> {
    let mut plan = Plan { guard, replacing, operations: Vec::new(), texts: HashMap::new(), is_sound: true };
    for edit in workspace_edits {
        // A server that gives both shapes means the same by each; some give an empty one beside the real one.
        match edit["documentChanges"].as_array().filter(|changes| !changes.is_empty()) {
            Some(changes) => plan.add_document_changes(changes)?,
            None => {
                for (address, edits) in edit["changes"].as_object().into_iter().flatten() {
                    plan.add_edits(plan.path(&address.as_str().into())?, &[edits])?;
                }
            }
        }
    }
    Ok(plan.is_sound.then_some(plan.operations))
}

struct Plan<'a, 'b> {
    guard: &'a mut ServerGuard<'b>,
    replacing: Option<&'a str>,
    operations: Vec<FileOperation>,
    /// What the operations so far have left in the files that they edited or made, by their latest paths.
    texts: HashMap<WorkPath, Text>,
    is_sound: bool,
}

impl Plan<'_, '_> {
    fn add_document_changes(&mut self, changes: &[Value]) -> Result<(), ServerError> {
        // pyright gives each edit of a file an entry of its own, all against the same version of the text.
        let is_same_text =
            |one: &Value, next: &Value| one["textDocument"].is_object() && one["textDocument"] == next["textDocument"];
        for group in changes.chunk_by(is_same_text) {
            let change = &group[0];
            match change["kind"].as_str() {
                None => {
                    let lists: Vec<&Value> = group.iter().map(|change| &change["edits"]).collect();
                    self.add_edits(self.path(&change["textDocument"]["uri"])?, &lists)?;
                }
                Some("create") => self.add_creation(self.path(&change["uri"])?, &change["options"])?,
                Some("rename") => {
                    self.add_move(self.entry(&change["oldUri"])?, self.entry(&change["newUri"])?, &change["options"]);
                }
                Some("delete") => {
                    let path = self.entry(&change["uri"])?;
                    if change["options"]["ignoreIfNotExists"] != true || self.exists(&path) {
                        self.operations.push(FileOperation::Delete { path });
                    }
                }
                Some(kind) => return Err(self.unusable(format!("has an operation `{kind}`"))),
            }
        }
        Ok(())
    }

    fn add_creation(&mut self, path: WorkPath, options: &Value) -> Result<(), ServerError> {
        if self.exists(&path) {
            if options["overwrite"] == true {
                self.operations.push(FileOperation::Delete { path: path.clone() });
            } else if options["ignoreIfExists"] == true || self.text(&path)?.is_none_or(|text| text.is_empty()) {
                // An empty file is what it asks for, and a server may have made that itself.
                return Ok(());
            } else {
                return Err(self.unusable(format!("creates {path}, which exists")));
            }
        }
        self.texts.insert(path.clone(), Text::default());
        self.operations.push(FileOperation::Create { path });
        Ok(())
    }

    /// With neither option, core refuses a move to a path that is taken.
    fn add_move(&mut self, from: WorkPath, to: WorkPath, options: &Value) {
        // Where case is ignored, a file's new name can already lead to it.
        let is_taken = self.exists(&to) && !from.as_str().eq_ignore_ascii_case(to.as_str());
        if is_taken && options["overwrite"] == true {
            self.texts.remove(&to);
            self.operations.push(FileOperation::Delete { path: to.clone() });
        } else if is_taken && options["ignoreIfExists"] == true {
            return;
        }
        let moved: Vec<_> = self.texts.extract_if(|path, _| path.is_within(&from)).collect();
        self.texts.extend(moved.into_iter().map(|(path, text)| (path.moved(&from, &to), text)));
        self.operations.push(FileOperation::Move { from, to });
    }

    fn add_edits(&mut self, path: WorkPath, lists: &[&Value]) -> Result<(), ServerError> {
        let Some(base) = self.text(&path)? else {
            self.is_sound = false;
            return Ok(());
        };
        let ending = base.line_ending();
        let splice = |edit: &Value| {
            let text = with_line_ending(edit["newText"].as_str()?, ending).into_owned();
            Some(Splice { range: bytes_of(&edit["range"], &base)?, text })
        };
        let splices = lists.iter().filter_map(|list| list.as_array()).flatten().map(splice).collect::<Option<Vec<_>>>();
        let mut splices = splices.ok_or_else(|| self.unusable(format!("is malformed for {path}")))?;
        splices.retain(|splice| self.replacing.is_none_or(|old| base[splice.range.clone()] == *old));
        // A file that is in two of a server's builds can be listed once for each.
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        splices.dedup_by(|next, one| next == one && !one.range.is_empty());
        let edit = TextEdit::new(&base, splices).map_err(|_| self.unusable(format!("overlaps itself in {path}")))?;
        if !edit.is_empty() {
            self.texts.insert(path.clone(), edit.apply(&base));
            self.operations.push(FileOperation::Edit { path, base, edit });
        }
        Ok(())
    }

    fn text(&mut self, path: &WorkPath) -> Result<Option<Text>, ServerError> {
        if let Some(text) = self.texts.get(path) {
            return Ok(Some(text.clone()));
        }
        let origin = FileOperation::origin(&self.operations, path);
        self.guard.text_of(&origin).map_err(|_| self.unusable(format!("is for {origin}, which cannot be read")))
    }

    /// Whether anything is at this path after the operations so far.
    fn exists(&self, path: &WorkPath) -> bool {
        let mut path = path.clone();
        for operation in self.operations.iter().rev() {
            match operation {
                FileOperation::Create { path: made } if made.is_within(&path) => return true,
                FileOperation::Move { from, to } if path.is_within(to) => path = path.moved(to, from),
                FileOperation::Move { from: gone, .. } | FileOperation::Delete { path: gone }
                    if path.is_within(gone) =>
                {
                    return false;
                }
                _ => {}
            }
        }
        let query = self.guard.query;
        let is_there = || query.file(&path).symlink_metadata().is_ok() || query.task.view.try_read(&path).is_ok();
        query.task.view.overlay().get(&path).map_or_else(is_there, Option::is_some)
    }

    fn path(&self, address: &Value) -> Result<WorkPath, ServerError> {
        self.confine(address, Root::resolve)
    }

    /// A link is moved or deleted itself, and not the file that it leads to.
    fn entry(&self, address: &Value) -> Result<WorkPath, ServerError> {
        self.confine(address, Root::resolve_entry)
    }

    fn confine(
        &self,
        address: &Value,
        resolve: fn(&Root, PathBuf) -> pillion_workspace::Result<WorkPath>,
    ) -> Result<WorkPath, ServerError> {
        let address = address.as_str().unwrap_or_default();
        let path = uri::to_path(address).and_then(|file| resolve(&self.guard.query.task.workspace.root, file).ok());
        path.ok_or_else(|| self.unusable(format!("reaches outside the workspace, to {address}")))
    }

    fn unusable(&self, how: String) -> ServerError {
        ServerError::Unusable(format!("the edit from {} {how}", self.guard.handle.name()))
    }
}
