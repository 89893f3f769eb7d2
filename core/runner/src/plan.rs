//! Decides what a check runs: what the project declares, else what its manifests say.

use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Language;
use pillion_workspace::git::ObjectId;
use pillion_workspace::project::{Area, Project};
use pillion_workspace::{Result, WorkPath};

use crate::declared::Declared;
use crate::discovery::{Site, family_of, sites_around, sites_under};
use crate::step::Step;

/// What a job is to do.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// What it is, such as `build`, `affected tests` or a command's name.
    pub title: String,
    /// None for a command that is no check.
    pub kind: Option<CheckKind>,
    pub steps: Vec<Step>,
    /// Whether running it twice could do harm.
    pub has_effects: bool,
    /// What it prints is the point of it.
    pub shows_output: bool,
    /// Whether analysis chose the tests.
    pub is_selection: bool,
    /// Whether each step looks for one name, which only some will find.
    pub is_search: bool,
    /// Those that should run, where they are known.
    pub tests: Vec<SelectedTest>,
    /// The caller named them, so an old failure is told in full.
    pub is_named: bool,
    /// Whether every test that the changes affect is in it, or has passed since the last change.
    pub covers_changes: bool,
    /// The commit that tells a new failure from an old one. By default HEAD.
    pub base: Option<ObjectId>,
    /// It runs on a copy of that commit in which only these files are as they are now.
    pub only_changes: Option<Vec<WorkPath>>,
    /// Only findings on these lines count.
    pub lines: Option<Vec<(WorkPath, Range<usize>)>>,
    /// It is run for the sake of its coverage, and has about this many tests.
    pub recording: Option<usize>,
    /// What chose the tests, where that was not the graph alone.
    pub chosen_by: Option<String>,
    /// The verdict names those that no test executes.
    pub changed_functions: Vec<(WorkPath, String)>,
    /// What it leaves out, for the first line of the reply.
    pub gaps: Vec<String>,
}

impl Plan {
    pub fn check(kind: CheckKind, steps: Vec<Step>) -> Plan {
        let has_effects = kind == CheckKind::Codegen;
        Plan { title: kind.as_str().to_owned(), kind: Some(kind), steps, has_effects, ..Plan::default() }
    }
}

/// The commands of a kind for `target`, which is the root for the whole workspace.
pub fn steps_for(analysis: &Analysis, kind: CheckKind, target: &WorkPath) -> Result<Vec<Step>> {
    let project = analysis.workspace.project()?;
    let named = Declared::load(&analysis.workspace.root)?.steps_of(kind);
    let around = project.area_of(target);
    let inside = project.areas.iter().filter(|area| area.path.is_within(target) && area.path != *target);
    let mut places: Vec<(Option<&Area>, &WorkPath)> = inside.map(|area| (Some(area), &area.path)).collect();
    // Several areas can share a folder, one for each language.
    let sharing = project.areas.iter().filter(|area| Some(&area.path) == around.map(|around| &around.path));
    places.splice(0..0, sharing.map(|area| (Some(area), target)));
    if places.is_empty() {
        places.push((None, target));
    }

    let mut steps = Vec::new();
    for (area, part) in places {
        let found = match area.and_then(|area| declared_step(&project, area, line_of(area, kind))) {
            Some(step) => as_discovered(analysis, &project, area, kind, part, &step)?.unwrap_or(vec![step]),
            None if !named.is_empty() => Vec::new(),
            None => discover(analysis, &project, area, kind, part)?,
        };
        steps.extend(found);
    }
    if target.is_root() || steps.is_empty() {
        steps.extend(named);
    }
    Ok(without_repeats(steps))
}

/// None for an empty field.
pub fn declared_step(project: &Project, area: &Area, line: &str) -> Option<Step> {
    (!line.trim().is_empty()).then(|| Step::shell(&area.path, line, project.source.unwrap_or_default()))
}

pub fn without_repeats(steps: Vec<Step>) -> Vec<Step> {
    let mut kept: Vec<Step> = Vec::new();
    for step in steps {
        if !kept.iter().any(|earlier| {
            earlier.folder == step.folder && earlier.line == step.line && earlier.selection == step.selection
        }) {
            kept.push(step);
        }
    }
    kept
}

fn line_of(area: &Area, kind: CheckKind) -> &str {
    match kind {
        CheckKind::Build => &area.build,
        CheckKind::Typecheck => &area.typecheck,
        CheckKind::Tests => &area.test,
        CheckKind::Lint => &area.lint,
        CheckKind::Codegen => &area.codegen,
    }
}

/// A declared line that only repeats what discovery finds, as a draft's do, keeps what that can do:
/// be narrowed to a part, and run without a shell.
fn as_discovered(
    analysis: &Analysis,
    project: &Project,
    area: Option<&Area>,
    kind: CheckKind,
    part: &WorkPath,
    declared: &Step,
) -> Result<Option<Vec<Step>>> {
    let is_same = |found: &Step| found.folder == declared.folder && found.to_string() == declared.to_string();
    Ok(match discover(analysis, project, area, kind, &declared.folder)?.into_iter().find(is_same) {
        Some(found) if found.folder == *part => Some(vec![Step { source: declared.source.clone(), ..found }]),
        Some(_) => Some(discover(analysis, project, area, kind, part)?).filter(|steps| !steps.is_empty()),
        None => None,
    })
}

fn discover(
    analysis: &Analysis,
    project: &Project,
    area: Option<&Area>,
    kind: CheckKind,
    part: &WorkPath,
) -> Result<Vec<Step>> {
    let language = area.and_then(|area| Language::named(&area.language)).map(|language| language.family);
    let fits =
        |site: &Site| site.toolchain.family().is_none_or(|family| language.is_none_or(|wanted| wanted == family));
    let around = sites_around(analysis, part);
    let is_in_area = |site: &Site| project.area_of(&site.folder).map(|area| &area.path) == area.map(|area| &area.path);
    // A module is built from the top of its build, which `around` has.
    let is_module = |site: &Site| site.folder == *part && !around.iter().any(|top| top.folder == *part);
    let under =
        sites_under(analysis, part)?.into_iter().filter(|site| fits(site) && is_in_area(site) && !is_module(site));
    let mut chosen: Vec<(Site, Step)> = Vec::new();
    for site in under {
        if !chosen.iter().any(|(outer, _)| outer.covers(&site))
            && let Some(step) = site.command(kind, &site.folder)
        {
            chosen.push((site, step));
        }
    }
    if chosen.iter().any(|(site, _)| site.folder == *part) {
        return Ok(chosen.into_iter().map(|(_, step)| step).collect());
    }

    // The part lies inside a project. That project's own tool can be narrowed to it; a Makefile cannot.
    let families: Vec<_> =
        analysis.workspace.files.under(part).iter().filter_map(|(file, _)| family_of(file)).collect();
    let (native, general): (Vec<Site>, Vec<Site>) =
        around.into_iter().filter(fits).partition(|site| site.toolchain.family().is_some());
    let has_sources = |site: &Site| site.toolchain.family().is_some_and(|family| families.contains(&family));
    let has_none_inside = chosen.is_empty();
    let mut candidates = native.into_iter().filter(has_sources).chain(general.into_iter().filter(|_| has_none_inside));
    let outer = candidates.find_map(|site| Some((site.command(kind, part)?, site)));
    chosen.retain(|(inner, _)| outer.as_ref().is_none_or(|(_, site)| !site.covers(inner)));
    Ok(outer.map(|(step, _)| step).into_iter().chain(chosen.into_iter().map(|(_, step)| step)).collect())
}
