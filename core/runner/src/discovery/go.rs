//! Go modules.

use pillion_os::NULL_DEVICE;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{WorkPath, pattern};

use super::{Filter, Instrument, Site, Step, Toolchain, distinct, escaped, group_by, names_of};

/// The nearest packages get a command and a filter each. The rest share one, in which go runs them side by side.
const PACKAGES_RUN_APART: usize = 3;

pub struct Go;

impl Toolchain for Go {
    fn manifests(&self) -> &'static [&'static str] {
        &["go.mod"]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Go)
    }

    fn stops_at_nested_projects(&self) -> bool {
        true
    }

    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        let is_file = site.analysis.workspace.root.join(part).is_file();
        let folder = if is_file { part.parent()? } else { part.clone() };
        let packages = package(site, &folder) + if is_file { "" } else { "/..." };
        let sources = || site.files().filter(|file| file.as_str().ends_with(".go") && file.is_within(&folder));
        let has_linter =
            ["yml", "yaml", "toml", "json"].iter().any(|format| site.inherits(&format!(".golangci.{format}")));
        Some(match kind {
            CheckKind::Build => {
                // For a single main package, go would leave the program in the repository.
                let is_single = is_file || group_by(sources(), WorkPath::parent).len() == 1;
                let is_main = |file: WorkPath| pattern!(r"(?m)^package main\b").is_match(&site.read_path(&file));
                let discard = if is_single && sources().any(is_main) { &["-o", NULL_DEVICE][..] } else { &[] };
                site.step("go build").with(discard.iter().copied()).with([packages])
            }
            CheckKind::Lint if has_linter && site.find_program("golangci-lint").is_some() => {
                site.step("golangci-lint run").with([packages])
            }
            CheckKind::Typecheck | CheckKind::Lint => site.step("go vet").with([packages]),
            // Only with -v does go say how many tests ran.
            CheckKind::Tests => site.step("go test").with([&packages, "-v"]),
            CheckKind::Codegen => site.step("go generate").with([packages]),
        })
    }

    fn instrument(&self, _: &Site) -> Option<Instrument> {
        Some(Instrument::Go)
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let tests = match filter {
            Filter::Name(name, within) => {
                let levels: Vec<String> =
                    name.split('/').map(|level| format!("^{}$", escaped(&level.replace(' ', "_")))).collect();
                let part = if site.folder.is_within(within) { &site.folder } else { within };
                return Some(vec![self.command(site, CheckKind::Tests, part)?.with(["-run", &levels.join("/")])]);
            }
            Filter::Tests(tests) => tests,
        };
        let packages = group_by(tests, |test| package(site, &test.path.parent().unwrap_or_default()));
        let (near, far) = packages.split_at(packages.len().min(PACKAGES_RUN_APART));
        let (named, whole): (Vec<_>, Vec<_>) = far.iter().partition(|(_, tests)| names_of(tests).is_some());
        let batches = near.iter().map(|package| vec![package]).chain([named, whole]).filter(|batch| !batch.is_empty());
        let step = |batch: Vec<&(String, Vec<_>)>| {
            let step = site.step("go test").with(batch.iter().map(|(package, _)| package)).with(["-v"]);
            let tests: Vec<_> = batch.iter().flat_map(|(_, tests)| tests).copied().collect();
            match names_of(&tests) {
                Some(names) => {
                    step.with(["-run", &format!("^({})$", distinct(names.into_iter().map(escaped)).join("|"))])
                }
                None => step,
            }
        };
        Some(batches.map(step).collect())
    }
}

fn package(site: &Site, folder: &WorkPath) -> String {
    format!("./{}", folder.strip_folder(&site.folder).unwrap_or_default()).trim_end_matches('/').to_owned()
}
