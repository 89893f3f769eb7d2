//! Reads the files in which a project describes itself.

use std::path::{Path, PathBuf};

use crate::Text;
use crate::document::read_text;

/// Empty when the file is missing or is not text.
pub fn text_of(file: &Path) -> Text {
    read_text(file).map(|(text, _)| text).unwrap_or_default()
}

pub fn toml_of(file: &Path) -> toml::Table {
    text_of(file).as_str().parse().unwrap_or_default()
}

/// The names in a folder with their paths, in order.
pub fn entries_of(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut named: Vec<_> =
        entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))).collect();
    named.sort();
    named
}
