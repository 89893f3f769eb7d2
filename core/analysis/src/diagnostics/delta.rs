//! What an edit introduced or fixed, in any file, and how a reply says it.

use std::collections::{BTreeSet, HashSet};

use pillion_syntax::is_test_path;
use pillion_workspace::pattern;
use pillion_workspace::servers::Diagnostic;
use pillion_workspace::words::count;
use serde::Serialize;

use super::FileChange;
use super::findings::{self, Coverage, Finding};
use super::tracking::{self, Renaming, Version};

/// The codes by which pyright and TypeScript ask for annotations.
const STRICTNESS: &str =
    "^(?:report(?:Unknown|Untyped|MissingParameterType|MissingTypeArgument|PrivateUsage).*|70(?:05|06|19|31|34))$";

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delta {
    pub introduced: Vec<Finding>,
    /// At their lines before the edit.
    pub fixed: Vec<Finding>,
    /// Errors that a checker reports which had not answered before the edit, so they may be older.
    pub present: Vec<Finding>,
    #[serde(flatten)]
    pub coverage: Coverage,
    /// What there was no time for is being checked, for a later reply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub goes_on: bool,
    /// The op that mends many of the errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

impl Delta {
    fn has_new_errors(&self) -> bool {
        self.introduced.iter().any(Finding::is_error)
    }

    /// A few words for a reply's first line, such as `2 new errors`, `no new errors` or `not checked`.
    pub fn verdict(&self) -> String {
        let coverage = &self.coverage;
        let gap = match coverage.unreached {
            0 => "partly checked".to_owned(),
            files => format!(
                "partly checked: {} not checked{}",
                count(files, "file"),
                if self.goes_on { " yet" } else { "" }
            ),
        };
        let verdict = match self.tally() {
            Some(tally) if coverage.has_server() && !coverage.not_checked.is_empty() => format!("{tally}, {gap}"),
            Some(tally) => tally,
            None if coverage.is_confirmed() => "no new errors".to_owned(),
            None if !coverage.has_server() => "not checked".to_owned(),
            None if coverage.not_checked.is_empty() => "no new errors seen, unconfirmed".to_owned(),
            None => format!("no new errors seen, {gap}"),
        };
        match findings::tally(&self.fixed, "") {
            none if none.is_empty() => verdict,
            // A syntax error, or a name that is not found, stops a compiler before its later checks.
            gone if self.has_new_errors() => format!("{verdict}; fixed or hid {gone}"),
            gone => format!("{verdict}; fixed {gone}"),
        }
    }

    /// None when it found nothing.
    pub(super) fn tally(&self) -> Option<String> {
        let (introduced, present) = (findings::tally(&self.introduced, "new "), findings::tally(&self.present, ""));
        match (introduced.is_empty(), present.is_empty()) {
            (false, true) => Some(introduced),
            (false, false) => Some(format!("{introduced}, {present} new or old")),
            (true, false) => Some(format!("{present}, new or old")),
            (true, true) => None,
        }
    }

    /// Takes in the errors and gaps of a further check.
    pub(super) fn absorb(&mut self, other: Delta) {
        self.introduced.extend(other.introduced);
        self.present.extend(other.present);
        self.advice = other.advice.or(self.advice.take());
        self.coverage.not_checked.extend(other.coverage.not_checked);
        let unconfirmed = other.coverage.checked.iter().filter(|checked| !checked.confirmed);
        self.coverage.not_checked.extend(unconfirmed.map(|checked| format!("{} only went quiet", checked.by)));
    }

    /// The diagnostics, then `checked: SERVER` or `not checked: WHY`. No final newline.
    pub fn text(&self) -> String {
        let mut lines = Vec::from_iter((!self.introduced.is_empty()).then(|| list(&self.introduced)));
        lines.extend(self.advice.clone());
        if !self.present.is_empty() {
            lines.push(format!("new or old, as the server had not answered before the edit:\n{}", list(&self.present)));
        }
        if !self.fixed.is_empty() {
            lines.push(format!("fixed: {}", places(&self.fixed)));
        }
        lines.extend(self.coverage.lines());
        let parsers = self.coverage.checked.iter().filter(|checked| checked.is_syntax_only);
        let parsers: Vec<&str> = parsers.map(|checked| checked.by.as_str()).collect();
        if let Some(last) = lines.last_mut() {
            last.extend((!parsers.is_empty()).then(|| format!("; syntax only, by {}", parsers.join(" and "))));
            last.extend(self.goes_on.then_some("; the next reply has the rest"));
        }
        lines.join("\n")
    }

    /// `old` is None when the checker had not looked at the file before.
    pub(super) fn add(
        &mut self,
        checker: &str,
        change: &FileChange,
        old: Option<&[Diagnostic]>,
        new: &[Diagnostic],
        renamed: &[Renaming],
    ) {
        let (before, after) = (change.before.clone().unwrap_or_default(), change.after.clone().unwrap_or_default());
        let new = if change.after.is_some() { new } else { &[] };
        let in_new = |diagnostic| Finding::new(checker, &change.path, &after, diagnostic);
        let Some(old) = old else { return self.present.extend(new.iter().map(in_new).filter(Finding::is_error)) };
        let (old, new) = (Version { text: &before, diagnostics: old }, Version { text: &after, diagnostics: new });
        let difference = tracking::compare(old, new, renamed);
        let old_path = change.moved_from.as_ref().unwrap_or(&change.path);
        // A test file that has such errors already is not held to the checker's strict rules.
        let is_tolerated = |found: &Diagnostic| {
            is_test_path(change.path.as_str())
                && found.code.as_ref().is_some_and(|code| pattern!(STRICTNESS).is_match(code))
                && old.diagnostics.iter().any(|earlier| earlier.code == found.code)
        };
        self.introduced.extend(difference.introduced.into_iter().filter(|found| !is_tolerated(found)).map(in_new));
        self.fixed.extend(difference.fixed.into_iter().map(|fixed| Finding::new(checker, old_path, &before, fixed)));
    }

    /// An error that went with its line to another file is neither new nor fixed.
    pub(super) fn drop_moved(&mut self) {
        self.fixed.retain(|old| {
            let is_same = |new: &Finding| {
                new.path != old.path && new.source == old.source && new.diagnostic.message == old.diagnostic.message
            };
            self.introduced.iter().position(is_same).map(|index| self.introduced.remove(index)).is_none()
        });
    }

    /// Compilers stop warning about code that has errors, so warnings that go as errors come are not fixed.
    pub(super) fn take_masked_warnings(&mut self) -> Vec<Finding> {
        let has_new_errors = self.has_new_errors();
        self.fixed.extract_if(.., |fixed| has_new_errors && !fixed.is_error()).collect()
    }
}

const MAX_LISTED: usize = 40;
const MAX_FIXED_LISTED: usize = 12;

/// Each message once, with its places and their source lines under it, so that they can be mended without a read.
pub fn list(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    let mut groups: Vec<(String, Vec<&Finding>)> = Vec::new();
    for finding in findings.iter().take(MAX_LISTED) {
        let (headline, _) = finding.message();
        match groups.iter_mut().find(|(known, _)| *known == headline) {
            Some((_, group)) => group.push(finding),
            None => groups.push((headline, vec![finding])),
        }
    }
    let mut said = HashSet::new();
    for (headline, mut group) in groups {
        group.dedup_by_key(|found| (found.path.clone(), found.diagnostic.line));
        let (_, details) = group[0].message();
        lines.push(if said.insert(details.clone()) { headline + &details } else { headline });
        lines.extend(group.iter().map(|found| format!(" {}:{} {}", found.path, found.diagnostic.line, found.source)));
    }
    if findings.len() > MAX_LISTED {
        lines.push(format!("… {} more: `diagnostics` lists all", findings.len() - MAX_LISTED));
    }
    lines.join("\n")
}

/// `a.go:4,9 b.go:2`.
pub(super) fn places(findings: &[Finding]) -> String {
    let listed = &findings[..findings.len().min(MAX_FIXED_LISTED)];
    let by_file = listed.chunk_by(|one, next| one.path == next.path).map(|group| {
        let lines: BTreeSet<usize> = group.iter().map(|finding| finding.diagnostic.line).collect();
        format!("{}:{}", group[0].path, lines.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
    });
    by_file.chain((listed.len() < findings.len()).then(|| "…".to_owned())).collect::<Vec<_>>().join(" ")
}
