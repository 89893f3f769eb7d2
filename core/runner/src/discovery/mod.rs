//! Finds commands in a project's manifests. What no manifest supports is not guessed.

mod cargo;
mod go;
mod gradle;
mod make;
mod maven;
mod node;
mod python;
mod ruby;
mod sbt;

use std::collections::BTreeSet;

use pillion_analysis::Analysis;
use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::{Family, Language, is_test_path};
use pillion_workspace::disk::read_text;
use pillion_workspace::{Result, Text, WorkPath, process};

use crate::environment::environment_for;
use crate::step::{Instrument, Line, Step, path_argument};

/// In order of precedence within one folder.
const TOOLCHAINS: &[&dyn Toolchain] = &[
    &make::Make,
    &node::Node,
    &go::Go,
    &cargo::Cargo,
    &python::Python,
    &maven::Maven,
    &gradle::Gradle,
    &sbt::Sbt,
    &ruby::Bundler,
];

/// How many folders down a project is looked for.
const MAX_DEPTH: usize = 3;

/// A project under one of these is not the repository's own product.
const ASIDE: &[&str] = &[
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "samples",
    "site",
    "templates",
    "third_party",
    "vendor",
    "website",
];

/// A build tool or test runner, known by its manifest.
pub trait Toolchain: Sync {
    fn manifests(&self) -> &'static [&'static str];

    /// None for one that builds any language.
    fn family(&self) -> Option<Family>;

    /// The command for `part`, which is the site's folder or something in it. It may cover more.
    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step>;

    /// None when the site has no test runner that can be told which tests to run.
    fn filtered(&self, _site: &Site, _filter: Filter) -> Option<Vec<Step>> {
        None
    }

    /// For the steps that [`Toolchain::filtered`] gives.
    fn instrument(&self, _site: &Site) -> Option<Instrument> {
        None
    }

    /// Whether the project's own command runs this test, where a filter could force it in.
    fn includes(&self, _site: &Site, _test: &SelectedTest) -> bool {
        true
    }

    /// What runs all tests where the program that starts the test command is missing.
    fn stand_in(&self, _site: &Site) -> Option<Step> {
        None
    }

    /// The names that the manifest gives to commands of its own.
    fn scripts(&self, _site: &Site) -> Vec<(String, Step)> {
        Vec::new()
    }

    /// Whether a command leaves out the projects in the folders below it.
    fn stops_at_nested_projects(&self) -> bool {
        false
    }

    /// Whether every module's commands run from the outermost manifest.
    fn runs_from_the_top(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Filter<'a> {
    /// Nearest first.
    Tests(&'a [SelectedTest]),
    /// A name that only the runner can find, such as a subtest's, and the file or folder that has it.
    Name(&'a str, &'a WorkPath),
}

/// A folder that holds a toolchain's manifest.
#[derive(Clone)]
pub struct Site<'a> {
    pub toolchain: &'static dyn Toolchain,
    pub folder: WorkPath,
    manifest: &'static str,
    analysis: &'a Analysis,
}

/// The projects at and under `folder`, outermost first.
pub fn sites_under<'a>(analysis: &'a Analysis, folder: &WorkPath) -> Result<Vec<Site<'a>>> {
    let project = analysis.workspace.project()?;
    let is_manifest = |file: &WorkPath| {
        TOOLCHAINS
            .iter()
            .any(|toolchain| toolchain.family().is_some() && toolchain.manifests().contains(&file.file_name()))
    };
    let is_own = |file: &WorkPath| {
        let inside = file.strip_folder(folder).unwrap_or_default();
        let folders: Vec<&str> = inside.split('/').rev().skip(1).collect();
        let is_aside = folders.iter().any(|name| name.starts_with(['.', '_']) || ASIDE.contains(name));
        folders.len() <= MAX_DEPTH && !is_aside && !is_test_path(inside) && !project.hides(file)
    };
    let files = analysis.workspace.files.under(folder);
    let found = files.iter().map(|(file, _)| file).filter(|file| is_manifest(file) && is_own(file));
    let folders: BTreeSet<WorkPath> = found.filter_map(WorkPath::parent).chain([folder.clone()]).collect();
    Ok(folders.iter().flat_map(|folder| sites_at(analysis, folder)).collect())
}

