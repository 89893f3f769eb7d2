//! The tools: arguments in, an answer out. It knows no sockets, and no LSP or MCP messages.
//! Everything here is synchronous; the daemon gives each call a thread.

pub mod activity;
pub mod affected;
mod awareness;
pub mod commands;
pub mod diagnostics;
pub mod edit;
mod focus;
pub mod history;
pub mod hooks;
pub mod memory;
pub mod read;
pub mod references;
mod registry;
pub mod reply;
pub mod review;
pub mod tools;
mod warm_up;

use std::ops::Deref;
use std::sync::{Arc, Once};

use pillion_analysis::{Analysis, AnalysisHost};
use pillion_journal::Journal;
use pillion_journal::history::Past;
use pillion_os::Environment;
use pillion_protocol::wire::{Identity, Role};
use pillion_runner::Jobs;
use pillion_workspace::servers::LanguageServers;
use pillion_workspace::store::LazyStore;
use pillion_workspace::{Caller, Result, Revision, Task, View, Workspace, git};
use serde_json::Value;

use crate::activity::telemetry;
use crate::awareness::Awareness;
use crate::hooks::Conversations;
use crate::memory::Memory;
use crate::reply::page::Handles;

/// Everything that one daemon holds for its tools.
pub struct Services {
    pub workspace: Arc<Workspace>,
    pub journal: Arc<Journal>,
    pub analysis: Arc<AnalysisHost>,
    pub jobs: Arc<Jobs>,
    pub(crate) memory: Memory,
    pub(crate) telemetry: LazyStore,
    pub(crate) handles: Handles,
    pub(crate) awareness: Awareness,
    pub(crate) conversations: Conversations,
    warm_up: Once,
    git_caches: Arc<git::Caches>,
    /// The daemon's own.
    environment: Environment,
}

pub struct Call {
    pub analysis: Analysis,
    pub services: Arc<Services>,
    /// The revision when the call began.
    pub revision: Revision,
    pub tool: &'static str,
    pub arguments: Value,
}

impl Services {
    pub fn new(
        workspace: Arc<Workspace>,
        journal: Arc<Journal>,
        servers: Option<Arc<dyn LanguageServers>>,
        environment: Environment,
    ) -> Arc<Services> {
        Arc::new(Services {
            analysis: AnalysisHost::new(workspace.clone(), servers),
            jobs: Jobs::new(workspace.state_folder()),
            memory: Memory::default(),
            telemetry: telemetry::store(workspace.state_folder()),
            handles: Handles::default(),
            awareness: Awareness::default(),
            conversations: Conversations::default(),
            warm_up: Once::new(),
            git_caches: Arc::default(),
            workspace,
            journal,
            environment,
        })
    }

    pub fn task(&self, caller: Arc<Caller>) -> Task {
        Task { git_caches: self.git_caches.clone(), ..Task::new(&self.workspace, caller) }
    }

    /// For work that no client asked for.
    pub fn own_task(&self) -> Task {
        let (identity, environment) = (Identity::new("Pillion", Role::Person), self.environment.clone());
        self.task(Arc::new(Caller { identity, environment }))
    }
}

impl Call {
    /// For questions about other texts.
    pub fn with_view(&self, view: View) -> Call {
        let (analysis, services) = (self.analysis.with_view(view), self.services.clone());
        Call { analysis, services, arguments: Value::Null, ..*self }
    }

    /// As of the last sync.
    pub fn past(&self) -> Result<Past> {
        self.services.journal.history.past(self)
    }
}

impl Deref for Call {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        &self.analysis
    }
}
