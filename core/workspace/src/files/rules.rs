//! Decides which entries of a folder are ignored: by git's rules as gix reads them, and by `.ignore` as ripgrep does.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::{BString, ByteSlice, ByteVec};
use gix::ignore::Search;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::repository::{Repository, add_rules};

pub(super) const GIT_RULES: &str = ".gitignore";
pub(super) const OWN_RULES: &str = ".ignore";

/// What holds for the entries of one folder.
#[derive(Clone)]
pub(super) struct Rules {
    pub(super) folder: PathBuf,
    repository: Arc<Repository>,
    /// The folder as git spells it: empty, or ending in a slash.
    prefix: BString,
    /// The outermost first, each with the length of its own folder's prefix.
    git: Vec<(usize, Arc<Search>)>,
    /// They outrank git's, and hide tracked files too.
    own: Vec<Arc<Gitignore>>,
    /// The folder is ignored as a whole, so only what git tracks in it counts.
    pub(super) is_ignored: bool,
}

impl Rules {
    pub(super) fn at_top(repository: Arc<Repository>) -> Rules {
        let (folder, prefix) = (repository.worktree.clone(), BString::default());
        Rules { folder, repository, prefix, git: Vec::new(), own: Vec::new(), is_ignored: false }
    }

    /// For a folder that is the top of another repository, where the outer one has no say.
    pub(super) fn nested(self, repository: Arc<Repository>) -> Rules {
        Rules { own: self.own, ..Rules::at_top(repository) }
    }

    /// Adds the folder's own files of rules, which `read` gives by name.
    pub fn with_files(mut self, mut read: impl FnMut(&str) -> Option<Vec<u8>>) -> Rules {
        if let Some(text) = read(GIT_RULES) {
            let mut rules = Search::default();
            add_rules(&mut rules, &text);
            self.git.push((self.prefix.len(), rules.into()));
        }
        if let Some(text) = read(OWN_RULES) {
            let mut rules = GitignoreBuilder::new(&self.folder);
            for line in text.to_str_lossy().trim_start_matches('\u{feff}').lines() {
                // A malformed line is skipped, as in ripgrep and git.
                let _ = rules.add_line(None, line);
            }
            self.own.extend(rules.build().ok().map(Arc::new));
        }
        self
    }

    /// For a subfolder, before its own files are added.
    pub fn descend(&self, name: &Path) -> Rules {
        let mut prefix = self.spelled(name);
        prefix.push_byte(b'/');
        Rules { folder: self.folder.join(name), prefix, is_ignored: self.ignores(name, true), ..self.clone() }
    }

    /// By the patterns alone, whatever is tracked.
    pub fn ignores(&self, name: &Path, is_folder: bool) -> bool {
        let by_git = || {
            let (path, case) = (self.spelled(name), self.repository.case);
            let innermost_first = self.git.iter().rev().map(|(start, rules)| (*start, &**rules));
            let mut lists = innermost_first.chain([(0, &self.repository.excludes)]);
            let found = lists.find_map(|(start, rules)| {
                rules.pattern_matching_relative_path(path[start..].as_bstr(), Some(is_folder), case)
            });
            found.is_some_and(|found| !found.pattern.is_negative())
        };
        self.is_ignored || self.own_verdict(name, is_folder).unwrap_or_else(by_git)
    }

    /// Whether git tracks it or something in it, and no `.ignore` hides it.
    pub(super) fn keeps_as_tracked(&self, name: &Path, is_folder: bool) -> bool {
        let (path, repository) = (self.spelled(name), &self.repository);
        let is_tracked = repository.tracks(path.as_bstr()) || is_folder && repository.tracks_under(path.as_bstr());
        is_tracked && self.own_verdict(name, is_folder) != Some(true)
    }

    fn own_verdict(&self, name: &Path, is_folder: bool) -> Option<bool> {
        let mut verdicts = self.own.iter().rev().map(|rules| rules.matched(self.folder.join(name), is_folder));
        verdicts.find(|verdict| !verdict.is_none()).map(|verdict| verdict.is_ignore())
    }

    fn spelled(&self, name: &Path) -> BString {
        [self.prefix.as_slice(), name.as_os_str().as_encoded_bytes()].concat().into()
    }
}
