//! Keeps what was exported so, and exports what the move has put out of reach.

use pillion_analysis::graph::Symbol;
use pillion_analysis::graph::modules::Route;
use pillion_syntax::{Family, Import, Kind};
use pillion_workspace::Result;

use super::{Names, declared};
use crate::edit::imports::Item;
use crate::edit::relocation::plan::{File, ImportEdit, Move};
use crate::edit::relocation::{rust, specifier};

/// Whether these names are looked for in the source by code that cannot be rewritten, so that it has to go on exporting them.
pub fn are_public(moving: &Move<'_>) -> bool {
    let (source, graph) = (moving.source, moving.graph);
    let is_named_by_manifest = |file: &File<'_>| {
        let is_fixed = |it: &Import| matches!(graph.route(file.id, &it.module), Some((Route::Fixed { .. }, Some(found))) if found == source.id);
        file.code.facts.imports.iter().any(is_fixed)
    };
    match source.code.family {
        Family::Rust => rust::hides_public_name(moving),
        Family::Python => {
            source.path().file_name() == "__init__.py" && moving.names.iter().any(|name| !name.starts_with('_'))
        }
        _ => {
            graph.package_entries().contains(&source.id)
                || source.path().file_name().starts_with("index.")
                || moving.files.iter().any(|file| is_named_by_manifest(file) || hands_source_on(moving, file))
        }
    }
}

/// Whether a file passes the source on as an object or a promise of one, as `export * as name` and `import(…).then` do.
fn hands_source_on(moving: &Move<'_>, file: &File<'_>) -> bool {
    let is_promised = |import: &Import| {
        let around = file.code.tokens.around(import.span);
        let call = around.windows(2).find(|pair| pair[0].kind == "call_expression");
        call.is_some_and(|pair| {
            file.code.slice(pair[0].span).starts_with("import(") && pair[1].kind != "await_expression"
        })
    };
    let mut whole = file.code.facts.imports.iter().filter(|it| it.name.is_none() && !it.wildcard);
    whole.any(|it| (it.reexport || is_promised(it)) && specifier::leads_to(moving, file, it, moving.source.id))
}

/// Has the target export what the source did, and what that still needs. Takes out of `wanted` what a re-export gives.
pub fn carry(moving: &mut Move<'_>, wanted: &mut Names) -> Result<()> {
    let (source, target) = (moving.source, moving.target);
    let module = specifier::of(moving, source, target, None)?;
    for name in moving.names.clone() {
        let symbols = declared(moving, source, &name);
        let Some(first) = symbols.first().map(|first| moving.declaration(*first)) else { continue };
        let plain = Item::of_name(source.code.family, &module, &name);
        match source.code.family {
            Family::Python if moving.keeps_old_names && first.exported => _ = wanted.insert(name, true),
            Family::Rust if moving.keeps_old_names && first.signature.starts_with("pub ") => {
                wanted.remove(&name);
                moving.import(
                    source,
                    Item { keywords: "pub use".into(), guard: rust::condition(moving, &symbols), ..plain },
                );
            }
            Family::JavaScript => carry_in_javascript(moving, &symbols, plain, wanted)?,
            _ => {}
        }
    }
    Ok(())
}

fn carry_in_javascript(moving: &mut Move<'_>, symbols: &[Symbol], plain: Item, wanted: &mut Names) -> Result<()> {
    let (source, target, first) = (moving.source, moving.target, moving.declaration(symbols[0]));
    let is_export = |it: &&Import| {
        it.reexport && it.module.is_empty() && it.name.as_deref() == Some(&first.name) && !moving.holds(it.span.start)
    };
    let listed = Vec::from_iter(source.code.facts.imports.iter().filter(is_export));
    if is_default(moving, symbols[0]) && target.code.text.contains("export default") {
        return Err(
            moving.refusal(format_args!("{} has a default export of its own. Choose another `newPath`", target.path()))
        );
    } else if moving.remaining_code().contains(&format!("exports.{}", first.name)) && listed.is_empty() {
        return Err(moving.refusal(format_args!(
            "{} still reads it as `exports.{}`. Make it a declaration first",
            source.path(),
            first.name
        )));
    }
    for export in &listed {
        let is_removable =
            export.alias.is_none() && !moving.keeps_old_names && Item::read(&source.code, export).is_some();
        match is_removable {
            true => moving.imports.push(ImportEdit::Remove(source.place(export))),
            false => _ = wanted.insert(first.name.clone(), true),
        }
    }
    if !listed.is_empty() || wanted.contains_key(&first.name) {
        export(moving, target, symbols, !listed.is_empty())?;
    }
    if moving.keeps_old_names && first.exported && listed.is_empty() {
        let text = if is_default(moving, symbols[0]) { "default".to_owned() } else { plain.text.clone() };
        let keywords = if is_type(moving, symbols) { "export type" } else { "export" }.to_owned();
        moving.import(source, Item { keywords, text, ..plain });
    }
    Ok(())
}

