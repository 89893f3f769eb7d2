//! Checks before an edit and after it, and compares the two.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pillion_syntax::{Family, Language};
use pillion_workspace::servers::{Check, Dependents, Freshness, Scope, Severity};
use pillion_workspace::words::{count, first_of};
use pillion_workspace::{Text, WorkPath};

use super::findings::{self, Coverage, Finding};
use super::remainder::{self, Remainder};
use super::syntax::{Parser, malformed_go_tests};
use super::tracking::Renaming;
use super::{Delta, advice, dependents};
use crate::{Analysis, index};

/// For following types through the graph. What is left then goes on after the reply.
const TIME_TO_FOLLOW: Duration = Duration::from_secs(2);

/// What a transaction does to one text file. Texts are as the agent sees them; None where there is no file.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: WorkPath,
    pub moved_from: Option<WorkPath>,
    pub before: Option<Text>,
    pub after: Option<Text>,
}

/// The diagnostics before an edit. Taking it can wait for a server to start.
pub struct Baseline {
    subject: Subject,
    checks: Vec<Check>,
    renamed: Vec<Renaming>,
}

/// What is checked, the same before the edit and after it.
struct Subject {
    changes: Vec<FileChange>,
    dependents: OnceLock<Dependents>,
    is_saved: bool,
    is_dry_run: bool,
    began: Instant,
}

impl Baseline {
    /// Call it before anything is written.
    pub fn take(analysis: &Analysis, changes: Vec<FileChange>, renamed: &[Renaming]) -> Baseline {
        let is_unsaved =
            |path: &WorkPath| analysis.workspace.try_read(path).is_ok_and(|document| document.is_unsaved());
        let is_saved = !changes.iter().flat_map(FileChange::paths).any(is_unsaved);
        Baseline::of(analysis, changes, renamed, is_saved, false)
    }

    /// Call it once the revision has moved. `changes` are those that were written, should they differ from the plan.
    pub fn after_write(mut self, analysis: &Analysis, changes: Vec<FileChange>) -> Delta {
        self.subject.changes = changes;
        let after = self.check_again(analysis);
        let checked = after.iter().flat_map(|check| check.files.keys()).cloned().collect();
        let files = after.iter().flat_map(|check| &check.unreached).cloned().collect::<BTreeSet<_>>();
        let mut delta = self.compare(analysis, after);
        if !delta.present.is_empty() {
            // The server had not answered before the edit. It has now, so it can be shown the old texts.
            let files = Vec::from_iter(BTreeSet::from_iter(delta.present.iter().map(|error| error.path.clone())));
            let (dated, checks) = in_retrospect(analysis, &self.subject.changes, &self.renamed, &files);
            let is_dated = |error: &Finding| {
                let has_looked =
                    checks.iter().any(|it| it.checker == error.checker && it.found_in(&error.path).is_some());
                has_looked
                    && !dated.present.iter().any(|other| other.path == error.path && other.checker == error.checker)
            };
            let settled = Vec::from_iter(delta.present.extract_if(.., |error| is_dated(error)));
            let is_new = |error: &Finding| {
                dated.introduced.iter().any(|it| it.path == error.path && it.diagnostic == error.diagnostic)
            };
            delta.introduced.extend(settled.into_iter().filter(is_new));
        }
        analysis.host.masked.correct(&self.checks, &mut delta);
        let Baseline { subject: Subject { changes, dependents, .. }, renamed, .. } = self;
        delta.advice = advice::of(&changes, &delta.introduced);
        let dependents = dependents.into_inner().unwrap_or_default();
        if !files.is_empty() || dependents.is_unfinished {
            let nearest = dependents.files().filter(|path| files.contains(*path));
            let own = changes.iter().map(|change| &change.path).filter(|path| files.contains(*path));
            let (files, besides) = (own.chain(nearest).cloned().collect(), dependents.is_unfinished.then_some(checked));
            delta.goes_on = remainder::check_later(analysis, Remainder { changes, renamed, files, besides }).is_ok();
        }
        delta
    }

    fn of(
        analysis: &Analysis,
        changes: Vec<FileChange>,
        renamed: &[Renaming],
        is_saved: bool,
        is_dry_run: bool,
    ) -> Baseline {
        let subject = Subject { changes, dependents: OnceLock::new(), is_saved, is_dry_run, began: Instant::now() };
        Baseline { checks: subject.check(analysis, None), subject, renamed: renamed.to_vec() }
    }

