//! Adds a parameter to a function and its overrides, and an argument to each call of them.

use std::collections::BTreeMap;

use pillion_analysis::references::{CrossCheck, Site, Sources, Survey, twins};
use pillion_analysis::symbol::Symbol;
use pillion_analysis::{Analysis, graph};
use pillion_syntax::{List, Span, Tokens};
use pillion_workspace::servers::{self, FileOperation, FilePosition, Lookup, ServerError, ServerReply, Thoroughness};
use pillion_workspace::text::endings::ending_at;
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::draft::Draft;
use super::layout::indentation;
use super::refactor::{ask_about, perform};

type Edits = BTreeMap<WorkPath, (Text, Vec<Splice>)>;

const BY_HAND: &str = "Change the declaration with `replace_text`, whose reply lists the calls that it breaks.";
const USES_SHOWN: usize = 20;

/// What a method's first parameter is called where a call may leave it out.
const RECEIVERS: [&str; 3] = ["self", "cls", "this"];

pub fn add(draft: &mut Draft, symbol: &Symbol, parameter: &str, argument: &str) -> Result<()> {
    let (call, declaration, text) = (&draft.view(), symbol.declaration(), &symbol.document.text);
    let refused = |cause: &str| Error::refused(format!("{} {cause}. {BY_HAND}", symbol.id()));
    let list = Tokens::of(symbol.path().as_str(), text).list_after(declaration.name_span);
    let Some((names, list)) = declaration.parameters.as_ref().zip(list).filter(|_| !declaration.damaged) else {
        return Err(refused("has no parameter list that can be read"));
    };
    if list.items.iter().any(|item| is_spread(&text[item.range()])) {
        return Err(refused("takes any number of arguments"));
    }
    let ServerReply { server, value: locations, doubt } = match ask_about(draft, symbol, uses) {
        Err(ServerError::Absent(why)) => return Err(Error::unavailable(format!("{why}. {BY_HAND}"))),
        answer => answer?,
    };
    if let Some(doubt) = doubt {
        return Err(Error::unavailable(format!("{doubt}. {BY_HAND}")));
    }

    let names: Vec<&str> = names.split(", ").filter(|name| !name.is_empty()).collect();
    let has_receiver =
        names.first().is_some_and(|name| RECEIVERS.contains(&name.rsplit([' ', '&']).next().unwrap_or(name)));
    let declared = names.len().max(list.items.len());
    // After fewer arguments than parameters, the new one would silently land on an older parameter.
    let fits = |text: &Text, list: &List| {
        let is_plain = |item: &Span| !is_spread(&text[item.range()]) && !is_named(&text[item.range()]);
        let is_full = list.items.len() == declared - usize::from(has_receiver);
        is_named(argument) || (is_full && list.items.iter().all(is_plain))
    };

    let (sources, survey) = (Sources::new(call), Survey::of(call, &[&declaration.name])?);
    let own = survey.graph.symbol_at(symbol.path(), declaration.name_span.start);
    let own = own.ok_or_else(|| refused("is in a file too large to parse"))?;
    let (mut files, mut sites) = (Edits::new(), in_draft(draft, &locations));
    let (symbols, unchanged) = declare(&survey, own, &list, parameter, &mut files);
    for other in symbols[1..].iter().filter_map(|other| survey.declared(*other)) {
        // Where no server answers for one, its calls are among the candidates.
        sites.extend(uses(call, &other.spot()).iter().flat_map(|answer| &answer.value).filter_map(Site::of));
    }
    let thoroughness = Thoroughness::ForAnEdit;
    let mut missed = CrossCheck { survey: &survey, sources: &sources, symbols: &symbols, seen: &sites, thoroughness }
        .run(survey.candidates(&symbols))?;
    sites.extend(missed.confirmed.drain(..).chain(missed.likely.drain(..)));
    sites.retain(|site| !sources.is_import(site) && !sources.is_declaration(site) && !site.is_quoted());
    Site::put_in_order(&mut sites);

    let mut left: Vec<Site> = Vec::new();
    for sites in sites.chunk_by(|one, next| one.path == next.path) {
        let Site { path, text, .. } = &sites[0];
        let tokens = Tokens::of(path.as_str(), text);
        for site in sites {
            let list = sources.is_call(site).then(|| tokens.list_after(site.range.clone().into())).flatten();
            match list.filter(|list| fits(text, list)) {
                Some(list) => {
                    let (_, splices) = files.entry(path.clone()).or_insert_with(|| (text.clone(), Vec::new()));
                    splices.push(appended(text, &list, &tokens.escaped(list.span.start, argument)));
                }
                None => left.push(site.clone()),
            }
        }
    }
    let (uses, declarations) =
        (("use", "not being calls that give each parameter in order"), ("declaration", "though they have to match it"));
    for ((noun, why), left) in
        [(uses, left), (declarations, unchanged)].into_iter().filter(|(_, left)| !left.is_empty())
    {
        let left = sources.describe(left);
        draft.cautions.push(format!("{} left", count(left.len(), noun)));
        draft.notes.push(format!("left as they are, {why}:"));
        let shown = left.iter().take(USES_SHOWN);
        draft.notes.extend(shown.map(|used| format!(" {}:{} {}", used.path, used.line, used.source)));
        let rest = left.len().saturating_sub(USES_SHOWN);
        draft.notes.extend((rest > 0).then(|| format!(" … {rest} more: `references` lists them")));
    }
    draft.note_unseen(&missed.describe(&sources));
    let edit = |(path, (base, splices)): (WorkPath, (Text, Vec<Splice>))| {
        Ok(FileOperation::Edit { path, edit: TextEdit::new(&base, splices)?, base })
    };
    perform(draft, &server, files.into_iter().map(edit).collect::<Result<_>>()?)
}

