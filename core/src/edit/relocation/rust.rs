//! What a move needs in Rust: a `mod` for a new file, paths from the crate's root, and items that stay in reach.

use pillion_analysis::graph::{Graph, Symbol, folder_of};
use pillion_analysis::index::FileId;
use pillion_analysis::search::words_in;
use pillion_analysis::symbol;
use pillion_syntax::{Family, Import, Kind, Span};
use pillion_workspace::text::Splice;
use pillion_workspace::text::endings::ending_at;
use pillion_workspace::{Error, Result, Text, WorkPath, pattern};

use super::plan::{File, Move};
use super::specifier::stem;
use crate::edit::code::{Code, words};
use crate::edit::draft::Draft;

/// Makes the file, and declares it in the module above it.
pub fn create(draft: &mut Draft, graph: &Graph, symbols: &[symbol::Symbol], to: &WorkPath) -> Result<()> {
    let (snapshot, name) = (graph.snapshot(), stem(to));
    let missing = |cause: &str| Error::refused(format!("not moved: {to} {cause}. Choose another `newPath`."));
    let source = snapshot.id_of(symbols[0].path().as_str()).ok_or_else(|| missing("is in no crate"))?;
    let (root, modules) = graph.module_path(source);
    let folder = folder_of(to.as_str().strip_suffix("/mod.rs").unwrap_or(to.as_str()));
    let beside_root = (folder_of(snapshot[root].path.as_str()) == folder).then_some(root);
    if beside_root.is_some()
        && to.file_name() != "mod.rs"
        && pattern!("(?:^|/)(?:tests|examples|benches|bin)$").is_match(folder)
    {
        return Err(missing(&format!("would be a crate of its own, unlike {folder}/{name}/mod.rs")));
    }
    let parent = beside_root
        .or_else(|| [format!("{folder}/mod.rs"), format!("{folder}.rs")].iter().find_map(|it| snapshot.id_of(it)));
    let parent = parent.filter(|it| graph.module_path(*it).0 == root && pattern!(r"^[^\W\d]\w*$").is_match(name));
    let parent =
        parent.ok_or_else(|| missing(&format!("has no module above it in the crate of {}", symbols[0].path())))?;

    let is_public = |signature: &str| signature.starts_with("pub ");
    let has_api = symbols.iter().any(|it| is_public(&it.declaration().signature)) && !modules.is_empty();
    let visibility =
        if has_api && modules.iter().all(|it| is_public(&graph.declaration(*it).signature)) { "pub " } else { "" };
    let outside = modules
        .iter()
        .filter(|it| !graph.module_path(parent).1.contains(it) && graph.module_file(**it) != Some(parent));
    let conditions = outside.flat_map(|it| &graph.declaration(*it).decorators).filter(|it| it.starts_with("cfg("));
    let line = format!("{}{visibility}mod {name};\n", String::from_iter(conditions.map(|it| format!("#[{it}]\n"))));
    let path = &snapshot[parent].path;
    let text = draft.text(path)?;
    let code = Code::of(path.as_str(), &text)?;
    let declared = Vec::from_iter(
        code.facts
            .outline
            .declarations
            .iter()
            .filter(|it| it.kind == Kind::Module && it.body.is_none() && it.parent.is_none()),
    );
    if declared.iter().all(|it| it.name != name) {
        // Macros are seen only by the modules that follow theirs.
        let comes_first = |it: &&&pillion_syntax::Declaration| {
            it.name.as_str() < name || it.decorators.iter().any(|it| it == "macro_use")
        };
        let is_header = |node: &pillion_syntax::Node<'_>| {
            code.rules.preamble.has(node.kind) || code.slice(node.span).starts_with("//!")
        };
        let line_after =
            |span: Span| text.line_range(1, text.line_of(span.start as usize + code.slice(span).trim_end().len())).end;
        let (at, line) = match (declared.iter().rfind(comes_first), declared.first()) {
            (Some(previous), _) => (line_after(previous.span), line),
            (None, Some(first)) => (first.full_span.start as usize, line),
            (None, None) => match code.tokens.children(None).into_iter().rfind(is_header) {
                Some(header) => (line_after(header.span), format!("\n{line}")),
                None => (0, format!("{line}\n")),
            },
        };
        draft.splice(path, vec![Splice { range: at..at, text: line.replace('\n', ending_at(&text, at)) }])?;
    }
    draft.create(to, Text::default())
}

