//! What the code means: its index and symbol graph, references, diagnostics and affected tests.

pub mod affected;
pub mod coverage;
pub mod dependency;
pub mod diagnostics;
pub mod graph;
pub mod index;
pub mod references;
pub mod search;
pub mod symbol;
pub mod unused;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pillion_workspace::servers::{Definition, FilePosition, LanguageServers, ServerError, Thoroughness};
use pillion_workspace::{Digest, Result, Task, View, WorkPath, Workspace};
use rustc_hash::FxHashMap;

use crate::affected::Listings;
use crate::diagnostics::{LaterChecks, MaskedWarnings};
use crate::index::Index;
use crate::symbol::RecentOutlines;

/// What analysis keeps between calls.
pub struct AnalysisHost {
    pub workspace: Arc<Workspace>,
    servers: Option<Arc<dyn LanguageServers>>,
    /// Opened on first use, since an editor alone may never need it.
    pub(crate) index: OnceLock<Result<Index>>,
    pub(crate) outlines: RecentOutlines,
    pub(crate) listings: Listings,
    pub(crate) coverage: OnceLock<coverage::Store>,
    pub(crate) shapes: Mutex<FxHashMap<Digest, Arc<coverage::Shape>>>,
    pub(crate) masked: MaskedWarnings,
    pub(crate) later_checks: LaterChecks,
}

/// One caller's use of it.
#[derive(Clone)]
pub struct Analysis {
    pub task: Task,
    pub host: Arc<AnalysisHost>,
}

impl AnalysisHost {
    pub fn new(workspace: Arc<Workspace>, servers: Option<Arc<dyn LanguageServers>>) -> Arc<AnalysisHost> {
        let (index, outlines, listings, coverage, shapes, masked, later_checks) = Default::default();
        Arc::new(AnalysisHost { workspace, servers, index, outlines, listings, coverage, shapes, masked, later_checks })
    }
}

impl Analysis {
    /// For questions about other texts.
    pub fn with_view(&self, view: View) -> Analysis {
        Analysis { task: Task { view, ..self.task.clone() }, host: self.host.clone() }
    }

    pub fn detached(&self) -> Analysis {
        Analysis { task: self.task.detached(), host: self.host.clone() }
    }

    pub fn servers(&self) -> Result<&dyn LanguageServers, ServerError> {
        self.host.servers.as_deref().ok_or_else(|| ServerError::Absent("no language server is running".into()))
    }

    /// [`LanguageServers::definitions`], for a caller that has another way to judge what no server answers for.
    pub fn definitions(&self, beside: &WorkPath, spots: &[FilePosition], how: Thoroughness) -> Vec<Definition> {
        let ask = || self.servers().and_then(|servers| servers.definitions(self, beside, spots, how));
        match (!spots.is_empty()).then(ask) {
            Some(Ok(answer)) => answer.value,
            Some(Err(ServerError::Absent(_))) | None => vec![Definition::Unserved; spots.len()],
            Some(Err(_)) => vec![Definition::OutOfTime; spots.len()],
        }
    }
}

impl Deref for Analysis {
    type Target = Task;

    fn deref(&self) -> &Task {
        &self.task
    }
}
