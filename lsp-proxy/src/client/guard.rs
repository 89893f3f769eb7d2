//! One call's turn at a server: bringing it up to date with the workspace, waiting until it is ready, and asking it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use pillion_workspace::servers::ServerError;
use pillion_workspace::text::Encoding;
use pillion_workspace::{Text, WorkPath};
use serde_json::{Value, json};

use super::handle::{FileScope, Held, HeldDocument, ProjectCheck, ServerHandle, extension};
use super::monitor::Prompt;
use super::query::Query;
use super::{discovery, plugins, published, tsserver};
use crate::editor_provider;
use crate::instance::State;
use crate::instance::session::{Answer, RequestError, Session};
use crate::message::code;
use crate::message::method::EXECUTE_COMMAND;

pub struct ServerGuard<'a> {
    pub query: &'a Query<'a>,
    pub handle: &'a ServerHandle,
    pub file_scope: FileScope,
    /// The monitor's clock when the guard was taken.
    pub arrival: u64,
    /// The monitor's clock just before the last send that changed what the server knows.
    pub last_change: Option<u64>,
    held: MutexGuard<'a, Held>,
    began: Instant,
    /// Opened or changed on arrival, and perhaps not yet read by the server.
    arrived: Vec<WorkPath>,
    dry_run: Option<DryRun>,
    doubt: Option<String>,
}

struct DryRun {
    session: Session,
    documents: BTreeMap<WorkPath, HeldDocument>,
}

impl<'a> ServerGuard<'a> {
    /// Returns once the server runs and has been told of every change, and of the call's overlay.
    pub fn begin(query: &'a Query<'a>, handle: &'a ServerHandle) -> Result<ServerGuard<'a>, ServerError> {
        let name = handle.name();
        match query.wait(start_deadline(query, handle), || format!("{name}: starting"), handle.instance.running()) {
            Some(outcome) => outcome.map_err(|why| stopped(name, &why.message))?,
            None => {
                handle.was_slow.store(true, Ordering::Relaxed);
                return Err(match handle.instance.state() {
                    State::Restarting(why) => stopped(name, &why),
                    _ => ServerError::NotReady(format!("{name} is still starting")),
                });
            }
        }
        let held = loop {
            match handle.held.try_lock_for(Duration::from_millis(100)) {
                Some(held) => break held,
                None if Instant::now() < query.deadline && !query.task.cancellation.is_cancelled() => {}
                None => return Err(ServerError::NotReady(format!("{name} is busy with another call"))),
            }
        };
        let (file_scope, began, arrived) = (handle.file_scope(), Instant::now(), Vec::new());
        let arrival = handle.monitor.status(|status| status.clock);
        let mut guard = ServerGuard {
            query,
            handle,
            file_scope,
            arrival,
            last_change: None,
            held,
            began,
            arrived,
            dry_run: None,
            doubt: None,
        };
        guard.catch_up_on_ignored();
        guard.catch_up();
        guard.overlay()?;
        let unread = |path: &WorkPath| handle.server().reads_from_disk.iter().any(|known| known == extension(path));
        if let Some(path) = plugins::unsaved(query, unread) {
            guard.cast_doubt(format!("{name} reads {path} only once it is saved"));
        }
        Ok(guard)
    }

    /// Waits until the server has loaded the project of `anchor`, which must be open.
    pub fn await_ready(&mut self, anchor: &WorkPath) -> Result<(), ServerError> {
        let deadline = start_deadline(self.query, self.handle);
        let outcome = self.await_loaded(anchor, deadline);
        self.handle.was_slow.store(matches!(outcome, Err(ServerError::NotReady(_))), Ordering::Relaxed);
        outcome
    }

    /// Asks about an open file once the server is ready, and again if it has begun to load meanwhile.
    pub fn ask(&mut self, anchor: &WorkPath, method: &str, params: &Value) -> Result<Answer, ServerError> {
        self.settled(|guard| guard.ask_once(anchor, method, params))
    }

    /// Does `work` a second time if the server turns out to have been loading. Some report progress on every request,
    /// so the second answer stands, in doubt.
    pub fn settled<T>(&mut self, work: impl Fn(&mut Self) -> Result<T, ServerError>) -> Result<T, ServerError> {
        let mut outcome = work(self)?;
        if self.loading().is_some() {
            outcome = work(self)?;
            let doubt = self.loading().map(|loading| format!("{} was still at work ({loading})", self.handle.name()));
            self.doubt = self.doubt.take().or(doubt);
        }
        Ok(outcome)
    }

    pub fn request(&self, method: &str, params: Value) -> Result<Answer, ServerError> {
        self.request_by(self.query.deadline, method, params)
    }

    pub fn request_by(&self, deadline: Instant, method: &str, params: Value) -> Result<Answer, ServerError> {
        let name = self.handle.name();
        match self.query.wait(deadline, || self.doing(), self.session().request(method, params)) {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(RequestError::Server { code, message })) => {
                let lines = message.lines().map(str::trim).filter(|line| !line.is_empty()).take(MAX_MESSAGE_LINES);
                let root =
                    format!("{}{}", self.query.task.workspace.root.as_path().display(), std::path::MAIN_SEPARATOR);
                let message = lines.collect::<Vec<_>>().join(" ").replace(&root, "");
                let message = message.trim_end_matches('.');
                Err(match code {
                    editor_provider::code::NOT_READY if self.handle.is_hosted() => {
                        ServerError::NotReady(format!("{name} {message}"))
                    }
                    editor_provider::code::UNSERVED if self.handle.is_hosted() => {
                        ServerError::Absent(format!("{name} {message}"))
                    }
                    code::METHOD_NOT_FOUND => ServerError::Absent(format!("{name} does not know {method}")),
                    code::CONTENT_MODIFIED
                    | code::SERVER_CANCELLED
                    | code::REQUEST_CANCELLED
                    | code::SERVER_NOT_INITIALIZED => {
                        ServerError::NotReady(format!("{name} gave up on the request ({message})"))
                    }
                    _ => ServerError::Declined(format!("{name} answered: {message}")),
                })
            }
            Some(Err(RequestError::Stopped(why))) => Err(stopped(name, &why)),
            Some(Err(RequestError::Preempted)) => Err(preempted(name)),
            None => Err(self.not_ready("did not answer in time")),
        }
    }

