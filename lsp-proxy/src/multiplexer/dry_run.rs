//! Lends the server to an agent for texts that exist nowhere else, without any editor noticing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use super::diagnostics::Report;
use super::{ClientId, Multiplexer, Output, RequestError, Tick, Timer};

#[derive(Default)]
pub struct DryRun {
    agent: Option<ClientId>,
    /// When the last dry run ended, while its diagnostics may still arrive.
    fading_since: Option<Tick>,
    last_ended: Tick,
    /// The documents that the current dry run has changed.
    overlaid: BTreeSet<String>,
    /// The latest versions that carried a dry run's text.
    versions: VecDeque<Tick>,
    /// The latest diagnostics of each file that no editor was shown, and whether they came during the dry run itself.
    withheld: BTreeMap<String, (Report, bool)>,
    refreshes: BTreeSet<String>,
}

/// gopls diagnoses the packages that depend on a change one second after it.
const FADES_AFTER: Duration = Duration::from_millis(1500);

/// Diagnostics that came during a dry run and were not replaced in this long had nothing to do with it.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(15);

const REMEMBERED_VERSIONS: usize = 1024;

impl DryRun {
    pub fn is_on(&self) -> bool {
        self.agent.is_some()
    }

    pub fn is_run_by(&self, client: Option<ClientId>) -> bool {
        self.is_on() && self.agent == client
    }

    pub fn text_sent(&mut self, uri: &str, version: Tick, cause: Option<ClientId>) {
        if self.is_run_by(cause) {
            self.overlaid.insert(uri.to_owned());
            if self.versions.len() == REMEMBERED_VERSIONS {
                self.versions.pop_front();
            }
            self.versions.push_back(version);
        }
    }

    /// Gives the report back if editors may see it now.
    pub fn screen(&mut self, uri: &str, report: Report) -> Option<Report> {
        if report.version.is_some_and(|version| self.versions.contains(&version)) || self.overlaid.contains(uri) {
            return None;
        }
        let is_clear = |ended| report.is_empty || report.version.is_some_and(|version| version > ended);
        if self.is_on() || !self.fading_since.is_none_or(is_clear) {
            self.withheld.insert(uri.to_owned(), (report, self.is_on()));
            return None;
        }
        self.withheld.remove(uri);
        Some(report)
    }

    /// An editor would answer a refresh with a request, and so end the dry run.
    pub fn withhold_refresh(&mut self, method: &str) -> bool {
        if self.is_on() {
            self.refreshes.insert(method.to_owned());
        }
        self.is_on()
    }
}

impl Multiplexer {
    pub fn is_dry_running(&self, agent: ClientId) -> bool {
        self.dry_run.is_run_by(Some(agent))
    }

    pub fn was_preempted(&self, agent: ClientId) -> bool {
        self.agents.get(&agent) == Some(&true)
    }

    pub(super) fn begin_dry_run(&mut self, agent: ClientId) {
        if !self.dry_run.is_on() && self.agents.get(&agent) == Some(&false) {
            self.dry_run.agent = Some(agent);
        }
    }

    pub(super) fn preempt_dry_run_for(&mut self, client: ClientId) {
        if !self.is_dry_running(client) {
            self.preempt_dry_run();
        }
    }

    pub(super) fn preempt_dry_run(&mut self) {
        let Some(agent) = self.dry_run.agent else { return };
        self.agents.insert(agent, true);
        let mut requests: Vec<_> =
            self.waiting.iter().map(|request| (request.client, request.message.numeric_id())).collect();
        requests.extend(self.in_flight.values().map(|request| (request.client, request.message.numeric_id())));
        for id in requests.into_iter().filter(|(client, _)| *client == Some(agent)).filter_map(|(_, id)| id) {
            self.outputs.push(Output::ToAgent { id, outcome: Err(RequestError::Preempted) });
        }
        self.waiting.retain(|request| request.client != Some(agent));
        self.cancel_where(|request| request.client == Some(agent));
        self.in_flight.retain(|_, request| request.client != Some(agent));
        self.end_dry_run_of(agent);
    }

    pub(super) fn end_dry_run_of(&mut self, agent: ClientId) {
        if self.dry_run.agent.take_if(|running| *running == agent).is_none() {
            return;
        }
        let ended = self.tick();
        (self.dry_run.fading_since, self.dry_run.last_ended) = (Some(ended), ended);
        let overlaid = std::mem::take(&mut self.dry_run.overlaid);
        self.close_documents_of(agent);
        // A real text that the dry run sent must leave that version, whose diagnostics are dropped.
        for uri in overlaid {
            let sent = self.documents.get(&uri).and_then(|document| document.sent.back());
            if let Some((_, snapshot)) = sent.filter(|(version, _)| *version < ended).cloned() {
                self.send_text(&uri, snapshot, None, None);
            }
        }
        for method in std::mem::take(&mut self.dry_run.refreshes) {
            self.refresh(&method);
        }
        self.schedule_pull();
        self.wake(FADES_AFTER, Timer::DryRunFaded(ended));
        self.wake(FORGOTTEN_AFTER, Timer::DryRunForgotten(ended));
    }

    /// Shows the diagnostics that came after the dry run, or with `all`, those that came during it too.
    pub(super) fn release_withheld(&mut self, ended: Tick, all: bool) {
        if self.dry_run.is_on() || self.dry_run.last_ended != ended {
            return;
        }
        self.dry_run.fading_since = None;
        let released: Vec<_> = self.dry_run.withheld.extract_if(.., |_, (_, during)| all || !*during).collect();
        for (uri, (report, _)) in released {
            self.record_pushed(&uri, report);
        }
    }
}
