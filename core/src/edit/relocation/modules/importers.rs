//! Points the imports and qualified names of one file at the target.

use pillion_analysis::index::FileId;
use pillion_syntax::{Family, Import, Kind, Value};
use pillion_workspace::Result;

use super::{declared, exports};
use crate::edit::imports::Item;
use crate::edit::relocation::plan::{File, ImportEdit, Move};
use crate::edit::relocation::{rust, specifier};

pub fn follow(moving: &mut Move<'_>, file: &File<'_>) -> Result<()> {
    let is_target = file.id == moving.target.id;
    let is_served = moving.keeps_old_names && !is_target;
    for import in &file.code.facts.imports {
        match import.wildcard && specifier::leads_to(moving, file, import, moving.source.id) {
            true if !is_target => follow_wildcard(moving, file, import, is_served)?,
            true => {}
            false if moving.travels(file, import.span.start) => {}
            false => follow_item(moving, file, import, is_served)?,
        }
    }
    for used in
        file.code.facts.uses.iter().filter(|used| matches!(used.receiver, Value::Use(_) | Value::Unknown | Value::This))
    {
        let (name, is_home) = (file.code.name(used), is_target || moving.travels(file, used.start));
        if moving.names.contains(name) && (is_home || !is_served || !is_public(moving, name)) {
            follow_qualified(moving, file, used, is_home)?;
        }
    }
    Ok(())
}

/// Whether an import, with these further names after its own, stands for the module of a file.
pub fn names_module(moving: &Move<'_>, file: &File<'_>, import: &Import, rest: &str, module: FileId) -> bool {
    let path = match (file.code.family, &import.name) {
        (Family::Python, Some(name)) if import.module.ends_with('.') => format!("{}{name}{rest}", import.module),
        (Family::Python, Some(name)) => format!("{}.{name}{rest}", import.module),
        (Family::Python, None) if import.alias.is_none() && !rest.is_empty() => {
            format!("{}{rest}", import.module.split('.').next().unwrap_or_default())
        }
        (Family::Python, None) => format!("{}{rest}", import.module),
        (Family::Rust, Some(name)) => format!("{}::{name}", import.module),
        (Family::JavaScript, None) if rest.is_empty() => import.module.clone(),
        _ => return false,
    };
    !import.wildcard && specifier::leads_to(moving, file, &Import { module: path, ..import.clone() }, module)
}

/// The moved code named the target's module, which it is in now.
pub fn unqualify(moving: &mut Move<'_>, binding: &str) -> Result<()> {
    let (source, code) = (moving.source, &moving.source.code);
    for used in Vec::from_iter(code.bare_uses().filter(|used| code.name(used) == binding && moving.holds(used.start))) {
        let end = code.facts.span_of(used).end as usize;
        let Some(rest) = code.text[end..].strip_prefix("::").or(code.text[end..].strip_prefix('.')) else {
            return Err(moving.refusal(format_args!(
                "it uses the module {} itself, at {}. Change that first",
                moving.target.path(),
                code.place(used.start)
            )));
        };
        moving.splice(source.document, used.start as usize..code.text.len() - rest.len(), "");
    }
    Ok(())
}

/// Whether a source that keeps its exports keeps this one.
fn is_public(moving: &Move<'_>, name: &str) -> bool {
    let first = declared(moving, moving.source, name).first().map(|first| moving.declaration(*first));
    match moving.source.code.family {
        Family::Rust => first.is_some_and(|it| it.signature.starts_with("pub ")),
        Family::Python => !name.starts_with('_'),
        _ => true,
    }
}

