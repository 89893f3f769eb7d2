//! JavaScript's imports: relative paths, `paths` of a tsconfig, and packages of the workspace.

use pillion_workspace::manifest::PackageJson;
use pillion_workspace::{WorkPath, pattern};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::{Module, Target, folders_around, join};
use crate::graph::{Graph, folder_of};
use crate::index::FileId;

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "d.ts"];
const SOURCE_FOLDERS: [&str; 4] = ["", "src", "source", "lib"];
const OUTPUT_FOLDERS: [&str; 6] = ["dist", "distribution", "build", "out", "lib", "esm"];

#[derive(Default)]
pub(super) struct Layout {
    /// By name: its folder, and its package.json.
    packages: FxHashMap<String, (String, Value)>,
    dependencies: FxHashSet<String>,
    aliases: Vec<Alias>,
}

/// A pattern with at most one `*`, which holds under `folder`, and the paths that it stands for.
struct Alias {
    folder: String,
    pattern: String,
    targets: Vec<String>,
}

/// How a specifier leads to its file.
pub enum Route {
    Relative,
    /// What follows `prefix` is a path under `base`, for the files under `scope`.
    Alias {
        prefix: String,
        base: String,
        scope: String,
    },
    /// A manifest in this folder names the file.
    Fixed {
        folder: String,
    },
}

impl Graph {
    pub(super) fn file_target(&self, file: FileId, specifier: &str) -> Target {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        match self.route(file, specifier) {
            Some((_, Some(file))) => Target::Found(Module::Scope(file, None)),
            None if self.is_library(specifier) => Target::Library,
            _ => Target::Unknown,
        }
    }

    /// None for a specifier that nothing ties to the workspace.
    pub fn route(&self, file: FileId, specifier: &str) -> Option<(Route, Option<FileId>)> {
        let (path, layout) = (self.snapshot[file].path.as_str(), self.layout());
        if matches!(specifier.split('/').next(), Some("." | "..")) {
            let target = join(folder_of(path), specifier);
            let package = || layout.packages.values().find(|(folder, _)| *folder == target);
            let entry = || package().and_then(|(folder, manifest)| self.package_entry(folder, manifest, ""));
            return Some((Route::Relative, self.source_file(&target).or_else(entry)));
        }
        let aliased = layout.aliases.iter().filter(|alias| path.starts_with(&alias.folder)).find_map(|alias| {
            let (prefix, rest) = match alias.pattern.split_once('*') {
                Some((prefix, suffix)) => (prefix, specifier.strip_prefix(prefix)?.strip_suffix(suffix)?),
                None => (alias.pattern == specifier).then_some(("", ""))?,
            };
            let found = |target| Some((target, self.source_file(&str::replace(target, '*', rest))?));
            let (target, file) = alias.targets.iter().map(String::as_str).find_map(found)?;
            let base = target.strip_suffix('*').filter(|base| base.is_empty() || base.ends_with('/'));
            let route = match base.filter(|_| alias.pattern.ends_with('*')) {
                Some(base) => Route::Alias { prefix: prefix.into(), base: join(base, ""), scope: alias.folder.clone() },
                None => Route::Fixed { folder: alias.folder.clone() },
            };
            Some((route, Some(file)))
        });
        let (name, inner) = split_package(specifier);
        if aliased.is_some() || self.is_library(specifier) && !layout.packages.contains_key(name) {
            aliased
        } else if let Some((folder, manifest)) = layout.packages.get(name) {
            Some((Route::Fixed { folder: folder.clone() }, self.package_entry(folder, manifest, inner)))
        } else {
            // A bundler's alias, such as `@/a` or `~/a`, usually stands for a source folder around the importer.
            let rest = specifier.trim_start_matches(['@', '~', '#', '$', '/']);
            let mut roots = folders_around(path).flat_map(|scope| ["", "src"].map(|it| (scope, join(scope, it))));
            roots.find_map(|(scope, base)| {
                let (file, prefix) =
                    (self.source_file(&join(&base, rest))?, &specifier[..specifier.len() - rest.len()]);
                Some((Route::Alias { prefix: prefix.into(), base, scope: scope.into() }, Some(file)))
            })
        }
    }

    fn is_library(&self, specifier: &str) -> bool {
        let is_dependency = self.layout().dependencies.contains(split_package(specifier).0);
        is_dependency || !specifier.contains('/') || specifier.starts_with("node:")
    }

    fn layout(&self) -> &Layout {
        self.modules.node.get_or_init(|| self.node_layout())
    }

    fn package_entry(&self, folder: &str, manifest: &Value, inner: &str) -> Option<FileId> {
        let exports = &manifest["exports"];
        let mut declared = strings_in(&exports[format!(".{inner}")]);
        if inner.is_empty() {
            declared.extend(
                [&manifest["source"], &manifest["module"], &manifest["main"], exports].into_iter().flat_map(strings_in),
            );
        }
        let customary = SOURCE_FOLDERS.iter().map(|source| join(&join(folder, source), inner));
        declared.into_iter().map(|entry| join(folder, entry)).chain(customary).find_map(|path| self.source_file(&path))
    }

    /// The files that a package.json hands to its users.
    pub fn package_entries(&self) -> Vec<FileId> {
        let entries = |(folder, manifest): &(String, Value)| {
            let fields =
                ["source", "module", "main", "types", "browser", "bin", "exports"].map(|field| &manifest[field]);
            let declared =
                fields.into_iter().flat_map(strings_in).filter_map(|entry| self.source_file(&join(folder, entry)));
            Vec::from_iter(declared.chain(self.package_entry(folder, manifest, "")))
        };
        self.layout().packages.values().flat_map(entries).collect()
    }

