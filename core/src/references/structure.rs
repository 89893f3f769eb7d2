//! What can be said of a symbol's uses with no language server.

use pillion_syntax::Language;

use super::site::{Site, Sources, Target};
use super::{Found, ReferenceKind};
use crate::reply::{Certainty, Completeness, Provenance};
use crate::{Call, Result, search};

/// A place where the target's name stands, and which may mean the target.
pub struct Candidate {
    pub site: Site,
    /// Structure ties it to the target.
    pub is_likely: bool,
}

pub fn candidates(call: &Call, target: &Target) -> Vec<Candidate> {
    let family = |path: &str| Language::of_path(path).map(|language| language.family);
    let mut documents = search::files_containing(call, &target.name).unwrap_or_default();
    documents.retain(|document| family(document.path.as_str()) == family(target.spot.path.as_str()));
    let mut candidates = Vec::new();
    for document in documents {
        let declarations = crate::symbol::outline_of(call, &document);
        let mut spans = pillion_syntax::identifiers(document.path.as_str(), &document.text, &target.name);
        spans.retain(|span| !declarations.declarations.iter().any(|declaration| declaration.name_span == *span));
        let sites = spans.into_iter().map(|span| Site::new(document.path.clone(), document.text.clone(), span.range()));
        candidates.extend(sites.map(|site| Candidate { site, is_likely: false }));
    }
    candidates
}

pub fn find(call: &Call, sources: &Sources<'_>, target: &Target, kind: ReferenceKind) -> Result<(Found, Provenance)> {
    let Target { spot, name, .. } = target;
    let sites = match kind {
        ReferenceKind::Definition => {
            vec![Site::new(spot.path.clone(), spot.text.clone(), spot.offset..spot.offset + name.len())]
        }
        ReferenceKind::Callees => sources.calls_in(target),
        _ => candidates(call, target).into_iter().map(|candidate| Site { by_name: true, ..candidate.site }).collect(),
    };
    let provenance = Provenance::new(Certainty::Approximate, "tree-sitter").limited(true, Completeness::MayBeIncomplete);
    Ok((Found { sites, ..Found::default() }, provenance))
}