fn follow_item(moving: &mut Move<'_>, file: &File<'_>, import: &Import, is_served: bool) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &file.code);
    // `use a::Enum::Variant` goes through the name, and `use Enum::*` through the source's own scope.
    let segments = Vec::from_iter(import.module.split("::"));
    let through = segments.iter().position(|it| code.family == Family::Rust && moving.names.contains(*it));
    let (module, name) = match (through, &import.name) {
        (Some(at), _) => (segments[..at].join("::"), segments[at]),
        (None, Some(name)) => (import.module.clone(), name.as_str()),
        (None, None) => return Ok(()),
    };
    let module = if module.is_empty() && code.family == Family::Rust && file.id == source.id && import.within.is_none()
    {
        "self".to_owned()
    } else {
        module
    };
    let is_moved = match name {
        "default" => moving.symbols.iter().any(|symbol| exports::is_default(moving, *symbol)),
        name => moving.names.contains(name),
    };
    if !is_moved
        || !specifier::leads_to(moving, file, &Import { module: module.clone(), ..import.clone() }, source.id)
        || is_served && is_public(moving, name)
    {
        return Ok(());
    }
    let place = code.place(import.span.start);
    let item = Item::read(code, import).ok_or_else(|| {
        moving.refusal(format_args!(
            "the import at {place} has a form that cannot be rewritten. Give it a statement of its own"
        ))
    })?;
    let is_at_home =
        file.id == target.id && through.is_none() && (import.within.is_none() || code.family != Family::Rust);
    if is_at_home && import.alias.as_ref().is_some_and(|alias| !moving.names.contains(alias)) {
        return Err(moving.refusal(format_args!("{place} imports it under another name. Rename that alias first")));
    }
    let edit = match is_at_home {
        true => ImportEdit::Remove(file.place(import)),
        false => {
            let rest = through.map_or(String::new(), |at| format!("::{}", segments[at..].join("::")));
            ImportEdit::Replace(
                file.place(import),
                Item { module: specifier::of(moving, file, target, Some(&module))? + &rest, ..item },
            )
        }
    };
    moving.imports.push(edit);
    rust::require(moving, &declared(moving, source, name), file.id)
}

/// Names the moved declarations that a `*` has brought, where the file uses them or passes them on.
fn follow_wildcard(moving: &mut Move<'_>, file: &File<'_>, import: &Import, is_served: bool) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &file.code);
    let has_all_of_target = code
        .facts
        .imports
        .iter()
        .any(|it| it.wildcard && it.within == import.within && specifier::leads_to(moving, file, it, target.id));
    let Some(item) = Item::read(code, import).filter(|_| !has_all_of_target || code.family == Family::Rust) else {
        return Ok(());
    };
    let scope = import.within.map(|index| code.facts.outline.declarations[index as usize].span);
    let scope_text = scope.map_or(code.text.as_str(), |scope| code.slice(scope));
    let called = crate::edit::imports::traits::methods_called(scope_text);
    for name in moving.names.clone() {
        let symbols = declared(moving, source, &name);
        let Some(first) = symbols.first().copied().filter(|_| !(is_served && is_public(moving, &name))) else {
            continue;
        };
        let is_exported =
            moving.declaration(first).exported && !exports::is_default(moving, first)
                || source.code.facts.imports.iter().any(|it| {
                    it.reexport && it.module.is_empty() && it.alias.is_none() && it.name.as_ref() == Some(&name)
                });
        let passes_on = is_exported && (import.reexport || file.path().file_name() == "__init__.py");
        let is_in_scope = |start: u32| {
            scope.is_none_or(|scope| scope.range().contains(&(start as usize))) && !moving.travels(file, start)
        };
        let is_used = code
            .bare_uses()
            .any(|it| code.name(it) == name && is_in_scope(it.start) && moving.meant(file, it).contains(&first))
            || moving.declaration(first).kind == Kind::Trait
                && crate::edit::imports::traits::is_trait_with(
                    &source.code.facts.outline,
                    first.index as usize,
                    &called,
                );
        let is_named = code.facts.imports.iter().any(|it| {
            it.within == import.within
                && it.reexport == import.reexport
                && moving.graph.binding(file.id, it) == Some(&name)
        });
        if is_named || !passes_on && (!is_used || code.family == Family::JavaScript) {
            continue;
        }
        let keywords = match code.family {
            Family::JavaScript if exports::is_type(moving, &symbols) => "export type".to_owned(),
            Family::Rust if !moving.declaration(first).signature.starts_with("pub ") && import.reexport => {
                "pub(crate) use".to_owned()
            }
            _ => item.keywords.clone(),
        };
        let guard = item.guard.clone().or(rust::condition(moving, &symbols));
        let new = Item {
            module: specifier::of(moving, file, target, Some(&import.module))?,
            text: name,
            is_listed: true,
            keywords,
            guard,
            loader: None,
        };
        moving.imports.push(ImportEdit::AddBeside(file.place(import), new));
        rust::require(moving, &symbols, file.id)?;
    }
    Ok(())
}

