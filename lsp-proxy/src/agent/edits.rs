//! Turns a workspace edit, in whichever shape a server gave it, into core's file operations.

use std::collections::HashMap;

use pillion_core::servers::{FileOperation, Unanswered};
use pillion_core::text::{Splice, TextEdit, with_line_ending};
use pillion_core::{Text, WorkPath};
use serde_json::Value;

use super::lookup::bytes_of;
use super::visit::Visit;
use crate::uri;

/// None when the server must be asked again, having been given texts that it lacked.
/// With `replacing`, edits of any other text are left out.
pub fn convert<'b>(
    visit: &'b mut Visit<'_>,
    workspace_edits: &[Value],
    replacing: Option<&'b str>,
) -> Result<Option<Vec<FileOperation>>, Unanswered> {
    let mut plan = Plan { visit, replacing, operations: Vec::new(), texts: HashMap::new(), is_sound: true };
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
    visit: &'a mut Visit<'b>,
    replacing: Option<&'a str>,
    operations: Vec<FileOperation>,
    /// What the operations so far have left in the files that they edited or made, by their first paths.
    texts: HashMap<WorkPath, Text>,
    is_sound: bool,
}

impl Plan<'_, '_> {
    fn add_document_changes(&mut self, changes: &[Value]) -> Result<(), Unanswered> {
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
                Some("create") => {
                    let path = self.path(&change["uri"])?;
                    if change["options"]["ignoreIfExists"] != true || !self.visit.errand.file(&path).exists() {
                        self.texts.insert(self.origin(&path), Text::default());
                        self.operations.push(FileOperation::Create { path });
                    }
                }
                Some("rename") => {
                    let (from, to) = (self.path(&change["oldUri"])?, self.path(&change["newUri"])?);
                    self.operations.push(FileOperation::Move { from, to });
                }
                Some("delete") => self.operations.push(FileOperation::Delete { path: self.path(&change["uri"])? }),
                Some(kind) => return Err(self.unusable(format!("has an operation `{kind}`"))),
            }
        }
        Ok(())
    }

    fn add_edits(&mut self, path: WorkPath, lists: &[&Value]) -> Result<(), Unanswered> {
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
            self.texts.insert(self.origin(&path), edit.apply(&base));
            self.operations.push(FileOperation::Edit { path, base, edit });
        }
        Ok(())
    }

    fn text(&mut self, path: &WorkPath) -> Result<Option<Text>, Unanswered> {
        let origin = self.origin(path);
        if let Some(text) = self.texts.get(&origin) {
            return Ok(Some(text.clone()));
        }
        self.visit.text_of(&origin).map_err(|_| self.unusable(format!("is for {origin}, which cannot be read")))
    }

    fn origin(&self, path: &WorkPath) -> WorkPath {
        FileOperation::origin(&self.operations, path)
    }

    fn path(&self, address: &Value) -> Result<WorkPath, Unanswered> {
        let address = address.as_str().unwrap_or_default();
        let path = uri::to_path(address).and_then(|file| self.visit.errand.path(&file));
        path.ok_or_else(|| self.unusable(format!("reaches outside the workspace, to {address}")))
    }

    fn unusable(&self, how: String) -> Unanswered {
        Unanswered::Declined(format!("the edit from {} {how}", self.visit.seat.name()))
    }
}
