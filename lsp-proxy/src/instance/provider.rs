//! Runs an instance whose server is an editor's providers.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedReceiver;

use super::Instance;
use super::supervisor::Order;
use crate::editor_provider::Host;
use crate::framing::{self, Frame};
use crate::message;
use crate::transport::{Inbox, Outbox};

/// Tells the editor to restart the servers behind its providers.
const RESTART: &str = "pillion/restart";

/// Passes the instance's messages to the editor, and returns when it has retired. The editor's answers reach the
/// instance through its connection.
pub(crate) async fn supervise(instance: Arc<Instance>, host: Arc<Host>, mut orders: UnboundedReceiver<Order>) {
    loop {
        let (writer, reader) = tokio::io::duplex(framing::READ_BYTES);
        instance.server_spawned(Outbox::new(writer), None);
        let mut inbox = Inbox::new(reader);
        while let Some(Frame::Body(body)) = inbox.next().await {
            host.link.send(&body);
        }
        // Every order closes the stream.
        loop {
            match orders.recv().await {
                Some(Order::Restart) => break host.link.send(&message::notification(RESTART, "null")),
                Some(Order::Abandon(_)) => {}
                Some(Order::Retire) | None => return,
            }
        }
    }
}
