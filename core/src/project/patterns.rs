//! Sets of files, written as in a `.gitignore`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::WorkPath;

/// A pattern without a slash matches at any depth, and one that matches a folder takes all that is under it.
#[derive(Clone, Debug)]
pub struct Patterns(Gitignore);

impl Patterns {
    /// An error holds the pattern that is malformed, and why.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Patterns, (&'a str, String)> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let line = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
            builder.add_line(None, line).map_err(|error| (pattern, error.to_string()))?;
        }
        builder.build().map(Patterns).map_err(|error| ("", error.to_string()))
    }

    pub fn matches(&self, file: &WorkPath) -> bool {
        !self.0.is_empty() && self.0.matched_path_or_any_parents(file.as_str(), false).is_ignore()
    }
}

impl Default for Patterns {
    fn default() -> Patterns {
        Patterns(Gitignore::empty())
    }
}