    /// What there was no time for before the edit has nothing to be compared with.
    fn check_again(&self, analysis: &Analysis) -> Vec<Check> {
        let unreached = self.checks.iter().flat_map(|check| &check.unreached).cloned().collect();
        self.subject.check(analysis, Some(&unreached))
    }

    fn compare(&self, analysis: &Analysis, mut after: Vec<Check>) -> Delta {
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
                let unchanged = || {
                    let text = analysis.view.try_read(path).ok().map(|document| document.text);
                    FileChange::of(path, text.clone(), text)
                };
                delta.add(&check.checker, &change.cloned().unwrap_or_else(unchanged), old, new, &self.renamed);
            }
        }

        let unvouched = self.subject.changes.iter().filter(|change| !findings::is_vouched_for(&after, &change.path));
        let parsed = parse(unvouched, &mut delta);
        after.extend(parsed);
        for change in self.subject.changes.iter().filter(|change| change.path.as_str().ends_with("_test.go")) {
            let errors =
                |text: &Option<Text>| Vec::from_iter(text.iter().flat_map(|it| malformed_go_tests(&change.path, it)));
            delta.add("go test", change, Some(&errors(&change.before)), &errors(&change.after), &self.renamed);
        }

        delta.drop_moved();
        delta.coverage = Coverage::of(&after);
        if let Some(dependents) = self.subject.dependents.get() {
            delta.coverage.not_checked.extend(dependents.gaps.iter().cloned());
            let further = "files that it may reach through others".to_owned();
            delta.coverage.not_checked.extend(dependents.is_unfinished.then_some(further));
        }
        for list in [&mut delta.introduced, &mut delta.fixed, &mut delta.present] {
            findings::put_in_order(list, &after);
        }
        delta
    }
}

/// What the changes would introduce or fix. Nothing is written, and no editor sees any of it.
pub fn dry_run(analysis: &Analysis, changes: Vec<FileChange>, renamed: &[Renaming]) -> Delta {
    let after = analysis.with_view(analysis.view.with(changes.iter().flat_map(FileChange::texts_after)));
    let baseline = Baseline::of(analysis, changes, renamed, false, true);
    let mut delta = baseline.compare(&after, baseline.check_again(&after));
    delta.take_masked_warnings();
    delta
}

/// The syntax errors alone that the changes would introduce or fix.
pub fn of_syntax(changes: &[FileChange]) -> Delta {
    let mut delta = Delta::default();
    parse(changes.iter(), &mut delta);
    delta
}

/// The errors that changes which are long written have caused in `files`. The old texts are laid over the new.
/// Also gives the checks of the present.
pub(super) fn in_retrospect(
    analysis: &Analysis,
    changes: &[FileChange],
    renamed: &[Renaming],
    files: &[WorkPath],
) -> (Delta, Vec<Check>) {
    let ask = |analysis: &Analysis, files: &[WorkPath], is_dry_run: bool| {
        let (none, began) = (Dependents::default(), Instant::now());
        let dependents = || &none;
        let scope =
            Scope { files, dependents: &dependents, is_saved: !is_dry_run, is_dry_run, is_baseline: false, began };
        findings::ask_servers(analysis, &scope)
    };
    let now = ask(analysis, files, false);
    let found = now.iter().flat_map(|check| &check.files).filter(|(path, _)| files.contains(path));
    let marked = found.filter(|(_, found)| found.iter().any(|found| found.severity == Severity::Error));
    let mut marked: Vec<WorkPath> = marked.map(|(path, _)| path.clone()).collect();
    // No overlay brings back a file that is gone, so those errors are told as new or old.
    marked.retain(|_| changes.iter().all(|change| change.moved_from.is_none() && change.after.is_some()));
    let before = analysis.with_view(analysis.view.with(changes.iter().flat_map(FileChange::texts_before)));
    let checks = ask(&before, &marked, true);

    let own = changes.iter().filter(|change| files.contains(&change.path));
    let text = |path| analysis.view.try_read(path).ok().map(|document| document.text);
    let changes = own.map(|change| FileChange { after: text(&change.path), ..change.clone() }).collect();
    let subject =
        Subject { changes, dependents: OnceLock::new(), is_saved: true, is_dry_run: false, began: Instant::now() };
    let mut delta = Baseline { subject, checks, renamed: renamed.to_vec() }.compare(analysis, now.clone());
    delta.introduced.retain(|finding| finding.is_error() && files.contains(&finding.path));
    delta.present.retain(|finding| files.contains(&finding.path));
    (delta, now)
}

