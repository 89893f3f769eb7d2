//! Checks files with all of their servers at once, and says what each vouches for.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pillion_syntax::{Family, Language};
use pillion_workspace::servers::{Check, FilePosition, Freshness, Scope, ServerError};
use pillion_workspace::words::count;
use pillion_workspace::{Text, WorkPath};
use serde_json::Value;

use super::flycheck;
use super::guard::ServerGuard;
use super::handle::{ServerHandle, extension};
use super::lookup::{DEFINITION, position_params};
use super::proof::{self, Ration, Reports};
use super::query::Query;
use super::registry::Need;

pub fn run(query: &Query<'_>, scope: &Scope<'_>) -> Vec<Check> {
    run_on(query, scope.files, scope, if scope.is_dry_run { Need::Process } else { Need::Diagnostics })
}

fn run_on(query: &Query<'_>, files: &[WorkPath], scope: &Scope<'_>, need: Need) -> Vec<Check> {
    let (mut checks, mut assigned) = (Vec::new(), Vec::<(Arc<ServerHandle>, Vec<WorkPath>)>::new());
    let mut choices = HashMap::new();
    for path in files {
        let chosen = choices.entry((path.parent(), extension(path))).or_insert_with(|| {
            let chosen = query.registry.choose(query, path, need);
            let lack = chosen.lack.filter(|_| !is_prose(path) || files.iter().all(is_prose));
            checks.extend(lack.map(|lack| Check::not_checked("", lack)));
            let has_main = chosen.handles.iter().any(|handle| handle.is_main());
            chosen
                .handles
                .into_iter()
                .filter(|handle| handle.is_main() || !has_main || gives_diagnostics(handle))
                .collect::<Vec<_>>()
        });
        for handle in chosen {
            match assigned.iter_mut().find(|(known, _)| Arc::ptr_eq(known, handle)) {
                Some((_, files)) => files.push(path.clone()),
                None => assigned.push((handle.clone(), vec![path.clone()])),
            }
        }
    }
    std::thread::scope(|threads| {
        let running: Vec<_> =
            assigned.iter().map(|(handle, files)| threads.spawn(|| check(query, handle, files, scope))).collect();
        let finished =
            running.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        checks.extend(finished.flatten());
    });
    checks
}

/// A changelog beside an edit of code leaves no gap in its check.
fn is_prose(path: &WorkPath) -> bool {
    Language::of_path(path.as_str()).is_some_and(|it| it.family == Family::Prose && !it.embeds_code())
        || ["rst", "txt", "adoc"].contains(&extension(path))
}

/// The parts of a call's patience that a baseline spends on the files that name a change, and on those behind them.
const NEAR_SHARE: u32 = 4;
const FAR_SHARE: u32 = 10;

/// Editors also run servers that only complete or format, and those would never answer.
fn gives_diagnostics(handle: &ServerHandle) -> bool {
    handle.server().linter || handle.offers_pull() || handle.monitor.status(|status| status.last_published > 0)
}

fn check(query: &Query<'_>, handle: &ServerHandle, files: &[WorkPath], scope: &Scope<'_>) -> Vec<Check> {
    let own = match query.ask_handle(handle, |guard| check_once(guard, files, scope)) {
        Ok(own) => own.value,
        Err(ServerError::Absent(_)) if handle.is_hosted() => return run_on(query, files, scope, Need::Process),
        Err(why) => return vec![Check::not_checked(handle.name(), why)],
    };
    let Some(compiler) = handle.server().compiler.as_ref().filter(|_| !own.files.is_empty()) else { return vec![own] };
    let compiled = match scope.is_saved {
        true => flycheck::check(query, handle, compiler, files),
        false => Err(ServerError::Absent(format!("{} needs a save", compiler.name))),
    };
    match compiled {
        Ok(mut compiled) => {
            // A check that vouches for no file would not be named, though it ran.
            own.files.keys().for_each(|path| _ = compiled.files.entry(path.clone()).or_default());
            vec![own, compiled]
        }
        Err(why) => vec![own, Check::not_checked(&compiler.name, why)],
    }
}

