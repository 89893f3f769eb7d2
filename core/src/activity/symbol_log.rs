//! `history`: finds a declaration in each version of its file, and follows it back through renames and moves.

use std::collections::HashMap;
use std::collections::hash_map::Entry::Vacant;
use std::time::Duration;

use pillion_analysis::symbol;
use pillion_protocol::tools::activity::History;
use pillion_syntax::{Declaration, Kind, Language};
use pillion_workspace::git::{Commit, Git, ObjectId};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Error, Result, Text, WorkPath};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::Call;
use crate::reply::{Answer, Page};

const DEFAULT_LIMIT: usize = 10;
/// How many commits of one file are looked at.
const MAX_COMMITS: usize = 2000;
/// How many files of one commit are searched for the place that a symbol came from.
const MAX_SOURCE_FILES: usize = 200;
/// The share of its words that a declaration must keep to count as renamed rather than replaced.
const RENAME_LIKENESS: f32 = 0.7;
const PATCH_LINES: usize = 80;
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub struct Trail {
    symbol: String,
    /// Why there may be older changes.
    limited: Option<&'static str>,
    provenance: Provenance,
    #[serde(flatten)]
    page: Page<Entry>,
}

#[derive(Default, Serialize)]
struct Entry {
    /// None for uncommitted changes.
    commit: Option<ObjectId>,
    date: String,
    author: String,
    subject: String,
    /// `changed`, `added`, or where it came from.
    change: String,
    added: usize,
    removed: usize,
    patch: Option<String>,
}

/// A declaration as one version of a file has it.
#[derive(Clone)]
struct Version {
    path: WorkPath,
    name: String,
    qualified: String,
    kind: Kind,
    /// With its doc comment, and LF line endings.
    text: String,
}

/// A file's text before and after a change.
type Sides = (WorkPath, Option<Text>, Option<Text>);

struct Walk<'a> {
    call: &'a Call,
    git: &'a Git,
    limit: usize,
    include_patch: bool,
    entries: Vec<Entry>,
    limited: Option<&'static str>,
}

pub fn history(call: &Call, request: History) -> Result<Trail> {
    let git = call.required_git("`history`")?;
    let symbol = symbol::resolve(call, &request.symbol)?;
    let git = git.holding(symbol.path());
    let head = git
        .head()?
        .ok_or_else(|| Error::unavailable("this repository has no commits yet. `changes` lists the edits."))?;
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT).max(1);
    let mut walk =
        Walk { call, git: &git, limit, include_patch: request.include_patch, entries: Vec::new(), limited: None };
    let current = Version::of(symbol.path(), &symbol.document.text, symbol.declaration());
    let mut next = walk.uncommitted(head, current)?.map(|version| (head, version));
    while let Some((start, version)) = next {
        next = walk.commits(start, version)?;
    }
    let Walk { entries, limited, .. } = walk;
    let page = call.page(&request.paging, entries, |_, entry| entry.text())?;
    let provenance = Provenance::new(Certainty::Structural, "git")
        .limited(page.is_cut(), Completeness::Cut)
        .limited(limited.is_some(), Completeness::MayBeIncomplete);
    Ok(Trail { symbol: symbol.id(), limited, provenance, page })
}