/// Adds the changes' syntax errors to `delta`, and gives a check for each parser that looked.
fn parse<'a>(changes: impl Iterator<Item = &'a FileChange>, delta: &mut Delta) -> Vec<Check> {
    let mut checks = Vec::new();
    for change in changes {
        for parser in Parser::of(&change.path, change.before.as_ref()) {
            let errors = |text: &Option<Text>| text.as_ref().and_then(|text| parser.errors(&change.path, text));
            let Some(new) = errors(&change.after) else { continue };
            delta.add(parser.name(), change, Some(&errors(&change.before).unwrap_or_default()), &new, &[]);
            findings::add_parsed(&mut checks, parser, &change.path, new);
        }
    }
    checks
}

impl Subject {
    /// `unreached` is what the baseline left out, and None for the baseline itself.
    fn check(&self, analysis: &Analysis, unreached: Option<&BTreeSet<WorkPath>>) -> Vec<Check> {
        let all = || {
            let deadline = Some(Instant::now() + TIME_TO_FOLLOW);
            self.dependents
                .get_or_init(|| dependents::of(analysis, &self.changes, || index::snapshot(&analysis.host), deadline))
        };
        let is_due = |path: &WorkPath| unreached.is_none_or(|unreached| !unreached.contains(path));
        let (due, none) = (OnceLock::new(), Dependents::default());
        let ask = |files: &[WorkPath], has_dependents: bool| {
            let dependents = || if has_dependents { due.get_or_init(|| all().only(is_due)) } else { &none };
            let Subject { is_saved, is_dry_run, began, .. } = *self;
            let is_baseline = unreached.is_none();
            findings::ask_servers(
                analysis,
                &Scope { files, dependents: &dependents, is_saved, is_dry_run, is_baseline, began },
            )
        };
        let mut checks = ask(&self.changes.iter().flat_map(FileChange::paths).cloned().collect::<Vec<_>>(), true);

        // A dependent can be another server's: a component, or a file of another project.
        let mut others: Vec<WorkPath> = due.get().iter().flat_map(|due| &due.linked).cloned().collect();
        others.retain(|path| !is_accounted_for(&checks, path));
        if !others.is_empty() && checks.iter().any(Check::ran) {
            let (further, lacks): (Vec<Check>, Vec<Check>) = ask(&others, false).into_iter().partition(Check::ran);
            checks.extend(further);
            others.retain(|path| !is_accounted_for(&checks, path));
            let why = lacks.iter().find_map(|lack| match &lack.freshness {
                Freshness::NotChecked(why) => Some(format!(": {why}")),
                _ => None,
            });
            let (files, why) = (first_of(4, &others), why.unwrap_or_default());
            let lack = format!("{} that it reaches ({files}){why}", count(others.len(), "file"));
            checks.extend((!others.is_empty()).then(|| Check::not_checked("", lack)));
        }
        if let Some(check) = checks.iter_mut().find(|check| check.ran() && !check.is_supplement) {
            let left = self.dependents.get().into_iter().flat_map(Dependents::files).filter(|path| !is_due(path));
            check.unreached.extend(left.cloned());
        }
        checks
    }
}

fn is_accounted_for(checks: &[Check], path: &WorkPath) -> bool {
    let family = |path: &WorkPath| Language::of_path(path.as_str()).map(|language| language.family);
    checks.iter().filter(|check| !check.is_supplement).any(|check| {
        let is_in_project = check.is_project_wide && check.files.keys().any(|other| family(other) == family(path));
        is_in_project || check.files.contains_key(path) || check.unreached.contains(path)
    })
}

impl FileChange {
    pub fn of(path: &WorkPath, before: Option<Text>, after: Option<Text>) -> FileChange {
        FileChange { path: path.clone(), moved_from: None, before, after }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &WorkPath> {
        std::iter::once(&self.path).chain(&self.moved_from)
    }

    pub(super) fn family(&self) -> Option<Family> {
        let text = self.before.as_ref().or(self.after.as_ref())?;
        self.paths().find_map(|path| Language::of(path.as_str(), text)).map(|language| language.family)
    }

    pub(super) fn texts_before(&self) -> impl Iterator<Item = (WorkPath, Option<Text>)> {
        let old_path = self.moved_from.as_ref().unwrap_or(&self.path).clone();
        self.moved_from.iter().map(|_| (self.path.clone(), None)).chain([(old_path, self.before.clone())])
    }

    fn texts_after(&self) -> impl Iterator<Item = (WorkPath, Option<Text>)> {
        self.moved_from.iter().map(|path| (path.clone(), None)).chain([(self.path.clone(), self.after.clone())])
    }
}
