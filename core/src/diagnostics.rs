//! The `diagnostics` tool.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use parking_lot::Mutex;
use pillion_analysis::diagnostics::findings::{self, Coverage, Finding};
use pillion_analysis::diagnostics::syntax::Parser;
use pillion_analysis::diagnostics::tracking::{self, Version};
use pillion_analysis::search::Corpus;
use pillion_protocol::tools::semantic::Diagnostics;
use pillion_syntax::{Family, Language};
use pillion_workspace::disk::Unreadable;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::servers::{Check, Dependents, Diagnostic, Scope};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Text, WorkPath};
use rayon::prelude::*;
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

#[derive(Serialize)]
pub struct DiagnosticsReply {
    #[serde(skip)]
    verdict: String,
    errors: usize,
    warnings: usize,
    diagnostics: Page<Finding>,
    #[serde(flatten)]
    coverage: Coverage,
    provenance: Provenance,
}

pub fn diagnostics(call: &Call, request: Diagnostics) -> Result<DiagnosticsReply> {
    let within = call.path(request.path.as_deref().unwrap_or("."))?;
    let (files, mut checks) = match call.workspace.try_read(&within) {
        Ok(_) => (vec![within.clone()], Vec::new()),
        Err(Unreadable::Folder) => files_under(call, &within)?,
        Err(Unreadable::Missing) => return Err(call.missing(&within)),
        Err(reason) => return Err(reason.into_error(&within)),
    };
    let is_saved = !call.workspace.unsaved().iter().any(|document| files.contains(&document.path));
    let (none, began) = (Dependents::default(), Instant::now());
    let scope = Scope { files: &files, dependents: &|| &none, is_saved, is_dry_run: false, is_baseline: false, began };
    checks.extend(findings::ask_servers(call, &scope));
    call.check_cancelled()?;

    let unvouched = files.par_iter().filter(|path| !findings::is_vouched_for(&checks, path));
    let parse = |path: &WorkPath| {
        let text = call.workspace.try_read(path).ok()?.text;
        let errors = |parser: Parser| Some((parser, path.clone(), parser.errors(path, &text)?));
        Some(Parser::of(path, Some(&text)).into_iter().filter_map(errors).collect::<Vec<_>>())
    };
    for (parser, path, errors) in unvouched.filter_map(parse).flatten().collect::<Vec<_>>() {
        findings::add_parsed(&mut checks, parser, &path, errors);
    }

    let told = &call.services.awareness.of(call).diagnostics;
    let is_continued = request.paging.resume.as_deref().is_some_and(|handle| !handle.is_empty());
    let is_first = !std::mem::replace(&mut told.0.lock().has_asked, true);
    let (all, new) = told.take_in(call, &checks, &within, is_continued);
    let mut found = if request.new { new } else { all };
    findings::put_in_order(&mut found, &checks);

    let coverage = Coverage::of(&checks);
    let adjective = if request.new && !is_first { "new " } else { "" };
    let verdict = match findings::tally(&found, adjective) {
        tally if !tally.is_empty() && request.new && is_first => {
            format!("{tally}, old ones too, as this is the first call")
        }
        tally if !tally.is_empty() => tally,
        _ if coverage.is_confirmed() => format!("no {adjective}errors or warnings"),
        _ if coverage.has_server() => format!("no {adjective}errors seen"),
        _ if coverage.checked.is_empty() => "not checked".to_owned(),
        _ => format!("not checked; no {adjective}syntax errors"),
    };
    let errors = found.iter().filter(|finding| finding.is_error()).count();
    let warnings = found.len() - errors;
    let diagnostics = call.page(&request.paging, found, render)?;
    let provenance = provenance(&coverage).limited(diagnostics.is_cut(), Completeness::Cut);
    Ok(DiagnosticsReply { verdict, errors, warnings, diagnostics, coverage, provenance })
}

impl Answer for DiagnosticsReply {
    fn text(&self) -> String {
        let coverage = self.coverage.lines().join("\n");
        format!("{} {}\n{}{coverage}", self.verdict, self.provenance, self.diagnostics.text("diagnostic"))
    }
}

