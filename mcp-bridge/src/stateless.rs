//! Keeps a daemon session for each host that speaks MCP without one, so that its handles and defaults outlive a request.

use std::sync::{Arc, Mutex, PoisonError};

use pillion_protocol::session::Session;

const KEPT_HOSTS: usize = 32;

/// By the name that each host gives, which is all that tells them apart. The least recently heard comes first.
#[derive(Default)]
pub struct StatelessHosts(Mutex<Vec<(String, Arc<Session>)>>);

impl StatelessHosts {
    pub fn session(&self, name: &str, open: impl FnOnce() -> Arc<Session>) -> Arc<Session> {
        let mut hosts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = hosts.iter().position(|(host, _)| host == name);
        let session = known.map_or_else(open, |index| hosts.remove(index).1);
        hosts.push((name.to_owned(), session.clone()));
        if hosts.len() > KEPT_HOSTS {
            hosts.remove(0);
        }
        session
    }
}
