//! Renames what no outline lists: a parameter, a local, a field that is only assigned, and an import's alias.

use pillion_analysis::Analysis;
use pillion_analysis::references::{Site, Sources, Survey, Unseen};
use pillion_analysis::search::words_in;
use pillion_analysis::symbol::{self, Symbol};
use pillion_syntax::{Declaration, Family, Span};
use pillion_workspace::servers::{Definition, FilePosition, ServerError, ServerReply, Thoroughness};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, pattern};

use super::plan::Plan;
use super::{BY_HAND, as_name, capture, server, trial};
use crate::edit::calls::parameters::{Parameters, Role};
use crate::edit::calls::{arguments, family};
use crate::edit::code::Code;
use crate::edit::draft::Draft;
use crate::edit::refactor::{ask, perform};

/// Renames whatever the name at this place means.
pub fn at(draft: &mut Draft, spot: &FilePosition, new: &str) -> Result<()> {
    let (before, old, new) = (draft.view(), spot.word(), as_name(new)?);
    let survey = Survey::of(&before, &[old, new])?;
    if let Some(sites) = alias_sites(&survey, spot) {
        return rename_alias(draft, &survey, spot, sites, new);
    }
    let spot = &definition(&before, spot)?;
    if let Some(symbol) = symbol::at(&before, before.view.read(&spot.path)?, spot.offset) {
        return super::rename(draft, &symbol, new);
    } else if old == new {
        return Ok(());
    }
    let is_member = spot.text[..spot.offset].ends_with('.') && !spot.text[..spot.offset].ends_with("..");
    let mut plan = Plan::new(&before, &spot.path, [old, new], is_member);
    let outline = Sources::new(&before).facts(&spot.path, &spot.text);
    let function =
        outline.outline.enclosing(spot.offset as u32).map(|it| outline.outline.declarations[it as usize].span);
    let by_name =
        function.and_then(|span| pattern!(r"[^\w.]((?:locals|vars)\(\)|eval\()").captures(&spot.text[span.range()]));
    if let Some(found) = by_name.filter(|_| !is_member && spot.path.as_str().ends_with(".py")) {
        return Err(Error::refused(format!(
            "not renamed: `{}` reads its function's locals by name. {BY_HAND}",
            &found[1]
        )));
    }
    let server = by_server(draft, &mut plan, spot)?;
    let function = function_with_named_parameter(&before, spot);
    let is_called_indirectly = function.map(|it| follow_calls(draft, &mut plan, &it, spot)).transpose()? == Some(true);
    let possible = match (is_member, is_called_indirectly) {
        (true, _) => unresolved(&survey, &plan, |before, _| before.ends_with('.')),
        (_, true) => unresolved(&survey, &plan, |before, after| {
            before.trim_end().ends_with(['(', ',']) && after.starts_with('=') && !after.starts_with("==")
        }),
        _ => Vec::new(),
    };
    let touched = plan.sites();
    let documents = survey.documents.iter().filter(|it| touched.iter().any(|site| site.path == it.path));
    capture::check_uses(&plan, &survey, &[], documents)?;
    finish(draft, plan, &server, possible)
}

fn by_server(draft: &mut Draft, plan: &mut Plan<'_>, spot: &FilePosition) -> Result<String> {
    match ask(draft, plan.before, |call| server::rename(call, spot, plan.new)) {
        Err(ServerError::Absent(why)) | Ok(ServerReply { doubt: Some(why), .. }) => {
            Err(Error::unavailable(format!("{why}. {BY_HAND}")))
        }
        Err(why) => Err(why.into()),
        Ok(ServerReply { server, value, .. }) => plan.add(draft, &server, value).map(|()| server),
    }
}

fn finish(draft: &mut Draft, mut plan: Plan<'_>, server: &str, mut possible: Vec<Site>) -> Result<()> {
    draft.notes.extend(trial::run(&mut plan, &possible)?);
    possible.retain(|site| !plan.covers(site));
    draft.note_unseen(&Unseen { uses: Sources::new(plan.before).describe(possible), ..Unseen::default() });
    draft.renamed.push((plan.old.to_owned(), plan.new.to_owned()));
    perform(draft, server, plan.into_operations()?)
}

/// Where the thing at a place is declared, which is that place itself if no server knows better.
fn definition(analysis: &Analysis, spot: &FilePosition) -> Result<FilePosition> {
    let facts = Sources::new(analysis).facts(&spot.path, &spot.text);
    let is_declared_here = facts.bindings.iter().any(|it| it.start as usize == spot.offset)
        || facts.outline.declarations.iter().any(|it| it.name_span.start as usize == spot.offset);
    let asked = (!is_declared_here)
        .then(|| analysis.definitions(&spot.path, std::slice::from_ref(spot), Thoroughness::ForAnEdit).pop());
    let Some(Some(Definition::Found(found))) = asked else { return Ok(spot.clone()) };
    let sources = Sources::new(analysis);
    let mut own = found.iter().filter_map(Site::of).filter(|site| sources.is_the_projects(&site.path)).peekable();
    if !found.is_empty() && own.peek().is_none() {
        return Err(Error::refused(format!(
            "not renamed: `{}` is a library's. Import it under an alias instead.",
            spot.word()
        )));
    }
    let named = |site: Site| {
        Some(FilePosition {
            offset: site.range.start + words_in(site.word(), spot.word()).next()?.start,
            ..site.spot()
        })
    };
    Ok(own.find_map(named).unwrap_or_else(|| spot.clone()))
}

