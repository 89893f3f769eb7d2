//! A Node program's tool calls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use napi::bindgen_prelude::PromiseRaw;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Result, Status, Unknown};
use napi_derive::napi;
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Identity, Progress, Role};
use pillion_protocol::{client, root, session};
use serde_json::json;
use tokio::sync::Notify;

use crate::events::EventSource;
use crate::{failure, parse};

/// Weak, so that only the call itself keeps the process alive.
type OnProgress = ThreadsafeFunction<String, Unknown<'static>, String, Status, false, true>;

#[napi]
pub struct Session {
    places: Places,
    name: String,
    environment: Environment,
    /// None once closed.
    calls: Option<Arc<session::Session>>,
}

#[napi]
#[derive(Default)]
pub struct Cancellation {
    asked: Arc<Notify>,
}

#[napi]
impl Session {
    #[napi(constructor)]
    pub fn new(
        program: String,
        root: Option<String>,
        name: String,
        variables: HashMap<String, String>,
    ) -> Result<Self> {
        client::start_daemons_with(PathBuf::from(program));
        let environment: Environment = variables.into_iter().collect();
        let root = root::choose(root.as_deref().map(Path::new), &environment, Path::new("."));
        let root = root.map_err(|error| failure(error.to_string().replace("--root", "connect(root)")))?;
        let places = Places::of(&root, &environment).map_err(failure)?;
        let identity = Identity::new(&name, Role::Agent);
        let calls = session::Session::new(root, identity, environment.clone(), Profile::Named(Vec::new()));
        Ok(Session { places, name, environment, calls: Some(Arc::new(calls)) })
    }

    #[napi(getter)]
    pub fn root(&self) -> String {
        self.places.root.display().to_string()
    }

    /// Gives `{text, data, isError}`, or null when it was cancelled.
    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        tool: String,
        arguments: String,
        cancellation: &Cancellation,
        on_progress: OnProgress,
    ) -> Result<PromiseRaw<'env, Option<String>>> {
        let calls = self.calls.clone().ok_or_else(|| failure("this connection is closed."))?;
        let (arguments, cancelled) = (parse(&arguments)?, cancellation.asked.clone());
        env.spawn_future(async move {
            let report = move |Progress { message, count }| {
                let (done, total) = count.unzip();
                let progress = json!({ "message": message, "done": done, "total": total });
                on_progress.call(progress.to_string(), ThreadsafeFunctionCallMode::NonBlocking);
            };
            let reply = tokio::select! {
                reply = calls.call(&tool, arguments, &report) => reply,
                () = cancelled.notified() => return Ok(None),
            };
            Ok(Some(json!({ "isError": reply.is_error(), "text": reply.text, "data": reply.data }).to_string()))
        })
    }

    #[napi]
    pub fn event_source(&self) -> EventSource {
        EventSource::new(self.places.clone(), &self.name, self.environment.clone())
    }

    #[napi]
    pub fn close(&mut self) {
        self.calls = None;
    }
}

#[napi]
impl Cancellation {
    #[napi(constructor)]
    pub fn new() -> Self {
        Cancellation::default()
    }

    #[napi]
    pub fn cancel(&self) {
        self.asked.notify_one();
    }
}