    /// Fails unless the server advertised the capability: some exit on a method that they do not know.
    pub fn require(&self, capability: &str, what: &str) -> Result<(), ServerError> {
        let lacks = || ServerError::Absent(format!("{} does not offer {what}", self.handle.name()));
        self.handle.offers(capability).then_some(()).ok_or_else(lacks)
    }

    /// Opens the file as the agent sees it. False when it has no text.
    pub fn open(&mut self, path: &WorkPath) -> bool {
        let used = self.began;
        if let Some(document) = self.documents_mut().get_mut(path) {
            document.used = used;
            return true;
        }
        let Ok(document) = self.query.task.view.try_read(path) else { return false };
        self.send(path, document.text);
        true
    }

    /// Gives the server this very text, which offsets were computed on.
    pub fn hold(&mut self, path: &WorkPath, text: &Text) {
        let used = self.began;
        match self.documents_mut().get_mut(path) {
            Some(document) if document.text == *text => document.used = used,
            Some(_) => self.change(path, text.clone()),
            None => self.send(path, text.clone()),
        }
    }

    pub fn close(&mut self, path: &WorkPath) {
        self.documents_mut().remove(path);
        self.arrived.retain(|arrived| arrived != path);
        self.session().close(&self.query.file(path));
    }

    /// The text that the server has of a file. `Ok(None)` when it may have read the file otherwise than Pillion does:
    /// the file is now open, and the question must be asked again.
    pub fn text_of(&mut self, path: &WorkPath) -> pillion_workspace::Result<Option<Text>> {
        if let Some(document) = self.documents().get(path) {
            return Ok(Some(document.text.clone()));
        }
        let document = self.query.task.view.read(path)?;
        let is_alike = document.encoding == Encoding::UTF_8 && !document.is_unsaved();
        if is_alike || !self.file_scope.holds(path, &self.query.file(path)) {
            return Ok(Some(document.text));
        }
        self.change(path, document.text);
        Ok(None)
    }

    pub fn was_preempted(&self) -> bool {
        self.dry_run.as_ref().is_some_and(|dry_run| dry_run.session.preempted())
    }

    pub fn session(&self) -> &Session {
        self.dry_run.as_ref().map_or(&self.handle.session, |dry_run| &dry_run.session)
    }

    pub fn documents(&self) -> &BTreeMap<WorkPath, HeldDocument> {
        self.dry_run.as_ref().map_or(&self.held.documents, |dry_run| &dry_run.documents)
    }

    pub fn documents_mut(&mut self) -> &mut BTreeMap<WorkPath, HeldDocument> {
        self.dry_run.as_mut().map_or(&mut self.held.documents, |dry_run| &mut dry_run.documents)
    }

    pub fn last_check(&mut self) -> &mut Option<ProjectCheck> {
        &mut self.held.last_check
    }

