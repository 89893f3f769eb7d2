//! `run_tests`: chooses the tests of each scope.

use std::collections::BTreeSet;

use pillion_analysis::affected::{self, Scope, SelectedTest};
use pillion_analysis::search::{Corpus, literal_pattern};
use pillion_protocol::tools::validate::{CheckKind, RunTests, Running, TestScope};
use pillion_runner::discovery::{family_of, group_by};
use pillion_runner::filter::{ChosenBy, steps_for_name, steps_for_tests};
use pillion_runner::plan::Plan;
use pillion_runner::report::{Report, list};
use pillion_syntax::{Family, is_test_path};
use pillion_workspace::words::clip;
use pillion_workspace::{Error, Result, Revision, WorkPath, pattern};

use super::check::{carry_out, existing, run_check};
use crate::Call;

const MAX_NAME_BYTES: usize = 2000;
const RUN_ALL: &str = "scope all runs everything";

pub fn run_tests(call: &Call, request: RunTests) -> Result<Report> {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
    let (mut file, mut test, base) = (given(&request.file), given(&request.test), given(&request.base));
    // pytest's ids, and the symbols of other tools, hold both.
    let both = file
        .iter()
        .chain(&test)
        .filter_map(|id| id.split_once("::"))
        .find(|(path, _)| existing(call, path).is_ok() && path.contains('.'));
    if let Some((path, name)) = both.map(|(path, name)| (path.to_owned(), name.to_owned())) {
        (file, test) = (Some(path), Some(name));
    }
    let has_commit = || call.git().map_or(Ok(false), |git| git.head().map(|head| head.is_some()));
    let scope = match request.scope {
        None | Some(TestScope::File) if test.is_some() => TestScope::Test,
        Some(scope) => scope,
        None if file.is_some() => TestScope::File,
        None if base.is_some() || has_commit()? => TestScope::Affected,
        None => TestScope::All,
    };
    let (running, is_dry) = (&request.running, request.dry_run);
    let within = existing(call, file.as_deref().unwrap_or_default())?;
    match (scope, test) {
        (TestScope::Test, Some(name)) => run_named(call, &name, &within, running, is_dry),
        (TestScope::Test, None) => Err(Error::usage("scope test needs `test`, the name of a test.")),
        (TestScope::File, _) if file.is_none() => Err(Error::usage("scope file needs `file`.")),
        (TestScope::File, _) if call.workspace.root.join(&within).is_file() => {
            let tests = whole_file(call, &within)?;
            run_chosen(call, titled(format!("tests of {within}")), tests, ChosenBy::File, running, is_dry)
        }
        (TestScope::File | TestScope::All, None) => run_check(call, Some(CheckKind::Tests), &within, running, is_dry),
        (TestScope::Affected, None) if file.is_none() => {
            let scope = if base.is_some() { Scope::SinceMergeBase(base) } else { Scope::Uncommitted };
            run_affected(call, &scope, running, is_dry)
        }
        (TestScope::Changed, None) if file.is_none() => run_changed(call, base.as_deref(), running, is_dry),
        _ => Err(Error::usage(format!(
            "scope {} chooses its own tests. Leave out `scope`, or `file` and `test`.",
            scope.as_str()
        ))),
    }
}

pub fn run_affected(call: &Call, scope: &Scope, running: &Running, is_dry: bool) -> Result<Report> {
    let selection = affected::select(call, scope)?;
    let unanalyzed: Vec<&WorkPath> = selection.unanalyzed.iter().map(|change| &change.path).collect();
    let gaps = (!unanalyzed.is_empty()).then(|| format!("not analysed: {} ({RUN_ALL})", list(&unanalyzed)));
    let mut plan = Plan { is_selection: true, gaps: gaps.into_iter().collect(), ..titled("affected tests".to_owned()) };
    if !selection.tests.is_empty() {
        let unreached = &selection.unreached;
        plan.gaps.extend((!unreached.is_empty()).then(|| format!("no test is seen to reach {}", list(unreached))));
        return run_chosen(call, plan, selection.tests, ChosenBy::Changes, running, is_dry);
    }
    Ok(match (selection.changed.is_empty(), unanalyzed.is_empty()) {
        (_, false) => Report::unavailable(&plan, "no tests ran, and it is unknown which the changes affect"),
        (true, _) => needless(&plan, "nothing has changed"),
        (false, _) => needless(&plan, &format!("none reaches the changes to {}", list(&selection.changed))),
    })
}

