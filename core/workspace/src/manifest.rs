//! Reads the files in which a project describes itself.

use std::path::{Path, PathBuf};

use crate::Text;
use crate::disk::read_text;

/// A Cargo.toml. One that is not valid has nothing in it.
pub struct CargoManifest(toml::Table);

/// A package.json. Null when it is not JSON.
pub struct PackageJson(pub serde_json::Value);

/// A go.mod or go.work.
pub struct GoMod<'a>(pub &'a str);

fn strings(list: Option<&toml::Value>) -> impl Iterator<Item = &str> {
    list.and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str)
}

fn package_of<'a>(name: &'a str, entry: &'a toml::Value) -> &'a str {
    entry.get("package").and_then(toml::Value::as_str).unwrap_or(name)
}

impl CargoManifest {
    pub fn parse(text: &str) -> CargoManifest {
        CargoManifest(text.parse().unwrap_or_default())
    }

    pub fn of(folder: &Path) -> CargoManifest {
        CargoManifest::parse(&text_of(&folder.join("Cargo.toml")))
    }

    /// None also for a field that is inherited.
    pub fn field(&self, section: &str, key: &str) -> Option<&str> {
        self.0.get(section)?.get(key)?.as_str()
    }

    pub fn table(&self) -> &toml::Table {
        &self.0
    }

    pub fn is_workspace(&self) -> bool {
        self.0.contains_key("workspace")
    }

    /// Each as the code names it, with its package's name.
    pub fn dependencies(&self) -> impl Iterator<Item = (String, String)> {
        self.entries().map(|(name, entry)| (name.replace('-', "_"), package_of(name, entry).to_owned()))
    }

    /// Each feature that it always turns on in a dependency, after that dependency's package.
    pub fn features_required(&self) -> impl Iterator<Item = (&str, &str)> {
        let required =
            self.entries().filter(|(_, entry)| entry.get("optional").and_then(toml::Value::as_bool) != Some(true));
        required.flat_map(|(name, entry)| strings(entry.get("features")).map(move |it| (package_of(name, entry), it)))
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &toml::Value)> {
        let targets = self.0.get("target").and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::values);
        let tables =
            std::iter::once(&self.0).chain(targets.chain(self.0.get("workspace")).filter_map(toml::Value::as_table));
        let sections = tables.flatten().filter(|(key, _)| key.ends_with("dependencies"));
        sections.filter_map(|(_, section)| section.as_table()).flatten()
    }

    /// Whether this workspace lists the folder, which is given from its root.
    pub fn has_member(&self, folder: &str) -> bool {
        let lists = |key: &str| {
            let mut globs = strings(self.0.get("workspace").and_then(|workspace| workspace.get(key)));
            globs.any(|glob| globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(folder)))
        };
        folder.is_empty() || lists("members") && !lists("exclude")
    }

    /// Whether plain `cargo test` runs the tests of a target, such as the `test` named `live`.
    pub fn tests_by_default(&self, kind: &str, name: &str) -> bool {
        let mut targets = self.0.get(kind).and_then(toml::Value::as_array).into_iter().flatten();
        let target = targets.find(|target| target.get("name").and_then(toml::Value::as_str) == Some(name));
        let (mut enabled, mut next) = (vec!["default"], 0);
        while let Some(feature) = enabled.get(next) {
            let implied = strings(self.0.get("features").and_then(|features| features.get(feature)))
                .filter(|it| !enabled.contains(it));
            enabled.extend(implied.collect::<Vec<_>>());
            next += 1;
        }
        let is_tested =
            target.and_then(|target| target.get("test")?.as_bool()).unwrap_or(matches!(kind, "test" | "bin"));
        is_tested
            && strings(target.and_then(|target| target.get("required-features")))
                .all(|feature| enabled.contains(&feature))
    }

    /// As Cargo finds it: in the package's manifest, or in the workspace's when the package inherits it.
    pub fn edition_of(file: &Path) -> Option<String> {
        let manifests: Vec<CargoManifest> = file.ancestors().skip(1).map(CargoManifest::of).collect();
        let edition = match manifests.iter().find_map(|manifest| manifest.0.get("package"))?.get("edition") {
            None => return Some("2015".to_owned()),
            Some(own) if own.is_str() => own,
            Some(_) => {
                manifests.iter().find_map(|manifest| manifest.0.get("workspace")?.get("package")?.get("edition"))?
            }
        };
        edition.as_str().map(str::to_owned)
    }
}

impl PackageJson {
    pub fn parse(text: &str) -> PackageJson {
        PackageJson(serde_json::from_str(text).unwrap_or_default())
    }

    /// Of every kind.
    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        let groups = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
        groups.into_iter().filter_map(|group| self.0[group].as_object()).flatten().map(|(name, _)| name.as_str())
    }
}

impl<'a> GoMod<'a> {
    /// The one comment that is kept among a directive's words.
    pub const INDIRECT: &'static str = "// indirect";

    pub fn module(&self) -> Option<&'a str> {
        self.directives("module").first()?.first().copied()
    }

    /// The words of each directive with this verb, whether it stands alone or in a block.
    pub fn directives(&self, verb: &str) -> Vec<Vec<&'a str>> {
        let mut found = Vec::new();
        let mut in_block = false;
        for line in self.0.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
            let words = |text: &'a str| {
                // A comment needs no space on either side of its slashes.
                let (code, comment) = text.split_once("//").unwrap_or((text, ""));
                let code = code.split_whitespace().map(|word| word.trim_matches(['"', '`']));
                code.chain(comment.trim_start().starts_with("indirect").then_some(GoMod::INDIRECT)).collect()
            };
            match line.strip_prefix(verb).filter(|_| !in_block).map(str::trim_start) {
                Some(rest) if rest.starts_with('(') => in_block = !rest.starts_with("()"),
                Some(rest) => found.push(words(rest)),
                None if line.starts_with(')') => in_block = false,
                None if in_block => found.push(words(line)),
                None => {}
            }
        }
        found
    }
}

/// Empty when the file is missing or is not text.
pub fn text_of(file: &Path) -> Text {
    read_text(file).map(|(text, _)| text).unwrap_or_default()
}

pub fn toml_of(file: &Path) -> toml::Table {
    text_of(file).as_str().parse().unwrap_or_default()
}

/// The names in a folder with their paths, in order.
pub fn entries_of(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut named: Vec<_> =
        entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))).collect();
    named.sort();
    named
}
