//! Finds the uses that a server's answer lacks: outside its project, in another build, on an untyped value or in text.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use pillion_workspace::servers::{Definition, FilePosition, Location, Thoroughness};
use pillion_workspace::words::count;
use pillion_workspace::{Document, Result, Text, WorkPath};
use serde::Serialize;

use super::site::{BY_NAME_LEGEND, Site, Sources, Use};
use super::survey::{Candidate, Odds, Survey};
use super::twins;
use crate::graph::Symbol;
use crate::search::skipped_line;

/// Each list is in order.
#[derive(Default)]
pub struct Missed {
    /// The server left them out, yet takes each to the declaration.
    pub confirmed: Vec<Site>,
    /// The server has no answer for them, and scopes, imports and types tie them to the declaration.
    pub likely: Vec<Site>,
    /// Only the name does.
    pub possible: Vec<Site>,
    unverified_files: usize,
    skipped: Vec<String>,
}

/// What a reply says of [`Missed`].
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unseen {
    /// The surest first.
    pub uses: Vec<Use>,
    /// Files with the same name in them, which there was no time to ask the server about.
    pub unverified_files: usize,
    /// Files that could not be searched, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

/// What to hold a server's answer against.
pub struct CrossCheck<'a> {
    pub survey: &'a Survey<'a>,
    pub sources: &'a Sources<'a>,
    /// The declaration that was asked about, then those that are one with it.
    pub symbols: &'a [Symbol],
    /// What the server found.
    pub seen: &'a [Site],
    pub thoroughness: Thoroughness,
}

impl CrossCheck<'_> {
    /// Asks the server about each candidate that it did not find.
    pub fn run(&self, mut candidates: Vec<Candidate>) -> Result<Missed> {
        let CrossCheck { survey, sources, symbols, seen, thoroughness } = *self;
        let declared: Vec<Site> = symbols.iter().filter_map(|symbol| survey.declared(*symbol)).collect();
        let mut ranges: HashMap<&WorkPath, Vec<&Range<usize>>> = HashMap::new();
        seen.iter().chain(&declared).for_each(|site| ranges.entry(&site.path).or_default().push(&site.range));
        ranges.values_mut().for_each(|ranges| ranges.sort_by_key(|range| range.end));
        let is_seen = |site: &Site| {
            // A rename's edit may insert beside the name, as in `{ old: new }`.
            let later = ranges.get(&site.path).map(|all| &all[all.partition_point(|it| it.end < site.range.start)..]);
            later.is_some_and(|later| later.iter().any(|range| range.start <= site.range.end))
        };
        // The person may have typed since the server answered, and then no place in that file can be compared.
        let texts: HashMap<&WorkPath, &Text> = seen.iter().map(|site| (&site.path, &site.text)).collect();
        let is_newer = |document: &&Document| texts.get(&document.path).is_some_and(|text| **text != document.text);
        let newer: BTreeSet<&WorkPath> = survey.documents.iter().filter(is_newer).map(|it| &it.path).collect();
        candidates.retain(|candidate| !is_seen(&candidate.site) && !newer.contains(&candidate.site.path));

        // One answer shows that the server sees a file, so each file that it has not named gets its turn first.
        let mut named: BTreeSet<WorkPath> = ranges.keys().map(|path| (*path).clone()).collect();
        let mut had_turn = named.clone();
        candidates.sort_by_cached_key(|candidate| (candidate.odds, !had_turn.insert(candidate.site.path.clone())));
        let spots: Vec<FilePosition> = candidates.iter().map(|candidate| candidate.site.spot()).collect();
        let definitions = survey.analysis.definitions(survey.graph.path(symbols[0]), &spots, thoroughness);

        let is_target = |site: Site| is_seen(&site) || twins::is_built_from(survey, &site, symbols[0]);
        // A server that cannot follow an import gives the import itself as the definition.
        let is_no_answer = |found: &Location| Site::of(found).is_some_and(|site| sources.is_import(&site));
        let (mut missed, mut unverified) = (Missed::default(), BTreeSet::new());
        for (Candidate { site, odds }, definition) in candidates.into_iter().zip(definitions) {
            match (definition, odds) {
                (Definition::Found(found), _) if found.iter().filter_map(Site::of).any(is_target) => {
                    missed.confirmed.push(site)
                }
                (Definition::Found(found), _) if !found.iter().all(is_no_answer) => _ = named.insert(site.path),
                (_, Odds::Likely) => missed.likely.push(site),
                (Definition::OutOfTime, Odds::Possible) => _ = unverified.insert(site.path),
                (Definition::Unserved, _) | (_, Odds::Possible) => missed.possible.push(Site { by_name: true, ..site }),
                (_, Odds::Remote) => {}
            }
        }
        for site in survey.mentions(symbols[0])?.into_iter().filter(|site| !is_seen(site)) {
            if site.by_name { &mut missed.possible } else { &mut missed.likely }.push(site);
        }
        [&mut missed.confirmed, &mut missed.likely, &mut missed.possible].into_iter().for_each(Site::put_in_order);
        Ok(Missed { unverified_files: unverified.difference(&named).count(), skipped: survey.skipped(), ..missed })
    }
}

impl Missed {
    pub fn describe(self, sources: &Sources<'_>) -> Unseen {
        let mut uses = sources.describe([self.confirmed, self.likely, self.possible].concat());
        uses.sort_by_key(|used| used.by_name);
        Unseen { uses, unverified_files: self.unverified_files, skipped: self.skipped }
    }
}

impl Unseen {
    pub fn is_empty(&self) -> bool {
        self.uses.is_empty() && self.unverified_files == 0 && self.skipped.is_empty()
    }

    /// No final newline; empty when there is nothing to tell.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        if !self.uses.is_empty() {
            lines.push(format!("{} that the server could not see:", count(self.uses.len(), "likely use")));
        }
        let sure = self.uses.partition_point(|used| !used.by_name);
        let (listed, rest) = self.uses.split_at(self.uses.len().min(MAX_LISTED).min(sure + MAX_LISTED_BY_NAME));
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
        lines.extend(skipped_line(&self.skipped).lines().map(str::to_owned));
        lines.join("\n")
    }
}

const MAX_LISTED: usize = 30;
const MAX_LISTED_BY_NAME: usize = 8;
