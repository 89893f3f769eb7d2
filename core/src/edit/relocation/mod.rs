//! Moves declarations to another file, and has imports and qualified names follow.
//!
//! No server does this for a file that the caller names, so it works from the symbol graph.

mod effects;
mod go;
mod java;
mod loading;
mod modules;
mod plan;
mod rust;
mod selection;
mod specifier;

use std::collections::{BTreeMap, BTreeSet};

use pillion_analysis::graph::{Graph, folder_of};
use pillion_analysis::references::{Site, Sources, Use};
use pillion_analysis::search::{Corpus, skipped_line, word_pattern};
use pillion_analysis::symbol::Symbol;
use pillion_analysis::{Analysis, index};
use pillion_syntax::{Family, Language, Node, is_test_path};
use pillion_workspace::words::{count, some_of};
use pillion_workspace::{Document, Error, Result, WorkPath};
use plan::{File, Move};

use super::code::Code;
use super::draft::Draft;
use super::imports::orphans;
use super::refactor::try_out;

/// `symbols` is not empty.
pub fn move_symbols(draft: &mut Draft, symbols: &[Symbol], new_path: &str) -> Result<()> {
    let (source, to) = (symbols[0].path(), draft.call.workspace.root.resolve(new_path)?);
    let family = Code::of(source.as_str(), &symbols[0].document.text)?.family;
    check_paths(draft, symbols, &to)?;
    let snapshot = index::wait(draft.call)?;
    if draft.file(&to)?.node.is_none() {
        let graph = Graph::over(&draft.view(), Some(snapshot.clone()), &[symbols[0].document.clone()])?;
        match family {
            Family::Go => go::create(draft, &graph, &symbols[0].document, &to)?,
            Family::Jvm => java::create(draft, symbols, &to)?,
            Family::Rust => rust::create(draft, &graph, symbols, &to)?,
            _ => modules::create(draft, &symbols[0].document, &to)?,
        }
    }

    let call = draft.view();
    let chosen = selection::of(draft, &call, symbols, &to)?;
    let (documents, skipped) = concerned(&call, source, &to, &chosen.names)?;
    let graph = Graph::over(&call, Some(snapshot), &documents)?;
    let files = Vec::from_iter(
        documents.iter().filter_map(|document| File::of(&graph, document)).filter(|it| it.code.family == family),
    );
    let file = |path: &WorkPath| {
        let found = files.iter().find(|file| file.path() == path).filter(|file| file.code.facts.outline.cut.is_none());
        found
            .ok_or_else(|| Error::refused(format!("{path} cannot be parsed whole. Move the code with `replace_text`.")))
    };
    let mut moving = Move::new(&call, &graph, &files, [file(source)?, file(&to)?], chosen);
    check_location(&moving)?;
    match family {
        Family::Go => go::plan(&mut moving)?,
        Family::Jvm => java::plan(&mut moving)?,
        _ => modules::plan(&mut moving)?,
    }
    moving.perform(draft)?;
    orphans::prune(draft)?;
    super::comments::note_lost(&call, draft);
    match family {
        Family::Go => go::check_cycles(&moving, &draft.view())?,
        Family::Jvm => java::delete_if_empty(draft, source)?,
        Family::Rust => {}
        _ => loading::check_cycles(&moving, draft)?,
    }
    effects::check(&moving, draft)?;
    try_out(&call, draft, "not moved")?;
    if !skipped.is_empty() {
        draft.cautions.push("may be incomplete".to_owned());
        draft.notes.push(skipped_line(&skipped).trim_end().to_owned());
    }
    list_stale_names(draft, &moving)
}

/// The comments above a file's package, less the package's own.
fn header(source: &Document) -> Result<&str> {
    let code = Code::of(source.path.as_str(), &source.text)?;
    let nodes = code.tokens.children(None);
    let above = &nodes[..nodes.iter().position(|node| code.rules.preamble.has(node.kind)).map_or(0, |at| at + 1)];
    let is_detached = |pair: &&[Node<'_>]| {
        code.family != Family::Go
            || source.text[pair[0].span.end as usize..pair[1].span.start as usize].matches('\n').count() > 1
    };
    Ok(&source.text[..above.windows(2).rfind(is_detached).map_or(0, |pair| pair[1].span.start as usize)])
}

fn check_paths(draft: &Draft, symbols: &[Symbol], to: &WorkPath) -> Result<()> {
    let source = symbols[0].path();
    let language =
        |path: &WorkPath| Language::of_path(path.as_str()).filter(|it| !it.embeds_code() && it.refactoring().is_some());
    let fault = if let Some(other) = symbols.iter().find(|other| other.path() != source) {
        format!("one move takes declarations of one file, and {} is of another. Use an edit for each file", other.id())
    } else if to == source {
        format!("{} is in {to} already. Give another `newPath`", symbols[0].declaration().name)
    } else if draft.is_folder(to) {
        format!("{to} is a folder. Give the path of a file")
    } else {
        match (language(source), language(to)) {
            (Some(one), Some(other))
                if one.family == other.family && (one.name == "javascript") == (other.name == "javascript") =>
            {
                return Ok(());
            }
            _ => format!("{source} and {to} must be plain source files of one language. Give another `newPath`"),
        }
    };
    Err(Error::refused(format!("{fault}.")))
}