/// Lets the other file import declarations that will be in `home`.
pub fn expose(moving: &mut Move<'_>, home: &File<'_>, symbols: &[Symbol]) -> Result<()> {
    let name = &moving.declaration(symbols[0]).name;
    let is_listed = home.code.facts.imports.iter().any(|it| {
        it.reexport
            && it.module.is_empty()
            && it.name.as_ref() == Some(name)
            && it.alias.as_ref().is_none_or(|alias| alias == name)
    });
    if home.code.family != Family::JavaScript || is_listed { Ok(()) } else { export(moving, home, symbols, false) }
}

/// `item` as the declarations have to be imported.
pub fn import(moving: &Move<'_>, symbols: &[Symbol], item: Item) -> Item {
    match is_commonjs(moving) {
        true => Item { keywords: "const".into(), loader: Some("require".into()), ..item },
        false => Item {
            keywords: if is_type(moving, symbols) { "import type" } else { "import" }.into(),
            is_listed: !is_default(moving, symbols[0]),
            ..item
        },
    }
}

fn is_commonjs(moving: &Move<'_>) -> bool {
    let text = moving.source.code.text;
    pillion_workspace::pattern!(r"\bmodule\.exports\b|\bexports\.\w+\s*=|\brequire\(").is_match(text)
        && !pillion_workspace::pattern!(r"(?m)^(?:import|export)\s").is_match(text)
}

pub fn is_default(moving: &Move<'_>, symbol: Symbol) -> bool {
    statement(moving, symbol).1.starts_with("export default")
}

pub fn is_type(moving: &Move<'_>, symbols: &[Symbol]) -> bool {
    symbols.iter().all(|symbol| matches!(moving.declaration(*symbol).kind, Kind::Interface | Kind::Type))
}

fn export(moving: &mut Move<'_>, home: &File<'_>, symbols: &[Symbol], was_exported: bool) -> Result<()> {
    let name = &moving.declaration(symbols[0]).name;
    let mut unexported = symbols
        .iter()
        .map(|symbol| statement(moving, *symbol))
        .filter(|(_, text)| !text.starts_with("export") && !text.starts_with("module.exports"));
    let starts = Vec::from_iter(unexported.by_ref().map(|(start, _)| start));
    if is_commonjs(moving) && !starts.is_empty() {
        let item = Item { keywords: "module.exports".into(), ..Item::of_name(Family::JavaScript, "", name) };
        let has_list =
            home.code.facts.imports.iter().any(|it| Item::read(&home.code, it).is_some_and(|it| it.is_like(&item)));
        if !has_list && home.code.text.contains("exports") {
            return Err(moving.refusal(format_args!(
                "{} has no `module.exports = {{ … }}` to add `{name}` to. Export it there first",
                home.path()
            )));
        }
        moving.import(home, item);
    } else {
        starts.iter().for_each(|start| moving.splice(moving.source.document, *start..*start, "export "));
    }
    if !was_exported && !starts.is_empty() {
        moving.widened.entry("exported").or_default().insert(name.clone());
    }
    Ok(())
}

/// Where a declaration's statement starts after its decorators, and its text from there.
fn statement<'a>(moving: &Move<'a>, symbol: Symbol) -> (usize, &'a str) {
    let (code, declaration) = (&moving.source.code, moving.declaration(symbol));
    let Some(top) = code.top_level(declaration.name_span) else { return (declaration.span.start as usize, "") };
    let first = code.tokens.children(Some(&top)).into_iter().find(|node| node.kind != "decorator" && !node.is_comment);
    let start = first.map_or(top.span.start, |first| first.span.start) as usize;
    (start, &code.text.as_str()[start..top.span.end as usize])
}
