//! A move in Go. Within a package only imports change; between packages, names gain or lose their qualifier.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pillion_analysis::graph::{Graph, Link, Symbol, folder_of};
use pillion_analysis::{Analysis, index};
use pillion_syntax::{Family, Import, Use, UseKind, Value};
use pillion_workspace::manifest::GoMod;
use pillion_workspace::{Document, Result, WorkPath, pattern};

use super::plan::{File, Move};
use crate::edit::draft::Draft;
use crate::edit::imports::Item;
use crate::edit::moving::survey::strip_folder;

/// With the source's licence and build constraint, in the package that the folder has or is named for.
pub fn create(draft: &mut Draft, graph: &Graph, source: &Document, to: &WorkPath) -> Result<()> {
    let (folder, snapshot) = (folder_of(to.as_str()), graph.snapshot());
    let own = snapshot
        .file(&source.path)
        .and_then(|file| file.package())
        .filter(|_| folder == folder_of(source.path.as_str()));
    let neighbours =
        snapshot.files().filter(|file| folder_of(file.path.as_str()) == folder && file.path.as_str().ends_with(".go"));
    let theirs = neighbours.filter_map(|file| file.package()).min_by_key(|name| name.ends_with("_test"));
    let named = folder.rsplit('/').next().unwrap_or_default().replace(|it: char| !it.is_alphanumeric(), "");
    let header = super::header(source)?;
    draft
        .create(to, format!("{header}package {}{}", own.or(theirs).unwrap_or(&named), source.text.line_ending()).into())
}

pub fn plan(moving: &mut Move<'_>) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &moving.source.code);
    check_builds(moving)?;
    for span in moving.spans.clone() {
        let group = code.top_level(span).filter(|group| group.span.start < span.start && group.span.end > span.end);
        let first = code.facts.outline.declarations.iter().find(|it| span.contains(it.span));
        if let Some((group, first)) = group.zip(first) {
            let (keyword, start) =
                (code.slice(group.span).split([' ', '(']).next().unwrap_or_default(), first.span.start as usize);
            moving.splice(source.document, start..start, format!("{keyword} "));
        }
    }
    let (is_same_package, text) = (package(source) == package(target), moving.moved_code());
    let own = Vec::from_iter(code.bare_uses().filter(|used| moving.holds(used.start) && !is_key(source, used)));
    for import in &code.facts.imports {
        let name = moving.graph.binding(source.id, import);
        let uses = Vec::from_iter(own.iter().filter(|used| Some(code.name(used)) == name));
        let is_implied = match name {
            Some("_") => {
                import.module == "embed" && text.contains("//go:embed")
                    || import.module == "unsafe" && text.contains("//go:linkname")
            }
            None => own.iter().any(|used| {
                code.name(used).starts_with(char::is_uppercase)
                    && moving
                        .meant(source, used)
                        .iter()
                        .all(|it| folder_of(moving.graph.path(*it).as_str()) != package(source).0)
            }),
            _ => false,
        };
        if import.module == "C" && !uses.is_empty() {
            return Err(moving.refusal(
                "it uses cgo, whose declarations stand above the source's `import \"C\"`. Use `replace_text`",
            ));
        } else if !is_same_package
            && import_path(moving, target).as_ref() == Some(&import.module)
            && !package(target).1.ends_with("_test")
        {
            uses.iter().for_each(|used| {
                moving.splice(source.document, used.start as usize..code.facts.span_of(used).end as usize + 1, "")
            });
        } else if is_implied || !uses.is_empty() {
            copy(moving, import, name)?;
        }
    }
    if is_same_package {
        return Ok(());
    }
    check_privacy(moving)?;
    for used in own {
        let stays = |it: &Symbol| {
            !moving.takes(*it)
                && moving.graph.is_top_level(*it)
                && folder_of(moving.graph.path(*it).as_str()) == package(source).0
        };
        if moving.meant(source, used).iter().any(stays) {
            let qualifier = qualifier(moving, target, source)?;
            moving.splice(source.document, used.start as usize..used.start as usize, qualifier);
        }
    }
    for file in moving.files {
        for used in file.code.facts.uses.iter().filter(|used| !is_key(file, used)) {
            let is_moved = |it: &Symbol| moving.symbols.contains(it) && moving.graph.is_top_level(*it);
            if moving.names.contains(file.code.name(used))
                && !moving.travels(file, used.start)
                && moving.meant(file, used).iter().any(is_moved)
            {
                let start = used.start as usize;
                let old = if used.receiver == Value::None { start..start } else { file.code.qualifier(start) };
                let new =
                    if package(file) == package(target) { String::new() } else { qualifier(moving, file, target)? };
                moving.splice(file.document, old, new);
            }
        }
    }
    Ok(())
}

