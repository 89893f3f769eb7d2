//! Turns chosen tests into commands, with each runner's own filter.

use std::collections::HashMap;

use pillion_analysis::Analysis;
use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_workspace::project::{Area, Project};
use pillion_workspace::{Result, WorkPath, pattern};

use crate::discovery::{Filter, Site, family_of, group_by, sites_around, sites_under};
use crate::plan::{declared_step, steps_for, without_repeats};
use crate::step::{Step, path_argument};
use crate::template::fill;

/// Up to this many tests of an area are run one by one with its `testName`.
const MAX_RUN_BY_NAME: usize = 8;

/// How the tests came to be chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChosenBy<'a> {
    Name(&'a str),
    File,
    /// Each by its own file and name.
    Id,
    /// Those that no runner can single out are run with all the others of their project.
    Changes,
}

#[derive(Default)]
pub struct Filtered {
    pub steps: Vec<Step>,
    /// Test files that no known command runs.
    pub without_runner: Vec<WorkPath>,
    /// Tests that the project's own command does not run.
    pub left_out: Vec<SelectedTest>,
}

/// Keeps the order of `tests` as far as the runners allow.
pub fn steps_for_tests(analysis: &Analysis, tests: Vec<SelectedTest>, chosen: ChosenBy) -> Result<Filtered> {
    let project = analysis.workspace.project()?;
    let mut filtered = Filtered::default();
    // Each with the distance of its nearest test.
    let mut batches: Vec<(u32, Vec<Step>)> = Vec::new();
    for (_, tests) in group_by(tests, |test| area_for(&project, &test.path).map(std::ptr::from_ref)) {
        let declared = area_for(&project, &tests[0].path).map(|area| declared_steps(&project, area, &tests, chosen));
        if let Some(steps) = declared.transpose()?.flatten() {
            batches.push((tests[0].distance, steps));
            continue;
        }
        let folders = group_by(tests, |test| (test.path.parent(), family_of(&test.path)));
        let with_sites = folders.into_iter().map(|(_, tests)| (site_for(analysis, &tests[0].path), tests));
        let key =
            |(site, _): &(Option<Site>, _)| site.as_ref().map(|site| (site.folder.clone(), site.toolchain.manifests()));
        for (_, group) in group_by(with_sites, key) {
            let site = group[0].0.clone();
            let mut tests: Vec<SelectedTest> = group.into_iter().flat_map(|(_, tests)| tests).collect();
            tests.sort_by_key(|test| test.distance);
            if let Some(site) = site.as_ref().filter(|_| chosen == ChosenBy::Changes) {
                let mut included = HashMap::new();
                let mut is_included = |test: &SelectedTest| {
                    *included
                        .entry((test.path.clone(), test.scopes.first().cloned()))
                        .or_insert_with(|| site.toolchain.includes(site, test))
                };
                filtered.left_out.extend(tests.extract_if(.., |test| !is_included(test)));
            }
            if let Some(mut steps) = site.filter(|_| !tests.is_empty()).and_then(|site| within_limits(&site, &tests)) {
                steps.iter_mut().for_each(|step| step.is_forced = chosen != ChosenBy::Changes);
                batches.push((tests[0].distance, steps));
                continue;
            }
            for (file, tests) in group_by(&tests, |test| &test.path) {
                let whole =
                    if chosen == ChosenBy::Changes { steps_for(analysis, CheckKind::Tests, file)? } else { Vec::new() };
                filtered.without_runner.extend(whole.is_empty().then(|| file.clone()));
                batches.push((tests[0].distance, whole));
            }
        }
    }
    batches.sort_by_key(|(distance, _)| *distance);
    filtered.steps = without_repeats(batches.into_iter().flat_map(|(_, steps)| steps).collect());
    Ok(filtered)
}

