//! Checks files with all of their servers at once, and turns what those report into core's diagnostics.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use pillion_core::reply::count;
use pillion_core::servers::{Check, Diagnostic, Freshness, Scope, Severity, Spot, Unanswered};
use pillion_core::{Text, WorkPath};
use serde_json::{Value, json};

use super::errand::Errand;
use super::lookup::{DEFINITION, position_params};
use super::monitor::Status;
use super::proof::{self, Reports};
use super::roster::Need;
use super::seat::{Seat, extension};
use super::table::Compiler;
use super::visit::{Visit, preempted, stopped};

pub fn run(errand: &Errand<'_>, scope: &Scope<'_>) -> Vec<Check> {
    run_on(errand, scope.files, scope, if scope.is_dry_run { Need::Process } else { Need::Diagnostics })
}

fn run_on(errand: &Errand<'_>, files: &[WorkPath], scope: &Scope<'_>, need: Need) -> Vec<Check> {
    let (mut checks, mut assigned) = (Vec::new(), Vec::<(Arc<Seat>, Vec<WorkPath>)>::new());
    let mut choices = HashMap::new();
    for path in files {
        let chosen = choices.entry((path.parent(), extension(path))).or_insert_with(|| {
            let chosen = errand.roster.choose(errand, path, need);
            checks.extend(chosen.lack.iter().map(|lack| Check::not_checked("", lack)));
            let has_main = chosen.seats.iter().any(|seat| seat.is_main());
            chosen
                .seats
                .into_iter()
                .filter(|seat| seat.is_main() || !has_main || gives_diagnostics(seat))
                .collect::<Vec<_>>()
        });
        for seat in chosen {
            match assigned.iter_mut().find(|(known, _)| Arc::ptr_eq(known, seat)) {
                Some((_, files)) => files.push(path.clone()),
                None => assigned.push((seat.clone(), vec![path.clone()])),
            }
        }
    }
    std::thread::scope(|threads| {
        let running: Vec<_> =
            assigned.iter().map(|(seat, files)| threads.spawn(|| check(errand, seat, files, scope))).collect();
        let finished =
            running.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        checks.extend(finished.flatten());
    });
    checks
}

const DRY_RUN_ATTEMPTS: usize = 3;
/// A compiler run that is cancelled for a newer one ends like a finished one, with part of its errors. Only the newer
/// one's beginning tells them apart, which takes longer the busier the machine is.
const COMPILER_RESTART: [Duration; 2] = [Duration::from_millis(90), Duration::from_millis(750)];

/// Editors also run servers that only complete or format, and those would never answer.
fn gives_diagnostics(seat: &Seat) -> bool {
    seat.server().linter || seat.offers_pull() || seat.monitor.status(|status| status.last_published > 0)
}

fn check(errand: &Errand<'_>, seat: &Seat, files: &[WorkPath], scope: &Scope<'_>) -> Vec<Check> {
    let attempt = |_| check_once(errand, seat, files, scope);
    let outcome =
        (0..DRY_RUN_ATTEMPTS).map(attempt).find(|outcome| outcome.as_ref().err() != Some(&preempted(seat.name())));
    let own = match outcome.unwrap_or_else(|| Err(preempted(seat.name()))) {
        Ok(own) => own,
        Err(Unanswered::Absent(_)) if seat.is_hosted() => return run_on(errand, files, scope, Need::Process),
        Err(why) => return vec![Check::not_checked(seat.name(), why)],
    };
    let compiled = seat.server().compiler.as_ref().filter(|_| !own.files.is_empty()).map(|compiler| {
        let reports = match scope.is_saved {
            true => compile(errand, seat, compiler, files),
            false => Err(Unanswered::Absent(format!("{} needs a save", compiler.name))),
        };
        reports.map_or_else(
            |why| Check::not_checked(&compiler.name, why),
            |reports| Check {
                files: convert(reports),
                is_project_wide: true,
                is_supplement: true,
                supersedes: Some(seat.name().to_owned()),
                ..Check::new(&compiler.name, Freshness::Confirmed)
            },
        )
    });
    // A check that vouches for no file would not be named, though it ran.
    let named = compiled.map(|mut compiled| {
        own.files
            .keys()
            .filter(|_| compiled.is_project_wide)
            .for_each(|path| _ = compiled.files.entry(path.clone()).or_default());
        compiled
    });
    [own].into_iter().chain(named).collect()
}

