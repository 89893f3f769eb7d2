//! Gives the target the names that the moved code took from the source's scope.

use pillion_syntax::{Family, Import, Kind, Rules, Span};
use pillion_workspace::Result;

use super::{Names, check_free, declared, exports, import_of, imported, type_checking};
use crate::edit::imports::{Item, traits};
use crate::edit::relocation::plan::Move;
use crate::edit::relocation::{rust, specifier};

/// With `defers`, what only annotations need of the source is imported for type checkers alone.
pub fn bring(moving: &mut Move<'_>, needed: &Names, defers: bool) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &moving.source.code);
    let (graph, text, mut unbound) = (moving.graph, moving.moved_code(), Vec::new());
    let called = traits::methods_called(&text);
    let is_annotated =
        moving.spans.iter().flat_map(|span| code.tokens.within(*span)).any(|it| code.rules.annotations.has(it.kind));
    for import in
        Vec::from_iter(code.facts.imports.iter().filter(|it| it.within.is_none() && !moving.holds(it.span.start)))
    {
        let name = graph.binding(source.id, import).unwrap_or_default();
        let is_implied = match code.family {
            Family::Python => import.module == "__future__" && (is_annotated || target.code.text.is_empty()),
            Family::Rust if needed.contains_key(name) => false,
            Family::Rust => traits::provides(moving.call, moving.graph, (source.document, code), import, &called)
                .unwrap_or_else(|| code.bare_uses().all(|used| code.name(used) != name)),
            _ => name == "React" && (text.contains("</") || text.contains("/>")),
        };
        if is_implied {
            copy(moving, import)?;
        }
    }
    for (name, at_run_time) in needed {
        let (own, mut imports) = (declared(moving, source, name), imported(moving, source, name));
        // `import a.b` and `import a.c` both bind `a`.
        let is_spelled = |it: &&Import| it.name.is_some() || it.alias.is_some() || text.contains(&it.module);
        if code.family == Family::Python && imports.iter().any(is_spelled) {
            imports.retain(is_spelled);
        } else if code.family == Family::Python
            && own.is_empty()
            && !imports.is_empty()
            && imported(moving, target, name)
                .iter()
                .any(|it| it.module == *name && it.name.is_none() && it.within.is_none())
        {
            continue;
        }
        let is_plain = |import: &&Import| {
            let top = code.top_level(import.span).is_some_and(|it| code.rules.import_statements.has(it.kind));
            Item::read(code, import).is_some_and(|item| top || item.guard.is_some())
        };
        if own.iter().any(|it| moving.declaration(*it).kind == Kind::Macro) {
            return Err(moving.refusal(format_args!(
                "it needs the macro `{name}!`, which {} would not see. Move that to the crate's root first",
                target.path()
            )));
        } else if !own.is_empty() {
            check_free(moving, target, name, |meant| meant.iter().any(|symbol| own.contains(symbol)))?;
            exports::expose(moving, source, &own)?;
            let item = import_of(moving, (target, source), name, defers && !at_run_time)?;
            // What the target imports from the source already may be for type checkers alone.
            if imported(moving, target, name)
                .iter()
                .all(|it| Item::read(&target.code, it).is_some_and(|it| it.guard.is_some() && item.guard.is_none()))
            {
                moving.import(target, item);
            }
        } else if imports.iter().all(is_plain) && !imports.is_empty() {
            imports.into_iter().try_for_each(|import| copy(moving, import))?;
        } else if imports.is_empty() {
            unbound.push(name);
        } else if code.family == Family::JavaScript {
            return Err(moving.refusal(format_args!(
                "`{name}` is imported in a form that cannot be copied. Give it a statement of its own"
            )));
        } else if imported(moving, target, name).is_empty() {
            // A block that only chooses between imports is copied. Any other stays, and is asked for the name.
            let has_only_imports = |block: &Span| {
                let declarations = &code.facts.outline.declarations;
                declarations.iter().all(|it| !block.contains(it.span))
                    && code
                        .bare_uses()
                        .all(|it| !block.contains(code.facts.span_of(it)) || code.name(it).ends_with("Error"))
            };
            match code
                .top_level(imports[0].span)
                .map(|it| it.span)
                .filter(|it| code.family == Family::Python && has_only_imports(it))
            {
                Some(block) => _ = moving.copied.insert(block),
                None => moving
                    .import(target, Item::of_name(code.family, &specifier::of(moving, target, source, None)?, name)),
            }
        }
    }
    bring_unbound(moving, &unbound)?;
    for import in code.facts.imports.iter().filter(|import| code.family != Family::Rust && !import.module.is_empty()) {
        let (new, written) = (specifier::carried(moving, import), import.module.as_str());
        if moving.holds(import.span.start) && new.as_deref().ok() != Some(written) {
            let statement = code
                .tokens
                .around(import.span)
                .into_iter()
                .find(|node| code.slice(node.span).contains(written) && node.span != import.span);
            let start =
                statement.map_or(0, |it| it.span.start as usize + code.slice(it.span).find(written).unwrap_or(0));
            moving.splice(source.document, start..start + written.len(), new?);
        }
    }
    Ok(())
}

