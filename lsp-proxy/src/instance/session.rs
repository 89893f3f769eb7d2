//! An agent's session with a server: a client inside the daemon, with its own text of each document that it opens.
//!
//! Before each of its requests the server gets the session's text of every document that it has open, and of each other
//! open document the last unsaved text, or else the file's.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::instance::{Instance, unique_number};
use crate::message::method::CANCEL;
use crate::message::{self, Message, code};
pub use crate::multiplexer::RequestError;
use crate::multiplexer::{ClientId, Event, RawAnswer, TextEvent};
use crate::{json, uri};

/// Dropping it closes its documents and ends its dry run.
pub struct Session {
    instance: Arc<Instance>,
    client: ClientId,
}

#[derive(Debug)]
pub struct Answer {
    pub result: Value,
    /// Each `WorkspaceEdit` that the server asked to have applied during this command. It was told that they were.
    pub edits: Vec<Value>,
    /// The answer may be about another client's text of the document, although it was asked for again.
    pub displaced: bool,
}

/// The pauses before asking again when the server says that its content changed under a request.
const RETRY_PAUSES_MS: [u64; 6] = [0, 20, 50, 100, 250, 500];

impl Session {
    pub(crate) fn new(instance: Arc<Instance>) -> Session {
        let client = ClientId(unique_number());
        instance.handle(Event::AgentJoined { client });
        Session { instance, client }
    }

    /// Opens or changes a document.
    pub fn set_text(&self, path: &Path, language_id: &str, text: &str) {
        let (uri, text) = (uri::from_path(path), self.instance.rope_of(path, text));
        let mut inner = self.instance.inner.lock();
        let event = if inner.multiplexer.has_open(self.client, &uri) {
            TextEvent::Changed { version: 0, text, message: None }
        } else {
            TextEvent::Opened { language_id: language_id.to_owned(), version: 0, text, disk: None, behind: false }
        };
        self.instance.dispatch(&mut inner, Event::Text { client: self.client, uri, event });
    }

    /// Sends the same text again under a new version.
    pub fn touch(&self, path: &Path) {
        self.text_event(path, TextEvent::Touched);
    }

    pub fn save(&self, path: &Path) {
        self.text_event(path, TextEvent::Saved);
    }

    pub fn close(&self, path: &Path) {
        self.text_event(path, TextEvent::Closed);
    }

    pub fn notify(&self, method: &str, params: Value) {
        let message = Message::built(message::notification(method, params));
        self.instance.handle(Event::Message { client: self.client, message });
    }

    /// Waits through a start or restart of the server. Dropping the future cancels the request.
    pub async fn request(&self, method: &str, params: Value) -> Result<Answer, RequestError> {
        let mut pauses = RETRY_PAUSES_MS.iter();
        loop {
            match self.ask(method, &params).await {
                Err(RequestError::Server { code: code::CONTENT_MODIFIED | code::SERVER_CANCELLED, .. })
                    if let Some(pause) = pauses.next() =>
                {
                    tokio::time::sleep(Duration::from_millis(*pause)).await;
                }
                outcome => {
                    return outcome.map(|answer| Answer {
                        result: json::parse(&answer.result).unwrap_or_default(),
                        edits: answer.edits.iter().filter_map(|edit| json::parse(edit)).collect(),
                        displaced: answer.displaced,
                    });
                }
            }
        }
    }

    /// Makes this session's texts an overlay whose diagnostics no editor sees. False while another session's is on.
    ///
    /// Any other client's request or change pre-empts it: its documents are closed, and its requests fail.
    pub fn begin_dry_run(&self) -> bool {
        let mut inner = self.instance.inner.lock();
        self.instance.dispatch(&mut inner, Event::DryRunBegan { client: self.client });
        inner.multiplexer.is_dry_running(self.client)
    }

    pub fn preempted(&self) -> bool {
        self.instance.inner.lock().multiplexer.was_preempted(self.client)
    }

    fn text_event(&self, path: &Path, event: TextEvent) {
        self.instance.handle(Event::Text { client: self.client, uri: uri::from_path(path), event });
    }

    async fn ask(&self, method: &str, params: &Value) -> Result<RawAnswer, RequestError> {
        let pending = Pending { session: self, id: unique_number() as i64 };
        let message = Message::built(message::request(pending.id, method, params));
        let (sender, answer) = oneshot::channel();
        {
            let mut inner = self.instance.inner.lock();
            inner.answers.insert(pending.id, sender);
            inner.last_used = Instant::now();
            self.instance.dispatch(&mut inner, Event::Message { client: self.client, message });
        }
        answer.await.unwrap_or_else(|_| Err(RequestError::Stopped("the server is gone".to_owned())))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.instance.leave(self.client);
    }
}

/// Cancels a request that is dropped before its answer.
struct Pending<'a> {
    session: &'a Session,
    id: i64,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let was_unanswered = self.session.instance.inner.lock().answers.remove(&self.id).is_some();
        if was_unanswered {
            self.session.notify(CANCEL, json!({ "id": self.id }));
        }
    }
}
