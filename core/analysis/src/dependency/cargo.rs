//! Crates, from Cargo.lock and Cargo's registry cache, its git checkouts or `vendor`.

use std::path::{Path, PathBuf};

use pillion_workspace::manifest::{CargoManifest, entries_of, toml_of};

use super::search::{Candidate, Search, existing_under, locked_packages};

/// How far below the top of a git checkout a crate is looked for.
const MAX_CRATE_DEPTH: usize = 4;

pub(super) fn find(search: &mut Search<'_>) {
    let home = search.folder_from("CARGO_HOME", ".cargo").unwrap_or_default();
    for manifest in search.manifests(&["Cargo.toml"]) {
        // Libraries often ignore their lock file, so it is found through the manifest beside it.
        let folder = manifest.parent().unwrap_or(&manifest);
        let lock = toml_of(&folder.join("Cargo.lock"));
        let members = locked_packages(&lock).filter(|(.., package)| package.get("source").is_none());
        let lists = members.filter_map(|(.., member)| member.get("dependencies")?.as_array());
        let direct: Vec<&str> = lists.flatten().filter_map(toml::Value::as_str).collect();
        for (name, version, package) in locked_packages(&lock) {
            let Some(origin) = package.get("source").and_then(toml::Value::as_str) else { continue };
            let Some(fit) = search.fit(name, &[]) else { continue };
            let versioned = format!("{name}-{version}");
            let vendored =
                [&versioned, name].into_iter().filter_map(|it| existing_under(folder, &format!("vendor/{it}")));
            let source = vendored.into_iter().find(|folder| is_crate(folder, name, version)).or_else(|| {
                match origin.strip_prefix("git+").and_then(|url| url.rsplit_once('#')) {
                    Some((_, commit)) => checked_out(&home, commit, name, version),
                    None => {
                        entries_of(&home.join("registry/src")).iter().find_map(|(_, it)| existing_under(it, &versioned))
                    }
                }
            });
            let is_direct = direct.iter().any(|it| *it == name || it.split(' ').take(2).eq([name, version]));
            let (name, version) = (name.to_owned(), version.to_owned());
            search.offer(
                fit,
                Candidate { name, version, source, is_direct, remedy: "Run `cargo fetch`.", ..Candidate::default() },
            );
        }
    }
}

/// A checkout is named by the start of its commit, and may hold several crates.
fn checked_out(home: &Path, commit: &str, name: &str, version: &str) -> Option<PathBuf> {
    let checkouts =
        entries_of(&home.join("git/checkouts")).into_iter().flat_map(|(_, repository)| entries_of(&repository));
    let walk = |checkout| ignore::WalkBuilder::new(checkout).parents(false).max_depth(Some(MAX_CRATE_DEPTH)).build();
    let entries = checkouts.filter(|(start, _)| commit.starts_with(start)).flat_map(|(_, checkout)| walk(checkout));
    entries.flatten().map(ignore::DirEntry::into_path).find(|folder| is_crate(folder, name, version))
}

fn is_crate(folder: &Path, name: &str, version: &str) -> bool {
    let manifest = CargoManifest::of(folder);
    let field = |key| manifest.field("package", key);
    // A member of a workspace can inherit its version.
    field("name") == Some(name) && field("version").is_none_or(|own| own == version)
}
