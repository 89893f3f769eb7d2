//! A move in Java: a class to a file of its own name, or static members into the class of another file.

use pillion_analysis::graph::{Link, Symbol, folder_of};
use pillion_analysis::search::words_in;
use pillion_analysis::symbol;
use pillion_syntax::{Family, Kind, Span, Use};
use pillion_workspace::{Error, Result, WorkPath};

use super::plan::{File, ImportEdit, Move};
use super::specifier::stem;
use crate::edit::code::words;
use crate::edit::draft::Draft;
use crate::edit::imports::Item;
use crate::edit::layout::indentation;
use crate::edit::moving::survey::strip_folder;

/// With the source's licence, in the package of its folder, and with an empty class unless that is what moves.
pub fn create(draft: &mut Draft, symbols: &[symbol::Symbol], to: &WorkPath) -> Result<()> {
    let (source, name) = (&symbols[0].document, stem(to));
    let package = pillion_syntax::analyze(source.path.as_str(), &source.text).package.unwrap_or_default();
    let root =
        folder_of(source.path.as_str()).strip_suffix(&package.replace('.', "/")).map(|root| root.trim_end_matches('/'));
    let folder = folder_of(to.as_str());
    let inside = root
        .and_then(|root| strip_folder(folder, root))
        .or_else(|| Some(folder.rsplit_once("/java")?.1.trim_start_matches('/')));
    let package = inside.ok_or_else(|| {
        Error::refused(format!("not moved: {to} lies under no root of Java sources. Choose another `newPath`."))
    })?;
    let header = super::header(source)?;
    let clause = if package.is_empty() { String::new() } else { format!("package {};\n", package.replace('/', ".")) };
    let is_own_class = symbols.iter().any(|it| it.declaration().name == name && it.declaration().kind.is_type());
    let class = if is_own_class { String::new() } else { format!("\npublic final class {name} {{\n}}\n") };
    draft.create(
        to,
        format!("{header}{}", format!("{clause}{class}").trim_start().replace('\n', source.text.line_ending())).into(),
    )
}

pub fn delete_if_empty(draft: &mut Draft, source: &WorkPath) -> Result<()> {
    let is_empty = pillion_syntax::outline(source.as_str(), &draft.text(source)?).declarations.is_empty();
    if is_empty { draft.delete(source) } else { Ok(()) }
}

pub fn plan(moving: &mut Move<'_>) -> Result<()> {
    let (graph, source, target) = (moving.graph, moving.source, moving.target);
    let host = graph.symbols_of(target.id).find(|it| graph.declaration(*it).qualified == stem(target.path()));
    let first = moving.declaration(moving.symbols[0]);
    match host.map(|host| graph.declaration(host)).and_then(|host| Some((host, host.body?))) {
        _ if moving.symbols.iter().any(|it| moving.declaration(*it).parent != first.parent) => {
            return Err(moving.refusal("the declarations belong to different classes. Use an edit for each class"));
        }
        Some(_) if first.parent.is_none() => {
            return Err(moving.refusal(format_args!(
                "a class needs a file of its own name. Give a `newPath` that ends in /{}.java",
                first.name
            )));
        }
        Some((host, body)) => enter(moving, &host.qualified, body)?,
        None => moving.symbols.clone().into_iter().for_each(|it| {
            for keyword in ["static", "private", "protected"] {
                modifier(moving, it, keyword).into_iter().for_each(|range| moving.splice(source.document, range, ""));
            }
        }),
    }
    for used in Vec::from_iter(source.code.facts.uses.iter().filter(|used| moving.holds(used.start))) {
        bring(moving, used, host)?;
    }
    bring_imports(moving)?;
    for file in moving.files {
        follow(moving, file, host)?;
    }
    let (remaining, is_apart) = (moving.remaining_code(), package(source) != package(target));
    for symbol in Vec::from_iter(graph.symbols_of(source.id).filter(|it| moving.takes(*it))) {
        let is_outside = |it: &pillion_analysis::graph::Reference| {
            it.link == Link::Resolved && !(it.file == source.id && moving.holds(it.span.start))
        };
        let outside = Vec::from_iter(
            graph
                .uses(symbol)
                .into_iter()
                .filter(|it| is_apart && is_outside(it))
                .map(|it| graph.snapshot()[it.file].package().unwrap_or_default()),
        );
        let is_named = words_in(&remaining, &moving.declaration(symbol).name).next().is_some();
        let is_private = modifier(moving, symbol, "private").is_some();
        for user in outside.into_iter().chain((is_named && is_private && !is_apart).then(|| package(source))) {
            require(moving, symbol, package(target), user)?;
        }
    }
    Ok(())
}

fn package<'a>(file: &'a File<'_>) -> &'a str {
    file.code.facts.package.as_deref().unwrap_or_default()
}