/// The target must be compiled whenever the source is.
pub fn check_crate(moving: &Move<'_>) -> Result<()> {
    let [(root, own), (their_root, theirs)] =
        [moving.source, moving.target].map(|file| moving.graph.module_path(file.id));
    let conditions = |modules: &[Symbol]| {
        let all = modules.iter().flat_map(|it| &moving.declaration(*it).decorators);
        Vec::from_iter(all.filter(|it| it.starts_with("cfg(")))
    };
    let cause = match conditions(&theirs).into_iter().find(|it| !conditions(&own).contains(it)) {
        _ if root != their_root => "is in another crate, which cannot see this one's private names".to_owned(),
        Some(condition) => format!("is built only under `{condition}`"),
        None => return Ok(()),
    };
    Err(moving.refusal(format_args!("{} {cause}. Choose another `newPath`", moving.target.path())))
}

/// The path of a file's module, as code in `importer` writes it.
pub fn path_to(graph: &Graph, importer: FileId, module: FileId) -> String {
    let (root, modules) = graph.module_path(module);
    let library = graph.cargo_package(root).and_then(|manifest| manifest.library_name());
    let head = library.filter(|_| graph.module_path(importer).0 != root).unwrap_or("crate");
    Vec::from_iter([head].into_iter().chain(modules.iter().map(|it| graph.declaration(*it).name.as_str()))).join("::")
}

/// The module of one of the source's imports, in a way that holds anywhere in the crate.
pub fn absolute(moving: &Move<'_>, import: &Import) -> String {
    absolute_in(moving, moving.source, import)
}

pub fn absolute_in(moving: &Move<'_>, file: &File<'_>, import: &Import) -> String {
    let (mut own, mut rest) = (path_to(moving.graph, file.id, file.id), import.module.as_str());
    let head = rest.split("::").next().filter(|head| !head.is_empty()).or(import.name.as_deref()).unwrap_or_default();
    let facts = &file.code.facts;
    let binds = |it: &&Import| {
        it.span != import.span
            && it.within.is_none()
            && !it.module.is_empty()
            && moving.graph.binding(file.id, it) == Some(head)
            && it.module.split("::").next() != Some(head)
    };
    if let Some(outer) = facts.imports.iter().find(binds).filter(|_| !rest.is_empty()) {
        return format!(
            "{}::{}{}",
            absolute_in(moving, file, outer),
            outer.name.as_deref().unwrap_or(head),
            &rest[head.len()..]
        );
    } else if !matches!(head, "self" | "super")
        && !facts.outline.declarations.iter().any(|it| it.qualified == head && !it.kind.is_callable())
    {
        return rest.to_owned();
    }
    while let Some((step @ ("self" | "super"), after)) = Some(rest.split_once("::").unwrap_or((rest, ""))) {
        own.truncate(if step == "super" { own.rfind("::").unwrap_or(own.len()) } else { own.len() });
        rest = after;
    }
    if rest.is_empty() { own } else { format!("{own}::{rest}") }
}

/// The `#[cfg]` under which alone these declarations exist.
pub fn condition(moving: &Move<'_>, symbols: &[Symbol]) -> Option<String> {
    let of = |symbol: &Symbol| {
        let conditions =
            moving.declaration(*symbol).decorators.iter().filter_map(|it| it.strip_prefix("cfg(")?.strip_suffix(')'));
        Some(Vec::from_iter(conditions))
            .filter(|all| !all.is_empty())
            .map(|all| if let [one] = all[..] { one.to_owned() } else { format!("all({})", all.join(", ")) })
    };
    match &symbols.iter().map(of).collect::<Option<Vec<_>>>()?[..] {
        [one] => Some(format!("#[cfg({one})]")),
        all => Some(format!("#[cfg(any({}))]", all.join(", "))),
    }
}

