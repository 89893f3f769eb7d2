//! The `references` tool.

use std::collections::BTreeSet;

use pillion_analysis::references::site::BY_NAME_LEGEND;
use pillion_analysis::references::{ReferenceKind, Unseen, Use};
use pillion_analysis::symbol::{self, Query};
use pillion_protocol::tools::semantic::References as Request;
use pillion_workspace::provenance::{Completeness, Provenance};
use pillion_workspace::words::count;
use pillion_workspace::{ErrorKind, Result};
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

#[derive(Serialize)]
pub struct ReferencesReply {
    symbol: String,
    kind: ReferenceKind,
    files: usize,
    uses: Page<Use>,
    unseen: Unseen,
    notes: Vec<String>,
    provenance: Provenance,
}

pub fn references(call: &Call, request: Request) -> Result<ReferencesReply> {
    let kind = request.kind.unwrap_or(ReferenceKind::All);
    let (symbol, spot) = match symbol::resolve(call, &request.symbol) {
        Ok(symbol) => (symbol.declaration().qualified.clone(), symbol.spot()),
        Err(error) if error.kind == ErrorKind::NotFound => {
            let query = Query::from_arguments(call, &request.symbol)?;
            let spot = symbol::mentions(call, &query).into_iter().next().ok_or(error)?;
            (query.name.written, spot)
        }
        Err(error) => return Err(error),
    };
    let mut found = pillion_analysis::references::find(call, &spot, kind)?;
    let files = found.uses.iter().map(|used| &used.path).collect::<BTreeSet<_>>().len();
    if found.uses.iter().any(|used| used.by_name) {
        found.notes.insert(0, BY_NAME_LEGEND.to_owned());
    }
    found.notes.extend(found.twins.iter().map(|twin| format!("also declared at {}:{}", twin.path, twin.line)));
    let uses = call.page(&request.paging, found.uses, Use::render)?;
    let provenance = found.provenance.limited(uses.is_cut(), Completeness::Cut);
    Ok(ReferencesReply { symbol, kind, files, uses, unseen: found.unseen, notes: found.notes, provenance })
}

impl Answer for ReferencesReply {
    fn text(&self) -> String {
        let noun = match self.kind {
            ReferenceKind::All => "use",
            ReferenceKind::Callers => "call",
            ReferenceKind::Callees => "callee",
            ReferenceKind::Implementations => "implementation",
            ReferenceKind::Definition => "definition",
        };
        let mut verdict = format!("{} of {}", count(self.uses.total, noun), self.symbol);
        if self.files > 1 {
            verdict += &format!(" in {} files", self.files);
        }
        if !self.unseen.uses.is_empty() {
            let odds = if self.unseen.uses.iter().any(|used| used.by_name) { "up to" } else { "likely" };
            verdict += &format!(", and {odds} {} more", self.unseen.uses.len());
        }
        let closing: Vec<String> =
            [self.unseen.text()].into_iter().chain(self.notes.clone()).filter(|line| !line.is_empty()).collect();
        format!("{verdict} {}\n{}{}", self.provenance, self.uses.text(noun), closing.join("\n"))
    }
}