fn run_changed(call: &Call, base: Option<&str>, running: &Running, is_dry: bool) -> Result<Report> {
    let changed = changed_files(call, base)?;
    let files: Vec<WorkPath> = call.workspace.files.all().into_iter().map(|(file, _)| file).collect();
    // Rust keeps tests in its source files.
    let may_hold_tests = |file: &&WorkPath| is_test_path(file.as_str()) || family_of(file) == Some(Family::Rust);
    let keys = |file: &WorkPath| [(file.parent(), None), (None, family_of(file).map(|family| (family, subject(file))))];
    let wanted: BTreeSet<_> = changed.iter().flat_map(keys).filter(|key| *key != (None, None)).collect();
    let beside = files.iter().filter(may_hold_tests).filter(|file| keys(file).iter().any(|key| wanted.contains(key)));
    let tests = affected::tests_in(call, &beside.cloned().collect::<Vec<_>>())?;
    let covered: BTreeSet<_> = tests.iter().flat_map(|test| keys(&test.path)).collect();
    let alone: Vec<&WorkPath> =
        changed.iter().filter(|file| !keys(file).iter().any(|key| covered.contains(key))).collect();
    let mut plan = titled("tests beside the changes".to_owned());
    if changed.is_empty() {
        return Ok(needless(&plan, "nothing has changed"));
    } else if tests.is_empty() {
        return Ok(Report::unavailable(&plan, format!("no tests ran: none is beside {}; {RUN_ALL}", list(&changed))));
    }
    plan.gaps.extend((!alone.is_empty()).then(|| format!("no tests beside {}", list(&alone))));
    run_chosen(call, plan, as_whole_files(tests), ChosenBy::Changes, running, is_dry)
}

