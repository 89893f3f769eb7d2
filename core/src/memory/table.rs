//! `get_page_table`: the signatures of a workspace without their bodies, the most wanted first.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use pillion_analysis::index::{self, IndexedFile, Snapshot};
use pillion_analysis::search::Corpus;
use pillion_protocol::tools::memory::GetPageTable;
use pillion_syntax::{Declaration, Family, Kind, Language, Outline, Tier, is_test_path};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Result, WorkPath};
use rayon::prelude::*;
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

/// While the index is being built, this many files are parsed for a reply.
const UNINDEXED_FILES: usize = 200;
/// Many symbols share a line, so the usual limit on lines would cut a page far short of the usual limit on bytes.
const DEFAULT_TOKENS: usize = 2000;
const MAX_SIGNATURE_BYTES: usize = 200;

/// Words before a name that a table can do without.
const NOISE: &[&str] = &[
    "abstract",
    "async",
    "const",
    "data",
    "declare",
    "def",
    "default",
    "export",
    "final",
    "fn",
    "fun",
    "func",
    "function",
    "inline",
    "internal",
    "let",
    "open",
    "override",
    "private",
    "protected",
    "pub",
    "pub(crate)",
    "pub(super)",
    "public",
    "static",
    "val",
    "var",
    "virtual",
];

#[derive(Serialize)]
pub struct PageTable {
    provenance: Provenance,
    files: usize,
    /// Source files that were not read, or only in part.
    unread: usize,
    symbols: Page<Entry>,
}

#[derive(Serialize)]
struct Entry {
    path: WorkPath,
    /// The qualified name of what it is listed under. A type is listed under itself.
    group: String,
    name: String,
    kind: &'static str,
    signature: String,
    line: u32,
    #[serde(skip)]
    heads_group: bool,
    #[serde(skip)]
    score: f32,
}

