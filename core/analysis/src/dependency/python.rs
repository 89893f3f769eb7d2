//! Python distributions, from the project's environment, checked against its lock file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pillion_workspace::manifest::{entries_of, text_of, toml_of};
use pillion_workspace::{WorkPath, python};

use super::search::{Candidate, Search, existing_under, locked_packages};

const REMEDY: &str = "Install it in the project's environment, and not as an editable package.";
const LOCKS: [&str; 4] = ["uv.lock", "poetry.lock", "pdm.lock", "requirements.txt"];

pub(super) fn find(search: &mut Search<'_>) {
    if !search.has_file_ending(".py") {
        return;
    }
    let locked = locked_versions(search);
    let mut installed = BTreeSet::new();
    for site in site_folders(search) {
        for (entry, metadata) in entries_of(&site) {
            let stem = entry.strip_suffix(".dist-info").or(entry.strip_suffix(".egg-info"));
            let Some((name, rest)) = stem.and_then(|stem| stem.split_once('-')) else { continue };
            let (name, version) = (normalised(name), rest.split('-').next().unwrap_or(rest).to_owned());
            let own = top_level(&site, &metadata);
            let modules: Vec<&str> = own.iter().map(|path| path.as_str().trim_end_matches(".py")).collect();
            // An earlier folder hides a later one, as it does from `import`.
            let Some(fit) = search.fit(&name, &modules).filter(|_| installed.insert(name.clone())) else { continue };
            let pins: Vec<_> = locked.iter().filter(|(locked, ..)| *locked == name).collect();
            let other = pins.first().filter(|_| !pins.iter().any(|(_, locked, _)| *locked == version));
            let caveat = other.map(|(_, locked, lock)| format!("{version} is installed, but {lock} has {locked}"));
            let (source, only) = match &own[..] {
                [] => (None, Vec::new()),
                [package] if !package.as_str().ends_with(".py") => {
                    (existing_under(&site, package.as_str()), Vec::new())
                }
                _ => (Some(site.clone()), own.clone()),
            };
            search.offer(fit, Candidate { name, version, source, only, caveat, is_direct: true, remedy: REMEDY });
        }
    }
    for (name, version, _) in locked.into_iter().filter(|(name, ..)| !installed.contains(name)) {
        if let Some(fit) = search.fit(&name, &[]) {
            search.offer(fit, Candidate { name, version, remedy: REMEDY, ..Candidate::default() });
        }
    }
}

fn site_folders(search: &mut Search<'_>) -> Vec<PathBuf> {
    let manifests = search.manifests(&["pyproject.toml", "setup.py", "requirements.txt", "Pipfile"]);
    let folders = manifests.iter().filter_map(|file| file.parent());
    let folders: Vec<&Path> = [search.analysis.workspace.root.as_path()].into_iter().chain(folders).collect();
    // The name may be another ecosystem's, so this is an error only if none has it.
    python::sites(search.analysis, &folders).unwrap_or_else(|failure| {
        search.failure = Some(failure);
        Vec::new()
    })
}

/// The packages and modules that a distribution put in `site`.
fn top_level(site: &Path, metadata: &Path) -> Vec<WorkPath> {
    let (record, listed) = (text_of(&metadata.join("RECORD")), text_of(&metadata.join("top_level.txt")));
    let files = record.as_str().lines().filter_map(|line| line.split(',').next());
    let sources =
        files.filter(|file| file.ends_with(".py") || file.ends_with(".pyi")).filter_map(|file| file.split('/').next());
    let listed = listed.as_str().lines().flat_map(|name| [name.to_owned(), format!("{name}.py")]);
    let names: BTreeSet<String> = sources.map(str::to_owned).chain(listed).collect();
    let is_own = |name: &&String| !name.starts_with("__editable__") && existing_under(site, name).is_some();
    names.iter().filter(is_own).filter_map(|name| WorkPath::new(name)).filter(|path| !path.is_root()).collect()
}

/// Name, version, and the lock file's name.
fn locked_versions(search: &Search<'_>) -> Vec<(String, String, &'static str)> {
    let mut locked = Vec::new();
    for (lock, file) in
        LOCKS.into_iter().flat_map(|lock| search.manifests(&[lock]).into_iter().map(move |file| (lock, file)))
    {
        let (table, text) = (toml_of(&file), text_of(&file));
        let requirements = text.as_str().lines().filter(|_| lock.ends_with(".txt")).filter_map(|line| {
            let (name, version) = line.split('#').next()?.split(';').next()?.split_once("==")?;
            Some((name.split('[').next()?.trim(), version.split_whitespace().next().filter(|it| !it.contains('*'))?))
        });
        let pins = locked_packages(&table).map(|(name, version, _)| (name, version)).chain(requirements);
        locked.extend(pins.map(|(name, version)| (normalised(name), version.to_owned(), lock)));
    }
    locked
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