    /// The file that a path means, or the source that a build makes it from.
    fn source_file(&self, path: &str) -> Option<FileId> {
        self.file_at(path).or_else(|| {
            let names: Vec<&str> = path.split('/').collect();
            let output = names.iter().rposition(|name| OUTPUT_FOLDERS.contains(name))?;
            let (folder, rest) = (names[..output].join("/"), names[output + 1..].join("/"));
            SOURCE_FOLDERS.iter().find_map(|source| self.file_at(&join(&join(&folder, source), &rest)))
        })
    }

    fn file_at(&self, path: &str) -> Option<FileId> {
        self.snapshot.id_of(path).or_else(|| {
            // TypeScript imports `a.ts` as `a.js`.
            let stem = EXTENSIONS.iter().rev().find_map(|extension| path.strip_suffix(extension)?.strip_suffix('.'));
            let with_extension = |stem: &str| {
                EXTENSIONS.iter().find_map(|extension| self.snapshot.id_of(&format!("{stem}.{extension}")))
            };
            let component = |stem: &str| self.snapshot.id_of(&format!("{stem}.vue"));
            let index = || join(path, "index");
            with_extension(stem.unwrap_or(path))
                .or_else(|| component(path))
                .or_else(|| with_extension(&index()))
                .or_else(|| component(&index()))
        })
    }

    fn node_layout(&self) -> Layout {
        let parsed = |wants: fn(&str) -> bool| {
            self.manifests(|path| wants(path.file_name())).into_iter().filter_map(|(folder, text)| {
                Some((folder, jsonc_parser::parse_to_serde_value::<Value>(&text, &Default::default()).ok()?))
            })
        };
        let mut layout = Layout::default();
        let mut add_aliases = |folder: &str, base: &str, table: &Value| {
            for (pattern, targets) in table.as_object().into_iter().flatten() {
                let targets = strings_in(targets).into_iter().map(|target| join(base, target)).collect();
                layout.aliases.push(Alias { folder: folder.to_owned(), pattern: pattern.clone(), targets });
            }
        };
        for (folder, configuration) in parsed(|name| name.ends_with(".json") && name.get(1..8) == Some("sconfig")) {
            let options = &configuration["compilerOptions"];
            let base = options["baseUrl"].as_str();
            if base.is_some() {
                add_aliases(&folder, &join(&folder, base.unwrap_or("")), &serde_json::json!({ "*": "*" }));
            }
            add_aliases(&folder, &join(&folder, base.unwrap_or("")), &options["paths"]);
        }
        let manifests: Vec<_> = self
            .manifests(|path| path.file_name() == "package.json")
            .into_iter()
            .map(|(folder, text)| (folder, PackageJson::parse(&text)))
            .collect();
        manifests.iter().for_each(|(folder, manifest)| add_aliases(folder, folder, &manifest.0["imports"]));
        for (folder, _) in self.manifests(|path| path.file_name().starts_with("svelte.config.")) {
            // SvelteKit writes its aliases to a tsconfig that git ignores.
            add_aliases(&folder, &folder, &serde_json::json!({ "$lib": "src/lib", "$lib/*": "src/lib/*" }));
        }
        for (folder, text) in self.manifests(is_runner_settings) {
            aliases_in(&text).into_iter().for_each(|table| add_aliases(&folder, &folder, &table));
        }
        layout.aliases.sort_by_key(|alias| std::cmp::Reverse((alias.folder.len(), alias.pattern.len())));
        for (folder, manifest) in manifests {
            layout.dependencies.extend(manifest.dependencies().map(str::to_owned));
            let name = manifest.0["name"].as_str().map_or_else(|| format!("./{folder}"), str::to_owned);
            layout.packages.entry(name).or_insert((folder, manifest.0));
        }
        layout
    }
}

/// The name of a package, and the path in it with its first `/`.
fn split_package(specifier: &str) -> (&str, &str) {
    let name_end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(name_end.map_or(specifier.len(), |(end, _)| end))
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

/// The settings of jest, vitest, vite or mocha.
pub fn is_runner_settings(path: &WorkPath) -> bool {
    pattern!(r"^(?:(?:jest|vitest|vite)\.config\.\w+|\.mocharc\.\w+|package\.json)$").is_match(path.file_name())
}

/// The entries of jest's `moduleNameMapper` and vite's `alias`, as tsconfig.json would write them. The code is not run.
fn aliases_in(settings: &str) -> Vec<Value> {
    let tables = pattern!(r#"\b(moduleNameMapper|alias)["']?\s*:\s*\{([^}]*)\}"#).captures_iter(settings);
    let entry = pattern!(r#"(?:["']([^"'\n]+)["']|([\w$]+))\s*:[^"'\n]*["']([^"'\n]+)["']"#);
    let aliases = tables.flat_map(|table| {
        let (_, [kind, entries]) = table.extract();
        entry.captures_iter(entries).filter_map(move |found| {
            let (from, to) = (found.get(1).or(found.get(2))?.as_str(), found[3].trim_start_matches("<rootDir>"));
            if kind == "alias" {
                return Some(serde_json::json!({ from: to, format!("{from}/*"): format!("{to}/*") }));
            }
            let from = from
                .trim_start_matches('^')
                .trim_end_matches('$')
                .replace("(.*)", "*")
                .replace("(.+)", "*")
                .replace('\\', "");
            Some(serde_json::json!({ from: to.replace("$1", "*") }))
        })
    });
    aliases.collect()
}