/// Whether other crates reach a moved item through the source, and could not through the target.
pub fn hides_public_name(moving: &Move<'_>) -> bool {
    let is_public = |symbol: &Symbol| moving.declaration(*symbol).signature.starts_with("pub ");
    let [(root, source), (_, target)] = [moving.source, moving.target].map(|file| moving.graph.module_path(file.id));
    let is_library = moving.graph.cargo_package(root).and_then(|it| it.library_root())
        == Some(moving.graph.snapshot()[root].path.as_str());
    is_library
        && moving.symbols.iter().any(is_public)
        && source.iter().all(is_public)
        && (source.is_empty() || !target.iter().all(is_public))
}

/// Keeps everything in reach that the move parts from its users, and the moved code's own paths right.
pub fn adapt(moving: &mut Move<'_>) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &moving.source.code);
    let tests =
        target.code.facts.outline.declarations.iter().find(|it| {
            it.kind == Kind::Module && it.body.is_some() && it.decorators.iter().any(|it| it.contains("test"))
        });
    moving.point.0 = tests.map_or(moving.point.0, |tests| tests.full_span.start as usize);
    for found in pattern!(r"\b(?:self|super(?:::super)*)::").find_iter(code.text) {
        if moving.holds(found.start() as u32) && code.tokens.is_code(found.start() as u32) {
            let import = Import { module: found.as_str().trim_end_matches(':').to_owned(), ..Import::default() };
            moving.splice(source.document, found.range(), format!("{}::", absolute(moving, &import)));
        }
    }
    // Which type a field or a method belongs to is not always known, so a name on the other side counts as a use.
    let own_folder = format!(
        "{}/",
        code.path.trim_end_matches(".rs").trim_end_matches("/mod").trim_end_matches("/lib").trim_end_matches("/main")
    );
    let children = moving
        .graph
        .snapshot()
        .starting_with(&own_folder)
        .into_iter()
        .filter(|it| *it != source.id && *it != target.id);
    let children = Vec::from_iter(children);
    let (moved, remaining) = (moving.moved_code(), moving.remaining_code());
    for symbol in moving.graph.symbols_of(source.id).filter(|it| moving.graph.declaration(*it).kind.is_referable()) {
        let (name, is_moved) = (&moving.declaration(symbol).name, moving.takes(symbol));
        let is_member = moving.declaration(symbol).parent.is_some();
        let other_side = if is_moved { &remaining } else { &moved };
        let is_named = words_in(other_side, name).next().is_some()
            && (is_member || is_moved || moving.needs.contains(name))
            || moving.needs.contains(name);
        if is_named || is_moved && is_member && children.iter().any(|it| moving.graph.snapshot().mentions(*it, name)) {
            require(moving, &[symbol], if is_moved { source.id } else { target.id })?;
        }
        if let Some(own) = visibility(moving, symbol)?.filter(|it| is_moved && code.slice(*it) == "pub(super)") {
            moving.widen(symbol, own.range(), "pub(crate)", "pub(crate)")?;
        }
    }
    for used in Vec::from_iter(code.facts.uses.iter().filter(|used| moving.holds(used.start))) {
        let others = Vec::from_iter(moving.meant(source, used).into_iter().filter(|it| it.file != source.id));
        require(moving, &others, target.id)?;
    }
    Ok(())
}

