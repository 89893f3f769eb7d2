//! Cargo packages and workspaces.

use std::collections::BTreeSet;

use pillion_analysis::affected::{SelectedTest, TestUnit};
use pillion_analysis::symbol::outline_of;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::manifest::CargoManifest;
use pillion_workspace::{WorkPath, pattern};

use super::{Filter, Instrument, Site, Step, Toolchain, distinct, group_by};

pub struct Cargo;

impl Toolchain for Cargo {
    fn manifests(&self) -> &'static [&'static str] {
        &["Cargo.toml"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Rust)
    }

    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        let (command, options) = match kind {
            CheckKind::Build => ("cargo build", None),
            CheckKind::Typecheck => ("cargo check", Some("--all-targets")),
            CheckKind::Tests => ("cargo test", Some("--no-fail-fast")),
            CheckKind::Lint => ("cargo clippy", Some("--all-targets")),
            CheckKind::Codegen => return None,
        };
        let is_workspace = *part == site.folder && CargoManifest::parse(&site.read(site.manifest)).is_workspace();
        Some(site.step(command).with(is_workspace.then_some("--workspace")).with(options))
    }

    /// `cargo test` passes over a target that needs features beyond the default ones, or has `test = false`.
    fn includes(&self, site: &Site, test: &SelectedTest) -> bool {
        let Some(TestUnit::Cargo { manifest, target }) = &test.unit else { return true };
        let [kind, name] = &target[..] else { return true };
        CargoManifest::parse(&site.read_path(manifest)).tests_by_default(kind.trim_start_matches('-'), name)
    }

    fn instrument(&self, _: &Site) -> Option<Instrument> {
        Some(Instrument::Cargo)
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let tests = match filter {
            // With a second `--`, libtest takes what follows for a name even if it starts with a dash.
            Filter::Name(name, _) => {
                return Some(vec![self.command(site, CheckKind::Tests, &site.folder)?.with(["--", "--", name])]);
            }
            Filter::Tests(tests) => tests,
        };
        let target = |test: &&SelectedTest| match &test.unit {
            Some(TestUnit::Cargo { target, .. }) => target.clone(),
            _ => Vec::new(),
        };
        let features = features_from_workspace(site);
        let step = |(target, tests): (Vec<String>, Vec<&SelectedTest>)| {
            let step = site.step("cargo test").with(target).with(features.iter().map(|it| format!("--features={it}")));
            let filter =
                |test: &&SelectedTest| [&test.scopes[..], &[test.name.clone().unwrap_or_default()]].concat().join("::");
            let filters = distinct(tests.iter().map(filter));
            if filters.iter().any(String::is_empty) {
                return step;
            }
            let is_exact = group_by(tests, |test| &test.path).iter().all(|(file, tests)| are_plain(site, file, tests));
            step.with(["--"]).with(is_exact.then_some("--exact")).with(filters)
        };
        Some(group_by(tests, target).into_iter().map(step).collect())
    }
}

/// The features of a package that the members of its workspace turn on. A run of the whole workspace has them.
fn features_from_workspace(site: &Site) -> BTreeSet<String> {
    let manifest_in = |folder: &WorkPath| CargoManifest::of(&site.analysis.workspace.root.join(folder));
    let mut above = site.folder.and_above().map(|folder| (manifest_in(&folder), folder));
    let Some((workspace, root)) = above.find(|(manifest, _)| manifest.is_workspace()) else { return BTreeSet::new() };
    let is_member = |folder: &WorkPath| folder.strip_folder(&root).is_some_and(|it| workspace.has_member(it));
    if !is_member(&site.folder) {
        return BTreeSet::new();
    }
    let manifests = site.analysis.workspace.files.paths_where(|path| path.file_name() == site.manifest);
    let (own, mut features) = (manifest_in(&site.folder), BTreeSet::new());
    for member in manifests.iter().filter_map(WorkPath::parent).filter(is_member) {
        let manifest = manifest_in(&member);
        let required =
            manifest.features_required().filter(|(package, _)| Some(*package) == own.field("package", "name"));
        features.extend(required.map(|(_, feature)| feature.to_owned()));
    }
    features
}

/// Whether each is one test of just that name. A macro such as `rstest` makes several whose names only start with it.
fn are_plain(site: &Site, file: &WorkPath, tests: &[&SelectedTest]) -> bool {
    let Ok(document) = site.analysis.workspace.read(file) else { return false };
    let outline = outline_of(site.analysis, &document);
    let usual = pattern!(r"^\W*(?:\w+::)*(?:test|ignore|should_panic|cfg|cfg_attr|allow|expect|serial)\b");
    let plain = outline.declarations.iter().filter(|declaration| {
        declaration.kind.is_callable() && declaration.decorators.iter().all(|decorator| usual.is_match(decorator))
    });
    let plain: Vec<&String> = plain.map(|declaration| &declaration.name).collect();
    tests.iter().all(|test| test.name.as_ref().is_some_and(|name| plain.contains(&name)))
}
