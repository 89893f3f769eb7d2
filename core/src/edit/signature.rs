//! Changes a function's parameters, with those of its overrides and the arguments of every call.

use std::collections::BTreeMap;

use pillion_analysis::Analysis;
use pillion_analysis::affected::has_active_decorator;
use pillion_analysis::references::{Site, Sources};
use pillion_analysis::symbol::{self, Symbol};
use pillion_syntax::{Declaration, Kind, Rules, Span, Use, UseKind};
use pillion_workspace::servers::{Definition, FileOperation, FilePosition, Thoroughness};
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Text, WorkPath, pattern};

use super::calls::arguments::{self, Doubt};
use super::calls::change::{self, Change};
use super::calls::family::{self, Family};
use super::calls::parameters::{self, Parameters, Role};
use super::calls::{BY_HAND, list};
use super::code::Code;
use super::draft::Draft;
use super::refactor::perform;
use super::rename;

/// The splices of one file, by their start. A call's takes in those of the calls in its arguments.
type Splices = BTreeMap<usize, Splice>;

pub fn add_parameter(draft: &mut Draft, symbol: &Symbol, parameter: &str, argument: &str) -> Result<()> {
    let own = parameters_of(&Code::of(symbol.path().as_str(), &symbol.document.text)?, symbol)?;
    if own.all.iter().any(|it| matches!(it.role, Role::Rest | Role::NamedRest)) {
        let advice = "`change_signature` can put a parameter before those, and `replace_text` anywhere";
        return Err(Error::refused(format!("{} takes any number of arguments. {advice}.", symbol.id())));
    }
    let kept = (1..=own.all.len()).map(|number| number.to_string());
    change(draft, symbol, &Vec::from_iter(kept.chain([parameter.to_owned()])), Some(argument))
}

pub fn change(draft: &mut Draft, symbol: &Symbol, wanted: &[String], argument: Option<&str>) -> Result<()> {
    let (mut symbol, mut wanted) = (callable(symbol), wanted.to_vec());
    for entry in &mut wanted {
        let Some([old, new]) = change::renaming(entry).map(|names| names.map(str::to_owned)) else { continue };
        symbol = rename_parameter(draft, &symbol, &old, &new)?;
        *entry = new;
    }
    let (call, code) = (draft.view(), Code::of(symbol.path().as_str(), &symbol.document.text)?);
    let own = parameters_of(&code, &symbol)?;
    let change = Change::new(&code, symbol.spot().offset, &own, &wanted, argument)?;
    if change.only_appends() && change.new.iter().all(|slot| !slot.is_declared) {
        return Ok(());
    }
    if code.family != pillion_syntax::Family::Jvm && is_accessor(symbol.declaration()) {
        return Err(Error::refused(format!(
            "{} has the signature that the language calls it with. {BY_HAND}",
            symbol.id()
        )));
    }
    let family = Family::of(draft, &call, &symbol)?;
    let declarations = Vec::from_iter(family.members.iter().filter_map(|member| family.survey.declared(*member)));
    let texts = BTreeMap::from_iter(declarations.iter().chain(&family.uses).map(|it| (&it.path, &it.text)));

    let (mut operations, mut unmatched, mut doubts) = (Vec::new(), Vec::new(), BTreeMap::<Doubt, Vec<Site>>::new());
    for (path, text) in texts {
        let (code, mut splices) = (Code::of(path.as_str(), text)?, Splices::new());
        for site in family.uses.iter().rev().filter(|site| site.path == *path) {
            match change_call(&code, &change, &family, site, &mut splices) {
                Ok((dropped, doubt)) => {
                    *draft.removed.entry(path.clone()).or_default() += &format!("{dropped} ");
                    doubt.into_iter().for_each(|doubt| doubts.entry(doubt).or_default().push(site.clone()));
                }
                Err(doubt) => doubts.entry(doubt).or_default().push(site.clone()),
            }
        }
        for site in declarations.iter().filter(|site| site.path == *path) {
            match change_declaration(&code, &change, site, &mut splices)? {
                Some(dropped) => *draft.removed.entry(path.clone()).or_default() += &dropped,
                None => unmatched.push(site.clone()),
            }
        }
        let edit = TextEdit::new(text, splices.into_values().collect())?;
        check_bodies(
            &call,
            &change,
            (path, text),
            &edit,
            declarations.iter().filter(|it| !unmatched.iter().any(|left| left.holds(&it.path, it.range.start))),
        )?;
        operations.push(FileOperation::Edit { path: path.clone(), edit, base: text.clone() });
    }

    let sources = Sources::new(&call);
    let reordered = doubts.remove(&Doubt::Reordered).unwrap_or_default();
    let left: usize = doubts.values().map(Vec::len).sum();
    draft.cautions.extend((left > 0).then(|| format!("{} left", count(left, "use"))));
    draft.cautions.extend((!unmatched.is_empty()).then(|| format!("{} left", count(unmatched.len(), "declaration"))));
    draft.cautions.extend(
        (!reordered.is_empty()).then(|| format!("side effects may be reordered in {}", count(reordered.len(), "call"))),
    );
    let declaration = symbol.declaration();
    if family.survey.graph.rules(family.members[0].file).dynamic
        && (declaration.is_test || has_active_decorator(declaration))
    {
        draft.cautions.push("a library may call it too, with the arguments that it gave before".to_owned());
    }
    draft.cautions.extend((declaration.name == "__call__").then(|| "calls of its objects are left".to_owned()));
    for (doubt, sites) in doubts.into_iter().chain([(Doubt::Reordered, reordered)]) {
        draft.list(doubt.explain(), sources.describe(sites));
    }
    draft.list("left as they are, though they have to match it", sources.describe(unmatched));
    draft.note_unseen(&family.unseen);
    perform(draft, &family.server, operations)
}