/// Makes declarations, and the modules around them, visible to a file's module, as they will lie after the move.
pub fn require(moving: &mut Move<'_>, symbols: &[Symbol], user: FileId) -> Result<()> {
    let graph = moving.graph;
    for &symbol in symbols.iter().filter(|it| graph.family(it.file) == Some(Family::Rust)) {
        let home = if moving.takes(symbol) { moving.target.id } else { symbol.file };
        if graph.module_path(home).0 == graph.module_path(user).0 {
            if graph.declaration(symbol).parent.is_none() {
                graph
                    .module_path(home)
                    .1
                    .into_iter()
                    .try_for_each(|module| reach(moving, module, module.file, user).map(drop))?;
            }
            if reach(moving, symbol, home, user)? {
                // A private type cannot be handed out.
                let named = Vec::from_iter(words(&graph.declaration(symbol).signature).map(|(_, word)| word));
                let is_type = |it: &Symbol| {
                    *it != symbol
                        && graph.declaration(*it).kind.is_type()
                        && named.contains(&graph.declaration(*it).qualified.as_str())
                };
                for named in graph.symbols_of(symbol.file).filter(is_type) {
                    reach(moving, named, if moving.takes(named) { moving.target.id } else { named.file }, user)?;
                }
            }
            reach_tuple(moving, symbol, home, user)?;
        }
    }
    Ok(())
}

/// Whether it had to be widened.
fn reach(moving: &mut Move<'_>, symbol: Symbol, home: FileId, user: FileId) -> Result<bool> {
    let (graph, declaration) = (moving.graph, moving.declaration(symbol));
    let has_none_of_its_own =
        graph.parent(symbol).map(|it| graph.declaration(it)).is_some_and(|parent| match parent.kind {
            Kind::Impl => parent.name.contains(" for "),
            kind => kind != Kind::Struct,
        });
    let Some(own) = visibility(moving, symbol)?
        .filter(|_| !has_none_of_its_own && !matches!(declaration.kind, Kind::Macro | Kind::Invocation))
    else {
        return Ok(false);
    };
    let (mut scope, written) =
        (graph.module_path(home).1, moving.call.view.read(graph.path(symbol))?.text[own.range()].to_owned());
    match written.as_str() {
        "" => {}
        "pub(super)" => drop(scope.pop()),
        _ => return Ok(false),
    }
    if graph.module_path(user).1.starts_with(&scope) {
        return Ok(false);
    }
    moving
        .widen(symbol, own.range(), if written.is_empty() { "pub(crate) " } else { "pub(crate)" }, "pub(crate)")
        .map(|()| true)
}

/// The fields of `struct Name(…)`, where the other side builds or opens one.
fn reach_tuple(moving: &mut Move<'_>, symbol: Symbol, home: FileId, user: FileId) -> Result<()> {
    let (code, declaration) = (&moving.source.code, moving.declaration(symbol));
    if symbol.file != moving.source.id
        || declaration.kind != Kind::Struct
        || moving.graph.module_path(user).1.starts_with(&moving.graph.module_path(home).1)
    {
        return Ok(());
    }
    let other_side = if moving.takes(symbol) { moving.remaining_code() } else { moving.moved_code() };
    let is_opened = other_side.contains(&format!("{}(", declaration.name))
        || pattern!(r"(?:[\w)\]]\.\d+\b|\bSelf\()").is_match(&other_side);
    let fields = code
        .tokens
        .list_after(declaration.name_span)
        .filter(|it| is_opened && declaration.span.contains(it.span) && declaration.body.is_none());
    for field in fields
        .into_iter()
        .flat_map(|list| list.items)
        .filter(|it| !code.slice(*it).contains("pub") && !code.slice(*it).starts_with('#'))
    {
        moving.widen(symbol, field.start as usize..field.start as usize, "pub(crate) ", "pub(crate)")?;
    }
    Ok(())
}

/// Where a declaration's visibility stands, or would.
fn visibility(moving: &Move<'_>, symbol: Symbol) -> Result<Option<Span>> {
    let (document, parsed);
    let code = match moving.files.iter().find(|file| file.id == symbol.file) {
        Some(file) => &file.code,
        None => {
            document = moving.call.view.read(moving.graph.path(symbol))?;
            parsed = Code::of(document.path.as_str(), &document.text)?;
            &parsed
        }
    };
    let item =
        code.tokens.around(moving.declaration(symbol).name_span).get(1).copied().filter(|it| it.kind != "token_tree");
    let first = item.and_then(|item| code.tokens.children(Some(&item)).first().copied());
    Ok(first.map(|first| {
        if first.kind == "visibility_modifier" { first.span } else { Span { end: first.span.start, ..first.span } }
    }))
}
