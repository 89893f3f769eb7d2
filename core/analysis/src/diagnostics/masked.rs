//! Warnings that errors are hiding, so that they do not count as new when the errors are mended.

use std::collections::HashSet;

use parking_lot::Mutex;
use pillion_workspace::WorkPath;
use pillion_workspace::servers::Check;

use super::tracking::Identity;
use super::{Delta, Finding};

#[derive(Default)]
pub struct MaskedWarnings(Mutex<Masked>);

#[derive(Default)]
struct Masked {
    warnings: HashSet<(WorkPath, Identity, String)>,
    errors: HashSet<(WorkPath, Identity)>,
}

impl MaskedWarnings {
    /// `before` are the checks that the delta starts from.
    pub fn correct(&self, before: &[Check], delta: &mut Delta) {
        let key = |finding: &Finding| (finding.path.clone(), Identity::of(&finding.diagnostic), finding.source.clone());
        let mut masked = self.0.lock();
        let stands = |(path, error): &(WorkPath, Identity)| {
            let mut found = before.iter().filter_map(|check| check.files.get(path)).flatten();
            found.any(|diagnostic| Identity::of(diagnostic) == *error)
        };
        // A warning that did not come back when the errors went was removed with them.
        masked.errors.retain(stands);
        if masked.errors.is_empty() {
            masked.warnings.clear();
        }
        let back = delta.introduced.extract_if(.., |finding| masked.warnings.contains(&key(finding)));
        for finding in back.collect::<Vec<_>>() {
            masked.warnings.remove(&key(&finding));
        }
        masked.warnings.extend(delta.take_masked_warnings().iter().map(key));
        if !masked.warnings.is_empty() {
            let errors = delta.introduced.iter().filter(|finding| finding.is_error());
            masked.errors.extend(errors.map(|error| (error.path.clone(), Identity::of(&error.diagnostic))));
        }
    }
}