/// A test of a package counts as part of it.
pub fn check_cycles(moving: &Move<'_>, after: &Analysis) -> Result<()> {
    let graph = Graph::over(after, Some(index::wait(after)?), &[])?;
    let mut imports = BTreeMap::<&str, Vec<(bool, &str)>>::new();
    for file in graph.snapshot().files().filter(|it| {
        it.language.is_some_and(|it| it.family == Family::Go) && it.package().is_some_and(|it| !it.ends_with("_test"))
    }) {
        let is_test = file.path.as_str().ends_with("_test.go");
        imports
            .entry(folder_of(file.path.as_str()))
            .or_default()
            .extend(file.imports().map(|(module, _)| (is_test, module)));
    }
    let starts = [moving.target, moving.source].map(|file| package(file).0);
    for start in starts.into_iter().filter(|_| package(moving.source) != package(moving.target)) {
        let (mut seen, mut queue) = (BTreeSet::new(), VecDeque::from([vec![start.to_owned()]]));
        while let Some(path) = queue.pop_front() {
            let own = imports
                .get(path[path.len() - 1].as_str())
                .into_iter()
                .flatten()
                .filter(|(is_test, _)| !is_test || path.len() == 1);
            for folder in
                own.filter_map(|(_, module)| graph.folder_imported(module, |folder| imports.contains_key(folder)))
            {
                let longer = [&path[..], &[folder.to_string()]].concat();
                if *folder == *start {
                    let cycle =
                        Vec::from_iter(longer.iter().map(|it| if it.is_empty() { "." } else { it })).join(" → ");
                    return Err(moving.refusal(format_args!(
                        "it would make an import cycle, {cycle}. Move what it needs along, in `symbols`"
                    )));
                }
                queue.extend(seen.insert(folder).then_some(longer));
            }
        }
    }
    Ok(())
}

/// Its folder and name.
fn package<'a>(file: &'a File<'_>) -> (&'a str, &'a str) {
    (folder_of(file.code.path), file.code.facts.package.as_deref().unwrap_or_default())
}

/// The key of a literal whose type is left out looks like any name.
fn is_key(file: &File<'_>, used: &Use) -> bool {
    let around = file.code.tokens.around(file.code.facts.span_of(used));
    used.kind == UseKind::Value
        && around.get(1).is_some_and(|it| it.field == "key")
        && !around.iter().take(6).any(|it| file.code.slice(it.span).starts_with("map["))
}

/// The two files must be compiled on the same occasions, or the target on more.
fn check_builds(moving: &Move<'_>) -> Result<()> {
    let occasions = |file: &File<'_>| {
        let suffix = pattern!(
            r"(_(?:aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows))?(_(?:386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm))?(_test)?\.go$"
        );
        let indexed = &moving.graph.snapshot()[file.id];
        (
            suffix.find(file.code.path).map(|found| found.as_str().to_owned()),
            indexed.build_constraint().map(str::to_owned),
        )
    };
    let ((from, own), (to, theirs)) = (occasions(moving.source), occasions(moving.target));
    let is_test = |it: &Symbol| moving.declaration(*it).is_test;
    let leaves_tests =
        from.as_deref() == Some("_test.go") && to.as_deref() == Some(".go") && !moving.symbols.iter().any(is_test);
    // Under a constraint of its own, the code is missed by nobody if only it uses itself.
    let is_inside =
        |it: &pillion_analysis::graph::Reference| it.file == moving.source.id && moving.holds(it.span.start);
    let is_unmissed = || {
        own.is_none()
            && moving
                .symbols
                .iter()
                .all(|it| moving.graph.is_top_level(*it) && moving.graph.uses(*it).iter().all(is_inside))
    };
    match (own == theirs || is_unmissed()) && (from == to || leaves_tests) {
        true => Ok(()),
        false => Err(moving.refusal(format_args!(
            "{} is not built whenever {} is, by its name or its `//go:build`. Choose another `newPath`",
            moving.target.path(),
            moving.source.path()
        ))),
    }
}

fn copy(moving: &mut Move<'_>, import: &Import, name: Option<&str>) -> Result<()> {
    let (source, target) = (moving.source, moving.target);
    let is_rival = |it: &Import| {
        name.is_some_and(|name| name != "_")
            && moving.graph.binding(target.id, it) == name
            && it.module != import.module
    };
    if target.code.facts.imports.iter().any(is_rival) {
        return Err(moving.clash(target, name.unwrap_or_default()));
    }
    Item::read(&source.code, import).into_iter().for_each(|item| moving.import(target, item));
    Ok(())
}