fn check_once(errand: &Errand<'_>, seat: &Seat, files: &[WorkPath], scope: &Scope<'_>) -> Result<Check, Unanswered> {
    let (server, name) = (seat.server(), seat.name());
    let mut visit = Visit::begin(errand, seat)?;
    let project_command = proof::project_command(seat);
    if project_command.is_some_and(|command| command.after_save) && !scope.is_saved {
        return Err(Unanswered::Absent(format!("{name} needs a save")));
    }
    let overlay: Vec<&(WorkPath, Option<Text>)> =
        scope.overlay.iter().filter(|(path, _)| files.contains(path)).collect();
    let exists = |path: &WorkPath| match overlay.iter().find(|(overlaid, _)| overlaid == path) {
        Some((_, text)) => text.is_some(),
        None => is_in_workspace(errand, path),
    };
    let (mut paths, missing): (Vec<WorkPath>, Vec<WorkPath>) = files.iter().cloned().partition(exists);

    let is_compiler_out =
        seat.compiler_was_slow.load(Ordering::Relaxed) || seat.monitor.status(|status| status.compiler_failed);
    let will_compile = server.compiler.is_some() && scope.is_saved && !is_compiler_out;
    let looks_further = project_command.is_some() || will_compile || server.checks_one_file;
    if !looks_further || paths.is_empty() {
        let dependents = (scope.dependents)().iter().filter(|path| visit.territory.holds(path, &errand.file(path)));
        paths.extend(dependents.take(if looks_further { 1 } else { usize::MAX }).cloned());
    }
    if paths.is_empty() && looks_further {
        // Any file of the project gets a server to check all of it.
        let others =
            errand.call.workspace.files.all().into_iter().map(|(path, _)| path).filter(|path| !files.contains(path));
        let others = others.filter(|path| visit.territory.holds(path, &errand.file(path)));
        paths.extend(others.max_by_key(|path| path.parent() == files[0].parent()));
    }

    let mut check = Check { is_supplement: !seat.is_main(), ..Check::new(name, Freshness::Confirmed) };
    if !overlay.is_empty() {
        // A server cannot be told that a file on disk is gone, only that it is empty.
        let texts: Vec<_> =
            overlay.iter().map(|(path, text)| (path.clone(), text.clone().unwrap_or_default())).collect();
        visit.overlay(&texts)?;
        if !server.checks_one_file
            && overlay.iter().any(|(path, text)| text.is_none() || !is_in_workspace(errand, path))
        {
            check.gaps.push(format!("{name} fully sees that a file is new or gone only after a save"));
        }
    }
    if !paths.is_empty() {
        let proven = proof::prove(&mut visit, &paths);
        if visit.was_preempted() {
            return Err(preempted(name));
        }
        let mut proven = proven?;
        let left_out = paths.iter().filter(|path| !proven.reports.contains_key(*path)).count();
        if left_out > 0 {
            check.gaps.push(format!("{name} did not get to {}", count(left_out, "more file")));
        }
        proven.reports.retain(|path, _| !missing.contains(path));
        check.gaps.extend(take_unreliable(&visit, &mut proven.reports, files));
        check.is_project_wide = project_command.is_some();
        (check.files, check.freshness) = (convert(proven.reports), proven.freshness);
    }
    check.files.extend(missing.into_iter().map(|path| (path, Vec::new())));
    check.gaps.extend(visit.doubt());
    if paths.len() > files.len() && server.dependents_need_save && !scope.is_saved {
        check.gaps.push(format!("{name} checks the files that include this one only after a save"));
    }
    if server.checks_only_syntax {
        check.gaps.push(format!("{name} finds only syntax errors"));
    } else if server.checks_one_file && seat.is_main() && (files.len() > 1 || !(scope.dependents)().is_empty()) {
        check.gaps.push(format!("{name} does not check how one file uses another"));
    }
    Ok(check)
}

fn is_in_workspace(errand: &Errand<'_>, path: &WorkPath) -> bool {
    errand.file(path).is_file() || errand.call.workspace.try_read(path).is_ok()
}

/// Drops the files whose diagnostics show that the server did not really check them, and says so of those asked about.
fn take_unreliable(visit: &Visit<'_>, reports: &mut Reports, asked: &[WorkPath]) -> Option<String> {
    let seat = visit.seat;
    let symptom = seat.server().broken_by.as_ref()?;
    let shows_it = |found: &Value| {
        [&found["message"], &found["code"]]
            .iter()
            .any(|text| text.as_str().is_some_and(|text| text.contains(&symptom.diagnostic)))
    };
    let is_refused = |path: &WorkPath| {
        let is_open = visit.documents().contains_key(path) && asked.contains(path);
        symptom.definition_error.as_ref().filter(|_| is_open && seat.offers("/definitionProvider")).is_some_and(
            |error| {
                let start = Spot { path: path.clone(), text: Text::default(), offset: 0 };
                let answer = visit.request(DEFINITION, position_params(visit.errand, &start));
                answer.is_err_and(|why| why.to_string().contains(error))
            },
        )
    };
    let dropped =
        reports.extract_if(.., |path, found| found.iter().any(shows_it) || is_refused(path)).map(|(path, _)| path);
    let dropped: Vec<WorkPath> = dropped.filter(|path| asked.contains(path)).collect();
    let which = if dropped.len() > 1 { count(dropped.len(), "file") } else { dropped.first()?.to_string() };
    Some(format!("{} cannot check {which}: {}", seat.name(), symptom.because))
}

