//! Follows what one running server says, to know when it is ready and what it has published.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pillion_workspace::{Error, Result};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::flycheck::Runs;
use super::plugins::{self, Entry};
use super::table::{Recheck, Server};
use crate::message::method;
use crate::observer::{Observation, Observer};

pub struct Monitor {
    pub server: Arc<Server>,
    pub created: Instant,
    /// Whether the client that started it allowed what its `consent` prompt asks.
    consented: bool,
    rechecking: AtomicBool,
    status: watch::Sender<Status>,
}

#[derive(Default)]
pub struct Status {
    pub started: Option<Instant>,
    /// Why the process is gone.
    pub stopped: Option<String>,
    signalled: bool,
    /// It has said that it is not quiescent.
    busy: bool,
    /// What it has said is wrong with the project.
    pub trouble: Option<String>,
    pub prompt: Prompt,
    /// The plug-ins that it was told to load, by whichever client.
    pub plugins: Vec<Entry>,
    progress: BTreeMap<String, Progress>,
    /// Orders sends, publications and compiler runs.
    pub clock: u64,
    sent: FxHashMap<PathBuf, Sent>,
    pub published: FxHashMap<PathBuf, Published>,
    /// The clock when the server last published anything.
    pub last_published: u64,
    /// The clock when it was last started, or told anything that may change its diagnostics.
    pub last_told: u64,
    pub runs: Runs,
    /// It has named a version in what it published.
    names_versions: bool,
}

/// Where a `consent` prompt stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Prompt {
    #[default]
    Settled,
    Open,
    Declined,
}

pub struct Published {
    clock: u64,
    version: Option<i32>,
    /// A JSON array.
    pub diagnostics: Arc<str>,
}

/// What the server has published since it was last sent a file's text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heard {
    Nothing,
    /// Something, which could still be about an earlier text.
    Unversioned,
    ThisVersion,
}

impl Monitor {
    pub fn new(server: Arc<Server>, consented: bool) -> Monitor {
        Monitor {
            server,
            created: Instant::now(),
            consented,
            rechecking: AtomicBool::new(false),
            status: watch::Sender::default(),
        }
    }

    /// `read` must not call the instance, which calls this monitor with its own lock held.
    pub fn status<T>(&self, read: impl FnOnce(&Status) -> T) -> T {
        read(&self.status.borrow())
    }

    pub fn update_runs<T>(&self, update: impl FnOnce(&mut Runs) -> T) -> T {
        let mut outcome = None;
        self.status.send_modify(|status| outcome = Some(update(&mut status.runs)));
        outcome.expect("send_modify runs its closure")
    }

    /// Returns once the condition holds, or with the reason why the server stopped.
    pub async fn until(&self, mut condition: impl FnMut(&Status) -> bool) -> Result<()> {
        let mut receiver = self.status.subscribe();
        let status = receiver.wait_for(|status| status.stopped.is_some() || condition(status)).await;
        status.ok().and_then(|status| status.stopped.clone()).map(Error::unavailable).map_or(Ok(()), Err)
    }

    /// What the server is still doing that would make its answers partial.
    pub fn loading(&self, status: &Status) -> Option<String> {
        let Some(started) = status.started else { return Some("starting".into()) };
        if status.prompt == Prompt::Open {
            return Some("waiting for an answer to its import prompt".into());
        }
        let holds_answers = |(token, progress): &(&String, &Progress)| match &self.server.loading {
            Some(parts) => parts.iter().any(|part| token.contains(part) || progress.title.contains(part)),
            None => !progress.title.is_empty(),
        };
        if let Some((_, progress)) = status.progress.iter().find(holds_answers) {
            return Some(progress.describe());
        }
        if self.server.loading.is_none() && started.elapsed() < FIRST_PROGRESS {
            return Some("starting".into());
        }
        let awaits_signal = self.server.ready_after.as_ref().is_some_and(|signal| {
            !status.signalled && signal.or_seconds.is_none_or(|limit| started.elapsed() < Duration::from_secs(limit))
        });
        (awaits_signal || status.busy)
            .then(|| status.progress.values().next().map_or("loading the project".into(), Progress::describe))
    }