/// The source files to check in a folder, the most recently written first, since a slow server may not reach them all.
/// Servers are not started for every language that a repository has a file in: the others are named as not checked.
fn files_under(call: &Call, folder: &WorkPath) -> Result<(Vec<WorkPath>, Vec<Check>)> {
    let mut by_family: BTreeMap<Family, Vec<WorkPath>> = BTreeMap::new();
    for path in Corpus::workspace(call)?.paths().filter(|path| path.is_within(folder)) {
        if let Some(language) = Language::of_path(path.as_str()).filter(|language| language.family != Family::Prose) {
            by_family.entry(language.family).or_default().push(path.clone());
        }
    }
    let Some(most) = by_family.values().map(Vec::len).max() else {
        let folder = if folder.is_root() { "the workspace" } else { folder.as_str() };
        return Err(Error::not_found(format!("{folder} has no source files. Name a file in `path`.")));
    };
    let is_running = |path: &WorkPath| {
        let available = call.servers().and_then(|servers| servers.available(call, path));
        available.is_ok_and(|available| available.iter().any(|server| server.is_running))
    };
    let (chosen, others): (Vec<_>, Vec<_>) =
        by_family.into_values().partition(|files| files.len() * MINOR_LANGUAGE_RATIO >= most || is_running(&files[0]));
    let skipped = others.iter().map(|files| {
        let language = Language::of_path(files[0].as_str()).map_or("", |language| language.name);
        Check::not_checked("", format!("{} (name one in `path`)", count(files.len(), &format!("{language} file"))))
    });
    let mut files = chosen.concat();
    let written = |path: &WorkPath| call.workspace.root.join(path).metadata().and_then(|file| file.modified()).ok();
    let open: BTreeSet<WorkPath> = call.workspace.buffers.paths().into_iter().collect();
    files.sort_by_cached_key(|path| Reverse((open.contains(path), written(path))));
    Ok((files, skipped.collect()))
}

/// A language with fewer files than this share of the main one's is a minor one.
const MINOR_LANGUAGE_RATIO: usize = 4;

fn provenance(coverage: &Coverage) -> Provenance {
    let sources: BTreeSet<&str> = coverage.checked.iter().map(|checked| checked.by.as_str()).collect();
    let certainty = match coverage.checked.iter().all(|checked| checked.confirmed) {
        _ if sources.is_empty() => Certainty::TextFallback,
        _ if !coverage.has_server() => Certainty::Structural,
        true => Certainty::Exact,
        false => Certainty::Approximate,
    };
    let source = if sources.is_empty() { "no checker".to_owned() } else { Vec::from_iter(sources).join(", ") };
    Provenance::new(certainty, source).limited(!coverage.is_confirmed(), Completeness::MayBeIncomplete)
}

fn render(previous: Option<&Finding>, finding: &Finding) -> String {
    let is_same_file = previous.is_some_and(|previous| previous.path == finding.path);
    let heading = if is_same_file { String::new() } else { format!("{}\n", finding.path) };
    let (headline, details) = finding.message();
    let code = finding.diagnostic.code.as_ref().map(|code| format!(" [{code}]")).unwrap_or_default();
    format!("{heading} {}: {headline}{details}{code}", finding.diagnostic.line)
}

/// What this caller has been told.
#[derive(Default)]
pub(crate) struct Told(Mutex<Memory>);

#[derive(Default)]
struct Memory {
    has_asked: bool,
    /// By checker and file.
    files: HashMap<(String, WorkPath), (Text, Vec<Diagnostic>)>,
    /// The last reply's new diagnostics, for its further pages.
    new: Vec<Finding>,
}

impl Told {
    /// All the diagnostics under a path, and those that this caller has not been told of.
    fn take_in(
        &self,
        call: &Call,
        checks: &[Check],
        within: &WorkPath,
        is_continued: bool,
    ) -> (Vec<Finding>, Vec<Finding>) {
        let mut memory = self.0.lock();
        let (mut all, mut new, mut told) = (Vec::new(), Vec::new(), Vec::new());
        for check in checks {
            for (path, diagnostics) in
                check.files.iter().filter(|(path, found)| path.is_within(within) && !found.is_empty())
            {
                let Ok(text) = call.workspace.try_read(path).map(|document| document.text) else { continue };
                let key = (check.checker.clone(), path.clone());
                let (old_text, old) = memory.files.get(&key).cloned().unwrap_or_default();
                let difference = tracking::compare(
                    Version { text: &old_text, diagnostics: &old },
                    Version { text: &text, diagnostics },
                    &[],
                );
                let finding = |diagnostic| Finding::new(&check.checker, path, &text, diagnostic);
                all.extend(diagnostics.iter().map(finding));
                new.extend(difference.introduced.into_iter().map(finding));
                told.push((key, (text.clone(), diagnostics.clone())));
            }
        }
        if !is_continued {
            let is_rechecked = |checker: &str, path: &WorkPath| {
                path.is_within(within)
                    && checks.iter().any(|check| check.checker == checker && check.found_in(path).is_some())
            };
            memory.files.retain(|(checker, path), _| !is_rechecked(checker, path));
            memory.files.extend(told);
            memory.new = new;
        }
        (all, memory.new.clone())
    }
}