/// An import's alias with its uses, if that is what the name at this place is.
fn alias_sites(survey: &Survey<'_>, spot: &FilePosition) -> Option<Vec<Site>> {
    let (code, old) = (Code::of(spot.path.as_str(), &spot.text).ok()?, spot.word());
    let is_alias = |import: &&pillion_syntax::Import| !import.reexport && import.alias.as_deref() == Some(old);
    let alias = |import: &pillion_syntax::Import| {
        // The span of `const old = require("…")` is its string.
        let line = spot.text.line_of(import.span.start as usize);
        let span = if code.slice(import.span).starts_with(['"', '\'']) {
            spot.text.line_range(line, line).start..import.span.start as usize
        } else {
            import.span.range()
        };
        let head = spot.text[span.clone()].split('"').next()?;
        words_in(head, old).last().map(|word| Span::from(span.start + word.start..span.start + word.end))
    };
    let mut spans = Vec::from_iter(code.facts.imports.iter().filter(is_alias).filter_map(alias));
    let is_declared = survey.graph.symbols_in(&spot.path).iter().any(|it| {
        let declaration = survey.graph.declaration(*it);
        declaration.name == old && declaration.parent.is_none() && declaration.owner().is_none()
    });
    (!spans.is_empty() && !is_declared).then_some(())?;
    spans.extend(code.bare_uses().filter(|used| code.name(used) == old).map(|used| code.facts.span_of(used)));
    spans.iter().any(|span| span.start as usize == spot.offset).then_some(())?;
    // A closing tag is no use of its own.
    spans.extend(words_in(code.text, old).filter(|word| code.text[..word.start].ends_with("</")).map(Span::from));
    Some(spans.into_iter().map(|span| Site::new(spot.path.clone(), spot.text.clone(), span.range())).collect())
}

/// Not every server renames an alias, and some rename what it stands for.
fn rename_alias(
    draft: &mut Draft,
    survey: &Survey<'_>,
    spot: &FilePosition,
    sites: Vec<Site>,
    new: &str,
) -> Result<()> {
    let (code, mut plan) =
        (Code::of(spot.path.as_str(), &spot.text)?, Plan::new(survey.analysis, &spot.path, [spot.word(), new], false));
    if plan.old == new {
        return Ok(());
    }
    let is_member = |span: &Span| code.text[..span.start as usize].ends_with(['.', ':']);
    let is_imported = |span: &Span| {
        code.facts.imports.iter().any(|it| it.alias.as_deref() == Some(plan.old) && it.span.contains(*span))
    };
    if let Some(taken) =
        pillion_syntax::identifiers(code.path, code.text, new).into_iter().find(|it| !is_member(it) && !is_imported(it))
    {
        return Err(capture::clash(&plan, &Site::new(spot.path.clone(), spot.text.clone(), taken.range())));
    }
    let mut possible = plan.rename(sites);
    // An alias can be exported, listed in `__all__`, or imported from here.
    let (sources, snapshot) = (Sources::new(survey.analysis), survey.graph.snapshot());
    let importers = snapshot.id_of(spot.path.as_str()).map(|own| survey.graph.importers(own)).unwrap_or_default();
    for document in &survey.documents {
        let (facts, is_own) = (sources.facts(&document.path, &document.text), document.path == spot.path);
        let is_importer = snapshot.id_of(document.path.as_str()).is_some_and(|other| importers.contains(&other));
        let is_bound = facts.imports.iter().any(|it| it.alias.as_deref() == Some(plan.old));
        let may_use = is_importer && !is_bound && code.family == Family::Python;
        if is_own || may_use || facts.imports.iter().any(|it| it.name.as_deref() == Some(plan.old)) {
            let site = |range| Site::by_name(document, range);
            let is_import = |site: &Site| facts.imports.iter().any(|it| it.span.overlaps(site.range.clone().into()));
            let is_named = |site: &Site| {
                may_use
                    || is_import(site)
                    || is_own && site.is_quoted() && site.text[site.range.end..].starts_with(['"', '\''])
            };
            possible.extend(words_in(&document.text, plan.old).map(site).filter(|it| is_named(it) && !plan.covers(it)));
        }
    }
    finish(draft, plan, "the symbol graph", possible)
}

