//! Rust's doctests lie in comments, where neither the graph nor a record sees what they call. So those of a whole crate
//! run when it, or a crate that it depends on, has changed.

use std::collections::BTreeSet;

use pillion_analysis::Analysis;
use pillion_analysis::affected::SelectedTest;
use pillion_workspace::manifest::{CargoManifest, text_of};
use pillion_workspace::{Result, WorkPath, pattern};

use crate::filter::{is_declared, site_for};
use crate::step::Step;

pub fn steps_for_doctests(analysis: &Analysis, changed: &[WorkPath]) -> Result<Vec<Step>> {
    let is_rust = |file: &WorkPath| file.as_str().ends_with(".rs");
    if !changed.iter().any(is_rust) {
        return Ok(Vec::new());
    }
    let (root, files) = (&analysis.workspace.root, analysis.workspace.files.all());
    let folders =
        files.iter().filter(|(file, _)| file.file_name() == "Cargo.toml").filter_map(|(file, _)| file.parent());
    let library = |folder: WorkPath| {
        let manifest = CargoManifest::of(&root.join(&folder));
        let entry =
            folder.join(manifest.field("lib", "path").unwrap_or("src/lib.rs")).filter(|it| root.join(it).is_file())?;
        Some((manifest.field("package", "name")?.to_owned(), entry.parent()?, entry, manifest))
    };
    let libraries = Vec::from_iter(folders.filter_map(library));
    let has_changed = |sources: &WorkPath| changed.iter().any(|file| is_rust(file) && file.is_within(sources));
    let mut reached = BTreeSet::from_iter(libraries.iter().filter(|it| has_changed(&it.1)).map(|it| it.0.clone()));
    while let Some((name, ..)) = libraries.iter().find(|(name, .., manifest)| {
        !reached.contains(name) && manifest.dependencies().any(|(_, package)| reached.contains(&package))
    }) {
        reached.insert(name.clone());
    }
    let example = pattern!(r#"(?ms)^\s*//[/!]\s*```|/\*[*!].*```|doc *= *include_str!"#);
    let mut steps = Vec::new();
    for (_, sources, entry, manifest) in libraries.iter().filter(|(name, ..)| reached.contains(name)) {
        let is_on = manifest.table().get("lib").and_then(|lib| lib.get("doctest")?.as_bool()) != Some(false);
        let mut own = files.iter().map(|(file, _)| file).filter(|file| is_rust(file) && file.is_within(sources));
        if is_on
            && own.any(|file| example.is_match(&text_of(&root.join(file))))
            && !is_declared(analysis, &SelectedTest::new(entry.clone(), None))?
        {
            steps.extend(site_for(analysis, entry).map(|site| site.step("cargo test --doc")));
        }
    }
    Ok(steps)
}