/// The two files, those that hold a name, and those that import all of the source. With what could not be searched.
fn concerned(
    call: &Analysis,
    source: &WorkPath,
    to: &WorkPath,
    names: &BTreeSet<String>,
) -> Result<(Vec<Document>, Vec<String>)> {
    let pattern = word_pattern(&Vec::from_iter(names.iter().map(String::as_str)))?;
    let found = Corpus::with_generated(call).search(call, &pattern, Some)?;
    let mut documents = BTreeMap::from_iter(found.matches.into_iter().map(|it| (it.path.clone(), it)));
    let (snapshot, stem) = (index::wait(call)?, specifier::stem(source));
    let takes_all = |(module, name): (&str, Option<&str>)| name.is_none() && module.contains(stem);
    let importers = snapshot.files().filter(|file| file.imports().any(takes_all)).map(|file| &file.path);
    for path in importers.chain([source, to]).filter(|path| call.view.is_file(path)) {
        documents.insert(path.clone(), call.view.read(path)?);
    }
    Ok((documents.into_values().collect(), found.skipped))
}

/// Some code asks where it stands.
fn check_location(moving: &Move<'_>) -> Result<()> {
    let code = &moving.source.code;
    let is_near = folder_of(code.path) == folder_of(moving.target.code.path);
    for word in code.rules.located.0.iter().filter(|word| !is_near || word.contains("globals")) {
        let is_moved = |(at, _): &(usize, &str)| {
            moving.holds(*at as u32) && (word.starts_with("//") || code.tokens.is_code(*at as u32))
        };
        if let Some((at, _)) = code.text.match_indices(word).find(|found| is_moved(found) && *word != "__name__") {
            let place = code.place(at as u32);
            return Err(Error::refused(format!(
                "not moved: `{word}` at {place} would mean something else there. Pass it in first."
            )));
        }
    }
    Ok(())
}

/// Strings, comments and documents that name a declaration by its old module, and patches that will miss the moved code.
fn list_stale_names(draft: &mut Draft, moving: &Move<'_>) -> Result<()> {
    let (call, code) = (draft.view(), &moving.source.code);
    let any =
        |names: &mut dyn Iterator<Item = &String>| Vec::from_iter(names.map(|name| regex::escape(name))).join("|");
    let stem = regex::escape(specifier::stem(moving.source.path()));
    let mut signs = Vec::new();
    if !moving.keeps_old_names && code.family != Family::Go {
        signs.push(format!(r"\b{stem}(?:\.|::?|#)(?:{})\b", any(&mut moving.names.iter())));
    }
    if code.family == Family::Python {
        let names = any(&mut moving.names.iter().chain(&moving.needs));
        signs.push(format!(r#"\b{stem}(?:,\s*["'](?:{names})["']|\.(?:{names})(?:["']|\s*=[^=]))"#));
    }
    let is_named = |word: &&&str| {
        code.text
            .match_indices(**word)
            .any(|(at, _)| moving.holds(at as u32) && !code.text[..at].ends_with('.') && code.tokens.is_code(at as u32))
    };
    let located = Vec::from_iter(code.rules.located.0.iter().filter(is_named));
    draft.cautions.extend((!located.is_empty()).then(|| format!("this may change the value of {}", some_of(located))));
    let is_marking = |it: &&pillion_syntax::Declaration| {
        it.qualified == "pytestmark" || it.parent.is_none() && it.decorators.iter().any(|it| it.contains("autouse"))
    };
    let marks = Vec::from_iter(
        code.facts
            .outline
            .declarations
            .iter()
            .filter(is_marking)
            .filter(|it| !moving.holds(it.span.start))
            .map(|it| &it.name),
    );
    let has_tests = code.facts.outline.declarations.iter().any(|it| it.is_test && moving.holds(it.span.start));
    draft.cautions.extend((has_tests && !marks.is_empty()).then(|| format!("the moved tests lose {}", some_of(marks))));
    let Some(pattern) = regex::Regex::new(&signs.join("|")).ok().filter(|_| !signs.is_empty()) else { return Ok(()) };
    let keeps_old_names = moving.keeps_old_names;
    let sites = |it: Document| {
        let is_file_name = |range: &std::ops::Range<usize>| it.text[..range.start].ends_with('/');
        // The old name still leads to it, so only a patch can miss.
        let is_harmless = |range: &std::ops::Range<usize>| {
            keeps_old_names && !is_test_path(it.path.as_str()) && !it.text[range.clone()].contains(['=', ','])
        };
        let ranges =
            pattern.find_iter(&it.text).map(|found| found.range()).filter(|it| !is_file_name(it) && !is_harmless(it));
        Some(Vec::from_iter(ranges.map(|range| Site::new(it.path.clone(), it.text.clone(), range))))
    };
    let stale =
        Sources::new(&call).describe(Corpus::workspace(&call)?.search(&call, &pattern, sites)?.matches.concat());
    let is_assigned = |it: &&Use| {
        !is_test_path(it.path.as_str())
            && it.path.as_str().ends_with(".py")
            && pattern.find(&it.source).is_some_and(|found| found.as_str().contains('='))
    };
    if let Some(Use { path, line, source, .. }) = stale.iter().find(is_assigned) {
        return Err(moving.refusal(format_args!("the moved code would not see what {path}:{line} assigns, in `{source}`. Move that variable along, in `symbols`")));
    }
    draft
        .cautions
        .extend((!stale.is_empty()).then(|| format!("{} did not follow the move", count(stale.len(), "place"))));
    draft.list("not changed, and may be wrong now", stale);
    Ok(())
}