/// The function whose parameter is declared here, in a language whose calls can name it.
fn function_with_named_parameter(analysis: &Analysis, spot: &FilePosition) -> Option<Symbol> {
    let code = Code::of(spot.path.as_str(), &spot.text).ok().filter(|code| !code.rules.named_arguments.0.is_empty())?;
    let function = &code.facts.outline.declarations[code.facts.outline.enclosing(spot.offset as u32)? as usize];
    let own = Parameters::at(&code, function.name_span.start as usize)?.all;
    own.iter()
        .find(|it| it.role == Role::Plain && it.name_span.is_some_and(|span| span.start as usize == spot.offset))?;
    symbol::at(analysis, analysis.view.read(&spot.path).ok()?, function.name_span.start as usize)
}

/// Renames the parameter in overrides too, and the arguments that name it. True if the function can also be given
/// arguments that no call of it spells out.
fn follow_calls(draft: &mut Draft, plan: &mut Plan<'_>, function: &Symbol, spot: &FilePosition) -> Result<bool> {
    check_binding(&Code::of(spot.path.as_str(), &spot.text)?, function.declaration(), plan.old)?;
    let family = family::Family::of(draft, plan.before, function)?;
    for declared in family.members[1..].iter().filter_map(|member| family.survey.declared(*member)) {
        let theirs = Parameters::at(&Code::of(declared.path.as_str(), &declared.text)?, declared.range.start);
        let namesake = theirs.iter().flat_map(|it| &it.all).find(|it| it.name == plan.old).and_then(|it| it.name_span);
        if let Some(site) = namesake.map(|span| Site { range: span.range(), ..declared }).filter(|it| !plan.covers(it))
        {
            by_server(draft, plan, &site.spot())?;
        }
    }
    let (mut spreading, mut is_handed_on) = (Vec::new(), false);
    for sites in family.uses.chunk_by(|one, next| one.path == next.path) {
        let code = Code::of(sites[0].path.as_str(), &sites[0].text)?;
        for site in sites {
            // `partial(f, old=1)` names it too.
            let outer = || code.tokens.around(site.range.clone().into()).into_iter().find(|node| node.kind == "call");
            let callee = || {
                Some(code.tokens.children(outer().as_ref()).first()?.span)
                    .filter(|it| code.slice(*it).ends_with("partial"))
            };
            let list = code.tokens.list_after(site.range.clone().into()).or_else(|| code.tokens.list_after(callee()?));
            is_handed_on |= list.is_none();
            let given =
                list.map(|list| arguments::read(&code, &list, |span| code.slice(span).to_owned())).unwrap_or_default();
            let named = given.iter().filter_map(|it| it.name).filter(|name| code.slice(*name) == plan.old);
            plan.rename(named.map(|name| Site { range: name.range(), ..site.clone() }).collect());
            spreading.extend(given.iter().any(|it| it.text.starts_with("**")).then(|| site.clone()));
        }
    }
    let is_called_indirectly = is_handed_on || !spreading.is_empty();
    draft
        .cautions
        .extend((!spreading.is_empty()).then(|| format!("{} may still name it", count(spreading.len(), "call"))));
    draft.list("left as they are, since they spread named arguments", Sources::new(plan.before).describe(spreading));
    let mut unseen = family.unseen;
    unseen.uses.retain(|used| words_in(&used.source, plan.old).next().is_some() || used.source.ends_with('('));
    draft.note_unseen(&unseen);
    Ok(is_called_indirectly)
}

/// pytest, click and the like pass an argument by the parameter's name.
fn check_binding(code: &Code<'_>, function: &Declaration, old: &str) -> Result<()> {
    let decorators = code.text[function.span.start as usize..function.name_span.start as usize].replace('-', "_");
    let is_named = decorators.split(['"', '\'']).skip(1).step_by(2).any(|string| {
        crate::edit::code::words(string).any(|(_, word)| word.trim_start_matches('_').eq_ignore_ascii_case(old))
    });
    match code.family == Family::Python && (function.is_test || is_named || decorators.contains("fixture")) {
        true => Err(Error::refused(format!(
            "not renamed: a library passes `{old}` to {} by that name. Use `replace_text`.",
            function.name
        ))),
        false => Ok(()),
    }
}

/// The places that the server knows no definition for, where the name is a whole string or `fits` the text on its two sides.
fn unresolved(survey: &Survey<'_>, plan: &Plan<'_>, fits: fn(&str, &str) -> bool) -> Vec<Site> {
    let family = |path| survey.graph.snapshot().file(path).and_then(|file| file.language).map(|it| it.family);
    let mut sites = Vec::new();
    for document in survey.documents.iter().filter(|it| family(&it.path) == family(plan.path)) {
        let named = words_in(&document.text, plan.old).map(|range| Site::by_name(document, range));
        sites.extend(named.filter(|site| {
            (fits(&site.text[..site.range.start], &site.text[site.range.end..])
                || site.is_quoted() && site.text[site.range.end..].starts_with(['"', '\'']))
                && !plan.covers(site)
        }));
    }
    let answers =
        survey.analysis.definitions(plan.path, &Vec::from_iter(sites.iter().map(Site::spot)), Thoroughness::ForAnEdit);
    let unknown =
        sites.into_iter().zip(answers).filter(|(_, it)| !matches!(it, Definition::Found(found) if !found.is_empty()));
    unknown.map(|(site, _)| site).collect()
}