    /// Runs `send` with the fields that make the server build an unchanged text again.
    pub fn rechecking<T>(&self, send: impl FnOnce() -> T) -> T {
        self.rechecking.store(true, Ordering::SeqCst);
        let sent = send();
        self.rechecking.store(false, Ordering::SeqCst);
        sent
    }

    fn notified(&self, status: &mut Status, method: &str, params: &str) {
        if let Some(signal) = &self.server.ready_after {
            status.signalled |= signal.notification == method && params.contains(&signal.containing);
        }
        let params = || serde_json::from_str::<Value>(params).unwrap_or_default();
        match method {
            method::PROGRESS => self.progressed(status, &params()),
            "experimental/serverStatus" => {
                let params = params();
                let was_busy = std::mem::replace(&mut status.busy, params["quiescent"] == false);
                match (was_busy, status.busy) {
                    (false, true) => status.runs.spoil(),
                    (true, false) => status.runs.set_off(),
                    _ => {}
                }
                let message = params["message"].as_str().unwrap_or_default();
                let headline = message.lines().next().filter(|_| params["health"] == "error");
                status.trouble = headline.map(|line| line.trim_end_matches('.').to_owned());
                if let Some(compiler) = &self.server.compiler {
                    status.runs.status_reported(compiler, message);
                }
            }
            _ => {}
        }
    }

    fn progressed(&self, status: &mut Status, params: &Value) {
        let (token, value) = (token(params), &params["value"]);
        match value["kind"].as_str() {
            Some("begin") => {
                if self.server.compiler.as_ref().is_some_and(|compiler| token.starts_with(&compiler.progress)) {
                    status.runs.began(&token, status.clock);
                }
                if status.prompt == Prompt::Open {
                    status.prompt = Prompt::Settled;
                }
                let title = value["title"].as_str().unwrap_or_default().to_owned();
                status.progress.insert(token, Progress { title, percentage: value["percentage"].as_u64() });
            }
            Some("report") => {
                if let Some(progress) = status.progress.get_mut(&token) {
                    progress.percentage = value["percentage"].as_u64().or(progress.percentage);
                }
            }
            Some("end") => drop(status.progress.remove(&token)),
            _ => {}
        }
    }

    /// The action that accepts this prompt, if it is the one that needs consent.
    fn accepting_action<'a>(&self, method: &str, params: &'a Value) -> Option<&'a Value> {
        let consent = self.server.consent.as_ref().filter(|_| method == method::PROMPT)?;
        params["actions"]
            .as_array()?
            .iter()
            .find(|action| consent.accept.iter().any(|title| action["title"] == **title))
    }
}

impl Observer for Monitor {
    fn answer(&self, method: &str, params: &Value, editor_attached: bool) -> Option<Value> {
        let accept = self.accepting_action(method, params)?;
        if editor_attached {
            return None;
        }
        let prompt = if self.consented { Prompt::Open } else { Prompt::Declined };
        self.status.send_modify(|status| status.prompt = prompt);
        Some(if self.consented { accept.clone() } else { json!({ "title": self.server.consent.as_ref()?.decline }) })
    }

    fn extra_change_fields(&self) -> Option<Map<String, Value>> {
        let mut fields = self.server.change_fields.clone();
        if let Recheck::Fields(more) = &self.server.recheck
            && self.rechecking.load(Ordering::SeqCst)
        {
            fields.extend(more.clone());
        }
        (!fields.is_empty()).then_some(fields)
    }

    fn needs_change_ranges(&self) -> bool {
        self.server.needs_change_ranges
    }

    fn sending(&self, message: &str) {
        if let Some(plugins) = plugins::listed_in(&self.server, message) {
            self.status.send_modify(|status| status.plugins = plugins);
        }
    }

