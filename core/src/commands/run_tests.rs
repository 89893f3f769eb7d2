//! `run_tests`: turns each scope into a plan.

use pillion_analysis::affected::{self, Scope, SelectedTest};
use pillion_protocol::tools::validate::{CheckKind, RunTests, Running, TestScope};
use pillion_runner::doctests::steps_for_doctests;
use pillion_runner::filter::{ChosenBy, steps_for_name, steps_for_tests};
use pillion_runner::plan::{Plan, without_repeats};
use pillion_runner::report::{Report, list};
use pillion_syntax::is_test_path;
use pillion_workspace::words::clip;
use pillion_workspace::{Error, Result, WorkPath};

use super::check::{carry_out, existing, run_check};
use super::choosing;
use crate::Call;

const RUN_ALL: &str = "scope all runs everything";

struct Request<'a> {
    call: &'a Call,
    running: &'a Running,
    is_dry: bool,
    skip: &'a [String],
}

/// A file or folder, and a name in it.
type Target = (WorkPath, Option<String>);
/// A name, and where a runner is to look for it.
type Sought<'t> = (&'t WorkPath, &'t str);

pub fn run_tests(call: &Call, arguments: RunTests) -> Result<Report> {
    let request = Request { call, running: &arguments.running, is_dry: arguments.dry_run, skip: &arguments.skip };
    let (targets, base) = (targets(call, &arguments)?, arguments.base.clone().filter(|base| !base.trim().is_empty()));
    let plan = |title: &str| Ok::<_, Error>(Plan { base: choosing::commit(call, base.as_deref())?, ..titled(title) });
    let failed = call.services.jobs.last_failures();
    let is_all_that_is_left = || {
        let is_unaffected = || affected::select(call, &Scope::Uncommitted).is_ok_and(|it| it.tests.is_empty());
        failed.are_current(&call.workspace) && (failed.covered_changes || is_unaffected())
    };
    let has_name = targets.iter().any(|(_, name)| name.is_some());
    match (arguments.scope, &targets[..]) {
        _ if arguments.without_change => request.without_change(plan("tests without the change")?, &targets),
        (Some(TestScope::Test), _) if !has_name => Err(Error::usage("scope test needs `test`, the name of a test.")),
        (Some(TestScope::File), []) => Err(Error::usage("scope file needs `file`.")),
        (None, []) if base.is_none() && !request.is_dry && is_all_that_is_left() => {
            let gaps = vec!["only what failed last, as nothing has changed since".to_owned()];
            let plan = Plan { gaps, is_named: true, covers_changes: true, ..titled("the tests that failed") };
            request.chosen(plan, failed.tests, ChosenBy::Id)
        }
        (None, []) if choosing::commit(call, base.as_deref())?.is_none() => request.all(&WorkPath::default()),
        (None | Some(TestScope::Affected), []) => request.affected(
            plan("affected tests")?,
            &if base.is_some() { Scope::SinceMergeBase(base.clone()) } else { Scope::Uncommitted },
        ),
        (Some(TestScope::Changed), []) => request.changed(plan("tests beside the changes")?),
        (Some(TestScope::All), []) => request.all(&WorkPath::default()),
        (None | Some(TestScope::File), [(folder, None)]) if call.workspace.root.join(folder).is_dir() => {
            request.all(folder)
        }
        (Some(TestScope::All), [(part, None)]) => request.all(part),
        (None | Some(TestScope::File | TestScope::Test), _) => request.named(&targets),
        (Some(scope), _) => Err(Error::usage(format!(
            "scope {} chooses its own tests. Leave out `scope`, or `file` and `test`.",
            scope.as_str()
        ))),
    }
}

pub fn run_affected(call: &Call, scope: &Scope, running: &Running) -> Result<Report> {
    Request { call, running, is_dry: false, skip: &[] }.affected(titled("affected tests"), scope)
}

/// Each name is looked for in the files alone.
fn targets(call: &Call, arguments: &RunTests) -> Result<Vec<Target>> {
    let given = |one: &Option<String>, more: &[String]| {
        Vec::from_iter(one.iter().chain(more).filter(|it| !it.trim().is_empty()).cloned())
    };
    let (mut files, mut names) = (given(&arguments.file, &arguments.files), given(&arguments.test, &arguments.tests));
    // pytest's ids, and the symbols of other tools, hold both.
    let split = |id: &str| {
        let (path, name) = id.split_once("::").filter(|(path, _)| path.contains('.'))?;
        Some((existing(call, path).ok()?, Some(name.to_owned())))
    };
    let mut targets: Vec<Target> = files.iter().chain(&names).filter_map(|id| split(id)).collect();
    [&mut files, &mut names].into_iter().for_each(|list| list.retain(|id| split(id).is_none()));
    files.extend((files.is_empty() && !names.is_empty()).then(String::new));
    for file in files {
        let file = existing(call, &file)?;
        targets.extend(names.iter().map(|name| (file.clone(), Some(name.clone()))));
        targets.extend((names.is_empty() && targets.iter().all(|(other, _)| *other != file)).then_some((file, None)));
    }
    Ok(targets)
}

