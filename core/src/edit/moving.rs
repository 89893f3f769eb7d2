//! Moves a file or a folder, and has the imports follow.

use std::fs;

use pillion_syntax::Language;

use super::draft::Draft;
use super::operation::is_folder;
use super::refactor::{ask, perform};
use crate::servers::{self, Answered, Unanswered};
use crate::{Error, Result, WorkPath};

const MOST_FILES_MOVED: usize = 5_000;

pub fn move_path(draft: &mut Draft, from: &WorkPath, given: &str) -> Result<()> {
    let to = draft.call.workspace.root.resolve_entry(given)?;
    if is_folder(draft, &to) || (given.ends_with('/') && !is_folder(draft, from)) {
        return Err(Error::refused(format!(
            "{to} is a folder. Give the whole new path, such as {to}/{}.",
            from.file_name()
        )));
    }
    if to.is_within(from) {
        return Err(Error::usage(format!("{from} cannot move to {to}, which is itself or inside it.")));
    }
    let has_imports =
        is_folder(draft, from) || Language::of_path(from.as_str()).is_some_and(|it| !it.servers.is_empty());
    let before = draft.view();
    move_entry(draft, from, &to)?;
    if !has_imports {
        return Ok(());
    }
    let shortfall = match ask(draft, &before, |call| servers::of(call)?.will_move(call, from, &to)) {
        Ok(Answered { server, value, doubt }) => {
            draft.notes.extend(value.is_empty().then(|| format!("{server} found no import to change for {from}")));
            perform(draft, &server, value)?;
            doubt
        }
        Err(not_ready @ (Unanswered::NotReady(_) | Unanswered::Preempted(_))) => return Err(not_ready.into()),
        Err(reason) => Some(reason.to_string()),
    };
    if let Some(why) = shortfall {
        draft.cautions.push("imports may not have followed".to_owned());
        draft.notes.push(format!("imports of {from}: {why}"));
    }
    Ok(())
}

/// Moves a file, or everything in a folder.
pub fn move_entry(draft: &mut Draft, from: &WorkPath, to: &WorkPath) -> Result<()> {
    if !is_folder(draft, from) {
        return draft.move_file(from, to);
    }
    let (mut folders, mut files) = (vec![from.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        let unreadable = |cause| Error::io(format_args!("read {folder}"), cause);
        for entry in fs::read_dir(draft.call.workspace.root.join(&folder)).map_err(unreadable)? {
            let name = entry.map_err(unreadable)?.file_name();
            let path = name.to_str().and_then(|name| folder.join(name)).ok_or_else(|| {
                Error::refused(format!("{folder} holds {}, which no tool touches. Move it in a shell.", name.display()))
            })?;
            if is_folder(draft, &path) { &mut folders } else { &mut files }.push(path);
        }
        if files.len() > MOST_FILES_MOVED {
            return Err(Error::limit(format!("{from} has over {MOST_FILES_MOVED} files. Move it in a shell.")));
        }
    }
    files.extend(draft.files.keys().filter(|path| path.is_within(from)).cloned());
    for file in files {
        let Some(new_path) = file.strip_folder(from).and_then(|rest| to.join(rest)) else { continue };
        if draft.file(&file)?.node.is_some() {
            draft.move_file(&file, &new_path)?;
        }
        draft.file(&file)?.emptied_folder = Some(from.clone());
    }
    Ok(())
}
