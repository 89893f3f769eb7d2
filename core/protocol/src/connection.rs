//! One stream to a daemon: matches responses to requests, and cancels those that are dropped.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use pillion_os as os;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use crate::lock;
use crate::wire::{self, Action, Progress, Reply, Request, Response};

/// One stream to a daemon, with any number of requests in flight.
pub struct Connection {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    pending: Arc<Mutex<Pending>>,
}

/// The connection ended before the reply came.
#[derive(Debug)]
pub struct Disconnected;

/// None once the stream has ended.
type Pending = Option<HashMap<String, mpsc::UnboundedSender<Response>>>;

pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Send + Sync);

impl Connection {
    pub fn new(stream: os::Stream) -> Connection {
        let (reader, mut writer) = tokio::io::split(stream);
        let (outgoing, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        let pending = Arc::new(Mutex::new(Some(HashMap::new())));
        let waiting: Arc<Mutex<Pending>> = pending.clone();
        tokio::spawn(async move {
            let write = async {
                while let Some(message) = queued.recv().await {
                    let _ = writer.write_all(&message).await;
                }
            };
            let read = async {
                let mut reader = BufReader::new(reader);
                while let Ok(Some(response)) = wire::receive::<Response>(&mut reader).await {
                    deliver(&mut lock(&waiting), response);
                }
            };
            tokio::select! { () = write => {}, () = read => {} }
            *lock(&waiting) = None;
        });
        Connection { outgoing, pending }
    }

    /// Dropping the future cancels the request.
    pub async fn request(&self, request: &Request, on_progress: OnProgress<'_>) -> Result<Reply, Disconnected> {
        let message = match wire::encode(request) {
            Ok(message) => message,
            Err(error) => return Ok(Reply::failure(format!("{error}. Send it in smaller parts."))),
        };
        let (sender, mut responses) = mpsc::unbounded_channel();
        lock(&self.pending).as_mut().ok_or(Disconnected)?.insert(request.id.clone(), sender);
        let _cancel = CancelOnDrop { connection: self, id: &request.id };
        self.outgoing.send(message).map_err(|_| Disconnected)?;
        loop {
            match responses.recv().await.ok_or(Disconnected)? {
                Response::Progress { progress, .. } => on_progress(progress),
                Response::Done { reply, .. } => return Ok(reply),
                Response::Stopped => {
                    return Ok(Reply::failure(
                        "`pillion stop` ended the daemon during this call. Call again to start it.",
                    ));
                }
            }
        }
    }

    pub fn is_open(&self) -> bool {
        lock(&self.pending).is_some()
    }
}

struct CancelOnDrop<'a> {
    connection: &'a Connection,
    id: &'a str,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let unanswered = lock(&self.connection.pending).as_mut().and_then(|pending| pending.remove(self.id));
        if unanswered.is_some()
            && let Ok(message) = wire::encode(&Request { id: self.id.to_owned(), action: Action::Cancel })
        {
            let _ = self.connection.outgoing.send(message);
        }
    }
}

fn deliver(pending: &mut Pending, response: Response) {
    let Some(waiting) = pending else { return };
    let receivers = match &response {
        Response::Progress { id, .. } => Vec::from_iter(waiting.get(id).cloned()),
        Response::Done { id, .. } => Vec::from_iter(waiting.remove(id)),
        Response::Stopped => pending.take().into_iter().flat_map(HashMap::into_values).collect(),
    };
    if let Some((last, others)) = receivers.split_last() {
        others.iter().for_each(|receiver| drop(receiver.send(response.clone())));
        let _ = last.send(response);
    }
}
