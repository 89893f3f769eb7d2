//! Gradle's modules, what they depend on, and their source sets, read from the build scripts without running them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pillion_syntax::{Family, Language};
use pillion_workspace::WorkPath;
use regex::Regex;

use super::TestUnit;
use crate::graph::{Graph, join};

/// Folders whose code is part of the build, and can give any module a dependency.
const BUILD_LOGIC: [&str; 2] = ["buildSrc", "build-logic"];

#[derive(Default)]
pub(super) struct Gradle {
    modules: Vec<Module>,
}

struct Module {
    /// The folder of the settings file.
    root: WorkPath,
    /// `:core:data`, or `:` for the root project.
    name: String,
    folder: WorkPath,
    /// The modules that it depends on at any depth, by position. None when a script computes one.
    dependencies: Option<BTreeSet<usize>>,
}

pub(super) fn applies_to(path: &WorkPath) -> bool {
    Language::of_path(path.as_str()).is_some_and(|language| language.family == Family::Jvm)
}

impl Gradle {
    pub fn read(graph: &Graph) -> Gradle {
        let mut gradle = Gradle::default();
        for (root, settings) in
            graph.manifests(|path| matches!(path.file_name(), "settings.gradle" | "settings.gradle.kts"))
        {
            gradle.modules.extend(
                WorkPath::new(&root).into_iter().flat_map(|root| included(&root, &without_comments(&settings))),
            );
        }
        if gradle.modules.is_empty() {
            return gradle;
        }
        let is_own_script = |path: &WorkPath| matches!(path.file_name(), "build.gradle" | "build.gradle.kts");
        let is_logic = |path: &WorkPath| path.as_str().split('/').any(|name| BUILD_LOGIC.contains(&name));
        let own = graph.manifests(|path| is_own_script(path) && !is_logic(path));
        let shared = graph.manifests(|path| match path.file_name().rsplit_once('.').map(|(_, extension)| extension) {
            Some("gradle" | "kts") => {
                is_logic(path) || !is_own_script(path) && !path.file_name().starts_with("settings.")
            }
            Some("kt" | "java" | "groovy") => is_logic(path),
            _ => false,
        });
        let scripts = own.iter().map(|script| (script, true)).chain(shared.iter().map(|script| (script, false)));
        for ((folder, script), is_own) in scripts {
            let owner = gradle
                .modules
                .iter()
                .position(|module| is_own && module.name != ":" && module.folder.as_str() == folder);
            let named = gradle.named_in(&without_comments(script), is_own);
            for (_, module) in gradle
                .modules
                .iter_mut()
                .enumerate()
                .filter(|(position, _)| owner.is_none_or(|owner| owner == *position))
            {
                module.dependencies = module.dependencies.take().zip(named.clone()).map(|(some, more)| &some | &more);
            }
        }
        gradle.close();
        gradle
    }

    /// False when the build shows that code in one file cannot run that in another.
    pub fn can_see(&self, user: &WorkPath, used: &WorkPath) -> bool {
        let Some((user, used)) = self.module_of(user).zip(self.module_of(used)) else { return true };
        let (module, other) = (&self.modules[user], &self.modules[used]);
        // A folder that no `include` was seen to name falls to the root project.
        user == used
            || module.root != other.root
            || module.name == ":"
            || other.name == ":"
            || module.dependencies.as_ref().is_none_or(|dependencies| dependencies.contains(&used))
    }

    pub fn unit(&self, path: &WorkPath) -> Option<TestUnit> {
        let module = &self.modules[self.module_of(path)?];
        Some(TestUnit::Gradle {
            root: module.root.clone(),
            module: module.name.clone(),
            source_set: self.source_set(path)?.to_owned(),
        })
    }

    /// Whether its tests need a device.
    pub fn is_instrumented(&self, path: &WorkPath) -> bool {
        let starts = |name: &str| {
            ["androidTest", "androidInstrumentedTest", "androidDeviceTest"].iter().any(|set| name.starts_with(set))
        };
        path.as_str().split("src/").skip(1).any(starts)
    }

