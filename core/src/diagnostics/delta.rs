//! What an edit introduced or fixed, in any file: a baseline before it, and a comparison after.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use serde::Serialize;

use super::dependents;
use super::findings::{self, Coverage, Finding, GRAMMAR};
use super::tracking::{self, Identity, Renaming, Version};
use crate::servers::{Check, Diagnostic, Freshness, Scope};
use crate::{Call, Part, Result, Text, WorkPath, Workspace};

/// What a transaction does to one text file. Texts are as the agent sees them; None where there is no file.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: WorkPath,
    pub moved_from: Option<WorkPath>,
    pub before: Option<Text>,
    pub after: Option<Text>,
}

/// The diagnostics before an edit. Taking it can wait for a server to start, so do that without the right to write.
pub struct Baseline {
    subject: Subject,
    checks: Vec<Check>,
    renamed: Vec<Renaming>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delta {
    pub introduced: Vec<Finding>,
    /// At their lines before the edit.
    pub fixed: Vec<Finding>,
    /// Errors that a checker reports which had not answered before the edit, so they may be older.
    pub present: Vec<Finding>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Baseline {
    /// Call it before anything is written.
    pub fn take(call: &Call, changes: Vec<FileChange>, renamed: &[Renaming]) -> Baseline {
        let is_unsaved = |path: &WorkPath| call.workspace.try_read(path).is_ok_and(|document| document.is_unsaved());
        let is_saved = !changes.iter().flat_map(FileChange::paths).any(is_unsaved);
        Baseline::of(call, changes, renamed, is_saved, false)
    }

    /// Call it once the revision has moved. `changes` are those that were written, should they differ from the plan.
    pub fn after_write(mut self, call: &Call, changes: Vec<FileChange>) -> Delta {
        self.subject.changes = changes;
        let after = self.subject.check(call);
        let mut delta = self.compare(call, after);
        if let Ok(masked) = call.workspace.part::<MaskedWarnings>() {
            masked.correct(&mut delta);
        }
        delta
    }

    fn of(call: &Call, changes: Vec<FileChange>, renamed: &[Renaming], is_saved: bool, is_dry_run: bool) -> Baseline {
        let subject = Subject { changes, dependents: OnceLock::new(), is_saved, is_dry_run, began: Instant::now() };
        Baseline { checks: subject.check(call), subject, renamed: renamed.to_vec() }
    }

    fn compare(&self, call: &Call, mut after: Vec<Check>) -> Delta {
        let mut delta = Delta::default();
        for check in after.iter().filter(|check| check.ran()) {
            let earlier: Vec<&Check> = self.checks.iter().filter(|earlier| earlier.checker == check.checker).collect();
            // Two servers of one name serve different folders, and only one lists a given file.
            let twins = after.iter().filter(|other| other.checker == check.checker && !std::ptr::eq(*other, check));
            let elsewhere: BTreeSet<&WorkPath> = twins.flat_map(|twin| twin.files.keys()).collect();
            let cleared =
                earlier.iter().flat_map(|earlier| earlier.files.keys()).filter(|path| !elsewhere.contains(path));
            for path in check.files.keys().chain(cleared).collect::<BTreeSet<_>>() {
                let change = self.subject.changes.iter().find(|change| change.paths().any(|changed| changed == path));
                let Some(new) = check.found_in(path).filter(|_| change.is_none_or(|change| change.path == *path))
                else {
                    continue;
                };
                let old_path = change.and_then(|change| change.moved_from.as_ref()).unwrap_or(path);
                let listed = earlier.iter().find_map(|earlier| earlier.files.get(old_path)).map(Vec::as_slice);
                let old = listed.or_else(|| earlier.iter().find_map(|earlier| earlier.found_in(old_path)));
                let old = old.or(change.is_some_and(|change| change.before.is_none()).then_some(&[]));
                if change.is_none() && old.unwrap_or_default() == new {
                    continue;
                }
                let current = || call.view.try_read(path).ok().map(|document| document.text);
                let unchanged = || FileChange::none(path, current());
                delta.add(&check.checker, &change.cloned().unwrap_or_else(unchanged), old, new, &self.renamed);
            }
        }

        let mut grammar = Check::new(GRAMMAR, Freshness::Confirmed);
        for change in self.subject.changes.iter().filter(|change| !findings::is_vouched_for(&after, &change.path)) {
            let errors =
                |text: &Option<Text>| text.as_ref().and_then(|text| findings::syntax_errors(&change.path, text));
            if let Some(new) = errors(&change.after) {
                delta.add(GRAMMAR, change, Some(&errors(&change.before).unwrap_or_default()), &new, &[]);
                grammar.files.insert(change.path.clone(), new);
            }
        }
        after.push(grammar);

        delta.coverage = Coverage::of(&after);
        for list in [&mut delta.introduced, &mut delta.fixed, &mut delta.present] {
            findings::put_in_order(list, &after);
        }
        delta
    }
}

/// What the changes would introduce or fix. Nothing is written, and no editor sees any of it.
pub fn dry_run(call: &Call, changes: Vec<FileChange>, renamed: &[Renaming]) -> Delta {
    let overlay = changes.iter().flat_map(|change| {
        let vacated = change.moved_from.clone().map(|path| (path, None));
        vacated.into_iter().chain([(change.path.clone(), change.after.clone())])
    });
    let after = call.with_view(call.view.with(overlay));
    let baseline = Baseline::of(call, changes, renamed, false, true);
    let mut delta = baseline.compare(&after, baseline.subject.check(&after));
    delta.take_masked_warnings();
    delta
}

impl FileChange {
    pub(super) fn paths(&self) -> impl Iterator<Item = &WorkPath> {
        std::iter::once(&self.path).chain(&self.moved_from)
    }

    fn none(path: &WorkPath, text: Option<Text>) -> FileChange {
        FileChange { path: path.clone(), moved_from: None, before: text.clone(), after: text }
    }
}

impl Delta {
    pub fn has_new_errors(&self) -> bool {
        self.introduced.iter().any(Finding::is_error)
    }

    /// A few words for a reply's first line, such as `2 new errors`, `no new errors` or `not checked`.
    pub fn verdict(&self) -> String {
        let (introduced, present) = (findings::tally(&self.introduced, "new "), findings::tally(&self.present, ""));
        let verdict = match (introduced.is_empty(), present.is_empty()) {
            (false, true) => introduced,
            (false, false) => format!("{introduced}, {present} new or old"),
            (true, false) => format!("{present}, new or old"),
            (true, true) if self.coverage.is_confirmed() => "no new errors".to_owned(),
            (true, true) if !self.coverage.has_server() => "not checked".to_owned(),
            (true, true) if self.coverage.not_checked.is_empty() => "no new errors seen, unconfirmed".to_owned(),
            (true, true) => "no new errors seen, partly checked".to_owned(),
        };
        match findings::tally(&self.fixed, "") {
            none if none.is_empty() => verdict,
            // A syntax error, or a name that is not found, stops a compiler before its later checks.
            gone if self.has_new_errors() => format!("{verdict}; fixed or hid {gone}"),
            gone => format!("{verdict}; fixed {gone}"),
        }
    }

    /// The diagnostics, then `checked: SERVER` or `not checked: WHY`. No final newline.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        list_by_message(&self.introduced, &mut lines);
        if !self.present.is_empty() {
            lines.push("new or old, as the server had not answered before the edit:".to_owned());
            list_by_message(&self.present, &mut lines);
        }
        if !self.fixed.is_empty() {
            lines.push(format!("fixed: {}", places(&self.fixed)));
        }
        lines.extend(self.coverage.lines());
        let is_parsed = self.coverage.checked.iter().any(|checked| checked.by == GRAMMAR);
        if let Some(last) = lines.last_mut().filter(|_| is_parsed) {
            *last += &format!("; syntax only, by {GRAMMAR}");
        }
        lines.join("\n")
    }

    /// `old` is None when the checker had not looked at the file before.
    fn add(
        &mut self,
        checker: &str,
        change: &FileChange,
        old: Option<&[Diagnostic]>,
        new: &[Diagnostic],
        renamed: &[Renaming],
    ) {
        let (before, after) = (change.before.clone().unwrap_or_default(), change.after.clone().unwrap_or_default());
        let new = if change.after.is_some() { new } else { &[] };
        let in_new = |diagnostic| Finding::new(checker, &change.path, &after, diagnostic);
        let Some(old) = old else { return self.present.extend(new.iter().map(in_new).filter(Finding::is_error)) };
        let (old, new) = (Version { text: &before, diagnostics: old }, Version { text: &after, diagnostics: new });
        let difference = tracking::compare(old, new, renamed);
        let old_path = change.moved_from.as_ref().unwrap_or(&change.path);
        self.introduced.extend(difference.introduced.into_iter().map(in_new));
        self.fixed.extend(difference.fixed.into_iter().map(|fixed| Finding::new(checker, old_path, &before, fixed)));
    }

    /// Compilers stop warning about code that has errors, so warnings that go as errors come are not fixed.
    fn take_masked_warnings(&mut self) -> Vec<Finding> {
        let has_new_errors = self.has_new_errors();
        self.fixed.extract_if(.., |fixed| has_new_errors && !fixed.is_error()).collect()
    }
}

const MOST_LISTED: usize = 40;
const MOST_FIXED_LISTED: usize = 12;

/// What is checked, the same before the edit and after it.
struct Subject {
    changes: Vec<FileChange>,
    dependents: OnceLock<Vec<WorkPath>>,
    is_saved: bool,
    is_dry_run: bool,
    began: Instant,
}

impl Subject {
    fn check(&self, call: &Call) -> Vec<Check> {
        let files: Vec<WorkPath> = self.changes.iter().flat_map(FileChange::paths).cloned().collect();
        let dependents = || self.dependents.get_or_init(|| dependents::of(call, &self.changes)).as_slice();
        let Subject { is_saved, is_dry_run, began, .. } = *self;
        let scope = Scope { files: &files, dependents: &dependents, is_saved, is_dry_run, began };
        findings::ask_servers(call, &scope)
    }
}

/// Warnings that errors are hiding, so that they do not count as new when the errors are mended.
#[derive(Default)]
struct MaskedWarnings(Mutex<HashSet<(WorkPath, Identity, String)>>);

impl MaskedWarnings {
    fn correct(&self, delta: &mut Delta) {
        let key = |finding: &Finding| (finding.path.clone(), Identity::of(&finding.diagnostic), finding.source.clone());
        let mut masked = self.0.lock();
        let back: Vec<Finding> = delta.introduced.extract_if(.., |finding| masked.contains(&key(finding))).collect();
        for finding in &back {
            masked.remove(&key(finding));
        }
        masked.extend(delta.take_masked_warnings().iter().map(key));
    }
}

impl Part for MaskedWarnings {
    fn open(_: &Arc<Workspace>) -> Result<MaskedWarnings> {
        Ok(MaskedWarnings::default())
    }
}

/// Each message once, with its places and their source lines under it, so that they can be mended without a read.
fn list_by_message(findings: &[Finding], lines: &mut Vec<String>) {
    let mut groups: Vec<(String, Vec<&Finding>)> = Vec::new();
    for finding in findings.iter().take(MOST_LISTED) {
        let (headline, _) = finding.message();
        match groups.iter_mut().find(|(known, _)| *known == headline) {
            Some((_, group)) => group.push(finding),
            None => groups.push((headline, vec![finding])),
        }
    }
    let mut said = HashSet::new();
    for (headline, mut group) in groups {
        group.dedup_by_key(|found| (found.path.clone(), found.diagnostic.line));
        let (_, details) = group[0].message();
        lines.push(if said.insert(details.clone()) { headline + &details } else { headline });
        lines.extend(group.iter().map(|found| format!(" {}:{} {}", found.path, found.diagnostic.line, found.source)));
    }
    if findings.len() > MOST_LISTED {
        lines.push(format!("… {} more: `diagnostics` lists all", findings.len() - MOST_LISTED));
    }
}

/// `a.go:4,9 b.go:2`.
fn places(findings: &[Finding]) -> String {
    let listed = &findings[..findings.len().min(MOST_FIXED_LISTED)];
    let by_file = listed.chunk_by(|one, next| one.path == next.path).map(|group| {
        let lines: BTreeSet<usize> = group.iter().map(|finding| finding.diagnostic.line).collect();
        format!("{}:{}", group[0].path, lines.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
    });
    by_file.chain((listed.len() < findings.len()).then(|| "…".to_owned())).collect::<Vec<_>>().join(" ")
}
