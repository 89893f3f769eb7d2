//! Finds the likely uses that a server's answer lacks: outside its project, in another build, or on an untyped value.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde::Serialize;

use super::site::{BY_NAME_LEGEND, Site, Sources, Target, Use};
use super::structure::{self, Candidate, Odds};
use crate::reply::count;
use crate::servers::{self, FileOperation, Location, Spot};
use crate::{Call, WorkPath};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unseen {
    /// The server left them out, and did not resolve them to anything else. The surest first.
    pub uses: Vec<Use>,
    /// Files with the same name in them, which there was no time to ask the server about.
    pub unverified_files: usize,
    /// The uses in macros' bodies that an edit takes on the graph's word, since servers resolve no name there.
    #[serde(skip)]
    pub assumed: Vec<Use>,
}

/// What a rename would leave behind: the calls and imports that can be renamed too, and the other likely uses.
/// Call it before the operations are applied.
pub fn unseen_by(call: &Call, spot: &Spot, operations: &[FileOperation]) -> (Vec<Site>, Unseen) {
    let mut seen = Vec::new();
    for (index, operation) in operations.iter().enumerate() {
        let FileOperation::Edit { path, base, edit } = operation else { continue };
        let origin = FileOperation::origin(&operations[..index], path);
        seen.extend(edit.splices().iter().map(|splice| Site::new(origin.clone(), base.clone(), splice.range.clone())));
    }
    let sources = Sources::new(call);
    let target = Target::at(&sources, spot);
    let mut candidates = structure::candidates(call, &target);
    // What goes by an alias needs no renaming.
    candidates.retain(|candidate| candidate.site.word() == target.name);
    // Another kind of use may need more than a new name, as the shorthand `{ name }` does.
    among(call, &sources, &target, candidates, &seen, |site| sources.is_call(site) || sources.is_import(site))
}

/// Asks the server about each candidate that is not among `seen`. Those that it resolves to the target, and that
/// `is_wanted`, come apart from the rest, in order.
pub(super) fn among(
    call: &Call,
    sources: &Sources<'_>,
    target: &Target,
    mut candidates: Vec<Candidate>,
    seen: &[Site],
    is_wanted: impl Fn(&Site) -> bool,
) -> (Vec<Site>, Unseen) {
    let mut ranges: HashMap<&WorkPath, Vec<&Range<usize>>> = HashMap::new();
    seen.iter().for_each(|site| ranges.entry(&site.path).or_default().push(&site.range));
    let is_seen = |site: &Site| {
        // A rename's edit may insert beside the name, as in `{ old: new }`.
        let touches = |range: &&Range<usize>| range.start <= site.range.end && site.range.start <= range.end;
        ranges.get(&site.path).is_some_and(|ranges| ranges.iter().any(touches))
    };
    candidates.retain(|candidate| !is_seen(&candidate.site) && !target.is_declared_at(&candidate.site));
    if candidates.is_empty() {
        return Default::default();
    }

    // One answer shows that the server sees a file, so each file that it has not named gets its turn first.
    let mut named: BTreeSet<WorkPath> = ranges.keys().map(|path| (*path).clone()).collect();
    let mut had_turn = named.clone();
    candidates.sort_by_cached_key(|candidate| (candidate.odds, !had_turn.insert(candidate.site.path.clone())));
    let spots: Vec<Spot> = candidates.iter().map(|candidate| candidate.site.spot()).collect();
    let asked = servers::of(call).and_then(|servers| servers.definitions(call, &target.spot.path, &spots));
    let definitions = asked.map(|answered| answered.value).unwrap_or_default();

    let is_target = |site: Site| site.holds(&target.spot.path, target.spot.offset) || is_seen(&site);
    // A server that cannot follow an import gives the import itself as the definition.
    let is_no_answer = |found: &Location| Site::of(found).is_some_and(|site| sources.is_import(&site));
    let (mut confirmed, mut likely, mut unverified) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut assumed = Vec::new();
    for (index, Candidate { site, odds }) in candidates.into_iter().enumerate() {
        match (definitions.get(index), odds) {
            (Some(found), _) if found.iter().filter_map(Site::of).any(is_target) => {
                // A remote candidate stands for all the uses in its file, which editing it would hide.
                let list = if odds != Odds::Remote && is_wanted(&site) { &mut confirmed } else { &mut likely };
                list.push(Site { by_name: false, ..site });
            }
            (Some(found), _) if !found.iter().all(is_no_answer) => _ = named.insert(site.path),
            (Some(_), Odds::Likely) if is_wanted(&site) && sources.is_in_macro(&site) => assumed.push(site),
            (_, Odds::Remote) => {}
            (None, Odds::Possible) => _ = unverified.insert(site.path),
            _ => likely.push(site),
        }
    }
    let mut uses = sources.describe(likely);
    uses.sort_by_key(|used| used.by_name);
    confirmed.extend(assumed.iter().cloned());
    Site::put_in_order(&mut confirmed);
    let (unverified_files, assumed) = (unverified.difference(&named).count(), sources.describe(assumed));
    (confirmed, Unseen { uses, unverified_files, assumed })
}

impl Unseen {
    pub fn is_empty(&self) -> bool {
        self.uses.is_empty() && self.unverified_files == 0
    }

    /// No final newline; empty when there is nothing to tell.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        if !self.uses.is_empty() {
            lines.push(format!("{} that the server could not see:", count(self.uses.len(), "likely use")));
        }
        let sure = self.uses.partition_point(|used| !used.by_name);
        let (listed, rest) = self.uses.split_at(self.uses.len().min(MOST_LISTED).min(sure + MOST_LISTED_BY_NAME));
        let line = |used: &Use| {
            let (doubt, owner) = (if used.by_name { "?" } else { "" }, used.owner());
            let colon = if owner.is_empty() { "" } else { ":" };
            format!(" {}:{}{doubt}{owner}{colon} {}", used.path, used.line, used.source)
        };
        lines.extend(listed.iter().map(line));
        if listed.iter().any(|used| used.by_name) {
            lines.push(format!(" {BY_NAME_LEGEND}"));
        }
        if !rest.is_empty() {
            let files: BTreeSet<&WorkPath> = rest.iter().map(|used| &used.path).collect();
            lines.push(format!(" … {} more in {}: `grep` lists them", rest.len(), count(files.len(), "file")));
        }
        if self.unverified_files > 0 {
            lines.push(format!("not cross-checked: the name is in {} too", count(self.unverified_files, "other file")));
        }
        lines.join("\n")
    }
}

const MOST_LISTED: usize = 30;
const MOST_LISTED_BY_NAME: usize = 8;