/// No unexported name may end up in another package than its use, nor a method than its type.
fn check_privacy(moving: &Move<'_>) -> Result<()> {
    let (graph, source) = (moving.graph, moving.source);
    let cut_off = |symbol: Symbol, place: String| {
        let name = &graph.declaration(symbol).qualified;
        moving.refusal(format_args!("it would cut off the unexported `{name}` from its use at {place}. Export it with `rename`, or move the two together"))
    };
    let in_package =
        |file: &pillion_analysis::index::FileId| folder_of(graph.snapshot()[*file].path.as_str()) == package(source).0;
    for symbol in graph.snapshot().ids().into_iter().filter(in_package).flat_map(|file| graph.symbols_of(file)) {
        let declaration = graph.declaration(symbol);
        if declaration.parent.is_none()
            && graph.owners(symbol).iter().any(|owner| moving.takes(*owner) != moving.takes(symbol))
        {
            let (name, path) = (&declaration.qualified, graph.path(symbol));
            return Err(moving.refusal(format_args!("the method {name} of {path} must be in its type's package. Move the type with all its methods, from one file")));
        }
        let is_outside = |it: &&pillion_analysis::graph::Reference| {
            it.link == Link::Resolved && !(it.file == source.id && moving.holds(it.span.start))
        };
        let uses = if moving.takes(symbol) && !declaration.exported { graph.uses(symbol) } else { Vec::new() };
        if let Some(used) = uses.iter().find(is_outside) {
            return Err(cut_off(
                symbol,
                format!("{}:{}", used.path, moving.call.view.read(&used.path)?.text.line_of(used.span.start as usize)),
            ));
        }
    }
    for used in source.code.facts.uses.iter().filter(|used| moving.holds(used.start) && !is_key(source, used)) {
        if let Some(symbol) =
            moving.meant(source, used).into_iter().find(|it| !moving.takes(*it) && !graph.declaration(*it).exported)
        {
            return Err(cut_off(symbol, source.code.place(used.start)));
        }
    }
    let theirs = graph
        .snapshot()
        .ids()
        .into_iter()
        .filter(|it| folder_of(graph.snapshot()[*it].path.as_str()) == package(moving.target).0 && !in_package(it));
    let rival = theirs
        .flat_map(|file| graph.symbols_of(file))
        .find(|it| moving.names.contains(&graph.declaration(*it).qualified));
    rival.map_or(Ok(()), |rival| Err(moving.clash(moving.target, &graph.declaration(rival).name)))
}

fn import_path(moving: &Move<'_>, file: &File<'_>) -> Option<String> {
    let modules = moving.graph.manifests(|path| path.file_name() == "go.mod");
    let (root, text) = modules
        .iter()
        .filter(|(root, _)| strip_folder(package(file).0, root).is_some())
        .max_by_key(|(root, _)| root.len())?;
    Some(format!("{}/{}", GoMod(text).module()?, strip_folder(package(file).0, root)?).trim_end_matches('/').to_owned())
}

/// `name.` for another file's package, which the importer then imports.
fn qualifier(moving: &mut Move<'_>, importer: &File<'_>, of: &File<'_>) -> Result<String> {
    let (name, path) = (
        package(of).1,
        import_path(moving, of).filter(|_| !of.code.path.ends_with("_test.go") && package(of).1 != "main"),
    );
    let path = path.ok_or_else(|| {
        moving.refusal(format_args!(
            "{} cannot import the package of {}. Move what it needs along, in `symbols`",
            importer.path(),
            of.path()
        ))
    })?;
    if let Some(import) = importer.code.facts.imports.iter().find(|it| it.module == path) {
        return Ok(moving.graph.binding(importer.id, import).map_or(String::new(), |name| format!("{name}.")));
    }
    let facts = if importer.id == moving.target.id { &moving.source.code.facts } else { &importer.code.facts };
    let is_bound = facts
        .bindings
        .iter()
        .any(|it| facts.names[it.name] == *name && (importer.id != moving.target.id || moving.holds(it.start)));
    let is_taken =
        is_bound || importer.code.facts.imports.iter().any(|it| moving.graph.binding(importer.id, it) == Some(name));
    let alias = if is_taken { format!("{name}pkg") } else { name.to_owned() };
    let text = if path.rsplit('/').next() == Some(&alias) { String::new() } else { alias.clone() };
    moving.import(importer, Item { is_listed: false, ..Item::of_name(Family::Go, &path, &text) });
    Ok(format!("{alias}."))
}
