//! Runs a tool by name: arguments in, text and JSON out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use pillion_analysis::{Analysis, diagnostics};
use pillion_protocol::tools;
use pillion_protocol::wire::{Outcome, Progress, Reply};
use pillion_workspace::{Caller, Cancellation, Error, ErrorKind, Result, Task};
use serde_json::Value;

use crate::{Call, Services};

/// A call before it has begun.
pub struct Invocation {
    pub caller: Arc<Caller>,
    pub id: String,
    pub cancellation: Cancellation,
    pub on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

/// Blocks until the tool is done.
pub fn call(services: &Arc<Services>, invocation: Invocation, tool: &str, arguments: Value) -> Reply {
    let (caller, id, started) = (invocation.caller.clone(), invocation.id.clone(), Instant::now());
    let mut reply = run(services, invocation, |call| {
        let name = tools::named(tool)?.name;
        let handler = crate::registry::handler(name);
        let handler =
            handler.ok_or_else(|| Error::usage(format!("`{name}` belongs to a connection, not the daemon.")))?;
        call.tool = name;
        call.arguments = services.handles.with_earlier_arguments(name, arguments)?;
        (handler.run)(call)
    });
    crate::activity::record_call(&services.telemetry, &caller, tool, started.elapsed(), &reply);
    let author = caller.author();
    let notices =
        [services.journal.take_notices(&author), diagnostics::news(&services.analysis, &author, &id)].concat();
    if let Some(data) = reply.data.as_object_mut().filter(|_| !notices.is_empty()) {
        notices.iter().for_each(|notice| reply.text += &format!("\nnotice: {notice}"));
        data.insert("notices".to_owned(), notices.into());
    }
    reply
}

/// Does `work` on a workspace that is up to date. An error or a panic becomes a reply.
pub fn run(services: &Arc<Services>, invocation: Invocation, work: impl FnOnce(&mut Call) -> Result<Reply>) -> Reply {
    let Invocation { caller, id, cancellation, on_progress } = invocation;
    let attempt = catch_unwind(AssertUnwindSafe(|| {
        services.workspace.check_root()?;
        let (revision, task) =
            (services.workspace.sync(), Task { id, cancellation, on_progress, ..services.task(caller) });
        let analysis = Analysis { task, host: services.analysis.clone() };
        let mut call = Call { analysis, services: services.clone(), revision, tool: "", arguments: Value::Null };
        let reply = work(&mut call);
        crate::warm_up::begin(&call);
        reply
    }));
    let panicked =
        |_| Err(Error::internal("Pillion hit a bug in this call. `pillion status` names the log to report."));
    attempt.unwrap_or_else(panicked).unwrap_or_else(|error| {
        let outcome = if error.kind == ErrorKind::Usage { Outcome::WrongUsage } else { Outcome::Failure };
        Reply::error(outcome, error.kind.as_str(), error.message)
    })
}

#[cfg(test)]
mod tests {
    use pillion_protocol::places::Places;
    use pillion_protocol::wire::{Identity, Role};

    use super::*;

    #[test]
    fn every_listed_tool_has_a_handler() {
        let has_handler = |name: &&str| crate::registry::handler(name).is_some();
        let without: Vec<&str> = tools::all().iter().map(|tool| tool.name).filter(|name| !has_handler(name)).collect();
        assert_eq!(without, ["workspace", "more"], "only the connection's own tools");
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_owned();
        let (places, environment) =
            (Places { root: path.clone(), shared_state: path.clone(), state: path }, Default::default());
        let history = pillion_journal::history::History::open(&places, &environment).unwrap();
        let workspace = pillion_workspace::Workspace::open(places, history.clone()).unwrap();
        let caller = workspace.connect(Identity::new("test", Role::Agent), Default::default());
        let services = Services::new(
            workspace.clone(),
            pillion_journal::Journal::open(workspace, history, None),
            None,
            environment,
        );
        let invocation = Invocation {
            caller,
            id: String::new(),
            cancellation: Cancellation::default(),
            on_progress: Arc::new(drop),
        };
        let reply = run(&services, invocation, |_| panic!("on purpose"));
        assert_eq!((reply.outcome, &reply.data["error"]["kind"]), (Outcome::Failure, &"internal".into()));
    }
}