pub fn get_page_table(call: &Call, request: GetPageTable) -> Result<PageTable> {
    let folder = call.path(request.path.as_deref().unwrap_or_default())?;
    if !call.workspace.root.join(&folder).exists() && call.workspace.try_read(&folder).is_err() {
        return Err(call.missing(&folder));
    }
    let query = request.query.as_deref().unwrap_or_default().to_lowercase();
    let words: Vec<&str> = query.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_code = |path: &WorkPath| match Language::of_path(path.as_str()) {
        Some(language) => language.family != Family::Prose,
        None => *path == folder || pillion_syntax::pack::reads(path.as_str()),
    };
    let is_one_file = !call.workspace.root.join(&folder).is_dir();
    let corpus = if is_one_file { Corpus::of_files(call, [folder.clone()]) } else { Corpus::workspace(call)? };
    let mut paths: Vec<&WorkPath> =
        corpus.paths().filter(|path| is_one_file || path.is_within(&folder) && is_code(path)).collect();
    let (total, snapshot) = (paths.len(), index::snapshot(&call.host));
    if snapshot.is_none() {
        let order =
            |path: &str| (!words.iter().any(|word| path.contains(word)), is_test_path(path), path.matches('/').count());
        paths.sort_by_cached_key(|path| order(path.as_str()));
        paths.truncate(UNINDEXED_FILES);
    }
    let max_bytes = call.workspace.project()?.memory.max_file_bytes;
    let read = |&path: &&WorkPath| {
        let indexed = snapshot.as_ref().and_then(|snapshot| Some((snapshot, snapshot.file(path)?)));
        let outline = match indexed {
            _ if call.cancellation.is_cancelled() => return None,
            Some((_, file)) => file.outline(),
            None => {
                let document =
                    call.workspace.try_read(path).ok().filter(|document| document.text.len() as u64 <= max_bytes)?;
                pillion_syntax::outline(path.as_str(), &document.text)
            }
        };
        let rank = |declaration: &Declaration| match indexed {
            Some((snapshot, file)) => rank(snapshot, file, declaration),
            None => f32::from(1 + u8::from(declaration.exported && !is_test_path(path.as_str()))),
        };
        let listed = outline.declarations.iter().filter(|declaration| is_listed(&outline, declaration));
        let scored = listed.map(|declaration| (declaration, relevance(&words, path, declaration) * rank(declaration)));
        let entries =
            scored.filter(|&(_, score)| score > 0.0).map(|(it, score)| Entry::new(path, it, request.types, score));
        Some((entries.collect::<Vec<_>>(), outline.cut.is_none(), outline.tier, !outline.errors.is_empty()))
    };
    let read: Vec<_> = paths.par_iter().filter_map(read).collect();
    call.check_cancelled()?;

    let unread = total - read.iter().filter(|(_, is_whole, ..)| *is_whole).count();
    let is_scanned = is_one_file && read.iter().any(|&(_, _, tier, _)| tier == Tier::TextScan);
    let provenance = match is_scanned {
        true => Provenance::new(Certainty::TextFallback, "text scan"),
        false => Provenance::new(Certainty::Structural, "tree-sitter"),
    };
    let provenance = provenance
        .limited(read.iter().any(|&(.., has_errors)| has_errors), Completeness::ParseErrors)
        .limited(unread > 0 || is_scanned, Completeness::MayBeIncomplete);
    let files = read.iter().filter(|(entries, ..)| !entries.is_empty()).count();
    let mut entries: Vec<Entry> = read.into_iter().flat_map(|(entries, ..)| entries).collect();
    entries.sort_by(|a, b| b.score.total_cmp(&a.score));

    // A page is chosen by rank but printed by file, so a path or group costs only the first time that a page has it.
    let charged = RefCell::new(BTreeSet::new());
    let mut paging = request.paging;
    paging.budget = paging.budget.or(Some(DEFAULT_TOKENS));
    let symbols = call.page(&paging, entries, |previous, entry| {
        let mut charged = charged.borrow_mut();
        if previous.is_none() {
            charged.clear();
        }
        let mut heading = |group: &str, text: &str| match charged.insert((entry.path.clone(), group.to_owned())) {
            true => format!("{text}: "),
            false => String::new(),
        };
        heading("", entry.path.as_str()) + &heading(&entry.group, &entry.group) + &entry.signature
    })?;
    Ok(PageTable { provenance: provenance.limited(symbols.is_cut(), Completeness::Cut), files, unread, symbols })
}

impl Answer for PageTable {
    fn text(&self) -> String {
        let Page { items, total, offset, handle, .. } = &self.symbols;
        let shown = if self.symbols.is_cut() { format!("{} of ", items.len()) } else { String::new() };
        let unread =
            if self.unread > 0 { format!("; {} not fully read", count(self.unread, "file")) } else { String::new() };
        let mut text = format!(
            "{shown}{} in {}{unread} {}\n",
            count(*total, "symbol"),
            count(self.files, "file"),
            self.provenance
        );
        let mut by_file: BTreeMap<(&str, &str), BTreeMap<&str, Vec<&Entry>>> = BTreeMap::new();
        for entry in items {
            let path = entry.path.as_str();
            by_file
                .entry(path.rsplit_once('/').unwrap_or((".", path)))
                .or_default()
                .entry(&entry.group)
                .or_default()
                .push(entry);
        }
        let mut folder = "";
        for ((own_folder, name), groups) in by_file {
            // A folder is named once, and its files by their names alone.
            if own_folder != std::mem::replace(&mut folder, own_folder) {
                text += &format!("{own_folder}/\n");
            }
            let listed: Vec<String> = groups.into_iter().map(|(group, entries)| group_text(group, entries)).collect();
            text += &format!("{name}: {}\n", listed.join("; "));
        }
        text.extend(
            handle
                .iter()
                .map(|handle| format!("… {}: continue={handle}", count(total - offset - items.len(), "more symbol"))),
        );
        text
    }
}