fn run_named(call: &Call, name: &str, within: &WorkPath, running: &Running, is_dry: bool) -> Result<Report> {
    if name.len() > MAX_NAME_BYTES || name.contains('\0') {
        return Err(Error::usage(format!("a test's name is at most {MAX_NAME_BYTES} bytes long and holds no NUL.")));
    }
    let words = |text: &str| pattern!(r"::|[.#$]| [>›] ").replace_all(text, " ").into_owned();
    let wanted = format!(" {}", words(name));
    let mut corpus = Corpus::workspace(call)?;
    corpus.retain(|file| {
        file.is_within(within) && (is_test_path(file.as_str()) || family_of(file) == Some(Family::Rust))
    });
    let last_word = literal_pattern(wanted.split_whitespace().last().unwrap_or(name))?;
    let candidates = corpus.search(call, &last_word, |document| Some(document.path))?.matches;
    let all = affected::tests_in(call, &candidates)?;
    let full_name = |test: &SelectedTest| Some(words(&format!(" {} {}", test.scopes.join(" "), test.name.as_ref()?)));
    // A whole name outranks the end of a longer one, which outranks the name of a class or suite.
    let rules: [&dyn Fn(&SelectedTest) -> bool; 3] = [
        &|test| test.name.as_deref() == Some(name),
        &|test| full_name(test).is_some_and(|full| full.ends_with(&wanted)),
        &|test| {
            test.scopes
                .iter()
                .chain(&test.name)
                .any(|part| part == name || part.split(['.', ':', '$']).any(|word| word == name))
        },
    ];
    let found = rules
        .iter()
        .map(|rule| all.iter().filter(|test| rule(test)).cloned().collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    let plan = titled(format!("test {}", clip(name, 80)));
    if let Some(tests) = found {
        return run_chosen(call, plan, tests, ChosenBy::Name(name), running, is_dry);
    }
    match steps_for_name(call, name, within)? {
        steps if steps.is_empty() => Ok(no_runner(&plan, "a test by name")),
        steps => carry_out(call, Plan { steps, is_search: true, ..plan }, running, is_dry),
    }
}

fn run_chosen(
    call: &Call,
    mut plan: Plan,
    tests: Vec<SelectedTest>,
    chosen: ChosenBy,
    running: &Running,
    is_dry: bool,
) -> Result<Report> {
    if tests.is_empty() {
        return Ok(Report::unavailable(
            &plan,
            "no tests ran: the file holds none. Scope affected finds those that reach it.",
        ));
    }
    // Go only compiles an example that has no expected output.
    let is_counted = |test: &&SelectedTest| test.name.as_ref().is_some_and(|name| !name.starts_with("Example"));
    let named: BTreeSet<_> = tests
        .iter()
        .filter(is_counted)
        .map(|test| (test.path.clone(), test.scopes.clone(), test.name.clone()))
        .collect();
    let filtered = steps_for_tests(call, tests, chosen)?;
    plan.named_tests = named.iter().filter(|(file, ..)| !filtered.without_runner.contains(file)).count();
    if filtered.steps.is_empty() {
        return Ok(no_runner(&plan, &list(&filtered.without_runner)));
    }
    plan.gaps.extend(
        (!filtered.without_runner.is_empty()).then(|| format!("no runner for {}", list(&filtered.without_runner))),
    );
    carry_out(call, Plan { steps: filtered.steps, ..plan }, running, is_dry)
}

/// A runner that takes a path decides for itself what in the file is a test.
fn whole_file(call: &Call, file: &WorkPath) -> Result<Vec<SelectedTest>> {
    if needs_names(file) || family_of(file) == Some(Family::Jvm) {
        return affected::tests_in(call, std::slice::from_ref(file)).map(as_whole_files);
    }
    Ok(vec![SelectedTest::new(file.clone(), None)])
}

/// One entry for each file or class, so that its runner decides what is a test.
fn as_whole_files(tests: Vec<SelectedTest>) -> Vec<SelectedTest> {
    let whole =
        tests.into_iter().map(|test| if needs_names(&test.path) { test } else { SelectedTest { name: None, ..test } });
    let groups = group_by(whole, |test| (test.path.clone(), test.name.clone(), test.scopes.clone()));
    groups.into_iter().filter_map(|(_, same)| same.into_iter().next()).collect()
}

/// go and cargo cannot be told to run a file.
fn needs_names(file: &WorkPath) -> bool {
    matches!(family_of(file), Some(Family::Go | Family::Rust))
}

/// Since HEAD or the merge base with `base`; without a commit, since Pillion first saw the workspace.
fn changed_files(call: &Call, base: Option<&str>) -> Result<Vec<WorkPath>> {
    let git = if base.is_some() { Some(call.required_git("`base`")?) } else { call.git() };
    let Some((head, git)) = git.map(|git| Ok::<_, Error>(git.head()?.zip(Some(git)))).transpose()?.flatten() else {
        let changes = call.workspace.changes_since(Revision(1));
        let changes = changes
            .ok_or_else(|| Error::unavailable(format!("without a commit, what changed is unknown; {RUN_ALL}.")))?;
        let files: BTreeSet<WorkPath> =
            changes.into_iter().flat_map(|change| change.files).map(|(file, _)| file).collect();
        return Ok(files.into_iter().collect());
    };
    let since = match base {
        Some(base) => git.merge_base(head, git.resolve(base)?)?.ok_or_else(|| {
            Error::unavailable(format!("HEAD and {base} share no history. In a shallow clone, fetch more of it."))
        })?,
        None => head,
    };
    Ok(git.differences(&call.workspace, Some(since))?.into_iter().map(|difference| difference.path).collect())
}

/// `cart` for cart.go, test_cart.py, cart.spec.ts and CartTest.java.
fn subject(file: &WorkPath) -> String {
    let stem = file.file_name().split('.').next().unwrap_or_default();
    pattern!(r"^test_|^Test|_(?:test|spec)$|(?:Tests?|Spec|Suite|IT)$").replace_all(stem, "").to_lowercase()
}

fn titled(title: String) -> Plan {
    Plan { title, ..Plan::check(CheckKind::Tests, Vec::new()) }
}

fn needless(plan: &Plan, why: &str) -> Report {
    Report { is_needless: true, ..Report::unavailable(plan, format!("no tests ran: {why}; {RUN_ALL}")) }
}

fn no_runner(plan: &Plan, what: &str) -> Report {
    let advice = "Give its area a `testFile` or `testName` in .pillion/project.json, or use scope all.";
    Report::unavailable(plan, format!("no known command runs {what}. {advice}"))
}