    /// Why this guard's answers may be partial.
    pub fn doubt(&self) -> Option<String> {
        let trouble = self.handle.monitor.status(|status| status.trouble.clone());
        self.doubt.clone().or(trouble.map(|trouble| format!("{} reports: {trouble}", self.handle.name())))
    }

    pub fn cast_doubt(&mut self, why: String) {
        self.doubt.get_or_insert(why);
    }

    pub fn loading(&self) -> Option<String> {
        self.handle.monitor.status(|status| self.handle.monitor.loading(status))
    }

    /// For a progress report.
    pub fn doing(&self) -> String {
        format!("{}: {}", self.handle.name(), self.loading().unwrap_or_else(|| "working".to_owned()))
    }

    /// Why a displaced answer is not to be trusted.
    pub fn kept_changing(&self, path: &WorkPath) -> String {
        format!("{path} kept changing while {} answered", self.handle.name())
    }

    pub fn not_ready(&self, otherwise: &str) -> ServerError {
        let state = self.loading().map_or_else(|| otherwise.to_owned(), |loading| format!("is not ready ({loading})"));
        ServerError::NotReady(format!("{} {state}", self.handle.name()))
    }

    fn ask_once(&mut self, anchor: &WorkPath, method: &str, params: &Value) -> Result<Answer, ServerError> {
        self.await_ready(anchor)?;
        if self.handle.server().indexes_when_checked {
            let unread = std::mem::take(&mut self.arrived);
            if published::await_heard(self, &unread, self.query.deadline)? < unread.len() {
                self.doubt = Some(format!("{} has not read every changed file yet", self.handle.name()));
            }
            self.await_ready(anchor)?;
        }
        let answer = self.request(method, params.clone())?;
        if answer.displaced {
            self.cast_doubt(self.kept_changing(anchor));
        }
        tsserver::confirm_alive(self, anchor, self.query.deadline)?;
        Ok(answer)
    }

    fn await_loaded(&mut self, anchor: &WorkPath, deadline: Instant) -> Result<(), ServerError> {
        let (monitor, name) = (&self.handle.monitor, self.handle.name());
        tsserver::confirm_alive(self, anchor, deadline)?;
        if self.handle.is_hosted() {
            self.request_by(
                deadline,
                editor_provider::READY,
                json!({ "textDocument": { "uri": self.query.uri(anchor) } }),
            )?;
        }
        // Some of what ends the wait is only the passing of time, which wakes nobody.
        let loaded = async {
            loop {
                let until = monitor.until(|status| monitor.loading(status).is_none());
                if let Ok(outcome) = tokio::time::timeout(Duration::from_millis(50), until).await {
                    break outcome;
                }
            }
        };
        let outcome = self.query.wait(deadline, || self.doing(), loaded);
        outcome.ok_or_else(|| self.not_ready("is not ready"))?.map_err(|why| stopped(name, &why.message))?;
        match &self.handle.server().consent {
            Some(consent) if monitor.status(|status| status.prompt == Prompt::Declined) => Err(ServerError::Absent(
                format!("{name} has not imported the build, which runs its tool (set {}=1)", consent.variable),
            )),
            _ => Ok(()),
        }
    }

    fn catch_up_on_ignored(&mut self) {
        let pool = &self.query.registry.pool;
        let Some(ignored) = pool.ignored() else { return };
        ignored.catch_up(pool);
        let since = std::mem::replace(&mut self.held.reloaded, Instant::now());
        if let Some(reload) =
            self.handle.server().reload.as_ref().filter(|it| ignored.has_changed(&it.extensions, since))
            && let Err(why) = self.request(EXECUTE_COMMAND, reload.execute.clone())
        {
            self.cast_doubt(format!("packages or generated files changed, and {why}"));
        }
    }

    /// Being told of a change is not having read it, so files that changed are opened with their new text.
    fn catch_up(&mut self) {
        let (workspace, server) = (&self.query.task.workspace, self.handle.server());
        let root = &self.handle.instance.launch().root;
        if server.copied.is_some() && !self.handle.instance.started_by_editor() {
            discovery::refresh_copy(server, root, &discovery::state_folder(workspace.state_folder(), server, root));
        }
        let since = std::mem::replace(&mut self.held.caught_up, self.began);
        let mut changed = self.query.registry.changed_since(since);
        changed
            .retain(|path| self.documents().contains_key(path) || self.file_scope.holds(path, &self.query.file(path)));
        let (mut open, mut closed): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| self.documents().contains_key(path));
        let most = if server.misses_disk_changes { MAX_OPENED } else { MAX_KEPT_OPEN };
        if closed.len() > most && server.misses_disk_changes {
            self.doubt =
                Some(format!("{} files changed at once, and {} may not have read them all", closed.len(), server.name));
        }
        closed.truncate(most);
        // An ignored file gets no revision.
        open.extend(self.documents().keys().filter(|path| workspace.files.stamp(path).is_none()).cloned());
        let unsaved = workspace.unsaved().into_iter().map(|document| document.path);
        open.extend(unsaved.filter(|path| self.file_scope.holds(path, &self.query.file(path))));