/// Has the server run its compiler on the files as they are on disk, unless it already has.
fn compile(errand: &Errand<'_>, seat: &Seat, compiler: &Compiler, files: &[WorkPath]) -> Result<Reports, Unanswered> {
    let (monitor, name) = (&seat.monitor, &compiler.name);
    let state = (errand.call.workspace.revision(), monitor.status(|status| status.generation));
    let until = |deadline: Instant, condition: &dyn Fn(&Status) -> bool| {
        let outcome = errand.wait(deadline, || format!("{name}: running"), monitor.until(condition));
        outcome.transpose().map(|met| met.is_some()).map_err(|why| stopped(seat.name(), &why))
    };
    let deadline = if seat.compiler_was_slow.load(Ordering::Relaxed) { errand.within_one(10) } else { errand.deadline };
    let late = |why: &str| {
        seat.compiler_was_slow.store(true, Ordering::Relaxed);
        Err(Unanswered::NotReady(format!("{name} {why}")))
    };
    let (is_current, asked) = (*seat.compiled.lock() == Some(state), Instant::now());
    if !is_current {
        let before = monitor.status(|status| status.clock);
        save_one(&mut Visit::begin(errand, seat)?, files);
        // An editor may have turned the compiler off, which only its silence shows.
        let seems_off =
            seat.compiler_was_slow.load(Ordering::Relaxed) && monitor.status(|status| status.compiler_began == 0);
        if !until(deadline.min(errand.within_one(if seems_off { 100 } else { 4 })), &|status| {
            status.compiler_began > before
        })? {
            return late("did not run on save");
        }
        *seat.compiled.lock() = Some(state);
    }
    let mut is_over = is_current && !monitor.status(|status| status.has_progress(&compiler.progress));
    while !is_over {
        if !until(deadline, &|status| !status.has_progress(&compiler.progress))? {
            return late("is still running");
        }
        let began = monitor.status(|status| status.compiler_began);
        let restart = (asked.elapsed() / 2).clamp(COMPILER_RESTART[0], COMPILER_RESTART[1]);
        is_over = !until(Instant::now() + restart, &|status| status.compiler_began > began)?;
    }
    seat.compiler_was_slow.store(false, Ordering::Relaxed);
    // The server clears old diagnostics just after it reports the end; any answer comes after that.
    if seat.offers("/documentSymbolProvider") {
        let visit = Visit::begin(errand, seat)?;
        if let Some(path) = visit.documents().keys().next() {
            visit.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": errand.uri(path) } }))?;
        }
    }
    match monitor.status(|status| status.compiler_failed) {
        true => Err(Unanswered::Failed(format!("{name} could not run (`check` shows why)"))),
        false => Ok(proof::all_published(errand, seat)),
    }
}

fn save_one(visit: &mut Visit<'_>, files: &[WorkPath]) {
    let is_saved = |path: &&WorkPath| visit.errand.call.workspace.try_read(path).is_ok_and(|file| !file.is_unsaved());
    if let Some(path) = files.iter().chain(visit.documents().keys()).find(is_saved).cloned() {
        visit.open(&path);
        visit.session().save(&visit.errand.file(&path));
    }
}

/// Errors and warnings; hints and notes are for an editor's margin.
fn convert(reports: Reports) -> BTreeMap<WorkPath, Vec<Diagnostic>> {
    let one = |found: &Value| {
        let severity = match found["severity"].as_u64() {
            None | Some(1) => Severity::Error,
            Some(2) => Severity::Warning,
            Some(_) => return None,
        };
        let from_one = |field: &str| found["range"]["start"][field].as_u64().map(|number| number as usize + 1);
        let code = found["code"].as_str().map(String::from).or(found["code"].as_i64().map(|code| code.to_string()));
        let message = found["message"].as_str().or(found["message"]["value"].as_str())?.to_owned();
        Some(Diagnostic { line: from_one("line")?, column: from_one("character")?, severity, code, message })
    };
    let in_order = |found: Vec<Value>| {
        let mut diagnostics: Vec<Diagnostic> = found.iter().filter_map(one).collect();
        diagnostics.sort();
        diagnostics.dedup();
        diagnostics
    };
    reports.into_iter().map(|(path, found)| (path, in_order(found))).collect()
}
