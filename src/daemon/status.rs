//! What the daemon says about itself, for `pillion status` and `pillion stop`.

use pillion_analysis::index;
use pillion_core::memory;
use pillion_core::tools::{self, Invocation};
use pillion_protocol::VERSION;
use pillion_protocol::wire::Reply;
use pillion_workspace::Caller;
use pillion_workspace::words::count;
use serde_json::json;

use super::Daemon;
use super::clients::Attached;

pub fn report(daemon: &Daemon, invocation: Invocation, verbose: bool) -> Reply {
    let Daemon { workspace, services, places, .. } = daemon;
    let (pid, revision, watches) = (std::process::id(), workspace.sync(), workspace.files.watch_count());
    let snapshot = index::snapshot(&services.analysis);
    let (servers, index) = (daemon.proxy.status(), index::status_of(&services.analysis, snapshot.as_deref()));
    let clients = daemon.clients.besides(&invocation.caller.identity.id);
    // A fault in the project's settings, or a root that is gone, spoils this line and not the whole report.
    let memory = tools::run(services, invocation, |call| {
        let memory = memory::status(call)?;
        Ok(Reply::success(memory.lines(verbose).join("\n"), json!(memory)))
    });
    let unsaved: Vec<String> = workspace.unsaved().iter().map(|document| document.path.to_string()).collect();

    let mut lines = vec![format!("running for {} (pid {pid}, Pillion {VERSION})", places.root.display())];
    let freshness = if watches.is_some() { "watched" } else { "scanned at each call" };
    lines.push(format!("files: {} at {revision}, {freshness}", workspace.files.count()));
    if !unsaved.is_empty() {
        lines.push(format!("unsaved: {}", unsaved.join(", ")));
    }
    lines.push(format!("index: {index}"));
    lines.push(memory.text);
    lines.push(format!("clients: {}", names(&clients)));
    lines.extend(servers.iter().map(|server| {
        let pid = server.pid.map(|pid| format!(", pid {pid}")).unwrap_or_default();
        format!("server: {} ({}{pid}, {})", server.name, server.state, count(server.editors, "editor"))
    }));
    if verbose {
        lines.extend(snapshot.map(|snapshot| {
            let imports = count(snapshot.files().map(|file| file.imports().count()).sum(), "import");
            format!(
                "graph: {} and {imports}; uses are resolved when asked for",
                count(index.declarations, "declaration")
            )
        }));
        lines.extend(watches.map(|watches| format!("watches: {watches}")));
        lines.push(format!("state: {}", places.state.display()));
    }
    lines.push(format!("log: {}", places.log().display()));
    let data = json!({
        "running": true, "pid": pid, "root": places.root.to_string_lossy(), "version": VERSION, "servers": servers, "clients": clients,
        "revision": revision, "files": workspace.files.count(), "watches": watches, "unsaved": unsaved,
        "index": index, "memory": memory.data, "state": places.state, "log": places.log(),
    });
    Reply::success(lines.join("\n"), data)
}

pub fn farewell(daemon: &Daemon, caller: &Caller) -> Reply {
    let (pid, clients) = (std::process::id(), daemon.clients.besides(&caller.identity.id));
    let mut text = format!("stopped the daemon (pid {pid})");
    if !clients.is_empty() {
        text += &format!("\nattached, and starting another when they next need it: {}", names(&clients));
    }
    Reply::success(text, json!({ "stopped": true, "pid": pid, "clients": clients }))
}

fn names(clients: &[Attached]) -> String {
    let mut names: Vec<String> = clients.iter().map(|client| format!("{} ({})", client.name, client.kind)).collect();
    // An editor has a connection for each server.
    let mut editors = std::collections::BTreeSet::new();
    names.retain(|name| !name.ends_with("(editor)") || editors.insert(name.clone()));
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