impl Walk<'_> {
    /// The symbol as HEAD has it.
    fn uncommitted(&mut self, head: ObjectId, current: Version) -> Result<Option<Version>> {
        let blob = self.git.files(head)?.get(&current.path).filter(|file| file.is_regular_file()).map(|file| file.id);
        let mut old = self.text(blob)?.and_then(|text| current.within(&text));
        // A new overload finds its elder, which is still there beside it.
        let now = self.call.workspace.read(&current.path)?.text;
        old = old.filter(|old| old.text == current.text || !now.replace("\r\n", "\n").contains(&old.text));
        if old.is_none() {
            let differences = self.git.differences(&self.call.workspace, Some(head))?;
            let sides = current.sources(&differences, |difference| &difference.path).into_iter().map(|difference| {
                let new = self.call.workspace.read(&difference.path).ok().map(|document| document.text);
                Ok((difference.path.clone(), self.git.old_text(difference)?, new))
            });
            old = current.origin(sides)?;
        }
        self.add(None, old.as_ref(), &current);
        Ok(old)
    }

    /// Walks back through one file under one name. Gives where to go on, if the symbol came from elsewhere.
    fn commits(&mut self, start: ObjectId, mut wanted: Version) -> Result<Option<(ObjectId, Version)>> {
        let commits = self.git.log(start, &wanted.path, MAX_COMMITS)?;
        let mut versions: HashMap<Option<ObjectId>, Option<Version>> = HashMap::new();
        for commit in &commits {
            self.call.check_cancelled()?;
            for blob in [commit.change.new, commit.change.old] {
                if let Vacant(unread) = versions.entry(blob) {
                    unread.insert(self.text(blob)?.and_then(|text| wanted.within(&text)));
                }
            }
            let (Some(new), old) = (&versions[&commit.change.new], &versions[&commit.change.old]) else { continue };
            if old.as_ref().is_some_and(|old| old.text == new.text) {
                continue;
            }
            if self.entries.iter().filter(|entry| entry.commit.is_some()).count() == self.limit {
                self.limited = Some("older ones exist: raise `limit`");
                return Ok(None);
            }
            let Some(old) = old else { return self.first_appearance(commit, new) };
            self.add(Some(commit), Some(old), new);
            wanted = old.clone();
        }
        self.limited = Some(match commits.len() {
            MAX_COMMITS => "only the file's latest commits were read",
            _ => "it first appears in a merge, which is not followed",
        });
        Ok(None)
    }

    fn first_appearance(&mut self, commit: &Commit, new: &Version) -> Result<Option<(ObjectId, Version)>> {
        let changes =
            commit.parent.map(|parent| self.git.changes_between(parent, commit.id)).transpose()?.unwrap_or_default();
        let sides = new.sources(&changes, |change| &change.path).into_iter();
        let origin =
            new.origin(sides.map(|change| Ok((change.path.clone(), self.text(change.old)?, self.text(change.new)?))))?;
        self.add(Some(commit), origin.as_ref(), new);
        if commit.parent.is_none() && self.git.is_shallow()? {
            self.limited = Some("the clone is shallow, so the oldest may not be where it was added");
        }
        Ok(commit.parent.zip(origin))
    }

    fn text(&self, blob: Option<ObjectId>) -> Result<Option<Text>> {
        Ok(blob.map(|blob| self.git.text(blob)).transpose()?.flatten())
    }

    fn add(&mut self, commit: Option<&Commit>, old: Option<&Version>, new: &Version) {
        let change = match old {
            None => "added".to_owned(),
            Some(old) if old.path != new.path => format!("moved from {}::{}", old.path, old.qualified),
            Some(old) if old.qualified != new.qualified => format!("renamed from {}", old.qualified),
            Some(old) if old.text == new.text => return,
            Some(_) => "changed".to_owned(),
        };
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old.map_or("", |old| &old.text), &new.text);
        let lines = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
        let patch = self.include_patch.then(|| {
            let patch = diff.unified_diff().context_radius(2).to_string();
            // A hunk's numbers count from the symbol's first line, which would mislead.
            let shown =
                patch.lines().skip(1).map(|line| if line.starts_with("@@") { "…".into() } else { clip(line, 300) });
            let mut shown: Vec<_> = shown.collect();
            if shown.len() > PATCH_LINES {
                let left_out = shown.split_off(PATCH_LINES).len();
                shown.push(format!("… {}", count(left_out, "more line")).into());
            }
            shown.join("\n")
        });
        let entry = Entry {
            change,
            added: lines(ChangeTag::Insert),
            removed: lines(ChangeTag::Delete),
            patch,
            ..Entry::default()
        };
        self.entries.push(match commit.cloned() {
            Some(Commit { id, author, date, subject, .. }) => {
                Entry { commit: Some(id), author, date, subject, ..entry }
            }
            None => entry,
        });
    }
}