fn check_once(guard: &mut ServerGuard<'_>, files: &[WorkPath], scope: &Scope<'_>) -> Result<Check, ServerError> {
    let (query, handle) = (guard.query, guard.handle);
    let (server, name) = (handle.server(), handle.name());
    let project_command = proof::project_command(handle);
    if project_command.is_some_and(|command| command.after_save) && !scope.is_saved {
        return Err(ServerError::Absent(format!("{name} needs a save")));
    }
    let overlay = query.task.view.overlay();
    let is_header = |path: &WorkPath| extension(path).starts_with('h');
    if server.dependents_need_save && files.len() > 1 && overlay.keys().any(is_header) {
        return Err(ServerError::Absent(format!("{name} reads a changed header only after a save")));
    }
    if let Some(path) = overlay.keys().find(|path| server.reads_from_disk.iter().any(|it| it == extension(path))) {
        return Err(ServerError::Absent(format!("{name} reads {path} only once it is saved")));
    }
    let exists = |path: &WorkPath| overlay.get(path).map_or_else(|| is_in_workspace(query, path), Option::is_some);
    let (mut paths, missing): (Vec<WorkPath>, Vec<WorkPath>) = files.iter().cloned().partition(exists);

    let is_compiler_out =
        handle.compiler_was_slow.load(Ordering::Relaxed) || handle.monitor.status(|status| status.runs.has_failed);
    let will_compile = server.compiler.is_some() && scope.is_saved && !is_compiler_out;
    let looks_further = project_command.is_some() || will_compile || server.checks_one_file;
    let is_own = |path: &&WorkPath| guard.file_scope.holds(path, &query.file(path));
    let mut rations = Vec::new();
    if !looks_further {
        let dependents = (scope.dependents)();
        for (files, share) in [(&dependents.near, NEAR_SHARE), (&dependents.far, FAR_SHARE)] {
            rations.extend(scope.is_baseline.then(|| Ration { from: paths.len(), time: query.table.patience / share }));
            paths.extend(files.iter().filter(is_own).cloned());
        }
    } else if paths.is_empty() {
        paths.extend((scope.dependents)().files().find(is_own).cloned());
    }
    if project_command.is_some() && has_several_modules(guard) {
        let modules: BTreeSet<_> = paths.iter().map(|path| proof::module_of(guard, path)).collect();
        let elsewhere =
            (scope.dependents)().linked.iter().filter(|path| !modules.contains(&proof::module_of(guard, path)));
        paths.extend(elsewhere.filter(is_own).cloned());
    }
    if paths.is_empty() && looks_further {
        // Any file of the project gets a server to check all of it.
        let others =
            query.task.workspace.files.all().into_iter().map(|(path, _)| path).filter(|path| !files.contains(path));
        let others = others.filter(|path| guard.file_scope.holds(path, &query.file(path)));
        paths.extend(others.max_by_key(|path| path.parent() == files[0].parent()));
    }

    let mut check = Check { is_supplement: !handle.is_main(), ..Check::new(name, Freshness::Confirmed) };
    let is_new_or_gone =
        |path: &WorkPath| overlay.get(path).is_some_and(|text| text.is_none() || !is_in_workspace(query, path));
    if !server.checks_one_file && files.iter().any(is_new_or_gone) {
        check.gaps.push(format!("{name} fully sees that a file is new or gone only after a save"));
    }
    if !paths.is_empty() {
        let mut proven = proof::prove(guard, &paths, &rations)?;
        check.unreached = paths.iter().filter(|path| !proven.reports.contains_key(*path)).cloned().collect();
        proven.reports.retain(|path, _| !missing.contains(path));
        check.gaps.extend(take_unreliable(guard, &mut proven.reports, files));
        check.is_project_wide = project_command.is_some();
        (check.files, check.freshness) = (proof::errors_and_warnings(proven.reports), proven.freshness);
    }
    check.files.extend(missing.into_iter().map(|path| (path, Vec::new())));
    check.gaps.extend(guard.doubt());
    if paths.len() > files.len() && server.dependents_need_save && !scope.is_saved {
        check.gaps.push(format!("{name} checks the files that include this one only after a save"));
    }
    if server.checks_only_syntax {
        check.gaps.push(format!("{name} finds only syntax errors"));
    } else if server.checks_one_file
        && handle.is_main()
        && (files.len() > 1 || (scope.dependents)().files().next().is_some())
    {
        check.gaps.push(format!("{name} does not check how one file uses another"));
    }
    Ok(check)
}

/// Such a server loads a module only once it is asked about one of its files.
fn has_several_modules(guard: &ServerGuard<'_>) -> bool {
    let (marker, files) = (guard.handle.server().module_marker.as_deref(), &guard.query.task.workspace.files);
    marker.is_some_and(|marker| files.paths_where(|path| path.file_name() == marker).len() > 1)
}

fn is_in_workspace(query: &Query<'_>, path: &WorkPath) -> bool {
    query.file(path).is_file() || query.task.workspace.try_read(path).is_ok()
}

/// Drops the files whose diagnostics show that the server did not really check them, and says so of those asked about.
fn take_unreliable(guard: &ServerGuard<'_>, reports: &mut Reports, asked: &[WorkPath]) -> Option<String> {
    let handle = guard.handle;
    let symptom = handle.server().broken_by.as_ref()?;
    let shows_it = |found: &Value| {
        [&found["message"], &found["code"]]
            .iter()
            .any(|text| text.as_str().is_some_and(|text| text.contains(&symptom.diagnostic)))
    };
    let is_skipped = |path: &WorkPath| {
        let module = proof::module_of(guard, path).unwrap_or_default();
        let names = path.strip_folder(&module).unwrap_or_default().split('/');
        names
            .flat_map(|name| symptom.skipped_names.iter().map(move |pattern| (name, pattern)))
            .any(|(name, pattern)| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start)))
    };
    let is_refused = |path: &WorkPath| {
        symptom.definition_error.as_ref().filter(|_| handle.offers("/definitionProvider")).is_some_and(|error| {
            let start = FilePosition { path: path.clone(), text: Text::default(), offset: 0 };
            let answer = guard.request(DEFINITION, position_params(guard.query, &start));
            answer.is_err_and(|why| why.to_string().contains(error))
        })
    };
    let is_left_out = |path: &WorkPath| {
        guard.documents().contains_key(path) && asked.contains(path) && (is_skipped(path) || is_refused(path))
    };
    let dropped =
        reports.extract_if(.., |path, found| found.iter().any(shows_it) || is_left_out(path)).map(|(path, _)| path);
    let dropped: Vec<WorkPath> = dropped.filter(|path| asked.contains(path)).collect();
    let which = if dropped.len() > 1 { count(dropped.len(), "file") } else { dropped.first()?.to_string() };
    Some(format!("{} cannot check {which}: {}", handle.name(), symptom.because))
}