impl Entry {
    fn new(path: &WorkPath, declaration: &Declaration, types: bool, score: f32) -> Entry {
        let heads_group = declaration.kind.is_type();
        let group = if heads_group { &declaration.qualified } else { declaration.owner().unwrap_or_default() };
        let own = if types { typed_signature(declaration) } else { declaration.brief_signature() };
        let signature = match declaration.owner().filter(|_| heads_group) {
            Some(owner) => own.replacen(&declaration.name, &format!("{owner}.{}", declaration.name), 1),
            None => own,
        };
        Entry {
            path: path.clone(),
            group: group.to_owned(),
            name: declaration.qualified.clone(),
            kind: declaration.kind.as_str(),
            signature: clip(&signature, MAX_SIGNATURE_BYTES).into_owned(),
            line: declaration.start_line,
            heads_group,
            score,
        }
    }
}

/// `a(x); b()` for what has no owner, and `Type {a(x); b()}` for a type's members.
fn group_text(group: &str, mut entries: Vec<&Entry>) -> String {
    entries.sort_by_key(|entry| (!entry.heads_group, entry.line));
    let mut signatures = entries.iter().map(|entry| entry.signature.as_str());
    let head = if entries[0].heads_group { signatures.next().unwrap_or(group) } else { group };
    let members = signatures.collect::<Vec<_>>().join("; ");
    if head.is_empty() || members.is_empty() { format!("{head}{members}") } else { format!("{head} {{{members}}}") }
}

/// The index ranks by name, and a member's name, such as `clone`, is mentioned for many types. So no member outranks
/// its owner.
fn rank(snapshot: &Snapshot, file: &IndexedFile, declaration: &Declaration) -> f32 {
    let own = snapshot.rank(file, declaration);
    let Some(name) = declaration.owner().and_then(|owner| owner.rsplit('.').next()) else { return own };
    let owner = Declaration {
        name: name.to_owned(),
        kind: Kind::Function,
        exported: declaration.exported,
        ..Declaration::default()
    };
    own.min(snapshot.rank(file, &owner))
}

/// Fields, variants and whatever a function holds come with the body of their parent.
fn is_listed(outline: &Outline, declaration: &Declaration) -> bool {
    let is_container = |kind: Kind| kind.is_type() || matches!(kind, Kind::Impl | Kind::Module | Kind::Heading);
    let mut outer = declaration.parent.into_iter().flat_map(|parent| outline.lineage(parent));
    let in_impl = declaration.parent.is_some_and(|parent| outline.declarations[parent as usize].kind == Kind::Impl);
    let is_minor = in_impl && declaration.kind == Kind::Type
        || matches!(declaration.kind, Kind::Field | Kind::Variant | Kind::Module)
        || declaration.name.starts_with('<');
    (declaration.kind.is_referable() || declaration.kind == Kind::Heading)
        && !is_minor
        && outer.all(|index| is_container(outline.declarations[index as usize].kind))
}

/// 1 with no query; else 0 for no match, and more for a word in the name than in the owner, path or signature.
fn relevance(words: &[&str], path: &WorkPath, declaration: &Declaration) -> f32 {
    if words.is_empty() {
        return 1.0;
    }
    let name = declaration.name.to_lowercase();
    let around = format!("{} {path} {}", declaration.qualified, declaration.signature).to_lowercase();
    let points = words.iter().map(|&word| match word {
        _ if name == word => 6.0,
        _ if name.contains(word) => 3.0,
        _ => f32::from(around.contains(word)),
    });
    points.sum::<f32>().powi(2)
}

/// The signature without modifiers, a Go receiver, or a variable's value.
fn typed_signature(declaration: &Declaration) -> String {
    let mut rest = declaration.signature.as_str();
    while let Some((_, after)) = rest.split_once(' ').filter(|(word, _)| NOISE.contains(word)) {
        rest = after;
    }
    if let Some((_, after)) = rest.split_once(") ").filter(|_| rest.starts_with('(')) {
        rest = after;
    }
    let rest = match declaration.kind {
        Kind::Constant | Kind::Variable => rest.split(" = ").next().unwrap_or(rest),
        Kind::Invocation => &declaration.name,
        _ => rest,
    };
    if rest.contains(&declaration.name) { rest.to_owned() } else { declaration.brief_signature() }
}
