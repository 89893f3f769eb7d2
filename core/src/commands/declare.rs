//! `declare_command`: edits commands.json in place, as a transaction.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObjectProp, CstRootNode};
use pillion_journal::FileWrite;
use pillion_protocol::tools::validate::DeclareCommand;
use pillion_runner::declared::{COMMAND_FILES, Declared};
use pillion_runner::report::list;
use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::project::JsonFile;
use pillion_workspace::words::clip;
use pillion_workspace::{Cause, Error, Result, Revision, Text, pattern};
use serde::Serialize;

use super::catalog::catalog;
use crate::Call;
use crate::reply::Answer;

const MAX_LINE_BYTES: usize = 8000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    name: String,
    /// None once it is removed.
    run: Option<String>,
    revision: Revision,
    /// The change went into an editor's buffer, and counts once that is saved.
    is_unsaved: bool,
}

pub fn declare_command(call: &Call, mut request: DeclareCommand) -> Result<Outcome> {
    request.run = request.run.filter(|run| !run.trim().is_empty());
    check_arguments(&request)?;
    let (workspace, name) = (&call.workspace, request.name.clone());
    let path = call.path(COMMAND_FILES[0])?;
    let writer = call.services.journal.write(call)?;
    let is_retry = !call.services.journal.earlier_attempt(call)?.is_empty();
    let seen = FileState::read(workspace, &path).map_err(|reason| reason.into_error(&path))?;
    // The new file hides an older product's, so it starts as a copy of that.
    let file = match seen.text() {
        Some(text) => Some(JsonFile { path: COMMAND_FILES[0], text }),
        None => JsonFile::find(&workspace.root, COMMAND_FILES)?,
    };
    let declared = file.as_ref().map(Declared::read).transpose()?.unwrap_or_default().commands;
    let existing = declared.get(&name).map(|command| command.run.clone());
    let is_unsaved = seen.unsaved.is_some();
    if is_retry {
        return Ok(Outcome { name, run: existing, revision: workspace.revision(), is_unsaved });
    }
    if existing.is_none() && request.remove {
        let names = if declared.is_empty() { "none".to_owned() } else { list(&Vec::from_iter(declared.keys())) };
        return Err(Error::not_found(format!("no command `{name}` is declared. Declared: {names}.")));
    }
    if existing.is_none() && request.run.is_none() {
        let candidate = catalog(call)?.candidates.into_iter().find(|candidate| candidate.name == name);
        let missing =
            || Error::usage(format!("no manifest has a script or target `{name}`. Give its shell line as `run`."));
        request.run = Some(candidate.ok_or_else(missing)?.command.shell_line());
    }

    let text = edited(file.as_ref().map_or("", |file| &file.text), &request)?;
    let mut revision = workspace.revision();
    if seen.text().as_ref() != Some(&text) {
        let after =
            seen.node().map_or_else(|| Ok(FileContent::of_text(text.clone())), |node| node.with_text(text.clone()));
        let after = after.map_err(|letter| {
            Error::refused(format!("the encoding of {path} cannot hold `{letter}`. Save it as UTF-8."))
        })?;
        let summary = format!("{} the command {name}", if request.remove { "remove" } else { "declare" });
        let cause = Cause::Edit { tool: call.tool.to_owned(), summary };
        // An empty file still hides an older product's.
        let is_needless = text.split_whitespace().eq(["{", "}"]) || text.trim() == "{}";
        let hides = COMMAND_FILES[1..].iter().any(|older| workspace.root.as_path().join(older).exists());
        let after = Some(after).filter(|_| !is_needless || hides || is_unsaved);
        let emptied_folder = path.parent().filter(|_| after.is_none());
        revision = writer.commit(call, cause, &[FileWrite { path, seen, after, emptied_folder }])?;
    }
    Ok(Outcome { name, run: request.run.or(existing).filter(|_| !request.remove), revision, is_unsaved })
}

fn check_arguments(request: &DeclareCommand) -> Result<()> {
    if !request.remove && !pattern!(r"^\w[\w.:-]{0,63}$").is_match(&request.name) {
        let name = clip(&request.name, 80);
        return Err(Error::usage(format!("`{name}` cannot name a command. Use up to 64 letters, digits and _-.:")));
    }
    if request.remove && request.run.is_some() {
        return Err(Error::usage("`remove` and `run` contradict each other. Pass one."));
    }
    if request.run.iter().chain(&request.description).any(|text| text.len() > MAX_LINE_BYTES || text.contains('\0')) {
        let limit = format!("`run` and `description` are at most {MAX_LINE_BYTES} bytes long and hold no NUL");
        return Err(Error::limit(format!("{limit}. Put a long command in a script.")));
    }
    Ok(())
}

fn edited(text: &str, request: &DeclareCommand) -> Result<Text> {
    let text = if text.trim().is_empty() { "{\n}\n" } else { text };
    let document =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| Error::configuration(error.to_string()))?;
    let commands = document.object_value_or_set();
    if request.remove {
        while let Some(command) = commands.get(&request.name) {
            command.remove();
        }
        return Ok(document.to_string().into());
    }
    let description = request.description.as_deref().filter(|description| !description.is_empty());
    let fields = [
        ("run", request.run.as_deref()),
        ("description", description),
        ("kind", request.kind.map(|kind| kind.as_str())),
    ];
    // Of two entries with one name, the last is the one that runs.
    let is_named = |entry: &CstObjectProp| {
        entry.name().is_some_and(|name| name.decoded_value().is_ok_and(|name| name == request.name))
    };
    let last = commands.properties().into_iter().rfind(is_named).and_then(|entry| entry.object_value());
    let command = last.unwrap_or_else(|| commands.object_value_or_set(&request.name));
    for (field, value) in fields {
        let Some(value) = value.map(|value| CstInputValue::String(value.to_owned())) else { continue };
        match command.get(field) {
            Some(property) => property.set_value(value),
            None => drop(command.append(field, value)),
        }
    }
    Ok(document.to_string().into())
}

impl Answer for Outcome {
    fn text(&self) -> String {
        let (name, file, revision) = (&self.name, COMMAND_FILES[0], self.revision);
        let unsaved = if self.is_unsaved { " (unsaved: it counts once the editor saves the file)" } else { "" };
        match &self.run {
            Some(run) => format!("declared {name} in {file} at {revision}{unsaved}: {}", clip(run, 200)),
            None => format!("removed {name} from {file} at {revision}{unsaved}"),
        }
    }
}
