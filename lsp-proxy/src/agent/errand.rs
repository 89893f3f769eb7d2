//! One tool call's business with servers: its client's configuration, its deadline, and waiting without hanging.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pillion_workspace::servers::{Answered, Asked, Unanswered};
use pillion_workspace::{Call, WorkPath};

use super::discovery::Discovery;
use super::roster::{Chosen, Need, Roster};
use super::seat::Seat;
use super::table::Table;
use super::visit::{Visit, preempted};
use crate::uri;

pub struct Errand<'a> {
    pub roster: &'a Roster,
    pub call: &'a Call,
    pub table: Arc<Table>,
    pub deadline: Instant,
    /// There is no lesser answer to give, so it waits in full even for a server that has kept others waiting.
    pub insists: bool,
}

impl<'a> Errand<'a> {
    pub fn new(roster: &'a Roster, call: &'a Call, began: Instant) -> Result<Errand<'a>, Unanswered> {
        let table = Table::load(&call.caller.environment).map_err(Unanswered::Failed)?;
        // The check after an edit gets some time even when the one before it took all.
        let deadline = (began + table.patience).max(Instant::now() + table.patience / 4);
        Ok(Errand { roster, call, table, deadline, insists: false })
    }

    pub fn insisting(self) -> Errand<'a> {
        Errand { insists: true, ..self }
    }

    pub fn discovery(&self) -> Discovery<'_> {
        let (root, environment) = (self.call.workspace.root.as_path(), &self.call.caller.environment);
        Discovery { table: &self.table, root, environment }
    }

    /// The end of a wait that is worth only this fraction of the call's patience.
    pub fn within_one(&self, parts: u32) -> Instant {
        self.deadline.min(Instant::now() + self.table.patience / parts)
    }

    /// None at the deadline, or when the call is cancelled. Meanwhile the caller is told what it is waiting for.
    pub fn wait<T>(&self, deadline: Instant, doing: impl Fn() -> String, future: impl Future<Output = T>) -> Option<T> {
        self.roster.pool.runtime().block_on(async {
            let mut future = std::pin::pin!(future);
            for tick in 0_u32.. {
                let step = deadline.saturating_duration_since(Instant::now()).min(TICK);
                if let Ok(value) = tokio::time::timeout(step, &mut future).await {
                    return Some(value);
                }
                if Instant::now() >= deadline || self.call.cancellation.is_cancelled() {
                    break;
                }
                if tick % TICKS_A_REPORT == FIRST_REPORT_TICK {
                    self.call.progress(doing(), None);
                }
            }
            None
        })
    }

    /// The answer of the first of the file's servers that gives one; otherwise the most telling reason.
    pub fn ask<T>(&self, path: &WorkPath, mut ask: impl FnMut(&mut Visit<'_>) -> Result<T, Unanswered>) -> Asked<T> {
        self.with_servers(path, |chosen| self.ask_first(path, chosen, &mut ask))
    }

    /// Does `work` with the file's servers, and again with a process when an editor turns out to have no answer.
    pub fn with_servers<T>(&self, path: &WorkPath, mut work: impl FnMut(Chosen) -> Asked<T>) -> Asked<T> {
        let chosen = self.roster.choose(self, path, Need::Answers);
        let is_hosted = chosen.seats.iter().any(|seat| seat.is_hosted());
        match work(chosen) {
            Err(Unanswered::Absent(why)) if is_hosted => match work(self.roster.choose(self, path, Need::Process)) {
                Err(Unanswered::Absent(lack)) => Err(Unanswered::Absent(format!("{why}, and {lack}"))),
                outcome => outcome,
            },
            outcome => outcome,
        }
    }

    fn ask_first<T>(
        &self,
        path: &WorkPath,
        chosen: Chosen,
        mut ask: impl FnMut(&mut Visit<'_>) -> Result<T, Unanswered>,
    ) -> Asked<T> {
        let mut reason = chosen.lack;
        for seat in &chosen.seats {
            match self.ask_seat(seat, &mut ask) {
                Ok(answered) => return Ok(answered),
                Err(Unanswered::Absent(_)) if reason.is_some() => {}
                Err(why) if matches!(reason, None | Some(Unanswered::Absent(_))) => reason = Some(why),
                Err(_) => {}
            }
        }
        Err(reason.unwrap_or_else(|| Unanswered::Absent(format!("no language server runs for {path}"))))
    }

    /// Asks again when an editor takes the server back in the middle of it.
    pub fn ask_seat<T>(&self, seat: &Seat, mut ask: impl FnMut(&mut Visit<'_>) -> Result<T, Unanswered>) -> Asked<T> {
        let attempt = |_| {
            let mut visit = Visit::begin(self, seat)?;
            let value = ask(&mut visit);
            match visit.was_preempted() {
                true => Err(preempted(seat.name())),
                false => Ok(Answered { server: seat.name().to_owned(), value: value?, doubt: visit.doubt() }),
            }
        };
        let mut outcomes = (0..OVERLAY_ATTEMPTS).map(attempt);
        outcomes
            .find(|outcome| !matches!(outcome, Err(Unanswered::Preempted(_))))
            .unwrap_or(Err(preempted(seat.name())))
    }

    pub fn file(&self, path: &WorkPath) -> PathBuf {
        self.call.workspace.root.join(path)
    }

    pub fn uri(&self, path: &WorkPath) -> String {
        uri::from_path(&self.file(path))
    }

    /// Whether the file exists, and the agent sees the text that is on disk.
    pub fn is_saved(&self, path: &WorkPath) -> bool {
        !self.call.view.overlay().contains_key(path)
            && self.call.workspace.try_read(path).is_ok_and(|document| !document.is_unsaved())
    }

    /// None for a file outside the workspace.
    pub fn path(&self, file: &Path) -> Option<WorkPath> {
        self.call.workspace.root.resolve(file).ok()
    }
}

const OVERLAY_ATTEMPTS: usize = 3;
const TICK: Duration = Duration::from_millis(100);
const FIRST_REPORT_TICK: u32 = 2;
const TICKS_A_REPORT: u32 = 10;