/// Members go last in the class, but a field before the first that needs it.
fn enter(moving: &mut Move<'_>, host: &str, body: Span) -> Result<()> {
    let (target, code) = (moving.target, &moving.target.code);
    let members = Vec::from_iter(code.facts.outline.declarations.iter().filter(|it| it.owner() == Some(host)));
    let is_rival = |own: &pillion_syntax::Declaration, other: &pillion_syntax::Declaration| {
        own.name == other.name && !(own.kind.is_callable() && other.kind.is_callable())
    };
    if let Some(rival) =
        members.iter().find(|other| moving.symbols.iter().any(|own| is_rival(moving.declaration(*own), other)))
    {
        return Err(moving.clash(target, &rival.name));
    }
    let needs_it = |it: &&&pillion_syntax::Declaration| {
        matches!(it.kind, Kind::Field | Kind::Hook)
            && words(code.slice(it.span)).any(|(_, word)| moving.names.contains(word))
    };
    let point = members.iter().find(needs_it).map_or(body.end - 1, |field| field.full_span.start);
    let margin = |code: &crate::edit::code::Code<'_>, first: &pillion_syntax::Declaration| {
        indentation(code.text.line(first.start_line as usize)).to_owned()
    };
    let source = &moving.source.code;
    let theirs = source.facts.outline.declarations.iter().find(|it| it.parent == Some(0)).map(|it| margin(source, it));
    moving.point = (point as usize, members.first().map(|it| margin(code, it)).or(theirs).unwrap_or_default());
    Ok(())
}

/// Keeps one name of the moved code meaning what it does.
fn bring(moving: &mut Move<'_>, used: &Use, host: Option<Symbol>) -> Result<()> {
    let (graph, source, target) = (moving.graph, moving.source, moving.target);
    let (name, meant) = (source.code.name(used), moving.meant(source, used));
    let staying = Vec::from_iter(meant.iter().copied().filter(|it| !moving.takes(*it)));
    let Some(&first) = staying.first() else { return Ok(()) };
    for &symbol in staying.iter().filter(|it| it.file != target.id) {
        let constructors = if used.kind == pillion_syntax::UseKind::Construct {
            graph.members_of(&[symbol], name)
        } else {
            Vec::new()
        };
        let home = graph.snapshot()[symbol.file].package().unwrap_or_default();
        [vec![symbol], constructors]
            .concat()
            .into_iter()
            .try_for_each(|it| require(moving, it, home, package(target)))?;
    }
    let is_imported = source.code.facts.imports.iter().any(|it| it.name.as_deref() == Some(name));
    if used.receiver != pillion_syntax::Value::None
        || is_imported
        || source.code.text[..used.start as usize].ends_with("case ")
    {
        return Ok(());
    }
    let around = used.within.into_iter().flat_map(|index| graph.lineage(Symbol { file: source.id, index }));
    let is_inherited = around
        .filter(|it| moving.takes(*it) && graph.declaration(*it).kind.is_type())
        .any(|it| graph.members_of(&[it], name).contains(&first));
    let Some(outermost) = graph.lineage(first).last().filter(|_| !is_inherited) else { return Ok(()) };
    if let Some(owner) =
        graph.declaration(first).owner().filter(|_| graph.parent(first) != host && !graph.is_constructor(first))
    {
        moving.splice(source.document, used.start as usize..used.start as usize, format!("{owner}."));
    }
    import(
        moving,
        target,
        graph.snapshot()[outermost.file].package().unwrap_or_default(),
        &graph.declaration(outermost).name,
    )
}

fn bring_imports(moving: &mut Move<'_>) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &moving.source.code);
    let (text, own) = (moving.moved_code(), Vec::from_iter(code.bare_uses().filter(|used| moving.holds(used.start))));
    let tagged = Vec::from_iter(text.lines().filter(|line| line.contains('@')).flat_map(words).map(|(_, word)| word));
    for import in &code.facts.imports {
        let is_unknown = |used: &&Use| {
            moving.meant(source, used).is_empty() && moving.graph.may_bring(source.id, import, code.name(used))
        };
        let is_needed = match &import.name {
            Some(name) => own.iter().any(|used| code.name(used) == name) || tagged.contains(&name.as_str()),
            None => own.iter().any(is_unknown),
        };
        let is_at_home =
            import.module == package(target) || import.module == format!("{}.{}", package(target), stem(target.path()));
        let Some(item) = Item::read(code, import).filter(|_| is_needed && !is_at_home) else { continue };
        let is_rival = |it: &pillion_syntax::Import| {
            it.name.is_some() && it.name == import.name && it.module != import.module && item.keywords == "import"
        };
        if target.code.facts.imports.iter().any(is_rival) {
            return Err(moving.clash(target, &item.text));
        }
        moving.import(target, item);
    }
    Ok(())
}