/// Names that the language has, or that come through a `*`.
fn bring_unbound(moving: &mut Move<'_>, names: &[&String]) -> Result<()> {
    let (source, target, code) = (moving.source, moving.target, &moving.source.code);
    let meant = |name: &str| {
        code.bare_uses().find(|it| code.name(it) == name && moving.holds(it.start)).map(|it| moving.meant(source, it))
    };
    let (mut wildcards, rules) = (Vec::new(), Rules::of(Some(code.family)));
    for name in names.iter().filter(|name| !matches!(name.as_str(), "crate" | "super" | "self" | "std" | "core")) {
        let Some(meant) = meant(name) else { continue };
        if !declared(moving, target, name).is_empty() || !imported(moving, target, name).is_empty() {
            check_free(moving, target, name, |theirs| !meant.is_empty() && theirs.iter().any(|it| meant.contains(it)))?;
        } else if !rules.builtin_types.has(name) || !meant.is_empty() {
            let may_bring =
                |it: &&Import| it.wildcard && it.within.is_none() && moving.graph.may_bring(source.id, it, name);
            wildcards.extend(code.facts.imports.iter().filter(may_bring).filter(|_| code.family != Family::JavaScript));
        }
    }
    wildcards.into_iter().try_for_each(|import| copy(moving, import))
}

fn copy(moving: &mut Move<'_>, import: &Import) -> Result<()> {
    let (source, target) = (moving.source, moving.target);
    let Some(item) = Item::read(&source.code, import) else { return Ok(()) };
    let name = moving.graph.binding(source.id, import).unwrap_or("*");
    if specifier::leads_to(moving, source, import, target.id) && import.name.is_some() | import.wildcard {
        let is_own_name =
            import.wildcard || !declared(moving, target, name).is_empty() || !imported(moving, target, name).is_empty();
        return if is_own_name {
            Ok(())
        } else {
            Err(moving.refusal(format_args!(
                "`{name}` is an alias of what {} declares. Rename it to that first",
                target.path()
            )))
        };
    } else if super::importers::names_module(moving, source, import, "", target.id) {
        return super::importers::unqualify(moving, name);
    }
    let keywords = if source.code.family == Family::Rust { "use".to_owned() } else { item.keywords.clone() };
    let mut item = Item { module: specifier::carried(moving, import)?, keywords, ..item };
    let meant = |file: &crate::edit::relocation::plan::File<'_>, it: &Import| {
        moving.graph.definitions_at(file.path(), it.span.start)
    };
    let is_same = |theirs: &Import| {
        let module = if source.code.family == Family::Rust {
            rust::absolute_in(moving, target, theirs)
        } else {
            theirs.module.clone()
        };
        let is_same_head = source.code.family == Family::Python
            && import.name.is_none()
            && theirs.name.is_none()
            && import.alias.is_none();
        theirs.name == import.name && module == item.module
            || is_same_head
            || !meant(source, import).is_empty() && meant(source, import) == meant(target, theirs)
    };
    let (theirs, own) = (imported(moving, target, name), declared(moving, target, name));
    // It came from the target, through a file that passes it on.
    if meant(source, import).iter().any(|(it, _)| own.contains(it)) {
        return Ok(());
    }
    if name != "_" && !theirs.iter().all(|it| is_same(it)) || !own.is_empty() {
        return Err(moving.clash(target, name));
    } else if theirs.is_empty() && name != "*" && name != "_" {
        let own = meant(source, import);
        let has_wildcard = target.code.facts.imports.iter().any(|it| it.wildcard);
        check_free(moving, target, name, |theirs| {
            own.iter().any(|(it, _)| theirs.contains(it)) || own.is_empty() && theirs.is_empty() && has_wildcard
        })?;
    }
    let is_enough = |it: &&Import| {
        let is_weaker = |theirs: Item| {
            theirs.guard.is_some() && theirs.guard != item.guard || theirs.is_for_types() && !item.is_for_types()
        };
        (it.name.is_some() || it.module == item.module)
            && is_same(it)
            && !Item::read(&target.code, it).is_some_and(is_weaker)
    };
    if theirs.iter().any(is_enough) {
        return Ok(());
    }
    let weaker = theirs.iter().filter(|it| source.code.family != Family::Rust && it.name.is_some());
    moving.imports.extend(weaker.map(|it| crate::edit::relocation::plan::ImportEdit::Remove(target.place(it))));
    if source.code.family == Family::Python && item.guard.is_some() {
        item.guard = Some(type_checking(moving, target));
    }
    moving.import(target, item);
    Ok(())
}