/// A property's getter or setter.
fn is_accessor(declaration: &Declaration) -> bool {
    pattern!(r"^(?:\w+ )*[gs]et [\w$#]+\(").is_match(&declaration.signature)
        || declaration.decorators.iter().any(|it| pattern!(r"(?:^|[._])property$|\.[gs]etter$").is_match(it))
}

/// A class stands for its one constructor.
fn callable(symbol: &Symbol) -> Symbol {
    let language = pillion_syntax::Language::of(symbol.path().as_str(), &symbol.document.text);
    let rules = Rules::of(language.map(|language| language.family));
    let members = (0..).zip(&symbol.outline.declarations).filter(|(_, it)| it.parent == Some(symbol.index));
    let constructors = members
        .filter(|(_, it)| it.kind == Kind::Constructor || rules.constructors.0.first() == Some(&it.name.as_str()));
    match Vec::from_iter(constructors)[..] {
        [(index, _)] => Symbol { index, ..symbol.clone() },
        _ => symbol.clone(),
    }
}

fn parameters_of(code: &Code<'_>, symbol: &Symbol) -> Result<Parameters> {
    Parameters::at(code, symbol.spot().offset)
        .ok_or_else(|| Error::refused(format!("{} has no parameter list that can be read. {BY_HAND}", symbol.id())))
}

/// Gives the declaration as it is afterwards.
fn rename_parameter(draft: &mut Draft, symbol: &Symbol, old: &str, new: &str) -> Result<Symbol> {
    let (path, text) = (symbol.path(), &symbol.document.text);
    let own = parameters_of(&Code::of(path.as_str(), text)?, symbol)?;
    let span = own.all.iter().find(|it| it.name == old).and_then(|it| it.name_span);
    let span = span.ok_or_else(|| Error::not_found(format!("{} has no parameter `{old}`.", symbol.id())))?;
    rename::at(draft, &FilePosition { path: path.clone(), text: text.clone(), offset: span.start as usize }, new)?;
    let (view, name) = (draft.view(), draft.file(path)?.follow_from(text, symbol.declaration().name_span.range()));
    let found = name.and_then(|name| symbol::at(&view, view.view.read(path).ok()?, name.start));
    found
        .ok_or_else(|| Error::conflict(format!("renaming `{old}` changed the name of {}. Use two calls.", symbol.id())))
}

/// Gives the code that it drops, and a doubt about the result.
fn change_call(
    code: &Code<'_>,
    change: &Change,
    family: &Family<'_>,
    site: &Site,
    splices: &mut Splices,
) -> Result<(String, Option<Doubt>), Doubt> {
    if !code.tokens.is_code(site.range.start as u32) {
        return Ok(Default::default());
    }
    let list = code.tokens.list_after(site.range.clone().into()).ok_or(Doubt::NoCall)?;
    let (graph, inside) = (&family.survey.graph, list.span.start as usize + 1..list.span.end as usize);
    let is_class_method = graph.declaration(family.members[0]).decorators.iter().any(|it| it == "classmethod");
    let has_receiver = change.old.first().is_some_and(|first| first.role == Role::Receiver) && !is_class_method;
    let is_own_name = site.word() == graph.declaration(family.members[0]).name;
    let gives_receiver = has_receiver
        && is_own_name
        && arguments::gives_receiver(code, site.range.start, |at| family::is_type(graph, site, at));
    let given = arguments::read(code, &list, |span| spliced(code, span, splices));
    let mut new = arguments::rewrite(code, change, &given, gives_receiver)?;
    for entry in new.entries.iter_mut().filter(|entry| entry.origin.is_none()) {
        entry.text = code.tokens.escaped(list.span.start, &entry.text);
    }
    splices.extract_if(inside, |_, _| true).for_each(drop);
    let splice = list::relaid(code.text, &list, &new.entries);
    splices.insert(list.span.start as usize + 1, splice);
    Ok((new.dropped, new.is_reordered.then_some(Doubt::Reordered)))
}

