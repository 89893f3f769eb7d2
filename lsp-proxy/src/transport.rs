//! Reads frames from a stream, and writes them to one without ever waiting for its reader.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};

use crate::framing::{self, Decoder, Frame};

pub struct Inbox<Reader> {
    reader: Reader,
    decoder: Decoder,
    chunk: Vec<u8>,
}

/// Writes on the sender's own thread while the stream takes it, which saves a wake-up on every round trip. What does
/// not fit is queued for a task. The stream is closed once every clone is dropped.
#[derive(Clone)]
pub struct Outbox(Arc<Sender>);

/// A reader that falls this far behind is cut off, so that it cannot use up the memory.
const MAX_QUEUED_BYTES: usize = framing::MAX_MESSAGE_BYTES + (64 << 20);

impl<Reader: AsyncRead + Unpin> Inbox<Reader> {
    pub fn new(reader: Reader) -> Inbox<Reader> {
        Inbox { reader, decoder: Decoder::default(), chunk: vec![0; framing::READ_BYTES] }
    }

    /// `None` at the end of the stream. Safe to cancel.
    pub async fn next(&mut self) -> Option<Frame> {
        loop {
            if let Some(frame) = self.decoder.next_frame() {
                return Some(frame);
            }
            let length = self.reader.read(&mut self.chunk).await.ok().filter(|length| *length > 0)?;
            self.decoder.push(&self.chunk[..length]);
        }
    }
}

impl Outbox {
    pub fn new(writer: impl AsyncWrite + Send + 'static) -> Outbox {
        let queue = Queue { writer: Some(Box::pin(writer)), bytes: Vec::new(), written: 0 };
        let shared = Arc::new(Shared {
            queue: Mutex::new(queue),
            backlog: Notify::new(),
            status: watch::Sender::new(Status::Idle),
        });
        tokio::spawn(shared.clone().write_backlogs());
        Outbox(Arc::new(Sender { shared, runtime: Handle::current() }))
    }

    pub fn send(&self, body: &str) {
        let shared = &self.0.shared;
        let mut queue = shared.queue.lock();
        if queue.writer.is_none() {
            return;
        }
        let has_backlog = !queue.bytes.is_empty();
        framing::encode(body, &mut queue.bytes);
        if queue.bytes.len() - queue.written > MAX_QUEUED_BYTES {
            tracing::warn!("closed a connection whose reader had stopped");
            queue.close();
        } else if has_backlog {
            return;
        } else {
            let _runtime = self.0.runtime.enter();
            if queue.write(&mut Context::from_waker(Waker::noop())).is_pending() {
                shared.backlog.notify_one();
            }
        }
        shared.report(&queue);
    }

    /// Completes when everything sent so far is written, or never can be.
    pub async fn flushed(&self) {
        let _ = self.0.shared.status.subscribe().wait_for(|status| *status != Status::Behind).await;
    }

    /// Completes when the stream takes no more.
    pub async fn closed(&self) {
        let _ = self.0.shared.status.subscribe().wait_for(|status| *status == Status::Closed).await;
    }

    pub fn close(&self) {
        self.0.shared.close();
    }
}

struct Sender {
    shared: Arc<Shared>,
    runtime: Handle,
}

struct Shared {
    queue: Mutex<Queue>,
    backlog: Notify,
    status: watch::Sender<Status>,
}

struct Queue {
    writer: Option<Pin<Box<dyn AsyncWrite + Send>>>,
    bytes: Vec<u8>,
    written: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Idle,
    Behind,
    Closed,
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.shared.close();
    }
}

impl Shared {
    async fn write_backlogs(self: Arc<Self>) {
        let mut status = self.status.subscribe();
        let write_for_ever = async {
            loop {
                self.backlog.notified().await;
                let write = |context: &mut Context| {
                    let mut queue = self.queue.lock();
                    let progress = queue.write(context);
                    self.report(&queue);
                    progress
                };
                std::future::poll_fn(write).await;
            }
        };
        tokio::select! {
            _ = status.wait_for(|status| *status == Status::Closed) => {}
            () = write_for_ever => {}
        }
    }

    fn close(&self) {
        let mut queue = self.queue.lock();
        queue.close();
        self.report(&queue);
    }

    fn report(&self, queue: &Queue) {
        let now = match queue.writer {
            None => Status::Closed,
            Some(_) if queue.bytes.is_empty() => Status::Idle,
            Some(_) => Status::Behind,
        };
        self.status.send_if_modified(|status| std::mem::replace(status, now) != now);
    }
}

impl Queue {
    fn write(&mut self, context: &mut Context) -> Poll<()> {
        while let Some(writer) = self.writer.as_mut().filter(|_| self.written < self.bytes.len()) {
            match writer.as_mut().poll_write(context, &self.bytes[self.written..]) {
                Poll::Ready(Ok(length @ 1..)) => self.written += length,
                Poll::Ready(_) => self.close(),
                Poll::Pending => {
                    if self.written > self.bytes.len() / 2 {
                        self.bytes.drain(..std::mem::take(&mut self.written));
                    }
                    return Poll::Pending;
                }
            }
        }
        self.bytes.clear();
        self.bytes.shrink_to(framing::READ_BYTES);
        self.written = 0;
        Poll::Ready(())
    }

    fn close(&mut self) {
        *self = Queue { writer: None, bytes: Vec::new(), written: 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn what_a_slow_reader_cannot_take_arrives_later_and_in_order() {
        let (near, far) = tokio::io::duplex(64);
        let (outbox, mut inbox) = (Outbox::new(near), Inbox::new(far));
        (0..1000).for_each(|number| outbox.send(&number.to_string()));
        for number in 0..1000 {
            assert_eq!(inbox.next().await, Some(Frame::Body(number.to_string())));
        }
        outbox.flushed().await;
        drop(outbox);
        assert_eq!(inbox.next().await, None);
    }
}
