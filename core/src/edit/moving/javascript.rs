//! Respells JavaScript's imports for a move, each in the style that it has.

use std::ops::Range;

use pillion_analysis::graph::modules::{Route, folders_around};
use pillion_analysis::graph::{folder_of, join};
use pillion_syntax::Import;
use pillion_workspace::WorkPath;
use pillion_workspace::text::Splice;

use super::survey::{Finding, Importer, Survey, strip_folder, way_to};

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Each extension that an import can leave out, with the one that TypeScript has it write otherwise.
const EXTENSIONS: [(&str, &str); 10] = [
    (".d.ts", ".js"),
    (".ts", ".js"),
    (".tsx", ".js"),
    (".mts", ".mjs"),
    (".cts", ".cjs"),
    (".js", ".js"),
    (".jsx", ".jsx"),
    (".mjs", ".mjs"),
    (".cjs", ".cjs"),
    (".vue", ".vue"),
];

pub fn follow(survey: &Survey<'_>, importer: &Importer<'_>) -> Vec<Finding> {
    let imports = importer.graph.facts(importer.file).imports.iter().filter(|import| !import.module.is_empty());
    let finding = |import: &Import| {
        let (specifier, query) = import.module.split_at(import.module.find('?').unwrap_or(import.module.len()));
        let new = respelled(survey, importer, specifier).map(|new| new + query);
        let is_same = new.as_ref() == Some(&import.module);
        match written_at(importer.text, import) {
            Some(range) if is_same => Some((range, Some(Vec::new()))),
            Some(range) => {
                let new = new.filter(|new| !new.contains(QUOTES) && !new.contains('\\'));
                Some((range.clone(), new.map(|text| vec![Splice { range, text }])))
            }
            None => (!is_same).then(|| (import.span.range(), None)),
        }
    };
    let mut findings: Vec<Finding> = imports.filter_map(finding).collect();
    findings.sort_by_key(|(range, _)| range.start);
    findings.dedup_by_key(|(range, _)| range.start);
    findings
}

/// An item's specifier is in it or follows it.
fn written_at(text: &str, import: &Import) -> Option<Range<usize>> {
    let start = import.span.start as usize;
    let mut ranges = text[start..].match_indices(&import.module).map(|(at, it)| start + at..start + at + it.len());
    ranges.find(|it| text[..it.start].ends_with(QUOTES) && text[it.end..].trim_start_matches('\\').starts_with(QUOTES))
}

/// None where no specifier is known to lead to the same file.
fn respelled(survey: &Survey<'_>, importer: &Importer<'_>, specifier: &str) -> Option<String> {
    let Some((route, target)) = importer.graph.route(importer.file, specifier) else { return Some(specifier.into()) };
    let target = target.map(|file| importer.graph.snapshot()[file].path.as_str());
    let (own_path, is_target_moved) = (survey.place(importer.path), target.is_some_and(|it| survey.is_moved(it)));
    let new_path = |written: &str| match target {
        Some(target) if is_target_moved && !survey.is_moved(written) => styled(written, target, &survey.place(target)),
        _ => Some(survey.place(written)),
    };
    match route {
        Route::Relative => {
            let written = join(folder_of(importer.path), specifier);
            let new = new_path(&written)?;
            let is_kept = join(folder_of(&own_path), specifier) == new;
            Some(if is_kept { specifier.to_owned() } else { relative(&own_path, &new) })
        }
        Route::Alias { prefix, base, scope } => {
            let new = new_path(&join(&base, &specifier[prefix.len()..]))?;
            let (base, scope) =
                if survey.is_moved(&scope) { (survey.place(&base), survey.place(&scope)) } else { (base, scope) };
            let rest =
                strip_folder(&new, &base).filter(|it| !it.is_empty() && strip_folder(&own_path, &scope).is_some());
            let in_package =
                || (package_of(survey, &own_path) == package_of(survey, &new)).then(|| relative(&own_path, &new));
            rest.map(|rest| format!("{prefix}{rest}")).or_else(in_package)
        }
        Route::Fixed { folder } => (!is_target_moved || survey.is_moved(&folder)).then(|| specifier.to_owned()),
    }
}

/// The path to write for `new`, where `written` stood for `old`.
fn styled(written: &str, old: &str, new: &str) -> Option<String> {
    let ((old_stem, _), (new_stem, output)) = (split(old)?, split(new).unwrap_or((new, "")));
    // Few tools find a component without its extension, so that is left out only where it was.
    let bare = if new.ends_with(".vue") && !old.ends_with(".vue") { new } else { new_stem };
    if written == old_stem || join(written, "index") == old_stem {
        let is_folder_enough = written != old_stem || join(written, "index") == bare;
        Some(bare.strip_suffix("/index").filter(|_| is_folder_enough).unwrap_or(bare).to_owned())
    } else {
        let extension = written.strip_prefix(old_stem).filter(|rest| rest.starts_with('.'))?;
        Some(format!("{new_stem}{}", if extension == ".jsx" && new.ends_with('x') { extension } else { output }))
    }
}

/// A path's stem, and the extension of what it is compiled to.
pub fn split(path: &str) -> Option<(&str, &str)> {
    EXTENSIONS.iter().find_map(|(extension, output)| Some((path.strip_suffix(extension)?, *output)))
}

pub fn relative(importer: &str, path: &str) -> String {
    let (up, rest) = way_to(folder_of(importer), path);
    let start = if up == 0 { vec!["."] } else { vec![".."; up] };
    start.into_iter().chain(Some(rest).filter(|rest| !rest.is_empty())).collect::<Vec<_>>().join("/")
}

fn package_of<'a>(survey: &Survey<'_>, path: &'a str) -> Option<&'a str> {
    let has_manifest =
        |folder: &&str| WorkPath::new(&join(folder, "package.json")).is_some_and(|it| survey.after.view.is_file(&it));
    folders_around(path).find(has_manifest)
}