impl Request<'_> {
    fn all(&self, part: &WorkPath) -> Result<Report> {
        match self.skip.is_empty() {
            true => run_check(self.call, Some(CheckKind::Tests), part, self.running, self.is_dry),
            false => self.chosen(
                Plan { is_selection: true, ..titled("tests") },
                choosing::under(self.call, part)?,
                ChosenBy::Changes,
            ),
        }
    }

    fn affected(&self, mut plan: Plan, scope: &Scope) -> Result<Report> {
        let selection = affected::select(self.call, scope)?;
        let unanalyzed: Vec<&WorkPath> = selection.unanalyzed.iter().map(|change| &change.path).collect();
        (plan.is_selection, plan.chosen_by) = (true, selection.is_by_record.then(|| selection.source()));
        (plan.changed_functions, plan.covers_changes) = (selection.changed_functions, self.skip.is_empty());
        plan.gaps.extend((!unanalyzed.is_empty()).then(|| format!("not analysed: {} ({RUN_ALL})", list(&unanalyzed))));
        plan.steps = steps_for_doctests(self.call, &selection.changed)?;
        if !selection.tests.is_empty() {
            let unreached = &selection.unreached;
            plan.gaps.extend((!unreached.is_empty()).then(|| format!("no test is seen to reach {}", list(unreached))));
            return self.chosen(plan, selection.tests, ChosenBy::Changes);
        }
        if !plan.steps.is_empty() {
            return carry_out(self.call, plan, self.running, self.is_dry);
        }
        plan.gaps.extend(pillion_runner::job::unexecuted(self.call, &plan));
        Ok(match (selection.changed.is_empty(), unanalyzed.is_empty()) {
            (_, false) => Report::unavailable(&plan, "no tests ran, and it is unknown which the changes affect"),
            (true, _) => needless(&plan, "nothing has changed"),
            (false, _) => needless(&plan, &format!("none reaches the changes to {}", list(&selection.changed))),
        })
    }

    fn changed(&self, mut plan: Plan) -> Result<Report> {
        let changed = choosing::changed_files(self.call, plan.base)?;
        let (tests, alone) = choosing::beside(self.call, &changed)?;
        if changed.is_empty() {
            return Ok(needless(&plan, "nothing has changed"));
        } else if tests.is_empty() {
            let changed = list(&Vec::from_iter(changed.iter().map(|(path, _)| path)));
            return Ok(Report::unavailable(&plan, format!("no tests ran: none is beside {changed}; {RUN_ALL}")));
        }
        plan.gaps.extend((!alone.is_empty()).then(|| format!("no tests beside {}", list(&alone))));
        self.chosen(plan, tests, ChosenBy::Changes)
    }

    fn without_change(&self, plan: Plan, targets: &[Target]) -> Result<Report> {
        let changed = choosing::changed_files(self.call, plan.base)?;
        let (kept, undone): (Vec<_>, Vec<_>) =
            changed.iter().map(|(path, _)| path.clone()).partition(|path| is_test_path(path.as_str()));
        let mut tests =
            if targets.is_empty() { choosing::changed_tests(self.call, &changed)? } else { self.find(targets)?.0 };
        tests.retain(|test| !undone.contains(&test.path));
        let obstacle = match plan.base {
            None => "there is no commit to compare with",
            _ if undone.is_empty() => "only tests have changed",
            _ if tests.is_empty() => "no test has changed in a file of its own",
            _ => return self.chosen(Plan { only_changes: Some(kept), is_named: true, ..plan }, tests, ChosenBy::Id),
        };
        Ok(Report::unavailable(&plan, format!("no tests ran: {obstacle}")))
    }

    /// The tests that the source has, and the names that only a runner could find.
    fn find<'t>(&self, targets: &'t [Target]) -> Result<(Vec<SelectedTest>, Vec<Sought<'t>>)> {
        let (mut tests, mut sought, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for (within, name) in targets {
            let own = match name {
                Some(name) => choosing::named(self.call, name, within)?,
                None if self.call.workspace.root.join(within).is_file() => choosing::whole_file(self.call, within)?,
                None => choosing::under(self.call, within)?,
            };
            if own.is_empty() {
                sought.extend(name.as_deref().map(|name| (within, name)))
            } else {
                found.extend(name.as_deref())
            }
            tests.extend(own);
        }
        sought.retain(|(_, name)| !found.contains(name));
        Ok((tests, sought))
    }

    fn named(&self, targets: &[Target]) -> Result<Report> {
        let (title, chosen) = match targets {
            [(_, Some(name))] => (format!("test {}", clip(name, 80)), ChosenBy::Name(name)),
            [(file, None)] => (format!("tests of {file}"), ChosenBy::File),
            _ if targets.iter().all(|(_, name)| name.is_none()) => ("tests".to_owned(), ChosenBy::File),
            _ => ("tests".to_owned(), ChosenBy::Id),
        };
        let (tests, sought) = self.find(targets)?;
        let steps = sought
            .iter()
            .map(|(within, name)| steps_for_name(self.call, name, within))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let plan = Plan { is_named: true, is_search: !sought.is_empty(), steps, ..titled(&title) };
        match (tests.is_empty(), plan.steps.is_empty()) {
            (true, true) if plan.is_search => Ok(no_runner(&plan, "a test by name")),
            (true, false) => carry_out(self.call, plan, self.running, self.is_dry),
            _ if plan.is_search => {
                let gaps = vec![format!(
                    "left to the runners to find: {}",
                    list(&Vec::from_iter(sought.iter().map(|(_, name)| name)))
                )];
                self.chosen(Plan { gaps, ..plan }, tests, chosen)
            }
            _ => self.chosen(plan, tests, chosen),
        }
    }

    fn chosen(&self, mut plan: Plan, tests: Vec<SelectedTest>, mut chosen: ChosenBy) -> Result<Report> {
        if tests.is_empty() {
            return Ok(Report::unavailable(
                &plan,
                "no tests ran: the file holds none. Scope affected finds those that reach it.",
            ));
        }
        let (mut tests, failed) = (self.unskipped(tests, &mut plan)?, self.call.services.jobs.last_failures().tests);
        if tests.is_empty() {
            return Ok(needless(&plan, "`skip` leaves none"));
        } else if !self.skip.is_empty() && chosen != ChosenBy::Changes {
            chosen = ChosenBy::Id;
        }
        // What failed last runs first, then the nearest.
        for test in &mut tests {
            let has_failed =
                failed.iter().any(|other| other.path == test.path && (test.name.is_none() || other.name == test.name));
            test.distance = if has_failed { 0 } else { test.distance + 1 };
        }
        tests.sort_by_key(|test| test.distance);
        let filtered = steps_for_tests(self.call, tests.clone(), chosen)?;
        let mut left_out = Vec::from_iter(filtered.left_out.iter().map(|test| &test.path));
        left_out.dedup();
        plan.gaps.extend(
            (!left_out.is_empty()).then(|| format!("the project's test command leaves out {}", list(&left_out))),
        );
        if filtered.steps.is_empty() && filtered.without_runner.is_empty() {
            return Ok(needless(&plan, "none is left"));
        } else if filtered.steps.is_empty() {
            return Ok(no_runner(&plan, &list(&filtered.without_runner)));
        }
        plan.gaps.extend(
            (!filtered.without_runner.is_empty()).then(|| format!("no runner for {}", list(&filtered.without_runner))),
        );
        tests.retain(|test| !filtered.without_runner.contains(&test.path) && !filtered.left_out.contains(test));
        let steps = without_repeats([filtered.steps, plan.steps].concat());
        carry_out(self.call, Plan { steps, tests, ..plan }, self.running, self.is_dry)
    }

    fn unskipped(&self, mut tests: Vec<SelectedTest>, plan: &mut Plan) -> Result<Vec<SelectedTest>> {
        for skip in self.skip {
            let (path, name) = match skip.split_once("::").filter(|(path, _)| existing(self.call, path).is_ok()) {
                Some((path, name)) => (existing(self.call, path)?, Some(name)),
                None => {
                    existing(self.call, skip).map_or((WorkPath::default(), Some(skip.as_str())), |path| (path, None))
                }
            };
            let Some(name) = name else {
                tests.retain(|test| !test.path.is_within(&path));
                continue;
            };
            let skipped = choosing::named(self.call, name, &path)?;
            plan.gaps.extend(skipped.is_empty().then(|| format!("no test {} was found to skip", clip(name, 80))));
            let holds_one =
                |test: &mut SelectedTest| test.name.is_none() && skipped.iter().any(|other| other.path == test.path);
            let whole = Vec::from_iter(tests.extract_if(.., holds_one).map(|test| test.path));
            tests.extend(affected::tests_in(self.call, &whole)?);
            tests.retain(|test| {
                !skipped
                    .iter()
                    .any(|other| (&other.path, &other.name, &other.scopes) == (&test.path, &test.name, &test.scopes))
            });
        }
        Ok(tests)
    }
}

fn titled(title: &str) -> Plan {
    Plan { title: title.to_owned(), ..Plan::check(CheckKind::Tests, Vec::new()) }
}

fn needless(plan: &Plan, why: &str) -> Report {
    Report { is_needless: true, ..Report::unavailable(plan, format!("no tests ran: {why}; {RUN_ALL}")) }
}

fn no_runner(plan: &Plan, what: &str) -> Report {
    let advice = "Give its area a `testFile` or `testName` in .pillion/project.json, or use scope all.";
    Report::unavailable(plan, format!("no known command runs {what}. {advice}"))
}
