//! The uses of a symbol: from its language server, checked against a search for its name, or else from structure.

mod mentions;
mod missed;
pub mod site;
mod structure;
mod survey;
pub mod twins;

use std::collections::BTreeSet;

pub use missed::{CrossCheck, Missed, Unseen};
pub use pillion_protocol::tools::semantic::ReferenceKind;
use pillion_workspace::Result;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::servers::{
    Definition, FilePosition, Location, Lookup, ServerError, ServerReply, ServerResult, Thoroughness,
};
use pillion_workspace::words::{count, first_of};
use serde::Serialize;
use site::Target;
pub use site::{BY_NAME_LEGEND, Site, Sources, Use, Within};
pub use survey::{Candidate, Odds, Survey};

use crate::Analysis;

#[derive(Clone, Debug, Serialize)]
pub struct References {
    /// In order of path and line, one for each line. For callees, their declarations.
    pub uses: Vec<Use>,
    pub unseen: Unseen,
    /// The other declarations of the same thing.
    pub twins: Vec<Use>,
    pub provenance: Provenance,
    /// Whole lines: why no server answered, what lies outside the workspace.
    pub notes: Vec<String>,
}

/// `spot` is the start of a name, usually a declaration's.
pub fn find(analysis: &Analysis, spot: &FilePosition, kind: ReferenceKind) -> Result<References> {
    let sources = Sources::new(analysis);
    let target = Target::at(&sources, spot);
    let asked = match kind {
        ReferenceKind::All | ReferenceKind::Callers => locate(analysis, &target, Lookup::References),
        ReferenceKind::Callees => callees(analysis, &sources, &target),
        ReferenceKind::Implementations => locate(analysis, &target, Lookup::Implementations),
        ReferenceKind::Definition => locate(analysis, &target, Lookup::Definition),
    };
    analysis.check_cancelled()?;
    let (mut found, provenance) = match asked {
        Ok(ServerReply { server, value: mut found, doubt }) => {
            if matches!(kind, ReferenceKind::All | ReferenceKind::Callers) && target.declaration.is_some() {
                cross_check(analysis, &sources, &target, kind, &mut found)?;
            }
            let is_partial = found.is_partial || doubt.is_some() || !found.unseen.is_empty();
            found.notes.extend(doubt);
            (found, Provenance::new(Certainty::Exact, server).limited(is_partial, Completeness::MayBeIncomplete))
        }
        Err(why) => {
            let (mut found, provenance) = structure::find(analysis, &sources, &target, kind)?;
            let advice = if matches!(why, ServerError::NotReady(_)) { "; ask again for an exact answer" } else { "" };
            found.notes.push(format!("no server answered: {why}{advice}"));
            (found, provenance)
        }
    };
    if kind == ReferenceKind::Callers {
        // An import is no way to call, whereas a function that is passed on may be called elsewhere.
        let others = found.sites.extract_if(.., |site| !sources.is_call(site));
        let others = others.filter(|site| !sources.is_import(site)).count();
        if others > 0 {
            found.notes.push(format!("not calls: {} (kind=all lists them)", count(others, "other use")));
        }
    }
    let (uses, twins) = (sources.describe(found.sites), sources.describe(found.twins));
    Ok(References { uses, unseen: found.unseen, twins, provenance, notes: found.notes })
}

#[derive(Default)]
struct Found {
    sites: Vec<Site>,
    twins: Vec<Site>,
    unseen: Unseen,
    notes: Vec<String>,
    is_partial: bool,
}

const MAX_NAMES_LISTED: usize = 20;

/// Adds to a server's references those of the declaration's twins, and what it has missed.
fn cross_check(
    analysis: &Analysis,
    sources: &Sources<'_>,
    target: &Target,
    kind: ReferenceKind,
    found: &mut Found,
) -> Result<()> {
    let survey = Survey::of(analysis, &[&target.name])?;
    let Some(symbol) = survey.graph.symbol_at(&target.spot.path, target.spot.offset as u32) else {
        found.is_partial = true;
        found.notes.push(format!("not cross-checked: {} is not parsed", target.spot.path));
        return Ok(());
    };
    let symbols = [vec![symbol], twins::of(&survey, symbol)].concat();
    found.twins = symbols[1..].iter().filter_map(|twin| survey.declared(*twin)).collect();
    for twin in &found.twins {
        // Where no server answers for a twin, its uses are among the candidates.
        let asked = locate(analysis, &Target::at(sources, &twin.spot()), Lookup::References);
        found.sites.extend(asked.into_iter().flat_map(|answer| answer.value.sites));
    }
    let is_twin = |site: &Site| found.twins.iter().any(|twin| site.holds(&twin.path, twin.range.start));
    found.sites.retain(|site| !target.is_declared_at(site) && !is_twin(site));

    let mut candidates = survey.candidates(&symbols);
    candidates.retain(|candidate| kind != ReferenceKind::Callers || !sources.is_import(&candidate.site));
    let (seen, thoroughness) = (&found.sites, Thoroughness::ForAnAnswer);
    let missed = CrossCheck { survey: &survey, sources, symbols: &symbols, seen, thoroughness }.run(candidates)?;
    found.unseen = missed.describe(sources);
    Ok(())
}

fn locate(analysis: &Analysis, target: &Target, lookup: Lookup) -> ServerResult<Found> {
    let ServerReply { server, value: locations, doubt } =
        analysis.servers()?.locations(analysis, &target.spot, lookup)?;
    if locations.is_empty() && lookup == Lookup::Definition {
        return Err(ServerError::Declined(format!("{server} knows no definition of {}", target.name)));
    }
    let (mut found, mut outside) = (Found::default(), BTreeSet::new());
    for location in locations {
        match location {
            Location::Inside { path, text, range } => found.sites.push(Site::new(path, text, range)),
            Location::Outside { file, line } => _ = outside.insert(format!("{file}:{line}")),
        }
    }
    found.sites.retain(|site| lookup == Lookup::Definition || !target.is_declared_at(site));
    found.notes.extend(listed("outside the workspace", &outside));
    Ok(ServerReply { server, value: found, doubt })
}

/// Asks what each call in the body stands for, which works with servers that have no call hierarchy too.
fn callees(analysis: &Analysis, sources: &Sources<'_>, target: &Target) -> ServerResult<Found> {
    let calls = sources.calls_in(target);
    let spots: Vec<FilePosition> = calls.iter().map(Site::spot).collect();
    let ServerReply { server, value: definitions, doubt } =
        analysis.servers()?.definitions(analysis, &target.spot.path, &spots, Thoroughness::ForAnAnswer)?;
    let (mut found, mut outside, mut unresolved) = (Found::default(), BTreeSet::new(), BTreeSet::new());
    for (site, definition) in calls.iter().zip(definitions) {
        let locations = if let Definition::Found(locations) = definition { locations } else { Vec::new() };
        let own = locations.iter().filter_map(Site::of).filter(|site| sources.is_the_projects(&site.path));
        let before = found.sites.len();
        found.sites.extend(own);
        if found.sites.len() == before {
            if locations.is_empty() { &mut unresolved } else { &mut outside }.insert(site.word().to_owned());
        }
    }
    found.is_partial = !unresolved.is_empty();
    found.notes.extend(listed("outside the workspace", &outside).into_iter().chain(listed("unresolved", &unresolved)));
    Ok(ServerReply { server, value: found, doubt })
}

fn listed(label: &str, names: &BTreeSet<String>) -> Option<String> {
    (!names.is_empty()).then(|| format!("{label}: {}", first_of(MAX_NAMES_LISTED, names)))
}