/// `source.name`, `source::name`.
fn follow_qualified(moving: &mut Move<'_>, file: &File<'_>, used: &pillion_syntax::Use, is_home: bool) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &file.code);
    let range = code.qualifier(used.start as usize);
    let written = code.text[range.clone()].split_whitespace().collect::<String>();
    let written = written.trim_end_matches(['.', ':']);
    if code.family == Family::Rust {
        let import =
            Import { module: written.trim_start_matches('$').to_owned(), within: used.within, ..Import::default() };
        if code.text[range.clone()].trim_end().ends_with("::") && specifier::leads_to(moving, file, &import, source.id)
        {
            let path = rust::path_to(moving.graph, if is_home { target.id } else { file.id }, target.id);
            let is_bare = is_home
                && !written.starts_with('$')
                && (file.id != target.id
                    || used.within.is_none_or(|it| {
                        code.facts
                            .outline
                            .lineage(it)
                            .all(|it| code.facts.outline.declarations[it as usize].kind != Kind::Module)
                    }));
            let sign = if written.starts_with('$') { "$" } else { "" };
            moving.splice(file.document, range, if is_bare { String::new() } else { format!("{sign}{path}::") });
            rust::require(
                moving,
                &declared(moving, source, code.name(used)),
                if is_home { target.id } else { file.id },
            )?;
        }
        return Ok(());
    }
    let (head, rest) = written.split_at(written.find('.').unwrap_or(written.len()));
    let is_it = |it: &&Import| {
        moving.graph.binding(file.id, it) == Some(head) && names_module(moving, file, it, rest, source.id)
    };
    let imports = Vec::from_iter(code.facts.imports.iter().filter(is_it));
    let Some(import) =
        imports.iter().rfind(|it| it.within.is_none() || it.within == used.within).or(imports.first()).copied()
    else {
        let is_destructured = range.is_empty()
            && code.family == Family::JavaScript
            && moving.meant(file, used).iter().any(|it| moving.symbols.contains(it));
        let refusal = || {
            moving.refusal(format_args!(
                "{} takes it out of its module in a way that cannot be rewritten. Import it by name there first",
                code.place(used.start)
            ))
        };
        return if is_destructured
            && !code.facts.imports.iter().any(|it| it.span.range().contains(&(used.start as usize)))
        {
            Err(refusal())
        } else {
            Ok(())
        };
    };
    if is_home {
        moving.splice(file.document, range, "");
        return Ok(());
    }
    let (qualifier, item) = module_import(moving, file, import)?;
    moving.splice(file.document, range, format!("{qualifier}."));
    moving.imports.extend(item.map(|item| ImportEdit::AddBeside(file.place(import), item)));
    Ok(())
}

/// The name for the target's module in a file, and the import that binds it unless one does, like that of the source's.
fn module_import(moving: &Move<'_>, file: &File<'_>, like: &Import) -> Result<(String, Option<Item>)> {
    let (code, target) = (&file.code, moving.target);
    let is_target = |it: &&Import| {
        it.within.is_none()
            && (it.alias.is_some() || it.name.is_some())
            && !it.reexport
            && names_module(moving, file, it, "", target.id)
    };
    if let Some(name) = code.facts.imports.iter().filter(is_target).find_map(|it| moving.graph.binding(file.id, it)) {
        return Ok((name.to_owned(), None));
    }
    let item = Item::read(code, like).ok_or_else(|| {
        moving.refusal(format_args!(
            "the import at {} cannot be copied. Give it a statement of its own",
            code.place(like.span.start)
        ))
    })?;
    let module = specifier::of(moving, file, target, Some(&like.module))?;
    let stem = specifier::stem(target.path()).replace(|it: char| !it.is_alphanumeric(), "_");
    let is_free = |name: &String| {
        pillion_syntax::identifiers(code.path, code.text, name)
            .iter()
            .all(|it| code.text[..it.start as usize].ends_with('.'))
    };
    let name =
        [stem.clone(), format!("{stem}_module")].into_iter().find(is_free).ok_or_else(|| moving.clash(file, &stem))?;
    let aliased = |own: &str| if own == name { name.clone() } else { format!("{own} as {name}") };
    Ok(match (code.family, module.rfind('.')) {
        (Family::Python, _)
            if like.name.is_none()
                && like.alias.is_none()
                && !module.starts_with('.')
                && (module.contains('.') || module == name) =>
        {
            (module.clone(), Some(Item { text: module.clone(), module, ..item }))
        }
        (Family::Python, Some(dot)) => {
            let package =
                Some(module[..=dot].trim_end_matches('.')).filter(|it| !it.is_empty()).unwrap_or(&module[..=dot]);
            (
                name.clone(),
                Some(Item { text: aliased(&module[dot + 1..]), module: package.to_owned(), is_listed: true, ..item }),
            )
        }
        (Family::Python, None) => {
            (name.clone(), Some(Item { text: aliased(&module), module, is_listed: false, ..item }))
        }
        _ => (
            name.clone(),
            Some(Item { text: if item.loader.is_some() { name } else { format!("* as {name}") }, module, ..item }),
        ),
    })
}
