//! Opens what a reading tool names: a file of the workspace, or of a dependency.

use crate::search::Corpus;
use crate::{Call, Document, Error, Result, WorkPath};

/// A file, and its path as replies spell it.
pub fn open(call: &Call, path: &str) -> Result<(String, Document)> {
    let document = call.document(path)?;
    Ok((document.path.to_string(), document))
}

pub fn dependency(_call: &Call, name: &str) -> Result<Corpus> {
    Err(Error::unavailable(format!("no source was found for the dependency {name}.")))
}

/// The files at or under a path. One that is ignored as a whole is listed all the same, since it was asked for.
pub fn folder(call: &Call, path: &str) -> Result<(Corpus, WorkPath)> {
    let (mut corpus, folder) = (Corpus::workspace(call)?, call.path(path)?);
    corpus.retain(|path| path.is_within(&folder));
    if corpus.paths().len() == 0 && !folder.is_root() {
        if !corpus.root().join(&folder).exists() {
            return Err(call.missing(&folder));
        }
        corpus = corpus.listed(&folder);
    }
    Ok((corpus, folder))
}
