//! `outline`: a file's declarations.

use pillion_protocol::tools::read::Outline;
use serde::Serialize;

use super::source::{self, Source};
use crate::reply::{Answer, Completeness, Page, Provenance, clip, count, line_span, marks};
use crate::{Call, Result, Revision, symbol};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileOutline {
    path: String,
    revision: Revision,
    digest: String,
    unsaved: bool,
    total_lines: usize,
    provenance: Provenance,
    /// Why the outline may lack something.
    warnings: Vec<String>,
    declarations: Page<Entry>,
    #[serde(skip)]
    mark: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    qualified: String,
    kind: &'static str,
    signature: String,
    start_line: u32,
    end_line: u32,
    depth: usize,
}

pub fn outline(call: &Call, request: Outline) -> Result<FileOutline> {
    let Source { label: path, document, caveat } = source::open(call, &request.path)?;
    let outline = symbol::outline_of(call, &document);
    let entries = (0..).zip(&outline.declarations).map(|(index, declaration)| Entry {
        name: declaration.name.clone(),
        qualified: declaration.qualified.clone(),
        kind: declaration.kind.as_str(),
        signature: declaration.signature.clone(),
        start_line: declaration.start_line,
        end_line: declaration.end_line,
        depth: outline.lineage(index).count() - 1,
    });
    let declarations = call.page(&request.paging, entries.collect(), |_, entry| {
        let (indentation, lines) = (" ".repeat(entry.depth.min(16)), line_span(entry.start_line, entry.end_line));
        let signature = if entry.signature.is_empty() { &entry.name } else { &entry.signature };
        format!("{indentation}{lines} {}", clip(signature, 240))
    })?;
    let error_lines: Vec<String> =
        outline.errors.iter().map(|error| document.text.line_of(error.span.start as usize).to_string()).collect();
    let errors = (!error_lines.is_empty()).then(|| format!("parse errors at line {}", error_lines.join(", ")));
    Ok(FileOutline {
        path,
        revision: call.revision,
        digest: document.text.digest().short(),
        unsaved: document.is_unsaved(),
        total_lines: document.text.line_count(),
        provenance: symbol::provenance([outline.as_ref()])
            .doubted(caveat)
            .limited(declarations.is_cut(), Completeness::Cut),
        warnings: errors
            .into_iter()
            .chain(outline.cut.as_ref().map(|reason| format!("not parsed: {reason}")))
            .collect(),
        declarations,
        mark: document.mark(),
    })
}

impl Answer for FileOutline {
    fn text(&self) -> String {
        let FileOutline { path, revision, digest, provenance, declarations, .. } = self;
        let size = format!("{} in {}", count(declarations.total, "declaration"), count(self.total_lines, "line"));
        let mark = marks(false, self.mark.as_deref());
        let warnings: String = self.warnings.iter().map(|warning| format!("{warning}\n")).collect();
        format!(
            "{path}: {size} #{digest}{mark} {revision} {provenance}\n{warnings}{}",
            declarations.text("declaration")
        )
    }
}
