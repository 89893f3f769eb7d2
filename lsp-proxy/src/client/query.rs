//! One tool call's business with servers: its client's configuration, its deadline, and waiting without hanging.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pillion_workspace::servers::{ServerError, ServerReply, ServerResult};
use pillion_workspace::{Task, WorkPath};

use super::discovery::Discovery;
use super::guard::{ServerGuard, preempted};
use super::handle::ServerHandle;
use super::registry::{Chosen, Need, ServerRegistry};
use super::table::Table;
use crate::uri;

pub struct Query<'a> {
    pub registry: &'a ServerRegistry,
    pub task: &'a Task,
    pub table: Arc<Table>,
    pub deadline: Instant,
    /// There is no lesser answer to give, so it waits in full even for a server that has kept others waiting.
    pub insists: bool,
}

impl<'a> Query<'a> {
    pub fn new(registry: &'a ServerRegistry, task: &'a Task, began: Instant) -> Result<Query<'a>, ServerError> {
        let table = Table::load(&task.caller.environment).map_err(|error| ServerError::Failed(error.message))?;
        // The check after an edit gets some time even when the one before it took all.
        let deadline = (began + table.patience).max(Instant::now() + table.patience / 4);
        Ok(Query { registry, task, table, deadline, insists: false })
    }

    pub fn insisting(self) -> Query<'a> {
        Query { insists: true, ..self }
    }

    pub fn discovery(&self) -> Discovery<'_> {
        let (root, environment) = (self.task.workspace.root.as_path(), &self.task.caller.environment);
        Discovery { table: &self.table, root, environment }
    }

    /// The end of a wait that is worth only this fraction of the call's patience.
    pub fn within_one(&self, parts: u32) -> Instant {
        self.deadline.min(Instant::now() + self.table.patience / parts)
    }

    /// None at the deadline, or when the call is cancelled. Meanwhile the caller is told what it is waiting for.
    pub fn wait<T>(&self, deadline: Instant, doing: impl Fn() -> String, future: impl Future<Output = T>) -> Option<T> {
        self.registry.pool.runtime().block_on(async {
            let mut future = std::pin::pin!(future);
            for tick in 0_u32.. {
                let step = deadline.saturating_duration_since(Instant::now()).min(TICK);
                if let Ok(value) = tokio::time::timeout(step, &mut future).await {
                    return Some(value);
                }
                if Instant::now() >= deadline || self.task.cancellation.is_cancelled() {
                    break;
                }
                if tick % TICKS_A_REPORT == FIRST_REPORT_TICK {
                    self.task.progress(doing(), None);
                }
            }
            None
        })
    }

    /// The answer of the first of the file's servers that gives one; otherwise the most telling reason.
    pub fn ask<T>(
        &self,
        path: &WorkPath,
        mut ask: impl FnMut(&mut ServerGuard<'_>) -> Result<T, ServerError>,
    ) -> ServerResult<T> {
        self.with_servers(path, |chosen| self.ask_first(path, chosen, &mut ask))
    }

    /// Does `work` with the file's servers, and again with a process when an editor turns out to have no answer.
    pub fn with_servers<T>(&self, path: &WorkPath, mut work: impl FnMut(Chosen) -> ServerResult<T>) -> ServerResult<T> {
        let chosen = self.registry.choose(self, path, Need::Answers);
        let is_hosted = chosen.handles.iter().any(|handle| handle.is_hosted());
        match work(chosen) {
            Err(ServerError::Absent(why)) if is_hosted => match work(self.registry.choose(self, path, Need::Process)) {
                Err(ServerError::Absent(lack)) => Err(ServerError::Absent(format!("{why}, and {lack}"))),
                outcome => outcome,
            },
            outcome => outcome,
        }
    }

    fn ask_first<T>(
        &self,
        path: &WorkPath,
        chosen: Chosen,
        mut ask: impl FnMut(&mut ServerGuard<'_>) -> Result<T, ServerError>,
    ) -> ServerResult<T> {
        let mut reason = chosen.lack;
        for handle in &chosen.handles {
            match self.ask_handle(handle, &mut ask) {
                Ok(answered) => return Ok(answered),
                Err(ServerError::Absent(_)) if reason.is_some() => {}
                Err(why) if matches!(reason, None | Some(ServerError::Absent(_))) => reason = Some(why),
                Err(_) => {}
            }
        }
        Err(reason.unwrap_or_else(|| ServerError::Absent(format!("no language server runs for {path}"))))
    }

    /// Asks again when an editor takes the server back in the middle of it.
    pub fn ask_handle<T>(
        &self,
        handle: &ServerHandle,
        mut ask: impl FnMut(&mut ServerGuard<'_>) -> Result<T, ServerError>,
    ) -> ServerResult<T> {
        let attempt = |_| {
            let mut guard = ServerGuard::begin(self, handle)?;
            let value = ask(&mut guard);
            match guard.was_preempted() {
                true => Err(preempted(handle.name())),
                false => Ok(ServerReply { server: handle.name().to_owned(), value: value?, doubt: guard.doubt() }),
            }
        };
        let mut outcomes = (0..OVERLAY_ATTEMPTS).map(attempt);
        outcomes
            .find(|outcome| !matches!(outcome, Err(ServerError::Preempted(_))))
            .unwrap_or(Err(preempted(handle.name())))
    }

    pub fn file(&self, path: &WorkPath) -> PathBuf {
        self.task.workspace.root.join(path)
    }

    pub fn uri(&self, path: &WorkPath) -> String {
        uri::from_path(&self.file(path))
    }

    /// Whether the file exists, and the agent sees the text that is on disk.
    pub fn is_saved(&self, path: &WorkPath) -> bool {
        !self.task.view.overlay().contains_key(path)
            && self.task.workspace.try_read(path).is_ok_and(|document| !document.is_unsaved())
    }

    /// None for a file outside the workspace.
    pub fn path(&self, file: &Path) -> Option<WorkPath> {
        self.task.workspace.root.resolve(file).ok()
    }
}

const OVERLAY_ATTEMPTS: usize = 3;
const TICK: Duration = Duration::from_millis(100);
const FIRST_REPORT_TICK: u32 = 2;
const TICKS_A_REPORT: u32 = 10;