        for path in open.into_iter().chain(closed).collect::<BTreeSet<_>>() {
            match workspace.try_read(&path) {
                Ok(document) => self.change(&path, document.text),
                Err(_) => {
                    if server.misses_disk_changes {
                        // Such a server looks at the disk again when a file is closed.
                        self.change(&path, Text::default());
                    }
                    self.close(&path);
                }
            }
        }
    }

    /// From here to the end of the guard, the server sees the overlay and no editor sees its diagnostics.
    fn overlay(&mut self) -> Result<(), ServerError> {
        let overlay = self.query.task.view.overlay().iter();
        let own = overlay.filter(|(path, _)| self.file_scope.holds(path, &self.query.file(path)));
        // A server cannot be told that a file on disk is gone, only that it is empty.
        let texts: Vec<_> = own.map(|(path, text)| (path.clone(), text.clone().unwrap_or_default())).collect();
        if texts.is_empty() {
            return Ok(());
        } else if self.handle.is_hosted() {
            return Err(ServerError::Absent(format!(
                "{} cannot be given a text that is not written",
                self.handle.name()
            )));
        }
        let session = self.handle.instance.attach();
        if !session.begin_dry_run() {
            return Err(preempted(self.handle.name()));
        }
        self.held.documents.values_mut().for_each(|document| document.published_at = None);
        self.dry_run = Some(DryRun { session, documents: BTreeMap::new() });
        let is_kept = |path: &WorkPath| !texts.iter().any(|(overlaid, _)| overlaid == path);
        let kept = self.held.documents.iter().filter(|(path, _)| is_kept(path));
        for (path, text) in kept.map(|(path, document)| (path.clone(), document.text.clone())).collect::<Vec<_>>() {
            self.send(&path, text);
        }
        texts.iter().for_each(|(path, text)| self.change(path, text.clone()));
        Ok(())
    }

    fn change(&mut self, path: &WorkPath, text: Text) {
        let before = self.handle.monitor.status(|status| status.clock);
        self.send(path, text);
        if self.handle.monitor.status(|status| status.was_sent_after(&self.query.file(path), before)) {
            self.last_change = Some(before);
        }
    }

    fn send(&mut self, path: &WorkPath, text: Text) {
        self.session().set_text(&self.query.file(path), &self.file_scope.language_id(path), &text);
        let (used, old) = (self.began, self.documents().get(path).filter(|old| old.text == text));
        let published_at = old.and_then(|old| old.published_at);
        self.documents_mut().insert(path.clone(), HeldDocument { text, used, published_at });
        self.arrived.push(path.clone());
    }
}

impl Drop for ServerGuard<'_> {
    fn drop(&mut self) {
        self.dry_run = None;
        let mut by_age: Vec<_> = self.held.documents.iter().map(|(path, held)| (held.used, path.clone())).collect();
        by_age.sort();
        by_age.truncate(by_age.len().saturating_sub(MAX_KEPT_OPEN));
        // What this call used stays, because the check after an edit wants the same files as the one before it.
        by_age.retain(|(used, _)| *used < self.began);
        by_age.iter().for_each(|(_, path)| self.close(path));
    }
}

/// The most files that one call opens in a server.
pub const MAX_OPENED: usize = 200;
const MAX_KEPT_OPEN: usize = 48;
/// gopls gives the cause of a refusal on the second line; others go on with a stack trace.
const MAX_MESSAGE_LINES: usize = 3;

pub fn stopped(name: &str, why: &str) -> ServerError {
    let why: Vec<&str> = why.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    ServerError::Failed(format!("{name} stopped: {}", why.join(" | ").trim_end_matches('.')))
}

pub fn preempted(name: &str) -> ServerError {
    ServerError::Preempted(name.to_owned())
}

/// A server that takes minutes to load would otherwise hold up every call for the whole wait.
fn start_deadline(query: &Query<'_>, handle: &ServerHandle) -> Instant {
    if handle.was_slow.load(Ordering::Relaxed) && !query.insists { query.within_one(10) } else { query.deadline }
}
