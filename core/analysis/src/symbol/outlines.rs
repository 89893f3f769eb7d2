//! Outlines of texts, parsed once while they are in use.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use pillion_syntax::{Outline, Tier};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::{Digest, Document, WorkPath};

use crate::Analysis;
use crate::index::Snapshot;

const KEPT_OUTLINES: usize = 128;

#[derive(Default)]
pub(crate) struct RecentOutlines(Mutex<VecDeque<(Key, Arc<Outline>)>>);

type Key = (WorkPath, Digest);

/// The outline of exactly this document's text.
pub fn outline_of(analysis: &Analysis, document: &Document) -> Arc<Outline> {
    indexed_outline(analysis, None, document)
}

/// Like [`outline_of`], and takes it from the index if that has seen this text.
pub fn indexed_outline(analysis: &Analysis, snapshot: Option<&Snapshot>, document: &Document) -> Arc<Outline> {
    let unparsed = |reason: String| Arc::new(Outline { cut: Some(reason), ..Outline::default() });
    // Grammars take such a text for one line, in which the first comment hides all that follows.
    let count = |byte: u8| memchr::memchr_iter(byte, document.text.trim_end().as_bytes()).count();
    if count(b'\r') > 2 * count(b'\n') {
        return unparsed("its lines end in a lone CR".to_owned());
    }
    let key = (document.path.clone(), document.text.digest());
    let recent = &analysis.host.outlines;
    if let Some((_, outline)) = recent.0.lock().iter().find(|(known, _)| *known == key) {
        return outline.clone();
    }
    let outline = match snapshot.and_then(|snapshot| snapshot.file(&document.path)).filter(|file| file.digest == key.1)
    {
        Some(file) if file.skip_reason().is_none() => Arc::new(file.outline()),
        _ => {
            let limit = analysis.workspace.project().unwrap_or_default().memory.max_file_bytes;
            if document.text.len() as u64 > limit {
                return unparsed(format!("larger than maxFileBytes ({limit})"));
            }
            Arc::new(pillion_syntax::outline(document.path.as_str(), &document.text))
        }
    };
    let mut recent = recent.0.lock();
    recent.truncate(KEPT_OUTLINES - 1);
    recent.push_front((key, outline.clone()));
    outline
}

/// How far an answer that comes from these outlines can be trusted: as far as the weakest of them.
pub fn provenance<'a>(outlines: impl IntoIterator<Item = &'a Outline>) -> Provenance {
    let mut provenance = Provenance::new(Certainty::Structural, "tree-sitter");
    for (index, outline) in outlines.into_iter().enumerate() {
        match outline.tier {
            Tier::TextScan => (provenance.certainty, provenance.source) = (Certainty::TextFallback, "text scan".into()),
            Tier::Headings if index == 0 => provenance.source = "headings".into(),
            Tier::Headings | Tier::Grammar => {}
        }
        provenance = provenance
            .limited(!outline.errors.is_empty(), Completeness::ParseErrors)
            .limited(outline.cut.is_some() || outline.tier == Tier::TextScan, Completeness::MayBeIncomplete);
    }
    provenance
}
