//! How one file names another's module in an import, in JavaScript, Python and Rust.

use pillion_analysis::graph::modules::Route;
use pillion_analysis::graph::{folder_of, join};
use pillion_analysis::index::FileId;
use pillion_syntax::{Family, Import};
use pillion_workspace::{Result, WorkPath};

use super::plan::{File, Move};
use super::rust;
use crate::edit::moving::survey::{strip_folder, way_to};
use crate::edit::moving::{javascript, python};

/// The last name of a file's module, which for `__init__.py`, `index.ts` and `mod.rs` is its folder's.
pub fn stem(path: &WorkPath) -> &str {
    match path.file_name().split('.').next().unwrap_or_default() {
        "__init__" | "index" | "mod" => folder_of(path.as_str()).rsplit('/').next().unwrap_or_default(),
        stem => stem,
    }
}

/// Whether an import takes its names from this very file, and not through another.
pub fn leads_to(moving: &Move<'_>, file: &File<'_>, import: &Import, module: FileId) -> bool {
    let graph = moving.graph;
    match file.code.family {
        Family::Rust => !import.module.is_empty() && graph.module_scope(file.id, import) == Some(module),
        Family::Python => {
            graph.dotted_path(file.id, &import.module).as_deref() == Some(python_module(&graph.snapshot()[module].path))
        }
        _ => !import.module.is_empty() && graph.files_loaded(file.id, &import.module, None) == [module],
    }
}

/// `like` is how the importer has named the source.
pub fn of(moving: &Move<'_>, importer: &File<'_>, module: &File<'_>, like: Option<&str>) -> Result<String> {
    let spelled = match importer.code.family {
        Family::Rust => Some(rust::path_to(moving.graph, importer.id, module.id)),
        Family::Python => in_python(moving, importer, python_module(module.path()), like),
        _ => in_javascript(moving, importer, module.path().as_str(), like),
    };
    spelled.ok_or_else(|| {
        moving.refusal(format_args!(
            "{} has no way to import {}. Choose another `newPath`",
            importer.path(),
            module.path()
        ))
    })
}

/// The module of one of the source's imports, as the target has to write it.
pub fn carried(moving: &Move<'_>, import: &Import) -> Result<String> {
    let (source, target, written) = (moving.source, moving.target, &import.module);
    let folder = folder_of(source.code.path);
    let spelled = match source.code.family {
        Family::Rust => Some(rust::absolute(moving, import)),
        _ if !written.starts_with('.') || folder == folder_of(target.code.path) => Some(written.clone()),
        Family::Python => {
            moving.graph.dotted_path(source.id, written).and_then(|path| in_python(moving, target, &path, Some(".")))
        }
        _ => Some(javascript::relative(target.code.path, &join(folder, written))),
    };
    spelled.ok_or_else(|| {
        moving.refusal(format_args!("{} has no way to import `{written}`. Choose another `newPath`", target.path()))
    })
}

fn python_module(path: &WorkPath) -> &str {
    let stem = path.as_str().rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem);
    stem.strip_suffix("/__init__").unwrap_or(stem)
}

fn in_python(moving: &Move<'_>, importer: &File<'_>, module: &str, like: Option<&str>) -> Option<String> {
    let (call, (up, rest)) = (moving.call, way_to(folder_of(importer.code.path), module));
    let is_own = |import: &&Import| moving.graph.dotted_path(importer.id, &import.module).is_some();
    let sample =
        importer.code.facts.imports.iter().find(is_own).or(moving.source.code.facts.imports.iter().find(is_own));
    let written = like.or(sample.map(|import| import.module.as_str()));
    let shared = module.strip_suffix(rest)?.trim_end_matches('/');
    if written.is_none_or(|it| it.starts_with('.')) && python::is_package(call, shared) {
        return Some(".".repeat(up + 1) + &python::dotted(rest)?);
    }
    // A package with no `__init__.py` shows only in how it is imported.
    let anchor = |written: &str| {
        let path = moving.graph.dotted_path(importer.id, written)?;
        Some(path.strip_suffix(&written.replace('.', "/"))?.trim_end_matches('/').to_owned())
    };
    let anchor =
        like.filter(|it| !it.starts_with('.')).and_then(anchor).filter(|anchor| strip_folder(module, anchor).is_some());
    let own_folder = folder_of(importer.code.path);
    let root = anchor.unwrap_or_else(|| match python::root_of(call, module) {
        root if strip_folder(root, own_folder).is_some()
            && !python::is_package(call, own_folder)
            && !root.ends_with("src") =>
        {
            own_folder.to_owned()
        }
        root => root.to_owned(),
    });
    python::dotted(strip_folder(module, &root)?)
}

fn in_javascript(moving: &Move<'_>, importer: &File<'_>, module: &str, like: Option<&str>) -> Option<String> {
    let (graph, (stem, output)) = (moving.graph, javascript::split(module)?);
    let is_code = |specifier: &&str| {
        specifier.starts_with('.')
            && !specifier.ends_with(".vue")
            && !specifier.ends_with("ss")
            && !specifier.ends_with(".json")
    };
    let near = [importer.id, moving.source.id].into_iter().chain(moving.files.iter().map(|file| file.id));
    let sample =
        like.or_else(|| near.flat_map(|file| graph.snapshot()[file].imports()).map(|(module, _)| module).find(is_code));
    let needs_extension = || {
        let settings = graph.manifests(|path| path.file_name().starts_with("tsconfig"));
        module.ends_with(output)
            || settings.iter().any(|(_, text)| pillion_workspace::pattern!(r#"(?i)"node(?:next|\d\d)""#).is_match(text))
    };
    let written = match sample.map(|sample| sample.rsplit('.').next().unwrap_or_default()) {
        Some("ts" | "tsx" | "mts" | "cts") => module.to_owned(),
        Some("js" | "jsx" | "mjs" | "cjs") => format!("{stem}{output}"),
        None if needs_extension() => format!("{stem}{output}"),
        _ if output != ".js" && output != ".jsx" => format!("{stem}{output}"),
        _ => stem.strip_suffix("/index").unwrap_or(stem).to_owned(),
    };
    let aliased = match like.and_then(|like| graph.route(importer.id, like)) {
        Some((Route::Alias { prefix, base, .. }, _)) => {
            strip_folder(&written, &base).map(|rest| format!("{prefix}{rest}"))
        }
        _ => None,
    };
    aliased.or_else(|| Some(javascript::relative(importer.code.path, &written)))
}
