//! Gathers checks from servers and grammars, and words what they found and how far they looked.

use std::collections::{BTreeSet, HashSet};

use pillion_workspace::servers::{Check, Diagnostic, Freshness, Scope, Severity};
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Text, WorkPath};
use serde::Serialize;

use super::syntax::Parser;
use crate::Analysis;

/// A diagnostic as a reply gives it.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub path: WorkPath,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub checker: String,
    /// Its line, trimmed.
    pub source: String,
}

/// Who checked, and what nobody did.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub checked: Vec<Checked>,
    /// Each a reason.
    pub not_checked: Vec<String>,
    /// How many files a server did not get to. The reasons tell of them too.
    #[serde(skip)]
    pub unreached: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Checked {
    pub by: String,
    /// False when the server only published and then stayed quiet.
    pub confirmed: bool,
    /// How many it looked at; None for its whole project.
    pub files: Option<usize>,
    #[serde(skip)]
    pub is_syntax_only: bool,
}

pub fn ask_servers(analysis: &Analysis, scope: &Scope<'_>) -> Vec<Check> {
    match analysis.servers() {
        _ if scope.files.is_empty() => Vec::new(),
        Ok(servers) => servers.diagnostics(analysis, scope),
        Err(why) => vec![Check::not_checked("", why)],
    }
}

/// Whether a language's main server vouches for the file.
pub fn is_vouched_for(checks: &[Check], path: &WorkPath) -> bool {
    checks.iter().any(|check| !check.is_supplement && check.files.contains_key(path))
}

/// Puts what a parser found in a file into that parser's check.
pub fn add_parsed(checks: &mut Vec<Check>, parser: Parser, path: &WorkPath, errors: Vec<Diagnostic>) {
    let index = checks.iter().position(|check| check.checker == parser.name()).unwrap_or_else(|| {
        checks.push(Check { is_syntax_only: true, ..Check::new(parser.name(), Freshness::Confirmed) });
        checks.len() - 1
    });
    checks[index].files.insert(path.clone(), errors);
}

/// Errors first, then by place. What two checkers both report is kept once.
pub fn put_in_order(findings: &mut Vec<Finding>, checks: &[Check]) {
    let place = |finding: &Finding| (finding.diagnostic.severity, finding.path.clone(), finding.diagnostic.line);
    for (check, lesser) in checks.iter().filter_map(|check| Some((check, check.supersedes.as_ref()?))) {
        let marked: HashSet<_> =
            findings.iter().filter(|finding| finding.checker == check.checker).map(place).collect();
        findings.retain(|finding| finding.checker != *lesser || !marked.contains(&place(finding)));
    }
    findings.sort_by_cached_key(|finding| (place(finding), finding.diagnostic.clone()));
    findings.dedup_by(|next, one| next.path == one.path && next.diagnostic == one.diagnostic);
}

/// "2 errors, 1 warning", with `adjective` before each noun. Empty for none.
pub fn tally(findings: &[Finding], adjective: &str) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let counts =
        [(errors, "error"), (findings.len() - errors, "warning")].into_iter().filter(|(number, _)| *number > 0);
    counts.map(|(number, noun)| count(number, &format!("{adjective}{noun}"))).collect::<Vec<_>>().join(", ")
}

impl Finding {
    pub fn new(checker: &str, path: &WorkPath, text: &Text, diagnostic: &Diagnostic) -> Finding {
        let source = clip(text.line(diagnostic.line).trim(), MAX_SOURCE_BYTES).into_owned();
        Finding { path: path.clone(), diagnostic: diagnostic.clone(), checker: checker.to_owned(), source }
    }

    pub fn is_error(&self) -> bool {
        self.diagnostic.severity == Severity::Error
    }

    /// The message's first line, and the rest on one line.
    pub fn message(&self) -> (String, String) {
        let mut lines = self.diagnostic.message.lines().map(str::trim).filter(|line| !line.is_empty());
        let label = if self.is_error() { "" } else { "warning: " };
        let headline = format!("{label}{}", clip(lines.next().unwrap_or_default(), MAX_MESSAGE_BYTES));
        let details: String = lines.flat_map(|line| ["; ", line]).collect();
        (headline, clip(&details, MAX_MESSAGE_BYTES).into_owned())
    }
}

impl Coverage {
    pub fn of(checks: &[Check]) -> Coverage {
        let mut coverage = Coverage::default();
        for check in checks {
            match &check.freshness {
                Freshness::NotChecked(why) => coverage.not_checked.push(why.clone()),
                _ if check.files.is_empty() => {}
                freshness => coverage.checked.push(Checked {
                    by: check.checker.clone(),
                    confirmed: *freshness == Freshness::Confirmed,
                    files: (!check.is_project_wide).then_some(check.files.len()),
                    is_syntax_only: check.is_syntax_only,
                }),
            }
            if !check.unreached.is_empty() {
                let files = count(check.unreached.len(), "more file");
                coverage.not_checked.push(format!("{} did not get to {files}", check.checker));
                coverage.unreached += check.unreached.len();
            }
            coverage.not_checked.extend(check.gaps.iter().cloned());
        }
        let mut said = BTreeSet::new();
        coverage.not_checked.retain(|why| said.insert(why.clone()));
        coverage
    }

    /// Whether a server looked at anything.
    pub fn has_server(&self) -> bool {
        self.checked.iter().any(|checked| !checked.is_syntax_only)
    }

    /// Whether servers proved that they saw everything.
    pub fn is_confirmed(&self) -> bool {
        self.not_checked.is_empty() && self.checked.iter().all(|checked| checked.confirmed)
    }

    /// `checked: …` and `not checked: …`, whichever apply.
    pub fn lines(&self) -> Vec<String> {
        let servers = self.checked.iter().filter(|checked| !checked.is_syntax_only).map(|checked| {
            let files = checked.files.map(|files| count(files, "file"));
            let quiet = (!checked.confirmed).then(|| "unconfirmed: it only went quiet".to_owned());
            let notes: Vec<String> = files.into_iter().chain(quiet).collect();
            if notes.is_empty() { checked.by.clone() } else { format!("{} ({})", checked.by, notes.join("; ")) }
        });
        let parts = [("checked", servers.collect::<Vec<_>>().join(", ")), ("not checked", self.not_checked.join("; "))];
        parts.into_iter().filter(|(_, list)| !list.is_empty()).map(|(label, list)| format!("{label}: {list}")).collect()
    }
}

const MAX_SOURCE_BYTES: usize = 160;
const MAX_MESSAGE_BYTES: usize = 300;
