//! Matches a name against what each ecosystem's manifests list, and picks one candidate.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pillion_os::Environment;
use pillion_protocol::suggest;
use pillion_workspace::{Error, Result, Root, WorkPath};

use super::{Dependency, maven};
use crate::Analysis;

pub(super) struct Search<'a> {
    pub analysis: &'a Analysis,
    /// Why some place could not be looked in.
    pub failure: Option<Error>,
    wanted: &'a str,
    files: Vec<WorkPath>,
    /// Every name that was considered, for suggestions.
    seen: BTreeSet<String>,
    candidates: Vec<(Fit<'a>, Candidate)>,
}

/// How one of a dependency's names fits the start of what was asked for.
#[derive(Clone, Copy)]
pub(super) struct Fit<'a> {
    length: usize,
    is_full_name: bool,
    version: Option<&'a str>,
    path: &'a str,
}

#[derive(Default)]
pub(super) struct Candidate {
    pub name: String,
    pub version: String,
    /// The folder or source jar, if it is on this machine.
    pub source: Option<PathBuf>,
    /// What would put it there, as a sentence.
    pub remedy: &'static str,
    /// The workspace itself asks for it, so it outranks versions that only other dependencies use.
    pub is_direct: bool,
    pub caveat: Option<String>,
    pub only: Vec<WorkPath>,
}

impl<'a> Search<'a> {
    pub fn new(analysis: &'a Analysis, wanted: &'a str) -> Result<Self> {
        let files = analysis.workspace.files.all().into_iter().map(|(path, _)| path).collect();
        Ok(Search { analysis, failure: None, wanted, files, seen: BTreeSet::new(), candidates: Vec::new() })
    }

    pub fn environment(&self) -> &'a Environment {
        &self.analysis.caller.environment
    }

    /// A variable's folder, else `default` under the home folder.
    pub fn folder_from(&self, variable: &str, default: &str) -> Option<PathBuf> {
        self.environment().get(variable).map(PathBuf::from).or_else(|| Some(self.environment().home()?.join(default)))
    }

    pub fn has_file_ending(&self, suffix: &str) -> bool {
        self.files.iter().any(|file| file.as_str().ends_with(suffix))
    }

    /// The workspace's files with these names, outermost first. Those of vendored code and test data are not its own.
    pub fn manifests(&self, names: &[&str]) -> Vec<PathBuf> {
        let is_foreign = |folder: &str| matches!(folder, "node_modules" | "vendor" | "testdata");
        let named = self.files.iter().filter(|file| names.contains(&file.file_name()));
        let mut own: Vec<_> = named.filter(|file| !file.as_str().split('/').any(is_foreign)).collect();
        own.sort_by_key(|file| file.as_str().matches('/').count());
        own.into_iter().map(|file| self.analysis.workspace.root.join(file)).collect()
    }

    /// Case, `-`, `_` and `.` are alike, as package registries treat them.
    pub fn fit(&mut self, name: &str, short_names: &[&str]) -> Option<Fit<'a>> {
        self.seen.insert(name.to_owned());
        let plain = |byte: u8| if matches!(byte, b'_' | b'.') { b'-' } else { byte.to_ascii_lowercase() };
        let fit = |known: &str| {
            let (start, rest) = self.wanted.split_at_checked(known.len())?;
            let (version, path) = rest.split_once('/').unwrap_or((rest, ""));
            let is_alike = !known.is_empty() && start.bytes().map(plain).eq(known.bytes().map(plain));
            let version = if version.is_empty() { None } else { Some(version.strip_prefix('@')?) };
            is_alike.then_some(Fit { length: known.len(), is_full_name: known == name, version, path })
        };
        fit(name).or_else(|| short_names.iter().find_map(|short| fit(short)))
    }

    pub fn offer(&mut self, fit: Fit<'a>, candidate: Candidate) {
        let is_same =
            |(_, other): &&mut (Fit<'_>, Candidate)| other.name == candidate.name && other.version == candidate.version;
        match self.candidates.iter_mut().find(is_same) {
            Some((_, earlier)) => {
                earlier.is_direct |= candidate.is_direct;
                earlier.source = earlier.source.take().or(candidate.source);
            }
            None => self.candidates.push((fit, candidate)),
        }
    }

    /// The one dependency that was meant, and the rest of what was asked for.
    pub fn finish(self) -> Result<(Dependency, &'a str)> {
        let Search { analysis, wanted, seen, mut candidates, failure, .. } = self;
        if let Some(failure) = failure.filter(|_| candidates.iter().all(|(_, it)| it.source.is_none())) {
            return Err(failure);
        }
        let list = |candidates: &[(Fit<'_>, Candidate)]| {
            candidates.iter().map(|(_, it)| format!("{}@{}", it.name, it.version)).collect::<Vec<_>>().join(", ")
        };
        let (all, longest) = (list(&candidates), candidates.iter().map(|(fit, _)| fit.length).max());
        let is_version = |asked: &str, version: &str| asked.trim_start_matches('v') == version.trim_start_matches('v');
        candidates.retain(|(fit, it)| {
            Some(fit.length) == longest && fit.version.is_none_or(|asked| is_version(asked, &it.version))
        });
        let best = candidates.iter().map(|(fit, it)| (fit.is_full_name, it.is_direct)).max();
        candidates.retain(|(fit, it)| Some((fit.is_full_name, it.is_direct)) == best);
        if candidates.len() > 1 {
            return Err(Error::ambiguous(format!("`{wanted}` could mean {}. Name one of them.", list(&candidates))));
        }
        let Some((fit, Candidate { name, version, source, remedy, caveat, only, .. })) = candidates.pop() else {
            return Err(if all.is_empty() {
                unknown(wanted, &seen)
            } else {
                Error::not_found(format!("the workspace does not use that version. Name {all}."))
            });
        };
        let source = source.ok_or_else(|| {
            Error::unavailable(format!("the source of {name}@{version} is not on this machine. {remedy}"))
        })?;
        let folder =
            if source.is_file() { maven::unpack(&source, &analysis.workspace.shared_state_folder())? } else { source };
        Ok((Dependency { name, version, root: Root::new(&folder)?, caveat, only }, fit.path))
    }
}

/// The `[[package]]` tables of a Cargo, uv, Poetry or PDM lock file.
pub(super) fn locked_packages(lock: &toml::Table) -> impl Iterator<Item = (&str, &str, &toml::Value)> {
    let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
    packages.filter_map(|package| Some((package.get("name")?.as_str()?, package.get("version")?.as_str()?, package)))
}

/// `relative` under `folder`, if it exists and stays there: a manifest's text must not lead anywhere else.
pub(super) fn existing_under(folder: &Path, relative: &str) -> Option<PathBuf> {
    let root = Root::new(folder).ok()?;
    WorkPath::new(relative)?;
    Some(root.join(&root.resolve(relative).ok()?)).filter(|path| path.exists())
}

fn unknown(wanted: &str, seen: &BTreeSet<String>) -> Error {
    let mut starts = wanted.match_indices('/').map(|(end, _)| &wanted[..end]).chain([wanted]);
    let nearest = |start| Some(suggest::nearest(start, seen.iter().map(String::as_str), 3)).filter(|it| !it.is_empty());
    Error::not_found(match starts.find_map(nearest) {
        Some(nearest) => format!("no dependency matches `{wanted}`. Nearest: {}", nearest.join(", ")),
        None => format!(
            "no dependency matches `{wanted}`. Name one from go.mod, Cargo.lock, node_modules, the Python environment, \
             or the Maven or Gradle build."
        ),
    })
}
