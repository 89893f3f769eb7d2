//! Asks a language server about a draft, and makes the edits that it works out.

use pillion_analysis::Analysis;
use pillion_analysis::diagnostics::{self, FileChange};
use pillion_analysis::symbol::{self, Symbol};
use pillion_workspace::servers::{FileOperation, FilePosition, ServerError, ServerResult};
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::draft::{Draft, DraftFile};

/// Asks about `view`, or else about the workspace: an editor's own providers cannot be given a draft's texts.
pub fn ask<T>(draft: &Draft, view: &Analysis, question: impl Fn(&Analysis) -> ServerResult<T>) -> ServerResult<T> {
    match question(view) {
        Err(why @ ServerError::Absent(_)) if !view.view.overlay().is_empty() => question(draft.call).map_err(|_| why),
        answer => answer,
    }
}

/// Like [`ask`], about a declaration of the draft.
pub fn ask_about<T>(
    draft: &Draft,
    symbol: &Symbol,
    question: impl Fn(&Analysis, &FilePosition) -> ServerResult<T>,
) -> ServerResult<T> {
    let as_before = || {
        let Some(file) = draft.files.get(symbol.path()).filter(|file| file.is_changed()) else {
            return Some(symbol.spot());
        };
        let document = draft.call.view.read(draft.earlier_path(symbol.path())).ok()?;
        let (outline, name) = (symbol::outline_of(draft.call, &document), symbol.declaration().name_span.range());
        let mut names = outline.declarations.iter().map(|declared| declared.name_span.range());
        let offset = names.find(|earlier| file.follow(earlier.clone()).as_ref() == Some(&name))?.start;
        Some(FilePosition { path: document.path, text: document.text, offset })
    };
    ask(draft, &draft.view(), |call| match call.view.overlay().is_empty() {
        true => question(call, &as_before().ok_or_else(|| ServerError::Absent("this call declares it".to_owned()))?),
        false => question(call, &symbol.spot()),
    })
}

/// Makes a server's edits, which may be for any text that a file has had in this draft.
pub fn perform(draft: &mut Draft, server: &str, operations: Vec<FileOperation>) -> Result<()> {
    for operation in operations {
        match operation {
            FileOperation::Edit { path, base, edit } => {
                let path = draft.current_path(&path);
                let splices = rebased(draft, server, &path, &base, &edit)?;
                draft.splice(&path, splices)?;
            }
            FileOperation::Create { path } if draft.file(&path)?.node.is_none() => {
                draft.create(&path, Text::default())?
            }
            FileOperation::Create { .. } => {}
            FileOperation::Move { from, to } => draft.move_entry(&from, &to)?,
            FileOperation::Delete { path } => draft.delete(&path)?,
        }
    }
    Ok(())
}

/// An edit's splices, where the draft's edits since `base` have left their places.
pub fn rebased(draft: &mut Draft, server: &str, path: &WorkPath, base: &Text, edit: &TextEdit) -> Result<Vec<Splice>> {
    draft.text(path)?;
    let file = draft.file(path)?;
    if file.edits_since(base).is_none() {
        return Err(Error::stale(format!("{server} worked on another text of {path} than it has now. Call again.")));
    }
    let follow = |splice: &Splice| {
        let range = file.follow_from(base, splice.range.clone()).ok_or_else(|| {
            let line = base.line_of(splice.range.start);
            Error::conflict(format!("an earlier edit changed {path}:{line}, which {server} edits too. Use two calls."))
        })?;
        Ok(Splice { range, text: splice.text.clone() })
    };
    edit.splices().iter().map(follow).collect()
}

/// Has the servers check in memory what the draft has changed since `before`, and refuses new errors. Most servers
/// cannot be shown a file that is not on disk, so with a new file the edit's own verdict has to do.
pub fn try_out(before: &Analysis, draft: &Draft, refusal: &str) -> Result<()> {
    if draft.changed_files().any(|(_, file)| file.seen.node().is_none() || file.node.is_none()) {
        let errors = |view: &Analysis| {
            let documents = draft.files.keys().filter_map(|path| view.view.try_read(path).ok());
            documents.map(|document| pillion_analysis::symbol::outline_of(view, &document).errors.len()).sum::<usize>()
        };
        return match errors(&draft.view()) > errors(before) {
            true => Err(Error::refused(format!("{refusal}: it would cause a syntax error. Use `replace_text`."))),
            false => Ok(()),
        };
    }
    let change = |(path, file): (&WorkPath, &DraftFile)| {
        FileChange::of(path, before.view.try_read(path).ok().map(|it| it.text), file.text().cloned())
    };
    let changes = Vec::from_iter(draft.files.iter().map(change).filter(|it| it.before != it.after));
    let errors =
        Vec::from_iter(diagnostics::dry_run(before, changes, &[]).introduced.into_iter().filter(|it| it.is_error()));
    match errors.len() {
        0 => Ok(()),
        total => Err(Error::refused(format!(
            "{refusal}: it would cause {}.\n{}",
            count(total, "error"),
            diagnostics::list(&errors)
        ))),
    }
}
