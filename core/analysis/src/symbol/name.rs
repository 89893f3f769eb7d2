//! A symbol's name in any language's spelling, and whether a declaration answers to it.

use pillion_syntax::Declaration;
use pillion_workspace::{Error, Result, WorkPath};
use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// As it was given: a test's title or a heading is matched whole.
    pub written: String,
    /// Owners first. Never empty.
    segments: Vec<String>,
}

/// From the best match to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Whole,
    /// The name leaves out owners: `Find` for `Command.Find`.
    Suffix,
    /// The name starts with a package or module that the file's path shows.
    ByPath,
    /// The name starts with something that may be a package, but the path does not show it.
    UnknownPackage,
}

impl Name {
    pub fn parse(written: &str) -> Name {
        let written = written.trim();
        let mut plain = written.to_owned();
        // Go writes the receiver in brackets: `(*Command).Find`, `cobra.(*Command).Find`.
        if let Some((before, receiver, after)) = split_receiver(written) {
            plain = format!("{before}{}.{after}", receiver.rsplit([' ', '*']).next().unwrap_or_default());
        }
        if !plain.contains("operator") && !plain.starts_with(['<', '[']) && !plain.contains(".<") {
            plain = without_brackets(&plain.replace("->", "."));
        }
        let segments = plain.split(['.', ':', '#', '\\']).map(str::trim).filter(|segment| !segment.is_empty());
        let mut segments: Vec<String> = segments.map(str::to_owned).collect();
        if segments.is_empty() {
            segments.push(written.to_owned());
        }
        Name { written: written.to_owned(), segments }
    }

    /// The declaration's own name, without owners.
    pub fn last(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    pub fn has_owner(&self, name: &str) -> bool {
        self.segments.iter().rev().skip(1).any(|segment| segment == name)
    }

    pub fn has_wildcard(&self) -> bool {
        self.last().contains('*') && !self.last().starts_with("operator")
    }

    /// What the text of a file must match to declare this name.
    pub fn pattern(&self) -> Result<Regex> {
        let edge = if self.whole_word().is_some() { r"(?-u:\b)" } else { "" };
        Regex::new(&format!("{edge}{}{edge}", self.longest_word()))
            .map_err(|_| Error::limit("the name is too long. `grep` searches text."))
    }

    /// An ASCII word that stands whole in every text that declares this name.
    pub fn whole_word(&self) -> Option<&str> {
        Some(self.longest_word()).filter(|word| word.is_ascii() && !word.is_empty() && !self.has_wildcard())
    }

    fn longest_word(&self) -> &str {
        let words = self.last().split(|character: char| !character.is_alphanumeric() && character != '_');
        words.max_by_key(|word| word.len()).unwrap_or_default()
    }

    /// Every name that [`Name::could_be`] accepts, unless there is a wildcard.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        ["", "#", "$"].map(|sigil| format!("{sigil}{}", self.last())).into_iter().chain([self.written.clone()])
    }

    /// Whether a declaration with this name of its own could fit.
    pub fn could_be(&self, name: &str) -> bool {
        name == self.written || matches(self.last(), name)
    }

    pub fn fit(&self, path: &WorkPath, declaration: &Declaration) -> Option<Fit> {
        if declaration.qualified == self.written {
            return Some(Fit::Whole);
        }
        if declaration.name == self.written {
            return Some(Fit::Suffix);
        }
        if !matches(self.last(), &declaration.name) {
            return None;
        }
        let mut wanted = self.segments.iter().rev().skip(1);
        for owner in declaration.owner().into_iter().flat_map(|owners| owners.rsplit('.')) {
            match wanted.next() {
                None => return Some(Fit::Suffix),
                Some(segment) if !matches(segment, owner) => return None,
                Some(_) => {}
            }
        }
        let Some(package) = wanted.next() else { return Some(Fit::Whole) };
        let is_in_path = path.as_str().split(['/', '.']).any(|name| name.replace('-', "_") == *package);
        if is_in_path || matches!(package.as_str(), "crate" | "self" | "super") {
            Some(Fit::ByPath)
        } else {
            package.starts_with(char::is_lowercase).then_some(Fit::UnknownPackage)
        }
    }
}

fn split_receiver(written: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = written.split_once('(')?;
    let (receiver, after) = rest.split_once(')')?;
    let after = after.trim_start_matches(['.', ' ']);
    let before = if before.trim() == "func" { "" } else { before };
    ((before.is_empty() || before.ends_with('.')) && !after.is_empty()).then_some((before, receiver, after))
}

/// Drops type arguments and a parameter list.
fn without_brackets(text: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |character: &char| {
        depth += usize::from(matches!(character, '<' | '[' | '('));
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(matches!(character, '>' | ']' | ')')));
        is_outside
    };
    text.chars().filter(is_outside).collect()
}

/// `*` stands for any run of characters. The sigil of a private or PHP member may be left out.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else {
        return name == pattern || name.strip_prefix(['#', '$']) == Some(pattern);
    };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(written: &str) -> Option<Fit> {
        let declaration =
            Declaration { name: "find".into(), qualified: "Command.find".into(), ..Declaration::default() };
        Name::parse(written).fit(&WorkPath::new("cli-tools/command.rs").unwrap(), &declaration)
    }

    #[test]
    fn every_spelling_names_the_same_method() {
        let spellings = [
            "Command.find",
            "Command::find",
            "Command#find",
            "(*Command).find",
            "func (c *Command) find",
            "Command<T>::find",
            "Command[T].find(int, a.B)",
            "Command->find()",
            "Comm*.f*d",
        ];
        for written in spellings {
            assert_eq!(fit(written), Some(Fit::Whole), "{written}");
        }
    }

    #[test]
    fn owners_may_be_left_out_and_packages_added() {
        assert_eq!(fit("find"), Some(Fit::Suffix));
        assert_eq!(fit("cli_tools::Command::find"), Some(Fit::ByPath));
        assert_eq!(fit("cobra.(*Command).find"), Some(Fit::UnknownPackage));
        assert_eq!([fit("Other.find"), fit("Outer.Command.find"), fit("fin"), fit("")], [None; 4]);
    }
}
