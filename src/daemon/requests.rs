//! Serves one connection's requests, each on a thread of its own.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_analysis::index;
use pillion_core::reply::Answer;
use pillion_core::tools::{self, Invocation};
use pillion_core::{hooks, memory};
use pillion_os as os;
use pillion_protocol::VERSION;
use pillion_protocol::wire::{self, Action, Hello, Reply, Request, Response};
use pillion_workspace::{Caller, Cancellation};
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use super::{Daemon, ExitReason, status};

/// A call that takes longer may have used much memory, and tidying up costs little beside it.
const LONG_CALL: Duration = Duration::from_secs(1);
/// Many short calls leave as much behind, in the heaps of the threads that ran them.
const CALLS_BETWEEN_TIDYING: usize = 256;
static CALLS: AtomicUsize = AtomicUsize::new(1);

struct Requests {
    daemon: Arc<Daemon>,
    caller: Arc<Caller>,
    responses: mpsc::UnboundedSender<Response>,
    running: Mutex<HashMap<String, Cancellation>>,
}

pub async fn serve(daemon: &Arc<Daemon>, hello: Hello, stream: os::Stream) {
    let (reader, mut writer) = tokio::io::split(stream);
    let (responses, mut queued) = mpsc::unbounded_channel();
    let caller = daemon.workspace.connect(hello.client, hello.environment);
    let requests = Arc::new(Requests { daemon: daemon.clone(), caller, responses, running: Mutex::default() });
    let read = async {
        let mut reader = BufReader::new(reader);
        loop {
            match wire::receive(&mut reader).await {
                Ok(Some(request)) => requests.start(request),
                Err(error) if error.kind() == ErrorKind::InvalidData => return Some(error),
                Ok(None) | Err(_) => return None,
            }
        }
    };
    let write = async {
        loop {
            tokio::select! {
                biased;
                Some(response) = queued.recv() => drop(writer.write_all(&encode(response)).await),
                departure = daemon.departed() => return departure,
            }
        }
    };
    let last_word = tokio::select! {
        fault = read => fault.map(|error| {
            Response::Done { id: String::new(), reply: Reply::wrong_usage(format!("a malformed request: {error}.")) }
        }),
        departure = write => (departure == ExitReason::Stopped).then_some(Response::Stopped),
    };
    requests.running.lock().values().for_each(Cancellation::cancel);
    if let Some(response) = last_word {
        let _ = writer.write_all(&encode(response)).await;
    }
}

impl Requests {
    fn start(self: &Arc<Self>, Request { id, action }: Request<Value>) {
        let action = match serde_json::from_value(action) {
            Ok(action) => action,
            Err(error) => {
                let problem =
                    format!("Pillion {VERSION} does not know this request ({error}). `pillion restart` replaces it.");
                return self.finish(id, Reply::wrong_usage(problem));
            }
        };
        let services = self.daemon.services.clone();
        match action {
            Action::Cancel => self.running.lock().get(&id).into_iter().for_each(Cancellation::cancel),
            Action::Call { tool, arguments } => {
                self.on_a_thread(id, move |invocation| tools::call(&services, invocation, &tool, arguments));
            }
            Action::Status { verbose } => {
                let daemon = self.daemon.clone();
                self.on_a_thread(id, move |invocation| status::report(&daemon, invocation, verbose));
            }
            Action::Index => self.on_a_thread(id, move |invocation| {
                tools::run(&services, invocation, |call| {
                    index::wait(call)?;
                    let status = index::status(&call.host);
                    Ok(Reply::success(format!("index: {status}"), json!(status)))
                })
            }),
            Action::Hook(event) => {
                let proxy = self.daemon.proxy.clone();
                self.on_a_thread(id, move |invocation| {
                    let reply = tools::run(&services, invocation, |call| hooks::handle(call, event));
                    proxy.tick();
                    reply
                });
            }
            Action::Reset { all } => self.on_a_thread(id, move |invocation| {
                tools::run(&services, invocation, |call| Ok(memory::reset(call, all)?.to_reply()))
            }),
            Action::Restart { server: Some(name) } => {
                let requests = self.clone();
                tokio::spawn(async move {
                    let restarted = requests.daemon.proxy.restart(Some(&name)).await.map(|names| {
                        Reply::success(format!("restarted {}", names.join(", ")), json!({ "restarted": names }))
                    });
                    requests.finish(id, restarted.unwrap_or_else(Reply::failure));
                });
            }
            Action::Restart { server: None } => {
                self.finish(id, Reply::success("restarting", json!({})));
                self.daemon.depart(ExitReason::Replaced);
            }
            Action::Stop => {
                self.finish(id, status::farewell(&self.daemon, &self.caller));
                self.daemon.depart(ExitReason::Stopped);
            }
        }
    }

    fn on_a_thread(self: &Arc<Self>, id: String, work: impl FnOnce(Invocation) -> Reply + Send + 'static) {
        let (responses, progress_id) = (self.responses.clone(), id.clone());
        let invocation = Invocation {
            caller: self.caller.clone(),
            id: id.clone(),
            cancellation: Cancellation::default(),
            on_progress: Arc::new(move |progress| {
                let _ = responses.send(Response::Progress { id: progress_id.clone(), progress });
            }),
        };
        self.running.lock().insert(id.clone(), invocation.cancellation.clone());
        let requests = self.clone();
        tokio::spawn(async move {
            let _ = requests.daemon.settled.subscribe().wait_for(|is_settled| *is_settled).await;
            let started = Instant::now();
            let reply = tokio::task::spawn_blocking(move || work(invocation)).await;
            requests.finish(id, reply.unwrap_or_else(|_| Reply::failure("Pillion hit a bug in this request.")));
            if CALLS.fetch_add(1, Ordering::Relaxed).is_multiple_of(CALLS_BETWEEN_TIDYING)
                || started.elapsed() > LONG_CALL
            {
                tokio::task::spawn_blocking(os::return_free_memory);
            }
        });
    }

    fn finish(&self, id: String, reply: Reply) {
        self.running.lock().remove(&id);
        let _ = self.responses.send(Response::Done { id, reply });
    }
}

fn encode(response: Response) -> Vec<u8> {
    match (wire::encode(&response), response) {
        (Err(error), Response::Done { id, .. }) => {
            encode(Response::Done { id, reply: Reply::failure(format!("{error}. Ask for less, or lower `budget`.")) })
        }
        (encoded, _) => encoded.unwrap_or_default(),
    }
}
