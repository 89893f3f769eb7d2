//! The editing tools and the write path.

mod batches;
mod buffers;
mod bytes;
pub mod crashes;
mod declarations;
mod formatting;
mod moves;
mod neighbours;
mod properties;
mod refactoring;
mod renames;
mod text;
mod unseen;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pillion_os as os;
use serde_json::{Value, json};

use crate::harness::Project;

/// Each path's mode and content. Bytes outside ASCII are escaped, so a failure can be read.
pub type Tree = BTreeMap<String, String>;

/// Everything in the project, folders and `.git` included.
pub fn tree(project: &Project) -> Tree {
    fn add(root: &Path, folder: &Path, tree: &mut Tree) {
        // The portable watcher makes and removes one of these at any time.
        let is_cookie = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(".pillion-cookie-");
        for path in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|it| !is_cookie(it)).map(|it| it.path()) {
            let metadata = fs::symlink_metadata(&path).unwrap();
            let content = match fs::read_link(&path) {
                Ok(target) => format!("-> {}", target.display()),
                Err(_) if metadata.is_dir() => {
                    add(root, &path, tree);
                    "folder".to_owned()
                }
                Err(_) => format!("{:o} {}", os::file_mode(&metadata), fs::read(&path).unwrap().escape_ascii()),
            };
            tree.insert(path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/"), content);
        }
    }
    let mut tree = Tree::new();
    add(&project.root, &project.root, &mut tree);
    tree
}

/// A project with real servers, which may take as long as a loaded machine needs.
pub fn patient(fixture: &str) -> Project {
    crate::servers::project(fixture, "")
}

/// The arguments of `replace_text`, and an edit of `apply`.
pub fn replace(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "oldText": old, "newText": new })
}

/// `arguments` with more of them.
pub fn with(mut arguments: Value, more: Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