/// Gives the code that it drops. None for a declaration with other parameters.
fn change_declaration(code: &Code<'_>, change: &Change, site: &Site, splices: &mut Splices) -> Result<Option<String>> {
    let has_same_roles =
        |theirs: &Parameters| theirs.all.iter().map(|it| it.role).eq(change.old.iter().map(|it| it.role));
    let Some(theirs) = Parameters::at(code, site.range.start).filter(has_same_roles) else { return Ok(None) };
    let declarations = &code.facts.outline.declarations;
    let has_body = declarations.iter().any(|it| it.name_span.range() == site.range && it.body.is_some());
    let mut new = change.applied_to(&theirs.all, has_body || code.rules.omitted.is_none());
    // A Go interface may name no parameter, and then cannot name one.
    if code.family == pillion_syntax::Family::Go && theirs.all.iter().any(|it| it.name.is_empty()) {
        new.iter_mut().for_each(|it| it.text = it.text[it.name.len()..].trim_start().to_owned());
    }
    let dropped = Vec::from_iter(theirs.all.iter().filter(|old| new.iter().all(|it| it.text != old.text)));
    let is_field = |span: Span| declarations.iter().any(|it| it.name_span == span);
    if let Some(field) =
        dropped.iter().find(|old| old.name_span.is_some_and(is_field) && new.iter().all(|it| it.name != old.name))
    {
        return Err(Error::refused(format!(
            "`{}` is a field too. Remove its uses and it with `delete_symbol`.",
            field.name
        )));
    }
    splices
        .insert(theirs.list.span.start as usize + 1, list::relaid(code.text, &theirs.list, &parameters::entries(&new)));
    Ok(Some(String::from_iter(dropped.iter().map(|it| format!("{} ", it.text)))))
}

/// A removed parameter's name must be gone from each body, and a new one's must mean nothing there yet.
fn check_bodies<'a>(
    analysis: &Analysis,
    change: &Change,
    (path, text): (&WorkPath, &Text),
    edit: &TextEdit,
    declarations: impl Iterator<Item = &'a Site>,
) -> Result<()> {
    let after = edit.apply(text);
    let (old, new) = (Code::of(path.as_str(), text)?, Code::of(path.as_str(), &after)?);
    for site in declarations.filter(|site| site.path == *path) {
        let body = |code: &Code<'_>, start: usize| {
            code.facts.outline.declarations.iter().rfind(|it| it.name_span.start as usize == start)?.body
        };
        let (Some(theirs), Some(was), Some(now)) = (
            Parameters::at(&old, site.range.start),
            body(&old, site.range.start),
            body(&new, edit.map_offset(site.range.start)),
        ) else {
            continue;
        };
        for (_, parameter) in
            theirs.all.iter().enumerate().filter(|(index, it)| change.is_dropped(*index) && it.name != "_")
        {
            if let Some(used) = new.variables(now, &parameter.name).first() {
                let (place, line) = (new.place(used.start), after.line(after.line_of(used.start as usize)).trim());
                return Err(Error::refused(format!(
                    "`{}` is still used in the body. Change that first, in an earlier edit of the same `apply`.\n {place} {line}",
                    parameter.name
                )));
            }
        }
        // Code that an earlier edit wrote may await the parameter, and then its name means nothing else.
        for name in change.new.iter().filter(|slot| slot.origin.is_none()).map(|slot| &slot.parameter.name) {
            // On the JVM, methods have names of their own.
            let is_apart = |is_callable: bool| is_callable && Rules::of(Some(old.family)).implicit_this;
            let is_use = |it: &&Use| {
                old.name(it) == name
                    && was.range().contains(&(it.start as usize))
                    && !is_apart(it.kind == UseKind::Call)
            };
            let Some(used) = old.bare_uses().find(is_use) else { continue };
            let is_builtin = || {
                let spot = FilePosition { path: path.clone(), text: text.clone(), offset: used.start as usize };
                let found = analysis.definitions(path, &[spot], Thoroughness::ForAnEdit).pop();
                matches!(found, Some(Definition::Found(found)) if !found.is_empty())
            };
            if old.facts.imports.iter().any(|it| it.alias.as_ref().or(it.name.as_ref()).unwrap_or(&it.module) == name)
                || old.facts.outline.declarations.iter().any(|it| {
                    it.name == *name
                        && !is_apart(it.kind.is_callable())
                        && (it.owner().is_none() || Rules::of(Some(old.family)).implicit_this)
                })
                || is_builtin()
            {
                return Err(Error::refused(format!(
                    "the parameter would capture `{name}` at {}. Choose another name.",
                    old.place(used.start)
                )));
            }
        }
    }
    Ok(())
}

/// A span's text with the splices that lie in it.
fn spliced(code: &Code<'_>, span: Span, splices: &Splices) -> String {
    let mut text = code.slice(span).to_owned();
    for splice in splices.range(span.range()).rev().map(|(_, splice)| splice) {
        text.replace_range(
            splice.range.start - span.start as usize..splice.range.end - span.start as usize,
            &splice.text,
        );
    }
    text
}