/// Leaves it to the runners to find a name: in the project that holds `within` if that is a file, else in all under it.
pub fn steps_for_name(analysis: &Analysis, name: &str, within: &WorkPath) -> Result<Vec<Step>> {
    let project = analysis.workspace.project()?;
    let is_file = analysis.workspace.root.join(within).is_file();
    let holds = |area: &&Area| project.area_of(within).is_some_and(|around| around.path == area.path);
    let areas = project.areas.iter().filter(|area| holds(area) || area.path.is_within(within));
    let declaring: Vec<&Area> = areas.filter(|area| !area.test_name.trim().is_empty()).collect();
    let mut steps = Vec::new();
    for area in &declaring {
        steps.extend(filled(
            &project,
            area,
            &area.test_name,
            if within.is_within(&area.path) { within } else { &area.path },
            name,
        )?);
    }
    let mut sites = if is_file { Vec::from_iter(site_for(analysis, within)) } else { sites_under(analysis, within)? };
    if sites.is_empty() && !is_file {
        sites.extend(analysis.workspace.files.under(within).iter().find_map(|(file, _)| site_for(analysis, file)));
    }
    let is_declared = |site: &Site| {
        let place = if site.folder.is_within(within) { &site.folder } else { within };
        project.area_of(place).is_some_and(|area| declaring.iter().any(|declaring| declaring.path == area.path))
    };
    let mut chosen: Vec<&Site> = Vec::new();
    for site in sites.iter().filter(|site| !is_declared(site)) {
        if !chosen.iter().any(|outer| outer.covers(site))
            && let Some(found) = site.filtered(Filter::Name(name, within))
        {
            steps.extend(found.into_iter().map(|step| Step { is_forced: true, ..step }));
            chosen.push(site);
        }
    }
    Ok(without_repeats(steps))
}

/// The deepest area; of several in one folder, that of the file's language.
fn area_for<'a>(project: &'a Project, file: &WorkPath) -> Option<&'a Area> {
    let deepest = project.area_of(file)?;
    let family = |area: &Area| pillion_syntax::Language::named(&area.language).map(|language| language.family);
    project.areas.iter().find(|area| area.path == deepest.path && family(area) == family_of(file)).or(Some(deepest))
}

pub(crate) fn site_for<'a>(analysis: &'a Analysis, file: &WorkPath) -> Option<Site<'a>> {
    let family = family_of(file)?;
    let runs = |site: &Site| site.toolchain.family() == Some(family) && site.filtered(Filter::Tests(&[])).is_some();
    sites_around(analysis, file).into_iter().find(runs)
}

/// Whether a line of the project's settings runs it.
pub(crate) fn is_declared(analysis: &Analysis, test: &SelectedTest) -> Result<bool> {
    let project = analysis.workspace.project()?;
    let steps = |area| declared_steps(&project, area, std::slice::from_ref(test), ChosenBy::Changes);
    Ok(area_for(&project, &test.path).map(steps).transpose()?.flatten().is_some())
}

/// None when the area leaves these tests to discovery.
fn declared_steps(
    project: &Project,
    area: &Area,
    tests: &[SelectedTest],
    chosen: ChosenBy,
) -> Result<Option<Vec<Step>>> {
    let [has_name, has_file] = [&area.test_name, &area.test_file].map(|line| !line.trim().is_empty());
    // A runner may spell a longer name its own way, or read it as a pattern, and then quietly match nothing.
    let plain = |test: &SelectedTest| test.name.clone().filter(|name| pattern!(r"^\w[\w ]*$").is_match(name));
    let names: Option<Vec<String>> = match chosen {
        ChosenBy::Name(_) if area.test_name.contains("{file}") => tests.iter().map(|test| test.name.clone()).collect(),
        ChosenBy::Name(name) => Some(vec![name.to_owned(); tests.len()]),
        ChosenBy::File if has_file => None,
        _ => tests.iter().map(plain).collect::<Option<Vec<_>>>().filter(|names| names.len() <= MAX_RUN_BY_NAME),
    };
    let steps: Result<Vec<Option<Step>>> = match names.filter(|_| has_name) {
        Some(names) => tests
            .iter()
            .zip(names)
            .map(|(test, name)| filled(project, area, &area.test_name, &test.path, &name))
            .collect(),
        None if has_file => {
            let files = group_by(tests, |test| &test.path);
            files.iter().map(|(file, _)| filled(project, area, &area.test_file, file, "")).collect()
        }
        // `testName` may hold options that the tests need, which discovery would leave out.
        None => {
            let whole = declared_step(project, area, &area.test).filter(|_| has_name && chosen == ChosenBy::Changes);
            return Ok(whole.map(|whole| vec![whole]));
        }
    };
    Ok(Some(steps?.into_iter().flatten().collect()))
}

fn filled(project: &Project, area: &Area, template: &str, file: &WorkPath, name: &str) -> Result<Option<Step>> {
    let line = fill(template, &[("{file}", &path_argument(file, &area.path)), ("{name}", name)])?;
    Ok(declared_step(project, area, &line))
}

/// Halves the tests until each command fits on a command line.
fn within_limits(site: &Site, tests: &[SelectedTest]) -> Option<Vec<Step>> {
    let steps = site.filtered(Filter::Tests(tests))?;
    if tests.len() < 2 || !steps.iter().any(Step::is_too_long) {
        return Some(steps);
    }
    let (near, far) = tests.split_at(tests.len() / 2);
    Some([within_limits(site, near)?, within_limits(site, far)?].concat())
}