/// The projects that hold `path`, innermost first.
pub fn sites_around<'a>(analysis: &'a Analysis, path: &WorkPath) -> Vec<Site<'a>> {
    let sites: Vec<Site> = path.and_above().flat_map(|folder| sites_at(analysis, &folder)).collect();
    let is_module = |site: &Site| {
        let is_outer =
            |outer: &Site| outer.toolchain.manifests() == site.toolchain.manifests() && outer.folder < site.folder;
        site.toolchain.runs_from_the_top() && !site.has_own_build() && sites.iter().any(is_outer)
    };
    sites.iter().filter(|site| !is_module(site)).cloned().collect()
}

fn sites_at<'a>(analysis: &'a Analysis, folder: &WorkPath) -> Vec<Site<'a>> {
    let absolute = analysis.workspace.root.join(folder);
    let site = |toolchain: &&'static dyn Toolchain| {
        let manifest = toolchain.manifests().iter().find(|name| absolute.join(name).is_file())?;
        Some(Site { toolchain: *toolchain, folder: folder.clone(), manifest, analysis })
    };
    TOOLCHAINS.iter().filter_map(site).collect()
}

/// Where a test command needs a package manager that is not installed, the runner that it would start.
pub fn stand_in_for(analysis: &Analysis, step: &Step) -> Option<Step> {
    let (program, sites) = (step.words().first()?, sites_at(analysis, &step.folder));
    let is_its = |site: &&Site| site.command(CheckKind::Tests, &site.folder).is_some_and(|own| own.line == step.line);
    let site = sites.iter().filter(|site| site.find_program(program).is_none()).find(is_its)?;
    site.toolchain.stand_in(site).filter(|other| site.find_program(&other.words()[0]).is_some())
}

pub fn family_of(file: &WorkPath) -> Option<Family> {
    Language::of_path(file.as_str()).map(|language| language.family)
}

impl Site<'_> {
    pub fn command(&self, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        self.toolchain.command(self, kind, part)
    }

    pub fn filtered(&self, filter: Filter) -> Option<Vec<Step>> {
        let (steps, instrument) = (self.toolchain.filtered(self, filter)?, self.toolchain.instrument(self));
        Some(steps.into_iter().map(|step| Step { is_partial: true, instrument, ..step }).collect())
    }

    /// Whether running this site's command makes `inner`'s needless.
    pub fn covers(&self, inner: &Site) -> bool {
        let is_alike =
            self.toolchain.family() == inner.toolchain.family() && !self.toolchain.stops_at_nested_projects();
        inner.folder.is_within(&self.folder) && (is_alike || self.toolchain.family().is_none())
    }

    /// A module that brings its own wrapper or settings is a build by itself.
    fn has_own_build(&self) -> bool {
        ["settings.gradle", "settings.gradle.kts", "mvnw", "project/build.properties"].iter().any(|name| self.has(name))
    }

    /// `words` are split at spaces.
    pub(crate) fn step(&self, words: &str) -> Step {
        let source = self.folder.join(self.manifest).unwrap_or_default().to_string();
        let line = Line::Words(words.split_whitespace().map(str::to_owned).collect());
        Step::new(&self.folder, line, &source)
    }

    fn has(&self, name: &str) -> bool {
        self.analysis.workspace.root.join(&self.folder).join(name).exists()
    }

    /// Whether this folder or one above it holds `name`.
    fn inherits(&self, name: &str) -> bool {
        self.folder.and_above().any(|folder| self.analysis.workspace.root.join(&folder).join(name).exists())
    }

    /// From disk, where the tool will read it too. A file that cannot be read is empty.
    fn read(&self, name: &str) -> Text {
        self.read_path(&self.folder.join(name).unwrap_or_default())
    }

    fn read_path(&self, path: &WorkPath) -> Text {
        read_text(&self.analysis.workspace.root.join(path)).map_or_else(|_| Text::from(String::new()), |(text, _)| text)
    }

    fn files(&self) -> impl Iterator<Item = WorkPath> + use<> {
        self.analysis.workspace.files.under(&self.folder).into_iter().map(|(file, _)| file)
    }

    fn find_program(&self, name: &str) -> Option<std::path::PathBuf> {
        let environment = environment_for(self.analysis, &self.folder).ok()?;
        process::find(name, &environment, &self.analysis.workspace.root.join(&self.folder))
    }

    /// The project's wrapper script if it can be run, else the installed program.
    fn wrapper_or(&self, wrapper: &'static str, program: &'static str) -> &'static str {
        if self.find_program(wrapper).is_some() { wrapper } else { program }
    }

    fn argument(&self, path: &WorkPath) -> String {
        path_argument(path, &self.folder)
    }

    /// None for the site's folder, or one around it.
    fn part(&self, path: &WorkPath) -> Option<String> {
        (!self.folder.is_within(path)).then(|| self.argument(path))
    }

    /// The innermost folder that holds both `path` and a manifest of this toolchain.
    fn module_of(&self, path: &WorkPath) -> WorkPath {
        let is_module = |folder: &WorkPath| {
            self.toolchain.manifests().iter().any(|name| self.analysis.workspace.root.join(folder).join(name).is_file())
        };
        path.and_above().find(is_module).unwrap_or_else(|| self.folder.clone())
    }
}

