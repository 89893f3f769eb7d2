//! Starts the main language's server and the index while an agent still reads, so that its first edit waits for neither.

use std::collections::BTreeMap;
use std::time::Instant;

use pillion_analysis::diagnostics::findings;
use pillion_analysis::{Analysis, index};
use pillion_syntax::{Family, Language, is_test_path};
use pillion_workspace::WorkPath;
use pillion_workspace::servers::{Dependents, Scope};

use crate::Call;

/// Once, and only where `pillion init` was run, since a server may run the project's build scripts.
pub fn begin(call: &Call) {
    if call.caller.author().is_agent() {
        call.services.warm_up.call_once(|| {
            let analysis = call.detached();
            if call.workspace.is_set_up() && call.servers().is_ok() {
                _ = std::thread::Builder::new().name("warm-up".to_owned()).spawn(move || warm_up(&analysis));
            }
        });
    }
}

fn warm_up(analysis: &Analysis) {
    index::start(&analysis.host);
    let mut by_family: BTreeMap<Family, Vec<(u64, WorkPath)>> = BTreeMap::new();
    let project = analysis.workspace.project().unwrap_or_default();
    for (path, stamp) in analysis.workspace.files.all() {
        let family = Language::of_path(path.as_str()).map(|language| language.family).filter(|it| *it != Family::Prose);
        if let Some(family) = family.filter(|_| !is_test_path(path.as_str()) && !project.hides(&path)) {
            by_family.entry(family).or_default().push((stamp.size, path));
        }
    }
    let Some(mut files) = by_family.into_values().max_by_key(Vec::len) else { return };
    // One of ordinary size is likely to lie in the project proper, and is soon checked.
    files.sort();
    let (files, none) = ([files.swap_remove(files.len() / 2).1], Dependents::default());
    let (dependents, began) = (&|| &none, Instant::now());
    findings::ask_servers(
        analysis,
        &Scope { files: &files, dependents, is_saved: false, is_dry_run: false, is_baseline: true, began },
    );
}
