//! Drafts `.pillion/project.json` from the commands that discovery finds.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

pub const FILE: &str = ".pillion/project.json";

const KINDS: [&str; 5] = ["build", "typecheck", "tests", "lint", "codegen"];

/// The draft, and how many commands it holds. `checks` is the part of `capabilities` that lists each kind's.
pub fn text(checks: &Value) -> (String, usize) {
    let mut written = 0;
    let mut areas: BTreeMap<&str, Value> = BTreeMap::new();
    let mut commands = commands(checks);
    commands.sort_by_key(|(kind, ..)| KINDS.iter().position(|known| known == kind));
    for &(kind, folder, run) in &commands {
        let path = if folder.is_empty() { "." } else { folder };
        let area = areas.entry(folder).or_insert_with(|| json!({ "path": path }));
        // An area has one command of a kind. Where discovery finds several, it goes on finding them.
        let is_alone = commands.iter().filter(|other| (other.0, other.1) == (kind, folder)).count() == 1;
        if is_alone && is_portable(run) {
            area[if kind == "tests" { "test" } else { kind }] = run.into();
            written += 1;
        }
    }
    (format!("{:#}\n", json!({ "areas": Vec::from_iter(areas.into_values()), "generated": [], "notes": "" })), written)
}

/// Each command's kind, folder and line, in an order that lets two lists be compared.
pub fn commands(checks: &Value) -> Vec<(&str, &str, &str)> {
    let kinds = checks.as_object().into_iter().flatten();
    let listed =
        kinds.flat_map(|(kind, commands)| commands.as_array().into_iter().flatten().map(move |one| (kind, one)));
    let mut commands: Vec<_> =
        listed.filter_map(|(kind, one)| Some((kind.as_str(), one["folder"].as_str()?, one["run"].as_str()?))).collect();
    commands.sort();
    commands
}

/// Someone else's checkout has other absolute paths, and its virtualenv elsewhere or nowhere.
fn is_portable(run: &str) -> bool {
    let mut words = run.split([' ', '=']).map(|word| word.trim_matches(['"', '\'']));
    !words.any(|word| Path::new(word).is_absolute() || word.contains("venv"))
}
