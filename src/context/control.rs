//! `status`, `stop` and `restart`: the commands that are about the daemon itself.

use pillion_os as os;
use pillion_protocol::client::{self, ConnectError};
use pillion_protocol::connection::Connection;
use pillion_protocol::places::{self, Places};
use pillion_protocol::wire::{Action, Hello, Purpose, Reply, Request};
use serde_json::json;

use super::Context;

pub async fn status(context: &Context, verbose: bool) -> Result<Reply, Reply> {
    let running = ask_if_running(context, Action::Status { verbose }).await?.map_err(Reply::failure)?;
    let (root, log) = (context.root.display().to_string(), context.places()?.log().display().to_string());
    Ok(running.unwrap_or_else(|| {
        let text = format!("not running for {root}\nlog: {log}");
        Reply::success(text, json!({ "running": false, "pid": null, "root": root, "servers": [], "log": log }))
    }))
}

pub async fn stop(context: &Context) -> Result<Reply, Reply> {
    let places = context.places()?;
    let pid = places::daemon_pid(&places.state);
    let reply = match (ask_if_running(context, Action::Stop).await?, pid) {
        (Ok(Some(reply)), _) => reply,
        (Err(_), Some(pid)) => {
            os::kill_process(pid);
            Reply::success(format!("killed the daemon (pid {pid}), which did not answer"), json!({ "stopped": true }))
        }
        // It is starting or leaving, or its socket was deleted.
        (Ok(None), Some(pid)) => {
            Reply::success(format!("stopped the daemon (pid {pid})"), json!({ "stopped": true, "pid": pid }))
        }
        (_, None) => {
            return Ok(Reply::success(
                format!("not running for {}", context.root.display()),
                json!({ "stopped": false }),
            ));
        }
    };
    wait_until_gone(&places, pid).await;
    Ok(reply)
}

pub async fn restart(context: &Context, server: Option<String>) -> Result<Reply, Reply> {
    if server.is_some() {
        let reply = ask_if_running(context, Action::Restart { server }).await?.map_err(Reply::failure)?;
        return reply.ok_or_else(|| Reply::failure("no daemon runs, so no server does. The next call starts both."));
    }
    let places = context.places()?;
    let pid = places::daemon_pid(&places.state);
    if let (Err(ConnectError::Silent), Some(pid)) = (ask_if_running(context, Action::Restart { server }).await?, pid) {
        os::kill_process(pid);
    }
    wait_until_gone(&places, pid).await;
    let status = context.request(Action::Status { verbose: false }).await;
    if status.is_error() {
        return Err(status);
    }
    Ok(Reply::success(format!("restarted the daemon (pid {})", status.data["pid"]), status.data))
}

async fn ask_if_running(context: &Context, action: Action) -> Result<Result<Option<Reply>, ConnectError>, Reply> {
    let hello = Hello::new(Purpose::Requests, super::identity(), context.environment.clone());
    Ok(match client::connect(&context.places()?, &hello).await {
        Ok(Some(stream)) => {
            Ok(Connection::new(stream).request(&Request { id: hello.client.id, action }, &drop).await.ok())
        }
        other => other.map(|_| None),
    })
}

/// An editor may start the next daemon at once, so this waits for one process and not for a free lock.
async fn wait_until_gone(places: &Places, pid: Option<u32>) {
    let Some(pid) = pid else { return };
    let gone = async {
        while places::daemon_pid(&places.state) == Some(pid) {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    if tokio::time::timeout(2 * crate::daemon::SHUTDOWN_TIMEOUT, gone).await.is_err() {
        os::kill_process(pid);
    }
}
