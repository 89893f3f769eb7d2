//! Translates between one editor's spelling of file URIs and the canonical one, so that a file reached through a
//! symlink, or escaped differently, is still one document.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::{json, uri};

#[derive(Default)]
pub struct Spellings {
    /// The canonical folders that the editor works in.
    folders: Vec<PathBuf>,
    /// Each canonical folder that the editor reaches by another path, as URIs: the real one, then the editor's.
    aliases: Vec<(String, String)>,
    to_canonical: HashMap<String, String>,
    to_editors: HashMap<String, String>,
    /// Whether the editor has spelled anything its own way. If not, messages to it need no look.
    differs: bool,
}

/// Members whose value is a document's content, which may happen to start like a URI.
const CONTENT_MEMBERS: [&str; 4] = ["\"text\"", "\"newText\"", "\"insertText\"", "\"pillionBaseline\""];

/// The folders of an `initialize` request as the editor spells them, its root first.
pub fn folders_of(initialize_params: &str) -> Vec<PathBuf> {
    let root = json::get::<String>(initialize_params, &["rootUri"]).and_then(|root| uri::to_path(&root));
    let folders: Vec<serde_json::Value> = json::get(initialize_params, &["workspaceFolders"]).unwrap_or_default();
    let folders = folders.iter().filter_map(|folder| uri::to_path(folder["uri"].as_str()?));
    let root_path = json::get::<PathBuf>(initialize_params, &["rootPath"]).filter(|path| path.is_absolute());
    let mut all: Vec<PathBuf> = root.into_iter().chain(folders).collect();
    all.extend(root_path.filter(|_| all.is_empty()));
    all.retain(|folder| folder.is_dir());
    all
}

impl Spellings {
    pub fn new(workspace_root: &Path, editors_folders: &[PathBuf]) -> Spellings {
        let mut spellings = Spellings { folders: vec![workspace_root.to_owned()], ..Spellings::default() };
        for folder in editors_folders {
            let Ok(real) = dunce::canonicalize(folder) else { continue };
            let (real_uri, editors_uri) = (uri::from_path(&real), uri::from_path(folder));
            if real_uri != editors_uri.trim_end_matches('/') {
                spellings.aliases.push((real_uri, editors_uri.trim_end_matches('/').to_owned()));
                spellings.differs = true;
            }
            spellings.folders.push(real);
        }
        spellings
    }

    /// A message from the editor, with canonical URIs.
    pub fn inward<'a>(&mut self, message: &'a str) -> Cow<'a, str> {
        rewrite_uris(message, |spelled| {
            if !self.to_canonical.contains_key(spelled) {
                let canonical = self.resolve(spelled);
                self.differs |= canonical != spelled;
                self.to_editors.entry(canonical.clone()).or_insert_with(|| spelled.to_owned());
                self.to_canonical.insert(spelled.to_owned(), canonical);
            }
            Some(&self.to_canonical[spelled]).filter(|canonical| *canonical != spelled).cloned()
        })
    }

    /// The spelling under which a document is opened is the one that the editor knows it by.
    pub fn prefer(&mut self, spelled: String) {
        if let Some(canonical) = self.to_canonical.get(&spelled) {
            self.to_editors.insert(canonical.clone(), spelled);
        }
    }

    /// A message for the editor, with its own URIs.
    pub fn outward<'a>(&self, message: &'a str) -> Cow<'a, str> {
        if !self.differs {
            return Cow::Borrowed(message);
        }
        rewrite_uris(message, |servers| {
            let canonical = uri::normalize(servers);
            self.to_editors.get(&canonical).cloned().or_else(|| {
                self.aliases.iter().find_map(|(real, editors)| Some(format!("{editors}{}", below(&canonical, real)?)))
            })
        })
    }

    fn resolve(&self, spelled: &str) -> String {
        let normal = uri::normalize(spelled);
        if let Some(real) =
            self.aliases.iter().find_map(|(real, editors)| Some(format!("{real}{}", below(&normal, editors)?)))
        {
            return real;
        }
        // Links inside the folders stay as they are: pnpm and Bazel give them meaning.
        let is_inside = |path: &PathBuf| self.folders.iter().any(|folder| path.starts_with(folder));
        let outside = uri::to_path(spelled).filter(|path| !is_inside(path));
        outside.and_then(|path| real_path(&path)).filter(is_inside).map_or(normal, |real| uri::from_path(&real))
    }
}

fn below<'a>(uri: &'a str, folder: &str) -> Option<&'a str> {
    uri.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Resolves links in a path whose last parts may not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path)
        .ok()
        .map(pillion_os::unmarked)
        .or_else(|| Some(real_path(path.parent()?)?.join(path.file_name()?)))
}

/// Replaces each JSON string, key or value, that is a file URI.
fn rewrite_uris<'a>(message: &'a str, mut respell: impl FnMut(&str) -> Option<String>) -> Cow<'a, str> {
    let mut replacements = Vec::new();
    for start in memmem::find_iter(message.as_bytes(), "\"file:") {
        let before = message[..start].trim_end();
        let member = before.strip_suffix(':').map(str::trim_end);
        let starts_a_string = before.ends_with([':', ',', '[', '{']);
        if !starts_a_string || member.is_some_and(|member| CONTENT_MEMBERS.iter().any(|name| member.ends_with(name))) {
            continue;
        }
        let mut strings = serde_json::Deserializer::from_str(&message[start..]).into_iter::<String>();
        if let Some(Ok(uri)) = strings.next()
            && let Some(respelled) = respell(&uri)
        {
            replacements.push((&message[start..start + strings.byte_offset()], json::quote(&respelled)));
        }
    }
    if replacements.is_empty() {
        return Cow::Borrowed(message);
    }
    Cow::Owned(json::splice(message, &mut replacements.iter().map(|(old, new)| (*old, &**new)).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uris_are_translated_both_ways_but_content_is_not() {
        let mut spellings = Spellings::default();
        let from_editor = r#"{"uri": "file:\/\/\/no/(such)", "text": "file:///no/(such)", "x": "\"file:///no/(such)"}"#;
        assert_eq!(
            spellings.inward(from_editor),
            r#"{"uri": "file:///no/%28such%29", "text": "file:///no/(such)", "x": "\"file:///no/(such)"}"#
        );
        assert_eq!(
            spellings.outward(r#"{"changes":{"file:///no/%28such%29":[]}}"#),
            r#"{"changes":{"file:///no/(such)":[]}}"#
        );
    }
}
