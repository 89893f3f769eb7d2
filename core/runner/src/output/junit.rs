//! JUnit XML reports. Only those that a run wrote count, so an old report never speaks for a new run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use pillion_os::FileStamp;
use pillion_workspace::disk::read_text;
use pillion_workspace::{WorkPath, Workspace, pattern};

use super::{Counts, Findings, Place, place, places_in};
use crate::results::Outcome;

const MODULE_FILES: &[&str] = &["pom.xml", "build.gradle", "build.gradle.kts", "build.sbt"];

/// Relative to a module, or to the folder in which a command runs.
const REPORTS: &[&str] = &[
    "target/surefire-reports",
    "target/failsafe-reports",
    "target/test-reports",
    "build/test-results",
    "test-results",
    "junit.xml",
];

/// The reports that were there before a run.
pub struct Reports {
    modules: BTreeSet<PathBuf>,
    before: BTreeMap<PathBuf, FileStamp>,
}

impl Reports {
    pub fn before_run(workspace: &Workspace, root: &Path, folder: &WorkPath) -> Reports {
        let module_of = |file: &WorkPath| match file.as_str().split_once("/src/test/") {
            Some((module, _)) => WorkPath::new(module),
            None => file.parent().filter(|_| MODULE_FILES.contains(&file.file_name())),
        };
        let files = workspace.files.under(folder);
        let modules = files.iter().filter_map(|(file, _)| module_of(file)).chain([folder.clone()]);
        let modules: BTreeSet<WorkPath> = modules.collect();
        let modules = modules.iter().map(|module| root.join(module.as_str())).collect();
        Reports { before: list(&modules), modules }
    }

    /// Fills in what the output did not say.
    pub fn complete(&self, findings: &mut Findings) {
        let mut reported = Findings::default();
        for (file, _) in list(&self.modules).iter().filter(|(file, stamp)| self.before.get(*file) != Some(stamp)) {
            if let Ok((text, _)) = read_text(file) {
                read(&text, &mut reported);
            }
        }
        findings.counts = findings.counts.filter(|counts| !counts.is_zero()).or(reported.counts).or(findings.counts);
        if findings.results.is_empty() {
            findings.results = reported.results;
        }
        if findings.failures.iter().all(|failure| failure.test.is_none()) {
            findings.failures.extend(reported.failures);
        }
    }
}

pub fn read(report: &str, findings: &mut Findings) {
    let Ok(document) = roxmltree::Document::parse(report) else { return };
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |name: &str| case.children().find(|child| child.has_tag_name(name));
        let fault = child("failure").or_else(|| child("error"));
        findings.count(Counts::of_total(1, fault.is_some().into(), child("skipped").is_some().into()));
        let class = case.attribute("classname").unwrap_or_default().rsplit('.').next().unwrap_or_default();
        let name = format!("{class}.{}", case.attribute("name").unwrap_or_default());
        let unfailing = if child("skipped").is_some() { Outcome::Skipped } else { Outcome::Passed };
        findings.note(name.trim_start_matches('.'), if fault.is_some() { Outcome::Failed } else { unfailing });
        let Some(fault) = fault else { continue };
        let trace = fault.text().unwrap_or_default();
        let mut places: Vec<Place> = trace.lines().filter_map(frame).collect();
        if places.is_empty() {
            places = places_in(trace.lines());
        }
        let opening = trace.lines().take_while(|line| !line.trim_start().starts_with("at "));
        let is_assertion = fault.has_tag_name("failure") || trace.is_empty();
        match fault.attribute("message").filter(|message| is_assertion && !message.is_empty()) {
            Some(message) => findings.fail(name.trim_start_matches('.'), places, message.lines()),
            None => findings.fail(name.trim_start_matches('.'), places, opening),
        }
    }
}

/// A frame names a file without its folder, which the class's package gives.
fn frame(line: &str) -> Option<Place> {
    let found = pattern!(r"^\s*at (?:\S*/)?((?:[a-z_][\w]*\.)*)[^(]*\(([^:()]+):([0-9]+)\)").captures(line)?;
    Some(place(&format!("{}{}", found[1].replace('.', "/"), &found[2]), &found[3]))
}

fn list(modules: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, FileStamp> {
    fn visit(path: &Path, depth: usize, found: &mut BTreeMap<PathBuf, FileStamp>) {
        match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_dir() && depth < 3 => {
                fs::read_dir(path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .for_each(|entry| visit(&entry.path(), depth + 1, found));
            }
            Ok(metadata) if path.extension().is_some_and(|extension| extension == "xml") => {
                found.insert(path.to_owned(), FileStamp::of(&metadata));
            }
            _ => {}
        }
    }
    let mut found = BTreeMap::new();
    for module in modules {
        REPORTS.iter().for_each(|reports| visit(&module.join(reports), 0, &mut found));
    }
    found
}