    /// Why the tests that a change to this file affects may not all be found.
    pub fn limit(&self, path: &WorkPath) -> Option<&'static str> {
        if self.is_instrumented(path) {
            return Some("instrumented tests need a device");
        }
        (self.module_of(path).is_some() && self.source_set(path).is_none())
            .then_some("in no source set of a Gradle module")
    }

    fn source_set<'a>(&self, path: &'a WorkPath) -> Option<&'a str> {
        let inside = path.strip_folder(&self.modules[self.module_of(path)?].folder)?;
        Some(inside.strip_prefix("src/")?.split_once('/')?.0)
    }

    fn module_of(&self, path: &WorkPath) -> Option<usize> {
        let around = self.modules.iter().enumerate().filter(|(_, module)| path.is_within(&module.folder));
        around
            .max_by_key(|(_, module)| module.folder.as_str().len())
            .map(|(position, _)| position)
            .filter(|_| applies_to(path))
    }

    /// The modules that a script names. None when a module's own script computes a name.
    fn named_in(&self, script: &str, is_own: bool) -> Option<BTreeSet<usize>> {
        static DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"\bproject\s*\(\s*(?:path\s*[=:]\s*)?(?:["']([^"']*)["']\s*[,)])?|\bprojects((?:\.\w+)+)"#)
        });
        let mut named = BTreeSet::new();
        for found in DEPENDENCY.captures_iter(script) {
            let matches = |module: &Module| match (found.get(1), found.get(2)) {
                (Some(path), _) => {
                    module.name == path.as_str() || module.name.ends_with(&format!(":{}", path.as_str()))
                }
                (_, Some(accessor)) => format!("{}.", accessor.as_str().to_lowercase().replace('_', ""))
                    .starts_with(&accessor_of(&module.name)),
                _ => false,
            };
            let is_computed = found.get(2).is_none() && found.get(1).is_none_or(|path| path.as_str().contains('$'));
            if is_computed && (is_own || found.get(1).is_some()) {
                return None;
            }
            named.extend((0..self.modules.len()).filter(|position| matches(&self.modules[*position])));
        }
        Some(named)
    }

    /// Adds the dependencies of dependencies.
    fn close(&mut self) {
        let direct: Vec<_> = self.modules.iter().map(|module| module.dependencies.clone()).collect();
        for module in &mut self.modules {
            let mut pending: Vec<usize> = module.dependencies.iter().flatten().copied().collect();
            while let (Some(next), Some(all)) = (pending.pop(), &mut module.dependencies) {
                match &direct[next] {
                    Some(more) => pending.extend(more.iter().filter(|further| all.insert(**further))),
                    None => module.dependencies = None,
                }
            }
        }
    }
}

/// The root project and those that a settings file includes.
fn included(root: &WorkPath, settings: &str) -> Vec<Module> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"\binclude\s*\(?((?:\s*["'][^"'\n]+["']\s*,?)+)"#,
            r#"["']([^"'$\n]+)["']"#,
            r#"project\s*\(\s*["']([^"']+)["']\s*\)\s*\.projectDir\s*=[^"'\n]*["']([^"'\n]+)["']"#,
        ]
        .map(pattern)
    });
    let [include, quoted, moved] = &*PATTERNS;
    let absolute = |name: &str| format!(":{}", name.trim_start_matches(':'));
    let lists = include.captures_iter(settings).filter_map(|found| found.get(1));
    let names = lists.flat_map(|list| quoted.captures_iter(list.as_str())).map(|name| absolute(&name[1]));
    let module = |name: String| {
        let written = moved.captures_iter(settings).find(|found| absolute(&found[1]) == name);
        let folder =
            written.map_or(name.replace(':', "/"), |found| found[2].replace("$rootDir", "").replace("${rootDir}", ""));
        let folder = WorkPath::new(&join(root.as_str(), &folder))?;
        Some(Module { root: root.clone(), name, folder, dependencies: Some(BTreeSet::new()) })
    };
    names.chain([":".to_owned()]).filter_map(module).collect()
}

/// `.core.datatest.` for `:core:data-test`, to compare with `projects.core.dataTest` in lower case.
fn accessor_of(module: &str) -> String {
    format!("{}.", module.to_lowercase().replace(':', ".").replace(['-', '_'], ""))
}

fn without_comments(script: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|//.*|/\*(?s:.*?)\*/"#));
    TOKEN.replace_all(script, "$1").into_owned()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern is valid")
}
