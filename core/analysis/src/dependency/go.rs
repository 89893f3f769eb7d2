//! Go modules, from go.mod and the module cache or `vendor`, and Go's standard library.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pillion_workspace::manifest::{GoMod, entries_of, text_of};
use pillion_workspace::process;

use super::search::{Candidate, Search, existing_under};

const GO_ENV_TIME: Duration = Duration::from_secs(10);

pub(super) fn find(search: &mut Search<'_>) {
    if !search.has_file_ending(".go") && search.manifests(&["go.mod"]).is_empty() {
        return;
    }
    let [goroot, cache] = go_folders(search);
    for manifest in search.manifests(&["go.mod"]) {
        let folder = manifest.parent().unwrap_or(&manifest);
        let (text, work_file) = (text_of(&manifest), work_file(search, folder));
        for words in GoMod(text.as_str()).directives("require") {
            let [name, version, ..] = words[..] else { continue };
            let Some(fit) = search.fit(name, &[short_name(name)]) else { continue };
            let cached =
                |name: &str, version: &str| existing_under(cache.as_ref()?, &escaped(&format!("{name}@{version}")));
            let (version, source) =
                match work_file.iter().chain([&manifest]).find_map(|file| replacement(file, name, version)) {
                    Some(Replacement::Folder(local)) => {
                        ("local".to_owned(), Some(local).filter(|it| it.join("go.mod").is_file()))
                    }
                    Some(Replacement::Module(other, version)) => (version.clone(), cached(&other, &version)),
                    None => (version.to_owned(), cached(name, version)),
                };
            let source = work_file
                .iter()
                .filter_map(|file| file.parent())
                .chain([folder])
                .find_map(|it| vendored(it, name, &version))
                .or(source);
            let is_direct = !words.contains(&GoMod::INDIRECT);
            search.offer(
                fit,
                Candidate {
                    name: name.to_owned(),
                    version,
                    source,
                    is_direct,
                    remedy: "Run `go mod download`.",
                    ..Candidate::default()
                },
            );
        }
    }
    let Some(goroot) = goroot else { return };
    let version = text_of(&goroot.join("VERSION")).line(1).to_owned();
    let packages = entries_of(&goroot.join("src")).into_iter().filter(|(_, path)| path.is_dir());
    for (name, source) in packages.chain([("std".to_owned(), goroot.join("src"))]) {
        if let Some(fit) = search.fit(&name, &[]) {
            search.offer(
                fit,
                Candidate {
                    name,
                    version: version.clone(),
                    source: Some(source),
                    is_direct: true,
                    ..Candidate::default()
                },
            );
        }
    }
}

/// Found as go finds it. It is often ignored by git, so the inventory may lack it.
fn work_file(search: &Search<'_>, module: &Path) -> Option<PathBuf> {
    match search.environment().get("GOWORK") {
        Some("off") => None,
        None | Some("auto") => module.ancestors().map(|folder| folder.join("go.work")).find(|file| file.is_file()),
        Some(file) => Some(file.into()),
    }
}

enum Replacement {
    Folder(PathBuf),
    Module(String, String),
}

fn replacement(file: &Path, name: &str, version: &str) -> Option<Replacement> {
    let text = text_of(file);
    let mut replacements = GoMod(text.as_str()).directives("replace");
    // One that names a version outranks one that does not.
    replacements.sort_by_key(|words| words.get(1) == Some(&"=>"));
    replacements.iter().find_map(|words| {
        let (old, new) = words.split_at(words.iter().position(|word| *word == "=>")?);
        match new[1..] {
            _ if old != [name] && old != [name, version] => None,
            [folder] => Some(Replacement::Folder(file.parent()?.join(folder))),
            [module, version, ..] => Some(Replacement::Module(module.to_owned(), version.to_owned())),
            [] => None,
        }
    })
}

/// `go mod vendor` writes beside go.mod, and `go work vendor` beside go.work.
fn vendored(folder: &Path, name: &str, version: &str) -> Option<PathBuf> {
    let listing = text_of(&folder.join("vendor/modules.txt"));
    let is_listed =
        listing.as_str().lines().any(|line| line.starts_with(&format!("# {name} ")) && line.ends_with(version));
    existing_under(folder, &format!("vendor/{name}")).filter(|_| is_listed)
}

/// `yaml` for `gopkg.in/yaml.v3`, `chi` for `github.com/go-chi/chi/v5`.
fn short_name(module: &str) -> &str {
    let is_major = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let unversioned =
        module.rsplit_once(['/', '.']).filter(|(_, last)| is_major(last)).map_or(module, |(rest, _)| rest);
    unversioned.rsplit('/').next().unwrap_or(module)
}

/// The cache spells a capital as `!` and its small letter, for file systems that ignore case.
fn escaped(path: &str) -> String {
    path.chars()
        .flat_map(|it| [it.is_ascii_uppercase().then_some('!'), Some(it.to_ascii_lowercase())])
        .flatten()
        .collect()
}

/// GOROOT and GOMODCACHE. The user's own `go` knows them best; it runs outside the workspace, so no go.mod can make it
/// switch to or download another toolchain.
fn go_folders(search: &Search<'_>) -> [Option<PathBuf>; 2] {
    let (environment, workspace) = (search.environment(), &search.analysis.workspace);
    let go = process::find_outside("go", environment, workspace.root.as_path());
    let output =
        go.and_then(|go| process::command(go, environment, workspace.state_folder())).and_then(|mut command| {
            command.args(["env", "GOROOT", "GOMODCACHE"]).env("GOTOOLCHAIN", "local");
            process::run(command, &[], GO_ENV_TIME, &search.analysis.cancellation)
                .ok()
                .filter(|run| run.status.success())
        });
    let printed = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let folder = |line, variable| printed.lines().nth(line).or_else(|| environment.get(variable)).map(PathBuf::from);
    let gopath = search.folder_from("GOPATH", "go").and_then(|paths| std::env::split_paths(&paths).next());
    [folder(0, "GOROOT"), folder(1, "GOMODCACHE").or(gopath.map(|gopath| gopath.join("pkg/mod")))]
}
