//! `retrieve`: the files and declarations that a task in words is about, within a budget.

mod ranking;
mod terms;

use pillion_analysis::index;
use pillion_protocol::tools::read::Retrieve;
use pillion_syntax::is_test_path;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{clip, count, line_span, marks};
use pillion_workspace::{Result, Revision, WorkPath};
use ranking::Ranked;
use serde::Serialize;
use terms::Terms;

use crate::Call;
use crate::reply::{Answer, estimate_tokens};

const DEFAULT_TOKENS: usize = 1_500;
const VERDICT_TOKENS: usize = 30;
const MAX_QUERY_BYTES: usize = 16 << 10;
const MAX_FILES: usize = 10;
const SYMBOLS_IN_A_FILE: usize = 3;

/// What scores below this share of the best is left out, even where it would fit.
const RELEVANT_SHARE: f32 = 0.05;

#[derive(Serialize)]
pub struct WorkingSet {
    revision: Revision,
    provenance: Provenance,
    /// Best first.
    files: Vec<File>,
}

#[derive(Serialize)]
struct File {
    path: WorkPath,
    score: f32,
    test: bool,
    unsaved: Option<String>,
    symbols: Vec<Symbol>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Symbol {
    name: String,
    signature: String,
    start_line: u32,
    end_line: u32,
    /// For the best few, as far as the budget goes.
    body: Option<String>,
}

pub fn retrieve(call: &Call, request: Retrieve) -> Result<WorkingSet> {
    let terms = Terms::of(&clip(&request.query, MAX_QUERY_BYTES))?;
    let snapshot = index::snapshot(&call.host);
    let ranked = ranking::rank(call, &terms, snapshot.as_ref(), MAX_FILES)?;
    let floor = ranked.first().map_or(0.0, |best| best.score * RELEVANT_SHARE);
    let relevant: Vec<&Ranked> = ranked.iter().filter(|file| file.score >= floor).collect();

    let budget = request.max_tokens.unwrap_or(DEFAULT_TOKENS);
    let mut left = budget.saturating_sub(VERDICT_TOKENS);
    let mut spend = |text: &str| left.checked_sub(estimate_tokens(text) + 1).map(|rest| left = rest).is_some();
    // Paths first, then each file's best symbol, then its next, and last the bodies: a small budget loses detail, not files.
    let mut files: Vec<File> = Vec::new();
    for Ranked { document, score, .. } in &relevant {
        let (path, test) = (document.path.clone(), is_test_path(document.path.as_str()));
        let file = File { path, score: *score, test, unsaved: document.mark(), symbols: Vec::new() };
        if !spend(&file.heading()) && !files.is_empty() {
            break;
        }
        files.push(file);
    }
    for place in 0..SYMBOLS_IN_A_FILE {
        for (file, Ranked { outline, declarations, .. }) in files.iter_mut().zip(&relevant) {
            let is_relevant =
                |(_, score): &&(u32, f32)| *score >= declarations[0].1 * 0.5 && file.symbols.len() == place;
            let Some((index, _)) = declarations.get(place).filter(is_relevant) else { continue };
            let declaration = &outline.declarations[*index as usize];
            let symbol = Symbol {
                name: declaration.qualified.clone(),
                signature: clip(&declaration.signature, 120).into_owned(),
                start_line: declaration.start_line,
                end_line: declaration.end_line,
                body: None,
            };
            if spend(&symbol.text()) {
                file.symbols.push(symbol);
            }
        }
    }
    for place in 0..SYMBOLS_IN_A_FILE {
        let leading = files.iter_mut().zip(&relevant).take(SYMBOLS_IN_A_FILE - place).filter(|(file, _)| !file.test);
        for (symbol, text) in
            leading.filter_map(|(file, ranked)| Some((file.symbols.get_mut(place)?, &ranked.document.text)))
        {
            let lines: Vec<&str> = (symbol.start_line..=symbol.end_line).map(|line| text.line(line as usize)).collect();
            symbol.body = Some(lines.join("\n")).filter(|body| lines.len() > 1 && spend(body));
        }
    }
    let provenance = Provenance::new(Certainty::Approximate, "words").limited(true, Completeness::MayBeIncomplete);
    Ok(WorkingSet { revision: call.revision, provenance, files })
}

impl File {
    fn heading(&self) -> String {
        format!("== {}{}", self.path, marks(self.test, self.unsaved.as_deref()))
    }
}

impl Symbol {
    fn text(&self) -> String {
        let lines = line_span(self.start_line, self.end_line);
        match &self.body {
            Some(body) => format!("{lines}:\n{body}"),
            None => format!("{lines} {}", self.signature),
        }
    }
}

impl Answer for WorkingSet {
    fn text(&self) -> String {
        let verdict = match self.files.len() {
            0 => "no file has these words; try the code's own terms".to_owned(),
            files => format!("{}, best first", count(files, "file")),
        };
        let lines = self
            .files
            .iter()
            .flat_map(|file| std::iter::once(file.heading()).chain(file.symbols.iter().map(Symbol::text)));
        format!("{verdict} {} {}\n{}", self.revision, self.provenance, lines.collect::<Vec<_>>().join("\n"))
    }
}