impl Version {
    fn of(path: &WorkPath, text: &Text, declaration: &Declaration) -> Version {
        let Declaration { name, qualified, kind, full_span, .. } = declaration.clone();
        let first_line = text.line_of(full_span.start as usize);
        let before = &text[text.line_range(first_line, first_line).start..full_span.start as usize];
        let indentation = if before.trim().is_empty() { before } else { "" };
        let text = format!("{indentation}{}\n", text[full_span.range()].trim_end()).replace("\r\n", "\n");
        Version { path: path.clone(), name, qualified, kind, text }
    }

    fn all(path: &WorkPath, text: &Text, keep: impl Fn(&Declaration) -> bool) -> Vec<Version> {
        let outline = pillion_syntax::outline(path.as_str(), text);
        outline
            .declarations
            .iter()
            .filter(|declaration| keep(declaration))
            .map(|declaration| Version::of(path, text, declaration))
            .collect()
    }

    /// This symbol in another version of its file. Of overloads, the most alike.
    fn within(&self, text: &Text) -> Option<Version> {
        self.likest(Version::all(&self.path, text, |declaration| declaration.qualified == self.qualified))
    }

    /// The changed files that it could have come from, its own first.
    fn sources<'a, T>(&self, changes: &'a [T], path: impl Fn(&T) -> &WorkPath) -> Vec<&'a T> {
        let family = |path: &WorkPath| Language::of_path(path.as_str()).map(|language| language.family);
        let mut sources: Vec<&T> = changes.iter().filter(|change| family(path(change)) == family(&self.path)).collect();
        sources.sort_by_key(|change| (*path(change) != self.path, path(change).file_name() != self.path.file_name()));
        sources.truncate(MAX_SOURCE_FILES);
        sources
    }

    /// A declaration that vanished in the same change: one of this name, or in this file one of much the same text.
    fn origin(&self, files: impl Iterator<Item = Result<Sides>>) -> Result<Option<Version>> {
        let mut vanished = Vec::new();
        for file in files {
            let (path, Some(old), new) = file? else { continue };
            if path != self.path && !old.contains(&self.name) {
                continue;
            }
            let fits = |declaration: &Declaration| {
                let is_alike =
                    declaration.kind == self.kind || (declaration.kind.is_callable() && self.kind.is_callable());
                is_alike && (path == self.path || declaration.name == self.name)
            };
            let kept = new.map(|new| Version::all(&path, &new, fits)).unwrap_or_default();
            let is_gone = |old: &Version| !kept.iter().any(|kept| kept.qualified == old.qualified);
            vanished.extend(Version::all(&path, &old, fits).into_iter().filter(is_gone));
        }
        vanished.retain(|old| old.qualified == self.qualified || self.likeness(old) >= RENAME_LIKENESS);
        Ok(self.likest(vanished))
    }

    fn likest(&self, mut candidates: Vec<Version>) -> Option<Version> {
        if candidates.len() <= 1 {
            return candidates.pop();
        }
        let scored = candidates.into_iter().map(|candidate| (self.likeness(&candidate), candidate));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
    }

    fn likeness(&self, other: &Version) -> f32 {
        let renamed = other.text.replace(&other.name, &self.name);
        let [one, other] = [&self.text, &renamed].map(|text| text.split_whitespace().collect::<Vec<_>>());
        TextDiff::configure().timeout(DIFF_TIME).diff_slices(&one, &other).ratio()
    }
}

impl Entry {
    fn text(&self) -> String {
        let Entry { date, author, change, added, removed, .. } = self;
        let heading = match self.commit {
            Some(commit) => format!("{} {date} {}: {}", commit.short(), clip(author, 60), clip(&self.subject, 120)),
            None => "uncommitted".to_owned(),
        };
        let change = if change == "changed" { String::new() } else { format!("{change}, ") };
        let patch = self.patch.as_ref().filter(|patch| !patch.is_empty()).map(|patch| format!("\n{patch}"));
        format!("{heading} ({change}+{added} -{removed}){}", patch.unwrap_or_default())
    }
}

impl Answer for Trail {
    fn text(&self) -> String {
        let limited = self.limited.map(|why| format!("; {why}")).unwrap_or_default();
        let changes = count(self.page.total, "change");
        format!("{changes} to {}{limited} {}\n{}", self.symbol, self.provenance, self.page.text("change"))
    }
}
