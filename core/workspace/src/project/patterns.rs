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
            // A route's folder, such as `[id]`, is named more often than a class is meant.
            let literal = Patterns::escaping(line, |group| group.starts_with('['));
            let [as_written, literal] = [line, &literal].map(|line| builder.add_line(None, line).map(drop));
            as_written.or(literal).map_err(|error| (pattern, error.to_string()))?;
        }
        builder.build().map(Patterns).map_err(|error| ("", error.to_string()))
    }

    /// The pattern, with each `[…]` or `{…}` for which `is_name` holds made to match only itself.
    pub fn escaping(pattern: &str, is_name: impl Fn(&str) -> bool) -> String {
        let (mut escaped, mut rest) = (String::new(), pattern);
        while let Some(first) = rest.chars().next() {
            let name = group_at(rest).filter(|group| is_name(group));
            let pair = rest.strip_prefix('\\').and_then(|after| after.chars().next()).map(|next| 1 + next.len_utf8());
            let (piece, after) = rest.split_at(name.map(str::len).or(pair).unwrap_or(first.len_utf8()));
            for letter in piece.chars() {
                escaped
                    .extend((name.is_some() && "[]{},".contains(letter)).then_some('\\').into_iter().chain([letter]));
            }
            rest = after;
        }
        escaped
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

/// From the bracket or brace that `text` starts with to the one that closes it.
fn group_at(text: &str) -> Option<&str> {
    let (open, close) = [('[', ']'), ('{', '}')].into_iter().find(|(open, _)| text.starts_with(*open))?;
    let mut depth = 0;
    let end = text.find(|letter| {
        depth += i32::from(letter == open) - i32::from(letter == close);
        depth == 0
    })?;
    Some(&text[..=end])
}
