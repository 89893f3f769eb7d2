//! JavaScript packages, from `node_modules`, checked against the lock file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pillion_workspace::manifest::{PackageJson, entries_of, text_of};
use serde_json::Value;

use super::search::{Candidate, Search};

const TEXT_LOCKS: [&str; 3] = ["pnpm-lock.yaml", "yarn.lock", "bun.lock"];

pub(super) fn find(search: &mut Search<'_>) {
    let manifests: Vec<_> = search
        .manifests(&["package.json"])
        .into_iter()
        .map(|file| (PackageJson::parse(&text_of(&file)), file))
        .collect();
    let declared: BTreeSet<&str> = manifests.iter().flat_map(|(manifest, _)| manifest.dependencies()).collect();
    let root = search.analysis.workspace.root.as_path();
    // Node looks in the folders above too, and a workspace can be one package of a larger repository.
    let folders: BTreeSet<&Path> = manifests.iter().flat_map(|(_, file)| file.ancestors().skip(1)).collect();
    let mut installed = BTreeSet::new();
    for folder in folders.iter().rev() {
        let hoisted = packages_in(&folder.join("node_modules/.pnpm/node_modules"));
        for (name, source) in packages_in(&folder.join("node_modules")).into_iter().chain(hoisted) {
            let is_hidden = !folder.starts_with(root) && installed.contains(&name);
            let Some(fit) = search.fit(&name, &[]).filter(|_| !is_hidden) else { continue };
            // A link that leads to no package is not followed.
            let Some(version) =
                PackageJson::parse(&text_of(&source.join("package.json"))).0["version"].as_str().map(str::to_owned)
            else {
                continue;
            };
            let (caveat, is_direct) = (lock_caveat(folder, &name, &version), declared.contains(&*name));
            installed.insert(name.clone());
            search.offer(
                fit,
                Candidate { name, version, source: Some(source), is_direct, caveat, ..Candidate::default() },
            );
        }
    }
    for name in declared.into_iter().filter(|name| !installed.contains(*name)) {
        if let Some(fit) = search.fit(name, &[]) {
            let (name, version) = (name.to_owned(), "any".to_owned());
            search.offer(
                fit,
                Candidate { name, version, remedy: "Install the project's packages.", ..Candidate::default() },
            );
        }
    }
}

fn packages_in(modules: &Path) -> Vec<(String, PathBuf)> {
    let visible = entries_of(modules).into_iter().filter(|(name, _)| !name.starts_with('.'));
    let unscoped = |(name, path): (String, PathBuf)| match name.starts_with('@') {
        true => entries_of(&path).into_iter().map(|(inner, path)| (format!("{name}/{inner}"), path)).collect(),
        false => vec![(name, path)],
    };
    visible.flat_map(unscoped).collect()
}

/// Says so when the nearest lock file at or above `folder` wants another version than the installed one.
fn lock_caveat(folder: &Path, name: &str, version: &str) -> Option<String> {
    let locks = ["package-lock.json"].into_iter().chain(TEXT_LOCKS);
    let (outer, lock) =
        folder.ancestors().find_map(|outer| Some((outer, locks.clone().find(|it| outer.join(it).is_file())?)))?;
    if TEXT_LOCKS.contains(&lock) {
        let text = text_of(&outer.join(lock));
        let is_stale = text.as_str().contains(&format!("{name}@")) && !pins(text.as_str(), name, version);
        return is_stale.then(|| format!("{version} is installed, but {lock} has another version"));
    }
    let place = folder.strip_prefix(outer).ok()?.join("node_modules").join(name).to_string_lossy().replace('\\', "/");
    let packages = json_of(&outer.join(lock));
    let locked = packages["packages"][place]["version"].as_str().filter(|locked| *locked != version)?;
    Some(format!("{version} is installed, but {lock} has {locked}"))
}

/// pnpm and Bun write `name@version`; Yarn writes `name@range:` with the version on the next line.
fn pins(lock: &str, name: &str, version: &str) -> bool {
    let prefix = format!("{name}@");
    let is_separator = |character: char| character.is_whitespace() || "\"',:()[]".contains(character);
    let next_lines = lock.lines().skip(1).chain([""]);
    lock.lines().zip(next_lines).any(|(line, next)| {
        let mut specifiers =
            line.split(is_separator).filter_map(|word| word.trim_start_matches('/').strip_prefix(&prefix));
        let is_version_line = || next.split(is_separator).filter(|word| !word.is_empty()).eq(["version", version]);
        specifiers.any(|specifier| specifier == version || specifier == "workspace" || is_version_line())
    })
}

fn json_of(file: &Path) -> Value {
    serde_json::from_str(text_of(file).as_str()).unwrap_or_default()
}