    fn observe(&self, observation: Observation<'_>) {
        self.status.send_modify(|status| {
            status.clock += 1;
            if is_told(observation) {
                status.last_told = status.clock;
            }
            match observation {
                // What it said before its answer to `initialize` still stands.
                Observation::Started => {
                    status.started = Some(Instant::now());
                    status.stopped = None;
                }
                Observation::Stopped { reason } => {
                    *status = Status { clock: status.clock, stopped: Some(reason.to_owned()), ..Status::default() };
                }
                Observation::Notification { method, params } => self.notified(status, method, params),
                Observation::Request { method: method::CREATE_PROGRESS, params } => {
                    // Work announced under a known token has begun, although the server waits for the reply to say so.
                    let token = token(&serde_json::from_str(params).unwrap_or_default());
                    if self.server.loading.iter().flatten().any(|part| *part == token) {
                        status.progress.entry(token).or_default();
                    }
                }
                // New settings can end a run with no other to follow.
                Observation::Request { method: method::CONFIGURATION, .. } => status.runs.spoil(),
                Observation::Request { method, params } if self.server.consent.is_some() => {
                    let params = serde_json::from_str(params).unwrap_or_default();
                    if self.accepting_action(method, &params).is_some() && status.prompt == Prompt::Settled {
                        status.prompt = Prompt::Open;
                    }
                }
                // One for an older text can overtake one for a newer. gopls calls a closed file version 0.
                Observation::Diagnostics { path, version: Some(version @ 1..), .. }
                    if status.published.get(path).is_some_and(|newer| newer.version > Some(version)) => {}
                Observation::Diagnostics { path, version, diagnostics } => {
                    let published = Published { clock: status.clock, version, diagnostics: diagnostics.into() };
                    let earlier = status.published.insert(path.to_owned(), published);
                    let longer = earlier.filter(|earlier| earlier.diagnostics.len() > diagnostics.len());
                    status.runs.published(longer.map(|longer| longer.clock), status.clock);
                    status.last_published = status.clock;
                    status.names_versions |= version.is_some();
                }
                Observation::TextSent { path, version } => {
                    status.sent.insert(path.to_owned(), Sent { clock: status.clock, time: Instant::now(), version });
                }
                Observation::Closed { path } => drop(status.sent.remove(path)),
                Observation::Saved => status.runs.set_off(),
                Observation::FilesChanged => status.runs.files_changed(),
                Observation::EditorNotified { method } => status.runs.editor_notified(method),
                Observation::Request { .. } => {}
            }
        });
    }
}

impl Status {
    pub fn heard(&self, path: &Path) -> Heard {
        match (self.sent.get(path), self.published.get(path)) {
            (Some(sent), Some(published)) if published.clock > sent.clock => match published.version {
                Some(version) if version == sent.version => Heard::ThisVersion,
                Some(_) => Heard::Nothing,
                None => Heard::Unversioned,
            },
            _ => Heard::Nothing,
        }
    }

    /// Whether an answer with no version may still come for a text that was sent within this long.
    pub fn is_owed(&self, path: &Path, within: Duration) -> bool {
        let is_recent = self.sent.get(path).is_some_and(|sent| sent.time.elapsed() < within);
        !self.names_versions && is_recent && self.heard(path) == Heard::Nothing
    }

    /// Whether the server was last sent this file's text after the clock stood at `since`.
    pub fn was_sent_after(&self, path: &Path, since: u64) -> bool {
        self.sent.get(path).is_some_and(|sent| sent.clock > since)
    }

    pub fn has_published_after(&self, path: &Path, since: u64) -> bool {
        self.published.get(path).is_some_and(|published| published.clock > since)
    }

    pub fn has_progress(&self, token_prefix: &str) -> bool {
        self.progress.keys().any(|token| token.starts_with(token_prefix))
    }
}

/// How long after its start a server with no known signal may still announce that it is loading.
const FIRST_PROGRESS: Duration = Duration::from_millis(300);

#[derive(Default)]
struct Progress {
    title: String,
    percentage: Option<u64>,
}

impl Progress {
    fn describe(&self) -> String {
        let title = if self.title.is_empty() { "indexing" } else { self.title.trim_end_matches(['…', '.']) };
        match self.percentage.filter(|&percentage| percentage > 0) {
            Some(percentage) => format!("{title}, {percentage}%"),
            None => title.to_owned(),
        }
    }
}

struct Sent {
    clock: u64,
    time: Instant,
    version: i32,
}

fn is_told(observation: Observation<'_>) -> bool {
    match observation {
        Observation::Notification { .. } | Observation::Diagnostics { .. } => false,
        Observation::Request { method, .. } => method == method::CONFIGURATION,
        _ => true,
    }
}

fn token(params: &Value) -> String {
    params["token"].as_str().map_or_else(|| params["token"].to_string(), String::from)
}
