//! The other declarations of the same thing: its stub, its variant for another build, and its built `.d.ts`.

use pillion_syntax::Family;
use pillion_workspace::{Document, WorkPath};

use super::site::Site;
use super::survey::Survey;
use crate::Analysis;
use crate::graph::{Symbol, folder_of};
use crate::search::words_in;

/// The ending of a file of declarations, and those of the files that it can describe.
const STUBS: [(&str, &[&str]); 4] =
    [(".d.ts", &[".js", ".jsx"]), (".d.mts", &[".mjs"]), (".d.cts", &[".cjs"]), (".pyi", &[".py"])];

/// Those in the project's own files. A server takes each use to just one of them.
pub fn of(survey: &Survey<'_>, symbol: Symbol) -> Vec<Symbol> {
    let (graph, path) = (&survey.graph, survey.graph.path(symbol));
    let own = graph.declaration(symbol);
    let is_twin = |other: &Symbol| {
        let (declared, other_path) = (graph.declaration(*other), graph.path(*other));
        // Where a name can be declared only once, a second one is for another build.
        let is_variant = match graph.family(symbol.file) {
            Some(Family::Go) => graph.snapshot()[other.file].package() == graph.snapshot()[symbol.file].package(),
            Some(Family::Rust) => other_path == path && declared.parent == own.parent && declared.kind == own.kind,
            _ => false,
        };
        let is_stub = describes(path, other_path) || describes(other_path, path);
        *other != symbol && declared.qualified == own.qualified && (is_stub || is_variant && own.name != "init")
    };
    let is_near = |document: &&Document| folder_of(document.path.as_str()) == folder_of(path.as_str());
    survey.beside(symbol).filter(is_near).flat_map(|near| graph.symbols_in(&near.path)).filter(is_twin).collect()
}

/// Whether a server's definition is what a build made of this declaration.
pub fn is_built_from(survey: &Survey<'_>, site: &Site, symbol: Symbol) -> bool {
    let (graph, own) = (&survey.graph, survey.graph.declaration(symbol));
    let Some(stem) = declaration_stem(&site.path) else { return false };
    let package = package_of(survey.analysis, &site.path);
    let is_inside = |path: &WorkPath| package.is_some() && package_of(survey.analysis, path) == package;
    if !is_inside(graph.path(symbol)) {
        return false;
    }
    let built = pillion_syntax::outline(site.path.as_str(), &site.text).declarations;
    let is_it = built.iter().any(|it| it.qualified == own.qualified && it.span.range().contains(&site.range.start));
    // One of the package's namesakes is told from the others by its file's name, which a bundle does not keep.
    let sources = survey.beside(symbol).filter(|it| declaration_stem(&it.path).is_none() && is_inside(&it.path));
    let namesakes = sources.flat_map(|source| graph.symbols_in(&source.path));
    let mut rivals = namesakes.filter(|other| *other != symbol && graph.declaration(*other).qualified == own.qualified);
    let has_stem = |symbol: Symbol| graph.path(symbol).file_name().rsplit_once('.').is_some_and(|(it, _)| it == stem);
    is_it && (has_stem(symbol) || !rivals.any(has_stem))
}

/// The ignored declaration files of the package around `source` that hold one of `names`.
pub fn built_declarations(analysis: &Analysis, source: &WorkPath, names: &[&str]) -> Vec<Document> {
    let (workspace, Some(package)) = (&analysis.workspace, package_of(analysis, source)) else { return Vec::new() };
    let mut walk = ignore::WalkBuilder::new(workspace.root.join(&package));
    walk.standard_filters(false).hidden(true).filter_entry(|entry| {
        entry.depth() == 0 || entry.file_name() != "node_modules" && !entry.path().join("package.json").exists()
    });
    let paths = walk.build().flatten().filter_map(|entry| workspace.root.relative(entry.path()));
    let built = paths.filter(|path| declaration_stem(path).is_some() && workspace.files.stamp(path).is_none());
    let documents = built.filter_map(|path| analysis.view.try_read(&path).ok());
    documents.filter(|built| names.iter().any(|name| words_in(&built.text, name).next().is_some())).collect()
}

/// The folder of the nearest `package.json`.
pub fn package_of(analysis: &Analysis, path: &WorkPath) -> Option<WorkPath> {
    let has_manifest = |folder: &WorkPath| folder.join("package.json").is_some_and(|it| analysis.view.is_file(&it));
    path.and_above().skip(1).find(has_manifest)
}

fn describes(stub: &WorkPath, source: &WorkPath) -> bool {
    STUBS.iter().any(|(ending, described)| {
        let rest = stub.as_str().strip_suffix(ending).and_then(|stem| source.as_str().strip_prefix(stem));
        rest.is_some_and(|rest| described.contains(&rest))
    })
}

fn declaration_stem(path: &WorkPath) -> Option<&str> {
    [".d.ts", ".d.mts", ".d.cts"].iter().find_map(|ending| path.file_name().strip_suffix(ending))
}