/// Points a file's imports and uses at the new place.
fn follow(moving: &mut Move<'_>, file: &File<'_>, host: Option<Symbol>) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &file.code);
    let (class, owner) = (stem(target.path()), moving.declaration(moving.symbols[0]).owner());
    let dotted = |package: &str, class: Option<&str>| {
        Vec::from_iter([package].into_iter().chain(class).filter(|it| !it.is_empty())).join(".")
    };
    let (old, new) = (dotted(package(source), owner), dotted(package(target), host.map(|_| class)));
    let mut imported = Vec::new();
    for import in &code.facts.imports {
        let whole = format!("{}.{}", import.module, import.name.as_deref().unwrap_or("*"));
        let Some(rest) = whole
            .strip_prefix(&format!("{old}."))
            .filter(|rest| moving.names.contains(rest.split('.').next().unwrap_or_default()))
        else {
            continue;
        };
        let Some(item) = Item::read(code, import) else { continue };
        let module = dotted(&new, rest.rsplit_once('.').map(|(inner, _)| inner));
        imported.push(rest.to_owned());
        moving.imports.push(match module == package(file) || file.id == target.id && module == new {
            true => ImportEdit::Remove(file.place(import)),
            false if module == package(target) => {
                ImportEdit::Replace(file.place(import), Item { module, keywords: "import".into(), ..item })
            }
            false => ImportEdit::Replace(file.place(import), Item { module, ..item }),
        });
    }
    for used in code.facts.uses.iter().filter(|used| used.kind != pillion_syntax::UseKind::Invoke) {
        let (name, start) = (code.name(used), used.start as usize);
        if !moving.names.contains(name) || !moving.meant(file, used).iter().any(|it| moving.symbols.contains(it)) {
            continue;
        }
        let (range, is_at_home) = (code.qualifier(start), file.id == target.id || moving.travels(file, used.start));
        let is_reference = code.text[range.clone()].trim_end().ends_with("::");
        if used.receiver != pillion_syntax::Value::None
            && (range.is_empty()
                || code.text[..range.start].trim_end().ends_with('.') && !code.text[..range.start].ends_with("..."))
        {
            return Err(moving.refusal(format_args!(
                "{} reaches it through an instance. Name its class there first",
                code.place(used.start)
            )));
        } else if range.is_empty() && (is_at_home || imported.iter().any(|it| it == name)) {
            continue;
        }
        let is_whole = host.is_none() && owner.is_none() && !range.is_empty();
        let qualifier = match host {
            _ if is_whole => format!("{new}."),
            Some(_) if is_reference => format!("{class}::"),
            Some(_) if !is_at_home => format!("{class}."),
            _ => String::new(),
        };
        moving.splice(file.document, range, qualifier);
        if !is_whole && !is_at_home {
            import(moving, file, package(target), class)?;
        }
    }
    Ok(())
}

fn import(moving: &mut Move<'_>, file: &File<'_>, from: &str, class: &str) -> Result<()> {
    let is_rival = |it: &pillion_syntax::Import| {
        it.name.as_deref() == Some(class) && it.module != from && !moving.names.contains(class)
    };
    if file.code.facts.imports.iter().any(is_rival) {
        return Err(moving.clash(file, class));
    } else if from != package(file) && from.is_empty() {
        return Err(moving.refusal(format_args!(
            "{} cannot import {class}, which is in no package. Give it one first",
            file.path()
        )));
    } else if from != package(file) {
        moving.import(file, Item::of_name(Family::Jvm, from, class));
    }
    Ok(())
}

/// Makes a private member visible in its package, and refuses what another package cannot see.
fn require(moving: &mut Move<'_>, symbol: Symbol, home: &str, user: &str) -> Result<()> {
    let (graph, declaration) = (moving.graph, moving.declaration(symbol));
    let is_open = words(&declaration.signature).any(|(_, word)| matches!(word, "public" | "protected"))
        || declaration.kind == Kind::Variant
        || graph.parent(symbol).is_some_and(|it| {
            graph.declaration(it).kind == Kind::Interface || graph.declaration(it).signature.contains("record ")
        });
    if home != user && !is_open {
        let name = &declaration.qualified;
        return Err(moving.refusal(format_args!("it would cut off {name}, which is not public, from its use in the package {user}. Make it public, or move the two together")));
    }
    modifier(moving, symbol, "private").map_or(Ok(()), |range| moving.widen(symbol, range, "", "package-private"))
}

/// Where a keyword stands before the name of one of the source's declarations, with the space after it.
fn modifier(moving: &Move<'_>, symbol: Symbol, keyword: &str) -> Option<std::ops::Range<usize>> {
    let (code, declaration) = (&moving.source.code, moving.declaration(symbol));
    let head =
        (symbol.file == moving.source.id).then_some(Span { end: declaration.name_span.start, ..declaration.span })?;
    let span = code.tokens.within(head).into_iter().find(|node| node.kind == keyword)?.span;
    Some(span.start as usize..code.text.len() - code.text[span.end as usize..].trim_start().len())
}
