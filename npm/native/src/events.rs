//! Reads a workspace's events without starting its daemon, so that a listener never undoes `pillion stop`.

use std::sync::Arc;

use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Result};
use napi_derive::napi;
use pillion_os::Environment;
use pillion_protocol::client;
use pillion_protocol::connection::Connection;
use pillion_protocol::places::Places;
use pillion_protocol::tools::ToolRequest;
use pillion_protocol::tools::activity::Events;
use pillion_protocol::wire::{Action, Hello, Identity, Purpose, Request, Role};
use serde_json::json;
use tokio::sync::Mutex;

use crate::failure;

const PAGE: usize = 100;

#[napi]
pub struct EventSource {
    /// None once closed.
    reader: Option<Arc<Mutex<Reader>>>,
}

struct Reader {
    places: Places,
    hello: Hello,
    connection: Option<Connection>,
    requests_made: u64,
}

impl EventSource {
    pub(crate) fn new(places: Places, name: &str, mut environment: Environment) -> EventSource {
        // Looking for events is none of the agent's calls, and only an agent's arrival would be an event itself.
        environment.set("PILLION_TELEMETRY", "0");
        let hello = Hello::new(Purpose::Requests, Identity::new(format!("{name} (events)"), Role::Person), environment);
        let reader = Reader { places, hello, connection: None, requests_made: 0 };
        EventSource { reader: Some(Arc::new(Mutex::new(reader))) }
    }
}

#[napi]
impl EventSource {
    /// Gives the data of the `events` tool, or null while no daemon runs.
    #[napi]
    pub fn read<'env>(&self, env: &'env Env, after: i64) -> Result<PromiseRaw<'env, Option<String>>> {
        let reader = self.reader.clone().ok_or_else(|| failure("this connection is closed."))?;
        env.spawn_future(async move { reader.lock().await.read(after).await })
    }

    #[napi]
    pub fn close(&mut self) {
        self.reader = None;
    }
}

impl Reader {
    async fn read(&mut self, after: i64) -> Result<Option<String>> {
        if !self.connection.as_ref().is_some_and(Connection::is_open) {
            self.connection = client::connect(&self.places, &self.hello).await.map_err(failure)?.map(Connection::new);
        }
        let Some(connection) = &self.connection else { return Ok(None) };
        self.requests_made += 1;
        let request = Request {
            id: format!("{}-{}", self.hello.client.id, self.requests_made),
            action: Action::Call { tool: Events::NAME.to_owned(), arguments: json!({ "after": after, "limit": PAGE }) },
        };
        match connection.request(&request, &|_| {}).await {
            Ok(reply) if !reply.is_error() => Ok(Some(reply.data.to_string())),
            Ok(reply) if connection.is_open() => Err(failure(reply.text.trim_start_matches("error: "))),
            _ => Ok(None),
        }
    }
}