fn uses(call: &Analysis, spot: &FilePosition) -> servers::ServerResult<Vec<servers::Location>> {
    call.servers()?.locations(call, spot, Lookup::References)
}

/// An editor's answer is about the texts before the call. A use that an edit rewrote since is left to the graph.
fn in_draft(draft: &Draft, locations: &[servers::Location]) -> Vec<Site> {
    let follow = |site: Site| {
        let path = draft.current_path(&site.path);
        let Some(file) = draft.files.get(&path) else { return Some(site) };
        Some(Site::new(path, file.text()?.clone(), file.follow_from(&site.text, site.range)?))
    };
    locations.iter().filter_map(Site::of).filter_map(follow).collect()
}

/// Gives the parameter to a function, its twins and its overrides. Returns those that got it, and the others that
/// have to match the function: what it overrides itself, and overrides with other parameters.
fn declare(
    survey: &Survey<'_>,
    own: graph::Symbol,
    own_list: &List,
    parameter: &str,
    files: &mut Edits,
) -> (Vec<graph::Symbol>, Vec<Site>) {
    let graph = &survey.graph;
    let mut related = [vec![own], graph.implementations(own)].concat();
    for twin in related.clone().into_iter().flat_map(|symbol| twins::of(survey, symbol)) {
        related.extend((!related.contains(&twin)).then_some(twin));
    }
    let mut unchanged: Vec<Site> = graph.overridden(own).into_iter().filter_map(|base| survey.declared(base)).collect();
    related.retain(|symbol| {
        let Some(site) = survey.declared(*symbol) else { return false };
        let list = Tokens::of(site.path.as_str(), &site.text).list_after(site.range.clone().into());
        let is_fixed = |list: &List| !list.items.iter().any(|item| is_spread(&site.text[item.range()]));
        let Some(list) = list.filter(|list| list.items.len() == own_list.items.len() && is_fixed(list)) else {
            unchanged.push(site);
            return false;
        };
        let (text, splices) = files.entry(site.path).or_insert_with(|| (site.text, Vec::new()));
        splices.push(appended(text, &list, parameter));
        true
    });
    (related, unchanged)
}

/// In a list with one item a line, the new one gets a line too.
fn appended(text: &Text, list: &List, item: &str) -> Splice {
    let insertion = |offset: usize, text: String| Splice { range: offset..offset, text };
    let Some(last) = list.items.last().map(|last| last.range()) else {
        return insertion(list.span.start as usize + 1, item.to_owned());
    };
    let indent = indentation(text.line(text.line_of(last.start)));
    if !text[..last.start].ends_with(&format!("\n{indent}")) {
        return insertion(last.end, format!(", {item}"));
    }
    let ending = ending_at(text, last.start);
    let line = text.line_of(list.trailing_comma.map_or(last.end, |comma| comma as usize));
    let line_end = text.line_range(line, line).start + text.line(line).len();
    match list.trailing_comma.is_some() && line_end < list.span.end as usize {
        true => insertion(line_end, format!("{ending}{indent}{item},")),
        false => insertion(last.end, format!(",{ending}{indent}{item}")),
    }
}

/// `*rest`, `...rest`, `rest...`, `rest ...int` or `String... rest`. A `*pointer` looks the same, so its call is left.
fn is_spread(item: &str) -> bool {
    let head = item.split(['(', '{', '"', '\'', '`', '=', ':']).next().unwrap_or_default();
    head.starts_with('*') || head.contains("...") || head.starts_with("vararg ")
}

/// `name=value` or `name: value`.
fn is_named(argument: &str) -> bool {
    let rest = argument.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    let is_sign = |sign: char| rest.trim_start().strip_prefix(sign).is_some_and(|it| !it.starts_with(['=', '>', ':']));
    rest.len() < argument.len() && (is_sign('=') || is_sign(':'))
}