/// Groups items by key, with the groups in the order of their first items.
pub fn group_by<T, Key: Eq + std::hash::Hash + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Key,
) -> Vec<(Key, Vec<T>)> {
    let mut positions = std::collections::HashMap::new();
    let mut groups: Vec<(Key, Vec<T>)> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}

/// Without repeats, in order.
fn distinct(words: impl IntoIterator<Item = String>) -> Vec<String> {
    group_by(words, String::clone).into_iter().map(|(word, _)| word).collect()
}

/// The names of the tests; None when one of them stands for a whole file.
fn names_of<'a>(tests: &[&'a SelectedTest]) -> Option<Vec<&'a str>> {
    tests.iter().map(|test| test.name.as_deref()).collect()
}

/// `text` in a regular expression of Go, JavaScript or Ruby.
fn escaped(text: &str) -> String {
    pillion_workspace::pattern!(r"[\\^$.|?*+()\[\]{}/]").replace_all(text, r"\$0").into_owned()
}

/// What a script or target of each kind is called, the likeliest first.
fn usual_names(kind: CheckKind) -> &'static [&'static str] {
    match kind {
        CheckKind::Build => &["build", "compile"],
        CheckKind::Typecheck => &["typecheck", "type-check", "check-types", "check:types", "test:types", "mypy", "tsc"],
        CheckKind::Tests => &["test", "tests"],
        CheckKind::Lint => &["lint"],
        CheckKind::Codegen => &["codegen", "generate", "gen"],
    }
}

/// The script of a kind's usual name.
fn script_for(scripts: Vec<(String, Step)>, kind: CheckKind) -> Option<Step> {
    let named = |wanted: &&str| scripts.iter().find(|(name, _)| name == wanted);
    usual_names(kind).iter().find_map(named).map(|(_, step)| step.clone())
}

/// A JVM test's class, and its method where a filter can spell that.
fn class_and_method(test: &SelectedTest) -> (String, Option<&str>) {
    let stem = || test.path.file_name().split('.').next().unwrap_or_default().to_owned();
    let class = test.scopes.first().cloned().unwrap_or_else(stem);
    let method =
        test.name.as_deref().and_then(|name| name.strip_prefix(&class.replace('$', ".")).or(name.strip_prefix(&class)));
    (class, method.and_then(|method| method.strip_prefix('.')))
}

fn fits_glob(pattern: &str, path: &str) -> bool {
    let glob = globset::GlobBuilder::new(pattern.trim().trim_start_matches("./")).literal_separator(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(path))
}
