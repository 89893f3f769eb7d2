//! Opens what a reading tool names: a file or folder of the workspace, or with `dep:` of a dependency.

use pillion_analysis::dependency;
use pillion_analysis::search::Corpus;
use pillion_workspace::text::Encoding;
use pillion_workspace::{Document, Result, WorkPath};

use crate::Call;

pub const DEPENDENCY_PREFIX: &str = "dep:";

pub struct Source {
    /// The path as replies spell it.
    pub label: String,
    pub document: Document,
    /// Why the text may be wrong: its encoding is a guess, or a dependency's source is not of the locked version.
    pub caveat: Option<String>,
}

pub fn open(call: &Call, path: &str) -> Result<Source> {
    if !path.starts_with(DEPENDENCY_PREFIX) {
        let document = call.document(path)?;
        return Ok(Source {
            label: document.path.to_string(),
            caveat: document.encoding.doubt().filter(|_| !document.is_unsaved()),
            document,
        });
    }
    let (dependency, path) = dependency::locate(call, path)?;
    let (label, text) = (dependency.address(&path), dependency.read(&path)?);
    let document = Document { path, text, encoding: Encoding::default(), buffer: None };
    Ok(Source { label, document, caveat: dependency.caveat })
}

/// The files at or under a path, and that path.
pub fn folder(call: &Call, path: &str) -> Result<(Corpus, WorkPath)> {
    if path.starts_with(DEPENDENCY_PREFIX) {
        return Corpus::dependency(call, path);
    }
    let (mut corpus, folder) = (Corpus::workspace(call)?, call.path(path)?);
    corpus.retain(|path| path.is_within(&folder));
    corpus.include(&folder);
    if corpus.paths().len() == 0 && !corpus.root().join(&folder).exists() {
        return Err(call.missing(&folder));
    }
    Ok((corpus, folder))
}

/// The dependency that a call reads instead of the workspace: the one that it names, or a `dep:` path, which is used up.
pub fn dependency(call: &Call, name: Option<&str>, path: &mut Option<String>) -> Result<Option<Corpus>> {
    let path = path.take_if(|path| path.starts_with(DEPENDENCY_PREFIX));
    path.as_deref().or(name).map(|wanted| Ok(Corpus::dependency(call, wanted)?.0)).transpose()
}
